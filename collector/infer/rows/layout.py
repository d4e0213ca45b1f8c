"""A layout is one choice of the element that is the examples' row. This module scores it."""

from dataclasses import dataclass, field
from itertools import islice
from math import log2

from turbohtml import Element, Text

from collector.extract.formats.html import BLOCKS
from collector.infer.class_names import name_classes
from collector.infer.examples import Example, fold
from collector.infer.fields.labels import label_of
from collector.infer.rows.sibling_groups import HEADINGS, SiblingGroup
from collector.infer.rows.similar_parts import has_part, probe_for
from collector.infer.simple_selectors import identifier
from collector.infer.value_matches import ValueMatch

# The weights of a layout's score, in which one point is worth twice as many rows.
PENALTY_POINTS = -4  # a value that is only a part of a text needs a list 2**4 times as long to win
PROSE_POINTS = -4
DOUBLED_POINTS = -2
LABELLED_VALUE_POINTS = -2
# These choose among nested elements that repeat together.
TAG_POINTS = {"tr": 0.7, "dt": 0.7, "li": 0.5, "article": 0.5, "p": -1} | dict.fromkeys(HEADINGS, 0.3)
CARD_POINTS = 0.5
SIBLING_GROUP_POINTS = -0.35

MIN_COMPLETENESS = 0.1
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
    head = layout.head
    distinct = len({row.text for row in layout.rows}) if head.tag not in BLOCKS else len(layout.rows)
    size = distinct * max(_completeness(layout), MIN_COMPLETENESS)
    signs = [
        (SIBLING_GROUP_POINTS, layout.group is not None),
        (DOUBLED_POINTS, _is_doubled(layout)),
        (LABELLED_VALUE_POINTS, _is_value(head)),
        (PROSE_POINTS, _is_prose(head)),
    ]
    own = max(TAG_POINTS.get(head.tag, 0), CARD_POINTS) if _is_card(head) else TAG_POINTS.get(head.tag, 0)
    faults = PENALTY_POINTS * layout.penalty + sum(points for points, present in signs if present)
    return log2(size) + own + faults


def _is_card(head: Element) -> bool:
    """Whether an element has a semantic class and several parts."""
    return bool(name_classes(head) and head.select_one(":scope * + *, :scope > * + *"))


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
