"""Rows that no element wraps: a head, such as a heading or a term, and the siblings after it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from turbohtml import Element, Text

from collector.extract.formats.html import normalize_space
from collector.extract.formats.trees import elements
from collector.infer.class_names import similar_classes, stable_classes
from collector.infer.examples import Example, Fit, fold
from collector.infer.value_matches import ValueMatch, ValueMatches

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
MAX_GROUP_SIZE = 40


@dataclass(frozen=True)
class SiblingGroup:
    head: Element
    followers: tuple[Element, ...]  # up to the last that holds an example

    @property
    def reach(self) -> int:
        return len(self.followers)

    @property
    def is_fixed(self) -> bool:
        """Whether a field is best found by its distance from the head, and not anywhere before the next."""
        return self.head.tag in ("dt", "tr") or (self.head.tag not in HEADINGS and self.reach == 1)

    def starts_at(self, element: Element) -> bool:
        """Whether an element with the head's tag is a head too, and not like one of the followers."""
        same_tag = (other for other in self.followers if other.tag == element.tag and other.tag != "dt")
        return not any(_is_closer(element, self.head, other) for other in same_tag)

    def members(self, head: Element, heads: set[Element]) -> Iterator[Element]:
        yield head
        for sibling in islice(elements(head.next_siblings), MAX_GROUP_SIZE * 5):
            if sibling in heads or sibling.tag in closing_headings(head):
                return
            yield sibling

    def ending(self, head: Element, heads: set[Element]) -> list[Element]:
        """The heading that ends a head's group, if any."""
        *_, last = self.members(head, heads)
        return [one for one in islice(elements(last.next_siblings), 1) if one.tag in closing_headings(head)]


def text_after(head: Element) -> str:
    """The first bare text among the siblings that follow."""
    texts = (node.data for node in islice(head.next_siblings, 4) if isinstance(node, Text))
    return next(filter(None, map(normalize_space, texts)), "")


def closing_headings(head: Element) -> tuple[str, ...]:
    """The headings that end a heading's group: those of its level and above."""
    return HEADINGS[: HEADINGS.index(head.tag) + 1] if head.tag in HEADINGS else ()


def find_group(
    head: Element, wanted: Sequence[ValueMatches]
) -> tuple[SiblingGroup | None, dict[Example, ValueMatch]]:
    """The group that begins at `head`, if the siblings before the next head hold any example."""
    found: dict[Example, ValueMatch] = {}
    passed: list[Element] = []
    reach = 0
    for sibling in islice(elements(head.next_siblings), MAX_GROUP_SIZE if wanted else 0):
        synonym = head.tag == "dt" and all(other.tag == "dt" for other in [*passed, sibling])
        if sibling.tag in closing_headings(head) or (_is_same_kind(head, sibling) and not synonym):
            break
        passed.append(sibling)
        for one in wanted:
            match = one.inside(sibling)
            if match and (one.example not in found or match.penalty < found[one.example].penalty):
                found[one.example], reach = match, len(passed)
    for one in wanted:
        is_open = one.example not in found and len(passed) > 1
        if is_open and one.example.folded == fold("".join(other.text for other in passed)):
            found[one.example], reach = ValueMatch(passed[0], Fit.WHOLE, group=tuple(passed)), len(passed)
    return (SiblingGroup(head, tuple(passed[:reach])) if found else None), found


def _is_same_kind(head: Element, other: Element) -> bool:
    if head.tag != other.tag:
        return False
    if head.tag == "dt":
        return True
    outline = _outline(head)
    same_classes = stable_classes(head) == stable_classes(other)
    return outline == _outline(other) and (
        same_classes or (similar_classes(head, other) and len(outline) > 1)
    )


def _is_closer(element: Element, head: Element, follower: Element) -> bool:
    """Whether an element is more like the follower than like the head."""

    def similarity(model: Element) -> tuple[int, bool, bool]:
        ours, theirs = _outline(element), _outline(model)
        return -len(stable_classes(element) ^ stable_classes(model)), ours == theirs, ours[:1] == theirs[:1]

    return similarity(follower) >= similarity(head)


def _outline(element: Element) -> list[tuple[str, frozenset[str]]]:
    return [(child.tag, stable_classes(child)) for child in islice(elements(element), 12)]
