"""Fetching one page at a time under the fetch policy, with state in memory. For `try`, `new` and `test`."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace

import trio

from collector.errors import LoginError
from collector.fetch.http.client import Client
from collector.fetch.policy import FetchPolicy
from collector.fetch.retries import host_pause, spoken_wait
from collector.model import (
    Attempt,
    ExtractResult,
    Failure,
    Origin,
    Request,
    Response,
    RobotsFile,
    Role,
    Visit,
)
from collector.spider.definition import START, Spider
from collector.spider.scope import site_of
from collector.urls import LOCAL_ORIGIN, origin_of

MAX_PAUSE = 60.0  # somebody is at the terminal: a longer Retry-After ends the retries

Parse = Callable[[Response], Awaitable[ExtractResult]]


class PageLoader:
    def __init__(self, spider: Spider, client: Client, seed_urls: Collection[str]) -> None:
        self.seed_sites = set(map(site_of, seed_urls))
        self.scope_sites = set(self.seed_sites)  # also those that seeds redirect to
        self.policy = FetchPolicy(spider, client, self.scope_sites, self)
        self._spider, self._sessions = spider, client.sessions
        self._seed_origins = set(map(origin_of, seed_urls))
        self._robots: dict[str, RobotsFile] = {}
        self._last_start: dict[str, float] = {}

    async def get(self, request: Request, browser: str = "") -> Response | Failure:
        """The final response, whatever its status, for a caller that has no page type to parse it with."""

        async def check_status(response: Response) -> ExtractResult:
            return ExtractResult(failure=Failure("http_status", "", response.status))

        answer, _ = await self.load(Visit(request, START, Role.SEED, browser=browser), check_status)
        return answer

    async def load(self, visit: Visit, parse: Parse) -> tuple[Response | Failure, ExtractResult]:
        """The last answer and its result, after redirects and retries. A skipped link fails with a Skip."""
        attempt = Attempt(visit, visit.request)
        while True:
            await self._load_origin(attempt)
            if blocked := self.policy.check_robots(attempt):
                return blocked, ExtractResult(failure=self.policy.final_failure(attempt, blocked))
            answer = await self._send(attempt)
            if answer is None:
                attempt.request, attempt.hops = visit.request, 0
                continue
            if isinstance(answer, Response) and (hop := self.policy.redirect(attempt, answer)):
                if isinstance(hop, Request):
                    attempt.request, attempt.hops = hop, attempt.hops + 1
                    continue
                answer = hop
            if isinstance(answer, Failure):
                result, pause = ExtractResult(failure=answer), 0.0
            else:
                if visit.role is not Role.PAGE:
                    self.scope_sites |= {site_of(visit.request.url), site_of(answer.url)}
                result, pause = await parse(answer), host_pause(answer)
                if result.refresh:
                    hop = self.policy.refresh(attempt, answer, result.refresh)
                    if isinstance(hop, Request):
                        attempt.request, attempt.hops = hop, attempt.hops + 1
                        continue
                    answer, result = hop, ExtractResult(failure=hop)
            delay = self.policy.retry_delay(attempt, result.failure, result.retry) if result.failure else None
            if delay is None or pause > MAX_PAUSE:
                break
            attempt.attempts += 1
            await trio.sleep(max(delay, pause))
        if result.failure and pause > MAX_PAUSE:
            wait = f" It asks to be left alone for {spoken_wait(pause)} (Retry-After)."
            result.failure = replace(result.failure, error=result.failure.error + wait)
        result.failure = result.failure and self.policy.final_failure(attempt, result.failure)
        return answer, result

    async def _send(self, attempt: Attempt) -> Response | Failure | None:
        """Log in first, if that is due. None if the login has expired, and the page must be asked again."""
        login, session = self.policy.login, self._sessions.get(attempt.visit.session)
        while login and login.is_needed(session):
            await self._throttle(attempt)
            await trio.sleep(min(await login.step(attempt, session), MAX_PAUSE))
            if session.login.refusal:
                raise LoginError(session.login.refusal)
        await self._throttle(attempt)
        answer = await self.policy.send(attempt)
        if login and isinstance(answer, Response) and await login.has_expired(attempt, answer, session.login):
            return login.renew(attempt, session, session.login, answer.status)
        return answer

    async def look_up(self, url: str) -> Origin:
        return Origin(site_of(url) in self.seed_sites, origin_of(url) in self._seed_origins)

    async def has_site(self, url: str) -> bool:
        return site_of(url) in self.scope_sites

    async def reserve(self, url: str, gap: float) -> float:
        name, now = origin_of(url), trio.current_time()
        self._last_start[name] = start = max(now, self._last_start.get(name, -gap) + gap)
        return start - now

    async def _load_origin(self, attempt: Attempt) -> None:
        name = origin_of(attempt.request.url)
        attempt.origin = await self.look_up(name)
        if self._spider.http.obey_robots and name != LOCAL_ORIGIN:
            file = self._robots.get(name) or RobotsFile(f"{name}/robots.txt")
            while file.pending:
                await self._throttle(attempt)
                file, pause = await self.policy.fetch_robots(attempt, file, MAX_PAUSE)
                await trio.sleep(pause if file.pending else 0)
            self._robots[name] = file
            attempt.origin = attempt.origin._replace(robots=file)

    async def _throttle(self, attempt: Attempt) -> None:
        name, rate = origin_of(attempt.request.url), self._spider.http.rate
        if name in self._last_start and name != LOCAL_ORIGIN:
            gap = max(1 / rate if rate else 0, self.policy.crawl_delay(attempt.origin.robots) or 0)
            await trio.sleep_until(self._last_start[name] + gap)
        self._last_start[name] = trio.current_time()
