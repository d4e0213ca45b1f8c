"""The login part of the fetch policy: one request at a time, so that a run rate limits and stores each.

The login's values are filled in as the request is sent, and only for its own origins. They are sent by one
task at a time and never after a refusal, so that a wrong password cannot lock the account.
"""

import math
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import parse_qsl, urlsplit

import trio

from collector.errors import UsageError
from collector.extract import login as pages
from collector.extract.links.refresh import HTTP_EQUIV
from collector.extract.login_page import LOGIN_WORDS
from collector.fetch import redirects, retries
from collector.fetch.auth.secrets import secret_parameters
from collector.fetch.http.client import Client
from collector.fetch.sessions import LoginState, Session
from collector.model import Attempt, Failure, Request, Response, Role, RunTimes
from collector.spider.definition import Login, Spider
from collector.spider.requests import build_request, fill_secrets
from collector.spider.templates.template import TemplateError
from collector.text import printable, shorten, timestamp
from collector.urls import identity_in_chain, origin_of, resolve

if TYPE_CHECKING:
    from collector.fetch.browser.fetcher import BrowserFetcher

UNAVAILABLE = (502, 503, 504)  # the password did not reach the application
PAGES_REMEMBERED = 50
OLD_TOKENS = 8  # replaced tokens that responses are still searched for
# Once this many new logins have not helped their pages, there is at most one more in each interval.
MAX_USELESS, USELESS_INTERVAL = 3, 60.0
DENIED = (
    "The site asked for a login although a new one had succeeded. Check that the account may see this page; "
    "if it logs out, exclude it."
)

Send = Callable[[Attempt, Request, Session], Awaitable[Response | Failure]]
Call = Callable[..., Awaitable[Any]]  # runs a function of extract/login.py, as ParserPool.call does


class _Refused(Exception):
    """The login cannot succeed as it is. The message is one or more sentences."""


