"""A parser process that also fetches. It decides nothing: only a plain 200 is read here.

Every other answer goes back whole, and the main process handles it as if it had sent the request itself.
"""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

import trio

from collector import posix
from collector.crawl.parsers.fetches import Fetched, FetchJob, FetchReplies, PageRead
from collector.crawl.parsers.jobs import read_page
from collector.fetch.cookies import RecordingJar
from collector.fetch.http.client import Client
from collector.fetch.sessions import Session
from collector.model import Failure, Response, RunTimes
from collector.spider.definition import Spider

TURN = 0.001  # seconds of parsing before the sockets are served again
STALL = 0.1  # a longer wait for the loop may be why a request timed out

Fetches = list[tuple[int, FetchJob]]


@dataclass
class FetchLoop:
    spider: Spider
    times: RunTimes
    source: int  # readable when `receive` will not wait
    receive: Callable[[], Fetches]  # also runs the batch's other jobs
    send: Callable[[FetchReplies], None]
    _unread: deque[tuple[int, FetchJob, Response]] = field(default_factory=deque)
    _replies: FetchReplies = field(default_factory=FetchReplies)
    _has_work: trio.lowlevel.ParkingLot = field(default_factory=trio.lowlevel.ParkingLot)
    _stalled_at: float = 0
    _masked: int = 0

    def run(self, fetches: Fetches) -> None:
        trio.run(self._serve, fetches)

    async def _serve(self, fetches: Fetches) -> None:
        async with Client(self.spider, self.times) as client, trio.open_nursery() as nursery:
            nursery.start_soon(self._read_pages)
            while True:
                for number, job in fetches:
                    nursery.start_soon(self._fetch, client, number, job)
                await trio.lowlevel.wait_readable(self.source)
                began = time.monotonic()
                fetches = self.receive()
                self._note_stall(began)

    async def _fetch(self, client: Client, number: int, job: FetchJob) -> None:
        began, jar = time.monotonic(), RecordingJar(job.cookies)
        answer: Response | Failure | None = None
        if began <= job.send_by:
            answer = await client.send(
                job.hop or job.visit.request,
                send_secrets=job.send_secrets,
                allow_private=job.allow_private,
                stored=job.stored,
                session=Session(jar),
            )
        masked, self._masked = client.masked > self._masked, client.masked
        if isinstance(answer, Response) and answer.status == 200 and not masked:
            # The next page cannot be requested until this one is parsed, so pagination goes first.
            (self._unread.appendleft if job.visit.chain else self._unread.append)((number, job, answer))
            answer, is_reading = None, True
        else:
            is_reading = False
            if isinstance(answer, Failure) and answer.kind == "timeout" and self._stalled_at > began:
                answer = None
        self._replies.append((number, Fetched(answer, is_reading, masked, tuple(jar.accepted))))
        self._has_work.unpark()

    async def _read_pages(self) -> None:
        while True:
            await (trio.lowlevel.checkpoint() if self._unread or self._replies else self._has_work.park())
            self._flush()  # so that the main process refills the places while these pages are read
            began, is_urgent = time.monotonic(), False
            while self._unread and not is_urgent and time.monotonic() - began < TURN:
                number, job, response = self._unread.popleft()
                self._replies.append((number, self._read(job, response)))
                is_urgent = job.visit.chain is not None
            posix.die_after_cpu_seconds(0)
            self._note_stall(began)
            self._flush()

    def _read(self, job: FetchJob, response: Response) -> PageRead | Response:
        posix.die_after_cpu_seconds(self.spider.limits.extract_timeout)
        try:
            result = read_page(
                self.spider, self.times, job.run, job.visit, job.hop, response, job.pack, job.warnings
            )
        except Exception:
            return response
        return PageRead(result, response.fetched_at)

    def _flush(self) -> None:
        if self._replies:
            self.send(self._replies)
            self._replies.clear()

    def _note_stall(self, began: float) -> None:
        if (now := time.monotonic()) - began > STALL:
            self._stalled_at = now
