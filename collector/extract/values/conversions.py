"""Converts a value to its `type`. It is right, or it is null with a warning: nothing here guesses."""

import re
from typing import Any

from collector.extract.errors import ConversionError
from collector.extract.page import Page
from collector.extract.selectors.items import PlainText
from collector.extract.values.dates import read_date, read_datetime
from collector.extract.values.locales import decimal_mark, language_of
from collector.extract.values.numbers import APART, read_integer, read_number
from collector.spider.definition import Selector
from collector.spider.templates.template import as_text

PLAINLY_URL = re.compile(
    r"[a-z]+://|(?:mailto|tel):|\.{0,2}/|(?=\S++$).*(?:\?\w+=|\.[a-z]\w{1,4}$)", re.IGNORECASE
)
BOOLEANS = dict.fromkeys(("true", "yes", "y", "on", "1"), True)
BOOLEANS |= dict.fromkeys(("false", "no", "n", "off", "0"), False)


def convert(selector: Selector, field: str, value: Any, page: Page) -> Any:
    if selector.type == "text":
        return as_text(value)
    if isinstance(value, str) and not value.strip():
        return None
    try:
        match selector.type:
            case "number" | "integer":
                read = read_number if selector.type == "number" else read_integer
                language = language_of(selector.locale) if selector.locale else "en"
                return read(value, lambda: _decimal_mark_for(selector, field, value, page), language)
            case "url":
                return _url(value, page)
            case "date":
                return read_date(value, selector.pattern, selector.locale)
            case "datetime":
                return read_datetime(value, selector.pattern, selector.locale)
            case "boolean":
                return _boolean(value)
    except ConversionError as error:
        message = f"A value is null because it does not convert to {selector.type}: {error}."
        page.warn(message, as_text(value).replace(APART, "|"), field)
    return None


def _decimal_mark_for(selector: Selector, field: str, value: Any, page: Page) -> str:
    """The decimal mark for a number such as 1,299, which could be read either way."""
    shown = page.parsed.decimal_mark if page.root is not None else None
    if selector.locale or shown is None:
        return decimal_mark(selector.locale or "en")
    if not shown:
        message = (
            "A number in a semicolon file could be read two ways, and was read as English. Set `locale`."
        )
        page.warn(message, as_text(value), field)
    return shown or "."


def _boolean(value: Any) -> bool:
    answer = BOOLEANS.get(as_text(value).strip().lower())
    if answer is None:
        raise ConversionError("it is not true, false, yes, no, on, off, 1 or 0 (`map` can list other words)")
    return answer


def _url(value: Any, page: Page) -> str:
    if isinstance(value, str) and value.startswith("www."):
        raise ConversionError("it lacks its https:// (`replace` can add it)")
    is_plain_text = isinstance(value, PlainText) and not PLAINLY_URL.match(value)
    url = page.absolute(as_text(value)) if isinstance(value, str | int) and not is_plain_text else None
    if url is None:
        raise ConversionError("it is not a URL")
    return url
