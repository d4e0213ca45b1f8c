"""Supervised processes that read pages, so that a parser's crash or a runaway regex costs one page."""

import math
import os
import pickle
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from itertools import islice
from typing import Any, NamedTuple, Self, TypeVar

import trio
from trio.abc import ReceiveStream, SendStream

from collector import posix
from collector.crawl.parsers import launch
from collector.crawl.parsers.process import LENGTH, frame
from collector.errors import CollectorError
from collector.model import Failure, RunTimes
from collector.spider.definition import Spider

T = TypeVar("T")
MOST_PROCESSES = 4
PROMPT = 0.03  # seconds from queueing a job to its answer
HELP_AFTER = 0.3  # when no process has been idle or prompt for this long, one more is started
START_TIMEOUT = 120
BREATH = 0.001  # being woken for each result costs more than reading it
LAST_CHANCE = 0.1


class Job(NamedTuple):
    function: str
    arguments: tuple[Any, ...]
    reply: Callable[[Any], None]
    queued_at: float
    urgent: bool


@asynccontextmanager
async def parser_pipes() -> AsyncIterator[tuple[SendStream, ReceiveStream]]:
    """To and from a new process, which is killed on the way out."""
    process: Any
    if launch.spares:
        process = launch.spares.pop()
        with process.stdin, process.stdout:
            sink, source = (
                trio.lowlevel.FdStream(os.dup(p.fileno())) for p in (process.stdin, process.stdout)
            )
    else:
        process = await trio.lowlevel.open_process(launch.parser_command(), **launch.OPTIONS)
        sink, source = process.stdin, process.stdout
    try:
        async with sink, source:
            if hasattr(sink, "fileno"):
                posix.set_pipe_size(sink.fileno(), launch.PIPE_SIZE)
            yield sink, source
    finally:
        process.kill()
        with trio.CancelScope(shield=True):
            await (
                process.wait() if isinstance(process, trio.Process) else trio.to_thread.run_sync(process.wait)
            )


