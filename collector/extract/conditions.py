"""When `retry_if`, `fail_if` and `while` hold."""

from typing import Any

from turbohtml import Element, Node

from collector.extract.context import RowContext
from collector.extract.errors import ExtractionError, FormatError
from collector.extract.page import Page
from collector.extract.selectors.items import as_data, as_string
from collector.extract.selectors.pipeline import Alternatives
from collector.model import ExtractResult, Failure
from collector.text import printable, shorten

PLACEHOLDER_ATTRIBUTES = ("class", "id", "style", "role", "hidden", "aria-")


def is_truthy(item: Any, page: Page) -> bool:
    """For `while`. An HTML element holds by being there, since a next button may have no text."""
    value = as_data(item)
    if isinstance(value, str) and value.strip().lower() in ("false", "0"):
        return False
    return bool(value) or (isinstance(item, Node) and page.type.format.is_html)


def retry_reason(page: Page, selectors: Alternatives) -> str | None:
    """An error page is often not in the type's format, so then the selector sees its text."""
    try:
        root = page.parsed.root
    except FormatError:
        root = page.decoded.text
    try:
        return rejection_reason(selectors, root, page)
    except ExtractionError:
        if 200 <= page.response.status < 300 and root is page.root:
            raise
        return None


def rejection_reason(selectors: Alternatives, root: Any, page: Page) -> str | None:
    """What `fail_if` or `retry_if` found, as the page's error. False, 0 and empty values are nothing."""
    found = selectors.first_result(root, RowContext(page), _as_reason)
    return found and f"{selectors.place} {found}"


def rejected(page: Page, reason: str, retry: bool = False) -> ExtractResult:
    return ExtractResult(failure=Failure("rejected", reason, page.response.status), retry=retry)


def _as_reason(item: Any, page: Page) -> str | None:
    value = as_data(item)
    if value and value is not True:
        return f"found: {printable(shorten(as_string(value), 300))}"
    return "matched the page." if value or (page.type.format.is_html and _is_visible(item)) else None


def _is_visible(item: Any) -> bool:
    """Whether an element without text is more than a place kept for a message, as a captcha's frame is."""
    if not isinstance(item, Element):
        return False
    is_container = item.tag in ("div", "span", "p", "ul") and not item.select_one("*")
    return not is_container or any(not name.startswith(PLACEHOLDER_ATTRIBUTES) for name in item.attrs)
