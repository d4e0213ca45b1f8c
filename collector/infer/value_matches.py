"""Finds the elements and attributes that hold an example's value."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from turbohtml import Element, Node, Text

from collector.extract.formats.html import NON_TEXT_TAGS, normalize_space, text_of
from collector.extract.formats.trees import elements
from collector.infer.element_paths import ElementPath
from collector.infer.errors import InferenceError
from collector.infer.examples import Example, Fit, fold
from collector.infer.fields.names import resembles
from collector.infer.fields.numbers import BARE
from collector.infer.parsed_page import ParsedPage
from collector.infer.rows.regions import Regions
from collector.infer.rows.similar_parts import PERMALINK_SIGNS
from collector.urls import absolute

URL_ATTRIBUTES = ("href", "src", "data-src", "data-href", "data-url", "data-original", "poster", "content")
URL_WITHIN = {"srcset": r"^([^\s,]+)", "data-srcset": r"^([^\s,]+)", "style": r"""url\(['"]?([^'")]+)"""}
TEXT_ATTRIBUTES = ("title", "alt", "aria-label", "class", "srcset", "style", "href", "datetime")
IGNORED_ATTRIBUTES = frozenset(
    ["width", "height", "colspan", "rowspan", "tabindex", "d", "name", "target", "rel", "size", "border"]
)
MAX_ATTRIBUTE = 2000

# How much less likely a match is meant than an element's whole text.
PART_APART_PENALTY = 0.25
ATTRIBUTE_PENALTY = 0.4
ALT_PENALTY = 0.45  # an image's `alt` is more often missing or cut than a link's `title`
BOILERPLATE_PENALTY = 0.7
PART_PENALTY = 1
PART_OF_ATTRIBUTE_PENALTY = 1.5


@dataclass(frozen=True)
class ValueMatch:
    element: Element
    fit: Fit
    attribute: str | None = None
    is_url: bool = False
    group: tuple[Element, ...] = ()  # the siblings whose texts together are the value, if one is not enough
    stands_apart: bool = False  # a substring, but a whole text node or amid punctuation only

    @property
    def penalty(self) -> float:
        """0 for an element's whole text or a URL. Substrings and other attributes are less likely meant."""
        if self.attribute is not None and not self.is_url:
            own = ALT_PENALTY if self.attribute == "alt" else ATTRIBUTE_PENALTY
            return own + (PART_OF_ATTRIBUTE_PENALTY if self.fit is Fit.PART else 0)
        if self.fit is not Fit.PART:
            return 0
        if self.stands_apart and self.element.text.rstrip()[-1:] in PERMALINK_SIGNS:
            return 0  # the sign shows only under the pointer, so to the user this is the whole text
        return PART_APART_PENALTY if self.stands_apart else PART_PENALTY


class ValueMatches:
    """Every match of one example, the best first, and the best one inside each element."""

    def __init__(self, example: Example, found: Sequence[ValueMatch], regions: Regions) -> None:
        self.example = example
        cents = re.search(r"[.,](00)$", example.value)

        def rank(match: ValueMatch) -> tuple[float, bool, bool, bool, Fit]:
            element = match.element
            named = resembles(example.name, f"{element.attr('class')} {element.attr('itemprop')}")
            named = named or _has_unit(example, element)
            penalty = match.penalty + (BOILERPLATE_PENALTY if regions.around(element) else 0)
            # Shops set the cents apart, and "89." alone would lose them in the other rows.
            cut_short = bool(example.numbers and cents and cents[1] not in element.text)
            return penalty, element.tag != "h1", cut_short, not named, match.fit

        self.all = sorted(found, key=rank)
        self._inside: dict[Node, ValueMatch] = {}
        for match in self.all:
            node: Node | None = match.element
            while node is not None and node not in self._inside:
                self._inside[node] = match
                node = node.parent

    def inside(self, node: Node) -> ValueMatch | None:
        return self._inside.get(node)

    def another(self, node: Element, taken: ValueMatch) -> ValueMatch:
        """An equally good match in `node` other than `taken`, whose element another example uses."""
        others = (one for one in self.all[:2000] if one.element != taken.element)
        inside = (one for one in others if one.penalty <= taken.penalty and node in one.element.ancestors)
        return next(inside, taken)


def _has_unit(example: Example, element: Element) -> bool:
    """Whether the field is named after the word beside a number, as `comments` is in "1 comment"."""
    text = (element.parent or element).text if BARE.fullmatch(element.text.strip()) else element.text
    stem = fold(example.name).removesuffix("s")
    return bool(example.numbers and len(text) < 60 and re.search(rf"\d{re.escape(stem)}", fold(text)))


def find_matches(parsed: ParsedPage, examples: Sequence[Example]) -> list[ValueMatches]:
    document, base, regions = parsed.document, parsed.base, parsed.regions
    attributes: dict[tuple[str, str], list[Element]] = defaultdict(list)
    for element in document.select("body *, meta, link[rel=canonical]"):
        for name in element.attrs:
            if name not in IGNORED_ATTRIBUTES and (value := element.attr(name)):
                attributes[name, value].append(element)
    body, title = map(document.select_one, ("body", "head > title"))
    matches = []
    for example in examples:
        found = [*_in_text(example, body), *_in_attributes(example, attributes, base)]
        if example.path:
            picked = parsed.element_at(example.path)
            found = [one for one in found if one.element == picked or picked in one.element.ancestors]
            found = [one for one in found if one.attribute == example.path.attribute]
        matches.append(ValueMatches(example, found or _in_text(example, title), regions))
    return matches


def picked_example(parsed: ParsedPage, name: str, path: ElementPath) -> Example:
    """The example that an element gives: its text, or the attribute that the path names."""
    element = parsed.element_at(path)
    value = text_of(element)
    if path.attribute:
        value = normalize_space(element.attr(path.attribute) or "")
        if reference := _reference(path.attribute, value):
            value = absolute(reference, parsed.base) or value
    if not fold(value):
        raise InferenceError(f"{name}: the element that was picked is empty. Pick one that shows the value.")
    return Example(name, value, typed=False, path=path)


def _in_text(example: Example, top: Element | None) -> list[ValueMatch]:
    """The innermost elements whose text holds the value."""
    holders, pending = [], [top] if top else []
    while pending:
        element = pending.pop()
        if element.tag not in NON_TEXT_TAGS and example.may_be_in(element.text):
            holders.append(element)
            pending.extend(reversed(list(elements(element))))
    found: list[ValueMatch] = []
    covered: set[Node | None] = set()
    for element in reversed(holders):
        if element in covered:
            fit = Fit.PART if any(example.fit(own) is not None for own in own_texts(element)) else None
        else:
            fit = example.fit(text_of(element))
        if fit is not None:
            stands_apart = fit is Fit.PART and _stands_apart(example, element)
            found.append(ValueMatch(element, fit, stands_apart=stands_apart))
        if fit is not None or element in covered:
            covered.add(element.parent)
    return found[::-1]


def own_texts(element: Element) -> list[str]:
    return [
        normalize_space(node.data)
        for node in element
        if isinstance(node, Text) and node.data.strip(" \t\r\n")
    ]


def _stands_apart(example: Example, element: Element) -> bool:
    text = text_of(element)
    start, end = example.span(text) or (0, 0)
    if not re.search(r"\w", text[:start] + text[end:]):
        return True
    return any(example.fit(own) in (Fit.WHOLE, Fit.NUMBER) for own in own_texts(element))


def _reference(attribute: str, value: str) -> str:
    """The URL that an attribute holds, or "" if it holds none."""
    if attribute in URL_WITHIN:
        return found[1] if (found := re.search(URL_WITHIN[attribute], value)) else ""
    return value if attribute in URL_ATTRIBUTES and (attribute != "content" or "/" in value) else ""


def _in_attributes(
    example: Example, attributes: dict[tuple[str, str], list[Element]], base: str
) -> Iterator[ValueMatch]:
    for (name, value), holders in attributes.items():
        if example.may_be_url and example.is_url(_reference(name, value), base):
            yield from (ValueMatch(element, Fit.WHOLE, name, is_url=True) for element in holders)
        elif len(value) < MAX_ATTRIBUTE and example.may_be_in(value):
            fit = example.fit(value)
            if fit is Fit.WHOLE or (fit is not None and name in TEXT_ATTRIBUTES):
                fit = Fit.PART if name in ("class", "href", "style") and fit is Fit.NUMBER else fit
                yield from (ValueMatch(element, fit, name) for element in holders)
