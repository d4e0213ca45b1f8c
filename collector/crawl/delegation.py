"""Having parser processes send the plain GETs, once this process is what holds a crawl back.

The throttle here still gives every request its turn, and the cookie jar here is still the only one. So the
limits are those of one process. A body that is fetched where it is parsed also crosses no pipe.
"""

import os
import time
from collections.abc import Callable
from functools import partial

from collector.crawl.page_handler import PageHandler
from collector.crawl.parsers.fetches import Fetched, PageRead
from collector.crawl.parsers.pool import ParserPool
from collector.crawl.throttle import Throttle
from collector.fetch.cookies import CookieJar
from collector.model import Response
from collector.spider.definition import Spider
from collector.store.work import Claim

SAMPLE = 50  # requests over which this process's use of its core is measured
START_AT, STOP_AT = 0.5, 0.1  # shares of a core
MIN_GAP = 0.1  # a shorter gap leaves another process too little time to send within it


class Delegator:
    def __init__(
        self,
        spider: Spider,
        handler: PageHandler,
        parsers: ParserPool,
        throttle: Throttle,
        cookies: CookieJar,
        on_free: Callable[[], None],
        put_back: Callable[[Claim], None],
    ) -> None:
        """`on_free` is called when a request has ended, and `put_back` gets a claim that came to nothing."""
        self._handler, self._parsers, self._throttle, self._cookies = handler, parsers, throttle, cookies
        self._on_free, self._put_back = on_free, put_back
        self._returned: set[int] = set()  # claims that this process will send itself
        # Tokens live in this process, processors are sent the body, and a browser shares its hosts' turns.
        is_plain = not (
            spider.login or spider.auth.kind == "oauth2" or spider.processors or spider.uses_browser
        )
        self._is_possible = is_plain and os.name == "posix"
        self._is_busy = False
        self._requests, self._sampled = 0, (time.monotonic(), time.process_time())

    def take(self, claim: Claim) -> bool:
        """Hand over a claim that the throttle has let through, if that is worth it and safe."""
        self._measure()
        if claim.id in self._returned:
            self._returned.remove(claim.id)
            return False
        if not (self._is_possible and self._is_busy and self._handler.is_plain_get(claim)):
            return False
        if 0 < claim.schedule.gap < MIN_GAP or not (process := self._parsers.fetching_process()):
            return False
        job = self._handler.fetch_job(claim, self._throttle.allow_delay(claim))
        process.fetch(job, partial(self._on_fetched, claim), partial(self._on_parsed, claim))
        return True

    def _measure(self) -> None:
        self._requests += 1
        if not self._requests % SAMPLE:
            (then, cpu_then), self._sampled = self._sampled, (time.monotonic(), time.process_time())
            now, cpu = self._sampled
            self._is_busy = cpu - cpu_then >= (STOP_AT if self._is_busy else START_AT) * (now - then)

    def _on_fetched(self, claim: Claim, fetched: Fetched) -> None:
        for cookie in fetched.cookies:
            self._cookies.accept(cookie.header, cookie.host, cookie.path, secret=cookie.secret)
        if fetched.answer:
            self._handler.on_answer(claim, fetched.answer, fetched.masked)
        elif not fetched.is_reading:
            self._take_back(claim)
        self._throttle.release(claim)
        self._on_free()

    def _on_parsed(self, claim: Claim, parsed: PageRead | Response | None) -> None:
        if isinstance(parsed, PageRead):
            self._handler.on_read_elsewhere(claim, parsed)
        elif parsed:
            self._handler.on_answer(claim, parsed, masked=False)
        else:
            self._take_back(claim)
            self._on_free()

    def _take_back(self, claim: Claim) -> None:
        self._returned.add(claim.id)
        self._put_back(claim)
