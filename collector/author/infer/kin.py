"""Given one row of a list, the elements that are the list's other rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from turbohtml import Document, Element, Node

from collector.author.infer.classes import dressed_alike, hint_words, names_of, traits_of
from collector.author.infer.hooks import identifier
from collector.author.infer.regions import Regions
from collector.extract.html import text_of
from collector.extract.trees import elements

NO_ROW = frozenset(
    """header heading head divider separator spacer section total totals subtotal placeholder skeleton template
    banner newsletter caption""".split()  # noqa: SIM905
)
NESTING = {"li": "li", "dt": "dl", "dd": "dl", "tr": "table"}  # a row's tag: what sets its level

Shape = frozenset[tuple[str, frozenset[str]]]


@dataclass
class Kin:
    """The judge of whether an element is the same kind of thing as `row`."""

    row: Element
    parts: Sequence[Element]  # those in the row, or the row itself, that hold the examples
    regions: Regions

    def __post_init__(self) -> None:
        self._places: dict[tuple[Node, Node], bool] = {}
        self._headers: dict[Node | None, tuple[str, ...]] = {}

    def find(self, document: Document) -> list[Element]:
        related = [other for other in document.select(identifier(self.row.tag)) if self._is_related(other)]
        present = [[_has(other, probe) for probe in self.probes] for other in related]
        filled = [sum(column) for column in zip(*present, strict=True)]
        core = filled.index(max(filled))
        rows = [
            other
            for other, has in zip(related, present, strict=True)
            if other == self.row or has[core] or sum(has) > 1 or self._is_row_anyway(other, any(has))
        ]
        whole = sum(sum(has) >= min(2, len(has)) for has in present)
        return rows if whole > 1 or self._shares_name(rows) else [self.row]

    @cached_property
    def probes(self) -> list[str]:
        """For each part, loose CSS that finds its counterpart in another row."""
        return [_probe(self.row, part) for part in self.parts]

    @cached_property
    def _shape(self) -> Shape:
        return _shape(self.row)

    def _shares_name(self, rows: list[Element]) -> bool:
        return (
            sum(other.parent == self.row.parent and self._is_shaped_alike(other) for other in rows[:20]) > 1
        )

    def _is_related(self, other: Element) -> bool:
        row = self.row
        if other == row:
            return True
        if not (self._is_placed_alike(other) or self._is_twin(other)):
            return False
        if not self.regions.around(other) <= self.regions.around(row):
            return False
        if hint_words(other) & NO_ROW - hint_words(row) and not self._is_twin(other, 0.9):
            return False
        return self._is_same_table_row(other) if row.tag == "tr" else True

    def _is_placed_alike(self, other: Element) -> bool:
        row = self.row
        if row.parent is None or other.parent is None or not self._is_same_place(row.parent, other.parent):
            return False
        if row.parent != other.parent and _level(row) != _level(other):
            return False
        plain = row.tag in NESTING and not (names_of(row) and names_of(other))
        return plain or dressed_alike(row, other) or self._is_shaped_alike(other)

    def _is_same_place(self, ours: Node, theirs: Node) -> bool:
        if ours == theirs:
            return True
        if (ours, theirs) not in self._places:
            self._places[ours, theirs] = self._compare_places(ours, theirs)
        return self._places[ours, theirs]

    def _compare_places(self, ours: Node, theirs: Node) -> bool:
        if not (isinstance(ours, Element) and isinstance(theirs, Element)) or ours.tag != theirs.tag:
            return False
        if names_of(ours) & names_of(theirs):
            return True
        lenient = len(self.parts) > 1 or ours.tag in ("section", "table", "tbody", "tr") or names_of(self.row)
        if not (lenient or dressed_alike(ours, theirs)) or ours.parent is None or theirs.parent is None:
            return False
        return self._is_same_place(ours.parent, theirs.parent)

    def _is_twin(self, other: Element, likeness: float = 0.5) -> bool:
        """Dressed and built like the row, wherever it stands."""
        if not traits_of(self.row) or not dressed_alike(self.row, other) or self.row.tag in ("dt", "tr"):
            return False
        named = names_of(self.row) & names_of(other)
        return self._is_shaped_alike(other, likeness) and bool(named or len(self._shape) > 2)

    def _is_shaped_alike(self, other: Element, likeness: float = 0.5) -> bool:
        if len(self._shape) < 2:
            return False
        shape = _shape(other)
        return len(shape & self._shape) >= likeness * len(shape | self._shape)

    def _is_same_table_row(self, other: Element) -> bool:
        if other.closest("thead, tfoot") not in (None, self.row.parent) or not other.select_one("td"):
            return False
        ours, theirs = (self._header(row.closest("table")) for row in (self.row, other))
        return ours == theirs and len(cells_of(other)) == self._width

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
        pairs = zip(cells_of(self.row), cells_of(other), strict=True)
        full = all(theirs.text.strip() or not ours.text.strip() for ours, theirs in pairs)
        return full and self._width > 1 and all(map(dressed_alike, cells_of(self.row), cells_of(other)))


def cells_of(row: Element) -> list[Element]:
    return [cell for cell in elements(row) if cell.tag in ("td", "th")]


def header_of(table: Element) -> tuple[str, ...]:
    first = table.select_one("tr")
    cells = cells_of(first) if first else []
    is_header = (
        first and len(cells) > 1 and (first.closest("thead") or all(cell.tag == "th" for cell in cells))
    )
    return tuple(map(text_of, cells)) if is_header else ()


def are_columns(rows: Sequence[Element]) -> bool:
    """Whether these plain elements are the fields of their parents, as cells are, rather than rows."""
    if rows[0].tag in ("li", "tr", "dt", "article") or any(len(_shape(row)) > 1 for row in rows[:1]):
        return False
    counts = Counter(Counter(row.parent for row in rows).values())
    size, parents = counts.most_common(1)[0]
    return 1 < size <= 12 and parents > 1 and parents >= 0.6 * counts.total()


def _level(row: Element) -> int:
    tag = NESTING.get(row.tag)
    return sum(ancestor.tag == tag for ancestor in elements(row.ancestors)) if tag else 0


def _shape(row: Element) -> Shape:
    return frozenset((part.tag, traits_of(part)) for part in islice(row.iter_elements(), 40))


def _probe(row: Element, part: Element) -> str:
    if part == row:
        return ""
    chain = [part]
    while isinstance(parent := chain[0].parent, Element) and parent != row:
        chain.insert(0, parent)
    named = [step for step in chain if names_of(step) and step.text.strip() == part.text.strip()]
    if named:
        return ", ".join(f".{identifier(name)}" for name in sorted(names_of(named[-1])))
    blocks = [step for step in chain if step.tag not in ("a", "b", "strong", "span", "em")]
    return identifier((chain if row.tag == "tr" else blocks or chain)[-1].tag)


def _has(row: Element, probe: str) -> bool:
    return bool(row.select_one(probe) if probe else row.text.strip() or row.attrs)
