"""CSV and TSV: nested objects as dotted columns, lists as JSON, and no text that runs as a formula."""

import re
from collections.abc import Sequence
from operator import itemgetter
from typing import Any, TextIO

from collector.errors import UsageError
from collector.output import Dataset, Destination, json_line

from .batches import record_batches
from .files import FileAdapter
from .flat_columns import column_paths, values_at
from .names import distinct_names

FORMULA = re.compile(r"[\t\r]|\s*[-+=@＝＋－＠]")
FORMULA_START = re.compile(r"[-+=@＝＋－＠\s]")
NUMBER = r"[-+]\s?[$£€¥]?\.?\d[\d\s.,']*(?:[eE][-+]?\d+)?\s?[%$£€¥]?"
PHONE = r"\+[\d ().\-/\xa0]+(?:(?:x|ext\.?) ?\d+)?"
HARMLESS = re.compile(rf" *(?:{NUMBER}|{PHONE}|-+)")


def escape_formula(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) and not HARMLESS.fullmatch(text) else text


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
        names = distinct_names([self._escape(".".join(path)) for path in paths])
        file.write(self._rows([[name] for name in names]))
        for records in record_batches(dataset):
            file.write(self._rows([self._texts(values_at(records, path)) for path in paths]))

    def _texts(self, values: list[Any]) -> list[str]:
        is_text = set(map(type, values)) == {str}
        if is_text and not FORMULA_START.search("".join(map(itemgetter(slice(1)), values))):
            return values
        return list(map(self._text, values))

    def _text(self, value: Any) -> str:
        if isinstance(value, str):
            return self._escape(value)
        if value is None:
            return ""
        return json_line(value) if isinstance(value, bool | list | dict) else str(value)

    def _rows(self, columns: Sequence[list[str]]) -> str:
        """The same text as csv.writer gives, which takes several times as long over each character."""
        rows = map(self.delimiter.join, zip(*map(self._quoted, columns), strict=True))
        return "\n".join([row or '""' for row in rows]) + "\n"

    def _quoted(self, texts: list[str]) -> list[str]:
        def needs_quotes(text: str) -> bool:
            return self.delimiter in text or '"' in text or "\n" in text or "\r" in text

        if not needs_quotes("".join(texts)):
            return texts
        return ['"' + text.replace('"', '""') + '"' if needs_quotes(text) else text for text in texts]


class TsvAdapter(CsvAdapter):
    delimiter = "\t"
