"""What the main process and a parser process tell each other about a request that the latter sends."""

from typing import Any, NamedTuple

from collector.fetch.cookies import Cookie, SetCookie
from collector.model import Failure, Request, Response, Visit
from collector.store.work import ParseResult


class FetchJob(NamedTuple):
    """One GET to send, and then read. The main process has taken its turn from the throttle."""

    visit: Visit
    hop: Request | None  # where the visit's redirects have led
    send_by: float  # by time.monotonic(): any later, and it is not sent
    send_secrets: bool
    allow_private: bool
    cookies: list[Cookie]
    stored: Response | None  # to revalidate
    run: int
    pack: bool
    warnings: list[str]


class Fetched(NamedTuple):
    """The first reply: the request is over. With `is_reading`, a second follows."""

    answer: Response | Failure | None  # None: it is being read, or must be sent again with no attempt used up
    is_reading: bool = False
    masked: bool = False
    cookies: tuple[SetCookie, ...] = ()


class PageRead(NamedTuple):
    """The second reply. If reading the page raised an error, the whole Response comes in its place."""

    result: ParseResult
    fetched_at: float


class FetchReplies(list[tuple[int, Any]]):
    """Replies, each with its job's number."""
