"""A run's own row. It is saved only under the run's lock, and commits that overlap count in tallies.py."""

import hashlib
from dataclasses import dataclass, field
from typing import Literal

from collector.model import RunTimes
from collector.spider.definition import DatasetLayout, Http, Spider
from collector.store.schema import RUN_SHIFT
from collector.store.sessions.codec import RunSessions
from collector.text import timestamp

Status = Literal["running", "interrupted", "limited", "completed"]
DELAYS_KEPT = 20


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
    """No row of the run has a higher number."""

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
    def has_begun(self) -> bool:
        """One that stopped among its seeds, with no page done, gives its number to the next."""
        return self.seeded or self.counts.requested > 0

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

    def add_delay(self, host: str, answers: int, seconds: float) -> None:
        delay = self.delays.setdefault(host, HostDelay())
        delay.answers += answers
        delay.seconds += seconds
        if len(self.delays) > DELAYS_KEPT:
            del self.delays[min(self.delays.keys() - {host}, key=lambda name: self.delays[name].seconds)]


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
