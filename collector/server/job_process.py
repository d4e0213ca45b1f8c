"""What a command does differently when the server has started it.

It stops when its standard input closes, so it never outlives the server. And since the server starts a job
again after any kill, it looks at the store, under the run's lock, for how far the job had got.
"""

import json
import os
import signal
import threading
import time
from collections.abc import Callable
from typing import cast

from collector import confinement
from collector.crawl.runner import Runner
from collector.errors import UsageError
from collector.results.report import Report
from collector.server.places import refused_places
from collector.spider.definition import Spider

STOP_GRACE = 20  # seconds

Action = Callable[[Runner], Report]


def as_job(job: str, spider: Spider, action: Action) -> Action:
    """`job` is the value of COLLECTOR_JOB."""
    command, number, replays = json.loads(job)
    threading.Thread(target=_stop_when_input_closes, daemon=True).start()
    if bounds := confinement.current():
        for _, objection in refused_places(spider, bounds):
            raise UsageError(f"Refused: {objection}. {confinement.CURE}")

    def carry_on(runner: Runner) -> Report:
        last = runner.last
        if last is None or last.number < number:
            return action(runner)
        has_begun = command == "run" or (command == "replay" and last.replay.count > replays)
        if last.number > number or (has_begun and last.finished):
            return cast(Report, {"ok": True})  # all that may be left is to send its notices
        return runner.run() if has_begun else action(runner)

    return carry_on


def _stop_when_input_closes() -> None:
    os.read(0, 1)
    if os.name == "posix":
        os.kill(os.getpid(), signal.SIGTERM)
    else:  # there os.kill would run no handler
        signal.raise_signal(signal.SIGTERM)
    time.sleep(STOP_GRACE)
    os._exit(128 + signal.SIGTERM)
