"""`diff -o`: the changes between two runs as records, with a first column that names the change."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

from collector.errors import UsageError
from collector.output import Adapter, StreamAdapter
from collector.results.diff.changes import ChangeCounts, ChangeKind, RunDiff
from collector.results.outputs.destinations import open_adapters
from collector.results.outputs.writer import say_warnings
from collector.results.spool import Spool
from collector.spider.definition import DatasetLayout, Spider
from collector.store.codec import to_unicode_json
from collector.store.runs.run import Run

CHANGE = "change"


def open_change_outputs(spider: Spider, outputs: Sequence[str], run: Run) -> list[Adapter]:
    """Refuses a place that holds the spider's records, which the changes would replace."""
    adapters = open_adapters(spider, outputs, Path("changes.json"), run=run.times)
    own: list[Adapter] = []
    with suppress(UsageError):  # its own outputs may need a variable that this command does not
        own = open_adapters(spider, None, Path("records.json"), run=run.times) if spider.outputs else []
    taken = {place for adapter in own for place in _places(adapter)}
    for output, adapter in zip(outputs, adapters, strict=True):
        if isinstance(adapter, StreamAdapter) and adapter.streams:
            raise UsageError(f"diff cannot write to {adapter.label}. Give -o a file, a database or -.")
        if taken & _places(adapter):
            raise UsageError(f"{output} holds the spider's own records. Write the changes somewhere else.")
    return adapters


def _places(adapter: Adapter) -> set[str]:
    url = adapter.destination.options.get("url")
    return {str(url)} if url else set(map(os.path.realpath, adapter.files))


def write_changes(difference: RunDiff, adapters: Sequence[Adapter]) -> tuple[ChangeCounts, list[str]]:
    """Gives the counts and the places written. Without a key, a table is replaced and holds only these."""
    layouts: dict[str, DatasetLayout] = {}
    renamed: dict[str, dict[str, str]] = {}
    old, new = difference.before.spool.datasets, difference.after.spool.datasets
    for name in {**old, **new}:
        found = (column for side in (new, old) if name in side for column in side[name].filled)
        columns = list(dict.fromkeys(found))
        renamed[name] = {CHANGE: next(free for n in count(2) if (free := f"{CHANGE}_{n}") not in columns)}
        columns = [renamed[name].get(column, column) for column in columns]
        layouts[name] = DatasetLayout(columns=(CHANGE, *columns))
    kinds: Counter[ChangeKind] = Counter()
    with closing(Spool(layouts)) as spool:
        for change in difference.changes():
            kinds[change.kind] += 1
            record = {renamed[change.dataset].get(name, name): value for name, value in change.record.items()}
            spool.add(change.dataset, [to_unicode_json({CHANGE: change.kind, **record})], 0)
        datasets = list(spool.datasets.values())
        for dataset in datasets:
            dataset.flush()
        places = [place for adapter in adapters for place in adapter.write(datasets)]
    say_warnings(adapters)
    return ChangeCounts.of(kinds), places
