"""The cookies that a page's scripts set or remove. Those of a server are in the run's jar already."""

import asyncio

from collector.fetch.browser.driver.tab import Tab
from collector.fetch.browser.messages import BrowserCookie, BrowserReply


def _by_key(cookies: list[BrowserCookie]) -> dict[tuple[str, str, str], BrowserCookie]:
    return {(cookie["domain"], cookie["path"], cookie["name"]): cookie for cookie in cookies}


class CookieWatcher:
    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._known: dict[tuple[str, str, str], BrowserCookie] = {}
        self._from_server: dict[str, str] = {}
        self._header: str | None = ""
        self._lock = asyncio.Lock()  # keeps requests in order, too

    async def start(self) -> None:
        self._known, self._header = _by_key(await self._tab.cookies()), None

    def note(self, reply: BrowserReply) -> None:
        for header, text in reply.headers:
            if header.lower() == "set-cookie":
                name, _, value = text.partition(";")[0].partition("=")
                self._from_server[name.strip()] = value.strip()

    async def changes(self, header: str | None = None) -> list[BrowserCookie]:
        """Those since the last call; a removed one has expired. `header` is a request's Cookie header."""
        async with self._lock:
            if header is not None and header == self._header:
                return []
            before, self._known, self._header = self._known, _by_key(await self._tab.cookies()), header
        changed = [
            cookie
            for key, cookie in self._known.items()
            if cookie != before.get(key) and self._from_server.pop(cookie["name"], None) != cookie["value"]
        ]
        removed = (before[key] for key in before.keys() - self._known.keys())
        return changed + [
            cookie | {"expires": 0} for cookie in removed if cookie["name"] not in self._from_server
        ]
