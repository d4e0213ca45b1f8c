"""A pool of child processes that parse pages, so that a crash or a runaway regex costs one page.

Every job gets exactly one reply. A process works in order, so when it dies or times out its first unanswered
job fails, and the others go to another process. One that also fetches works in no set order, so then no job
fails: all are done again, and fetching is left to the main process, where the culprit will show.
"""

import math
import os
import pickle
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from itertools import count, islice
from typing import Any, NamedTuple, Self, TypeVar

import trio
from trio.abc import ReceiveStream, SendStream

from collector import posix
from collector.crawl.parsers import launch
from collector.crawl.parsers.fetches import Fetched, FetchJob, FetchReplies
from collector.crawl.parsers.process import LENGTH, frame
from collector.errors import CollectorError, first_cause
from collector.model import Failure, RunTimes
from collector.spider.definition import Spider
from collector.spider.regexes import SlowRegexError, slow_page_advice

T = TypeVar("T")
MAX_PROCESSES = 4
MAX_LATENCY = 0.03  # seconds from queueing a job to its answer
SCALE_UP_AFTER = 0.3  # when no process has been idle or within MAX_LATENCY for this long, one is added
MAX_BACKLOG = 8  # unread pages with which a process takes no more requests
START_TIMEOUT = 120
READ_DELAY = 0.001  # being woken for each result costs more than reading it
GRACE_PERIOD = 0.1


class PendingParse(NamedTuple):
    function: str
    arguments: tuple[Any, ...]
    reply: Callable[[Any], None]
    queued_at: float
    urgent: bool


class PendingFetch(NamedTuple):
    on_fetched: Callable[[Fetched], None]
    on_parsed: Callable[[Any], None]


@asynccontextmanager
async def parser_pipes() -> AsyncIterator[tuple[SendStream, ReceiveStream]]:
    """The pipes to and from a new process, which is killed on the way out."""
    process: Any
    if launch.spares:
        process = launch.spares.pop()
        with process.stdin, process.stdout:
            sink = trio.lowlevel.FdStream(os.dup(process.stdin.fileno()))
            source = trio.lowlevel.FdStream(os.dup(process.stdout.fileno()))
    else:
        process = await trio.lowlevel.open_process(launch.parser_command(), **launch.OPTIONS)
        sink, source = process.stdin, process.stdout
    try:
        async with sink, source:
            for pipe in (sink, source):
                if hasattr(pipe, "fileno"):
                    posix.set_pipe_size(pipe.fileno(), launch.PIPE_SIZE)
            yield sink, source
    finally:
        process.kill()
        with trio.CancelScope(shield=True):
            is_async = isinstance(process, trio.Process)
            await (process.wait() if is_async else trio.to_thread.run_sync(process.wait))


