"""Scripts and styles are fetched once, however many pages ask for them, and at whatever moment."""

import re
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from dataclasses import replace

import trio

from collector.model import Failure, Response

MAX_BYTES = 64 * 2**20
OVERHEAD = 1000  # bytes for each entry, so that empty ones are bounded too
PERSONAL = re.compile("private|no-store|cookie|authorization", re.IGNORECASE)
FRESHNESS = ("cache-control", "expires", "pragma", "age", "date", "vary")


class AssetCache:
    def __init__(self) -> None:
        self._responses: OrderedDict[tuple[str, str], Response] = OrderedDict()
        self._size = 0
        self._fetching: dict[str, trio.Event] = {}

    async def get(
        self, url: str, session: str, fetch: Callable[[], Awaitable[Response | Failure]]
    ) -> Response | Failure:
        """One that the server marks as personal is kept for its own session only."""
        while url in self._fetching:
            await self._fetching[url].wait()
        for key in ((url, session), (url, "")):
            if key in self._responses:
                self._responses.move_to_end(key)
                return self._responses[key]
        self._fetching[url] = trio.Event()
        try:
            answer = await fetch()
        finally:
            self._fetching.pop(url).set()
        if isinstance(answer, Failure) or answer.status in (401, 403, 408, 429) or answer.status >= 500:
            return answer
        is_personal = session and PERSONAL.search(f"{answer.header('cache-control')} {answer.header('vary')}")
        # The tab may then keep it too, which saves passing it to the browser for every page.
        lifetime = ("Cache-Control", "no-store" if is_personal else "max-age=86400")
        answer = replace(
            answer, headers=(*(h for h in answer.headers if h[0].lower() not in FRESHNESS), lifetime)
        )
        without_cookies = tuple(pair for pair in answer.headers if pair[0].lower() != "set-cookie")
        self._keep((url, session if is_personal else ""), replace(answer, headers=without_cookies))
        return answer

    def _keep(self, key: tuple[str, str], response: Response) -> None:
        self._responses[key] = response
        self._size += len(response.body) + OVERHEAD
        while self._size > MAX_BYTES:
            self._size -= len(self._responses.popitem(last=False)[1].body) + OVERHEAD
