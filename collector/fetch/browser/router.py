"""Answers one page's requests with the run's client, under the same policy as the run's own.

A redirect goes back to the browser, which asks again, so every hop is checked. Whatever is refused or fails
is counted, and is a warning if rows may depend on it.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import trio

from collector import logs
from collector.fetch import retries
from collector.fetch.browser.assets import AssetCache
from collector.fetch.browser.cookies import keep_cookies
from collector.fetch.browser.hosts import MAX_PAUSE, HostLimits
from collector.fetch.browser.messages import BrowserReply, BrowserRequest
from collector.fetch.fetcher import HostDirectory
from collector.fetch.http.client import Client
from collector.fetch.policy import FetchPolicy
from collector.fetch.sessions import Session
from collector.model import Attempt, Failure, Request, Response, Role
from collector.spider.definition import Spider
from collector.spider.scope import site_of
from collector.urls import origin_of, resolve

LONG_POLL = 10.0  # seconds after which a page that has rows no longer waits for a request
# The client sets these itself, or they describe a transfer that is over.
NOT_SENT = frozenset({"cookie", "user-agent", "accept-encoding", "host", "connection"})
NOT_PASSED_ON = frozenset(
    {"content-encoding", "content-length", "transfer-encoding", "connection", "content-disposition"}
    | {"strict-transport-security", "alt-svc", "clear-site-data", "report-to", "nel"}
)
HTTP_ONLY = re.compile(r";\s*httponly\s*(?:[;=]|$)", re.IGNORECASE)
SUBJECTS = {"navigation": "move to another page", "data": "data request", "asset": "script or style"}
REFUSALS = {
    "robots": "robots.txt does not allow it",
    "blocked_address": "its host has a private address that the spider does not name (scope.domains)",
    "scope": "it is out of scope",
    "secret": "it would take a secret to an origin that is not in auth.origins",
}


class DataRequest(NamedTuple):
    """A request that a page's scripts made (fetch or XMLHttpRequest), with its answer."""

    request: Request  # with the page's own headers, and its raw `body`
    response: Response


@dataclass
class RouterServices:
    """What the routers of all pages share."""

    spider: Spider
    client: Client
    policy: FetchPolicy
    directory: HostDirectory
    limits: HostLimits
    assets: AssetCache = field(default_factory=AssetCache)


def as_reply(response: Response) -> BrowserReply:
    """HttpOnly cookies stay in the run's jar, where the client finds them."""
    headers = tuple(
        (name, value)
        for name, value in response.headers
        if name.lower() not in NOT_PASSED_ON
        and not (name.lower() == "set-cookie" and HTTP_ONLY.search(value))
    )
    return BrowserReply(response.status, headers, response.body)


