"""CSV and TSV: nested objects as dotted columns, lists as JSON, and no text that runs as a formula."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TextIO

from collector.errors import UsageError
from collector.output import Dataset, Destination, json_line

from .files import FileAdapter
from .names import distinct_names

MAX_DEPTH = 100  # an object further down is one cell of JSON
FORMULA = re.compile(r"[\t\r]|\s*[-+=@＝＋－＠]")
NUMBER = r"[-+]\s?[$£€¥]?\.?\d[\d\s.,']*(?:[eE][-+]?\d+)?\s?[%$£€¥]?"
PHONE = r"\+[\d ().\-/\xa0]+(?:(?:x|ext\.?) ?\d+)?"
HARMLESS = re.compile(rf" *(?:{NUMBER}|{PHONE}|-+)")


def escape_formula(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) and not HARMLESS.fullmatch(text) else text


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

    def paths(self) -> Iterator[tuple[str, ...]]:
        for name, tree in self.members.items():
            if tree.plain or not tree.members:
                yield (name,)
            yield from ((name, *rest) for rest in tree.paths())


@dataclass
class UnixLines:
    """csv quotes a lone CR only if the line end has one, so rows are made with CRLF and written with LF."""

    file: TextIO

    def write(self, row: str) -> None:
        self.file.write(row[:-2] + "\n")


class CsvAdapter(FileAdapter):
    own_options = ("formulas",)
    delimiter = ","

    def __init__(self, destination: Destination) -> None:
        super().__init__(destination)
        formulas = destination.options.get("formulas", "escape")
        if formulas not in ("escape", "keep"):
            raise UsageError(f'"formulas" in the {destination.adapter} output must be escape or keep.')
        self._escape = escape_formula if formulas == "escape" else str

    def dump(self, dataset: Dataset, file: TextIO) -> None:
        tree = ColumnTree(members={name: ColumnTree() for name in dataset.columns})
        for record in dataset:
            tree.add(record)
        paths = list(tree.paths())
        writer = csv.writer(UnixLines(file), delimiter=self.delimiter)
        writer.writerow(distinct_names([self._escape(".".join(path)) for path in paths]))
        writer.writerows([self._cell(record, path) for path in paths] for record in dataset)

    def _cell(self, value: Any, path: tuple[str, ...]) -> Any:
        for name in path:
            value = value.get(name) if isinstance(value, dict) else None
        if isinstance(value, str):
            return self._escape(value)
        if isinstance(value, dict) and len(path) < MAX_DEPTH:  # its members have columns of their own
            return None
        return json_line(value) if isinstance(value, bool | list | dict) else value


class TsvAdapter(CsvAdapter):
    delimiter = "\t"