class ParserProcess:
    """One child process and its unanswered jobs."""

    def __init__(self, spider: Spider) -> None:
        self._spider = spider
        self._timeout = spider.limits.extract_timeout
        self.jobs: deque[PendingParse] = deque()
        self._unsent: list[PendingParse] = []
        self._fetch_numbers = count()
        self._unsent_fetches: list[tuple[int, FetchJob]] = []
        self._fetching: dict[int, PendingFetch] = {}
        self._reading: dict[int, tuple[PendingFetch, float]] = {}  # each with when its request ended
        self._has_unsent = trio.lowlevel.ParkingLot()
        self._read_timeout = trio.CancelScope()
        self._received = bytearray()
        self._launched_at = time.monotonic()
        self.ready_at: float | None = None
        self.on_time_at = math.inf
        self.died_on_job = False

    def is_behind(self, now: float) -> bool:
        return bool(self.jobs or self._reading) and now - self.on_time_at > SCALE_UP_AFTER

    def busy_since(self) -> float:
        if self.ready_at is None:
            return self._launched_at
        oldest = self.jobs[0].queued_at if self.jobs else math.inf
        return max(min(oldest, next(iter(self._reading.values()), (None, oldest))[1]), self.ready_at)

    @property
    def fetches(self) -> int:
        return len(self._fetching) + len(self._reading)

    @property
    def has_time(self) -> bool:
        return self.ready_at is not None and len(self.jobs) + len(self._reading) < MAX_BACKLOG

    def _time_limit(self) -> float:
        """How long it may be silent."""
        if not self.ready_at:
            return START_TIMEOUT
        if self.fetches:
            return self._timeout + self._spider.http.timeout
        return self._timeout if self.jobs else math.inf

    def fetch(
        self, job: FetchJob, on_fetched: Callable[[Fetched], None], on_parsed: Callable[[Any], None]
    ) -> None:
        number = next(self._fetch_numbers)
        self._fetching[number] = PendingFetch(on_fetched, on_parsed)
        if self.fetches == 1:
            self._read_timeout.deadline = trio.current_time() + self._time_limit()
        self._unsent_fetches.append((number, job))
        self._has_unsent.unpark()

    def abandon_fetches(self) -> None:
        for fetch, _ in self._reading.values():
            fetch.on_parsed(None)
        for fetch in self._fetching.values():
            fetch.on_fetched(Fetched(None))

    def add(self, job: PendingParse) -> None:
        if not self.jobs and not self.fetches and self.ready_at:
            self._read_timeout.deadline = trio.current_time() + self._timeout
            self.on_time_at = job.queued_at
        overtaken = len(self._unsent) if job.urgent else 0
        self.jobs.insert(len(self.jobs) - overtaken, job)
        self._unsent.insert(len(self._unsent) - overtaken, job)
        self._has_unsent.unpark()

    async def work(self, init_frame: bytes) -> str:
        """Run until the process dies or times out. Returns the error for the job that it was on."""
        async with parser_pipes() as (sink, source), trio.open_nursery() as nursery:
            nursery.start_soon(self._send, sink, init_frame)
            reason = await self._receive(source)
            self.died_on_job = bool(self.jobs) and not self.fetches  # more may arrive while it is killed
            nursery.cancel_scope.cancel()
        return reason

    async def _send(self, sink: SendStream, init_frame: bytes) -> None:
        with suppress(trio.BrokenResourceError):
            await sink.send_all(init_frame)
            while True:
                if not (self._unsent or self._unsent_fetches):
                    await self._has_unsent.park()
                batch, self._unsent = self._unsent, []
                fetches, self._unsent_fetches = self._unsent_fetches, []
                await sink.send_all(frame(([job[:2] for job in batch], fetches)))

    async def _receive(self, source: ReceiveStream) -> str:
        while True:
            data = None
            with trio.move_on_after(self._time_limit()) as self._read_timeout:
                data = await source.receive_some(2**18)
            if data is None:
                # This process may have been blocked, with the answer already in the pipe.
                with trio.move_on_after(GRACE_PERIOD):
                    data = await source.receive_some(2**18)
            if data is None:
                return (
                    f"Reading this page took more than {self._timeout:g} s. {slow_page_advice(self._spider)}"
                )
            if not data:
                return "The process that was reading this page died."
            self._received += data
            self._dispatch_results()
            is_awaited = self.fetches or self._received or any(job.urgent for job in islice(self.jobs, 3))
            if len(self.jobs) > 2 and not is_awaited:
                await trio.sleep(READ_DELAY)

    def _dispatch_results(self) -> None:
        now = time.monotonic()
        while len(self._received) >= LENGTH.size:
            end = LENGTH.size + LENGTH.unpack_from(self._received)[0]
            if len(self._received) < end:
                return
            if end == LENGTH.size:  # STILL_WORKING: that it came has restarted the timeout
                del self._received[:end]
                continue
            result = pickle.loads(self._received[LENGTH.size : end])
            del self._received[:end]
            if not self.ready_at:
                self.ready_at = self.on_time_at = now
                continue
            if isinstance(result, SlowRegexError):
                raise result
            if isinstance(result, FetchReplies):
                self._dispatch_fetches(result, now)
                continue
            job = self.jobs.popleft()
            if now - job.queued_at < MAX_LATENCY:
                self.on_time_at = now
            job.reply(result)

    def _dispatch_fetches(self, replies: FetchReplies, now: float) -> None:
        for number, reply in replies:
            if fetch := self._fetching.pop(number, None):
                if reply.is_reading:
                    if not (self._reading or self.jobs):
                        self.on_time_at = now
                    self._reading[number] = fetch, now
                fetch.on_fetched(reply)
            else:
                fetch, fetched_at = self._reading.pop(number)
                if now - fetched_at < MAX_LATENCY:
                    self.on_time_at = now
                fetch.on_parsed(reply)


