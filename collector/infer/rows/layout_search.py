"""Searches the ancestors of the examples' matches for the row element, and ranks the layouts."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from turbohtml import Document, Element

from collector.extract.formats.trees import elements
from collector.infer.class_names import name_classes, stable_classes
from collector.infer.examples import Example, Fit, fold
from collector.infer.fields.labels import label_of
from collector.infer.fields.names import resembles
from collector.infer.parsed_page import ParsedPage
from collector.infer.rows.cells import are_cards, cells_of, header_of
from collector.infer.rows.layout import ROW_TAGS, Layout, layout_score, row_kind
from collector.infer.rows.matcher import RowMatcher, are_columns
from collector.infer.rows.outliers import STORY_LINK
from collector.infer.rows.sibling_groups import HEADINGS, find_group, text_after
from collector.infer.rows.similar_parts import chain_to
from collector.infer.simple_selectors import identifier
from collector.infer.value_matches import ValueMatch, ValueMatches

TITLES = f"{', '.join(HEADINGS)}, caption, legend, [colspan], [rowspan], [class*=title]"
MAX_HEADS = 24
MAX_PAIRS = 25  # more labelled values than this are a list, such as a glossary


def list_layouts(parsed: ParsedPage, matches: Sequence[ValueMatches]) -> list[Layout]:
    """The layouts in which the examples are one row of several, the best first."""
    ranked = []
    for layout in _candidates(parsed, matches):
        head = layout.head
        matcher = RowMatcher(head, [match.element for match in layout.inside.values()], parsed.regions)
        rows = matcher.find(parsed.document)
        layout.rows = list(filter(layout.group.starts_at, rows)) if layout.group else rows
        layout.probes = matcher.probes
        if _is_list(layout, parsed.document):
            is_boilerplate, depth = bool(parsed.regions.around(head)), len(list(head.ancestors))
            alike = sum(row_kind(row) == row_kind(head) for row in layout.rows)
            ranked.append(
                ((is_boilerplate, -layout_score(layout), bool(layout.above), -alike, depth), layout)
            )
    layouts = [layout for _, layout in sorted(ranked, key=lambda pair: pair[0])]
    return [layout for layout in layouts if not any(_is_section_of(layout, inner) for inner in layouts)]


def _is_section_of(outer: Layout, inner: Layout) -> bool:
    """Whether the supposed row holds a list whose one item has all the examples."""
    if inner.above or inner.penalty > outer.penalty or outer.head not in inner.head.ancestors:
        return False
    listed = inner.head.tag in ROW_TAGS and outer.head.tag not in ROW_TAGS
    has_parts = len({match.element for match in inner.inside.values()}) > 1
    held = sum(outer.head in row.ancestors for row in inner.rows)
    return _has_header(inner) or (listed and held > 1) or (has_parts and held > 2)


def _has_header(layout: Layout) -> bool:
    table = layout.head.closest("table") if layout.head.tag == "tr" and not layout.group else None
    return table is not None and bool(header_of(table))


def _candidates(parsed: ParsedPage, matches: Sequence[ValueMatches]) -> list[Layout]:
    """Layouts that cover every example: the best one for each path of tags and classes."""
    best: dict[tuple[object, ...], tuple[tuple[bool, float, int, bool], Layout]] = {}
    for head in _heads(matches):
        if layout := _layout_at(parsed, head, matches):
            place = (bool(layout.above), *_place(head))
            reach = layout.group.reach if layout.group else 0
            rank = bool(parsed.regions.around(head)), layout.penalty, reach, not _starts_with_example(layout)
            if place not in best or rank < best[place][0]:
                best[place] = rank, layout
    return [layout for _, layout in sorted(best.values(), key=lambda pair: pair[0])[:MAX_HEADS]]


def _place(element: Element) -> list[tuple[str, frozenset[str]]]:
    return [(step.tag, stable_classes(step)) for step in elements([element, *element.ancestors])]


def _starts_with_example(layout: Layout) -> bool:
    """Whether a row begins with an example, as with its own name and not a mention of another row."""
    start = fold(next(layout.head.stripped_strings, ""))
    return any(start == example.folded for example in layout.inside)


def _heads(matches: Sequence[ValueMatches]) -> Iterator[Element]:
    """Candidate rows: the matches' ancestors, and their earlier siblings that hold another example."""
    rarest = min(matches, key=lambda one: len(one.all))
    tried: set[Element] = set()
    starts = [*rarest.all[:2000], *(match for other in matches for match in other.all[:20])]
    for match in starts:
        for holder in elements([match.element, *match.element.ancestors]):
            if holder in tried or holder.tag in ("body", "head", "html"):
                break
            tried.add(holder)
            yield holder
            if not all(other.inside(holder) for other in matches):
                earlier = islice(elements(holder.previous_siblings), 4)
                yield from (head for head in earlier if any(other.inside(head) for other in matches))


