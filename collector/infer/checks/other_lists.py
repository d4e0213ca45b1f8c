"""Tells a neighbouring list from a further section of the examples' list.

Markup alone cannot. The records can: those of another list lack a field that the examples' list always has,
give it another shape, link to another kind of address, or only repeat that list.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from turbohtml import Element

from collector.extract.formats.trees import elements
from collector.infer.checks.columns import is_empty, shape_of, usual_shape
from collector.infer.class_names import name_classes, stable_classes
from collector.infer.rows.matcher import ALIKE, similarity
from collector.infer.rows.sections import link_pattern
from collector.model import Record

MIN_OWN_ROWS = 3  # fewer say nothing about what a list's rows always have


@dataclass(frozen=True)
class RowGroup:
    """Rows that are marked otherwise than the examples' row, or stand in another place."""

    rows: list[Element]
    is_other_kind: bool  # the rows' own classes differ
    is_other_list: bool  # the classes of the element that holds them differ
    is_elsewhere: bool  # the tags above them differ

    @property
    def stands_out(self) -> bool:
        return self.is_other_kind or self.is_other_list or self.is_elsewhere


def other_groups(head: Element, rows: Sequence[Element]) -> list[RowGroup]:
    held = Counter(holder for row in rows for holder in row.ancestors)

    def list_of(row: Element) -> Element:
        return next((holder for holder in elements(row.ancestors) if held[holder] > 1), row)

    names, own_list = name_classes(head), list_of(head)
    groups: dict[tuple[frozenset[str], Element], list[Element]] = defaultdict(list)
    for row in rows:
        groups[name_classes(row) if names.isdisjoint(name_classes(row)) else names, list_of(row)].append(row)
    found = []
    for (kind, holder), some in groups.items():
        ours, theirs = name_classes(own_list), name_classes(holder)
        is_other_kind = bool(names and kind) and kind != names
        is_other_list = ours != theirs and ours.isdisjoint(theirs) and holder not in own_list.ancestors
        is_elsewhere = _tags_above(some[0]) != _tags_above(head) and not names & kind
        group = RowGroup(some, is_other_kind, is_other_list, is_elsewhere)
        if group.stands_out or _place(holder) != _place(own_list):
            found.append(group)
    return found


def rows_of_other_lists(
    head: Element, groups: Sequence[RowGroup], records: dict[Element, Record]
) -> set[Element]:
    others = {row for group in groups for row in group.rows}
    own_rows = [row for row in records if row not in others]
    if len(own_rows) < MIN_OWN_ROWS:
        return set()
    own, own_links = [records[row] for row in own_rows], _link_patterns(own_rows)

    def is_apart(group: RowGroup) -> bool:
        theirs, links = [records[row] for row in group.rows], _link_patterns(group.rows)
        if group.rows == [next(iter(records))] and group.rows[0].parent == head.parent:
            return False  # a lead story often has other markup, and lacks a date or a summary
        if group.is_other_kind and links and own_links and links.isdisjoint(own_links):
            return True
        is_built_otherwise = group.is_other_list or similarity(head, group.rows[0]) < ALIKE
        is_shorter = len(theirs) < len(own)
        return (
            _has_other_shape(own, theirs)
            or (is_shorter and is_built_otherwise and _lacks_field(own, theirs))
            or (is_shorter and group.stands_out and all(record in own for record in theirs))
        )

    return {row for group in filter(is_apart, groups) for row in group.rows}


def _lacks_field(own: list[Record], others: list[Record]) -> bool:
    always = (name for name in own[0] if not any(is_empty(record[name]) for record in own))
    return any(all(is_empty(record[name]) for record in others) for name in always)


def _has_other_shape(own: list[Record], others: list[Record]) -> bool:
    for name in own[0] if len(others) > 1 else ():
        column = [record[name] for record in own]
        known = {"", *map(shape_of, column)}
        if usual_shape(column) and all(shape_of(record[name]) not in known for record in others):
            return True
    return False


def _link_patterns(rows: Sequence[Element]) -> set[str]:
    return {link_pattern(link) for row in rows if (link := row.select_one("a[href]"))}


def _tags_above(row: Element) -> list[str]:
    return [holder.tag for holder in elements(row.ancestors)]


def _place(holder: Element) -> list[tuple[str, frozenset[str], str]]:
    steps = elements([holder, *holder.ancestors])
    return [(step.tag, stable_classes(step), re.sub(r"\d+", "", step.attr("id") or "")) for step in steps]
