"""collector resume"""

from typing import Any

import click

from collector.cli.options import with_crawl_options, with_spider
from collector.cli.running import run_command, with_warm_parser
from collector.spider.definition import Spider

EXAMPLES = """\b
Examples:
  collector resume shop.yaml
  collector resume shop.yaml --set limits.max_pages=5000
"""


@click.command("resume", epilog=EXAMPLES)
@with_warm_parser
@with_spider
@with_crawl_options
def command(spider: Spider, **given: Any) -> None:
    """Carry on with the last run, and never start another.

    On a completed run it fetches nothing, and writes the outputs again.
    """
    run_command(spider, given, lambda runner: runner.resume())
