"""A child process for the picker's parsing, so that no page can stall or crash the server."""

import time
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import trio

from collector.crawl.parsers.pool import ParserPool
from collector.errors import CollectorError, SpiderError, UsageError
from collector.extract.errors import ExtractionError
from collector.model import Failure, RunTimes
from collector.spider.definition import Spider
from collector.spider.load import parse_spider
from collector.text import timestamp

T = TypeVar("T")
P = ParamSpec("P")


class PickerWorker:
    """It starts with its first job, and ends with the server."""

    def __init__(self) -> None:
        self._pool: ParserPool | None = None
        self._starting = trio.Lock()
        self._waiting: set[trio.CancelScope] = set()

    async def call(self, function: Callable[P, T], *arguments: P.args, **named: P.kwargs) -> T:
        """Raises UsageError for whatever goes wrong there."""
        async with self._starting:
            if self._pool is None:
                started = trio.Event()
                trio.lowlevel.spawn_system_task(self._keep_pool, started)
                await started.wait()
        result: T | Failure = Failure("crash", "The process that reads pages would not start. Try again.")
        with trio.CancelScope() as waiting:
            self._waiting.add(waiting)
            try:
                result = await self._pool.call(_run, function, arguments, named) if self._pool else result
            finally:
                self._waiting.discard(waiting)
        if isinstance(result, Failure):
            raise UsageError(result.error)
        return result

    async def _keep_pool(self, started: trio.Event) -> None:
        spider = parse_spider("seeds: [http://localhost/]", "picker.yaml")  # only its limits are used
        try:
            async with ParserPool(spider, RunTimes(timestamp(time.time()))) as self._pool:
                started.set()
                await trio.sleep_forever()
        except Exception:  # an error in a system task would end the server
            self._pool = None
            started.set()
            for waiting in self._waiting:
                waiting.cancel()


def _run(spider: Spider, run: RunTimes, function: Callable[..., Any], arguments: Any, named: Any) -> Any:
    try:
        return function(*arguments, **named)
    except SpiderError as error:
        return Failure("parse", f"The spider would not work like that: {error.problems[0].message}")
    except CollectorError as error:
        return Failure("parse", str(error))
    except ExtractionError as error:
        return Failure("parse", f"{error.message} {error.sample or ''}".strip())
