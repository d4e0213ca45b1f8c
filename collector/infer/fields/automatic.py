"""Chooses and names a row's fields when no example is given."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from turbohtml import Element, Text

from collector.extract.formats.html import NON_TEXT_TAGS, text_of
from collector.extract.formats.trees import elements
from collector.infer.class_names import classes_of, module_stem, name_classes, stable_classes
from collector.infer.examples import Example, Fit
from collector.infer.fields.labels import label_of
from collector.infer.fields.names import USUAL_NAMES, field_name, words_of
from collector.infer.fields.numbers import BARE, NUMBER, is_quantity
from collector.infer.fields.prices import PRICE, is_struck
from collector.infer.rows.cells import cells_of, header_of
from collector.infer.rows.sibling_groups import HEADINGS
from collector.infer.rows.similar_parts import has_part, probe_for
from collector.infer.value_matches import ValueMatch

TAG_NAMES = dict.fromkeys(HEADINGS, "title") | {"time": "date", "dt": "term", "dd": "definition"}
LINK = "a[href]:not([href^='#'])"
NO_VALUE = NON_TEXT_TAGS | {"pre", "button", "select", "svg", "noscript", "label"}
MAX_FIELDS = 12

Part = tuple[str, ValueMatch]  # a name for a field, and where it is


def parts_of(head: Element, group: Sequence[Element]) -> Iterator[Part]:
    if head.tag == "tr":
        header = header_of(head.closest("table") or head)
        cells = cells_of(head)
        if len(header) != len(cells):
            header = tuple(part_name(cell, f"column {n + 1}") for n, cell in enumerate(cells))
        holders = [(name, cell) for name, cell in zip(header, cells, strict=True) if text_of(cell)]
    else:
        others = [row.text for row in group[:12]]
        current = (one for one in _text_holders(head, others) if not is_struck(one, head))
        varying = _first_of_each_kind(one for one in current if not _is_filler(one.text, others))
        holders = [(part_name(one), one) for one in varying if _is_usual(head, one, group)]
        if holders and holders[0][0] == "text" and not any(name in ("title", "name") for name, _ in holders):
            holders[0] = "title", holders[0][1]
    yield from ((name, ValueMatch(holder, Fit.WHOLE)) for name, holder in holders)
    title_link = head.select_one(f":is(h1, h2, h3, h4, [class*=title]) {LINK}")
    if link := head if head.matches("a[href]") else title_link or head.select_one(LINK):
        yield "url", ValueMatch(link, Fit.WHOLE, "href", is_url=True)
    if head.tag == "tr":
        links = ((name, cell.select_one(LINK)) for name, cell in zip(header, cells, strict=True))
        others_links = (
            (name, one) for name, one in links if one and link and one.attr("href") != link.attr("href")
        )
        yield from (
            (f"{name} url", ValueMatch(one, Fit.WHOLE, "href", is_url=True)) for name, one in others_links
        )
    image = head.select_one("img[src], img[data-src]")
    if image and not all(image.html in row.html for row in group[-3:]):
        attribute = "data-src" if image.attr("data-src") else "src"
        yield "image", ValueMatch(image, Fit.WHOLE, attribute, is_url=True)


def _text_holders(element: Element, others: list[str]) -> Iterator[Element]:
    """The outermost elements that have text of their own, other than words that every row has."""
    if element.tag in NO_VALUE:
        return
    own = [node.data for node in element if isinstance(node, Text) and re.search(r"\w", node.data)]
    says_more = not all(_is_filler(text, others) for text in own) or not element.select_one("*")
    if (own and says_more) or (element.tag in (*HEADINGS, "dt", "code") and element.text.strip()):
        if not text_of(element).endswith(":"):
            yield element
        if not element.select_one("p, div, h1, h2, h3, h4, [class*=price]"):
            return
    for child in elements(element):
        yield from _text_holders(child, others)


def _is_usual(head: Element, part: Element, group: Sequence[Element]) -> bool:
    probe, rows = probe_for(head, part), group[:30]
    return sum(has_part(row, probe) for row in rows) * 4 >= len(rows)


def _is_filler(text: str, others: list[str]) -> bool:
    return len(others) > 2 and not re.search(r"\d", text) and all(text.strip() in other for other in others)


def _first_of_each_kind(holders: Iterator[Element]) -> list[Element]:
    kept: dict[object, Element] = {}
    for holder in islice(holders, 60):
        is_nested_or_long = holder.closest("li li, dd dd") or len(holder.text) > 80
        repeats = name_classes(holder) or holder.tag == "a" or is_nested_or_long
        kept.setdefault((holder.tag, stable_classes(holder)) if repeats else holder, holder)
    return list(kept.values())


def part_name(element: Element, otherwise: str | None = None) -> str:
    text = text_of(element)
    if (label := label_of(element)) and label.sure and element.parent and element.tag != "dd":
        return label.text
    near = [element, *(one for one in islice(elements(element.ancestors), 1) if text_of(one) == text)]
    given = [name for one in near if (name := one.attr("itemprop") or TAG_NAMES.get(one.tag))]
    names = [
        module_stem(name) or name for one in near for name in classes_of(one) if name in name_classes(one)
    ]
    words = [word for name in names for word in reversed(words_of(name))]
    usual = [word for word in words if word in USUAL_NAMES.split()]
    if found := [*given, *usual, *(word for word in words if word not in ("url", "link"))]:
        return found[0]
    if PRICE.fullmatch(text):
        return "price"
    return otherwise or ("title" if element.tag == "a" else "description" if len(text) > 60 else "text")


def as_examples(parts: Sequence[Part], locale: str | None) -> dict[Example, ValueMatch]:
    examples: dict[Example, ValueMatch] = {}
    for hint, match in parts:
        element = match.element
        text = element.attr(match.attribute) if match.attribute else text_of(element)
        examples[example_of(field_name(hint, {one.name for one in examples}), text or "?", locale)] = match
    return examples


def example_of(name: str, text: str, locale: str | None) -> Example:
    if (PRICE.fullmatch(text) or BARE.fullmatch(text)) and is_quantity(text):
        return Example(name, NUMBER.findall(text)[0], locale=locale)
    return Example(name, text, typed=False, locale=locale)
