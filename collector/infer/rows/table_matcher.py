"""Given one row of a table, which other table rows are data of the same list."""

import re
from collections.abc import Sequence
from functools import cached_property

from turbohtml import Element

from collector.extract.formats.html import text_of
from collector.infer.class_names import name_classes, similar_classes, stable_classes
from collector.infer.rows.cells import cells_of, header_of

BOLD = "th, b, strong, h2, h3, h4"
TOTAL = re.compile(
    r"(?:(?:grand |sub-? ?)?(?:totals?|totale|totaal|totalt)|(?:zwischen)?summe|(?:ins)?gesamt|razem|celkem"
    r"|итого|всего|[合小総总][計计]):?",
    re.IGNORECASE,
)


class TableRowMatcher:
    def __init__(self, row: Element, parts: Sequence[Element]) -> None:
        self.row = row
        holders = {holder for part in parts for holder in (part, *part.ancestors)}
        self._columns = [place for place, cell in enumerate(cells_of(row)) if cell in holders]
        self._table = row.closest("table") or row
        self._width = len(cells_of(row))
        self._spanned: dict[Element, bool] = {}
        self._headers: dict[Element, tuple[str, ...]] = {}

    def is_under_same_header(self, other: Element) -> bool:
        """Tables with equal headers are one list, wherever they are in the page."""
        ours, table = self._header(self._table), other.closest("table") or other
        return (any(ours) and ours == self._header(table)) or self._has_the_columns(table)

    def is_data(self, other: Element) -> bool:
        if other.closest("thead, tfoot") not in (None, self.row.parent) or not other.select_one("td"):
            return False
        table, cells = other.closest("table"), cells_of(other)
        if (
            table is None
            or not self._is_same_table(table)
            or self._header(table) == tuple(map(text_of, cells))
        ):
            return False
        if self._has_other_cells(other) or self._is_section_row(other, cells):
            return False
        if _is_total(other) and not _is_total(self.row):
            return False
        width = len(self._header(table)) if self._has_the_columns(table) else self._width
        return len(cells) in (width, self._width) or (self._has_spans(table) and not cells[0].attr("colspan"))

    def is_as_full(self, other: Element) -> bool:
        pairs = list(zip(cells_of(self.row), cells_of(other), strict=False))
        return self._width > 1 and all(
            (theirs.text.strip() or not ours.text.strip()) and similar_classes(ours, theirs)
            for ours, theirs in pairs
        )

    def _is_same_table(self, table: Element) -> bool:
        """Headers must be equal, but tables with the same classes may differ in the first cell."""
        own = self._table
        ours, theirs = self._header(own), self._header(table)
        same_classes = len(ours) > 2 and stable_classes(own) == stable_classes(table)
        alike = same_classes or name_classes(own) & name_classes(table)
        return ours == theirs or (ours[1:] == theirs[1:] and bool(alike)) or self._has_the_columns(table)

    def _has_the_columns(self, table: Element) -> bool:
        """Whether a table of the same class has the examples' columns, whatever others it has."""
        pairs = enumerate(zip(self._header(self._table), self._header(table), strict=False))
        shared = {place for place, (ours, theirs) in pairs if ours and ours == theirs}
        same_class = name_classes(self._table) & name_classes(table)
        return bool(same_class) and len(shared) > 1 and shared.issuperset(self._columns)

    def _is_section_row(self, other: Element, cells: list[Element]) -> bool:
        """A row with one filled cell, which is set off by a class or by bold type."""
        theirs, ours = (sum(bool(cell.text.strip()) for cell in some) for some in (cells, cells_of(self.row)))
        if theirs != 1 or ours < 2:
            return False
        bold = other.select_one(BOLD) is not None and self.row.select_one(BOLD) is None
        return bold or stable_classes(other) != stable_classes(self.row)

    def _has_other_cells(self, other: Element) -> bool:
        """Whether the cells' classes differ. A single class may be only a state, such as "up"."""
        names = self._cell_names
        if not names or any(names & name_classes(cell) for cell in cells_of(other)):
            return False
        return len(names) > 1 or _structure(other) != _structure(self.row)

    @cached_property
    def _cell_names(self) -> frozenset[str]:
        """With no header to go by, the classes of its cells tell one kind of table row from another."""
        cells = () if self._header(self._table) else cells_of(self.row)
        return frozenset(name for cell in cells for name in name_classes(cell))

    def _has_spans(self, table: Element) -> bool:
        if table not in self._spanned:
            self._spanned[table] = bool(self._header(table) and table.select_one("tbody [rowspan]"))
        return self._spanned[table]

    def _header(self, table: Element) -> tuple[str, ...]:
        if table not in self._headers:
            self._headers[table] = header_of(table)
        return self._headers[table]


def _is_total(row: Element) -> bool:
    """Whether a row is "Total" followed by numbers. Without them it may be a glossary's entry."""
    first, *rest = [*row.stripped_strings] or [""]
    return bool(TOTAL.fullmatch(first)) and sum(bool(re.search(r"\d", text)) for text in rest) * 2 > len(rest)


def _structure(row: Element) -> tuple[object, ...]:
    return row.parent, stable_classes(row), [cell.attr("colspan") for cell in cells_of(row)]
