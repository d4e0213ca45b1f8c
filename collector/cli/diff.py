"""collector diff"""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import click

from collector import logs
from collector.cli.options import json_option, with_seeded_spider, with_state
from collector.model import Record
from collector.spider.definition import Spider
from collector.text import counted, printable, shorten

if TYPE_CHECKING:
    from collector.results.diff import RunDiff

EXAMPLES = """\b
Examples:
  collector diff shop.yaml
  collector diff shop.yaml --json > changes.json
"""


@click.command("diff", epilog=EXAMPLES)
@with_seeded_spider
@with_state
@json_option
def command(spider: Spider, directory: Path | None, state: str | None, as_json: bool) -> None:
    """Show the records added, removed and changed between the last two runs."""
    from collector.results.diff import last_two_runs
    from collector.store.opening import open_store, run_directory

    with (
        open_store(spider, run_directory(spider, directory), state) as store,
        last_two_runs(store, spider) as difference,
    ):
        for warning in warnings(spider, difference):
            logs.say(f"Warning: {warning}", "warning")
        for line in json_lines(difference) if as_json else map(printable, plain_lines(difference)):
            click.echo(line)


def warnings(spider: Spider, difference: "RunDiff") -> Iterator[str]:
    from collector.results.report import build_report

    for results in (difference.before, difference.after):
        run, failed = results.run, results.stats.failure_kinds.total()
        if failed or run.status != "completed":
            why = counted(failed, "failure") if run.status == "completed" else run.status
            yield f"run {run.number} is incomplete ({why}), so records that it missed show as differences."
        elif unmet := build_report(spider, results)["unmet"]:
            yield f"run {run.number} may be incomplete. {' '.join(unmet)}"
    for name, dataset in difference.after.spool.datasets.items():
        if not dataset.key:
            yield f"{name} has no `key`, so a record that changed shows as one removed and one added."


def json_lines(difference: "RunDiff") -> Iterator[str]:
    changed = ({"before": before, "after": after} for before, after, _ in difference.changed())
    lists = {"added": difference.added(), "removed": difference.removed(), "changed": changed}
    yield "{"
    for name, items in lists.items():
        yield f'  "{name}": ['
        for line, following in pairwise(chain(map(json.dumps, items), [None])):
            yield f"    {line}," if following else f"    {line}"
        yield "  ]" if name == "changed" else "  ],"
    yield "}"


def plain_lines(difference: "RunDiff") -> Iterator[str]:
    counts = dict.fromkeys(("added", "removed", "changed"), 0)
    for name, sign, records in (("added", "+", difference.added()), ("removed", "-", difference.removed())):
        for record in records:
            counts[name] += 1
            names = [field for field in record if field != "source_url"]
            yield f"{sign} {shorten(fields(record, names), 200)}"
    for before, after, key in difference.changed():
        counts["changed"] += 1
        yield f"~ {fields(after, key)}"
        for field in {**before, **after}:
            if field != "source_url" and before.get(field) != after.get(field):
                yield f"    {field}: {shown(before.get(field))} -> {shown(after.get(field))}"
    totals = ", ".join(f"{count:,} {name}" for name, count in counts.items())
    yield f"From run {difference.before.run.number} to run {difference.after.run.number}: {totals}."


def fields(record: Record, names: Iterable[str]) -> str:
    return ", ".join(f"{name}: {shown(record.get(name))}" for name in names)


def shown(value: object) -> str:
    return shorten(json.dumps(value, ensure_ascii=False))
