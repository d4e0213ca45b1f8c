"""State in one SQLite file, worked by one process and readable by any number."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from collector.errors import StateError
from collector.files import partial_path
from collector.store.backends.database import Database, Row, T

STATE_FILE = "state.db"
APPLICATION_ID = 0x434F4C4C
OLDEST_SQLITE = (3, 33)  # for UPDATE FROM, which the SQLite output uses
LIST_LIMIT = 500
MAX_FREE_SHARE = 0.25
PAGE_SIZE = 4096  # SQLite's default
CREATION_WAIT = 2
SYNC_INTERVAL = 0.2
CHECKED_WHOLE_UP_TO = 16 * 2**20  # a larger file would delay the first request; damage shows when it is met
OUT_OF_SPACE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def too_old_message() -> str:
    return (
        f"This Python uses SQLite {sqlite3.sqlite_version}, and collector needs 3.33 or later. "
        "Upgrade SQLite, or install collector in a Python that has a newer one."
    )


class SqliteDatabase(Database):
    shared = False
    blob = "BLOB"
    id = "INTEGER"

    def __init__(self, path: Path) -> None:
        super().__init__()
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise StateError(too_old_message())
        self.path = path
        self.label = str(path)
        self.lock: sqlite3.Connection | None = None
        with self._as_state_errors():
            if not path.exists():
                self._create()
            self._check_size()
            self.connection = sqlite3.connect(
                path, timeout=60, isolation_level=None, check_same_thread=False, cached_statements=512
            )
            # In WAL mode this survives any kill. A power cut may undo the last commits, each as a whole.
            self.connection.execute("PRAGMA synchronous = NORMAL")
            self.connection.execute("PRAGMA cache_size = -16000")
            self.connection.execute("PRAGMA wal_autocheckpoint = 8000")
            if not self.value("PRAGMA page_count"):
                self.connection.execute("PRAGMA journal_mode = WAL")

    def _create(self) -> None:
        """The file appears with its first page, so that no kill leaves an empty one."""
        if (lock := self._open_lock(wait=CREATION_WAIT)) is None:
            return  # another process has made it, and leads
        with closing(lock):
            if self.path.exists():
                return
            for suffix in ("-wal", "-shm"):  # of a state that was moved away
                Path(f"{self.path}{suffix}").unlink(missing_ok=True)
            partial = partial_path(self.path)
            partial.unlink(missing_ok=True)
            partial.touch(mode=0o600)
            with closing(sqlite3.connect(partial, isolation_level=None)) as connection:
                connection.execute("PRAGMA journal_mode = WAL")
            partial.replace(self.path)

    def _check_size(self) -> None:
        """SQLite takes an empty file for a new database, and reads the missing end of a page as zeros."""
        if not self.path.exists():
            raise StateError(f"Another process is working on {self.label}. Wait for it, or use --dir.")
        size, log = self.path.stat().st_size, Path(f"{self.path}-wal")
        # The first release left an empty file if it was killed as it first started, before any report.
        if not size and self.path.with_name("report.json").exists():
            raise self._damaged("it is empty, though a run has been made here")
        # A write that a full disk cut short is made again from the log.
        if size % PAGE_SIZE and (size < PAGE_SIZE or not log.exists()):
            raise self._damaged("it is cut short")

    @contextmanager
    def _as_state_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in DAMAGED:
                raise self._damaged(str(error)) from error
            cure = "Free some disk space" if code in OUT_OF_SPACE else "Put that right"
            raise StateError(
                f"Could not save to {self.label}: {error}. {cure} and run the command again; nothing is lost."
            ) from error
        except OSError as error:
            raise StateError(
                f"Could not use {self.label}: {error.strerror}. Put that right and run the command again."
            ) from error

    def _damaged(self, detail: str) -> StateError:
        return StateError(
            f"{self.label} is damaged or is not collector's state ({detail}), and was left as it is. "
            "Restore it from a backup, move it away to start afresh, or choose another folder with --dir."
        )

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        if self.connection.in_transaction:
            yield
            return
        with self._as_state_errors():
            self.connection.execute(begin)
            try:
                yield
                self.connection.execute("COMMIT")
            finally:
                self.connection.rollback()

    def batched(self) -> AbstractContextManager[None]:
        return self._transaction("BEGIN IMMEDIATE")

    def write(self, work: Callable[[], T]) -> T:
        with self._transaction("BEGIN IMMEDIATE"):
            return work()

    def read(self, work: Callable[[], T]) -> T:
        with self._transaction("BEGIN"):
            return work()

    def query(self, sql: str, *parameters: Any) -> list[Row]:
        return self.connection.execute(sql, parameters).fetchall()

    def query_among(self, sql: str, values: Sequence[Any]) -> list[Row]:
        rows: list[Row] = []
        for start in range(0, len(values), LIST_LIMIT):
            piece = values[start : start + LIST_LIMIT]
            rows += self.connection.execute(sql.replace("?", ",".join("?" * len(piece))), piece)
        return rows

    def query_each(self, sql: str, parameters: Sequence[Row]) -> list[list[Row]]:
        return [self.connection.execute(sql, row).fetchall() for row in parameters]

    def execute_each(self, sql: str, parameters: Iterable[Row]) -> None:
        self.connection.executemany(sql, parameters)

    def now(self) -> float:
        return time.time()

    def format_version(self) -> int:
        version: int = self.value("PRAGMA user_version")
        if self.value("PRAGMA application_id") != APPLICATION_ID and self.value("PRAGMA schema_version"):
            raise self._damaged("it is some other database")
        return version

    def set_format_version(self, version: int) -> None:
        self.query(f"PRAGMA application_id = {APPLICATION_ID}")
        self.query(f"PRAGMA user_version = {version:d}")

    def try_lock(self) -> bool:
        # The wait outlasts another process's `is_locked`.
        self.lock = self._open_lock(wait=0.5)
        if self.lock and self.path.stat().st_size <= CHECKED_WHOLE_UP_TO:
            result = self.read(lambda: self.value("PRAGMA quick_check(1)"))
            if result != "ok":
                raise self._damaged("its pages do not fit together")
        return self.lock is not None

    def is_locked(self) -> bool:
        lock = self._open_lock(wait=0.05)
        if lock:
            lock.close()
        return lock is None

    def _open_lock(self, wait: float) -> sqlite3.Connection | None:
        """SQLite's own file lock works on every platform, and the system frees it when its holder dies."""
        with self._as_state_errors():
            lock = sqlite3.connect(self.path.with_name("lock"), timeout=wait, check_same_thread=False)
            try:
                lock.execute("PRAGMA journal_mode = OFF")
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                lock.close()
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
                return None
        return lock

    def reclaim_space(self) -> None:
        """A smaller share of free pages is left for the next run, which saves copying the file each time."""
        # It needs room for a copy, and the state is whole without it.
        with suppress(sqlite3.OperationalError):
            if self.value("PRAGMA freelist_count") > MAX_FREE_SHARE * self.value("PRAGMA page_count"):
                self.query("VACUUM")

    @contextmanager
    def syncing(self) -> Iterator[None]:
        """A checkpoint begins by syncing the log, and the crawl waits for that unless a thread has done it.

        The thread must not checkpoint: before SQLite 3.51.3, one beside a write could corrupt the file.
        """

        def sync_log() -> None:
            # SQLite meets any error for itself. It has no lock on the log, so closing it here frees none.
            with suppress(OSError), Path(f"{self.path}-wal").open("r+b", buffering=0) as log:
                while not done.wait(SYNC_INTERVAL):
                    os.fsync(log.fileno())

        done, thread = threading.Event(), threading.Thread(target=sync_log, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def another(self) -> Database:
        return SqliteDatabase(self.path)

    def close(self) -> None:
        self.connection.close()
        if self.lock:
            self.lock.close()