def _layout_at(parsed: ParsedPage, head: Element, matches: Sequence[ValueMatches]) -> Layout | None:
    inside: dict[Example, ValueMatch] = {}
    for one in sorted(matches, key=lambda one: bool(one.example.numbers)):
        if match := one.inside(head):
            whole = (other for other in inside.values() if other.fit is not Fit.PART and not other.attribute)
            taken = not match.attribute and any(other.element == match.element for other in whole)
            inside[one.example] = one.another(head, match) if taken else match
    rest = [one for one in matches if one.example not in inside]
    if head.tag in ("td", "th") and (rest or not are_cards(list(elements(head.parent or ())))):
        return None
    group, beside = find_group(head, rest)
    trailing = tuple(one.example for one in rest if inside and one.example.fit(text_after(head)) is not None)
    above = {}
    for one in rest:
        if one.example not in beside and one.example not in trailing:
            if not (match := _heading_before(parsed, head, one)):
                return None
            above[one.example] = match
    return Layout(head, inside, beside, above, group, trailing) if inside else None


def _heading_before(parsed: ParsedPage, head: Element, one: ValueMatches) -> ValueMatch | None:
    for match in one.all[:5]:
        title = match.element.closest(TITLES)
        if title and title not in head.ancestors and match.attribute is None:
            section = (title.closest("tr, table, header") or title).parent
            if section and section in head.ancestors and parsed.precedes(title, head):
                return match
    return None


def _is_list(layout: Layout, document: Document) -> bool:
    own = layout.inside | layout.beside
    least = 1 if _has_header(layout) and not layout.above else 2
    if len(layout.rows) < least or (len(own) == 1 and are_columns(layout.rows)):
        return False
    if _is_in_inner_row(layout) or (layout.above and not _is_under_headings(layout, document)):
        return False
    if any(_is_page_title(match.element, layout, document) for match in own.values()):
        return False
    return len(own) > 1 or not _is_labelled_value(layout, *next(iter(own.items())))


def _is_page_title(element: Element, layout: Layout, document: Document) -> bool:
    """Whether an element is in the page's only `h1`, and that is not the link of a list's lead story."""
    title = element.closest("h1")
    if title is None or len(document.select("h1")) > 1:
        return False
    return not (title.select_one("a[href]") and all(row.select_one(STORY_LINK) for row in layout.rows))


def _is_in_inner_row(layout: Layout) -> bool:
    """Where rows nest, as replies do, the example's row is the innermost."""
    rows = set(layout.rows)
    between = (step for one in layout.inside.values() for step in chain_to(layout.head, one.element)[:-1])
    return not rows.isdisjoint(between)


def _is_under_headings(layout: Layout, document: Document) -> bool:
    """Whether the rows are most of what their sections hold, and not a few details of a card."""
    head = layout.head
    has_parts = head.select_one("*") and (name_classes(head) or len(layout.inside) > 1)
    if head.tag not in ROW_TAGS and not layout.group and not has_parts:
        return False
    title = next(iter(layout.above.values())).element
    alike = [other for other in document.select(identifier(title.tag)) if _place(other) == _place(title)]
    is_link = len(alike) > 3 and title.matches("a[href]:not([href^='#'])")
    spans_cells = title.closest("[rowspan], [colspan]")
    if len(alike) >= (0.3 if is_link else 0.7) * len(layout.rows) and not spans_cells:
        return False  # each has a heading of its own, which is then a part of the row
    if len(layout.inside | layout.beside) > 1:
        return True
    units = {re.sub(r"[\d.,]+|s$", "", fold(row.text)) for row in layout.rows}
    if len(alike) > 2 and "" not in units and len(units) * 2 <= len(layout.rows):
        return False  # "2 beds" and "1 bath" under each heading are the facts of a card
    section = next(ancestor for ancestor in head.ancestors if ancestor in title.ancestors)
    size = sum(len(fold(row.text)) for row in layout.rows if section in row.ancestors)
    return not title.closest("h1") and (head.tag == "tr" or size > 0.6 * len(fold(section.text)))


def _is_labelled_value(layout: Layout, example: Example, match: ValueMatch) -> bool:
    """Whether the one value is a detail of the page, and the supposed rows are its other details."""
    label = label_of(match.element, example)
    head = layout.head
    if label is None or not (label.holder == head or head in label.holder.ancestors or head.tag == "dd"):
        return False
    table = head.closest("table") if head.tag == "tr" else None
    if table and (header_of(table) or len(cells_of(head)) > 2):
        return False
    pairs = sum(row.parent == head.parent for row in layout.rows)
    repeated = sum(label.text in row.text for row in layout.rows[:20]) > 0.6 * len(layout.rows[:20])
    return not repeated and (resembles(example.name, label.text) or (label.sure and pairs <= MAX_PAIRS))
