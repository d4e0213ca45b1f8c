"""robots.txt, the rate limit and `per_host` for the requests that pages make."""

import math
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import trio

from collector.fetch.fetcher import HostDirectory
from collector.fetch.policy import FetchPolicy
from collector.model import Attempt, Origin, Request, RobotsFile
from collector.spider.definition import Http
from collector.urls import host_of, origin_of

MAX_REMEMBERED = 2000
MAX_PAUSE = 60.0  # a tab waits no longer than this for a server that asks to be left alone


@dataclass
class _Host:
    slots: trio.Semaphore
    turn: trio.StrictFIFOLock = field(default_factory=trio.StrictFIFOLock)
    learning: trio.Lock = field(default_factory=trio.Lock)
    origins: dict[str, Origin] = field(default_factory=dict)
    last_start: float = -math.inf
    paused_until: float = -math.inf


class HostLimits:
    def __init__(self, http: Http, policy: FetchPolicy, directory: HostDirectory) -> None:
        self._http, self._policy, self._directory = http, policy, directory
        self._hosts: OrderedDict[str, _Host] = OrderedDict()

    def _host(self, url: str) -> _Host:
        name = host_of(url)
        self._hosts[name] = host = self._hosts.pop(name, None) or _Host(trio.Semaphore(self._http.per_host))
        if len(self._hosts) > MAX_REMEMBERED:
            self._hosts.popitem(last=False)
        return host

    def remember(self, page: Attempt) -> None:
        """Take what the page's own claim knows, so that its robots.txt is not asked for again."""
        self._host(page.request.url).origins[origin_of(page.request.url)] = page.origin

    async def attempt_for(self, page: Attempt, request: Request, *, with_robots: bool) -> Attempt:
        host, name = self._host(request.url), origin_of(request.url)
        attempt = Attempt(page.visit, request)
        async with host.learning:
            attempt.origin = host.origins.get(name) or await self._directory.look_up(request.url)
            file = attempt.origin.robots
            if with_robots and self._http.obey_robots and (file is None or file.pending):
                file = RobotsFile(f"{name}/robots.txt")
                while file.pending:
                    await self._take_turn(host, attempt)
                    file, pause = await self._policy.fetch_robots(attempt, file, MAX_PAUSE)
                    await trio.sleep(pause if file.pending else 0)
                attempt.origin = attempt.origin._replace(robots=file)
            # A robots.txt that could not be read is asked for again by the next page that needs it.
            host.origins[name] = (
                attempt.origin._replace(robots=None) if file and file.failure else attempt.origin
            )
        return attempt

    @asynccontextmanager
    async def slot(
        self, attempt: Attempt, *, needs_turn: bool, is_rated: bool
    ) -> AsyncIterator[Callable[[], None]]:
        """One of the host's `per_host` places, and a function that gives it up early."""
        host, is_held = self._host(attempt.request.url), False

        def release() -> None:
            nonlocal is_held
            if is_held:
                is_held = False
                host.slots.release()

        if needs_turn:
            await self._take_turn(host, attempt)
        is_late = host.slots.value == 0
        await host.slots.acquire()
        is_held = True
        try:
            if is_late and is_rated:  # or those that waited would all start together
                await self._take_turn(host, attempt)
            yield release
        finally:
            release()

    async def _take_turn(self, host: _Host, attempt: Attempt) -> None:
        rate = self._http.rate
        gap = max(1 / rate if rate else 0, self._policy.crawl_delay(attempt.origin.robots) or 0)
        async with host.turn:
            await trio.sleep_until(max(host.paused_until, host.last_start + gap - 0.05))
            if gap:
                await trio.sleep(await self._directory.reserve(attempt.request.url, gap))
                await trio.sleep_until(host.last_start + gap)
            host.last_start = trio.current_time()

    async def pause(self, url: str, seconds: float) -> None:
        host = self._host(url)
        host.paused_until = max(host.paused_until, trio.current_time() + seconds)
        await self._directory.reserve(url, seconds)
