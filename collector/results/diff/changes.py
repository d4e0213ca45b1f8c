"""What changed between two runs."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Literal, NamedTuple

from collector.errors import UsageError
from collector.model import Record
from collector.results.collect import RunResults, collect_results
from collector.results.diff.unread import UnreadPages
from collector.results.spool import SpooledDataset, key_of
from collector.spider.definition import Spider
from collector.store.runs.run import Run
from collector.store.store import Store

ChangeKind = Literal["added", "removed", "changed", "unknown"]


class Change(NamedTuple):
    kind: ChangeKind
    dataset: str
    key: Sequence[str]  # the fields that identify the record
    record: Record  # as it is now, or as it was if the later run lacks it
    before: Record | None = None  # of a changed record

    @property
    def fields(self) -> list[tuple[str, object, object]]:
        """Each field that differs, with its old and its new value."""
        before, after = content(self.before or self.record), content(self.record)
        names = (name for name in {**before, **after} if before.get(name) != after.get(name))
        return [(name, before.get(name), after.get(name)) for name in names]


class ChangeCounts(NamedTuple):
    added: int = 0
    removed: int = 0
    changed: int = 0
    unknown: int = 0

    @classmethod
    def of(cls, kinds: Counter[ChangeKind]) -> "ChangeCounts":
        return cls(kinds["added"], kinds["removed"], kinds["changed"], kinds["unknown"])

    @property
    def has_changes(self) -> bool:
        """A record of which nothing is known has not been seen to change."""
        return bool(self.added or self.removed or self.changed)

    def __str__(self) -> str:
        unknown = f", {self.unknown:,} unknown" if self.unknown else ""
        return f"{self.added:,} added, {self.removed:,} removed, {self.changed:,} changed{unknown}"


@dataclass(frozen=True)
class RunDiff:
    """Between two runs' records. Those without a key are compared whole. Each list streams."""

    before: RunResults
    after: RunResults
    unread: UnreadPages

    def _pairs(self) -> Iterator[tuple[str, SpooledDataset | None, SpooledDataset | None]]:
        old, new = self.before.spool.datasets, self.after.spool.datasets
        return ((name, old.get(name), new.get(name)) for name in {**old, **new})

    def added(self) -> Iterator[Change]:
        for name, old, new in self._pairs():
            if new is not None:
                yield from (Change("added", name, new.key, record) for record in only_in(new, old))

    def _missing(self) -> Iterator[Change]:
        for name, old, new in self._pairs():
            if old is not None:
                for record in only_in(old, new):
                    yield Change("unknown" if self.unread.held(record) else "removed", name, old.key, record)

    def removed(self) -> Iterator[Change]:
        return (change for change in self._missing() if change.kind == "removed")

    def unknown(self) -> Iterator[Change]:
        """The records that the later run lacks because their page failed or was not reached."""
        if self.unread:
            yield from (change for change in self._missing() if change.kind == "unknown")

    def changed(self) -> Iterator[Change]:
        """A record that has only moved to another page has not changed."""
        for name, old, new in self._pairs():
            if old is not None and new is not None and new.key:
                for after in new:
                    before = (key := key_of(after, new.key)) and old.find(key)
                    if before and content(before) != content(after):
                        yield Change("changed", name, new.key, after, before)

    def changes(self) -> Iterator[Change]:
        return chain(self.added(), self.removed(), self.changed(), self.unknown())

    def counts(self) -> ChangeCounts:
        return ChangeCounts.of(Counter(change.kind for change in self.changes()))

    def json_lines(self) -> Iterator[str]:
        """The lines of one JSON object: {added, removed, changed: [{before, after}], unknown}."""
        lists = {
            "added": (change.record for change in self.added()),
            "removed": (change.record for change in self.removed()),
            "changed": ({"before": change.before, "after": change.record} for change in self.changed()),
            "unknown": (change.record for change in self.unknown()),
        }
        yield "{"
        for name, items in lists.items():
            yield f'  "{name}": ['
            for line, following in pairwise(chain(map(json.dumps, items), [None])):
                yield f"    {line}," if following else f"    {line}"
            yield "  ]" if name == "unknown" else "  ],"
        yield "}"


def content(record: Record) -> Record:
    return {name: value for name, value in record.items() if name != "source_url" and value is not None}


def only_in(these: SpooledDataset, others: SpooledDataset | None) -> Iterator[Record]:
    if others is None:
        yield from these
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


def earlier_run(store: Store, spider: Spider, after: Run, number: int | None = None) -> Run:
    """The run with this number, or else the last one before `after` that was not withheld."""
    earlier = {run.number: run for run in store.runs() if run.number < after.number}
    if not earlier:
        cure = "Run it again" if spider.keep_runs > 1 else "Raise keep_runs to 2 and run it again"
        raise UsageError(
            f"diff compares two runs, and {spider.name} has none before run {after.number}. {cure}."
        )
    chosen = number
    if chosen is None:
        chosen = max((run.number for run in earlier.values() if not run.withheld), default=None)
    if chosen is None or chosen not in earlier:
        problem = "Every earlier run was withheld" if number is None else f"There is no earlier run {number}"
        raise UsageError(f"{problem}. Give --from one of those kept: {', '.join(map(str, earlier))}.")
    return earlier[chosen]


@contextmanager
def compare_runs(store: Store, spider: Spider, before: Run, after: Run) -> Iterator[RunDiff]:
    datasets = {**before.layout.datasets, **after.layout.datasets, **spider.datasets}  # today's keys win
    with (
        collect_results(store, before.number, datasets) as old,
        collect_results(store, after.number, datasets) as new,
    ):
        yield RunDiff(old, new, store.db.read(lambda: UnreadPages(store.db, spider, old.run, new.run)))
