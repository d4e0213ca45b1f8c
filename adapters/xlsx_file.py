"""An Excel workbook with a sheet for each dataset. Rows go to disk as they are written.

xlsxwriter's `write` would make formulas and links of scraped text, so each cell is written by its own type.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from itertools import chain, count, islice
from tempfile import TemporaryDirectory
from typing import Any

from collector.files import replacing
from collector.model import Record
from collector.output import Adapter, Dataset, Destination, json_line
from collector.text import counted

from .files import EmptyDataset, output_errors, path_option, require_plain_file
from .flat_columns import ColumnPath, column_paths, value_at
from .kinds import as_moment
from .names import distinct_names, storable

MAX_ROWS = 1_048_575  # under the header
MAX_COLUMNS = 16_384
MAX_TEXT = 32_767  # UTF-16 units
MAX_SHEET_NAME = 31
EXACT = range(1 - 10**15, 10**15)  # Excel keeps 15 digits
FIRST_DAY = date(1900, 3, 1).toordinal()  # it has no earlier dates, or counts them wrongly
NOT_IN_SHEET_NAMES = re.compile(r"[\[\]:*?/\\\x00-\x1f\ud800-\udfff\ufffe-\U0010ffff]|^'|'$")
CREATED = datetime(2000, 1, 1)  # the same records give the same bytes
STYLES = {
    "header": {"bold": True, "num_format": "@"},
    "text": {"num_format": "@"},  # so that it stays text when someone edits the cell
    "integer": {"num_format": "0"},
    "date": {"num_format": "yyyy-mm-dd"},
    "time": {"num_format": "yyyy-mm-dd hh:mm:ss"},
    "utc": {"num_format": 'yyyy-mm-dd hh:mm:ss "UTC"'},
}


class XlsxAdapter(Adapter):
    def __init__(self, destination: Destination) -> None:
        super().__init__(destination)
        destination.allow("path")
        self.files = (path_option(destination),)

    def write(self, datasets: Sequence[Dataset]) -> Sequence[str]:
        from xlsxwriter import Workbook
        from xlsxwriter.exceptions import FileCreateError

        [path] = self.files
        taken = [dataset for dataset in datasets if self.destination.takes(dataset.name)]
        with output_errors(path):
            require_plain_file(path)
            with TemporaryDirectory(ignore_cleanup_errors=True) as scratch, replacing(path) as file:
                workbook = Workbook(
                    file.buffer, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
                )
                workbook.set_properties({"created": CREATED})
                writer = SheetWriter(workbook)
                for dataset in taken or [EmptyDataset()]:
                    writer.write(dataset)
                try:
                    workbook.close()
                except FileCreateError as error:
                    raise error.args[0] from None
        self.warnings = [
            f'{counted(cells, "cell")} of "{column}" had to be cut to the {MAX_TEXT:,} characters that Excel '
            "allows. A .json, .csv or .parquet output keeps the whole text."
            for column, cells in writer.cut.items()
        ]
        return [str(path)]


class SheetWriter:
    def __init__(self, workbook: Any) -> None:
        self._workbook = workbook
        self._styles = {name: workbook.add_format(style) for name, style in STYLES.items()}
        self._taken = {"history"}  # which Excel keeps for itself
        self.cut: Counter[str] = Counter()  # cells, by column

    def write(self, dataset: Dataset) -> None:
        """Rows or columns past Excel's last go on in further sheets."""
        paths = column_paths(dataset)
        columns = list(zip(distinct_names([".".join(path) for path in paths]), paths, strict=True))
        dated = _date_columns(dataset, paths)
        for start in range(0, len(columns), MAX_COLUMNS):
            records = iter(dataset)
            for _ in range(0, len(dataset) or 1, MAX_ROWS):
                sheet = self._workbook.add_worksheet(self._sheet_name(dataset.name))
                self._fill(sheet, columns[start : start + MAX_COLUMNS], dated, islice(records, MAX_ROWS))

    def _fill(
        self,
        sheet: Any,
        columns: list[tuple[str, ColumnPath]],
        dated: set[ColumnPath],
        records: Iterator[Record],
    ) -> None:
        sample = list(islice(records, 100))
        sheet.freeze_panes(1, 0)
        for column, (name, path) in enumerate(columns):
            widest = max((len(str(value_at(record, path))) for record in sample), default=0)
            sheet.set_column(column, column, min(60, max(len(name), widest + 3, 8) + 2))
            self._write_text(sheet, 0, column, name, name, "header")
        for row, record in enumerate(chain(sample, records), 1):
            for column, (name, path) in enumerate(columns):
                value = value_at(record, path)
                if isinstance(value, bool):
                    sheet.write_boolean(row, column, value)
                elif isinstance(value, float):
                    sheet.write_number(row, column, value)
                elif isinstance(value, int) and value in EXACT:
                    sheet.write_number(row, column, value, self._styles["integer"])
                elif value and path in dated and (moment := as_moment(value)) and _is_in_range(moment):
                    self._write_moment(sheet, row, column, moment)
                elif text := _as_text(value):
                    self._write_text(sheet, row, column, text, name, "text")

    def _write_moment(self, sheet: Any, row: int, column: int, moment: date) -> None:
        style = "date"
        if isinstance(moment, datetime):
            style, moment = "utc" if moment.tzinfo else "time", moment.replace(tzinfo=None)
        sheet.write_datetime(row, column, moment, self._styles[style])

    def _write_text(self, sheet: Any, row: int, column: int, text: str, name: str, style: str) -> None:
        text = storable(text)
        if len(text) > MAX_TEXT // 2 and len(units := text.encode("utf-16-le")) > 2 * MAX_TEXT:
            text = units[: 2 * MAX_TEXT].decode("utf-16-le", "ignore")
            self.cut[name] += 1
        if text.startswith("<r>") and text.endswith("</r>"):  # xlsxwriter would copy it in as XML
            sheet.write_rich_string(row, column, text[0], text[1], text[2:], self._styles[style])
        else:
            # Some versions of Excel show a long text in a cell of the text format as ####.
            sheet.write_string(row, column, text, self._styles[style] if len(text) <= 255 else None)

    def _sheet_name(self, dataset: str) -> str:
        endings = chain([""], (f" ({number})" for number in count(2)))
        names = (NOT_IN_SHEET_NAMES.sub("_", dataset[: MAX_SHEET_NAME - len(end)] + end) for end in endings)
        name = next(name for name in names if name.lower() not in self._taken)
        self._taken.add(name.lower())
        return name


def _date_columns(dataset: Dataset, paths: list[ColumnPath]) -> set[ColumnPath]:
    """Those with nothing but dates and times. Among other texts, one that looks like a date may be none."""
    dated = set(paths)
    for record in dataset:
        values = ((path, value_at(record, path)) for path in dated)
        dated = {path for path, value in values if value in (None, "") or _is_moment(value)}
        if not dated:
            break
    return dated


def _is_moment(value: Any) -> bool:
    return isinstance(value, str) and as_moment(value) is not None


def _is_in_range(moment: date) -> bool:
    return moment.toordinal() >= FIRST_DAY


def _as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value):
        return "; ".join(map(_as_text, value))
    return json_line(value)
