"""The protocol for anything that can answer a request. tests/fetch/test_fetchers.py is its contract."""

from typing import Protocol

from collector.fetch.sessions import Session
from collector.model import Failure, FailureKind, Origin, Request, Response


class Fetcher(Protocol):
    async def send(
        self,
        request: Request,
        *,
        send_secrets: bool,
        allow_private: bool,
        stored: Response | None = None,
        session: Session | None = None,
    ) -> Response | Failure:
        """Send one request, once. Any status is a Response, and no whole answer is a Failure, never an error.

        `send_secrets`: the origin may be sent secrets. `allow_private`: the host may have a private address.
        `stored`: a cached response, which is returned, refreshed, if the server says that it still holds.
        `session`: the cookies and the token to use, by default the shared session's.
        """


class HostDirectory(Protocol):
    """What the requests that a page makes need to know of the crawl. Each method is given a URL."""

    async def look_up(self, url: str) -> Origin:
        """Whether it is on a seed's site and origin."""

    async def has_site(self, url: str) -> bool:
        """Whether its site is in the default scope."""

    async def reserve(self, url: str, gap: float) -> float:
        """Take its host's next turn, and keep `gap` seconds free after it. Returns the seconds until then."""


class FetchError(Exception):
    """Carries a Failure out to a fetcher's `send`, which returns it."""

    def __init__(self, kind: FailureKind, error: str, status: int | None = None) -> None:
        super().__init__(error)
        self.failure = Failure(kind, error, status)
