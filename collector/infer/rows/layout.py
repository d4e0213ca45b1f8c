"""A layout is one choice of the element that is the examples' row. This module scores it."""

from dataclasses import dataclass, field
from itertools import islice
from math import log2
from statistics import median

from turbohtml import Element, Text

from collector.extract.formats.html import BLOCKS
from collector.infer.class_names import name_classes
from collector.infer.examples import Example, Fit, fold
from collector.infer.fields.labels import label_of
from collector.infer.rows.sibling_groups import HEADINGS, SiblingGroup
from collector.infer.rows.similar_parts import has_part, probe_for, same_text
from collector.infer.simple_selectors import identifier
from collector.infer.value_matches import ValueMatch

PENALTY_WEIGHT = 4  # a value that is only a part of a text needs a list 2**4 times as long to win
ROW_TAGS = ("li", "tr", "article", "dt")


@dataclass
class Layout:
    head: Element  # the example's row, or the first of the siblings that make it up
    inside: dict[Example, ValueMatch]
    beside: dict[Example, ValueMatch]  # in the siblings that follow
    above: dict[Example, ValueMatch]  # in a heading before the row
    group: SiblingGroup | None = None
    trailing: tuple[Example, ...] = ()  # in the bare text after the head
    rows: list[Element] = field(default_factory=list)
    probes: list[str] = field(default_factory=list)
    unwanted: tuple[str, ...] = ()  # texts that only the rows to leave out have

    @property
    def penalty(self) -> float:
        return sum(match.penalty for match in (self.inside | self.beside | self.above).values())


def row_kind(row: Element) -> tuple[frozenset[str], frozenset[str]]:
    """The semantic classes of a row and of the list that it is in."""
    return name_classes(row), name_classes(row.parent) if isinstance(row.parent, Element) else frozenset()


def layout_score(layout: Layout) -> float:
    """The score is logarithmic: one point is worth twice as many rows."""
    head = layout.head
    distinct = len({row.text for row in layout.rows}) if head.tag not in BLOCKS else len(layout.rows)
    size = distinct * (0.1 + 0.9 * _completeness(layout))
    followers = layout.group.followers if layout.group else ()
    faults = [
        (1, _is_prose(head)),
        (1, _has_nested_match(layout)),
        (1.5, _is_untypical(layout)),
        (0.25, head.tag not in HEADINGS and any(one.tag in HEADINGS for one in followers)),
        (0.5, _is_doubled(layout)),
        (0.5, _is_value(head)),
    ]
    penalty = layout.penalty + sum(weight for weight, present in faults if present)
    score = log2(size) + _fitness(head) - (0.35 if layout.group else 0) - (0.2 if layout.above else 0)
    return score - PENALTY_WEIGHT * penalty


def _fitness(head: Element) -> float:
    """A bonus for row-like tags and classes, to choose among nested elements that repeat together."""
    if head.tag in ("tr", "dt"):
        return 0.7
    if name_classes(head) and head.select_one(":scope * + *, :scope > * + *"):
        return 0.6
    if head.tag in ROW_TAGS or head.tag in HEADINGS:
        return 0.5 if head.tag in ROW_TAGS else 0.3
    return 0.3 if name_classes(head) and head.tag in BLOCKS else -1 if head.tag == "p" else 0


def _completeness(layout: Layout) -> float:
    """The share of rows that have every part."""
    heads, group = set(layout.rows), layout.group
    beside = [
        probe_for(follower, one.element) or identifier(follower.tag)
        for one in layout.beside.values()
        for follower in (group.followers if group else ())
        if follower == one.element or follower in one.element.ancestors
    ]

    def is_complete(row: Element) -> bool:
        followers = list(group.members(row, heads))[1:] if group else []
        return all(has_part(row, probe) for probe in layout.probes) and all(
            any(other.matches(probe) or other.select_one(probe) for other in followers) for probe in beside
        )

    sample = layout.rows[:: len(layout.rows) // 100 + 1]
    return sum(map(is_complete, sample)) / len(sample)


def _is_untypical(layout: Layout) -> bool:
    """Whether the example is a row's whole text while other rows are much longer: a chance match."""
    first, *others = (layout.inside | layout.beside).values()
    if others or not same_text(layout.head, first.element):
        return False
    return median(len(fold(row.text)) for row in layout.rows[:100]) > 3 * len(fold(layout.head.text)) + 10


def _is_doubled(layout: Layout) -> bool:
    """Whether rows come in pairs with equal text, as when a card has a hidden copy of its title."""
    parts = [row.select_one(layout.probes[0]) if layout.probes[0] else row for row in layout.rows[:40]]
    texts = [fold(part.text) if part else "" for part in parts]
    return texts[::2] == texts[1::2] and len(set(texts)) > 1


def _is_value(head: Element) -> bool:
    """Whether the supposed row stands after a label, as a field of some larger row does."""
    label = label_of(head) if head.tag not in BLOCKS else None
    return label is not None and label.sure


def _is_prose(head: Element) -> bool:
    """Whether the supposed row is a few words of a sentence."""
    words = (node.data.split() for node in islice(head.parent or (), 20) if isinstance(node, Text))
    return head.tag not in BLOCKS and any(sum(map(str.isalpha, some)) > 3 for some in words)


def _has_nested_match(layout: Layout) -> bool:
    """Whether one example was found inside the text of another."""
    texts = [one for one in layout.inside.values() if one.attribute is None]
    ancestors = {ancestor for one in texts for ancestor in one.element.ancestors}
    return any(one.fit is Fit.WHOLE and one.element in ancestors for one in texts)
