"""Reads CSV as people and spreadsheets save it, a row at a time. Fetched pages and seed files both use it."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from collector.extract.errors import FormatError
from collector.extract.formats.columns import Header, NamedCells, unique_names, unnamed
from collector.extract.formats.csv_dialects import (
    Cells,
    filled_width,
    find_delimiter,
    find_header,
    requote,
    split_lines,
    usual_width,
)
from collector.extract.formats.csv_headers import (
    TOTAL,
    are_group_titles,
    is_data,
    is_units,
    with_group_titles,
)

SAMPLE_LINES = 200
DELIMITER_LINE = re.compile(r'"?sep=(.)"?[\s,;]*', re.IGNORECASE)


class CsvRow(NamedCells[str]):
    """A row's trimmed cells. Use `dict(row)` for plain data."""

    __slots__ = ("line", "looks_like", "untrimmed")
    line: int  # where it ends in the file, from 1
    looks_like: str  # "a total" or "a row of units" if it may be no data, else ""
    untrimmed: Cells


class CsvReader:
    """The rows under a file's header. Raises FormatError, naming the line, where a quote never closes.

    Blank rows are passed over. A short row is filled with "", and cells past the header are `column_N`.
    """

    def __init__(self, lines: Iterable[str]) -> None:
        rest = iter(lines)
        sample = list(islice(rest, SAMPLE_LINES))
        if sample:
            sample[0] = sample[0].removeprefix("\ufeff")
        declared = DELIMITER_LINE.fullmatch(sample[0]) if sample else None
        if declared:
            sample[0] = "\n"
        self._line = 0
        self._exhausted = False
        self.ragged_count = 0  # the rows so far whose cells do not match the header
        self.first_ragged_line = 0
        try:
            self.delimiter = declared[1] if declared else find_delimiter(sample)
            first_rows = list(split_lines(requote(sample, self.delimiter), self.delimiter))
            start = find_header(first_rows)
        except (csv.Error, ValueError) as error:
            raise FormatError(f"It cannot be read as CSV: {error}.") from None
        self._records = self._split(requote(chain(sample, rest), self.delimiter))
        self.titles = [
            cells[: filled_width(cells)] for cells in islice(self._records, start) if filled_width(cells)
        ]
        first, *below = list(filter(filled_width, first_rows[start:])) or [[]]
        self.has_header = not is_data(first, below)
        self._has_units = False
        self.header = self._read_header(first, below)

    def __iter__(self) -> Iterator[CsvRow]:
        names = self.header.names
        has_units = self._has_units
        for cells in self._records:
            filled = filled_width(cells)
            if not filled:
                continue
            row = CsvRow(zip(names, map(str.strip, cells), strict=False))
            row.header, row.line, row.untrimmed = self.header, self._line, cells
            if not filled <= len(names) <= len(cells):
                self._fit(row, cells[:filled])
            label = cells[0].strip() or next(filter(None, row.values()))
            is_total = filled > 1 and TOTAL.fullmatch(label)
            row.looks_like = "a row of units" if has_units else "a total" if is_total else ""
            has_units = False
            yield row

    def _read_header(self, first: Cells, below: list[Cells]) -> Header:
        """Takes the header's rows, if there are any, off the records."""
        if not self.has_header:  # the first row's texts still name their columns, in case they are meant to
            self._header_cells = max(map(len, [first, *below]))
            width = max(filled_width(first), usual_width([filled_width(cells) for cells in below]))
            names = [unnamed(index) for index in range(width)]
            return Header(names, zip(first, names, strict=False))
        upper = next(self._records, [])
        pairs = [(name, name) for name in upper]
        if below and are_group_titles(upper, below[0], below[1:]):
            self.titles.append(upper[: filled_width(upper)])
            pairs = with_group_titles(upper, next(filter(filled_width, self._records)))
            below = below[1:]
        self._header_cells = len(pairs)
        self._has_units = bool(below) and is_units(below[0], below[1:])
        wanted = [" ".join(name.split()) for name, _ in pairs]
        names = unique_names(wanted[: filled_width(wanted)])
        return Header(names, zip((joined for _, joined in pairs), names, strict=False))

    def _fit(self, row: CsvRow, cells: Cells) -> None:
        names = self.header.names
        for name in names:
            row.setdefault(name, "")
        for index in range(len(names), len(cells)):
            name = unnamed(index)
            row[f"{name}_2" if name in row else name] = cells[index].strip()
        if not len(names) <= len(cells) <= self._header_cells:
            self.ragged_count += 1
            self.first_ragged_line = self.first_ragged_line or row.line

    def _split(self, lines: Iterable[str]) -> Iterator[Cells]:
        began = 1
        try:
            for cells in split_lines(self._counted(lines), self.delimiter):
                if self._exhausted:  # the parser asks for more within a row only inside quotes
                    raise FormatError(f"A quote in the row that begins on line {began} is never closed.")
                yield cells
                began = self._line + 1
        except csv.Error as error:
            raise FormatError(f"Line {self._line} cannot be read as CSV: {error}.") from None

    def _counted(self, lines: Iterable[str]) -> Iterator[str]:
        for line in lines:
            self._line += 1
            if line != "\x1a":  # how DOS ended a file
                yield line
        self._exhausted = True
