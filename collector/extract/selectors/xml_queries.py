"""CSS and XPath on XML, where what a name means depends on the document's prefixes."""

from collections.abc import Iterator
from typing import Any

from turbohtml import Element, Node

from collector.extract.formats.xml_names import local_part
from collector.extract.page import Page
from collector.extract.selectors.css import CssSelector, compile_css
from collector.extract.selectors.xml_base import base_attribute, names_of, sourced
from collector.extract.selectors.xpath import compile_xpath


def css_for(source: str, page: Page) -> CssSelector:
    """The selector for a step that looks through the whole page."""
    if not page.type.format.is_xml or page.root is None:
        return compile_css(source)

    def choose() -> CssSelector:
        spellings = _css_spellings(source, page)
        return next((css for css in spellings if any(css.elements(page.root, page.cache))), spellings[0])

    return page.cache.memoize(("css for", source), choose)


def css_in_xml(source: str, attribute: str | None, node: Node, page: Page) -> Iterator[Any]:
    """An element without the `attribute` that is to be read does not count as found."""
    for css in _css_spellings(source, page):
        is_found = "::text" in source and any(css.elements(node, page.cache))
        for holder, found in css.located(node, page.cache):
            is_found = is_found or _counts(found, attribute)
            yield sourced(found, holder, page)
        if is_found:
            return


def xpath_in_xml(source: str, attribute: str | None, node: Node, page: Page) -> list[Any]:
    names, has_bases = names_of(page), bool(base_attribute(page))
    spellings = page.cache.memoize(
        ("xpaths", source, attribute), lambda: names.xpaths(source, bool(attribute)) if names else [source]
    )
    found: list[Any] = []
    for xpath in spellings:
        results = compile_xpath(xpath, has_bases).select(node, page.cache)
        found = results if isinstance(results, list) else list(results)
        if len(spellings) == 1 or any(_counts(item, attribute) for item in found):
            break
    if has_bases:
        return [
            sourced(item, item.getparent() if hasattr(item, "getparent") else node, page) for item in found
        ]
    return found


def _counts(found: Any, attribute: str | None) -> bool:
    if attribute and isinstance(found, Element):
        return found.attr(local_part(attribute)) is not None
    return isinstance(found, Node) or bool(found)


def _css_spellings(source: str, page: Page) -> list[CssSelector]:
    def rewrite() -> list[CssSelector]:
        names = names_of(page)
        return [compile_css(css) for css in (names.css_selectors(source) if names else [source])]

    return page.cache.memoize(("css", source), rewrite)
