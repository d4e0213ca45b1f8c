"""collector status"""

import json
from pathlib import Path

import click

from collector.cli.options import json_option, with_seeded_spider, with_state
from collector.spider.definition import Spider
from collector.text import printable

EXAMPLES = """\b
Examples:
  collector status shop.yaml
  collector status shop.yaml --json
"""


@click.command("status", epilog=EXAMPLES)
@with_seeded_spider
@with_state
@json_option
def command(spider: Spider, directory: Path | None, state: str | None, as_json: bool) -> None:
    """Show the last run's report, also while it is going."""
    from collector.cli.summary import summary
    from collector.results.queries import status
    from collector.store.opening import open_store, run_directory

    with open_store(spider, run_directory(spider, directory), state) as store:
        report = status(store, spider)
    click.echo(json.dumps(report, indent=2) if as_json else printable(summary(report, None)))
    if report["error"] and not as_json:
        click.echo(printable(report["error"]))
