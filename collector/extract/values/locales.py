"""What a locale says about numbers and dates. English needs no data, so babel is imported only for others."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from collector.extract.errors import ConversionError

if TYPE_CHECKING:
    from babel import Locale

MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = MONTH_NAMES.split()
ENGLISH_MONTHS = {name[:size]: n for n, name in enumerate(MONTHS, 1) for size in (3, 9)} | {"sept": 9}
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# These mean one thing in any language, so they need no locale.
DAY_PERIODS = {
    "a": "上午|午前|오전|凌晨|早上|in the morning",
    "p": "下午|午後|오후|晚上|in the (?:afternoon|evening)",
}


@lru_cache(maxsize=64)
def decimal_mark(locale: str) -> str:
    if locale == "en":
        return "."
    from babel.numbers import get_decimal_symbol

    return get_decimal_symbol(_load(locale))


@lru_cache(maxsize=64)
def date_order(locale: str | None) -> str | None:
    """ "dmy", "mdy" or "ymd". English settles it only with a region that does not put the year first."""
    if locale is None or locale.lower() == "en":
        return None
    pattern = _load(locale).date_formats["short"].pattern.lower()
    order = "".join(dict.fromkeys(re.findall("[dmy]", re.sub("'[^']*'", "", pattern))))
    return None if order == "ymd" and language_of(locale) == "en" else order


@lru_cache(maxsize=64)
def month_numbers(locale: str | None) -> dict[str, int]:
    """Month names and their short forms, in lower case and without dots. English ones are always known."""
    if locale is None or locale.lower() == "en":
        return ENGLISH_MONTHS
    by_width = (pair for widths in _load(locale).months.values() for pair in widths.items())
    forms = [names for width, names in by_width if width != "narrow"]
    local = {name.lower().rstrip("."): number for names in forms for number, name in names.items()}
    return ENGLISH_MONTHS | {name: number for name, number in local.items() if name.isalpha()}


@lru_cache(maxsize=64)
def weekday_names(locale: str | None) -> dict[str, str]:
    """The English for each name of a day, and for its short form."""
    english = {name[:size]: name for name in WEEKDAYS for size in (3, 9)}
    if locale is None or language_of(locale) == "en":
        return english
    days = _load(locale).days["format"]
    names = (*days["wide"].items(), *days["abbreviated"].items())
    return english | {name.lower().rstrip("."): WEEKDAYS[number] for number, name in names}


@lru_cache(maxsize=64)
def day_periods(locale: str | None) -> dict[str, re.Pattern[str]]:
    """What stands for AM ("a") and PM ("p")."""
    words = dict(DAY_PERIODS)
    if locale is not None and language_of(locale) != "en":
        names = _load(locale).day_periods["format"]["abbreviated"]
        for half in (half for half in words if f"{half}m" in names):
            words[half] += rf"|(?<![^\W\d]){re.escape(names[f'{half}m'])}(?![^\W\d])"
    return {half: re.compile(pattern, re.IGNORECASE) for half, pattern in words.items()}


@lru_cache(maxsize=64)
def language_of(locale: str) -> str:
    return re.split("[-_]", locale)[0].lower()


def _load(locale: str) -> "Locale":
    from babel import Locale, UnknownLocaleError

    try:
        return Locale.parse(locale.replace("-", "_"))
    except (UnknownLocaleError, ValueError):
        raise ConversionError(f'the locale "{locale}" is not known') from None
