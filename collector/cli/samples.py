"""`collector test`."""

import click

from collector.cli.hints import next_command
from collector.cli.options import with_spider
from collector.spider.definition import Spider

EXAMPLES = """\b
Examples:
  collector test shop.yaml --record
  collector test shop.yaml
"""


@click.command("test", epilog=EXAMPLES)
@with_spider
@click.option("--record", is_flag=True, help="Fetch new samples, and take their results as the right ones.")
def command(spider: Spider, record: bool) -> None:
    """Check the spider against recorded sample pages, offline.

    The samples are kept beside the spider, in NAME.samples.json, without secrets or cookies.
    Exits 1 if a record, a link or a next page differs.
    """
    import trio

    from collector.author.samples import checking, recording, view

    if record:
        passed = view.show_recording(spider, trio.run(recording.record, spider))
    else:
        passed = view.show_check(spider, trio.run(checking.check, spider), next_command("test", "--record"))
    if not passed:
        raise SystemExit(1)
