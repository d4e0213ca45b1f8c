"""Supervised processes that read pages, so that a parser's crash or a runaway regex costs one page."""

import json
import os
import pickle
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from types import TracebackType
from typing import Any, Self, TypeVar

import trio

from collector.crawl.reader_process import LENGTH, frame
from collector.errors import CollectorError
from collector.model import Failure, RunTimes
from collector.spider.definition import Spider

T = TypeVar("T")
MOST_PROCESSES = 4
BATCH = 32
HELP_AFTER = 0.1  # a job that waits this long calls for one more process
START_TIMEOUT = 120
PIPE_SIZE = 2**20  # a batch fits, so neither side waits for the other
BREATH = 0.002
BOOTSTRAP = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from collector.crawl.reader_process import serve; serve()"
)


@dataclass(slots=True)
class Job:
    function: str
    arguments: tuple[Any, ...]
    reply: Callable[[Any], None]
    queued_at: float = field(default_factory=time.monotonic)


class ReaderProcess:
    def __init__(self, process: trio.Process) -> None:
        assert process.stdin
        assert process.stdout
        self.process, self.input, self.output = process, process.stdin, process.stdout
        self.received = bytearray()

    async def receive(self, timeout: float) -> list[Any]:
        """The next results: at least one. Raises EOFError or TooSlowError if the process cannot give one."""
        results: list[Any] = []
        with trio.fail_after(timeout):
            while not results:
                if not (data := await self.output.receive_some(2**18)):
                    raise EOFError
                self.received += data
                while len(self.received) >= LENGTH.size:
                    end = LENGTH.size + LENGTH.unpack_from(self.received)[0]
                    if len(self.received) < end:
                        break
                    results.append(pickle.loads(self.received[LENGTH.size : end]))
                    del self.received[:end]
        return results

    async def kill(self) -> None:
        self.process.kill()
        with trio.CancelScope(shield=True):
            await self.input.aclose()
            await self.output.aclose()
            await self.process.wait()


class Readers:
    """Runs `function(spider, run_times, *arguments)` elsewhere. A crash or a timeout gives a Failure."""

    def __init__(self, spider: Spider, run_times: RunTimes) -> None:
        self.greeting = frame((spider, run_times))
        self.timeout = spider.limits.extract_timeout
        self.jobs: deque[Job] = deque()
        self.idle = trio.lowlevel.ParkingLot()
        self.room = max(2, min(MOST_PROCESSES, os.cpu_count() or 1))
        self.starting = False
        self.stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        self.nursery = await self.stack.enter_async_context(trio.open_nursery())
        self.add_process()
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        # The nursery is not shown the body's error, which would come out wrapped in a group.
        self.nursery.cancel_scope.cancel()
        await self.stack.aclose()

    def submit(self, reply: Callable[[Any], None], function: str, *arguments: Any) -> None:
        """`function` is "module:name", so that this process need not import what only the readers use."""
        self.jobs.append(Job(function, arguments, reply))
        if not self.idle.unpark() and time.monotonic() - self.jobs[0].queued_at > HELP_AFTER:
            self.add_process()

    async def call(self, function: Callable[..., T], *arguments: Any) -> T | Failure:
        send, receive = trio.open_memory_channel[T | Failure](1)
        self.submit(send.send_nowait, f"{function.__module__}:{function.__qualname__}", *arguments)
        return await receive.receive()

    def add_process(self) -> None:
        if self.room and not self.starting:
            self.room -= 1
            self.starting = True
            self.nursery.start_soon(self.supervise)

    async def supervise(self) -> None:
        while True:
            process = await trio.lowlevel.open_process(
                [sys.executable, "-P", "-c", BOOTSTRAP, json.dumps(sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pipesize=PIPE_SIZE,
                start_new_session=True,  # Ctrl-C is for the parent, which lets pages in hand finish
            )
            reader = ReaderProcess(process)
            try:
                await self.greet(reader)
                await self.feed(reader)
            finally:
                await reader.kill()

    async def greet(self, reader: ReaderProcess) -> None:
        try:
            await reader.input.send_all(self.greeting)
            await reader.receive(START_TIMEOUT)
        except (EOFError, trio.BrokenResourceError, trio.TooSlowError):
            raise CollectorError(
                "A process for reading pages would not start. Check that collector is installed whole and "
                "that the machine has memory to spare, then run the command again."
            ) from None
        self.starting = False
        now = time.monotonic()
        for job in self.jobs:
            job.queued_at = now

    async def feed(self, reader: ReaderProcess) -> None:
        """Returns when the process is no longer of use. It works in order, so the first job is to blame."""
        while True:
            while not self.jobs:
                await self.idle.park()
            batch = deque(self.jobs.popleft() for _ in range(min(BATCH, len(self.jobs))))
            try:
                await reader.input.send_all(frame([(job.function, job.arguments) for job in batch]))
                while batch:
                    for result in await reader.receive(self.timeout):
                        batch.popleft().reply(result)
                    if len(batch) > 2:
                        await trio.sleep(BREATH)  # being woken for each result costs more than reading it
                continue
            except trio.BrokenResourceError:
                pass  # it died idle, through no page's fault
            except trio.TooSlowError:
                batch.popleft().reply(Failure("crash", self.too_slow()))
            except EOFError:
                batch.popleft().reply(Failure("crash", "The process that was reading this page died."))
            self.jobs.extendleft(reversed(batch))
            self.idle.unpark()
            return

    def too_slow(self) -> str:
        return (
            f"Reading this page took more than {self.timeout:g} s. Look for a regex that backtracks, "
            "or raise limits.extract_timeout."
        )
