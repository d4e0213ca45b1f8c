"""Reads a sheet as people lay it out, a row at a time. Fetched workbooks and seed files both use it."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import Any

import python_calamine
from python_calamine import CalamineSheet

from collector.extract.documents.sheet_headers import Merge, find_layout
from collector.extract.formats.columns import Header, NamedCells, unique_names
from collector.extract.formats.csv_headers import TOTAL, is_units
from collector.extract.formats.csv_rows import SAMPLE_LINES
from collector.extract.formats.json_data import Warn
from collector.spider.templates.template import as_text

NOTE = re.compile(r"[*†©]|[^:]{1,30}:\s|(?:\S+\s+){6}")
NO_HEADER = "A sheet has no header, so its first row is data and its columns are named column_N."
KEPT = "A row of a sheet looks like {}, and was read as a row. `where` can drop it."
LEFT_OUT = "A row of a sheet was left out, since it {}."


class SheetRow(NamedCells[Any]):
    __slots__ = ("line",)
    line: int  # its number in the sheet


def cell_value(cell: Any) -> Any:
    """A cell as JSON data. calamine gives 42 as 42.0, and an empty cell as ""."""
    if isinstance(cell, str):
        return cell.strip() or None
    if isinstance(cell, float):
        if not math.isfinite(cell):
            return None
        return int(cell) if cell.is_integer() and abs(cell) <= 2**53 else cell
    if isinstance(cell, datetime) and cell.microsecond > 990_000 and cell.year < 9999:
        cell += timedelta(microseconds=1_000_000 - cell.microsecond)  # a time is a rounded fraction of a day
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        return f"{'-' if cell.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return cell.isoformat() if isinstance(cell, date | time) else cell


def _merged_ranges(sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    """Those of an ODS file cannot be read: python-calamine 0.11 gives None, and later versions raise."""
    with suppress(getattr(python_calamine, "MergedCellsNotSupported", AttributeError)):
        return sheet.merged_cell_ranges or []
    return []


class SheetReader:
    """The rows under a sheet's header, without blank rows and columns, totals, and notes below the table."""

    def __init__(self, sheet: CalamineSheet, warn: Warn) -> None:
        self._sheet, self._warn = sheet, warn
        self.left_out: Counter[str] = Counter()  # by reason, once the rows have been read
        self._top, left = sheet.start or (0, 0)
        self._merges = [
            Merge(top - self._top, first - left, bottom - self._top, last - left)
            for (top, first), (bottom, last) in _merged_ranges(sheet)
            if top >= self._top and left <= first < left + sheet.width
        ]
        sample = [
            ["" if cell is None else " ".join(as_text(cell).split()) for cell in row]
            for row in islice(self._rows(0), SAMPLE_LINES)
        ]
        layout = find_layout(sample, [merge for merge in self._merges if merge.top < SAMPLE_LINES])
        self._first = layout.end
        self._columns = self._used_columns([name for name, _ in layout.names])
        wanted = [layout.names[index] for index in self._columns]
        names = unique_names(name for name, _ in wanted)
        self.header = Header(names, zip((full for _, full in wanted), names, strict=True))
        for title in sample[: layout.start]:
            if len(cells := list(filter(None, title))) > 1:
                warn("A row above a sheet's header was taken for a title.", ", ".join(cells))
        below = list(filter(any, sample[layout.end :]))
        if below and layout.start == layout.end:
            warn(NO_HEADER, ", ".join(below[0]))
        elif below and is_units(below[0], below[1:]):
            warn(KEPT.format("a row of units"), ", ".join(below[0]))

    def __iter__(self) -> Iterator[SheetRow]:
        totals = _ColumnSums()
        notes: list[SheetRow] = []  # they are rows after all if the table goes on
        previous = self._top + self._first
        for row in self._filled_rows():
            values = [value for value in row.values() if value is not None]
            label = values[0] if isinstance(values[0], str) and len(row) > 1 else ""
            if len(values) == 1 and NOTE.match(label) and (notes or row.line > previous + 1):
                notes.append(row)
                continue
            yield from notes
            notes.clear()
            if not TOTAL.fullmatch(label):
                totals.add(row)
            elif totals.match(row):
                self._warn(LEFT_OUT.format("is the total of the rows above it"), _shown(row))
                self.left_out["total_row"] += 1
                continue
            else:
                self._warn(KEPT.format("a total"), _shown(row))
            previous = row.line
            yield row
        for row in notes:
            self._warn(LEFT_OUT.format("is a note below the table"), _shown(row))
            self.left_out["note_row"] += 1

    def _rows(self, start: int) -> Iterator[list[Any]]:
        """calamine gives the empty rows above a sheet's first cell, but not the empty columns before it."""
        return (
            list(map(cell_value, row)) for row in islice(self._sheet.iter_rows(), self._top + start, None)
        )

    def _used_columns(self, names: list[str]) -> list[int]:
        blank = {index for index, name in enumerate(names) if not name}
        for row in self._rows(self._first):
            if not blank:
                break
            blank = {index for index in blank if row[index] is None}
        return [index for index in range(len(names)) if index not in blank]

    def _filled_rows(self) -> Iterator[SheetRow]:
        """A cell that is merged over several rows gives its value to each."""
        starting = defaultdict(list)
        for merge in self._merges:
            if merge.bottom > merge.top:
                starting[merge.top].append(merge)
        spans: dict[int, tuple[int, Any]] = {}  # by column: the last row and the value
        for index, cells in enumerate(self._rows(self._first), self._first):
            spans.update((one.left, (one.bottom, cells[one.left])) for one in starting.get(index, ()))
            if cells.count(None) == len(cells):
                continue
            for column, (bottom, value) in spans.items():
                if index <= bottom:
                    cells[column] = value
            row = SheetRow(zip(self.header.names, map(cells.__getitem__, self._columns), strict=True))
            row.header, row.line = self.header, self._top + index + 1
            yield row


class _ColumnSums:
    """Tells a total from a row that is only called "Total": its numbers add up."""

    def __init__(self) -> None:
        self._all: Counter[str] = Counter()
        self._before_group: Counter[str] = Counter()

    def add(self, row: SheetRow) -> None:
        for name, value in row.items():
            if type(value) in (int, float):
                self._all[name] += value

    def match(self, row: SheetRow) -> bool:
        """Whether a number is its column's sum, from the top or from the total before."""
        sums = (
            (row[name], total - earlier)
            for name, total in self._all.items()
            if type(row[name]) in (int, float)
            for earlier in (0, self._before_group[name])
        )
        adds_up = any(value and math.isclose(value, total) for value, total in sums)
        if adds_up:
            self._before_group = self._all.copy()
        # Formulas that were never calculated leave only the label.
        return adds_up or (bool(self._all) and len(list(filter(None, row.values()))) == 1)


def _shown(row: SheetRow) -> str:
    return f"row {row.line}: {', '.join(as_text(value) for value in row.values() if value is not None)}"
