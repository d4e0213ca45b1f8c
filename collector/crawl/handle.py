"""A handle by which any thread can watch a run and stop it."""

import time
from collections.abc import Callable
from contextlib import suppress

import trio

from collector import logs
from collector.crawl.engine import Engine
from collector.store.runs.run import Run


class RunHandle:
    """`run` is the run as last committed, so reading it is free and shows no work that could be lost."""

    def __init__(self, on_progress: Callable[[Run], None] = lambda run: None) -> None:
        self.run: Run | None = None
        self.stop_requested = False
        self.interrupted = False  # the request came in time to cut the crawl short
        self.busy = False  # an exception from outside would now lose pages in flight, or the run's verdict
        self._on_progress = on_progress
        self._wake: Callable[[str], None] | None = None

    def stop(self, notice: str = "") -> None:
        """Ask for an orderly stop, and return at once. A crawl that is going shows the notice."""
        self.stop_requested = True
        if wake := self._wake:
            with suppress(trio.RunFinishedError):
                wake(notice)

    def update(self, run: Run) -> None:
        self.run = run
        self._on_progress(run)

    def crawl(self, engine: Engine, began: float, check: Callable[[Run], None] = lambda run: None) -> None:
        """Run the engine until it is done, stopped, or max_time has passed since `began` (monotonic)."""
        max_time = engine.spider.limits.max_time

        def on_commit(run: Run) -> None:
            check(run)
            self.update(run)
            if self.stop_requested or (max_time is not None and time.monotonic() - began > max_time):
                engine.stop()

        def stop_engine(notice: str) -> None:
            if notice:
                logs.say(notice)
            engine.store.db.stop_waiting.set()
            engine.stop()

        async def main() -> None:
            token = trio.lowlevel.current_trio_token()
            self._wake, self.busy = lambda notice: token.run_sync_soon(stop_engine, notice), True
            await engine.crawl(on_commit)

        try:
            trio.run(main)
        finally:
            self._wake, self.busy, self.interrupted = None, False, self.stop_requested
