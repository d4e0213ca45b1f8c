"""An HTML table as a grid, with its spans filled in."""

import re
from collections.abc import Iterator
from itertools import groupby

from turbohtml import Element

from collector.extract.formats.html import text_of
from collector.extract.formats.trees import elements

MAX_COLSPAN = 1000  # a browser's limit
FILTERS = "select, input:not([type=checkbox i], [type=hidden i])"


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
        return bool(headings) and all(cell.tag == "th" or is_blank(cell) for cell in self.own)

    @property
    def is_filter_row(self) -> bool:
        """A row of the <thead> that is empty, or holds the columns' filters."""
        return self.in_head and all(is_blank(cell) or cell.select_one(FILTERS) for cell in self.own)

    @property
    def width(self) -> int:
        return self.cells.index(self.cells[-1]) + 1  # colspan=99 adds no column

    def repeats(self, head: list[list[str]]) -> bool:
        first = text_of(self.cells[0]) if self.cells[0] else ""
        return any(texts[0] == first and texts == self.texts for texts in head)

    def spans(self, width: int) -> bool:
        return width > 1 and len(self.cells) >= width and set(self.cells) == {self.own[0]}


def grid_of(table: Element) -> Iterator[GridRow]:
    lines = table.select(":scope > tr, :scope > * > tr")
    for _, group in groupby(lines, key=lambda line: line.parent):  # a span ends with its row group
        row_spans: dict[int, tuple[Element, int]] = {}
        for number, line in enumerate(group):
            row_spans = {column: span for column, span in row_spans.items() if span[1] > number}
            placed = {column: cell for column, (cell, _) in row_spans.items()}
            own = [cell for cell in elements(line) if cell.tag in ("td", "th")]
            column = 0
            for cell in own:
                while column in placed:
                    column += 1
                height = _span(cell, "rowspan")
                for _ in range(min(_span(cell, "colspan") or 1, MAX_COLSPAN)):
                    placed[column] = cell
                    if height != 1:
                        row_spans[column] = (cell, number + (height or len(lines)))
                    column += 1
            yield GridRow(line, own, [placed.get(index) for index in range(max(placed, default=-1) + 1)])


def _span(cell: Element, name: str) -> int:
    value = cell.attr(name)
    digits = value and re.match(r"\s*\+?([0-9]{1,9})", value)
    return int(digits[1]) if digits else 1


def is_blank(cell: Element) -> bool:
    return not cell.text.strip() and not cell.select_one("img, a, input, svg")
