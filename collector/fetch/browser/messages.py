"""What the fetcher and its driver process say to each other: pickles, each after its length."""

import pickle
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from collector.model import Pairs

LENGTH_BYTES = 8
NOT_CAPTURED = "No answer to a request of the page matched browser.capture"

BrowserCookie = dict[str, Any]  # as DevTools spells it
WebStorage = dict[str, dict[str, dict[str, str]]]  # by origin, then "localStorage" or "sessionStorage"
# A navigation is the tab's own document, and an asset is a script or a style.
RequestKind = Literal["navigation", "frame", "data", "asset"]


def frame(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(data).to_bytes(LENGTH_BYTES) + data


class Launched(NamedTuple):
    error: str | None = None


class BrowserReply(NamedTuple):
    """The answer to a request of the browser."""

    status: int
    headers: Pairs
    body: bytes


class PageAction(NamedTuple):
    kind: str
    target: str  # CSS, or the key to press
    value: str = ""
    origins: frozenset[str] | None = None  # the value is a secret, and is typed only on these
    is_optional: bool = False


class RowFinder(NamedTuple):
    """Enough of the spider's selectors for the browser to tell that a page has rows, or new ones."""

    rows: tuple[tuple[str, str], ...] = ()  # alternatives, each "css" or "xpath" and its text
    content: tuple[str, ...] = ()  # CSS of what is read where there are no rows


@dataclass(frozen=True)
class RenderJob:
    id: int
    url: str
    document: BrowserReply
    timeout: float
    max_size: int
    cookies: list[BrowserCookie] = field(default_factory=list)
    storage: WebStorage = field(default_factory=dict)
    actions: tuple[PageAction, ...] = ()
    wait_for: str | None = None
    finder: RowFinder = RowFinder()  # noqa: RUF009  (immutable)
    capture: str | None = None
    click: str | None = None
    scroll: bool = False
    max_pages: int | None = None
    wants_screenshot: bool = False
    wants_storage: bool = False


class CancelJob(NamedTuple):
    job: int


class BrowserRequest(NamedTuple):
    job: int
    id: int
    kind: RequestKind
    url: str
    method: str
    headers: Pairs
    body: bytes | None
    is_poll: bool  # nothing waits for it
    cookies: list[BrowserCookie]  # those that scripts have set or removed since the last request


class Answered(NamedTuple):
    request: int
    reply: BrowserReply | None  # None refuses it


class Overdue(NamedTuple):
    """The server has held a request for so long that it may be a long poll."""

    request: int


@dataclass
class RenderResult:
    job: int
    url: str = ""
    views: list[tuple[str, str, bytes]] = field(default_factory=list)  # each as a renderings.View
    has_content: bool = False
    error: str | None = None
    is_crash: bool = False  # the error may not come again
    chain_end: str | None = None
    failed_while_paging: list[str] = field(default_factory=list)  # URLs
    warnings: list[tuple[str, str]] = field(default_factory=list)  # each with its sample
    refused: int = 0
    cookies: list[BrowserCookie] = field(default_factory=list)
    storage: WebStorage = field(default_factory=dict)
    screenshot: bytes | None = None
