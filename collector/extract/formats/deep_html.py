"""Pages nested past turbohtml's limit, such as 600 rows that never close their <div>.

parsel reads them, and its tree is copied into turbohtml's nodes, so selectors meet one kind of tree.
"""

from contextlib import suppress
from typing import Any

import parsel
import turbohtml
from turbohtml import Document, Element, Text

from collector.extract.errors import FormatError

DEPTH_CAP = 2047  # libxml2 drops what lies deeper


def parse_deep_html(text: str) -> Document:
    source = parsel.Selector(text=_without_ends(text), type="html", huge_tree=True).root
    document = turbohtml.parse("<!doctype html>")
    root = document.select("html")[0]
    root.clear()
    pending = [(source, root, 1)]
    while pending:
        original, copy, depth = pending.pop()
        if depth >= DEPTH_CAP:
            raise FormatError(f"Its elements are nested over {DEPTH_CAP:,} deep, so it cannot be read whole.")
        pending.extend((child, element, depth + 1) for child, element in _fill(copy, original))
    return document


def _without_ends(text: str) -> str:
    """A browser reads on after these tags, and libxml2 does not."""
    for tag in ("</body>", "</html>", "</BODY>", "</HTML>"):
        text = text.replace(tag, "")
    return text


def _fill(copy: Element, original: Any) -> list[tuple[Any, Element]]:
    """Give an element its attributes, its text and empty children, and pair those with their originals."""
    for name, value in original.items():
        with suppress(ValueError):  # a name that no selector could spell
            copy.attrs[name] = value
    if original.text:
        copy.append(Text(original.text))
    children = []
    body = None
    for child in original:
        if isinstance(child.tag, str):
            if (original.tag, child.tag) != ("table", "tr"):
                body = None
            elif body is None:
                body = _add(copy, "tbody")
            children.append((child, _add(body or copy, child.tag)))
        if child.tail:
            copy.append(Text(child.tail))
    return children


def _add(parent: Element, tag: str) -> Element:
    try:
        element = Element(tag)
    except ValueError:
        element = Element("span")
    parent.append(element)
    return element
