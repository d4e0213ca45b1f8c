"""Parquet, with each column's type chosen from all of its values. A column of mixed kinds is text."""

import json
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any, TextIO

from collector.extras import require_extra
from collector.model import Record
from collector.output import Dataset, Destination, json_line

from .files import FileAdapter
from .kinds import FLOATS, INTEGERS, ValueKind, as_moment, kind_of

MAX_DEPTH = 16  # a value further down is JSON text
MAX_MEMBERS = 1000  # an object with more keys than this is keyed by its data, and is JSON text
GROUP_SIZE = 8_000_000  # characters of JSON in a row group, which is held in memory

Convert = Callable[[Any], Any]


class Shape:
    """What has been seen in one place of the records."""

    def __init__(self, depth: int = 0) -> None:
        self._depth = depth
        self._kinds: set[ValueKind | str] = set()
        self._items: Shape | None = None
        self._members: dict[str, Shape] = {}

    def add(self, value: Any) -> None:
        if value is None or ValueKind.TEXT in self._kinds:
            return
        if isinstance(value, list) and self._depth < MAX_DEPTH:
            self._kinds.add("list")
            self._items = self._items or Shape(self._depth + 1)
            for item in value:
                self._items.add(item)
        elif isinstance(value, dict) and self._depth < MAX_DEPTH and len(self._members) <= MAX_MEMBERS:
            self._kinds.add("struct")
            for name, member in value.items():
                if name not in self._members:
                    self._members[name] = Shape(self._depth + 1)
                self._members[name].add(member)
        elif isinstance(value, str) and (moment := as_moment(value)):
            self._kinds.add(("utc" if moment.tzinfo else "time") if isinstance(moment, datetime) else "date")
        else:
            self._kinds.add(kind_of(value))

    def column(self) -> tuple[Any, Convert]:
        """Its Arrow type, and what turns a value other than null into one of that type."""
        import pyarrow as pa

        kinds = self._kinds
        if kinds == {"list"} and self._items:
            item_type, convert = self._items.column()
            return pa.list_(item_type), lambda items: [None if one is None else convert(one) for one in items]
        if kinds == {"struct"} and 0 < len(self._members) <= MAX_MEMBERS:
            return struct_of(self._members)
        scalars: list[tuple[Any, Any, Convert]] = [
            ({ValueKind.BOOLEAN}, pa.bool_(), bool),
            (INTEGERS, pa.int64(), int),
            (FLOATS, pa.float64(), float),
            ({"date"}, pa.date32(), as_moment),
            ({"time"}, pa.timestamp("us"), as_moment),
            ({"utc"}, pa.timestamp("us", "UTC"), as_moment),
        ]
        fitting = ((type, convert) for allowed, type, convert in scalars if kinds and kinds <= allowed)
        return next(fitting, (pa.string(), _as_text))


def struct_of(members: dict[str, Shape]) -> tuple[Any, Convert]:
    import pyarrow as pa

    columns = [(name, _as_text(name), *shape.column()) for name, shape in members.items()]

    def convert(value: Record) -> Record:
        return {
            column: None if (member := value.get(name)) is None else convert_member(member)
            for name, column, _, convert_member in columns
        }

    return pa.struct([(column, type) for _, column, type, _ in columns]), convert


class ParquetAdapter(FileAdapter):
    def __init__(self, destination: Destination) -> None:
        require_extra("parquet", "pyarrow", "A Parquet output")
        super().__init__(destination)

    def dump(self, dataset: Dataset, file: TextIO) -> None:
        import pyarrow as pa
        from pyarrow import parquet

        shapes = {name: Shape() for name in dataset.columns}
        for record in dataset:
            for name, value in record.items():
                shapes[name].add(value)
        struct, convert = struct_of(shapes)
        schema = pa.schema(list(struct))
        with parquet.ParquetWriter(file.buffer, schema) as writer:
            for group in _row_groups(dataset, convert):
                writer.write_table(pa.Table.from_pylist(group, schema))


def _row_groups(dataset: Dataset, convert: Convert) -> Iterator[list[Record]]:
    group, size = [], 0
    for line in dataset.lines():
        group.append(convert(json.loads(line)))
        size += len(line)
        if size > GROUP_SIZE:
            yield group
            group, size = [], 0
    if group:
        yield group


def _as_text(value: Any) -> str:
    """Parquet text is UTF-8, which has no lone surrogates."""
    text = value if isinstance(value, str) else json_line(value)
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()
