"""A worker: a process that crawls for a run which another one leads."""

import time
from collections.abc import Callable, Collection
from pathlib import Path

from collector import logs
from collector.crawl.driving import client_for, drive
from collector.crawl.engine import Engine
from collector.crawl.signals import Signals
from collector.errors import UsageError
from collector.processors.pool import check_processors
from collector.spider.definition import Spider
from collector.spider.load import require_env
from collector.store.opening import no_run_yet, open_store
from collector.store.runs import Run
from collector.store.store import Store


def join_run(
    spider: Spider,
    state: str,
    *,
    only: Collection[str] | None,
    allow_programs: bool,
    wait: float,
    signals: Signals,
    on_progress: Callable[[Run], None],
) -> Run:
    """Work until the run has nothing left to do, and give the run as it then stands."""
    require_env(spider, ["processors"] if only else spider.env_names.keys() - {"outputs"})
    check_processors(spider, allow_programs=allow_programs, only=only)
    with open_store(spider, Path(), state) as store, signals:
        run = await_run(store, spider, wait)
        if run.spider != spider.fingerprint:
            raise UsageError(
                f"{spider.path.name} differs from the spider of run {run.number}. Give this worker the same "
                "file, --var and --set; only http, auth, limits, expect and outputs may differ."
            )
        if run.finished:
            return run
        store.db.read(store.db.enlist)
        logs.say(f"Joined run {run.number} of {spider.name}.")
        engine = Engine(spider, store, run, client_for(spider, run, offline=bool(only)), only)
        drive(engine, signals, time.monotonic(), on_progress)
        return store.run(run.number)


def await_run(store: Store, spider: Spider, wait: float) -> Run:
    """A worker may be started a moment before its run."""
    deadline, said = time.monotonic() + wait, False
    while True:
        run = next(reversed(store.runs()), None)
        if run and run.seeded and not run.finished:
            return run
        if time.monotonic() > deadline and not store.db.is_locked():
            if run is None or not run.seeded:
                raise no_run_yet(spider, store.db.label)
            return run
        if not said:
            said = True
            logs.say(f"Waiting for a run of {spider.name} to start.")
        time.sleep(0.1)
