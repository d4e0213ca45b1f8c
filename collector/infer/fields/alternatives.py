"""Further selectors for a field, for the rows that hold its value in other markup than the example's row."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

from turbohtml import Element, Text

from collector.extract.formats.html import BLOCKS, normalize_space, text_of
from collector.extract.formats.trees import elements
from collector.infer.class_names import classes_of, name_classes
from collector.infer.fields.cleaning import literal
from collector.infer.fields.prices import PRICE, current_prices, is_struck, struck_text
from collector.infer.fields.selectors import FieldCandidate, FieldSearch
from collector.infer.rows.similar_parts import chain_to
from collector.infer.simple_selectors import identifier

MIN_PARAGRAPH = 80  # characters
MAX_MODELS = 10  # rows from which a further selector is tried

Way = Callable[[Element], list[Element]]  # of finding the value in a row


def sale_price(search: FieldSearch, choice: FieldCandidate) -> FieldCandidate | None:
    """A selector to try first, where the chosen one reads the old price of a row that is on sale."""
    if not PRICE.search(text_of(choice.target)) or is_struck(choice.target, search.row):
        return None
    picks = {row: pick for row, pick in zip(search.rows, choice.picks, strict=True) if pick}
    on_sale = [row for row, pick in picks.items() if is_struck(pick, row) or struck_text(pick)]
    for row in on_sale[:MAX_MODELS]:
        for price in current_prices(row)[:1]:
            other = FieldSearch(row, price, on_sale, search.example)
            agrees = partial(_agrees, other, {row: pick for row, pick in picks.items() if row not in on_sale})
            if (found := other.best(agrees)) and found.score > 0:
                return found
    return None


def _agrees(search: FieldSearch, picks: dict[Element, Element], css: str) -> bool:
    """Whether a selector leaves these rows' values as they are."""
    found = ((next(search.find(row, css), None), pick) for row, pick in picks.items())
    return all(other is None or text_of(other) == text_of(pick) for other, pick in found)


def fallback(search: FieldSearch, choice: FieldCandidate) -> FieldCandidate | None:
    """A selector for the rows in which the chosen one finds nothing."""
    empty = _empty_rows(search, choice)
    ways: list[Way] = [partial(_same_named, search), current_prices, partial(_same_place, search)]
    ways.append(partial(_same_paragraph, search))
    ways = [way for way in ways if empty and way(search.row) == [search.target]]
    for way, row in product(ways, empty[:MAX_MODELS]):
        if len(found := way(row)) == 1:
            other = FieldSearch(row, found[0], empty, search.example).best()
            return other if other and other.score > 0 else None
    return None


def unlinked(search: FieldSearch, choice: FieldCandidate) -> dict[str, str] | None:
    """Steps for the rows in which a value that ends a phrase, as in "by <a>Ann</a>", is bare text."""
    target, empty = choice.target, _empty_rows(search, choice)
    words = _words_before(target)
    if target.tag != "a" or not empty or not words or not isinstance(target.parent, Element):
        return None
    if not text_of(target.parent).endswith(text_of(target)) or not re.search(r"[^\W\d]", words[-1]):
        return None
    holder = FieldSearch(search.row, target.parent, search.rows, search.example).best()
    regex = rf"(?<!\S){literal(words[-1])} (.+)"
    found = (next(search.find(row, holder.css), None) for row in empty) if holder else ()
    if holder and any(one and not one.select_one("a") and re.search(regex, text_of(one)) for one in found):
        return {"css": holder.css, "regex": regex}
    return None


def _empty_rows(search: FieldSearch, choice: FieldCandidate) -> list[Element]:
    return [row for row, pick in zip(search.rows, choice.picks, strict=True) if pick is None]


def _same_named(search: FieldSearch, row: Element) -> list[Element]:
    chain = chain_to(search.row, search.target)
    named = next((step for step in chain[::-1][:2] if name_classes(step)), None)
    names = [name for name in classes_of(named) if name in name_classes(named)] if named else []
    below = "" if named == search.target else f" {identifier(search.target.tag)}"
    found = (row.select(f".{identifier(name)}{below}") for name in names)
    return next(filter(None, ([one for one in some if not is_struck(one, row)] for some in found)), [])


def _same_place(search: FieldSearch, row: Element) -> list[Element]:
    """The element that stands where the target does, if it differs only in whether it is a link."""
    target = search.target
    *above, _ = chain_to(search.row, target) or [target]
    if target.tag in BLOCKS or (above or [target])[0].parent != search.row:
        return []
    place = list(elements(target.parent or ())).index(target)

    def is_counterpart(other: Element) -> bool:
        is_variant = other == target or ("a" in (target.tag, other.tag) and other.tag not in BLOCKS)
        is_named_otherwise = name_classes(other) and name_classes(target)
        same_words = _words_before(other)[-1:] == _words_before(target)[-1:]
        return bool(is_variant and same_words and other.text.strip()) and (
            other == target or not is_named_otherwise
        )

    children = (list(elements(holder)) for holder in _along(row, above))
    size = len(list(elements(target.parent or ())))
    return [some[place] for some in children if len(some) == size and is_counterpart(some[place])]


def _same_paragraph(search: FieldSearch, row: Element) -> list[Element]:
    """For a summary that only some rows wrap: the paragraphs in the nearest named part of both rows."""
    if search.target.tag != "p" or len(text_of(search.target)) < MIN_PARAGRAPH:
        return []
    for holder in chain_to(search.row, search.target)[-2::-1]:
        for name in sorted(name_classes(holder))[:1]:
            if found := row.select(f".{identifier(name)} p"):
                return [one for one in found if name_classes(one) == name_classes(search.target)]
    return []


def _along(row: Element, path: list[Element]) -> Iterator[Element]:
    """The elements that are reached from a row by the same tags and classes as a path in another row."""
    if not path:
        yield row
        return
    for child in elements(row):
        if child.tag == path[0].tag and name_classes(child) == name_classes(path[0]):
            yield from _along(child, path[1:])


def _words_before(element: Element) -> list[str]:
    before = next(iter(element.previous_siblings), None)
    return normalize_space(before.data).split() if isinstance(before, Text) else []
