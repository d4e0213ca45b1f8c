"""The queue of runs, in a SQLite file of the server's own.

A job is stored before it is acknowledged, and stays active until its process has ended for good. So after any
kill it is started again, and `job_process` sees to it that this never makes a second run.
"""

import json
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from collector.errors import StateError

FORMAT = 1
KEPT_JOBS = 100  # for each key
SCHEMA = f"""
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL,
    state TEXT NOT NULL,
    accepted DOUBLE PRECISION NOT NULL,
    crashes INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    spec TEXT NOT NULL
);
CREATE INDEX jobs_key ON jobs (key, id);
CREATE UNIQUE INDEX jobs_active ON jobs (key) WHERE state IN ('queued', 'running', 'stopping');
CREATE TABLE schedules (key TEXT PRIMARY KEY, schedule TEXT NOT NULL, since DOUBLE PRECISION NOT NULL);
PRAGMA user_version = {FORMAT};
"""
SELECT = "SELECT id, key, state, accepted, crashes, error, spec FROM jobs"

JobCommand = Literal["run", "resume", "replay", "publish"]
JobState = Literal["queued", "running", "stopping", "stopped", "done", "failed"]
ACTIVE = ("queued", "running", "stopping")


@dataclass(frozen=True)
class JobSpec:
    """A command on one run of some spider file. Its fields' names are the stored format."""

    file: str  # relative to the served folder, like `directory`
    directory: str
    name: str  # the spider's, which names its schema in PostgreSQL
    run: int = 1
    command: JobCommand = "run"
    vars: dict[str, str] = field(default_factory=dict)
    arguments: list[str] = field(default_factory=list)  # further options of the command
    hosts: list[str] = field(default_factory=list)  # no two running jobs share one
    replays: int = 0  # how many the run had had when the job was accepted
    scheduled: bool = False


@dataclass(frozen=True)
class Job:
    id: int
    key: str  # one job of a key is active at a time. A served spider's is its name, which has no slash
    state: JobState
    accepted: float
    crashes: int
    error: str | None
    spec: JobSpec

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE


class JobQueue:
    """Any thread may use it."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.RLock()
        with self._as_state_errors():
            self._db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            version = self._db.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT:
                raise StateError(f"{path} was written by a newer collector. Upgrade collector.")
            self._db.execute("PRAGMA journal_mode = WAL")
            if not version:
                self._db.executescript(f"BEGIN; {SCHEMA} COMMIT;")
        self.query("UPDATE jobs SET state = 'queued' WHERE state = 'running'")
        self.query("UPDATE jobs SET state = 'stopped' WHERE state = 'stopping'")

    @contextmanager
    def _as_state_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise StateError(f"Could not use {self._path}: {error}. Put that right and try again.") from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """For a job and the rows that go with it, such as its schedule's."""
        with self._lock, self._as_state_errors():
            if self._db.in_transaction:
                yield
                return
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")
                yield

    def query(self, sql: str, *parameters: object) -> list[Any]:
        with self._lock, self._as_state_errors():
            return self._db.execute(sql, parameters).fetchall()

    def add(self, key: str, spec: JobSpec) -> Job | None:
        """None if the key has an active job."""
        with self.transaction():
            if (last := self.last(key)) and last.is_active:
                return None
            sql = "INSERT INTO jobs (key, state, accepted, spec) VALUES (?, 'queued', ?, ?)"
            self.query(sql, key, time.time(), json.dumps(asdict(spec)))
            oldest = "SELECT id FROM jobs WHERE key = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2"
            self.query(f"DELETE FROM jobs WHERE key = ?1 AND id <= ({oldest})", key, KEPT_JOBS)
            return self.last(key)

    def last(self, key: str) -> Job | None:
        return next(iter(self._select("WHERE key = ? ORDER BY id DESC LIMIT 1", key)), None)

    def count(self, key: str) -> int:
        return int(self.query("SELECT count(*) FROM jobs WHERE key = ?", key)[0][0])

    def active(self) -> list[Job]:
        """Oldest first."""
        jobs = self._select("WHERE state IN ('queued', 'running', 'stopping')")
        return sorted(jobs, key=lambda job: job.id)

    def start(self, job: Job) -> bool:
        with self.transaction():
            self.query("UPDATE jobs SET state = 'running' WHERE id = ? AND state = 'queued'", job.id)
            return bool(self.query("SELECT changes()")[0][0])

    def stop(self, key: str) -> None:
        with self.transaction():
            self.query("UPDATE jobs SET state = 'stopped' WHERE key = ? AND state = 'queued'", key)
            self.query("UPDATE jobs SET state = 'stopping' WHERE key = ? AND state = 'running'", key)

    def end(self, job: Job, state: JobState, error: str | None = None, crashed: bool = False) -> None:
        """A job that was told to stop is not queued again."""
        self.query(
            """UPDATE jobs SET error = ?2, crashes = ?3,
               state = CASE WHEN state = 'stopping' AND ?1 = 'queued' THEN 'stopped' ELSE ?1 END
               WHERE id = ?4""",
            *(state, error, job.crashes + 1 if crashed else job.crashes, job.id),
        )

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _select(self, clause: str, *parameters: object) -> list[Job]:
        rows = self.query(f"{SELECT} {clause}", *parameters)
        return [
            Job(id, key, state, accepted, crashes, error, JobSpec(**json.loads(spec)))
            for id, key, state, accepted, crashes, error, spec in rows
        ]
