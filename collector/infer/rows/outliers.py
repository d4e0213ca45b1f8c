"""Removes the elements that resemble a row one by one, but are outliers in the list as a whole."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice, takewhile

from turbohtml import Element, Node

from collector.extract.formats.trees import elements
from collector.infer.class_names import name_classes, stable_classes
from collector.infer.examples import fold
from collector.infer.rows.regions import advert_badge
from collector.infer.rows.similar_parts import ANY_HEADING, chain_to, has_part, same_text

STORY_LINK = f":is({ANY_HEADING}) a[href]:not([href^='#']), a[href] :is({ANY_HEADING})"
MIN_EVIDENCE = 8  # rows that must all have a feature for it to be required


def without_layers(row: Element, related: list[Element]) -> list[Element]:
    """Drop wrappers and parts of rows that are structured like rows. Nested replies stay."""
    names = name_classes(row)
    identical = {other for other in related if stable_classes(other) == stable_classes(row)}
    holders = {holder for twin in identical for holder in twin.ancestors}

    def is_layer(other: Element) -> bool:
        theirs = name_classes(other)
        nested = other in holders or not identical.isdisjoint(other.ancestors)
        return nested and not (names & theirs and (names <= theirs or theirs <= names))

    layers = {stable_classes(one) for one in related if names and one not in identical and is_layer(one)}
    return [other for other in related if stable_classes(other) not in layers]


def without_outliers(row: Element, rows: list[Element], probes: Sequence[str]) -> list[Element]:
    rows = _without_sections(row, _without_other_lists(row, _without_wrappers(row, rows, probes), probes))
    return _without_copy(row, without_header(row, _without_adverts(row, rows)))


def _without_wrappers(row: Element, rows: list[Element], probes: Sequence[str]) -> list[Element]:
    """Drop what has every part only by holding other rows. A comment above its replies has its own."""
    listed = set(rows)

    def is_in_inner_row(outer: Element, probe: str) -> bool:
        part = outer.select_one(probe)
        return part is None or not listed.isdisjoint(chain_to(outer, part))

    holders = listed & {holder for other in rows for holder in other.ancestors}
    wrappers = {one for one in holders if all(probe and is_in_inner_row(one, probe) for probe in probes)}
    return [other for other in rows if other == row or other not in wrappers]


def _without_other_lists(row: Element, rows: list[Element], probes: Sequence[str]) -> list[Element]:
    """Drop the lists that lack what every row in the example's list has."""
    lists: dict[Node | None, list[Element]] = defaultdict(list)
    for other in rows:
        lists[other.parent].append(other)
    own = lists.pop(row.parent)
    if not lists:
        return rows
    signs: list[Callable[[Element], bool]] = [partial(has_part, probe=probe) for probe in probes]
    signs = [sign for sign in [*signs, _is_only_link] if len(own) >= MIN_EVIDENCE and all(map(sign, own))]
    lacking = {parent for parent, some in lists.items() if not all(any(map(sign, some)) for sign in signs)}
    return [other for other in rows if other.parent not in lacking]


def _without_copy(row: Element, rows: list[Element]) -> list[Element]:
    """Drop the second copy of a list that the page has once for wide screens and once for small ones."""
    one, other = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    if len(one) < 3 or len(one) != len(other) or one[-1].parent == other[0].parent:
        return rows
    if same_text(one[0], one[1]) or not all(map(same_text, one, other)):
        return rows
    return one if row in one else other


def _without_sections(row: Element, rows: list[Element]) -> list[Element]:
    """Drop section headings between the rows. A lead story comes first or is a link, and stays."""
    level = heading_level(row)
    higher = [one for one in rows if 0 < heading_level(one) < level and not one.select_one(STORY_LINK)]
    if higher == rows[: len(higher)]:
        return rows
    sections = set(higher)
    return [other for other in rows if other not in sections]


def _without_adverts(row: Element, rows: list[Element]) -> list[Element]:
    """Drop the rows that have an advert's badge, on themselves or on the card around them."""
    counts = Counter(holder for other in rows for holder in islice(other.ancestors, 4))

    def is_advert(other: Element) -> bool:
        own = takewhile(lambda holder: counts[holder] == 1, islice(elements(other.ancestors), 3))
        return any(map(advert_badge, [other, *own]))

    return rows if is_advert(row) else [other for other in rows if not is_advert(other)]


def without_header(row: Element, rows: list[Element]) -> list[Element]:
    """Drop the header row of a table built from other elements: words only, above numbers."""
    first, *rest = rows
    if first == row or len(rest) < 2 or first.select_one("img, h2, h3, h4") or _has_digits(first):
        return rows
    set_off = stable_classes(first) not in map(stable_classes, rest) and not first.select_one("a")
    above_figures = len(list(first.stripped_strings)) > 1 and all(map(_has_digits, rest[:20]))
    return rest if first.select_one("[role=columnheader]") or (set_off and above_figures) else rows


def heading_level(row: Element) -> int:
    heading = row.select_one(ANY_HEADING)
    return int(heading.tag[1]) if heading else 0


def _has_digits(row: Element) -> bool:
    return bool(re.search(r"\d", row.text))


def _is_only_link(row: Element) -> bool:
    """Whether a row is just a link, apart from a short note or a nested list of links."""
    link = row.select_one("a[href]")
    if link is None:
        return False
    return len(fold(row.text)) < len(fold(link.text)) + 20 or row.select_one("li a, dt a") is not None