class ParserPool:
    """Runs `function(spider, run_times, *arguments)` elsewhere. A crash or a timeout gives a Failure."""

    def __init__(self, spider: Spider, run_times: RunTimes) -> None:
        self._init_frame = frame((spider, run_times))
        self._spider = spider
        cores = os.cpu_count() or 1
        self._max_processes = max(2, min(MAX_PROCESSES, cores))
        self._free_cores = min(MAX_PROCESSES, cores - 1)  # beside this process's own
        self._processes: list[ParserProcess] = []
        self._may_fetch = True
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        self._nursery = await self._stack.enter_async_context(trio.open_nursery())
        self._add_process()
        return self

    async def __aexit__(self, *error: object) -> None:
        # The nursery is not shown the body's error, which would come out wrapped in a group.
        self._nursery.cancel_scope.cancel()
        try:
            await self._stack.aclose()
        except BaseExceptionGroup as group:
            raise first_cause(group) from None

    def submit(
        self, reply: Callable[[Any], None], function: str, *arguments: Any, urgent: bool = False
    ) -> None:
        """`function` is "module:name", so that this process need not import what only the parsers use.

        An urgent job goes ahead of those that have not yet left this process.
        """
        now, process = time.monotonic(), max(self._processes, key=ParserProcess.busy_since)
        if len(self._processes) < self._max_processes and all(p.is_behind(now) for p in self._processes):
            process = self._add_process()
        process.add(PendingParse(function, arguments, reply, now, urgent))

    def fetching_process(self) -> ParserProcess | None:
        """A process that has time to send a request too. If none has, a free core gets a new one."""
        if not self._may_fetch:
            return None
        for process in self._processes:
            if process.has_time:
                return process
        if len(self._processes) < self._free_cores and self._processes[-1].ready_at:
            self._add_process()
        return None

    async def call(self, function: Callable[..., T], *arguments: Any) -> T | Failure:
        send, receive = trio.open_memory_channel[T | Failure](1)
        self.submit(send.send_nowait, f"{function.__module__}:{function.__qualname__}", *arguments)
        return await receive.receive()

    def discount_stall(self, seconds: float) -> None:
        """Do not count as parser latency the seconds for which this process was blocked."""
        for process in self._processes:
            process.on_time_at += seconds

    def _add_process(self) -> ParserProcess:
        self._processes.append(ParserProcess(self._spider))
        self._nursery.start_soon(self._supervise, self._processes[-1])
        return self._processes[-1]

    async def _supervise(self, process: ParserProcess) -> None:
        reason = await process.work(self._init_frame)
        if not process.ready_at:
            raise CollectorError(
                "A process for reading pages would not start. Check that collector is installed whole and "
                "that the machine has memory to spare, then run the command again."
            )
        self._processes.remove(process)
        self._add_process()
        if process.fetches:
            self._may_fetch = False
            process.abandon_fetches()
        if process.died_on_job:
            process.jobs.popleft().reply(Failure("crash", reason))
        for job in process.jobs:
            self.submit(job.reply, job.function, *job.arguments, urgent=job.urgent)
