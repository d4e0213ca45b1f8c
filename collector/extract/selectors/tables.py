"""An HTML table as rows keyed by header text."""

from collections import Counter
from collections.abc import Iterator

from turbohtml import Element

from collector.extract.formats.columns import Header, NamedCells, unique_names
from collector.extract.selectors.table_grid import GridRow, grid_of, is_blank
from collector.extract.selectors.table_headers import is_ambiguous, marked_head, unmarked_head

SECTION = "section"


class TableRow(NamedCells[Element | None]):
    """Cell elements by column name. CSS on the row looks in its <tr>."""

    __slots__ = ("element",)
    element: Element


def tables_in(element: Element) -> list[Element]:
    """The element if it is a table or a part of one, else the outermost tables in it."""
    if element.tag in ("table", "tbody", "thead"):
        return [element.closest("table") or element]
    nested = set(element.select(":scope table table"))
    return [table for table in element.select("table") if table not in nested]


def table_rows(table: Element) -> Iterator[TableRow]:
    grid = [row for row in grid_of(table) if row.own]
    width = max((row.width for row in grid), default=1)
    usual = _usual_width(grid, width)
    grid = [row for row in grid if row.in_head or row.spans(usual) or not all(map(is_blank, row.own))]
    lines = [row for row in grid if not row.spans(usual)]
    head = marked_head(lines) or unmarked_head(lines)
    header = _header(head, width)
    header.is_ambiguous = is_ambiguous(head, lines)
    repeats = [] if header.is_ambiguous else [row.texts for row in head]
    has_sections = SECTION not in header.names and len(lines) < len(grid)
    section = None
    for line in grid:
        if line.spans(usual):
            section = section if is_blank(line.own[0]) else line.own[0]
        elif line not in head and not line.repeats(repeats) and not line.is_filter_row:
            row = TableRow(zip(header.names, line.cells + [None] * (width - len(line.cells)), strict=False))
            row.header, row.element = header, line.element
            if has_sections:
                row[SECTION] = section
            yield row


def _usual_width(grid: list[GridRow], widest: int) -> int:
    """What a cell must span to be a section: one row with a stray cell does not widen the table."""
    widths = Counter(row.width for row in grid if row.width > 1)
    return max(widths, key=lambda width: (widths[width], width), default=widest)


def _header(head: list[GridRow], width: int) -> Header:
    """A column under several header rows joins their texts, and also answers to the last alone."""
    levels = [row.texts + [""] * width for row in head]
    parts = [list(dict.fromkeys(level[n] for level in levels if level[n])) for n in range(width)]
    names = unique_names(" ".join(part) for part in parts)
    lasts = [part[-1] if part else "" for part in parts]
    aliases = [(last, name) for last, name in zip(lasts, names, strict=True) if lasts.count(last) == 1]
    return Header(names, aliases)
