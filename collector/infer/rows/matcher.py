"""Given one row of a list, finds the other rows.

The given row is always in the result. Others are compared by position, classes and structure together, since
none of these is reliable alone: sites reuse classes in menus, and real rows lack some parts.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from turbohtml import Document, Element

from collector.extract.formats.trees import elements
from collector.infer.class_names import (
    ClassKind,
    class_kind,
    class_stems,
    hint_words,
    name_classes,
    similar_classes,
    stable_classes,
)
from collector.infer.fields.cleaning import kind_of
from collector.infer.rows.outliers import (
    MIN_EVIDENCE,
    STORY_LINK,
    heading_level,
    without_layers,
    without_outliers,
)
from collector.infer.rows.regions import Regions
from collector.infer.rows.sections import SectionMatcher, link_pattern
from collector.infer.rows.similar_parts import ANY_HEADING, has_part, probe_for, same_text
from collector.infer.rows.table_matcher import TableRowMatcher
from collector.infer.simple_selectors import identifier

NO_ROW_WORDS = """
    header heading head divider separator spacer section total totals subtotal placeholder skeleton
    template banner newsletter caption
"""
NO_ROW = frozenset(NO_ROW_WORDS.split())
NESTING = {"li": "li", "dt": "dl", "dd": "dl", "tr": "table"}  # a row's tag: what sets its level

# The share of their kinds of parts that two rows have in common.
FAINTLY_ALIKE, ALIKE, NEARLY_SAME = 0.25, 0.5, 0.9

Shape = frozenset[tuple[str, frozenset[str]]]


@dataclass
class RowMatcher:
    """Decides whether an element is a row of the same list as `row`."""

    row: Element
    parts: Sequence[Element]  # those in the row, or the row itself, that hold the examples
    regions: Regions

    def __post_init__(self) -> None:
        self.probes: list[str] = []  # for each part, loose CSS that finds it in another row
        self._shape = _shape(self.row)
        self._places = SectionMatcher(self.row, distinctive=len(set(self.parts)) > 1 or len(self._shape) > 2)
        self._table = TableRowMatcher(self.row, self.parts) if self.row.tag == "tr" else None

    def find(self, document: Document) -> list[Element]:
        related = [other for other in document.select(identifier(self.row.tag)) if self._is_related(other)]
        related = self._without_wrappers(self._without_other_columns(self._beside_lead(related)))
        self.probes = [self._probe(part, related) for part in self.parts]
        # Any paragraph has some text, so only its other parts count.
        signs = [probe for probe in self.probes if probe or self.row.tag != "p"] or self.probes
        present = [[has_part(other, probe) for probe in signs] for other in related]
        filled = [sum(column) for column in zip(*present, strict=True)]
        core = filled.index(max(filled))
        rows = [other for other, has in zip(related, present, strict=True) if self._is_row(other, has, core)]
        rows = without_outliers(self.row, rows, self.probes)
        distinctive = sum(sum(has) >= min(2, len(has)) for has in present)
        return rows if distinctive > 1 or self._has_similar_sibling(rows) else [self.row]

    def _beside_lead(self, related: list[Element]) -> list[Element]:
        """A lead story's markup says little about the other rows, so only its siblings count."""
        row = self.row
        is_lead = any(
            heading_level(row) < heading_level(one) and _is_lead_of(row, one) for one in related[:3]
        )
        return [other for other in related if other.parent == row.parent] if is_lead else related

    def _is_row(self, other: Element, has: list[bool], core: int) -> bool:
        """`has` says which of the parts an element has, and `core` is the index of the commonest part."""
        if other == self.row or all(has):
            return True
        has_enough = has[core] or has.count(True) > 1 or self._is_row_anyway(other, any(has))
        return has_enough and not self._is_filler(other)

    def _probe(self, part: Element, related: list[Element]) -> str:
        """A part's probe, or "" for markup that few rows have around their whole text, such as emphasis."""
        probe = probe_for(self.row, part)
        if self.row.tag not in NESTING or not same_text(self.row, part):
            return probe
        siblings = [other for other in related if other.parent == self.row.parent]
        sample = siblings if len(siblings) >= MIN_EVIDENCE else related
        usual = sum(has_part(other, probe) for other in sample) * 2 >= len(sample)
        return probe if usual and (self.row.tag != "dt" or part.closest("a")) else ""

    def _without_wrappers(self, related: list[Element]) -> list[Element]:
        if self.row.tag in NESTING:
            return related
        holders = {holder for other in related for holder in islice(other.ancestors, 2)}
        names = name_classes(self.row)
        kept = [one for one in related if one not in holders or one == self.row or names & name_classes(one)]
        return without_layers(self.row, kept)

    def _without_other_columns(self, related: list[Element]) -> list[Element]:
        """In a flat grid, keep the row's column: cells at even steps that differ from those between."""
        siblings = [other for other in related if other.parent == self.row.parent][:60]
        places = [n for n, other in enumerate(siblings) if stable_classes(other) == stable_classes(self.row)]
        steps = {later - earlier for earlier, later in pairwise(places)}
        if len(self._shape) > 2 or len(steps) != 1 or steps == {1} or self.row.tag in NESTING:
            return related
        ours, between = (
            {(kind_of(one.text.strip()), _shape(one)) for one in some}
            for some in ([siblings[n] for n in places], siblings[places[0] + 1 : places[1]])
        )
        if between <= ours:
            return related
        return [other for other in related if stable_classes(other) == stable_classes(self.row)]

    def _has_similar_sibling(self, rows: list[Element]) -> bool:
        siblings = (other for other in rows[:20] if other.parent == self.row.parent)
        return len(list(filter(self._is_shaped_alike, siblings))) > 1

    def _is_related(self, other: Element) -> bool:
        row = self.row
        if other == row:
            return True
        if not (self._is_placed_alike(other) or self._is_near_copy(other) or _is_lead_of(row, other)):
            return False
        if not self.regions.around(other) <= self.regions.around(row):
            return False
        is_marked = hint_words(other) & NO_ROW - hint_words(row)
        if is_marked and not (len(self._shape) > 3 and self._is_near_copy(other, NEARLY_SAME)):
            return False
        return self._table is None or self._table.is_data(other)

    def _is_placed_alike(self, other: Element) -> bool:
        row = self.row
        if self._table and self._table.is_under_same_header(other):
            return True
        if row.matches(ANY_HEADING) and _is_one_wrapper_apart(row, other):
            return similar_classes(row, other)
        if not self._places.are_same(row.parent, other.parent):
            return False
        if row.parent != other.parent and _level(row) != _level(other):
            return False
        plain = row.tag in NESTING and not (name_classes(row) and name_classes(other))
        several = len(self._shape) > 1 or len(list(elements(row))) > 1
        unnamed = row.parent == other.parent and not name_classes(row) | name_classes(other) and several
        same_tags = unnamed and [part.tag for part in elements(row)] == [part.tag for part in elements(other)]
        if plain or same_tags or similar_classes(row, other):
            return True
        is_variant = row.parent == other.parent and class_stems(row) & class_stems(other)
        return self._is_shaped_alike(other, FAINTLY_ALIKE if is_variant else ALIKE)

    def _is_near_copy(self, other: Element, least: float = ALIKE) -> bool:
        """Whether an element has the row's classes and structure, wherever it is in the page."""
        row, is_loose = self.row, least < NEARLY_SAME
        if row.tag == "article" and is_loose and not name_classes(row) | name_classes(other):
            return len(_tags(row) & _tags(other)) * 2 > len(_tags(row) | _tags(other))
        if not stable_classes(row) or not similar_classes(row, other) or row.tag in ("dt", "tr"):
            return False
        named = name_classes(row) & name_classes(other)
        if named and is_loose and len(self._shape) > 1 and _part_names(row) & _part_names(other):
            return True
        return self._is_shaped_alike(other, least) and bool(named or len(self._shape) > 2)

    def _is_shaped_alike(self, other: Element, least: float = ALIKE) -> bool:
        return len(self._shape) > 1 and _overlap(self._shape, _shape(other)) >= least

    def _is_row_anyway(self, other: Element, has_some: bool) -> bool:
        """Whether an element that lacks the commonest part is a card with another, or a full table row."""
        if self._table:
            return self._table.is_as_full(other)
        return has_some and bool(name_classes(self.row) & name_classes(other))

    def _is_filler(self, other: Element) -> bool:
        """Whether an element is a promotion in a grid: in a card's position, without its structure."""
        unnamed = self.row.tag not in ("tr", "dt") and not name_classes(self.row) & name_classes(other)
        with_classes = {part for part in self._shape if part[1]}
        return unnamed and len(with_classes) > 2 and with_classes.isdisjoint(_shape(other))


