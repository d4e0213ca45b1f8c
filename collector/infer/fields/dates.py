"""Finds dates in text, and the locale in which a column of them is read."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from collector.extract.errors import ConversionError
from collector.extract.values.dates import read_date

ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
DAY, MONTH, YEAR = r"\d\d?(?:st|nd|rd|th|er|\.)?", r"[^\W\d]{3,}\.?", r"\d{4}"
SPELLINGS = (
    r"\d{1,4} ?[-/.年] ?\d\d? ?[-/.月] ?\d{1,4}",
    rf"{DAY}[ -](?:of |de )?{MONTH},?[ -](?:de )?(?:{YEAR}|\d\d)",
    rf"{MONTH} {DAY},? {YEAR}",
)
DATE = re.compile(rf"(?<!\d)(?:{'|'.join(SPELLINGS)})(?!\d)")
DAY_FIRST, MONTH_FIRST = "en-GB", "en-US"
MAX_LENGTH = 80  # of a text that is read as one date


@lru_cache(maxsize=4096)
def date_of(text: str, locale: str | None) -> str | None:
    """What `type: date` makes of a text."""
    if len(text) > MAX_LENGTH or not DATE.search(text):
        return None
    try:
        return read_date(text, None, locale)
    except ConversionError:
        return None


def locales_for(page_locale: str | None) -> Iterator[str | None]:
    """The page's own first. Many pages declare none, or one that their dates do not follow."""
    return iter(dict.fromkeys((page_locale, DAY_FIRST, MONTH_FIRST)))


def may_mean(text: str, date: str, page_locale: str | None) -> bool:
    return any(date_of(text, locale) == date for locale in locales_for(page_locale))


def count_dates(column: Sequence[str], locale: str | None) -> int:
    return sum(date_of(text, locale) is not None for text in column)