class PageRouter:
    def __init__(
        self, services: RouterServices, page: Attempt, session: Session, *, is_login: bool, keeps_data: bool
    ) -> None:
        self._services, self._policy = services, services.policy
        self._page, self._session, self._is_login, self._keeps_data = page, session, is_login, keeps_data
        self.refused = 0
        self.warnings: dict[str, str] = {}
        self.failures: dict[str, Failure] = {}  # of requests that rows may depend on, by URL
        self.moved_to_login = False
        self.login_demand: Response | None = None
        self.last_document: Response | None = None  # if the page has moved to another
        self.data: dict[int, DataRequest] = {}
        self.data_urls: dict[str, None] = {}

    async def answer(self, asked: BrowserRequest, on_overdue: Callable[[], None]) -> BrowserReply | None:
        services = self._services
        keep_cookies(self._session.cookies, asked.cookies, services.client.secrets)
        if (url := resolve(asked.url)) is None:
            return None
        own = {name.lower() for name in services.spider.http.headers} & {"accept-language"}
        headers = tuple(pair for pair in asked.headers if pair[0].lower() not in NOT_SENT | own)
        request = Request(url, asked.method, headers, body=asked.body)
        is_asset = asked.kind == "asset" and asked.method == "GET"
        obeys_robots = not is_asset and not self._is_login
        attempt = await services.limits.attempt_for(self._page, request, with_robots=obeys_robots)
        if await self._is_refused(asked, attempt, obeys_robots):
            return None
        if is_asset:
            session = self._page.visit.session
            answer = await services.assets.get(url, session, lambda: self._send(asked, attempt, on_overdue))
        else:
            answer = await self._send(asked, attempt, on_overdue)
        await self._note(asked, attempt, answer)
        return as_reply(answer) if isinstance(answer, Response) else None

    async def _is_refused(self, asked: BrowserRequest, attempt: Attempt, obeys_robots: bool) -> bool:
        url, login, reason = attempt.request.url, self._policy.login, None
        if (
            asked.kind == "navigation"
            and login
            and not self._is_login
            and login.is_login_page(url, self._session.login)
        ):
            self.login_demand = Response(self._page.request.url, 302, (("Location", url),), b"", 0)
            self.moved_to_login = True
            return True
        if not self._is_trusted(attempt) and self._holds_secret(attempt.request):
            reason = "secret"
        elif asked.kind in ("navigation", "frame") and not await self._is_in_scope(url):
            reason = "scope"
        elif obeys_robots and (blocked := self._policy.check_robots(attempt)):
            if blocked.kind not in REFUSALS or blocked.status:
                await self._note(asked, attempt, blocked)
                return True
            reason = blocked.kind
        if reason:
            self._refuse(asked, reason)
        return reason is not None

    def _is_trusted(self, attempt: Attempt) -> bool:
        login = self._policy.login
        is_logins = login is not None and origin_of(attempt.request.url) in login.origins
        return is_logins or (not self._is_login and self._policy.sends_secrets(attempt))

    def _holds_secret(self, request: Request) -> bool:
        if self._is_login and request.body:  # a password may be too short to search for
            return True
        sent = " ".join([request.url, *(value for _, value in request.headers)]).encode(errors="replace")
        return self._services.client.secrets.found_in(sent + (request.body or b""))

    async def _is_in_scope(self, url: str) -> bool:
        """A page may stay on its own site, although `scope.match` is for links. A login goes anywhere."""
        if self._is_login:
            return True
        if site_of(url) == site_of(self._page.request.url):
            return self._policy.in_scope(Role.SEED, url)
        has_site = bool(self._services.spider.scope.domains) or await self._services.directory.has_site(url)
        return has_site and self._policy.in_scope(Role.PAGE, url)

    async def _send(
        self, asked: BrowserRequest, attempt: Attempt, on_overdue: Callable[[], None]
    ) -> Response | Failure:
        """The answer, after retries. A POST is repeated only if the server turned it away."""
        while True:
            answer, was_overdue = await self._send_once(asked, attempt, on_overdue)
            failure = answer if isinstance(answer, Failure) else Failure("http_status", "", answer.status)
            pause = retries.host_pause(answer) if isinstance(answer, Response) else 0
            if pause:
                await self._services.limits.pause(attempt.request.url, pause)
            is_safe = asked.method in ("GET", "HEAD", "OPTIONS") or failure.status in (429, 503)
            delay = self._policy.retry_delay(attempt, failure)
            if delay is None or not is_safe or asked.is_poll or was_overdue or pause > MAX_PAUSE:
                return answer
            attempt.attempts += 1
            await trio.sleep(delay)

    async def _send_once(
        self, asked: BrowserRequest, attempt: Attempt, on_overdue: Callable[[], None]
    ) -> tuple[Response | Failure, bool]:
        services, request, is_rated = self._services, attempt.request, asked.kind != "asset"
        # A page on some other site must not act for the user on the spider's own.
        is_own = self._is_trusted(self._page) or self._page.origin.seed_site
        has_session = is_own or site_of(request.url) == site_of(self._page.request.url)
        was_overdue = False

        async def report_if_slow(release: Callable[[], None]) -> None:
            nonlocal was_overdue
            if not asked.is_poll:
                await trio.sleep(min(LONG_POLL, services.spider.http.timeout / 2))
                was_overdue = True
                on_overdue()
            release()

        logs.debug("Requesting for a page", method=request.method, url=request.url)
        slot = services.limits.slot(attempt, needs_turn=is_rated, is_rated=is_rated)
        async with slot as release, trio.open_nursery() as timer:
            timer.start_soon(report_if_slow, release)
            answer = await services.client.send(
                request,
                send_secrets=is_own and self._policy.sends_secrets(attempt),
                allow_private=self._policy.allows_private(attempt)
                or (self._is_login and self._is_trusted(attempt)),
                session=self._session if has_session else Session(),
                mask=not self._is_login,
            )
            timer.cancel_scope.cancel()
        return answer, was_overdue

    async def _note(self, asked: BrowserRequest, attempt: Attempt, answer: Response | Failure) -> None:
        if isinstance(answer, Failure):
            if answer.kind == "blocked_address":
                self._refuse(asked, answer.kind)
            else:
                self._fail(asked, answer)
            return
        if asked.kind == "navigation" and not 300 <= answer.status < 400:
            self.last_document = answer
        elif asked.kind == "data" and asked.method != "OPTIONS":
            self.data_urls[answer.url.partition("?")[0]] = None
            if self._keeps_data:
                self.data[asked.id] = DataRequest(attempt.request, answer)
        login = None if self._is_login or asked.kind != "data" else self._policy.login
        may_be_expired = answer.status in (401, 302, 303)
        if login and may_be_expired and await login.has_expired(attempt, answer, self._session.login):
            self.login_demand = replace(answer, url=self._page.request.url)
        if answer.status >= 400:
            self._fail(asked, Failure("http_status", f"The server answered {answer.status}.", answer.status))

    def _refuse(self, asked: BrowserRequest, reason: str) -> None:
        self.refused += 1
        if asked.kind in SUBJECTS:
            message = f"A page's {SUBJECTS[asked.kind]} was refused: {REFUSALS[reason]}. Rows may be missing."
            self.warnings.setdefault(message, asked.url)

    def _fail(self, asked: BrowserRequest, failure: Failure) -> None:
        if asked.is_poll or asked.kind == "frame" or (asked.kind == "asset" and failure.status in (404, 410)):
            return
        message = f"A page's {SUBJECTS[asked.kind]} failed. Rows may be missing."
        self.warnings.setdefault(message, f"{failure.status or failure.kind}: {asked.url}")
        if failure.status not in (404, 410):
            error = f"The page's {SUBJECTS[asked.kind]}, {asked.url}, failed. {failure.error}"
            self.failures[asked.url] = replace(failure, error=error)
