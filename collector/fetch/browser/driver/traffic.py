"""One page's requests, as the driver sees them: which to wait for, and which answers hold its rows.

A page that polls never runs out of requests. So one that only repeats an earlier one is still answered, but
nothing waits for it.
"""

import asyncio
import re
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import blake2b

from collector.fetch.browser.messages import BrowserReply, RequestKind

TIME_OR_RANDOM = re.compile(rb"(?<![\d.])(?:(\d{10})(?:\d{3})?(?:\.\d+)?|0\.\d{8,})(?![\d.])")
RECENT = 600  # seconds
LIST_WITH_ITEMS = re.compile(rb"\[\s*[^\]\s]|<\w")
SAME_BURST = 0.03  # seconds between requests that were made together
MAX_REPEATS = 2
MAX_BURSTS = 12  # to one path, with nothing new on the page


def request_key(method: str, url: str, body: bytes | None) -> str:
    """The same for a request's repeats. Of long numbers, only the present time is not an id or a cursor."""

    def unless_cache_buster(found: re.Match[bytes]) -> bytes:
        return found[0] if found[1] and abs(int(found[1]) - time.time()) > RECENT else b""

    exact = f"{method} {url} ".encode() + (body or b"")
    return blake2b(TIME_OR_RANDOM.sub(unless_cache_buster, exact), digest_size=6).hexdigest()


@dataclass
class _Endpoint:
    bursts: int = 0
    last_start: float = 0
    one_poll: asyncio.Lock = field(default_factory=asyncio.Lock)


@dataclass
class OpenRequest:
    url: str
    key: str  # the same for its repeats
    is_poll: bool
    one_poll: asyncio.Lock  # polls must not crowd out the requests that matter
    started: float
    is_captured: bool = False
    is_overdue: bool = False
    body: bytes | None = None  # of its answer, if that is captured


class Traffic:
    def __init__(self, capture: str | None) -> None:
        self._capture = capture
        self._open: dict[int, OpenRequest] = {}
        self._captured: list[OpenRequest] = []  # in the order asked
        self._bodies: set[bytes] = set()
        self._repeats: Counter[str] = Counter()
        self._endpoints: defaultdict[str, _Endpoint] = defaultdict(_Endpoint)
        self._changed = asyncio.Event()
        self.events = 0  # starts and ends of the requests that are waited for
        self.fresh_captures = 0  # answers that differ from all before, and may hold rows
        self.ended_with_script = False
        self.failed: dict[str, None] = {}  # URLs of data and pages, unless they have worked since
        self.has_content = False
        self.ignored: str | None = None  # a request that differed each time, and was taken for a poll

    def begin_step(self) -> None:
        """After a click or the like, a repeated request may have a new answer."""
        self._repeats.clear()
        self.note_progress()

    def note_progress(self) -> None:
        for endpoint in self._endpoints.values():
            endpoint.bursts = 0

    def start(
        self, id: int, kind: RequestKind, method: str, url: str, body: bytes | None, is_captured: bool
    ) -> OpenRequest:
        """`is_captured`: a request that is captured has been redirected to this one."""
        key = request_key(method, url, body)
        endpoint, now = self._endpoints[re.sub(r"\d+", "", url.partition("?")[0])], time.monotonic()
        if now - endpoint.last_start > SAME_BURST:
            endpoint.bursts += 1
        endpoint.last_start = now
        self._repeats[key] += 1
        is_poll = kind != "navigation" and self._repeats[key] > MAX_REPEATS
        if not is_poll and kind == "data" and endpoint.bursts > MAX_BURSTS and self.has_content:
            is_poll, self.ignored = True, url
        request = self._open[id] = OpenRequest(url, key, is_poll, endpoint.one_poll, now)
        matches = is_captured or (self._capture is not None and re.search(self._capture, url))
        if matches and method != "OPTIONS":
            request.is_captured = True
            self._captured.append(request)
        if not is_poll:
            self._notify()
        return request

    def end(self, id: int, kind: RequestKind, reply: BrowserReply | None) -> None:
        request = self._open.pop(id)
        if request.is_captured and reply and 200 <= reply.status < 300 and reply.body:
            request.body = reply.body
            if reply.body not in self._bodies and not request.is_poll:
                self._bodies.add(reply.body)
                if LIST_WITH_ITEMS.search(reply.body) or not reply.body.lstrip().startswith((b"{", b"[")):
                    self.fresh_captures += 1
                    self.note_progress()
        if reply and reply.status < 400:
            self.failed.pop(request.url, None)
        elif kind in ("data", "navigation") and not request.is_poll and not (reply and reply.status == 404):
            self.failed[request.url] = None
        if not request.is_poll:
            self.ended_with_script = kind == "asset"
            self._notify()

    def mark_overdue(self, id: int) -> None:
        if request := self._open.get(id):
            request.is_overdue = True
            self._repeats[request.key] = MAX_REPEATS
            self._changed.set()

    def _notify(self) -> None:
        self.events += 1
        self._changed.set()

    def waiting(self, *, for_overdue: bool) -> list[str]:
        """The URLs of the requests that the page is waiting for."""
        awaited = (one for one in self._open.values() if not one.is_poll)
        return [one.url for one in awaited if for_overdue or not one.is_overdue]

    def is_waiting_since(self, moment: float) -> bool:
        return any(not one.is_poll and one.started < moment for one in self._open.values())

    @property
    def is_polling(self) -> bool:
        return any(count > 1 for count in self._repeats.values())

    async def wait(self, seconds: float, *, for_overdue: bool) -> None:
        """Until no request is waited for, or the seconds are over."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self.waiting(for_overdue=for_overdue):
                    self._changed.clear()
                    await self._changed.wait()

    @property
    def captures(self) -> list[tuple[str, str, bytes]]:
        """Each captured answer with its URL and key. The same answer to the same request counts once."""
        answers = {(one.key, one.body): one.url for one in reversed(self._captured) if one.body}
        order = dict.fromkeys((one.key, one.body) for one in self._captured if one.body)
        return [(answers[key, body], key, body) for key, body in order]
