"""Running the engine from ordinary code, until it is done, out of time or interrupted."""

import math
import time
from collections.abc import Callable
from dataclasses import replace

import trio

from collector import logs
from collector.crawl.engine import Engine
from collector.crawl.signals import Signals
from collector.fetch.http.client import Client
from collector.spider.definition import Auth, Http, Spider
from collector.store.runs import Run


def client_for(spider: Spider, run: Run, offline: bool) -> Client:
    """Offline nothing is sent, so no secret needs to be at hand."""
    if offline:
        agent = Http().user_agent if spider.http.user_agent.env_names else spider.http.user_agent
        spider = replace(spider, auth=Auth(), http=Http(user_agent=agent))
    return Client(spider, run.times)


def drive(engine: Engine, signals: Signals, began: float, on_progress: Callable[[Run], None]) -> None:
    """`began` is when the command did, by time.monotonic()."""
    max_time = engine.spider.limits.max_time
    deadline = math.inf if max_time is None else began + max_time

    def watch(run: Run) -> None:
        if time.monotonic() > deadline:
            engine.stop()
        on_progress(run)

    def stop() -> None:
        logs.say("Stopping. The pages in flight get a moment to finish; Ctrl-C again stops at once.")
        engine.store.db.stop_waiting.set()
        engine.stop()

    async def main() -> None:
        token = trio.lowlevel.current_trio_token()
        with signals.deferred(lambda: token.run_sync_soon(stop)):
            await engine.crawl(watch)

    trio.run(main)
    if signals.received:
        raise signals.received
