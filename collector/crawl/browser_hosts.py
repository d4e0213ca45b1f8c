"""The browser in a run: which pages a process takes, and what their scripts' requests need from the store."""

from collections.abc import Callable
from typing import Any, TypeVar

import trio

from collector import logs
from collector.errors import UsageError
from collector.model import Origin
from collector.spider.definition import Spider
from collector.spider.scope import site_of
from collector.store.backends.database import Database
from collector.urls import host_of, origin_of

T = TypeVar("T")


def browser_share(spider: Spider, *, shared: bool, only: bool = False) -> bool | None:
    """A process's Capacity.browser. Raises UsageError if it needs a browser, and has none."""
    if only and not any(page_type.browser for page_type in spider.pages.values()):
        raise UsageError(f"No page type of {spider.path.name} has `browser`. Leave out --browser-only.")
    if not spider.uses_browser:
        return None
    from collector.fetch.browser.chromium import find_browser

    try:
        find_browser()
    except UsageError as error:
        if only or not shared or (spider.login and spider.login.browser):
            raise
        logs.say(f"{error} Until then, such pages wait for a worker that has one.", "warning")
        return False
    return only or None


class StoredHosts:
    """A HostDirectory. The connection is the engine's, which calls `serve` between its commits."""

    def __init__(self, db: Database, wake: Callable[[], None]) -> None:
        self._db, self._wake = db, wake
        self.calls: list[tuple[Callable[[], Any], trio.MemorySendChannel[Any]]] = []

    async def serve(self) -> None:
        calls, self.calls = self.calls, []
        for work, answer in calls:
            answer.send_nowait(await trio.to_thread.run_sync(self._db.write, work))

    async def _call(self, work: Callable[[], T]) -> T:
        answer, answers = trio.open_memory_channel[T](1)
        self.calls.append((work, answer))
        self._wake()
        return await answers.receive()

    async def look_up(self, url: str) -> Origin:
        names = (site_of(url), origin_of(url))
        query = "SELECT name FROM seeded WHERE by_redirect = 0 AND name IN (?)"
        seeded = {name for (name,) in await self._call(lambda: self._db.query_among(query, names))}
        return Origin(names[0] in seeded, names[1] in seeded)

    async def has_site(self, url: str) -> bool:
        return bool(
            await self._call(lambda: self._db.value("SELECT 1 FROM seeded WHERE name = ?", site_of(url)))
        )

    async def reserve(self, url: str, gap: float) -> float:
        """Pages take their turns from the same schedule, so the rate holds over both, in all workers."""
        db, host = self._db, host_of(url)

        def take_turn() -> float:
            db.query("INSERT INTO hosts (host) VALUES (?) ON CONFLICT (host) DO NOTHING", host)
            query = f"SELECT next_slot, slowdown FROM hosts WHERE host = ?{db.for_update}"
            [(next_slot, slowdown)] = db.query(query, host)
            now = db.now()
            start: float = max(next_slot, now)
            db.query("UPDATE hosts SET next_slot = ? WHERE host = ?", start + max(gap, slowdown), host)
            return start - now

        return await self._call(take_turn)