class LoginFlow:
    def __init__(
        self, spider: Spider, login: Login, client: Client, send: Send, browser: "BrowserFetcher | None"
    ) -> None:
        self._browser = browser if login.browser else None
        self._spider, self._login, self._client, self._send = spider, login, client, send
        self._names = {"vars": spider.vars}
        try:
            url = resolve(login.url.render_url(self._names) or "")
        except TemplateError as error:
            raise UsageError(f"login.url: {error}") from None
        if url is None:
            raise UsageError("login.url is not an http or https URL. Write the whole URL.")
        self.url = url
        self.origins = frozenset([origin_of(url), *spider.auth.origins])
        self.call: Call = self._call_here
        self._sending = trio.Lock()
        self._began = time.time()
        self._refusal: str | None = None
        self._tokens: list[str] = []
        self._useless, self._logged_in_at = 0, -math.inf

    async def _call_here(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return function(self._spider, RunTimes(timestamp(time.time())), *arguments)

    def is_needed(self, session: Session) -> bool:
        if self._login.browser and session.storage is None:
            return True
        return not session.login.done or (bool(self._login.token) and session.token is None)

    def withholds_token(self, url: str) -> bool:
        return bool(self._login.token) and origin_of(url) not in self.origins

    async def step(self, attempt: Attempt, session: Session) -> float:
        """Send the login's next request, and update the session. Returns the seconds to wait after it."""
        state = session.login
        if state.step in ("start", "done"):
            state = self._first_step(state)
        if state.step == "form" and not self._browser:
            state, pause = await self._step(attempt, session, state)
        else:
            async with self._sending:
                state, pause = await self._step(attempt, session, state)
        session.login = replace(state, version=session.login.version + 1)
        return pause

    def _first_step(self, state: LoginState) -> LoginState:
        if self._login.request.json is None:
            return replace(state, step="form", request=Request(self.url), hops=0)
        request = Request(self.url, "POST", (("Accept", "application/json"),))
        return replace(state, step="send", request=request, hops=0)

    async def _step(self, attempt: Attempt, session: Session, state: LoginState) -> tuple[LoginState, float]:
        assert state.request is not None
        if self._refusal:
            return replace(state, refusal=self._refusal), 0
        # A cookie may hold the token, so none is kept until the answer has been read.
        # The browser begins without any, or the site might not show its form.
        trial = Session() if self._browser else Session(session.cookies.copy())
        try:
            request = self._with_values(state.request) if state.step == "send" else state.request
            if self._browser:
                state, answer = await self._send_in_browser(self._browser, attempt, state, trial)
            else:
                answer = await self._send(attempt, request, trial)
            if (pause := self._retry_delay(state, answer)) is not None:
                again: Literal["start", "answer"] = "answer" if state.step == "answer" else "start"
                return replace(state, step=again, attempts=state.attempts + 1), pause
            if isinstance(answer, Failure):
                raise _Refused(answer.error)
            state = await self._next_state(session, state, answer)
        except _Refused as error:
            message = f"The login at {self.url} failed. {error}"
            self._refusal = printable(self._client.secrets.mask(message))
            return replace(state, refusal=self._refusal), 0
        session.cookies.update(trial.cookies, secret=session.token)
        session.storage = trial.storage
        return state, 0

    async def _send_in_browser(
        self, browser: "BrowserFetcher", attempt: Attempt, state: LoginState, session: Session
    ) -> tuple[LoginState, Response | Failure]:
        from collector.fetch.browser import login

        limit = self._spider.http.max_redirects
        form = await login.fetch_form(self.url, limit, lambda request: self._send(attempt, request, session))
        if isinstance(form, Failure) or retries.is_transient(Failure("http_status", "", form.status)):
            return state, form if isinstance(form, Failure) else Failure(
                "http_status", _status(form), form.status
            )
        if form.status >= 300:
            raise _Refused(f"{_status(form)} Check login.url.")
        try:
            actions = login.login_actions(self._spider, self._login, self.origins)
        except TemplateError as error:
            raise _Refused(str(error)) from None
        answer = await login.send_form(browser, self._login, attempt, form, actions, session)
        login.hide_tokens(session.storage or {}, self._client.secrets)
        return replace(state, step="send", form_url=form.url), answer

    def _with_values(self, request: Request) -> Request:
        if (origin := origin_of(request.url)) not in self.origins:
            raise _Refused(
                f"Its values would go to {origin}, and were not sent. If that is the site's own, list it "
                "in auth.origins."
            )
        try:
            built = build_request(self._login.request, self._names, onto=request)
            assert isinstance(built, Request)
            return fill_secrets(built)
        except TemplateError as error:
            raise _Refused(str(error)) from None

    def _retry_delay(self, state: LoginState, answer: Response | Failure) -> float | None:
        failure = answer if isinstance(answer, Failure) else Failure("http_status", "", answer.status)
        may_have_counted = failure.kind != "connection" and failure.status not in UNAVAILABLE
        if not retries.is_transient(failure) or (state.step == "send" and may_have_counted):
            return None
        if state.attempts >= self._spider.http.retries:
            return None
        pause = retries.host_pause(answer) if isinstance(answer, Response) else 0
        return max(pause, retries.backoff(self._spider.http, state.attempts + 1))

    async def _next_state(self, session: Session, state: LoginState, unmasked: Response) -> LoginState:
        response = self._client.secrets.mask_response(unmasked)
        if redirects.is_redirect(response):
            return self._redirected(state, response)
        if state.step == "form":
            # A run with --reuse starts with the cookies of the run before.
            was_in = state.count > 0 or any(cookie.created < self._began for cookie in session.cookies)
            may_be_in = was_in and not self._login.token
            form = await self._read(pages.read_form, response, may_be_in, state.hops > 0)
            if form is not None:
                return replace(state, step="send", request=form, hops=0, form_url=response.url)
        elif token := await self._read(pages.read_answer, unmasked):
            self._keep_token(session, token)
        self._logged_in_at = time.monotonic()
        return replace(state, step="done", request=None, attempts=0, count=state.count + 1)

    def _redirected(self, state: LoginState, response: Response) -> LoginState:
        assert state.request is not None
        hop = redirects.next_request(state.request, response, secret_parameters(self._spider))
        if isinstance(hop, Failure):
            raise _Refused(hop.error)
        if state.hops >= (limit := self._spider.http.max_redirects):
            raise _Refused(f"There were more than {limit} redirects (http.max_redirects).")
        step = "answer" if state.step == "send" and hop.method == "GET" else state.step
        return replace(state, step=step, request=hop, hops=state.hops + 1)

    async def _read(self, function: Callable[..., Any], *arguments: Any) -> Any:
        result = await self.call(function, *arguments)
        if isinstance(result, Failure):
            raise _Refused(result.error)
        if isinstance(result, pages.Rejection):
            said = shorten(self._client.secrets.mask(result.said), 300)
            answered = f"The site answered {result.status}" + (f': "{said}"' if said else ".")
            raise _Refused(f"{result.cause} {answered} {result.cure}")
        return result

    def _keep_token(self, session: Session, token: str) -> None:
        session.token, session.token_origins = re.sub("(?i)^bearer +", "", token), self.origins
        self._client.secrets.add(session.token)
        if session.token not in self._tokens:
            self._tokens.append(session.token)
        in_use = {each.token for each in self._client.sessions}
        for old in [each for each in self._tokens if each not in in_use][:-OLD_TOKENS]:
            self._tokens.remove(old)
            self._client.secrets.forget(old)

    async def has_expired(self, attempt: Attempt, response: Response, state: LoginState) -> bool:
        """Whether the response asks for a login, on an origin where a new one could help."""
        page_type = self._spider.pages.get(attempt.visit.page_type)
        if attempt.visit.role is Role.PROBE or (page_type and response.status in page_type.allow_status):
            return False
        if redirects.is_redirect(response):
            hop = redirects.next_request(attempt.request, response, frozenset())
            return isinstance(hop, Request) and self.is_login_page(hop.url, state)
        by_cookie = attempt.origin.seed_site and not self._login.token
        if not by_cookie and origin_of(response.url) not in self.origins:
            return False
        if response.status == 401:
            return True
        if not isinstance(response.content, bytes):  # too large for a login page
            return False
        if response.header("refresh") or HTTP_EQUIV.search(response.content):
            target = await self.call(pages.refreshes_to, response)
            if isinstance(target, str) and self.is_login_page(target, state):
                return True
        return bool(self._login.expired_if) and await self.call(pages.is_expired, response) is True

    def is_login_page(self, url: str, state: LoginState) -> bool:
        return any(_is_page(url, known) for known in (self.url, state.form_url) if known)

    def renew(self, attempt: Attempt, session: Session, sent_with: LoginState, status: int) -> Failure | None:
        """Call for a new login, unless another page has. The page fails if one was already made for it."""
        visit, state = attempt.visit, session.login
        page = identity_in_chain(visit.request, visit.chain).hex()[:12]
        if visit.session or time.monotonic() - self._logged_in_at > USELESS_INTERVAL:
            self._useless = 0
        if state.version != sent_with.version:
            return None
        if page in state.renewed_for or self._useless >= MAX_USELESS:
            self._useless += 1
            return Failure("http_status" if status == 401 else "rejected", DENIED, status)
        renewed_for = (*state.renewed_for, page)[-PAGES_REMEMBERED:]
        session.login = replace(state, version=state.version + 1, step="start", renewed_for=renewed_for)
        return None


def _status(form: Response) -> str:
    return f"Its page answered {form.status}."


def _is_page(url: str, login_url: str) -> bool:
    """Sites add parameters to the login page's URL, such as where to go next."""
    given, login = urlsplit(url), urlsplit(login_url)
    if (given.netloc, given.path.rstrip("/")) != (login.netloc, login.path.rstrip("/")):
        return False
    # In index.php?page=login the query names the page, while in /login?next=/ the path does.
    named_by_path = LOGIN_WORDS.search(login.path)
    return bool(named_by_path) or set(parse_qsl(login.query)) <= set(parse_qsl(given.query))
