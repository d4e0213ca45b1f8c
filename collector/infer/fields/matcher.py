"""Scores whether an element in another row is the same field as the target in the example's row."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise, takewhile

from turbohtml import Element

from collector.extract.formats.trees import elements
from collector.infer.class_names import (
    ClassKind,
    are_variants,
    class_kind,
    classes_of,
    name_classes,
    similar_classes,
    stable_classes,
)
from collector.infer.examples import Example
from collector.infer.fields.cleaning import kind_of
from collector.infer.fields.labels import is_shared, label_of
from collector.infer.fields.prices import is_marked_old, is_struck
from collector.infer.rows.cells import cells_of
from collector.infer.rows.similar_parts import ANY_HEADING, chain_to
from collector.infer.simple_selectors import identifier, nth_selector

SEMANTIC_TAGS = ("pre", "time", "address", "blockquote", "figcaption")
UNIT = re.compile(r"[\d.,]+\s*([^\W\d]+)")

# How sure it is that a pick is the target's field. A selector's score is the mean over the rows.
SAME, LIKELY, POSSIBLE, FAINT, UNLIKELY, OTHER = 1.0, 0.8, 0.5, 0.2, -0.5, -1.0
MOVED = 0.1  # less, for a pick at another position among its siblings


class FieldMatcher:
    def __init__(self, row: Element, target: Element, rows: Sequence[Element], example: Example) -> None:
        self.row, self.target, self.rows, self.example = row, target, rows, example
        self._chain = chain_to(row, target)
        self._scores: dict[tuple[Element, Element], float] = {}

    @cached_property
    def _label(self) -> str | None:
        """The target's label, if rows have such labels."""
        label = label_of(self.target) if self._chain and self._chain[0].parent == self.row else None
        shared = label and label.sure and is_shared(label, self.row, self.rows)
        return label.text if label and shared else None

    @cached_property
    def _is_old_price(self) -> bool:
        return is_struck(self.target, self.row)

    def score(self, row: Element, pick: Element) -> float:
        if (row, pick) not in self._scores:
            self._scores[row, pick] = self._compute_score(row, pick)
        return self._scores[row, pick]

    def _compute_score(self, row: Element, pick: Element) -> float:
        """1 if `pick` is certainly the target's field, and below 0 if it is another field."""
        target, chain = self.target, chain_to(row, pick)
        if pick in (target, row):
            return SAME
        if self._are_titles(row, pick):
            return LIKELY
        if self._is_marked_otherwise(row, pick) or self._is_in_other_part(row, chain):
            return OTHER
        if _signature(pick) in self._other_signatures or _is_next_definition(row, chain[0]):
            return OTHER
        if target.text.strip() and not pick.text.strip():
            return 0 if pick.tag in ("td", "dd") else UNLIKELY
        if self._needs_digits and not re.search(r"\d", pick.text):
            return UNLIKELY
        return self._similarity(row, chain)

    def _is_marked_otherwise(self, row: Element, pick: Element) -> bool:
        """Whether `pick` differs from the target in strikethrough, label or icon."""
        if not self._is_old_price and is_struck(pick, row):
            return True
        if self._is_old_price and not (is_marked_old(pick, row) or is_struck(pick, row)):
            return True
        if self._label and (label := label_of(pick)) and label.text != self._label:
            return True
        ours, theirs = icon_of(self.target), icon_of(pick)
        return bool(ours and theirs and ours != theirs and not name_classes(self.target))

    def _similarity(self, row: Element, chain: list[Element]) -> float:
        """Compare by class, else by path from the row, else by tag."""
        target, pick = self.target, chain[-1]
        same_kind = kind_of(pick.text.strip()) == kind_of(target.text.strip())
        unambiguous = self._is_only_one or pick.tag == "td"
        if name_classes(pick) & name_classes(target):
            return SAME if same_kind or self._is_only_one else POSSIBLE
        if pick.tag == target.tag and (are_variants(pick, target) or self._are_firsts(row, pick)):
            return LIKELY
        ours, theirs = ([step for step in steps if stable_classes(step)] for steps in (self._chain, chain))
        classes_tell = ours and theirs and pick.tag != "td" and not self._has_one_off_class
        if classes_tell and not similar_classes(ours[-1], theirs[-1]):
            return OTHER
        if [step.tag for step in chain] == [step.tag for step in self._chain] and len(ours) == len(theirs):
            moved = chain[0].parent == row and nth_selector(pick) != nth_selector(target)
            return (SAME if same_kind or unambiguous else POSSIBLE) - (MOVED if moved else 0)
        if pick.tag == target.tag and bool(stable_classes(pick)) == bool(stable_classes(target)):
            return LIKELY if unambiguous else FAINT if same_kind else UNLIKELY
        return POSSIBLE if same_kind and pick.tag == target.tag and self._is_only_one else UNLIKELY

    def _are_titles(self, row: Element, pick: Element) -> bool:
        """Whether both are the only heading of their rows, or its link, but of different levels."""
        ours, theirs = self.target.closest(ANY_HEADING), pick.closest(ANY_HEADING)
        if ours is None or theirs is None or ours.tag == theirs.tag:
            return False
        same_part = (self.target, pick) == (ours, theirs) or self.target.tag == pick.tag == "a"
        return same_part and self.row.select(ANY_HEADING) == [ours] and row.select(ANY_HEADING) == [theirs]

    def _are_firsts(self, row: Element, pick: Element) -> bool:
        """Whether both are their row's first element with a semantic tag, such as `time`."""
        tag = pick.tag
        return tag in SEMANTIC_TAGS and (row.select_one(tag), self.row.select_one(tag)) == (pick, self.target)

    def _is_in_other_part(self, row: Element, chain: list[Element]) -> bool:
        """Whether a pick is in another cell than the target, or outside a named part that its row has too."""
        ours, theirs = self._chain[0], chain[0]
        if ours.tag == theirs.tag == "td" and len(cells_of(row)) == len(cells_of(self.row)):
            share_class = name_classes(ours) & name_classes(theirs)
            return nth_selector(ours) != nth_selector(theirs) and not share_class
        holder = next((step for step in self._chain[-2::-1] if name_classes(step)), None)
        if holder is None or any(name_classes(step) & name_classes(holder) for step in chain):
            return False
        return bool(row.select_one(f".{identifier(min(name_classes(holder)))} {identifier(self.target.tag)}"))

    @cached_property
    def _other_signatures(self) -> set[tuple[object, ...]]:
        """The signatures of the other elements in the example's row. A pick with one is another field."""
        target = self.target
        others = self.row.select(identifier(target.tag)) if target.tag != "td" else []
        apart = (one for one in others[:60] if one not in target.ancestors and target not in one.ancestors)
        return set(map(_signature, apart)) - {_signature(target)}

    @cached_property
    def _has_one_off_class(self) -> bool:
        """Some build tools make up a class for each element, which then says nothing about it."""
        made = [name for name in classes_of(self.target) if class_kind(name) is ClassKind.GENERATED]
        return bool(made) and sum(bool(row.select_one(f".{identifier(made[0])}")) for row in self.rows) < 2

    @cached_property
    def _needs_digits(self) -> bool:
        """Whether only its digits tell the target from its neighbours."""
        target = self.target
        if name_classes(target) or target.tag in ("td", "dd") or (target.tag != "p" and self._is_only_one):
            return False
        value = self.example.value
        return len(value) < 25 and kind_of(value) == "figures" and bool(re.search(r"\d", target.text))

    @cached_property
    def _is_only_one(self) -> bool:
        """Whether nothing else in the example's row could be taken for the target."""
        others = self.row.select(identifier(self.target.tag))
        return not any(other != self.target and similar_classes(other, self.target) for other in others)


def _is_next_definition(row: Element, holder: Element) -> bool:
    """Whether a `dd` belongs to a later `dt` than the row's."""
    if row.tag != "dt" or holder.tag != "dd":
        return False
    between = takewhile(lambda other: other != holder, elements(row.next_siblings))
    return any(one.tag == "dd" and other.tag == "dt" for one, other in pairwise(between))


def icon_of(element: Element) -> frozenset[str]:
    """The classes of the icon that labels an element's text."""
    icon = element.select_one("i, svg") if element.text.strip() and element.tag != "td" else None
    return stable_classes(icon) if icon and icon.parent == element and not icon.text.strip() else frozenset()


def _signature(element: Element) -> tuple[object, ...]:
    """What identifies an element in its row: its tag, classes, parent's classes and number's unit."""
    holder = element.parent if isinstance(element.parent, Element) else element
    text = (holder if len(holder.text) < 25 and len(list(elements(holder))) == 1 else element).text
    unit = UNIT.fullmatch(text.strip())
    singular = unit[1].rstrip("s") if unit and unit[1].islower() else ""
    return element.tag, stable_classes(element), stable_classes(holder), singular
