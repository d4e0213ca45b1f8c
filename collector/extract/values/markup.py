"""`type: html` and `type: markdown`: what was found, with its markup."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

from turbohtml import Element, Node

from collector.extract.formats.html import BLOCKS, inner_html
from collector.extract.page import Page
from collector.extract.selectors.items import as_html_node, as_node, as_string, holds_escaped_html
from collector.extract.selectors.tables import TableRow
from collector.extract.selectors.xml_base import based_at


def _html(item: Any, page: Page) -> str:
    if page.type.format.is_xml and holds_escaped_html(item):
        return str(item.text)
    node = as_node(item, page) if isinstance(item, Node | TableRow) else None
    return as_string(item) if node is None else inner_html(node)


def _markdown(item: Any, page: Page) -> str:
    node = as_html_node(item, page)
    if node is None:
        return as_string(item)
    copy = deepcopy(node)
    with based_at(item, page):
        for element in copy.iter_elements(("a", "img"), include_self=True):
            for name in ("href", "src"):
                if reference := element.attr(name):
                    element.attrs[name] = page.absolute(reference) or reference
    is_inline = isinstance(copy, Element) and copy.tag not in BLOCKS  # rendered only as a block's content
    return (Element("div", children=[copy]) if is_inline else copy).to_markdown()


RENDERERS: dict[str, Callable[[Any, Page], str]] = {"html": _html, "markdown": _markdown}
