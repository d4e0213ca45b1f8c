"""The work that the store leases out (Claim, Task), and the results that it commits (Outcome, TaskOutcome).

Every lease has a fencing token. The store commits a result only if its token is still the newest, so a
process that stalled past its lease cannot store a page a second time.
"""

from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from collector.model import Attempt, Failure, PageCall, Request, RobotsFile, Visit
from collector.store.results.encoder import EncodedResult
from collector.store.sessions.codec import StoredSession


class StoredResponse(NamedTuple):
    good: bool  # fit for `revisit` and for conditional requests
    status: int
    fetched_at: float
    packed: bytes
    from_this_run: bool = False  # fetched by this run, and since its last replay began
    empty: bool = False  # it gave no row and no link, so `revisit` asks again
    withheld: bool = False  # a withheld run fetched it, so `revisit` asks again
    reusable: bool = False  # the run was started with --reuse, and takes it without asking
    in_parts: bool = False  # its body is large, and is not in `packed`
    file: Path | None = None  # that body, on its way to or from the store


class SavedFile(NamedTuple):
    """A version of a downloaded file."""

    source: str  # see spider.paths.source_of
    url: str  # the final one, without its query: the validators hold only there
    sha256: str
    size: int
    modified: int  # the file's own time, in nanoseconds
    etag: str | None
    last_modified: str | None
    checked_at: float


class DownloadState(NamedTuple):
    """What is stored of a download's path."""

    owner: str  # the source that this run found first for it
    saved: SavedFile | None  # what this spider last wrote there
    changed: SavedFile | None  # a new version, which waits for its run's verdict
    reusable: bool  # the run was started with --reuse, and takes `saved` without asking


@dataclass(slots=True)
class Schedule:
    """A request's place within its host's rate limit."""

    start_at: float = 0  # by time.monotonic()
    gap: float = 0  # the least time between two requests to the host
    slowdown: float = 0  # the gap that the host's 429s and 503s call for


@dataclass(slots=True, kw_only=True)
class Claim(Attempt):
    """A lease on one attempt at a request."""

    id: int
    fence: int
    host: str
    schedule: Schedule

    # What decides between the network and the cache.
    cache_key: bytes
    stored: StoredResponse | None = None
    download: DownloadState | None = None
    follower: bool = False  # another visit to this page came first
    refetch: bool = False  # a replay asked for it
    offline: bool = False
    needs_network: bool = False

    session: StoredSession | None = None  # None until something is stored of it
    alone: bool = False  # the run has no other request out, so this one may log in for all

    # The state of its host: see health.py.
    host_is_well: bool = False  # a GET has worked, and the last page did not fail
    host_down: Failure | None = None
    recheck: Attempt | None = None  # a GET that worked earlier, to be sent in place of this request
    failed_rechecks: int = 0


class ParseResult(NamedTuple):
    """What a parser process made of a response."""

    encoded_result: EncodedResult | None
    failure: Failure | None
    retry: bool = False
    packed: bytes | None = None
    empty: bool = False
    refresh: str | None = None  # where the page moves at once, having given nothing


class Verdict(Enum):
    DONE = "done"
    FAILED = "failed"
    SKIPPED = "skipped"
    RETRY = "retry"
    REDIRECTED = "redirected"
    RELEASED = "released"  # not tried, so no attempt is used up


class HostFeedback(NamedTuple):
    """What a response means for its host's rate limit."""

    pause: float = 0
    throttled: bool | None = None  # whether the status was 429 or 503; None if no page was answered
    crawl_delay: float | None = None
    recheck_delay: float = 0  # before a host that failed its recheck is asked again


class ProcessorInput(NamedTuple):
    call: PageCall
    body: bytes  # compressed
    tags: tuple[str, ...]  # the processors that get it


@dataclass(slots=True)
class Outcome:
    claim: Claim
    verdict: Verdict

    # The details of the verdict.
    encoded_result: EncodedResult | None = None
    failure: Failure | None = None
    skip: str | None = None
    hop: Request | None = None
    delay: float = 0  # before a retry
    redirects_to: str | None = None  # a hop that is not followed
    rechecked: bool = False  # `failure` and `redirects_to` are those of the claim's `recheck`

    # What is stored beside it, whatever the verdict.
    response: StoredResponse | None = None
    reused_empty: bool = False  # the stored response that was read gave no row and no link
    keeps_good_response: bool = False  # `response` must not replace a good one in the cache
    download: DownloadState | None = None
    robots: RobotsFile | None = None
    session: StoredSession | None = None
    logged_in: bool = False
    restarts_session: bool = False
    feedback: HostFeedback = HostFeedback()  # noqa: RUF009  (immutable)
    processor_input: ProcessorInput | None = None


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
    encoded_result: EncodedResult | None = None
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
    def has_files(self) -> bool:
        """Whether a large body, or a large page's rows, must be read from a file."""
        return any(
            (page.response and page.response.file) or (page.encoded_result and page.encoded_result.batches)
            for page in self.pages
        )

    @property
    def weight(self) -> int:
        """How many links and rows it holds."""
        results = [page.encoded_result for page in self.pages] + [task.encoded_result for task in self.tasks]
        return sum(len(each.links) + sum(part.size for part in each.parts) for each in results if each)
