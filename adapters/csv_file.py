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

FORMULA = re.compile(r"[\t\r]|\s*[-+=@＝＋－＠]")
NUMBER = r"[-+]\s?[$£€¥]?\.?\d[\d\s.,']*(?:[eE][-+]?\d+)?\s?[%$£€¥]?"
PHONE = r"\+[\d ().\-/\xa0]+(?:(?:x|ext\.?) ?\d+)?"
HARMLESS = re.compile(rf" *(?:{NUMBER}|{PHONE}|-+)")


def defused(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) and not HARMLESS.fullmatch(text) else text


@dataclass
class Shape:
    """What the records hold at one place: plain values, objects, or some of each."""

    plain: bool = False
    members: dict[str, "Shape"] = field(default_factory=dict)

    def admit(self, value: dict[str, Any]) -> None:
        for name, member in value.items():
            shape = self.members.get(name) or self.members.setdefault(name, Shape())
            if isinstance(member, dict):
                shape.admit(member)
            elif member is not None:
                shape.plain = True

    def paths(self) -> Iterator[tuple[str, ...]]:
        for name, shape in self.members.items():
            if shape.plain or not shape.members:
                yield (name,)
            yield from ((name, *rest) for rest in shape.paths())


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
        self._guard = defused if formulas == "escape" else str

    def dump(self, dataset: Dataset, file: TextIO) -> None:
        shape = Shape(members={name: Shape() for name in dataset.columns})
        for record in dataset:
            shape.admit(record)
        paths = list(shape.paths())
        writer = csv.writer(UnixLines(file), delimiter=self.delimiter)
        writer.writerow(distinct_names([self._guard(".".join(path)) for path in paths]))
        writer.writerows([self._cell(record, path) for path in paths] for record in dataset)

    def _cell(self, value: Any, path: tuple[str, ...]) -> Any:
        for name in path:
            value = value.get(name) if isinstance(value, dict) else None
        if isinstance(value, str):
            return self._guard(value)
        if isinstance(value, dict):  # its members have columns of their own
            return None
        return json_line(value) if isinstance(value, bool | list) else value


class TsvAdapter(CsvAdapter):
    delimiter = "\t"
