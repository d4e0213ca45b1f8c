"""collector worker"""

import os
from contextlib import closing

import click

from collector import logs
from collector.cli.options import programs_option, with_seeded_spider
from collector.spider.definition import Spider

EXAMPLES = """\b
Examples:
  collector worker shop.yaml --state postgresql://crawler@db.example/crawls
  collector worker shop.yaml --state postgresql://crawler@db.example/crawls --only spellchecker
"""


@click.command("worker", epilog=EXAMPLES)
@with_seeded_spider
@click.option(
    "--state", metavar="URL", required=True, help="The postgresql:// URL that the run was started with."
)
@click.option(
    "--only", multiple=True, metavar="TAG", help="Work only this processor's queue. May be repeated."
)
@click.option("--browser-only", is_flag=True, help="Take only the pages that need a browser.")
@click.option(
    "--wait",
    type=click.FloatRange(0),
    default=5,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for a run to start.",
)
@programs_option
def command(
    spider: Spider, state: str, only: tuple[str, ...], browser_only: bool, wait: float, allow_programs: bool
) -> None:
    """Join a run that is kept in PostgreSQL, until it has no work left."""
    from collector.cli.progress import ProgressDisplay, describe
    from collector.crawl.handle import RunHandle
    from collector.crawl.signals import stop_on_signals
    from collector.crawl.worker import join_run

    if only and browser_only:
        raise click.UsageError(
            "--only fetches nothing, so it cannot go with --browser-only. Keep one of them."
        )
    display = ProgressDisplay()
    handle = RunHandle(display.show)
    with closing(display), stop_on_signals(handle, lambda interruption: os._exit(interruption.exit_code)):
        run = join_run(
            spider,
            state,
            handle,
            only=only or None,
            allow_programs=allow_programs,
            wait=wait,
            browser_only=browser_only,
        )
    logs.say(f"This worker is done with run {run.number}, which has {describe(run)}.")
    if not run.finished:
        logs.say("The process that ran `run` writes the outputs. If it is gone, `collector resume` does.")
