"""Why a chain ended, and the warnings for an end that may have cost rows."""

from typing import Any

from collector.extract.page import Page
from collector.model import More
from collector.spider.templates.template import as_text
from collector.text import printable

CAUSES = {
    "no_next": "there was no next link",
    "no_cursor": "there was no cursor",
    "no_form": "there was no form to send",
    "no_button": "the form had no such button",
    "null_url": "a value for the next URL was missing",
    "repeated_request": "the next page had been read already",
    "repeated_page": "a page repeated an earlier one",
    "empty_page": "the next page had no content",
    "not_found": "the next page was a 404",
    "allow_status": "the next page had a status in allow_status",
}


def end_chain(page: Page, reason: str, more: More = More.NO) -> None:
    page.result.chain_end = reason
    if error := _reported_error(page.root):
        page.result.chain_end = "error_page"
        page.warn("Pagination ended on a page that reports an error. Rows may be missing.", error)
    elif more and reason in CAUSES:
        message = f"Pagination ended although its `while` held: {CAUSES[reason]}. Rows may be missing."
        page.warn(message, page.response.url)
        if more is More.STATED:
            page.result.chain_end = "more_expected"


def _reported_error(root: Any) -> str | None:
    if type(root) is not dict:
        return None
    found = (root.get(name) for name in ("error", "errors"))
    return next((printable(as_text(_message(error))) for error in found if _says_something(error)), None)


def _message(error: Any) -> Any:
    """The error's own sentence, if it has one, since a quotation is kept short."""
    first = error[0] if isinstance(error, list) else error
    return (isinstance(first, dict) and first.get("message")) or error


def _says_something(value: Any) -> bool:
    """An API that always has the key fills it with null, false, 0 or an object of those."""
    if isinstance(value, dict | list):
        return any(map(_says_something, value.values() if isinstance(value, dict) else value))
    return bool(value) and str(value).strip().lower() not in ("", "0", "false", "none", "null")
