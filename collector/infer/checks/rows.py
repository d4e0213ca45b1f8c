"""Doubts about the rows of an HTML list: those left out, those unlike the rest, and another list."""

from collections import Counter
from collections.abc import Iterator, Sequence

from turbohtml import Element

from collector.extract.formats.html import select_elements, text_of
from collector.extract.formats.trees import elements
from collector.extract.selectors.css import compile_css
from collector.infer.checks.other_lists import other_groups
from collector.infer.class_names import name_classes
from collector.infer.doubts import MAX_SAMPLES, Doubt, DoubtKind
from collector.infer.element_paths import path_of
from collector.infer.examples import fold
from collector.infer.fields.prices import PRICE, is_struck
from collector.infer.parsed_page import ParsedPage
from collector.infer.proposal import Proposal
from collector.infer.rows.cells import cells_of, header_of
from collector.infer.rows.layout import Layout, row_kind
from collector.infer.rows.regions import advert_badge
from collector.infer.rows.similar_parts import has_part
from collector.infer.simple_selectors import identifier
from collector.infer.value_matches import PART_APART_PENALTY
from collector.text import counted

MAX_PATHS = 200


def selected_rows(parsed: ParsedPage, layout: Layout, proposal: Proposal) -> list[Element]:
    """The rows that the spider takes, which differ from the layout's where no selector fits those exactly."""
    css = (proposal.each or {}).get("css")
    return select_elements(parsed.document, css) if css else layout.rows


def row_doubts(
    parsed: ParsedPage, layout: Layout, proposal: Proposal, known: set[Element]
) -> Iterator[Doubt]:
    """`known` are the rows that the user has brought in or left out, which are not in doubt."""
    rows = selected_rows(parsed, layout, proposal)
    if left_out := [row for row in _left_out(parsed, layout, rows) if row not in known]:
        message = f"Left out: {counted(len(left_out), 'item')} much like the rows."
        yield _about(DoubtKind.ROWS_LEFT_OUT, message, left_out)
    groups = [one for one in other_groups(layout.head, rows) if one.stands_out and known.isdisjoint(one.rows)]
    groups = groups if "css" in (proposal.each or {}) else []  # tables with one header are one list
    marked = {row for group in groups for row in group.rows} | set(rows) - set(layout.rows)
    if unlike := [row for row in rows if row in marked]:
        message = f"Taken too: {counted(len(unlike), 'row')} in other markup or another part of the page."
        yield _about(DoubtKind.UNLIKE_ROWS, message, unlike)
    yield from _several_values(parsed, proposal, rows)


def other_list_doubt(layout: Layout, layouts: Sequence[Layout]) -> Iterator[Doubt]:
    """The examples are also a row of another long list, elsewhere in the page."""
    near = {one for row in layout.rows for one in (row, *row.ancestors)}
    rows = set(layout.rows)
    for other in layouts:
        is_apart = near.isdisjoint(other.rows) and rows.isdisjoint(other.head.ancestors)
        # One of the same length is a table of contents or a copy, and gives the same records.
        is_elsewhere = is_apart and other.head.parent != layout.head.parent and len(other.rows) != len(rows)
        if (
            is_elsewhere
            and len(other.rows) * 2 > len(rows)
            and other.penalty <= layout.penalty + PART_APART_PENALTY
        ):
            message = f"The examples are also in another list, of {counted(len(other.rows), 'row')}."
            yield _about(DoubtKind.OTHER_LIST, message, other.rows)
            return


def _about(kind: DoubtKind, message: str, rows: Sequence[Element], field: str | None = None) -> Doubt:
    samples = tuple(map(_title, rows[:MAX_SAMPLES]))
    return Doubt(kind, message, field, samples, elements=tuple(map(path_of, rows[:MAX_PATHS])))


def _title(row: Element) -> str:
    heading = row.select_one("h1, h2, h3, h4")
    return (heading and text_of(heading)) or text_of(row)[:200]


def _left_out(parsed: ParsedPage, layout: Layout, rows: list[Element]) -> Iterator[Element]:
    """What has a row's parts, and stands among the rows or is marked as they are, but is not taken."""
    head, taken = layout.head, set(rows)
    holders = {holder for row in rows for holder in row.ancestors}
    parents = {row.parent for row in rows}
    texts = {fold(row.text) for row in rows}
    listed = set(layout.rows)
    for other in parsed.document.select(identifier(head.tag)):
        if other in taken or other in holders or fold(other.text) in texts or not other.text.strip():
            continue
        if other in listed:
            yield other
        elif layout.group and not layout.group.starts_at(other):
            continue
        elif (other.parent in parents or _is_marked_like(head, other)) and taken.isdisjoint(other.ancestors):
            is_aside = parsed.regions.around(other) - parsed.regions.around(head) or advert_badge(other)
            enough = any if name_classes(head) & name_classes(other) else all
            if not is_aside and _is_data(other) and enough(has_part(other, probe) for probe in layout.probes):
                yield other


def _is_marked_like(head: Element, other: Element) -> bool:
    if head.tag == "tr":
        ours, theirs = (set(header_of(row.closest("table") or row)) - {""} for row in (head, other))
        tables = [row.closest("table") or row for row in (head, other)]
        is_twin = len(ours) == len(theirs) and tables[0].parent == tables[1].parent
        if ours and (is_twin or len(ours & theirs) * 2 >= len(ours)):
            return True
    (names, list_names), (own, own_list) = row_kind(head), row_kind(other)
    same_parts = _outline(head) == _outline(other) and len(_outline(head)) > 1
    return bool(names & own or list_names & own_list) or (same_parts and head.tag != "tr")


def _outline(row: Element) -> list[tuple[str, frozenset[str]]]:
    return [(child.tag, name_classes(child)) for child in elements(row)]


def _is_data(row: Element) -> bool:
    """False for a table's header, and for a row that is one cell across it."""
    if row.tag != "tr":
        return True
    cells = cells_of(row)
    is_header = tuple(map(text_of, cells)) == header_of(row.closest("table") or row)
    return len(cells) > 1 and not is_header and bool(row.select_one("td")) and not row.closest("thead, tfoot")


def _several_values(parsed: ParsedPage, proposal: Proposal, rows: list[Element]) -> Iterator[Doubt]:
    """A few rows show a second price where most show one, and nothing says which is to pay."""
    for name, alternatives in proposal.fields.items() if list(proposal.each or ()) == ["css"] else ():
        css = alternatives[0].get("css")
        if len(alternatives) > 1 or not css or alternatives[0].keys() & {"attr", "all"}:
            continue
        counts = {}
        for row in rows[:MAX_PATHS]:
            found = (one for one in compile_css(css).elements(row, parsed.memo) if PRICE.search(one.text))
            counts[row] = len({text_of(one) for one in found if not is_struck(one, row)})
        several = [row for row, count in counts.items() if count > 1]
        if several and Counter(counts.values())[1] > len(several):
            message = f"{name} has several values in {counted(len(several), 'row')}, and the first is read."
            yield _about(DoubtKind.SEVERAL_VALUES, message, several, name)
