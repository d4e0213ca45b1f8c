"""Lists of URLs: one a line, or a column of a sheet that was saved as CSV."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

MARGINS = " \t\r\n\xa0\ufeff\u200b\x1a"
LISTED_URL = re.compile(r"""(["']?)(.*?)\1(?:\s+#.*)?""")
URL_CELL = re.compile(r"https?://\S+", re.IGNORECASE)
COMMENT = re.compile(r"#(?!\d)")  # "#12" is an id
DELIMITERS = "\t;|,"  # a tie goes to the one that is rarer in URLs
SHEET_SUFFIXES = (".csv", ".tsv")
MOST_ROWS = 0.8


class UrlColumn(NamedTuple):
    delimiter: str
    position: int


def listed_urls(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The lines that are not blank or comments, without the quotes that a spreadsheet may add."""
    for number, line in enumerate(lines, 1):
        text = line.strip(MARGINS)
        if text and text[0] != "#":
            if (text[0] in "\"'" or "#" in text) and (match := LISTED_URL.fullmatch(text)):
                text = match[2]
            yield number, text


def find_url_column(sample: Sequence[str], suffix: str) -> UrlColumn | None:
    """The column of URLs, if the lines are a sheet of several columns."""
    listed = sum(1 for line in sample if "://" in line and not line.lstrip(MARGINS).startswith("#"))
    candidates = []
    for delimiter in DELIMITERS:
        lines = (line for line in sample if delimiter in line)
        rows = [cells for _, cells in _rows(lines, delimiter) if len(cells) > 1]
        urls = Counter(at for cells in rows for at, cell in enumerate(cells) if URL_CELL.fullmatch(cell))
        for position, count in sorted(urls.items()):
            # A URL may hold a comma or a semicolon, so in a text file something else must show the columns.
            is_sheet = suffix in SHEET_SUFFIXES or delimiter == "\t" or not all(map(_is_one_url, rows))
            if is_sheet and count >= MOST_ROWS * listed:
                candidates.append(((count, len(rows)), UrlColumn(delimiter, position)))
    return max(candidates, key=lambda candidate: candidate[0])[1] if candidates else None


def column_urls(lines: Iterable[str], column: UrlColumn) -> Iterator[tuple[int, str]]:
    """The column's cell in each row, or the whole row if it has none. Titles and the header are left out."""
    is_heading = True
    for number, cells in _rows(lines, column.delimiter):
        cell = cells[column.position] if column.position < len(cells) else ""
        is_heading = is_heading and not re.search(r"\w\.[a-zA-Z]|://", cell)
        if not is_heading:
            yield number, cell or column.delimiter.join(cells)


def _is_one_url(cells: Sequence[str]) -> bool:
    """Whether the cells could as well be the pieces of one URL."""
    rest = "".join(cells[1:])
    return bool(URL_CELL.fullmatch(cells[0])) and not re.search(r"\s", rest.partition(" #")[0].strip())


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank or comments, each with its line."""
    csv.field_size_limit(2**31 - 1)
    for number, line in enumerate(lines, 1):  # line by line, so that a stray quote swallows no other URL
        row = next(csv.reader([line.strip("\ufeff\r\n")], delimiter=delimiter, skipinitialspace=True), [])
        cells = [cell.strip(MARGINS) for cell in row]
        if any(cells) and not COMMENT.match(cells[0]):
            yield number, cells
