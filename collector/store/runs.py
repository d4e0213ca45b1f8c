"""A run's own row.

Every change to a run locks this row first. That puts its commits in one order, across workers too, and so
keeps its counts exact and its ids without gaps.
"""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Literal

from collector.errors import StateError
from collector.model import RunTimes
from collector.spider.definition import DatasetLayout, Http, Spider
from collector.store.backends.database import Database
from collector.store.schema import RUN_SHIFT
from collector.store.session_codec import RunSessions, run_sessions_facts, run_sessions_from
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
    give_up_after: int = Http.give_up_after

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
            http.give_up_after,
        )

    @property
    def gap(self) -> float:
        return 1 / self.rate if self.rate else 0


@dataclass
class RunLayout:
    """What it takes to write a run's records once its spider has changed."""

    datasets: dict[str, DatasetLayout]
    fields: dict[str, list[str]]  # by page type
    makes_records: bool
    tags: list[str]  # of the processors
    incremental: bool
    parts: dict[str, str] = field(default_factory=dict)  # as Spider.parts; format 1 has none

    @classmethod
    def of(cls, spider: Spider) -> "RunLayout":
        fields = {
            name: [field for field in page.fields or () if not field.startswith("_")]
            for name, page in spider.pages.items()
        }
        makes_records = any(page.has_rows for page in spider.pages.values())
        makes_records = makes_records or any(seed.download for seed in spider.seeds)
        tags = [processor.tag for processor in spider.processors]
        return cls(spider.datasets, fields, makes_records, tags, spider.incremental, spider.parts)


@dataclass
class Clock:
    duration: float = 0  # of the commands that have ended
    command_began: float | None = None
    last_commit: float = 0

    def elapsed(self, now: float) -> float:
        return self.duration + (max(0, now - self.command_began) if self.command_began else 0)

    def stop(self, now: float) -> None:
        self.duration, self.command_began = self.elapsed(now), None


@dataclass
class ReplayState:
    count: int = 0
    active: bool = False
    held_until: int = 0  # a replay leaves the waiting requests up to this id alone
    stale_ranks: bool = False
    older_results: int = 0  # the results up to this id were made by an earlier version of the spider


@dataclass
class LastNumbers:
    request: int = 0
    result: int = 0
    task: int = 0
    cookie_version: int = 0


@dataclass
class Counts:
    admitted: int = 0  # pages counted towards max_pages
    waiting: int = 0  # pages beyond it
    done: int = 0
    failed: int = 0
    records: int = 0  # before `key` drops any

    @property
    def requested(self) -> int:
        return self.done + self.failed


@dataclass
class RunVerdict:
    """How a run that has ended compares with its baseline."""

    shrank: bool = False
    withheld: bool = False
    published: bool = False  # the user accepted it as it is


@dataclass
class History:
    """What a run takes over from earlier ones."""

    watermark: str | float | None = None  # as templates see it
    full: bool = False  # it was started with --full
    first_run: int = 0  # the records of runs before this one were replaced
    vars_digests: list[str] = field(default_factory=list)  # of earlier runs; two are enough to tell a mix


@dataclass
class HostDelay:
    """How much a host has held the run up."""

    answers: int = 0  # with status 429 or 503, or a Retry-After
    seconds: float = 0


@dataclass
class Run:
    number: int
    began: float
    previous: str | None
    settings: RunSettings
    fingerprint: str  # of its spider
    seed_files: str  # a digest of their contents
    layout: RunLayout
    status: Status = "running"
    finished: bool = False  # every output is written
    clean: bool = False  # it completed without failures
    ended: float | None = None
    seed_chunks: int = 0
    seeded: bool = False
    has_blocked: bool = False
    has_aliases: bool = False
    delays: dict[str, HostDelay] = field(default_factory=dict)  # by host, the longest few
    robots_ignored: bool = False
    clock: Clock = field(default_factory=Clock)
    replay: ReplayState = field(default_factory=ReplayState)
    last: LastNumbers = field(default_factory=LastNumbers)
    counts: Counts = field(default_factory=Counts)
    sessions: RunSessions = field(default_factory=RunSessions)
    seeds_digest: str | None = None  # format 1 has neither digest
    vars_digest: str | None = None
    verdict: RunVerdict | None = None  # None until the crawl has ended, and in format 1
    history: History = field(default_factory=History)
    reuses_from: int | None = None  # --reuse: it reads the good responses of this run and later ones
    reuses_since: str | None = None  # when that run began
    owed: list[str] | None = None  # while an output is owed: the outputs that have been written

    @property
    def root(self) -> int:
        """The id that the seeds hang from. The run's other ids are above it."""
        return self.number << RUN_SHIFT

    @property
    def ceiling(self) -> int:
        return (self.number + 1) << RUN_SHIFT

    @property
    def shrank(self) -> bool:
        return self.verdict is not None and self.verdict.shrank

    @property
    def withheld(self) -> bool:
        return self.verdict is not None and self.verdict.withheld

    @property
    def times(self) -> RunTimes:
        if self.history.full:
            return RunTimes(timestamp(self.began))
        return RunTimes(timestamp(self.began), self.previous, self.history.watermark)


