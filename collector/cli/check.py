"""collector check and schema"""

from functools import partial
from pathlib import Path

import click

from collector import logs
from collector.cli.options import with_spider
from collector.model import RunTimes
from collector.spider.definition import Spider
from collector.text import timestamp

CHECK_EXAMPLES = """\b
Examples:
  collector check shop.yaml
  collector check shop.yaml --set http.rate=5
"""
SCHEMA_EXAMPLES = """\b
Examples:
  collector schema > spider.schema.json
"""


@click.command("check", epilog=CHECK_EXAMPLES)
@partial(with_spider, run_jsonschema=True)
def check(spider: Spider) -> None:
    """Check a spider file, without the network."""
    if spider.outputs and not spider.env_names.get("outputs"):
        from collector.results.destinations import open_adapters

        open_adapters(spider, None, Path("records.json"), run=RunTimes(timestamp(0)))
    logs.say(f"{click.get_current_context().params['file']} is valid.")
    if needed := sorted(set().union(*spider.env_names.values())):
        logs.say(f"To run, it needs these environment variables: {', '.join(needed)}.")


@click.command("schema", epilog=SCHEMA_EXAMPLES)
def schema() -> None:
    """Print the JSON Schema of spider files, for editors."""
    from collector.spider.schema import schema_text

    click.echo(schema_text().rstrip())
