"""What run, resume and replay have in common on the command line."""

import gc
import os
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

from collector import logs
from collector.cli.hints import next_command
from collector.cli.options import Command
from collector.crawl.parsers.launch import launch_spare
from collector.spider.definition import Spider

if TYPE_CHECKING:
    from collector.crawl.runner import Runner


def with_warm_parser(command: Command) -> Command:
    """Start a reader process first of all: it loads on another core while this one does."""

    @wraps(command)
    def warming(**given: Any) -> None:
        launch_spare()
        command(**given)

    return warming


def run_command(
    spider: Spider, given: dict[str, Any], action: Callable[["Runner"], Any], create: bool = False
) -> None:
    from collector.cli.progress import ProgressDisplay
    from collector.cli.summary import summary
    from collector.crawl.runner import Options, RunCallbacks, open_runner
    from collector.crawl.signals import Interrupted
    from collector.store.opening import run_directory

    def conclude(report: dict[str, Any], failures: list[dict[str, Any]]) -> None:
        display.close()
        text = summary(report, run_directory(spider, options.directory), failures)
        logs.say(text, ok=report["ok"], status=report["status"], stats=report["stats"])

    def give_up(interruption: Interrupted) -> None:
        display.close()
        os._exit(interruption.exit_code)

    gc.freeze()  # what was imported stays, so the collector need not look at it again
    options = Options(**given)
    with ProgressDisplay() as display:
        callbacks = RunCallbacks(next_command, logs.say, display.show, conclude, give_up)
        with open_runner(spider, options, callbacks, create=create) as runner:
            report = action(runner)
    raise SystemExit(0 if report["ok"] else 1)
