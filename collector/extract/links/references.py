"""From what a `links` or `next` selector found to the URL to request."""

from typing import Any

from turbohtml import Element, Node

from collector.extract.page import Page
from collector.extract.selectors.items import as_data
from collector.extract.selectors.tables import TableRow
from collector.extract.selectors.xml_base import base_attribute, base_of
from collector.urls import WEB_SCHEMES, absolute, without_parameters

OTHER_ATTRIBUTES = {"iframe": "src", "frame": "src", "img": "src", "option": "value"}


def link_in(item: Any, page: Page) -> str | None:
    """An element gives its `href`, else that of the first link in it, else text that is plainly a URL."""
    reference = _reference_in(item, page)
    if reference and base_attribute(page) and not is_placeholder(reference):
        return absolute(reference, base_of(item, page)) or reference
    return reference


def _reference_in(item: Any, page: Page) -> str | None:
    if isinstance(item, TableRow):
        item = item.element
    if isinstance(item, Element):
        href = item.attr("href")
        if href is not None:
            return href
        if inner := item.select_one("a[href]"):
            return inner.attr("href")
        if item.tag in OTHER_ATTRIBUTES:
            return item.attr(OTHER_ATTRIBUTES[item.tag]) or None
    value = as_data(item)
    if isinstance(value, bool) or not isinstance(value, str | int):
        return None
    text = str(value).strip()
    if isinstance(item, Node) and not page.type.format.is_xml and not text.startswith((*WEB_SCHEMES, "/")):
        return None
    return text or None


def is_placeholder(reference: str | None) -> bool:
    """Whether it is the `href` of a disabled or scripted button."""
    return reference is None or reference.strip() in ("", "#", "#!")


def web_url(reference: str, page: Page) -> tuple[str | None, str]:
    """The URL to request, or None and the reason to skip it."""
    url = page.absolute(reference)
    if url is None:
        return None, "bad_url"
    if not url.startswith(WEB_SCHEMES):
        return None, "not_http"
    return without_secrets(url.partition("#")[0], page), ""


def without_secrets(url: str, page: Page) -> str:
    """An API often repeats the caller's key in its links. It is added again at send time."""
    auth = page.spider.auth
    return without_parameters(url, frozenset(auth.values)) if auth.kind == "query" else url
