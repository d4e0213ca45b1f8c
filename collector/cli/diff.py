"""collector diff"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from collector import logs
from collector.cli.options import json_option, output_option, with_seeded_spider, with_state
from collector.errors import UsageError
from collector.model import Record
from collector.spider.definition import Spider
from collector.text import counted, printable, shorten

if TYPE_CHECKING:
    from collector.results.diff.changes import Change, ChangeCounts, RunDiff
    from collector.store.store import Store

EXAMPLES = """\b
Examples:
  collector diff shop.yaml
  collector diff shop.yaml --from 3 --json > changes.json
  collector diff shop.yaml --exit-code -o changes.csv
"""
SIGNS = {"added": "+", "removed": "-", "unknown": "?"}


@click.command("diff", epilog=EXAMPLES)
@with_seeded_spider
@click.option("--from", "number", type=int, metavar="N", help="Compare with this earlier run.")
@click.option("--exit-code", is_flag=True, help="Exit 1 if a record was added, removed or changed.")
@output_option("Write the changes as records, with a first column `change`. May be repeated.")
@with_state
@json_option
def command(
    spider: Spider,
    number: int | None,
    exit_code: bool,
    outputs: tuple[str, ...],
    directory: Path | None,
    state: str | None,
    as_json: bool,
) -> None:
    """Show the records added, removed and changed since the run before.

    Runs that were withheld are passed over. A record whose page failed or was not reached is unknown.
    """
    from collector.results.diff.changes import compare_runs, earlier_run
    from collector.results.diff.output import open_change_outputs, write_changes
    from collector.results.queries import find_run
    from collector.store.opening import open_store, run_directory

    if as_json and "-" in outputs:
        raise UsageError("--json and -o - would both write to standard output. Leave one out.")
    with open_store(spider, run_directory(spider, directory), state) as store:
        after = find_run(store, spider)
        before = earlier_run(store, spider, after, number)
        adapters = open_change_outputs(spider, outputs, after) if outputs else []
        with compare_runs(store, spider, before, after) as difference:
            for warning in warnings(store, spider, difference):
                logs.say(f"Warning: {warning}", "warning")
            counts = None
            if adapters:
                counts, places = write_changes(difference, adapters)
                logs.say(f"{totals(difference, counts)} Wrote {', '.join(places) or 'nothing'}.")
            if as_json:
                for line in difference.json_lines():
                    click.echo(line)
            elif not adapters:
                counts = show(difference)
            if exit_code and (counts or difference.counts()).has_changes:
                raise SystemExit(1)


def warnings(store: "Store", spider: Spider, difference: "RunDiff") -> Iterator[str]:
    from collector.results.baseline.verdict import shrink_warning

    for results, effect in (
        (difference.before, "records that it missed show as added"),
        (difference.after, "the records of the pages that it missed are listed as unknown"),
    ):
        run, failed = results.run, results.stats.failure_kinds.total()
        report = store.report(run.number) or {}
        if failed or run.status != "completed":
            why = counted(failed, "failure") if run.status == "completed" else run.status
            yield f"run {run.number} is incomplete ({why}), so {effect}."
        elif unmet := report.get("unmet"):
            yield f"run {run.number} may be incomplete. {' '.join(unmet)}"
        if shrank := shrink_warning(store, run):
            yield shrank.replace("This run", f"run {run.number}", 1)
        elif run.withheld:
            yield f"run {run.number} was withheld, so a difference may be the run's fault and not the site's."
    for name, dataset in difference.after.spool.datasets.items():
        if not dataset.key:
            yield f"{name} has no `key`, so a record that changed shows as one removed and one added."


def show(difference: "RunDiff") -> "ChangeCounts":
    from collector.results.diff.changes import ChangeCounts, ChangeKind

    kinds: Counter[ChangeKind] = Counter()
    for change in difference.changes():
        kinds[change.kind] += 1
        click.echo(printable("\n".join(lines_of(change))))
    counts = ChangeCounts.of(kinds)
    click.echo(totals(difference, counts))
    return counts


def lines_of(change: "Change") -> Iterator[str]:
    if change.kind == "changed":
        yield f"~ {fields(change.record, change.key)}"
        yield from (f"    {name}: {shown(old)} -> {shown(new)}" for name, old, new in change.fields)
    else:
        names = [name for name in change.record if name != "source_url"]
        yield f"{SIGNS[change.kind]} {shorten(fields(change.record, names), 200)}"


def totals(difference: "RunDiff", counts: "ChangeCounts") -> str:
    return f"From run {difference.before.run.number} to run {difference.after.run.number}: {counts}."


def fields(record: Record, names: Iterable[str]) -> str:
    return ", ".join(f"{name}: {shown(record.get(name))}" for name in names)


def shown(value: object) -> str:
    return shorten(json.dumps(value, ensure_ascii=False))
