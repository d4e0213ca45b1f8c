"""An HTML table as rows keyed by header text."""

import re
from collections.abc import Iterator
from itertools import takewhile

from turbohtml import Element

from collector.extract.formats.columns import Header, NamedCells, unique_names
from collector.extract.formats.csv_dialects import FIGURE, reads_as_header, usual_width
from collector.extract.selectors.table_grid import GridRow, grid_of, is_blank

SECTION = "section"
MAX_ABOVE = 3  # rows of titles or buttons that may stand above the header
MAX_LEVELS = 6  # more header rows than this are data in header cells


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
    usual = usual_width([row.width for row in grid])  # one row with a stray cell does not widen the table
    grid = [row for row in grid if row.in_head or row.spans(usual) or not all(map(is_blank, row.own))]
    lines = [row for row in grid if not row.spans(usual)]
    head = _marked_head(lines) or _unmarked_head(lines)
    header = _header(head, width)
    header.is_ambiguous = _is_ambiguous(head, lines)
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


def _header(head: list[GridRow], width: int) -> Header:
    """A column under several header rows joins their texts, and also answers to the last alone."""
    levels = [row.texts + [""] * width for row in head]
    parts = [list(dict.fromkeys(level[n] for level in levels if level[n])) for n in range(width)]
    names = unique_names(" ".join(part) for part in parts)
    lasts = [part[-1] if part else "" for part in parts]
    aliases = [(last, name) for last, name in zip(lasts, names, strict=True) if lasts.count(last) == 1]
    return Header(names, aliases)


def _marked_head(rows: list[GridRow]) -> list[GridRow]:
    """The <thead>, else the first rows of <th>."""
    marked = [row for row in rows if row.in_head]
    if 0 < len(marked) < min(len(rows), MAX_LEVELS + 1):  # one that is never closed holds the data too
        return [row for row in marked if row.is_heading] or [row for row in marked if not row.is_filter_row]
    start = next((n for n, row in enumerate(rows[: MAX_ABOVE + 1]) if row.is_heading), 0)
    if start and not _heads_later_rows(rows[start], rows[:start], rows[start + 1 :]):
        return []
    headings = list(takewhile(lambda row: row.is_heading, rows[start:]))
    only_th = len(headings) > MAX_LEVELS or (len(headings) == len(rows) and not marked)
    depth = 1
    while depth < len(headings) and _continues_head(headings[depth - 1], headings[depth], only_th):
        depth += 1
    return headings[:depth]


def _unmarked_head(rows: list[GridRow]) -> list[GridRow]:
    """The first row, if it is set off from the others or has words where they could have figures."""
    if len(rows) < 2:
        return [row for row in rows if row.in_head]
    first = rows[0]
    if _is_emphasized(first, rows[1:]):
        return [first]
    if _headings(first) or not reads_as_header(first.texts):
        return []
    like_the_next = (_shape(a) == _shape(b) != "" for a, b in zip(first.texts, rows[1].texts, strict=False))
    return [] if any(like_the_next) else [first]


def _is_ambiguous(head: list[GridRow], rows: list[GridRow]) -> bool:
    """Whether the header could as well be the first row of data."""
    if len(head) != 1 or head[0].is_heading or _is_emphasized(head[0], rows[1:]):
        return False
    return not any(re.search(r"\d", text) for row in rows[1:3] for text in row.texts)


def _heads_later_rows(row: GridRow, above: list[GridRow], below: list[GridRow]) -> bool:
    is_plain = not any(map(_headings, above))
    return is_plain and bool(below) and _headings(row) > 1 and reads_as_header(row.texts)


def _continues_head(above: GridRow, row: GridRow, only_th: bool) -> bool:
    """A row of <th> can be data too, as a total is, unless it divides or shares a cell above."""
    stacks = set(zip(above.cells, row.cells, strict=False))
    if len(stacks) > len({upper for upper, _ in stacks}) or any(upper == lower for upper, lower in stacks):
        return True
    return not only_th and row.own[-1].tag == "th" and reads_as_header(row.texts)


def _is_emphasized(row: GridRow, later: list[GridRow]) -> bool:
    if row.in_head or all(cell.select_one("b, strong") for cell in row.own):
        return True
    tags = [cell.tag for cell in row.own]
    is_pairs = tags == ["th", "td"] * (len(tags) // 2)
    return not is_pairs and _headings(row) > max(map(_headings, later), default=0)


def _headings(row: GridRow) -> int:
    return [cell.tag for cell in row.own].count("th")


def _shape(text: str) -> str:
    """What "5 kg" and "12 kg" have in common. Empty for a text without digits, or of digits alone."""
    shape = re.sub(r"\d+", "0", text)
    return shape if "0" in shape and not FIGURE.fullmatch(text) else ""
