"""The simple selectors that match an element, each with a cost: the lower, the likelier a person wrote it."""

import re
from collections.abc import Iterator
from string import punctuation
from typing import NamedTuple

from turbohtml import Element

from collector.extract.formats.trees import elements
from collector.infer.class_names import ClassKind, class_kind, classes_of, is_generated, module_stem
from collector.infer.fields.names import USUAL_NAMES, resembles

CLASS_COSTS = {
    ClassKind.NAME: 1.0,
    ClassKind.MODULE: 1.5,
    ClassKind.UTILITY: 4.0,
    ClassKind.STATE: 4.5,
    ClassKind.GENERATED: 7.0,
}
NAMING_ATTRIBUTES = """
    itemprop itemtype property data-testid data-test data-test-id data-qa data-cy data-field data-label
    data-component data-component-type data-type role
"""
TAG_COSTS = {"div": 2.5, "span": 2.5, "h1": 0.6} | dict.fromkeys(("h2", "h3", "h4", "h5", "time"), 1.15)
POSITION_COST = 5.0
WEAK_COST = 3.5  # a class that costs more is used all over a site, so it is never written without the tag


class SimpleSelector(NamedTuple):
    cost: float
    css: str

    def then(self, combinator: str, other: "SimpleSelector") -> "SimpleSelector":
        return SimpleSelector(self.cost + other.cost, f"{self.css}{combinator}{other.css}")


def selectors_of(element: Element, about: str = "", most: int = 6) -> list[SimpleSelector]:
    """The cheapest selectors, and always the tag. A class that shares a word with `about` costs less."""
    tag = tag_selector(element)
    marks = sorted(_discounted(mark, about) for mark in _marks(element))[:most]
    distinctive = [mark for mark in marks if mark.cost < WEAK_COST]
    tagged = [SimpleSelector(cost + 0.4, tag.css + css) for cost, css in distinctive[:2]]
    tagged += [SimpleSelector(cost, tag.css + css) for cost, css in marks if cost >= WEAK_COST]
    return sorted([*distinctive, *tagged, tag])


def tag_selector(element: Element) -> SimpleSelector:
    return SimpleSelector(TAG_COSTS.get(element.tag, 1.3), identifier(element.tag))


def id_selectors(element: Element) -> list[SimpleSelector]:
    name = element.attr("id")
    if not name:
        return []
    cost = 6 if is_generated(name) or re.search(r"\d{2}", name) else 0.9
    return [SimpleSelector(cost, f"#{identifier(name)}")]


def nth_selector(element: Element) -> SimpleSelector:
    place = 1 + sum(other.tag == element.tag for other in elements(element.previous_siblings))
    return SimpleSelector(POSITION_COST, f"{identifier(element.tag)}:nth-of-type({place})")


def class_css(name: str) -> str:
    stem = module_stem(name) if class_kind(name) is ClassKind.MODULE else None
    return f"[class*={quoted(stem)}]" if stem else f".{identifier(name)}"


def _discounted(selector: SimpleSelector, about: str) -> SimpleSelector:
    cost = selector.cost - (0.3 if resembles(about, selector.css) else 0)
    return SimpleSelector(cost - (0.1 if resembles(USUAL_NAMES, selector.css) else 0), selector.css)


def _marks(element: Element) -> Iterator[SimpleSelector]:
    for place, name in enumerate(classes_of(element)):
        css = class_css(name)
        cost = CLASS_COSTS[class_kind(name)] + place / 50 + len(name) / 200 + (0.2 if len(name) < 3 else 0)
        yield SimpleSelector(cost + 1.5 if "\\" in css else cost, css)
    for name in NAMING_ATTRIBUTES.split():
        if value := element.attr(name):
            numbered = re.fullmatch(r"(\D+[-_])\d+", value)
            test = f"^={quoted(numbered[1])}" if numbered else f"={quoted(value)}"
            yield SimpleSelector(1.2, f"[{name}{test}]")
    if numbered := re.fullmatch(r"([A-Za-z][A-Za-z_-]{3,})\d{2,}", element.attr("id") or ""):
        yield SimpleSelector(2.6, f"[id^={quoted(numbered[1])}]")
    for name in element.attrs:
        if re.fullmatch(r"data-(?:[a-z-]+-)?(?:id|sku|key|asin)", name):
            yield SimpleSelector(2, f"[{name}]")


def identifier(name: str) -> str:
    def escape(char: str) -> str:
        return f"\\{char}" if char in f"{punctuation} " else f"\\{ord(char):x} "

    return re.sub(r"^-?\d|^-$|[^\w-]", lambda match: "".join(map(escape, match[0])), name)


def quoted(text: str) -> str:
    if re.fullmatch(r"[A-Za-z_][\w-]*", text):
        return text
    return '"' + re.sub(r'["\\]|[\x00-\x1f]', lambda match: f"\\{ord(match[0]):x} ", text) + '"'