def seed_files_digest(spider: Spider) -> str:
    digests = []
    for path in filter(None, (seed.urls_from or seed.rows_from for seed in spider.seeds)):
        if path.is_file():  # a pipe can be read only once
            with path.open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    for seed in spider.seeds:
        if seed.files:  # which files there are: what they hold is a page's content
            urls = "\n".join(path.as_uri() for path in seed.local_files())
            digests.append(hashlib.sha256(urls.encode()).hexdigest())
    return ",".join(digests)


def encode_run(run: Run) -> str:
    """The keys are the stored format: they stay as they are when a field is renamed or moved."""
    facts: dict[str, object] = {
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
        "spider": run.fingerprint,
        "seed_files": run.seed_files,
        "layout": {
            "datasets": {
                name: {"key": each.key, "columns": each.columns} for name, each in run.layout.datasets.items()
            },
            "fields": run.layout.fields,
            "makes_records": run.layout.makes_records,
            "tags": run.layout.tags,
            "incremental": run.layout.incremental,
        },
        "status": run.status,
        "finished": run.finished,
        "clean": run.clean,
        "ended": run.ended,
        "duration": run.clock.duration,
        "command_began": run.clock.command_began,
        "last_commit": run.clock.last_commit,
        "seed_chunks": run.seed_chunks,
        "seeded": run.seeded,
        "replays": run.replay.count,
        "replaying": run.replay.active,
        "shelf": run.replay.held_until,
        "stale_ranks": run.replay.stale_ranks,
        "has_parked": run.has_blocked,
        "robots_ignored": run.robots_ignored,
        "request_count": run.last.request,
        "result_count": run.last.result,
        "task_count": run.last.task,
        "cookie_version": run.last.cookie_version,
        "admitted": run.counts.admitted,
        "waiting": run.counts.waiting,
        "done": run.counts.done,
        "failed": run.counts.failed,
        "records": run.counts.records,
    }
    # Format 2's keys are left out where they say nothing.
    if run.seeds_digest is not None:
        facts["inputs"] = [run.seeds_digest, run.vars_digest]
    if verdict := run.verdict:
        facts["verdict"] = [verdict.shrank, verdict.withheld, verdict.published]
    if (history := run.history) != History():
        facts["history"] = [history.watermark, history.full, history.first_run, history.vars_digests]
    if run.layout.parts:
        facts["spider_parts"] = run.layout.parts
    if run.replay.older_results:
        facts["older_results"] = run.replay.older_results
    if run.reuses_from is not None:
        facts["reuses_from"], facts["reuses_since"] = run.reuses_from, run.reuses_since
    if run.owed is not None:
        facts["owed"] = run.owed
    if run.settings.give_up_after != Http.give_up_after:
        facts["give_up_after"] = run.settings.give_up_after
    if run.has_aliases:
        facts["has_aliases"] = True
    if run.delays:
        facts["delays"] = {host: [delay.answers, delay.seconds] for host, delay in run.delays.items()}
    return json.dumps(facts | run_sessions_facts(run.sessions))


def decode_run(text: str) -> Run:
    facts = json.loads(text)
    settings, layout = facts["policy"], facts["layout"]
    datasets = {
        name: DatasetLayout(key=tuple(each["key"]), columns=tuple(each["columns"]))
        for name, each in layout["datasets"].items()
    }
    seeds_digest, vars_digest = facts.get("inputs", (None, None))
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
            give_up_after=facts.get("give_up_after", Http.give_up_after),
        ),
        fingerprint=facts["spider"],
        seed_files=facts["seed_files"],
        layout=RunLayout(
            datasets,
            layout["fields"],
            layout["makes_records"],
            layout["tags"],
            layout["incremental"],
            facts.get("spider_parts", {}),
        ),
        status=facts["status"],
        finished=facts["finished"],
        clean=facts["clean"],
        ended=facts["ended"],
        seed_chunks=facts["seed_chunks"],
        seeded=facts["seeded"],
        has_blocked=facts["has_parked"],
        has_aliases=facts.get("has_aliases", False),
        delays={
            host: HostDelay(answers=answers, seconds=seconds)
            for host, (answers, seconds) in facts.get("delays", {}).items()
        },
        robots_ignored=facts["robots_ignored"],
        sessions=run_sessions_from(facts),
        clock=Clock(facts["duration"], facts["command_began"], facts["last_commit"]),
        replay=ReplayState(
            facts["replays"],
            facts["replaying"],
            facts["shelf"],
            facts["stale_ranks"],
            facts.get("older_results", 0),
        ),
        last=LastNumbers(
            facts["request_count"], facts["result_count"], facts["task_count"], facts["cookie_version"]
        ),
        counts=Counts(facts["admitted"], facts["waiting"], facts["done"], facts["failed"], facts["records"]),
        seeds_digest=seeds_digest,
        vars_digest=vars_digest,
        verdict=RunVerdict(*facts["verdict"]) if "verdict" in facts else None,
        history=History(*facts.get("history", ())),
        reuses_from=facts.get("reuses_from"),
        reuses_since=facts.get("reuses_since"),
        owed=facts.get("owed"),
    )


def load_run(db: Database, number: int, lock: bool = False) -> Run:
    facts = db.value(f"SELECT facts FROM runs WHERE number = ?{db.for_update if lock else ''}", number)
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
