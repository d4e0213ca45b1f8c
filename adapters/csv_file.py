"""CSV and TSV: nested objects as dotted columns, lists as JSON, and no text that runs as a formula."""

import csv
import re
from dataclasses import dataclass
from typing import Any, TextIO

from collector.errors import UsageError
from collector.output import Dataset, Destination, json_line

from .files import FileAdapter
from .flat_columns import column_paths, value_at
from .names import distinct_names

FORMULA = re.compile(r"[\t\r]|\s*[-+=@＝＋－＠]")
NUMBER = r"[-+]\s?[$£€¥]?\.?\d[\d\s.,']*(?:[eE][-+]?\d+)?\s?[%$£€¥]?"
PHONE = r"\+[\d ().\-/\xa0]+(?:(?:x|ext\.?) ?\d+)?"
HARMLESS = re.compile(rf" *(?:{NUMBER}|{PHONE}|-+)")


def escape_formula(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) and not HARMLESS.fullmatch(text) else text


@dataclass
class UnixLines:
    """csv quotes a lone CR only if the line end has one, so rows are made with CRLF and written with LF."""

    file: TextIO

    def write(self, row: str) -> None:
        self.file.write(row[:-2] + "\n")


class CsvAdapter(FileAdapter):
    own_options = ("formulas", "bom")
    delimiter = ","

    def __init__(self, destination: Destination) -> None:
        super().__init__(destination)
        formulas = destination.options.get("formulas", "escape")
        if formulas not in ("escape", "keep"):
            raise UsageError(f'"formulas" in the {destination.adapter} output must be escape or keep.')
        self._escape = escape_formula if formulas == "escape" else str
        self._bom = destination.options.get("bom", False)
        if not isinstance(self._bom, bool):
            raise UsageError(f'"bom" in the {destination.adapter} output must be true or false.')

    def dump(self, dataset: Dataset, file: TextIO) -> None:
        paths = column_paths(dataset)
        if self._bom:
            file.write("\ufeff")
        writer = csv.writer(UnixLines(file), delimiter=self.delimiter)
        writer.writerow(distinct_names([self._escape(".".join(path)) for path in paths]))
        writer.writerows([self._cell(value_at(record, path)) for path in paths] for record in dataset)

    def _cell(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._escape(value)
        return json_line(value) if isinstance(value, bool | list | dict) else value


class TsvAdapter(CsvAdapter):
    delimiter = "\t"
