"""collector status and export"""

import json
from pathlib import Path

import click

from collector import logs
from collector.cli.options import json_option, output_option, with_seeded_spider, with_state
from collector.spider.definition import Spider
from collector.text import counted, printable

STATUS_EXAMPLES = """\b
Examples:
  collector status shop.yaml
  collector status shop.yaml --json
"""
EXPORT_EXAMPLES = """\b
Examples:
  collector export shop.yaml -o shop.csv
  collector export shop.yaml -o - --run 3
  collector export shop.yaml --run 3
"""


@click.command("status", epilog=STATUS_EXAMPLES)
@with_seeded_spider
@with_state
@json_option
def status(spider: Spider, directory: Path | None, state: str | None, as_json: bool) -> None:
    """Show the last run's report, also while it is going."""
    from collector.cli.summary import summary
    from collector.results import queries
    from collector.store.opening import open_store, run_directory

    with open_store(spider, run_directory(spider, directory), state) as store:
        report = queries.status(store, spider)
    click.echo(json.dumps(report, indent=2) if as_json else printable(summary(report, None)))
    if report["error"] and not as_json:
        click.echo(printable(report["error"]))


@click.command("export", epilog=EXPORT_EXAMPLES)
@with_seeded_spider
@output_option("A file, - or a postgresql:// URL. May be repeated.")
@click.option("--run", "number", type=int, metavar="N", help="An earlier run. They count from 1.")
@with_state
def export(
    spider: Spider, outputs: tuple[str, ...], number: int | None, directory: Path | None, state: str | None
) -> None:
    """Write a run's stored records, without the network.

    With --run and no -o, it puts that run's records back in the spider's own outputs.
    """
    from collector.results import queries
    from collector.store.opening import open_store, run_directory

    if not outputs and number is None:
        raise click.UsageError("Give -o and a file to write, or --run N to restore the spider's outputs.")
    folder = run_directory(spider, directory)
    with open_store(spider, folder, state) as store:
        if not outputs:
            queries.prepare_restoring(store, spider, number)
        report = queries.export(store, spider, outputs, number, folder)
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
