"""collector run"""

from typing import Any

import click

from collector.cli.options import with_crawl_options, with_spider
from collector.cli.running import run_command, with_warm_parser
from collector.spider.definition import Spider

EXAMPLES = """\b
Examples:
  collector run shop.yaml
  collector run shop.yaml -o shop.csv -o shop.db
  collector run shop.yaml --var town=Leeds --set limits.max_pages=20
  collector run shop.yaml --offline
"""


@click.command("run", epilog=EXAMPLES)
@with_warm_parser
@with_spider
@with_crawl_options
@click.option("--restart", is_flag=True, help="Start a new run even if the last one is unfinished.")
def command(spider: Spider, restart: bool, **given: Any) -> None:
    """Run a spider, resuming its unfinished run if it has one."""
    run_command(spider, given, lambda runner: runner.run(restart), create=True)
