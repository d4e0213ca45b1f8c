"""Records as the rows of a table, with each member of a nested object in a column of its own."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from collector.output import Dataset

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
    for record in dataset:
        tree.add(record)
    return list(tree.paths())


def value_at(value: Any, path: ColumnPath) -> Any:
    """None for an object whose members have columns of their own."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return None if isinstance(value, dict) and len(path) < MAX_DEPTH else value
