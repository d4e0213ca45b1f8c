"""What a dataset's columns hold. Records are taken in batches, so that the loops over values run in C."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from operator import itemgetter
from types import NoneType
from typing import Any

from collector.model import Record

NO_VALUES: tuple[object, ...] = (None, "", [])

Columns = dict[str, list[Any]]


def by_column(records: Sequence[Record]) -> Columns:
    """Each field's values, in order. A record that lacks a field adds nothing to it."""
    if records and sum(map(len, records)) == len(records[0]) * len(records):
        with suppress(KeyError):
            return {name: list(map(itemgetter(name), records)) for name in records[0]}
    columns: defaultdict[str, list[Any]] = defaultdict(list)
    for record in records:
        for name, value in record.items():
            columns[name].append(value)
    return dict(columns)


@dataclass(slots=True)
class ColumnSummary:
    filled: int = 0  # the records that have a value in it
    types: set[type] = field(default_factory=set)  # of its values other than null
    largest: int = 0  # the greatest magnitude among its integers

    def add(self, values: list[Any]) -> None:
        types = set(map(type, values))
        self.types |= types - {NoneType}
        self.filled += len(values) - (0 if all(values) else sum(map(values.count, NO_VALUES)))
        if int in types:
            integers = values if len(types) == 1 else [value for value in values if type(value) is int]
            self.largest = max(self.largest, max(integers), -min(integers))


class DatasetSummary:
    def __init__(self, declared: Sequence[str]) -> None:
        self._declared = declared
        self.names = list(declared)  # in order, without `source_url`
        self.columns = {name: ColumnSummary() for name in (*declared, "source_url")}

    def add(self, records: Sequence[Record], columns: Columns) -> None:
        """`columns` are those of the records."""
        if not columns.keys() <= self.columns.keys():
            for record in records:
                if not record.keys() <= self.columns.keys():
                    self._place_columns(record)
        for name, values in columns.items():
            self.columns[name].add(values)

    def _place_columns(self, record: Record) -> None:
        """A column that was not declared goes before the next one in its record that was, or else last."""
        waiting: list[str] = []
        for name in record:
            if name not in self.columns:
                self.columns[name] = ColumnSummary()
                waiting.append(name)
            elif waiting and name in self._declared:
                at = self.names.index(name)
                self.names[at:at], waiting = waiting, []
        self.names += waiting
