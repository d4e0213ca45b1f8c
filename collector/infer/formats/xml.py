"""Proposals for XML, feeds included."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile

from turbohtml import Element, Text

from collector.extract.formats.html import normalize_space
from collector.extract.formats.trees import elements
from collector.extract.formats.xml import parse_xml
from collector.infer.examples import TAG, Example, Fit
from collector.infer.fields.cleaning import cleaning_steps
from collector.infer.fields.names import field_name, resembles
from collector.infer.pagination.api import counters
from collector.infer.proposal import Paging, Proposal, Steps
from collector.infer.source_page import SourcePage

SAMPLE = 200
MAX_FIELDS = 20
KEY_ATTRIBUTES = ("rel", "name", "type", "key")
NEXT_LINKS = ("//link[@rel='next']/@href", "//next[starts-with(., 'http') or starts-with(., '/')]")

Value = tuple[Element, str | None, str]  # an element, an attribute (None for its text), and the value


class XmlPage:
    def __init__(self, page: SourcePage) -> None:
        self.page = page
        tree, self.names = parse_xml(page.text)
        self.root = next(elements(tree))
        self.values = list(_values(self.root))

    def proposals(self, examples: Sequence[Example]) -> Iterator[Proposal]:
        inside: dict[Element, dict[Example, tuple[Fit, Value]]] = {}
        for example in examples:
            for fit, value in self._found(example):
                for holder in elements([value[0], *value[0].ancestors]):
                    inside.setdefault(holder, {}).setdefault(example, (fit, value))
        whole = {holder: own for holder, own in inside.items() if len(own) == len(examples)}
        counts = Counter(_place(node) for node in _tree(self.root))

        def rank(row: Element) -> tuple[int, bool, int]:
            plain = not row.select_one("*") and counts[_place(row)[:-1]] > 1
            return sum(fit is Fit.PART for fit, _ in whole[row].values()), plain, -counts[_place(row)]

        for row in sorted(whole, key=lambda row: (rank(row), not row.select_one("*"), -len(_place(row))))[:5]:
            if proposal := self._proposal(row, whole[row]):
                yield proposal

    def main_proposals(self) -> Iterator[Proposal]:
        sizes: Counter[tuple[str, ...]] = Counter()
        first: dict[tuple[str, ...], Element] = {}
        for node in _tree(self.root):
            sizes[_place(node)] += len(list(elements(node))) + len(node.attrs)
            first.setdefault(_place(node), node)
        repeated = [place for place, node in first.items() if _same_named(node) and sizes[place]]
        best = max(repeated, key=lambda place: (place[-1] in ("item", "entry"), sizes[place]), default=None)
        row = first[best] if best else self.root
        fields: dict[str, list[Steps]] = {}
        for node, attribute, _ in _values(row):
            steps = [{"xpath": _xpath_to(row, node, attribute)}]
            is_content = attribute not in ("rel", "type", "isPermaLink")
            if is_content and steps not in fields.values() and len(fields) < MAX_FIELDS:
                hint = steps[0]["xpath"].replace("/@href", "").replace("@rel=", "").replace("'alternate'", "")
                fields[field_name(hint, fields)] = steps
        if fields:
            yield self._with_rows(row, fields)

    def texts(self) -> Iterator[str]:
        return (text for _, _, text in self.values)

    def has(self, example: Example) -> bool:
        return bool(self._found(example))

    def _found(self, example: Example) -> list[tuple[Fit, Value]]:
        fits = ((self._fit(example, value[2]), value) for value in self.values)
        found = [(fit, value) for fit, value in fits if fit is not None]
        return sorted(
            found, key=lambda pair: (pair[0], not resembles(example.name, pair[1][1] or pair[1][0].tag))
        )

    def _fit(self, example: Example, text: str) -> Fit | None:
        if example.is_url(text, self.page.url) or example.is_text_of_markup(text):
            return Fit.WHOLE
        return example.fit(text) if example.may_be_in(text) else None

    def _proposal(self, row: Element, found: dict[Example, tuple[Fit, Value]]) -> Proposal | None:
        place = _place(row)
        rows = [other for other in _tree(self.root) if other.tag == row.tag and _place(other) == place]
        fields = {}
        for example, (_, (node, attribute, text)) in found.items():
            xpath = _xpath_to(row, node, attribute)
            column = [
                normalize_space(str(other.xpath(f"string({self.names.xpaths(xpath)[0]})")))
                for other in rows[:SAMPLE]
            ]
            steps = cleaning_steps(example, text, column)
            if example.fit(text) is not Fit.WHOLE and example.is_url(text, self.page.url):
                steps = {"type": "url"}
            elif example.is_text_of_markup(text):
                steps = {"replace": {TAG.pattern: " ", r"\s+": " "}}
            if steps is None:
                return None
            fields[example.name] = [{"xpath": xpath, **steps}]
        return self._with_rows(row, fields)

    def _with_rows(self, row: Element, fields: dict[str, list[Steps]]) -> Proposal:
        absolute_path = "/" + "/".join(_place(row))
        places = [_place(other) for other in _tree(self.root) if other.tag == row.tag]
        count = places.count(_place(row))
        each = f"//{row.tag}" if len(places) == count else absolute_path
        links = [
            Paging({"next": {"xpath": link}})
            for link in NEXT_LINKS
            if any(map(self.root.xpath, self.names.xpaths(link)))
        ]
        return Proposal("xml", {"xpath": each}, fields, [*links, *counters(self.page.url, count, {})])


def _values(top: Element) -> Iterator[Value]:
    for node in _tree(top):
        if any(isinstance(child, Text) and child.data.strip() for child in node):
            yield node, None, normalize_space(node.text)
        yield from ((node, name, normalize_space(node.attr(name) or "")) for name in node.attrs)


def _tree(top: Element) -> list[Element]:
    return [top, *top.iter_elements()]


def _same_named(node: Element) -> list[Element]:
    return [other for other in elements(node.parent or ()) if other.tag == node.tag and other != node]


def _place(node: Element) -> tuple[str, ...]:
    return tuple(step.tag for step in elements([node, *node.ancestors]))[::-1]


def _xpath_to(row: Element, node: Element, attribute: str | None) -> str:
    steps = [f"@{attribute}"] if attribute else []
    for step in takewhile(lambda step: step != row, elements([node, *node.ancestors])):
        steps.insert(0, step.tag + _predicate(step))
    return "/".join(steps) or "."


def _predicate(node: Element) -> str:
    """An XPath predicate that tells an element from its siblings with the same tag."""
    others = _same_named(node)
    for name in KEY_ATTRIBUTES if others else ():
        value = node.attr(name)
        if value and "'" not in value and all(other.attr(name) != value for other in others):
            return f"[@{name}='{value}']"
    place = 1 + sum(other.tag == node.tag for other in elements(node.previous_siblings))
    return f"[{place}]" if place > 1 else ""
