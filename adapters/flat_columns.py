"""Records as the rows of a table, with each member of a nested object in a column of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from collector.model import Record
from collector.output import Dataset

from .batches import column_summaries, field_values

MAX_DEPTH = 100  # an object further down is one cell of JSON

ColumnPath = tuple[str, ...]


@dataclass
class ColumnTree:
    """What the records hold under one key: plain values, objects, or both."""

    plain: bool = False
    members: dict[str, "ColumnTree"] = field(default_factory=dict)

    def add(self, value: dict[str, Any], depth: int = 1) -> None:
        for name, member in value.items():
            tree = self.members.get(name) or self.members.setdefault(name, ColumnTree())
            if isinstance(member, dict) and depth < MAX_DEPTH:
                tree.add(member, depth + 1)
            elif member is not None:
                tree.plain = True

    def paths(self) -> Iterator[ColumnPath]:
        for name, tree in self.members.items():
            if tree.plain or not tree.members:
                yield (name,)
            yield from ((name, *rest) for rest in tree.paths())


def column_paths(dataset: Dataset) -> list[ColumnPath]:
    tree = ColumnTree(members={name: ColumnTree() for name in dataset.columns})
    if nested := {name for name, column in column_summaries(dataset).items() if dict in column.types}:
        for record in dataset:
            tree.add({name: record[name] for name in nested.intersection(record)})
    return list(tree.paths())


def value_at(value: Any, path: ColumnPath) -> Any:
    """None for an object whose members have columns of their own."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return None if isinstance(value, dict) and len(path) < MAX_DEPTH else value


def values_at(records: Sequence[Record], path: ColumnPath) -> list[Any]:
    if len(path) == 1 and dict not in map(type, values := field_values(records, path[0])):
        return values
    return [value_at(record, path) for record in records]
