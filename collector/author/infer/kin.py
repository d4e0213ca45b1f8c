"""Given one row of a list, the elements that are the list's other rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise

from turbohtml import Document, Element, Node

from collector.author.infer.cells import cells_of, header_of
from collector.author.infer.classes import Kind, class_kind, dressed_alike, hint_words, names_of, traits_of
from collector.author.infer.cuts import kind_of
from collector.author.infer.hooks import identifier
from collector.author.infer.parts import has_part, probe_for, same_text
from collector.author.infer.places import Places
from collector.author.infer.regions import Regions, advert_badge
from collector.extract.trees import elements

NO_ROW_WORDS = """
    header heading head divider separator spacer section total totals subtotal placeholder skeleton
    template banner newsletter caption
"""
NO_ROW = frozenset(NO_ROW_WORDS.split())
BOLD = "th, b, strong, h2, h3, h4"
NESTING = {"li": "li", "dt": "dl", "dd": "dl", "tr": "table"}  # a row's tag: what sets its level

Shape = frozenset[tuple[str, frozenset[str]]]


@dataclass
class Kin:
    """The judge of whether an element is the same kind of thing as `row`."""

    row: Element
    parts: Sequence[Element]  # those in the row, or the row itself, that hold the examples
    regions: Regions

    def __post_init__(self) -> None:
        self.probes: list[str] = []  # for each part, loose CSS that finds its counterpart in another row
        self._places = Places(self.row, telling=len(set(self.parts)) > 1 or len(_shape(self.row)) > 2)
        self._headers: dict[Node | None, tuple[str, ...]] = {}

    def find(self, document: Document) -> list[Element]:
        related = [other for other in document.select(identifier(self.row.tag)) if self._is_related(other)]
        related = self._without_wrappers(self._without_other_columns(related))
        self.probes = [self._probe(part, related) for part in self.parts]
        present = [[has_part(other, probe) for probe in self.probes] for other in related]
        filled = [sum(column) for column in zip(*present, strict=True)]
        core = filled.index(max(filled))
        rows = [
            other
            for other, has in zip(related, present, strict=True)
            if other == self.row or has[core] or sum(has) > 1 or self._is_row_anyway(other, any(has))
        ]
        telling = sum(sum(has) >= min(2, len(has)) for has in present)
        return rows if telling > 1 or self._has_twin_sibling(rows) else [self.row]

    def _probe(self, part: Element, related: list[Element]) -> str:
        """Markup that few rows have around their whole text, such as emphasis, is no sign of a row."""
        probe = probe_for(self.row, part)
        rare = same_text(self.row, part) and sum(has_part(other, probe) for other in related) * 2 < len(
            related
        )
        return "" if rare and self.row.tag in NESTING else probe

    def _without_wrappers(self, related: list[Element]) -> list[Element]:
        if self.row.tag in NESTING:
            return related
        holders = {holder for other in related for holder in islice(other.ancestors, 2)}
        names = names_of(self.row)
        return [
            other for other in related if other not in holders or other == self.row or names & names_of(other)
        ]

    def _without_other_columns(self, related: list[Element]) -> list[Element]:
        """In a flat grid, the cells of one column come round at even steps and are unlike those between."""
        siblings = [other for other in related if other.parent == self.row.parent][:60]
        places = [n for n, other in enumerate(siblings) if traits_of(other) == traits_of(self.row)]
        steps = {later - earlier for earlier, later in pairwise(places)}
        if len(self._shape) > 2 or len(steps) != 1 or steps == {1} or self.row.tag in NESTING:
            return related
        ours, between = (
            {(kind_of(one.text.strip()), _shape(one)) for one in some}
            for some in ([siblings[n] for n in places], siblings[places[0] + 1 : places[1]])
        )
        return (
            related
            if between <= ours
            else [other for other in related if traits_of(other) == traits_of(self.row)]
        )

    @cached_property
    def _shape(self) -> Shape:
        return _shape(self.row)

    def _has_twin_sibling(self, rows: list[Element]) -> bool:
        return (
            sum(other.parent == self.row.parent and self._is_shaped_alike(other) for other in rows[:20]) > 1
        )

    def _is_related(self, other: Element) -> bool:
        row = self.row
        if other == row:
            return True
        if not (self._is_placed_alike(other) or self._is_twin(other)):
            return False
        if not self.regions.around(other) <= self.regions.around(row) or (
            advert_badge(other) and not advert_badge(row)
        ):
            return False
        if hint_words(other) & NO_ROW - hint_words(row) and not (
            len(self._shape) > 3 and self._is_twin(other, 0.9)
        ):
            return False
        return self._is_same_table_row(other) if row.tag == "tr" else True

    def _is_placed_alike(self, other: Element) -> bool:
        row = self.row
        if not self._places.are_same(row.parent, other.parent):
            return False
        if row.parent != other.parent and _level(row) != _level(other):
            return False
        plain = row.tag in NESTING and not (names_of(row) and names_of(other))
        unnamed = row.parent == other.parent and not names_of(row) | names_of(other) and len(self._shape) > 1
        same_tags = unnamed and [part.tag for part in elements(row)] == [part.tag for part in elements(other)]
        return plain or same_tags or dressed_alike(row, other) or self._is_shaped_alike(other)

    def _is_twin(self, other: Element, likeness: float = 0.5) -> bool:
        """Dressed and built like the row, wherever it stands."""
        if not traits_of(self.row) or not dressed_alike(self.row, other) or self.row.tag in ("dt", "tr"):
            return False
        named = names_of(self.row) & names_of(other)
        if (
            named
            and likeness < 0.9
            and len(self._shape) > 1
            and _part_names(self._shape) & _part_names(_shape(other))
        ):
            return True
        return self._is_shaped_alike(other, likeness) and bool(named or len(self._shape) > 2)

    def _is_shaped_alike(self, other: Element, likeness: float = 0.5) -> bool:
        if len(self._shape) < 2:
            return False
        shape = _shape(other)
        return len(shape & self._shape) >= likeness * len(shape | self._shape)

    def _is_same_table_row(self, other: Element) -> bool:
        if other.closest("thead, tfoot") not in (None, self.row.parent) or not other.select_one("td"):
            return False
        table, cells = other.closest("table"), cells_of(other)
        if (
            table is None
            or not self._is_same_table(table)
            or (self._header(table) and other == table.select_one("tr"))
        ):
            return False
        if self._has_other_cells(other) or self._is_section_row(other, cells):
            return False
        return len(cells) == self._width or (self._has_spans and not cells[0].attr("colspan"))

    def _is_same_table(self, table: Element) -> bool:
        """Tables of one class may name their sections in the first header cell."""
        own = self.row.closest("table") or table
        ours, theirs = self._header(own), self._header(table)
        return ours == theirs or (ours[1:] == theirs[1:] and bool(names_of(own) & names_of(table)))

    def _is_section_row(self, other: Element, cells: list[Element]) -> bool:
        """A row with one filled cell, which is set off by a class or by bold type."""
        theirs, ours = (sum(bool(cell.text.strip()) for cell in some) for some in (cells, cells_of(self.row)))
        if theirs != 1 or ours < 2:
            return False
        bold = other.select_one(BOLD) is not None and self.row.select_one(BOLD) is None
        return bold or traits_of(other) != traits_of(self.row)

    def _has_other_cells(self, other: Element) -> bool:
        """One class on one cell may be no more than a state, such as "up" or "down"."""
        row, names = self.row, self._cell_names
        if not names or any(names & names_of(cell) for cell in cells_of(other)):
            return False
        return len(names) > 1 or (other.parent, traits_of(other), _spans(other)) != (
            row.parent,
            traits_of(row),
            _spans(row),
        )

    @cached_property
    def _cell_names(self) -> frozenset[str]:
        """With no header to go by, the classes of its cells tell one kind of table row from another."""
        cells = () if header_of(self.row.closest("table") or self.row) else cells_of(self.row)
        return frozenset(name for cell in cells for name in names_of(cell))

    @cached_property
    def _has_spans(self) -> bool:
        table = self.row.closest("table")
        return bool(table and header_of(table) and table.select_one("tbody [rowspan]"))

    @cached_property
    def _width(self) -> int:
        return len(cells_of(self.row))

    def _header(self, table: Element | None) -> tuple[str, ...]:
        if table not in self._headers:
            self._headers[table] = header_of(table) if table else ()
        return self._headers[table]

    def _is_row_anyway(self, other: Element, has_some: bool) -> bool:
        """For an element that lacks the usual part: a card with another, or a table row as full as ours."""
        if self.row.tag != "tr":
            return has_some and bool(names_of(self.row) & names_of(other))
        pairs = zip(cells_of(self.row), cells_of(other), strict=False)
        full = all(theirs.text.strip() or not ours.text.strip() for ours, theirs in pairs)
        return full and self._width > 1 and all(map(dressed_alike, cells_of(self.row), cells_of(other)))


def are_columns(rows: Sequence[Element]) -> bool:
    """Whether these plain elements are the fields of their parents, as cells are, rather than rows."""
    if rows[0].tag in ("li", "tr", "dt", "article") or any(len(_shape(row)) > 1 for row in rows[:1]):
        return False
    counts = Counter(Counter(row.parent for row in rows).values())
    size, parents = counts.most_common(1)[0]
    return 1 < size <= 12 and parents > 1 and parents >= 0.6 * counts.total()


def _spans(row: Element) -> list[str | None]:
    return [cell.attr("colspan") for cell in cells_of(row)]


def _part_names(shape: Shape) -> set[str]:
    return {name for _, traits in shape for name in traits if class_kind(name) is not Kind.LOOK}


def _level(row: Element) -> int:
    """How deep in nested lists or tables an element is."""
    tag = NESTING.get(row.tag, "li")
    return sum(ancestor.tag == tag for ancestor in elements(row.ancestors))


def _shape(row: Element) -> Shape:
    return frozenset((part.tag, traits_of(part)) for part in islice(row.iter_elements(), 40))
