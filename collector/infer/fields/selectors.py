"""Searches for the CSS selector of one field.

Every candidate must find the target first in the example's row. Candidates are ranked by what they find in
the other rows, and only then by cost, since a short selector that fits one row alone is of no use.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product

from turbohtml import Element

from collector.extract.formats.trees import PageCache, elements
from collector.extract.selectors.css import compile_css
from collector.infer.class_names import classes_of, stable_classes
from collector.infer.examples import Example, fold
from collector.infer.fields.cleaning import kind_of
from collector.infer.fields.matcher import FieldMatcher
from collector.infer.rows.sibling_groups import HEADINGS
from collector.infer.rows.similar_parts import ANY_HEADING, chain_to
from collector.infer.simple_selectors import (
    SimpleSelector,
    id_selectors,
    identifier,
    nth_selector,
    quoted,
    selectors_of,
    tag_selector,
)

MAX_SIBLINGS = 50  # between a row and its field: a longer chain of `+` is too deep to compile
COST_WEIGHT = 0.006  # a costlier selector must be right in a few more rows of a hundred


@dataclass(frozen=True)
class FieldCandidate:
    css: str
    cost: float
    target: Element
    picks: list[Element | None]  # what it finds in each row
    score: float  # from -1 to 1: 1 if each pick is the target's field


class FieldSearch:
    """`row` contains `target`, or precedes the sibling that does. `rows` is a sample of the list."""

    def __init__(self, row: Element, target: Element, rows: Sequence[Element], example: Example) -> None:
        self.row, self.target, self.rows, self.example = row, target, rows, example
        self.name = example.name
        self._memo = PageCache()
        self._chain = chain_to(row, target)
        self._matcher = FieldMatcher(row, target, rows, example)

    def best(self, accept: Callable[[str], bool] = lambda css: True) -> FieldCandidate | None:
        choices = []
        for cost, css in sorted(set(self._candidates())):
            found = list(islice(self.find(self.row, css), 2))
            if found[:1] != [self.target] or self._contains_value(css) or not accept(css):
                continue
            picks = [next(self.find(row, css), None) for row in self.rows]
            scores = [self._matcher.score(row, one) for row, one in zip(self.rows, picks, strict=True) if one]
            score = sum(scores) / len(self.rows)
            choices.append(FieldCandidate(css, cost + len(found[1:]) * 0.8, self.target, picks, score))
            if score == 1 and min(choice.cost for choice in choices if choice.score == 1) <= cost:
                break
        return max(choices, key=net_score, default=None)

    def selectors(self) -> Iterator[str]:
        """Every selector that finds the target first in its row, the plainest first."""
        candidates = dict.fromkeys(css for _, css in sorted(set(self._candidates())))
        own = (css for css in candidates if next(self.find(self.row, css), None) == self.target)
        return (css for css in own if not self._contains_value(css))

    def covering(self, siblings: list[Element]) -> list[str]:
        """The plainest selector that finds just these siblings of the target, if there is one."""
        selectors = sorted(set(self._candidates()))
        return list(islice((css for _, css in selectors if list(self.find(self.row, css)) == siblings), 1))

    def find(self, row: Element, css: str) -> Iterator[Element]:
        return iter(compile_css(css).elements(row, self._memo)) if css else iter([row])

    def _contains_value(self, css: str) -> bool:
        """A selector such as `.Five` would find only the rows that have the example's value."""
        value = self.example.folded
        words = re.findall(r":contains\(\W?([^\W\d]+)", css) if len(self.rows) == 1 else []
        if any(word in self.example.value for word in words):
            return True
        return value != self.name and value in re.findall(r"(?<=[.=])[\w-]+", fold(css))

    def _candidates(self) -> Iterator[SimpleSelector]:
        if self.target == self.row:
            yield SimpleSelector(0 if self.row.tag in ("td", "th") else 3, "")
            return
        if self._chain[0].parent == self.row:
            yield from self._within(self._chain)
            return
        for way in self._sibling_selectors():
            if len(self._chain) == 1:
                yield way
            else:
                yield from (way.then(" ", selector) for selector in self._within(self._chain[1:]))

    def _sibling_selectors(self) -> Iterator[SimpleSelector]:
        sibling = self._chain[0]
        passed = ""
        for other in elements(self.row.next_siblings):
            if other == sibling:
                break
            passed += f"+ {identifier(other.tag)} "
            if passed.count("+") > MAX_SIBLINGS:
                return
        for selector in selectors_of(sibling, self.name, most=2):
            yield SimpleSelector(selector.cost + passed.count("+"), f"{passed}+ {selector.css}")
        if sibling.tag == "dd":
            yield SimpleSelector(2, "~ dd")  # several terms may share one definition

    def _within(self, chain: list[Element]) -> Iterator[SimpleSelector]:
        target = chain[-1]
        own = [*self._simple(target, most=6), *_contextual_selectors(target)]
        for cost, css in own:
            yield SimpleSelector(cost + 2 if ":nth" in css and len(chain) > 3 else cost, css)
        if target.tag in HEADINGS:  # a lead story has a larger one
            yield SimpleSelector(3, ", ".join(sorted({*self._heading_levels(), target.tag})))
        elif any(step.tag in HEADINGS for step in chain) and len(levels := self._heading_levels()) > 1:
            yield SimpleSelector(3, f":is({', '.join(levels)}) {identifier(target.tag)}")
        if len(chain) == 1:
            yield from (SimpleSelector(cost + 0.6, f"> {css}") for cost, css in own)
        for depth, holder in list(enumerate(reversed(chain[:-1])))[:6]:
            marks = self._simple(holder, most=2)
            marks += _by_unit(holder) if not depth else ()
            marks += [SimpleSelector(cost + 0.6, f"> {css}") for cost, css in marks if holder == chain[0]]
            for mark, (cost, css) in product(marks, own):
                yield mark.then(" ", SimpleSelector(cost + depth / 10, css))
                if not depth:
                    yield mark.then(" > ", SimpleSelector(cost + 0.3, css))
        yield SimpleSelector(12, " ".join(f"> {tag_selector(step).css}" for step in chain))
        yield SimpleSelector(16, " ".join(f"> {nth_selector(step).css}" for step in chain))

    def _heading_levels(self) -> list[str]:
        return sorted({one.tag for row in self.rows for one in row.select(ANY_HEADING)})

    def _simple(self, element: Element, most: int) -> list[SimpleSelector]:
        ids = id_selectors(element) if len(self.rows) == 1 else []
        return [*selectors_of(element, self.name, most), *ids, nth_selector(element)]


