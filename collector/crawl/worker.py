"""A worker: a process that crawls for a run which another one leads."""

import time
from collections.abc import Collection
from pathlib import Path

from collector import logs
from collector.crawl.browser_hosts import browser_share
from collector.crawl.engine import Engine
from collector.crawl.files.scratch import Scratch
from collector.crawl.handle import RunHandle
from collector.crawl.runner import client_for
from collector.errors import StateError, UsageError
from collector.processors.pool import check_processors
from collector.spider.definition import Spider
from collector.spider.load import require_env
from collector.store.opening import no_run_yet, open_store, run_directory
from collector.store.runs.run import Run
from collector.store.store import Store

POLL = 0.2


def join_run(
    spider: Spider,
    state: str,
    handle: RunHandle,
    *,
    only: Collection[str] | None,
    allow_programs: bool,
    wait: float,
    browser_only: bool = False,
) -> Run:
    """Work until the run has nothing left to do, and give the run as it then stands."""
    require_env(spider, ["processors"] if only else spider.env_names.keys() - {"outputs"})
    check_processors(spider, allow_programs=allow_programs, only=only)
    browser = None if only else browser_share(spider, shared=True, only=browser_only)
    began = time.monotonic()
    with open_store(spider, Path(), state) as store, Scratch(run_directory(spider, None)) as scratch:
        while True:
            run = await_run(store, spider, wait)
            check_spider(spider, run)
            if run.finished:
                logs.say(f"Run {run.number} has already finished, and no other has started.")
                return run
            store.db.read(store.db.register_worker)
            logs.say(f"Joined run {run.number} of {spider.name}.")
            engine = Engine(
                spider, store, run, client_for(spider, run, offline=bool(only)), scratch, only, browser
            )
            try:
                handle.crawl(engine, began, lambda run: check_spider(spider, run))  # a replay may change it
            except StateError:
                if not handle.interrupted:  # a stop ends the wait for the database
                    raise
            if not handle.interrupted and not store.has_pending(run.number):
                scratch.drop_partials = True
            if handle.interrupted or not engine.run.finished or engine.run.status != "interrupted":
                return engine.run
            logs.say(f"Run {run.number} was set aside by --restart.")


def check_spider(spider: Spider, run: Run) -> None:
    if run.fingerprint != spider.fingerprint:
        raise UsageError(
            f"{spider.path.name} differs from the spider of run {run.number}. Give this worker the same "
            "file, --var and --set; only http, auth, login, limits, expect and outputs may differ."
        )


def await_run(store: Store, spider: Spider, wait: float) -> Run:
    """Wait up to `wait` seconds for a run to start, and longer while a leader is storing the seeds."""
    deadline, said = time.monotonic() + wait, False
    run = earlier = store.last_run()
    while True:
        if run and run.seeded and (not run.finished or run != earlier) and store.is_migrated():
            return run
        if time.monotonic() >= deadline and not store.db.is_locked():
            if run is None or not run.seeded:
                raise no_run_yet(spider, store.db.label)
            if not run.finished and not store.is_migrated():
                raise UsageError(
                    f"An earlier version began run {run.number}. Start `collector resume` first."
                )
            return run
        if not said:
            said = True
            logs.say(f"Waiting for a run of {spider.name} to start.")
        time.sleep(POLL)
        run = store.last_run()
