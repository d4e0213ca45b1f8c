"""What flows through a selector's steps, and how each kind is seen as a node, as text or as plain data.

An item is a node, a CSV or table row, the `Lines` of a page, a string, or any JSON value.
"""

from typing import Any

from turbohtml import Comment, Element, Node

from collector.extract.formats.html import normalize_space, parse_fragment, text_of
from collector.extract.formats.parsers import Lines
from collector.extract.formats.trees import root_of
from collector.extract.page import Page
from collector.extract.selectors.css import TextNode
from collector.extract.selectors.tables import TableRow
from collector.extract.selectors.xml_base import SourcedText, sourced
from collector.spider.templates.template import as_text


class NodeMapping(dict[str, Any]):
    """An object whose values are nodes."""


class PlainText(str):
    """The text of an element without a link. "Not listed" there is no relative URL."""

    __slots__ = ()


def has_value(value: Any) -> bool:
    return value is not None and value != "" and value != []


def as_node(item: Any, page: Page) -> Node | None:
    """Where CSS and XPath look. Text is HTML that came inside another format."""
    if isinstance(item, Node):
        return item
    if isinstance(item, TableRow):
        return item.element
    if isinstance(item, str):
        fragment = page.cache.memoize(("fragment", item), lambda: parse_fragment(item))
        if isinstance(item, SourcedText):
            page.cache.holders[root_of(fragment)] = item
        return fragment
    return None


def as_html_node(item: Any, page: Page) -> Node | None:
    """Like `as_node`, but an XML element that holds escaped HTML, as in feeds, stands for that HTML."""
    if page.type.format.is_xml and holds_escaped_html(item):
        item = sourced(item.text, item, page)
    return as_node(item, page)


def holds_escaped_html(item: Any) -> bool:
    return isinstance(item, Element) and not item.select_one("*") and "<" in item.text


def as_data(item: Any, trim: bool = True) -> Any:
    """Plain JSON data. A node is its text."""
    if isinstance(item, Node):
        return as_data(TextNode(item.data), trim) if isinstance(item, Comment) else text_of(item, trim=trim)
    if isinstance(item, TextNode):
        return normalize_space(item) if trim else str(item)
    if isinstance(item, TableRow | NodeMapping):
        return {name: as_data(cell, trim) for name, cell in item.items()}
    if isinstance(item, dict) and type(item) is not dict:
        return dict(item)
    return [as_data(row, trim) for row in item] if isinstance(item, Lines) else item


def as_string(item: Any, trim: bool = True) -> str:
    """The text that a regex is searched for in."""
    if isinstance(item, Lines):
        return item.text
    return as_text(as_data(item.element if isinstance(item, TableRow) else item, trim))