def net_score(choice: FieldCandidate) -> float:
    return choice.score - choice.cost * COST_WEIGHT


def _by_unit(element: Element) -> list[SimpleSelector]:
    """Selectors by the unit or currency sign beside a number."""
    text = element.text.strip()
    if len(text) >= 60 or kind_of(text) == "words":
        return []
    words = re.findall(r"[^\W\d]{2,}|[$€£¥₹%]", text)
    return [SimpleSelector(4.5, f"{identifier(element.tag)}:contains({quoted(word)})") for word in words[:2]]


def _contextual_selectors(target: Element) -> Iterator[SimpleSelector]:
    """For an element without a useful class: selectors by its siblings, attributes or children."""
    tag = identifier(target.tag)
    if not classes_of(target):
        yield SimpleSelector(3.5, f"{tag}:not([class])")
    classes = [f".{identifier(name)}" for name in classes_of(target) if name in stable_classes(target)]
    if len(classes) > 1:
        yield SimpleSelector(6, "".join(classes[:4]))
    if tag != "td" and (before := next(elements(target.previous_siblings), None)):
        yield from (SimpleSelector(cost + 3, f"{css} + {tag}") for cost, css in selectors_of(before, most=1))
    if not any(other.tag == target.tag for other in elements(target.next_siblings)):
        yield SimpleSelector(5.5, f"{tag}:last-of-type")
    for name in ("href", "title", "datetime"):
        if target.attr(name):
            yield SimpleSelector(3, f"{tag}[{name}]")
    yield from _by_unit(target)
    for icon in islice(elements(target), 1):
        yield from (SimpleSelector(cost + 3, f"{tag}:has({css})") for cost, css in selectors_of(icon, most=3))
    if target.tag == "meta" and (subject := target.attr("name")):
        yield SimpleSelector(1, f"meta[name={quoted(subject)}]")
