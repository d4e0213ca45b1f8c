"""Checks on the rows of an HTML list, given the records that they make.

Markup alone cannot tell a neighbouring list from a further section of the same one. Its values can: they lack
a field that the examples' list always has, give it another shape, or only repeat that list. So can its links.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from turbohtml import Element

from collector.extract.formats.html import select_elements, text_of
from collector.extract.formats.trees import elements
from collector.extract.selectors.css import compile_css
from collector.infer.checks.columns import is_empty, shape_of, usual_shape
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
from collector.infer.rows.sections import link_pattern
from collector.infer.rows.similar_parts import has_part
from collector.infer.simple_selectors import identifier
from collector.infer.value_matches import PART_APART_PENALTY
from collector.model import Record
from collector.text import counted

MIN_OWN_ROWS = 3  # fewer say nothing about what a list's rows always have
MAX_PATHS = 200


def selected_rows(parsed: ParsedPage, layout: Layout, proposal: Proposal) -> list[Element]:
    """The rows that the spider takes, which differ from the layout's where no selector fits those exactly."""
    css = (proposal.each or {}).get("css")
    return select_elements(parsed.document, css) if css else layout.rows


def rows_of_other_lists(parsed: ParsedPage, layout: Layout, proposal: Proposal) -> set[Element]:
    rows = selected_rows(parsed, layout, proposal)
    groups = _other_kinds(layout.head, rows)
    records = parsed.page.records(proposal) if groups and "css" in (proposal.each or {}) else []
    if len(records) != len(rows):
        return set()
    by_row = dict(zip(rows, records, strict=True))
    others = {row for group in groups for row in group}
    own = [record for row, record in by_row.items() if row not in others]
    if len(own) < MIN_OWN_ROWS:
        return set()
    # A list's lead story often has other markup, and lacks a date or a summary.
    groups = [group for group in groups if group != rows[:1] or group[0].parent != layout.head.parent]
    own_links = _link_patterns([row for row in rows if row not in others])

    def is_apart(group: list[Element]) -> bool:
        is_other_row = name_classes(group[0]) and name_classes(group[0]).isdisjoint(name_classes(layout.head))
        links = _link_patterns(group)
        leads_elsewhere = is_other_row and links and own_links and links.isdisjoint(own_links)
        return bool(leads_elsewhere) or _are_apart(own, [by_row[row] for row in group])

    return {row for group in filter(is_apart, groups) for row in group}


def _link_patterns(rows: Sequence[Element]) -> set[str]:
    return {link_pattern(link) for row in rows if (link := row.select_one("a[href]"))}


def _other_kinds(head: Element, rows: Sequence[Element]) -> list[list[Element]]:
    """The rows that are marked as another kind than the head, or stand in a list that is, by kind."""
    names, list_names = row_kind(head)
    groups: dict[object, list[Element]] = defaultdict(list)
    for row in rows:
        own, own_list = row_kind(row)
        is_other_row = names and own and not names & own
        is_other_list = own_list != list_names and not own_list & list_names
        if is_other_row or is_other_list:
            groups[own, own_list].append(row)
    return list(groups.values())


def _are_apart(own: list[Record], others: list[Record]) -> bool:
    if len(others) < len(own) and all(record in own for record in others):
        return True
    for name in own[0]:
        ours, theirs = ([record[name] for record in some] for some in (own, others))
        if not any(map(is_empty, ours)) and all(map(is_empty, theirs)) and len(others) < len(own):
            return True
        shape = usual_shape(ours)
        if shape and len(others) > 1 and all(shape_of(value) not in ("", shape) for value in theirs):
            return True
    return False


def row_doubts(
    parsed: ParsedPage, layout: Layout, proposal: Proposal, known: set[Element]
) -> Iterator[Doubt]:
    """`known` are the rows that the user has brought in or left out, which are not in doubt."""
    rows = selected_rows(parsed, layout, proposal)
    if left_out := [row for row in _left_out(parsed, layout, rows) if row not in known]:
        message = f"Left out: {counted(len(left_out), 'item')} much like the rows."
        yield _about(DoubtKind.ROWS_LEFT_OUT, message, left_out)
    groups = [group for group in _other_kinds(layout.head, rows) if known.isdisjoint(group)]
    marked = {row for group in groups for row in group} | set(rows) - set(layout.rows)
    if unlike := [row for row in rows if row in marked]:
        message = f"Taken too: {counted(len(unlike), 'row')} in other markup or another part of the page."
        yield _about(DoubtKind.UNLIKE_ROWS, message, unlike)
    yield from _several_values(parsed, proposal, rows)


def other_list_doubt(layout: Layout, layouts: Sequence[Layout]) -> Iterator[Doubt]:
    """The examples are also a row of another long list, elsewhere in the page."""
    near = {one for row in layout.rows for one in (row, *row.ancestors)}
    rows = set(layout.rows)
    for other in layouts:
        is_elsewhere = near.isdisjoint(other.rows) and rows.isdisjoint(other.head.ancestors)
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
            if not is_aside and _is_data(other) and all(has_part(other, probe) for probe in layout.probes):
                yield other


def _is_marked_like(head: Element, other: Element) -> bool:
    if head.tag == "tr":
        ours, theirs = (set(header_of(row.closest("table") or row)) - {""} for row in (head, other))
        if len(ours & theirs) * 2 >= len(ours) > 0:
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