def similarity(one: Element, other: Element) -> float:
    """The share of their kinds of parts that two rows have in common."""
    return _overlap(_shape(one), _shape(other))


def _overlap(ours: Shape, theirs: Shape) -> float:
    return len(ours & theirs) / len(ours | theirs) if ours or theirs else 1


def are_columns(rows: Sequence[Element]) -> bool:
    """Whether these plain elements are the fields of their parents, as cells are, rather than rows."""
    if rows[0].tag in ("li", "tr", "dt", "article") or any(len(_shape(row)) > 1 for row in rows[:1]):
        return False
    counts = Counter(Counter(row.parent for row in rows).values())
    size, parents = counts.most_common(1)[0]
    return 1 < size <= 12 and parents > 1 and parents >= 0.6 * counts.total()


def _is_lead_of(one: Element, other: Element) -> bool:
    """Whether two siblings are stories of one list, of which the first has a larger heading."""
    if one.parent != other.parent:
        return False
    links = [row.select(STORY_LINK) for row in (one, other)]
    if any(len(own) != 1 for own in links) or link_pattern(links[0][0]) != link_pattern(links[1][0]):
        return False
    lead, story = sorted((one, other), key=heading_level)
    is_first = not any(earlier.select_one(STORY_LINK) for earlier in elements(lead.previous_siblings))
    return heading_level(lead) < heading_level(story) and is_first


def _part_names(row: Element) -> set[str]:
    return {name for _, names in _shape(row) for name in names if class_kind(name) is not ClassKind.UTILITY}


def _is_one_wrapper_apart(one: Element, other: Element) -> bool:
    """Whether two headings are in one series, though one is in a wrapper."""
    following = [next((part.tag for part in elements(head.next_siblings)), None) for head in (one, other)]
    boxed = any(
        inner.parent and inner.parent.parent == outer.parent and next(elements(inner.parent)) == inner
        for inner, outer in ((one, other), (other, one))
    )
    return boxed and following[0] == following[1]


def _tags(row: Element) -> set[str]:
    """The tags in a row, without heading levels, since a lead story has a larger heading."""
    return {tag.rstrip("123456") for tag, _ in _shape(row)}


def _level(row: Element) -> int:
    """How deep in nested lists or tables an element is."""
    tag = NESTING.get(row.tag, "li")
    return sum(ancestor.tag == tag for ancestor in elements(row.ancestors))


def _shape(row: Element) -> Shape:
    return frozenset((part.tag, stable_classes(part)) for part in islice(row.iter_elements(), 40))
