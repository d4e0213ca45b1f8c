"""What changed between the last two runs."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from collector.errors import UsageError
from collector.model import Record
from collector.results.collect import RunResults, collect_results
from collector.results.spool import SpooledDataset, key_of
from collector.spider.definition import Spider
from collector.store.store import Store


@dataclass(frozen=True)
class RunDiff:
    """Between two runs' records. Those without a key are compared whole."""

    before: RunResults
    after: RunResults

    def _pairs(self) -> Iterator[tuple[SpooledDataset | None, SpooledDataset | None]]:
        old, new = self.before.spool.datasets, self.after.spool.datasets
        return ((old.get(name), new.get(name)) for name in {**old, **new})

    def added(self) -> Iterator[Record]:
        return (record for old, new in self._pairs() for record in only_in(new, old))

    def removed(self) -> Iterator[Record]:
        return (record for old, new in self._pairs() for record in only_in(old, new))

    def changed(self) -> Iterator[tuple[Record, Record, Sequence[str]]]:
        """Each with its key's fields. A record that has only moved to another page has not changed."""
        for old, new in self._pairs():
            if old is not None and new is not None and new.key:
                for after in new:
                    before = (key := key_of(after, new.key)) and old.find(key)
                    if before and content(before) != content(after):
                        yield before, after, new.key


def content(record: Record) -> Record:
    return {name: value for name, value in record.items() if name != "source_url" and value is not None}


def only_in(these: SpooledDataset | None, others: SpooledDataset | None) -> Iterator[Record]:
    if these is None or others is None:
        yield from these or ()
        return
    unkeyed = Counter(fingerprint(record) for record in others if key_of(record, these.key) is None)
    for record in these:
        if key := key_of(record, these.key):
            if others.find(key) is None:
                yield record
        elif unkeyed[fingerprint(record)]:
            unkeyed[fingerprint(record)] -= 1
        else:
            yield record


def fingerprint(record: Record) -> int:
    return hash(json.dumps(content(record), sort_keys=True))


@contextmanager
def last_two_runs(store: Store, spider: Spider) -> Iterator[RunDiff]:
    runs = store.runs()
    if len(runs) < 2:
        cure = "Run it again" if spider.keep_runs > 1 else "Raise keep_runs to 2 and run it again"
        raise UsageError(f"diff compares two runs, and {spider.name} has {len(runs)}. {cure}.")
    datasets = {**runs[-2].layout.datasets, **runs[-1].layout.datasets, **spider.datasets}  # today's keys win
    with (
        collect_results(store, runs[-2].number, datasets) as before,
        collect_results(store, runs[-1].number, datasets) as after,
    ):
        yield RunDiff(before, after)
