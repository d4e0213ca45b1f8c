"""What the store hands out, and what it takes back."""

from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple

from collector.model import Failure, Pairs, Request, Visit

if TYPE_CHECKING:  # filing imports the codec, which imports this module
    from collector.store.encoder import EncodedResult


class StoredResponse(NamedTuple):
    good: bool  # fit for `revisit` and for conditional requests
    status: int
    fetched_at: float
    packed: bytes


@dataclass(frozen=True, slots=True)
class RobotsFile:
    """An origin's robots.txt, or how far the asking for it has got."""

    url: str
    text: str | None = None
    failure: Failure | None = None
    attempts: int = 0
    hops: int = 0
    fetched_at: float = 0

    @property
    def settled(self) -> bool:
        return self.text is not None or self.failure is not None


@dataclass(slots=True)
class Claim:
    """A lease on one HTTP request. Only the holder of the newest `fence` can commit it."""

    id: int
    fence: int
    visit: Visit
    request: Request  # the visit's own, or where its redirects have led
    host: str
    hops: int
    attempts: int  # that have failed so far
    follower: bool  # another reading of this page came first
    refetch: bool  # a replay asked for it
    cache_key: bytes
    stored: StoredResponse | None = None
    stored_now: bool = False  # `stored` was fetched by this run, and since its last replay began
    robots: RobotsFile | None = None  # None where robots.txt does not apply
    seed_site: bool = False
    seed_origin: bool = False
    offline: bool = False
    sends: bool = False  # it needs the network, and has been given a turn at its host
    start_at: float = 0  # that turn, by time.monotonic()
    gap: float = 0  # the least time between two requests to its host
    slowdown: float = 0  # the gap that the host's 429s and 503s call for


class PageCall(NamedTuple):
    """What processors are told of one answer, or of the lack of one."""

    url: str
    method: str
    status: int | None
    headers: Pairs
    duration: float
    error: str | None
    retrieved: float
    page: str  # names the page, however it was reached
    redirect: str | None  # where the crawl goes next by itself


class ParseResult(NamedTuple):
    """What a reader process made of a response."""

    encoded_result: "EncodedResult | None"
    failure: Failure | None
    retry: bool = False
    packed: bytes | None = None


class Verdict(Enum):
    DONE = "done"
    FAILED = "failed"
    SKIPPED = "skipped"
    RETRY = "retry"
    REDIRECTED = "redirected"
    RELEASED = "released"  # not tried, so no attempt is used up


@dataclass(slots=True)
class Outcome:
    claim: Claim
    verdict: Verdict
    encoded_result: "EncodedResult | None" = None
    failure: Failure | None = None
    skip: str | None = None
    hop: Request | None = None
    delay: float = 0  # before a retry
    response: StoredResponse | None = None
    keeps_good_response: bool = False  # `response` is not worth the loss of a good one
    call: PageCall | None = None
    call_body: bytes = b""
    tags: tuple[str, ...] = ()  # the processors that get `call`
    robots: RobotsFile | None = None
    crawl_delay: float | None = None
    pause: float = 0  # for the whole host
    strained: bool | None = None  # whether the host said 429 or 503; None if it did not answer


@dataclass(slots=True)
class Task:
    """A lease on one call of one processor."""

    id: int
    fence: int
    request: int
    hop: int
    tag: str
    attempts: int
    visit: Visit
    call: PageCall
    body: bytes  # compressed


@dataclass(slots=True)
class TaskOutcome:
    task: Task
    verdict: Verdict
    encoded_result: "EncodedResult | None" = None
    failure: Failure | None = None
    delay: float = 0


@dataclass(slots=True)
class CommitBatch:
    """Work done, to be committed together."""

    pages: list[Outcome] = field(default_factory=list)
    tasks: list[TaskOutcome] = field(default_factory=list)
    cookies: list[tuple[str, str | None]] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.pages) + len(self.tasks)

    @property
    def weight(self) -> int:
        """How many links and rows it holds."""
        encoded_results = [outcome.encoded_result for outcome in self.pages] + [
            outcome.encoded_result for outcome in self.tasks
        ]
        return sum(len(f.links) + sum(part.size for part in f.parts) for f in encoded_results if f)
