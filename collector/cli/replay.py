"""collector replay"""

from typing import Any, get_args

import click

from collector.cli.options import with_crawl_options, with_seeded_spider
from collector.cli.running import run_command, with_warm_parser
from collector.model import FailureKind
from collector.spider.definition import Spider

EXAMPLES = """\b
Examples:
  collector replay shop.yaml
  collector replay shop.yaml --kind timeout --set http.timeout=90
  collector replay shop.yaml --empty --match /product/
"""


@click.command("replay", epilog=EXAMPLES)
@with_warm_parser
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
def command(spider: Spider, kinds: tuple[str, ...], match: str | None, empty: bool, **given: Any) -> None:
    """Fetch only the failed pages again, and what they lead to.

    It uses the spider as it is now, and puts the results in their places in the outputs.
    """
    from collector.store.replay import ReplaySelection

    selection = ReplaySelection(frozenset(kinds), match, empty)
    run_command(spider, given, lambda runner: runner.replay(selection))