class ParserProcess:
    """One process and its jobs. It works in order, so the first unanswered job is the one to blame."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self.jobs: deque[Job] = deque()
        self.unsent: list[Job] = []
        self.more = trio.lowlevel.ParkingLot()
        self.patience = trio.CancelScope()
        self.received = bytearray()
        self.launched_at = time.monotonic()
        self.ready_at: float | None = None
        self.kept_up_at = math.inf
        self.has_culprit = False

    def is_behind(self, now: float) -> bool:
        return bool(self.jobs) and now - self.kept_up_at > HELP_AFTER

    def busy_since(self) -> float:
        if self.ready_at is None:
            return self.launched_at
        return max(self.jobs[0].queued_at, self.ready_at) if self.jobs else math.inf

    def add(self, job: Job) -> None:
        if not self.jobs and self.ready_at:
            self.patience.deadline = trio.current_time() + self.timeout
            self.kept_up_at = job.queued_at
        passed = len(self.unsent) if job.urgent else 0
        self.jobs.insert(len(self.jobs) - passed, job)
        self.unsent.insert(len(self.unsent) - passed, job)
        self.more.unpark()

    async def work(self, greeting: bytes) -> str:
        """Until the process is of no more use. Gives the reason, as the error of the job that it was on."""
        async with parser_pipes() as (sink, source), trio.open_nursery() as nursery:
            nursery.start_soon(self.send, sink, greeting)
            reason = await self.receive(source)
            self.has_culprit = bool(self.jobs)  # more may arrive while it is being cleared away
            nursery.cancel_scope.cancel()
        return reason

    async def send(self, sink: SendStream, greeting: bytes) -> None:
        with suppress(trio.BrokenResourceError):
            await sink.send_all(greeting)
            while True:
                if not self.unsent:
                    await self.more.park()
                batch, self.unsent = self.unsent, []
                await sink.send_all(frame([job[:2] for job in batch]))

    async def receive(self, source: ReceiveStream) -> str:
        while True:
            timeout = START_TIMEOUT if not self.ready_at else self.timeout if self.jobs else math.inf
            data = None
            with trio.move_on_after(timeout) as self.patience:
                data = await source.receive_some(2**18)
            if data is None:
                # It may be this process that stood still, with the answer waiting.
                with trio.move_on_after(LAST_CHANCE):
                    data = await source.receive_some(2**18)
            if data is None:
                return (
                    f"Reading this page took more than {self.timeout:g} s. Look for a regex that "
                    "backtracks, or raise limits.extract_timeout."
                )
            if not data:
                return "The process that was reading this page died."
            self.received += data
            self.hand_out()
            if len(self.jobs) > 2 and not self.received and not any(j.urgent for j in islice(self.jobs, 3)):
                await trio.sleep(BREATH)

    def hand_out(self) -> None:
        now = time.monotonic()
        while len(self.received) >= LENGTH.size:
            end = LENGTH.size + LENGTH.unpack_from(self.received)[0]
            if len(self.received) < end:
                return
            result = pickle.loads(self.received[LENGTH.size : end])
            del self.received[:end]
            if not self.ready_at:
                self.ready_at = self.kept_up_at = now
                continue
            job = self.jobs.popleft()
            if now - job.queued_at < PROMPT:
                self.kept_up_at = now
            job.reply(result)


class ParserPool:
    """Runs `function(spider, run_times, *arguments)` elsewhere. A crash or a timeout gives a Failure."""

    def __init__(self, spider: Spider, run_times: RunTimes) -> None:
        self.greeting = frame((spider, run_times))
        self.timeout = spider.limits.extract_timeout
        self.most = max(2, min(MOST_PROCESSES, os.cpu_count() or 1))
        self.readers: list[ParserProcess] = []
        self.stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        self.nursery = await self.stack.enter_async_context(trio.open_nursery())
        self.add_process()
        return self

    async def __aexit__(self, *error: object) -> None:
        # The nursery is not shown the body's error, which would come out wrapped in a group.
        self.nursery.cancel_scope.cancel()
        await self.stack.aclose()

    def submit(
        self, reply: Callable[[Any], None], function: str, *arguments: Any, urgent: bool = False
    ) -> None:
        """`function` is "module:name", so that this process need not import what only the readers use.

        An urgent job goes ahead of those that have not yet left this process.
        """
        now, reader = time.monotonic(), max(self.readers, key=ParserProcess.busy_since)
        if len(self.readers) < self.most and all(each.is_behind(now) for each in self.readers):
            reader = self.add_process()
        reader.add(Job(function, arguments, reply, now, urgent))

    async def call(self, function: Callable[..., T], *arguments: Any) -> T | Failure:
        send, receive = trio.open_memory_channel[T | Failure](1)
        self.submit(send.send_nowait, f"{function.__module__}:{function.__qualname__}", *arguments)
        return await receive.receive()

    def excuse(self, seconds: float) -> None:
        """This process stood still for so long, which says nothing of the readers."""
        for reader in self.readers:
            reader.kept_up_at += seconds

    def add_process(self) -> ParserProcess:
        self.readers.append(ParserProcess(self.timeout))
        self.nursery.start_soon(self.supervise, self.readers[-1])
        return self.readers[-1]

    async def supervise(self, reader: ParserProcess) -> None:
        reason = await reader.work(self.greeting)
        if not reader.ready_at:
            raise CollectorError(
                "A process for reading pages would not start. Check that collector is installed whole and "
                "that the machine has memory to spare, then run the command again."
            )
        self.readers.remove(reader)
        self.add_process()
        if reader.has_culprit:
            reader.jobs.popleft().reply(Failure("crash", reason))
        for job in reader.jobs:
            self.submit(job.reply, job.function, *job.arguments, urgent=job.urgent)
