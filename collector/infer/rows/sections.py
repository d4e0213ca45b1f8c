"""Whether two elements are sections of one list, or a list and something else, such as an unmarked menu."""

import re
from itertools import islice, takewhile

from turbohtml import Element, Node

from collector.extract.formats.trees import elements
from collector.infer.class_names import name_classes, similar_classes
from collector.infer.rows.similar_parts import ANY_HEADING

ANY_CLASS = ("section", "table", "tbody", "tr")  # their classes say which section it is, not what kind


class SectionMatcher:
    def __init__(self, row: Element, *, distinctive: bool) -> None:
        """`distinctive`: the row has enough parts to be recognised, so that where it stands matters less."""
        self._distinctive = distinctive or bool(name_classes(row))
        self._known: dict[tuple[Node, Node], bool] = {}

    def are_same(self, ours: Node | None, theirs: Node | None) -> bool:
        if ours == theirs:
            return True
        if not (isinstance(ours, Element) and isinstance(theirs, Element)) or ours.tag != theirs.tag:
            return False
        if (ours, theirs) not in self._known:
            self._known[ours, theirs] = self._compare(ours, theirs)
        return self._known[ours, theirs]

    def _compare(self, ours: Element, theirs: Element) -> bool:
        if name_classes(ours) & name_classes(theirs):
            return True
        if not self._distinctive and ours.tag not in ANY_CLASS and not _are_sections(ours, theirs):
            return False
        return self.are_same(ours.parent, theirs.parent)


def _are_sections(ours: Element, theirs: Element) -> bool:
    if ours.parent != theirs.parent:
        return similar_classes(ours, theirs)
    if ours.tag in ("li", "dd", "td") or (_is_headed(ours) and _is_headed(theirs)):
        return similar_classes(ours, theirs) or bool(ours.select_one(ANY_HEADING))
    is_menu = _is_above_title(theirs) and not _is_above_title(ours)
    if is_menu or not similar_classes(ours, theirs) or _stem(ours) != _stem(theirs):
        return False
    our_links, their_links = _link_patterns(ours), _link_patterns(theirs)
    return our_links == their_links or bool(our_links & their_links)


def _is_headed(section: Element) -> bool:
    """Whether a heading opens an element, or stands before it with no other list between."""
    earlier = islice(elements(section.previous_siblings), 4)
    before = takewhile(lambda other: other.tag not in (section.tag, "hr"), earlier)
    return bool(section.select_one(ANY_HEADING)) or any(other.matches(ANY_HEADING) for other in before)


def _stem(section: Element) -> str:
    return re.sub(r"\d+", "", section.attr("id") or "")


def _is_above_title(section: Element) -> bool:
    return any(other.matches("h1, :has(h1)") for other in islice(elements(section.next_siblings), 10))


def _link_patterns(section: Element) -> set[str]:
    """A menu's are seldom like a list's."""
    return set(map(link_pattern, section.select("a[href]")[:30]))


def link_pattern(link: Element) -> str:
    """A link's path with words and numbers blanked out."""
    return re.sub(r"[^/?#.]+", lambda part: "9" if part[0].isdigit() else "a", link.attr("href") or "")
