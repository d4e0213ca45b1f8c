"""collector run, resume, replay and publish"""

import gc
import os
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, Any, get_args

import click

from collector import logs
from collector.cli.hints import next_command
from collector.cli.options import (
    output_option,
    with_crawl_options,
    with_seeded_spider,
    with_spider,
    with_state,
)
from collector.model import FailureKind, Record
from collector.spider.definition import Spider

if TYPE_CHECKING:
    from collector.crawl.runner import Runner
    from collector.results.report import Report

RUN_EXAMPLES = """\b
Examples:
  collector run shop.yaml
  collector run shop.yaml -o shop.csv -o shop.db
  collector run shop.yaml --var town=Leeds --set limits.max_pages=20
  collector run shop.yaml --reuse
  collector run shop.yaml --offline
"""
RESUME_EXAMPLES = """\b
Examples:
  collector resume shop.yaml
  collector resume shop.yaml --set limits.max_pages=5000
"""
REPLAY_EXAMPLES = """\b
Examples:
  collector replay shop.yaml
  collector replay shop.yaml --kind timeout --set http.timeout=90
  collector replay shop.yaml --empty --match /product/
"""
PUBLISH_EXAMPLES = """\b
Examples:
  collector export shop.yaml -o check.csv
  collector publish shop.yaml
"""


def run_command(
    spider: Spider,
    given: dict[str, Any],
    action: Callable[["Runner"], "Report"],
    create: bool = False,
    accepts: bool = False,
) -> None:
    from collector.cli.progress import ProgressDisplay
    from collector.cli.summary import summary
    from collector.crawl.handle import RunHandle
    from collector.crawl.runner import Options, RunCallbacks, open_runner
    from collector.crawl.signals import Interrupted, stop_on_signals
    from collector.results.report import is_wrong

    def show_summary(report: "Report", failures: list[Record]) -> None:
        display.close()
        text = summary(report, runner.directory, failures)
        level = "warning" if logs.Settings.quiet and is_wrong(report) else "info"
        logs.say(text, level, ok=report["ok"], status=report["status"], stats=report["stats"])

    def exit_at_once(interruption: Interrupted) -> None:
        runner.report_interruption()
        display.close()
        os._exit(interruption.exit_code)

    if job := os.environ.pop("COLLECTOR_JOB", None):
        from collector.server.job_process import as_job

        action = as_job(job, spider, action)
    gc.freeze()  # what was imported stays, so the garbage collector need not look at it again
    gc.enable()
    display, callbacks = ProgressDisplay(), RunCallbacks(next_command, logs.say, show_summary)
    with (
        closing(display),
        open_runner(spider, Options(**given), callbacks, RunHandle(display.show), create=create) as runner,
        stop_on_signals(runner.handle, exit_at_once),
    ):
        report = action(runner)
    raise SystemExit(0 if report["ok"] or accepts else 1)


@click.command("run", epilog=RUN_EXAMPLES)
@with_spider
@with_crawl_options
@click.option("--restart", is_flag=True, help="Start a new run even if the last one is unfinished.")
@click.option(
    "--full", is_flag=True, help="Collect everything again, to replace an incremental spider's records."
)
@click.option(
    "--reuse",
    is_flag=True,
    help="Start a new run that reads the last run's stored pages, and fetches the rest.",
)
def run(spider: Spider, restart: bool, full: bool, reuse: bool, **given: Any) -> None:
    """Run a spider, resuming its unfinished run if it has one."""
    run_command(spider, given, lambda runner: runner.run(restart, full, reuse), create=True)


@click.command("resume", epilog=RESUME_EXAMPLES)
@with_spider
@with_crawl_options
def resume(spider: Spider, **given: Any) -> None:
    """Carry on with the last run, and never start another.

    On a completed run it fetches nothing, and writes the outputs again.
    """
    run_command(spider, given, lambda runner: runner.resume())


@click.command("replay", epilog=REPLAY_EXAMPLES)
@with_seeded_spider
@with_crawl_options
@click.option(
    "--kind",
    "kinds",
    multiple=True,
    type=click.Choice(get_args(FailureKind)),
    metavar="KIND",
    help="Only failures of this kind, as failures.json names them. May be repeated.",
)
@click.option("--match", metavar="REGEX", help="Only pages whose URL has a match for this.")
@click.option("--empty", is_flag=True, help="Also the pages that had no rows.")
def replay(spider: Spider, kinds: tuple[str, ...], match: str | None, empty: bool, **given: Any) -> None:
    """Fetch only the failed pages again, and what they lead to.

    It uses the spider as it is now, and puts the results in their places in the outputs.
    """
    from collector.store.replay import ReplaySelection

    selection = ReplaySelection(frozenset(kinds), match, empty)
    run_command(spider, given, lambda runner: runner.replay(selection))


@click.command("publish", epilog=PUBLISH_EXAMPLES)
@with_seeded_spider
@output_option("A file, - or a postgresql:// URL, in place of the spider's outputs. May be repeated.")
@with_state
def publish(spider: Spider, **given: Any) -> None:
    """Accept the last run, although it shrank or was withheld.

    It fetches nothing. It writes the outputs, and later runs are compared with this one.
    """
    run_command(spider, given, lambda runner: runner.publish(), accepts=True)
