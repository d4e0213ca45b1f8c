"""`xml:base`: where the relative references in a part of an XML document start from."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from turbohtml import Element, Node

from collector.extract.formats.xml_names import XmlNames
from collector.extract.page import Page
from collector.extract.selectors.css import TextNode
from collector.urls import resolve


class SourcedText(TextNode):
    """An attribute or a piece of text that knows its element. Only documents with `xml:base` make them."""

    node: Node


def names_of(page: Page) -> XmlNames | None:
    return page.parsed.xml_names if page.type.format.is_xml and page.root is not None else None


def base_attribute(page: Page) -> str | None:
    """What `xml:base` is called in the page's tree, if it has any."""
    names = names_of(page)
    return names.base_attribute if names else None


def sourced(found: Any, source: Any, page: Page) -> Any:
    """Text that was read from `source`, tied to it. Anything else is given back as it is."""
    node = source.node if isinstance(source, SourcedText) else source
    if not isinstance(found, str) or not isinstance(node, Node) or not base_attribute(page):
        return found
    text = SourcedText(found)
    text.node = node
    return text


def base_of(item: Any, page: Page) -> str:
    node = item.node if isinstance(item, SourcedText) else item
    name, base = base_attribute(page), page.response.url
    if not name or not isinstance(node, Node):
        return page.base_url
    path = [node, *node.ancestors]
    if (holder := page.cache.holders.get(path[-1])) is not None:
        base = base_of(holder, page)
    for element in reversed(path):
        if isinstance(element, Element) and (reference := element.attr(name)):
            base = resolve(reference, base) or base
    return base


@contextmanager
def based_at(item: Any, page: Page) -> Iterator[None]:
    """While this lasts, the page resolves references from where the item stands."""
    outer, page.base_url = page.base_url, base_of(item, page)
    try:
        yield
    finally:
        page.base_url = outer
