"""A run's own row. Locking it puts the run's commits in one order."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any, Literal

from collector.errors import StateError
from collector.model import RunTimes
from collector.spider.definition import DatasetLayout, Spider
from collector.store.backends.database import Database
from collector.store.schema import RUN_SHIFT
from collector.text import timestamp

Status = Literal["running", "interrupted", "limited", "completed"]


@dataclass(frozen=True)
class RunSettings:
    """The settings that hold for the whole run. The leader sets them, and every worker obeys."""

    rate: float
    per_host: int
    backoff: float
    obey_robots: bool
    max_pages: int | None
    max_depth: int | None
    offline: bool = False

    @classmethod
    def of(cls, spider: Spider, offline: bool = False) -> "RunSettings":
        http, limits = spider.http, spider.limits
        return cls(
            http.rate,
            http.per_host,
            http.backoff,
            http.obey_robots,
            limits.max_pages,
            limits.max_depth,
            offline,
        )

    @property
    def gap(self) -> float:
        return 1 / self.rate if self.rate else 0


@dataclass
class Run:
    number: int
    began: float
    previous: str | None
    settings: RunSettings
    spider: str = ""  # the spider's fingerprint
    seed_files: str = ""  # a digest of their contents
    layout: dict[str, Any] = field(
        default_factory=dict
    )  # enough to write its records once the spider changes
    status: Status = "running"
    finished: bool = False  # every output is written
    clean: bool = False  # it completed without failures
    ended: float | None = None
    duration: float = 0  # of the commands that have ended
    command_began: float | None = None
    last_commit: float = 0
    seed_chunks: int = 0
    seeded: bool = False
    replays: int = 0
    replaying: bool = False
    shelf: int = 0  # a replay leaves the waiting requests up to this id alone
    stale_ranks: bool = False
    has_blocked: bool = False
    robots_ignored: bool = False
    request_count: int = 0
    result_count: int = 0
    task_count: int = 0
    cookie_version: int = 0
    admitted: int = 0  # pages counted towards max_pages
    waiting: int = 0  # pages beyond it
    done: int = 0  # these three are for the progress display; the report counts for itself
    failed: int = 0
    records: int = 0

    @property
    def root(self) -> int:
        """The id that the seeds hang from. The run's other ids are above it."""
        return self.number << RUN_SHIFT

    @property
    def ceiling(self) -> int:
        return (self.number + 1) << RUN_SHIFT

    @property
    def times(self) -> RunTimes:
        return RunTimes(timestamp(self.began), self.previous)

    @property
    def datasets(self) -> dict[str, DatasetLayout]:
        return {
            name: DatasetLayout(key=tuple(dataset["key"]), columns=tuple(dataset["columns"]))
            for name, dataset in self.layout["datasets"].items()
        }

    def adopt(self, spider: Spider) -> None:
        self.spider, self.seed_files = spider.fingerprint, seed_files_digest(spider)
        self.layout = {
            "datasets": {
                name: {"key": dataset.key, "columns": dataset.columns}
                for name, dataset in spider.datasets.items()
            },
            "fields": {
                name: [field for field in page.fields or () if not field.startswith("_")]
                for name, page in spider.pages.items()
            },
            "makes_records": any(page.has_rows for page in spider.pages.values()),
            "tags": [processor.tag for processor in spider.processors],
            "incremental": spider.incremental,
        }

    def elapsed(self, now: float) -> float:
        return self.duration + (max(0, now - self.command_began) if self.command_began else 0)

    def stop_clock(self, now: float) -> None:
        self.duration, self.command_began = self.elapsed(now), None


def seed_files_digest(spider: Spider) -> str:
    digests = []
    for path in filter(None, (seed.urls_from or seed.rows_from for seed in spider.seeds)):
        if path.is_file():  # a pipe can be read only once
            with path.open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return ",".join(digests)


def encode_run(run: Run) -> str:
    """The keys are the stored format: they stay as they are when a field is renamed or moved."""
    facts = {
        "number": run.number,
        "began": run.began,
        "previous": run.previous,
        "policy": {
            "rate": run.settings.rate,
            "per_host": run.settings.per_host,
            "backoff": run.settings.backoff,
            "obey_robots": run.settings.obey_robots,
            "max_pages": run.settings.max_pages,
            "max_depth": run.settings.max_depth,
            "offline": run.settings.offline,
        },
        "spider": run.spider,
        "seed_files": run.seed_files,
        "layout": run.layout,
        "status": run.status,
        "finished": run.finished,
        "clean": run.clean,
        "ended": run.ended,
        "duration": run.duration,
        "command_began": run.command_began,
        "last_commit": run.last_commit,
        "seed_chunks": run.seed_chunks,
        "seeded": run.seeded,
        "replays": run.replays,
        "replaying": run.replaying,
        "shelf": run.shelf,
        "stale_ranks": run.stale_ranks,
        "has_parked": run.has_blocked,
        "robots_ignored": run.robots_ignored,
        "request_count": run.request_count,
        "result_count": run.result_count,
        "task_count": run.task_count,
        "cookie_version": run.cookie_version,
        "admitted": run.admitted,
        "waiting": run.waiting,
        "done": run.done,
        "failed": run.failed,
        "records": run.records,
    }
    return json.dumps(facts)


def decode_run(text: str) -> Run:
    facts = json.loads(text)
    settings = facts["policy"]
    return Run(
        number=facts["number"],
        began=facts["began"],
        previous=facts["previous"],
        settings=RunSettings(
            rate=settings["rate"],
            per_host=settings["per_host"],
            backoff=settings["backoff"],
            obey_robots=settings["obey_robots"],
            max_pages=settings["max_pages"],
            max_depth=settings["max_depth"],
            offline=settings["offline"],
        ),
        spider=facts["spider"],
        seed_files=facts["seed_files"],
        layout=facts["layout"],
        status=facts["status"],
        finished=facts["finished"],
        clean=facts["clean"],
        ended=facts["ended"],
        duration=facts["duration"],
        command_began=facts["command_began"],
        last_commit=facts["last_commit"],
        seed_chunks=facts["seed_chunks"],
        seeded=facts["seeded"],
        replays=facts["replays"],
        replaying=facts["replaying"],
        shelf=facts["shelf"],
        stale_ranks=facts["stale_ranks"],
        has_blocked=facts["has_parked"],
        robots_ignored=facts["robots_ignored"],
        request_count=facts["request_count"],
        result_count=facts["result_count"],
        task_count=facts["task_count"],
        cookie_version=facts["cookie_version"],
        admitted=facts["admitted"],
        waiting=facts["waiting"],
        done=facts["done"],
        failed=facts["failed"],
        records=facts["records"],
    )


def load_run(db: Database, number: int, lock: bool = False) -> Run:
    facts = db.value(f"SELECT facts FROM runs WHERE number = ?{db.for_update * lock}", number)
    if facts is None:
        raise StateError(
            f"Run {number} is no longer in {db.label}. Run the command again for the present one."
        )
    return decode_run(facts)


def load_runs(db: Database) -> list[Run]:
    return [decode_run(facts) for (facts,) in db.query("SELECT facts FROM runs ORDER BY number")]


def save_run(db: Database, run: Run) -> None:
    db.query(
        """INSERT INTO runs (number, facts) VALUES (?, ?)
           ON CONFLICT (number) DO UPDATE SET facts = excluded.facts""",
        run.number,
        encode_run(run),
    )
