"""An HTML table as rows keyed by header text."""

import re
from collections.abc import Iterator
from itertools import groupby, takewhile

from turbohtml import Element

from collector.extract.columns import Header, Row, unique_names
from collector.extract.dialects import FIGURE
from collector.extract.html import text_of
from collector.extract.trees import elements

SECTION = "section"
MAX_COLSPAN = 1000  # a browser's limit


class TableRow(Row[Element | None]):
    """Cell elements by column name. CSS on the row looks in its <tr>."""

    __slots__ = ("element",)
    element: Element


class GridRow:
    """A <tr> with a cell in each place that a span covers."""

    def __init__(self, element: Element, own: list[Element], cells: list[Element | None]) -> None:
        self.element = element
        self.own = own
        self.cells = cells

    @property
    def texts(self) -> list[str]:
        return [text_of(cell) if cell else "" for cell in self.cells]

    @property
    def in_head(self) -> bool:
        return isinstance(self.element.parent, Element) and self.element.parent.tag == "thead"

    @property
    def is_heading(self) -> bool:
        headings = [cell for cell in self.own if cell.tag == "th"]
        return bool(headings) and all(cell.tag == "th" or _is_blank(cell) for cell in self.own)

    def spans(self, width: int) -> bool:
        return width > 1 and len(self.cells) >= width and set(self.cells) == {self.own[0]}


def tables_in(element: Element) -> list[Element]:
    """The element if it is a table or a part of one, else the outermost tables in it."""
    if element.tag in ("table", "tbody", "thead"):
        return [element.closest("table") or element]
    nested = set(element.select(":scope table table"))
    return [table for table in element.select("table") if table not in nested]


def table_rows(table: Element) -> Iterator[TableRow]:
    grid = [row for row in _grid(table) if row.own]
    width = max((row.cells.index(row.cells[-1]) + 1 for row in grid), default=1)  # colspan=99 adds no column
    grid = [row for row in grid if row.in_head or row.spans(width) or not all(map(_is_blank, row.own))]
    head = _head([row for row in grid if not row.spans(width)])
    header = _header(head, width)
    repeats = [row.texts for row in head]
    has_sections = SECTION not in header.names and any(row.spans(width) for row in grid)
    section = None
    for line in grid:
        if line.spans(width):
            section = section if _is_blank(line.own[0]) else line.own[0]
        elif line not in head and not (line.own[0].tag == "th" and line.is_heading and line.texts in repeats):
            row = TableRow(zip(header.names, line.cells + [None] * (width - len(line.cells)), strict=False))
            row.header, row.element = header, line.element
            if has_sections:
                row[SECTION] = section
            yield row


def _grid(table: Element) -> Iterator[GridRow]:
    lines = table.select(":scope > tr, :scope > * > tr")
    for _, group in groupby(lines, key=lambda line: line.parent):  # a span ends with its row group
        hanging: dict[int, tuple[Element, int]] = {}
        for number, line in enumerate(group):
            hanging = {column: span for column, span in hanging.items() if span[1] > number}
            placed = {column: cell for column, (cell, _) in hanging.items()}
            own = [cell for cell in elements(line) if cell.tag in ("td", "th")]
            column = 0
            for cell in own:
                while column in placed:
                    column += 1
                height = _span(cell, "rowspan")
                for _ in range(min(_span(cell, "colspan") or 1, MAX_COLSPAN)):
                    placed[column] = cell
                    if height != 1:
                        hanging[column] = (cell, number + (height or len(lines)))
                    column += 1
            yield GridRow(line, own, [placed.get(index) for index in range(max(placed, default=-1) + 1)])


def _span(cell: Element, name: str) -> int:
    value = cell.attr(name)
    digits = value and re.match(r"\s*\+?([0-9]{1,9})", value)
    return int(digits[1]) if digits else 1


def _is_blank(cell: Element) -> bool:
    return not cell.text.strip() and not cell.select_one("img, a, input, svg")


def _head(rows: list[GridRow]) -> list[GridRow]:
    """The header rows: <thead>, else leading rows of <th>, else a first row of words."""
    if marked := [row for row in rows if row.in_head]:
        return [row for row in marked if row.is_heading] or marked  # less a row of filters or units
    if headings := list(takewhile(lambda row: row.is_heading, rows)):
        depth = 1
        while depth < min(len(headings), len(rows) - 1) and _continues_head(*headings[depth - 1 : depth + 1]):
            depth += 1
        return headings[:depth]
    if len(rows) < 2 or any(cell.tag == "th" for cell in rows[0].own):
        return []
    is_bold = all(cell.select_one("b, strong") for cell in rows[0].own)
    return rows[:1] if is_bold or not any(FIGURE.fullmatch(text) for text in rows[0].texts) else []


def _continues_head(above: GridRow, row: GridRow) -> bool:
    """A <th> with blank cells beside it could be a row of data, unless the row above spans over it."""
    has_span = any(_span(cell, name) != 1 for cell in above.own for name in ("colspan", "rowspan"))
    return has_span or row.own[-1].tag == "th"


def _header(head: list[GridRow], width: int) -> Header:
    """A column under several header rows joins their texts, and also answers to the last alone."""
    levels = [row.texts + [""] * width for row in head]
    parts = [list(dict.fromkeys(level[n] for level in levels if level[n])) for n in range(width)]
    names = unique_names(" ".join(part) for part in parts)
    lasts = [part[-1] if part else "" for part in parts]
    aliases = [(last, name) for last, name in zip(lasts, names, strict=True) if lasts.count(last) == 1]
    return Header(names, aliases)
