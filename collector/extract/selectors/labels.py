"""Values that stand beside a label: th/td, dt/dd, `<b>Label:</b> value` and their like."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from turbohtml import Element, Node, Text

from collector.extract.formats.columns import unique_names
from collector.extract.formats.html import BLOCKS, normalize_space, text_of
from collector.extract.formats.trees import PageCache, elements, next_element

COLONS = ":："
LINE_ENDS = BLOCKS - {"select", "textarea"}
EMPHASIS = ("b", "strong", "label")
# Looked through in turn, so that a proper label wins over any other element with the same words.
LABEL_TIERS = (
    "th, dt",
    "b, strong, label",
    "td, span, font, em, i, u, small, div, p, li, h2, h3, h4, h5, h6",
)
LINE_HOLDERS = BLOCKS - {"th", "dt", "title", "textarea", "option"} | {"span", "font", "small"}
# A colon that is glued to what follows it may belong to a time or a URL. The wide one never does.
LABELLED_LINE = re.compile(rf"\s*([^{COLONS}\s][^{COLONS}]{{0,59}}?)\s*(?:：|:(?!\S))\s*")
LEADING_COLON = re.compile(rf"^\s*[{COLONS}]")
LAST_SEPARATOR = re.compile(r"\s[|·•]\s*$")
FIRST_OF_TWO = ":first-child:nth-last-child(2)"
DIRECTION_MARKS = dict.fromkeys(map(ord, "\u200e\u200f"))


def label_name(text: str) -> str:
    return normalize_space(text.translate(DIRECTION_MARKS)).rstrip(COLONS).rstrip()


def labelled(container: Node, label: str, cache: PageCache) -> Iterator[Node]:
    """The values beside this label, whatever its letter case and with or without a colon."""
    wanted = label_name(label).casefold()
    longest = len(wanted) + 2
    for tier in LABEL_TIERS:
        found = False
        for element in container.select(tier):
            if tier is LABEL_TIERS[-1] and len(element.text) > longest + 500:
                continue
            if label_name(text_of(element)).casefold() == wanted and not _is_menu_item(element):
                for value in _beside(element, container, cache):
                    found = True
                    yield value
        if found:
            return
    for node in container.descendants:
        line = _labelled_line(node)
        if line and label_name(line[1]).casefold() == wanted:
            yield _rest_of_line(node, line, cache)


def pairs_in(container: Node, cache: PageCache) -> dict[str, Node]:
    """Every label under a node, with its value. A label that repeats is numbered like a column."""
    found: list[tuple[str, Node]] = []
    taken: set[Node] = set()
    for node in container.descendants:
        if node in taken:
            continue
        if isinstance(node, Element) and _is_label(node) and (name := label_name(text_of(node))):
            values = list(_beside(node, container, cache))
            found += [(name, value) for value in values]
            for part in (node, *values) if values else ():
                taken.update(part.descendants, [part])
        elif line := _labelled_line(node):
            found.append((label_name(line[1]), _rest_of_line(node, line, cache)))
    return dict(zip(unique_names(name for name, _ in found), (value for _, value in found), strict=True))


def _labelled_line(node: Node) -> re.Match[str] | None:
    """The `Label:` that opens a line of plain text, if a value follows on that line."""
    line = LABELLED_LINE.match(node.data) if isinstance(node, Text) else None
    if line is None or not _opens_line(node):
        return None
    rest = takewhile(_continues_line, node.next_siblings)
    is_alone = line.end() == len(line.string) and _is_empty(rest)
    return None if is_alone else line


def _is_menu_item(element: Element) -> bool:
    """What follows one is the next item, and no value."""
    if element.tag in ("th", "dt") or _ends_in_colon(element):
        return False
    item = element.closest("li")
    if item is None or item.text.strip() != element.text.strip():
        return False
    return bool(item.select_one("a[href]") or item.closest("nav"))


def _is_label(element: Element) -> bool:
    tag = element.tag
    if tag in ("th", "dt", "label"):
        return True
    if tag == "td" and element.parent and element.matches(FIRST_OF_TWO):
        return not element.select_one("table") and not _labels_its_own_text(element)
    if tag in ("td", "span", "em", "i", "div", *EMPHASIS) and not element.select_one("div, p, table, dl, ul"):
        has_colon = _colon_follows(element) or _ends_in_colon(element)
        return has_colon or (tag in EMPHASIS and _opens_list_item(element))
    return False


def _labels_its_own_text(cell: Element) -> bool:
    return not _ends_in_colon(cell) and any(map(_ends_in_colon, cell.select(", ".join(EMPHASIS))))


def _opens_list_item(element: Element) -> bool:
    return isinstance(element.parent, Element) and element.parent.tag == "li" and _opens_line(element)


def _ends_in_colon(element: Element) -> bool:
    return element.text.translate(DIRECTION_MARKS).rstrip().endswith(tuple(COLONS))


def _beside(label: Element, container: Node, cache: PageCache) -> Iterator[Node]:
    while True:
        if label.tag == "dt":
            yield from takewhile(lambda element: element.tag == "dd", elements(label.next_siblings))
            return
        if label.tag in ("th", "td"):
            yield from _next_cell(label)
            return
        if (value := _following(label, cache)) is not None:
            yield value
            return
        parent = label.parent  # where a label is alone in its wrapper, the value follows the wrapper
        if (
            not isinstance(parent, Element)
            or parent == container
            or parent.text.strip() != label.text.strip()
        ):
            return
        if parent.tag == "li" and _ends_in_colon(label) and not parent.matches(FIRST_OF_TWO):
            yield Text("")  # the next item is about something else
            return
        label = parent


def _next_cell(label: Element) -> Iterator[Element]:
    cell = next_element(label)
    if cell and cell.text.strip() in tuple(COLONS):
        cell = next_element(cell)
    if cell and cell.tag == "td":
        yield cell


def _following(label: Element, cache: PageCache) -> Node | None:
    """What follows a label up to the end of its line, or else the block or the line below it."""
    nodes = list(takewhile(_continues_line, _up_to_next_label(label)))
    if _is_empty(nodes):
        ending = (nodes[-1] if nodes else label).next_sibling
        if not isinstance(ending, Element):
            return None
        if ending.tag != "br":
            return Text("") if _opens_with_label(ending) else ending
        nodes = list(takewhile(_continues_line, ending.next_siblings))
        if _is_empty(nodes) or (isinstance(nodes[0], Text) and LABELLED_LINE.match(nodes[0].data)):
            return Text("")
    filled = [node for node in nodes if not _is_empty([node])]
    if len(filled) == 1 and isinstance(filled[0], Element):
        return filled[0]
    if isinstance(nodes[0], Text):
        nodes[0] = Text(LEADING_COLON.sub("", nodes[0].data))
    return _line_of(nodes, cache)


def _up_to_next_label(label: Element) -> Iterator[Node]:
    """Where labels have no colon, the next one is known by its tag."""
    is_bare = label.tag in EMPHASIS and not _ends_in_colon(label) and not _colon_follows(label)
    has_value = False
    for node in label.next_siblings:
        if is_bare and has_value and isinstance(node, Element) and node.tag == label.tag:
            return
        has_value = has_value or not _is_empty([node])
        yield node


def _line_of(nodes: list[Node], cache: PageCache) -> Node:
    """The nodes as one, less the bar or dot that parts them from the next label."""
    if isinstance(nodes[-1], Text):
        nodes[-1] = Text(LAST_SEPARATOR.sub("", nodes[-1].data))
    return cache.group(nodes)


def _opens_with_label(element: Element) -> bool:
    first = next((text for text in element.strings if text.strip()), "")
    has_colon = first.rstrip().endswith(tuple(COLONS)) or bool(LABELLED_LINE.match(first))
    return has_colon or element.tag in EMPHASIS


def _rest_of_line(node: Node, line: re.Match[str], cache: PageCache) -> Node:
    return _line_of([Text(line.string[line.end() :]), *takewhile(_continues_line, node.next_siblings)], cache)


def _continues_line(node: Node) -> bool:
    if not isinstance(node, Element):
        return True
    return node.tag not in LINE_ENDS and not _ends_in_colon(node) and not _colon_follows(node)


def _colon_follows(element: Element) -> bool:
    following = element.next_sibling
    if not isinstance(following, Text) or not LEADING_COLON.match(following.data):
        return False
    return not (following.data[1:2].isdigit() and element.text[-1:].isdigit())  # as in a time


def _opens_line(node: Node) -> bool:
    parent = node.parent
    if not isinstance(parent, Element) or parent.tag not in LINE_HOLDERS:
        return False
    before = next((other for other in node.previous_siblings if _is_break(other) or other.text.strip()), None)
    return before is None or _is_break(before)


def _is_break(node: Node) -> bool:
    return isinstance(node, Element) and node.tag in LINE_ENDS


def _is_empty(nodes: Iterable[Node]) -> bool:
    return not any(
        isinstance(node, Element) or (isinstance(node, Text) and node.data.strip().strip(COLONS))
        for node in nodes
    )
