"""collector export"""

from pathlib import Path

import click

from collector import logs
from collector.cli.options import output_option, with_seeded_spider, with_state
from collector.spider.definition import Spider
from collector.text import counted

EXAMPLES = """\b
Examples:
  collector export shop.yaml -o shop.csv
  collector export shop.yaml -o - --run 3
"""


@click.command("export", epilog=EXAMPLES)
@with_seeded_spider
@output_option("A file, - or a postgresql:// URL. May be repeated.", required=True)
@click.option("--run", "number", type=int, metavar="N", help="An earlier run. They count from 1.")
@with_state
def command(
    spider: Spider, outputs: tuple[str, ...], number: int | None, directory: Path | None, state: str | None
) -> None:
    """Write a run's stored records, without the network."""
    from collector.results.queries import export
    from collector.store.opening import open_store, run_directory

    with open_store(spider, run_directory(spider, directory), state) as store:
        report = export(store, spider, outputs, number)
    run, records = report["run"], counted(report["stats"]["records"], "record")
    if report["outputs"]:
        logs.say(f"Wrote {records} of run {run} to {', '.join(report['outputs'])}.")
    else:
        logs.say(f"Run {run} has no records, so the outputs were left as they were.")
    if report["status"] != "completed":
        logs.say(f"Warning: run {run} is incomplete ({report['status']}).", "warning")
    if failed := sum(report["failure_kinds"].values()):
        logs.say(
            f"Warning: run {run} has {counted(failed, 'failure')}, so records may be missing.", "warning"
        )
    for sentence in report["unmet"]:
        logs.say(f"Warning: run {run} did not go as expected. {sentence}", "warning")
