"""Dates and times, as ISO 8601. One that could be read two ways, or that lacks a part, is refused."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from functools import lru_cache
from typing import Any

from collector.extract.errors import ConversionError
from collector.extract.locales import MONTHS, date_order, language_of, month_numbers

ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d.*)?|[12]\d{7}(?:T\d{4}.*)?")
EPOCH = re.compile(r"1\d{9}(?:\d{3}|\.\d+)?")  # seconds or milliseconds since 1970
NUMERIC = re.compile(r"(?<![\d:])(\d{4}|\d\d?)\s?([-/.年])\s?(\d\d?)\s?(?:\2|月)\s?(\d{4}|\d\d?)(?![\d:])")
DAY = r"(?<![\d:])(?P<day>\d\d?)(?:st|nd|rd|th|er)?"
MONTH = r"(?<![^\W\d])(?P<month>[^\W\d_]{3,})\.?"
YEAR = r"(?P<year>\d{4})(?![\d:])"
WORDED = (
    re.compile(rf"{DAY}[\s./-]*(?:(?:of|de)\s)?{MONTH}[\s,/-]*(?:de\s)?{YEAR}", re.IGNORECASE),
    re.compile(rf"{MONTH}[\s/-]*{DAY}[\s,/-]+{YEAR}", re.IGNORECASE),
    re.compile(rf"{YEAR}[\s./-]+{MONTH}[\s/-]*{DAY}(?![\d:])", re.IGNORECASE),
    re.compile(rf"{DAY}-{MONTH}-(?P<year>\d\d)(?![\d:])"),  # as spreadsheets shorten them
)
CLOCK = re.compile(
    r"""(?<!\d)(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?|(?=\s?[aApP]\.?[mM]\b))
    (?:\s?(?P<half>[aApP])\.?[mM]\b\.?)?
    (?:\s?\(?(?P<zone>Z|[A-Z]{2,5})\b)?
    (?:\s?(?P<sign>[-+−])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?(?![\d:]))?""",
    re.VERBOSE,
)
ZONES = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "JST": 9}
ZONES |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}  # RFC 5322
NO_SUCH_DATE = "there is no such date"


def read_date(value: Any, pattern: str | None, locale: str | None) -> str:
    """The date as it is written: a time's zone does not move it."""
    return _read(value, pattern, locale, with_time=False).date().isoformat()


def read_datetime(value: Any, pattern: str | None, locale: str | None) -> str:
    return _read(value, pattern, locale, with_time=True).isoformat()


def _read(value: Any, pattern: str | None, locale: str | None, with_time: bool) -> datetime:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ConversionError("it is neither text nor a number")
    text = " ".join(str(value).split())
    if pattern:
        return _by_pattern(text, pattern, locale)
    if EPOCH.fullmatch(text) if isinstance(value, str) else 10**8 <= value < 10**13:
        return datetime.fromtimestamp(float(text) / (1000 if float(text) >= 10**11 else 1), UTC)
    if ISO.fullmatch(text):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    found = _numeric_date(text, locale) or _worded_date(text, locale)
    if found is None:
        return _in_any_language(text, locale)
    day, rest = found
    clock = CLOCK.search(rest)
    if re.search(r"\d", CLOCK.sub("", rest, count=1)):
        raise ConversionError("it holds more than one date, or other numbers (`regex` can pick the date)")
    return datetime.combine(day, _time(clock) if clock and with_time else time())


def _by_pattern(text: str, pattern: str, locale: str | None) -> datetime:
    if not re.search("%[YyGcx]", pattern):
        raise ConversionError(f'the pattern "{pattern}" has no year')
    months = month_numbers(locale)

    def in_english(word: re.Match[str]) -> str:
        number = months.get(word[0].lower())
        return MONTHS[number - 1][: 9 if "%B" in pattern else 3] if number else word[0]

    for spelling in (text, re.sub(r"[^\W\d_]+", in_english, text)):
        with suppress(ValueError, re.error):
            return datetime.strptime(spelling, pattern)
    raise ConversionError(f'it does not fit the pattern "{pattern}"')


def _numeric_date(text: str, locale: str | None) -> tuple[date, str] | None:
    match = NUMERIC.search(text)
    if match is None:
        return None
    parts = (match[1], match[3], match[4])
    settled = date_order(locale)
    if len(parts[0]) == 4:
        orders = ["ymd"]
    elif settled and (settled != "ymd" or len(parts[2]) == 2):
        orders = [settled]
    else:
        orders = ["dmy", "mdy", "ymd"] if match[2] == "-" and len(parts[2]) == 2 else ["dmy", "mdy"]
    readings = {day for order in orders if (day := _date(*(parts[order.index(part)] for part in "ymd")))}
    if len(readings) > 1:
        raise ConversionError(
            "it could be day-first or month-first (give a `pattern`, or a `locale` like en-GB)"
        )
    if not readings:
        raise ConversionError(
            f"{NO_SUCH_DATE} in the order of {locale}" if orders == [settled] else NO_SUCH_DATE
        )
    return readings.pop(), _around(match)


def _worded_date(text: str, locale: str | None) -> tuple[date, str] | None:
    months = month_numbers(locale)
    for match in (match for form in WORDED for match in form.finditer(text)):
        if month := months.get(match["month"].lower()):
            if day := _date(match["year"], str(month), match["day"]):
                return day, _around(match)
            raise ConversionError(NO_SUCH_DATE)
    return None


def _around(match: re.Match[str]) -> str:
    return f"{match.string[: match.start()]} | {match.string[match.end() :]}"


def _date(year: str, month: str, day: str) -> date | None:
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900  # as strptime does
    try:
        return date(century + int(year), int(month), int(day)) if len(year) > 1 else None
    except ValueError:
        return None


def _time(clock: re.Match[str]) -> time:
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + (12 if clock["half"] in "pP" else 0)
    microseconds = int((clock["fraction"] or "").ljust(6, "0")[:6])
    try:
        return time(hour, int(clock["minute"] or 0), int(clock["second"] or 0), microseconds, _zone(clock))
    except ValueError:
        raise ConversionError("there is no such time") from None


def _zone(clock: re.Match[str]) -> timezone | None:
    if clock["sign"] == "-" and re.fullmatch(r"[\d:]{4,5} ?-\d\d?:\d\d", clock[0]):
        raise ConversionError("it could be a span of time, or a time with its zone")
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        return timezone(offset if clock["sign"] == "+" else -offset)
    if clock["zone"] and clock["zone"] not in ZONES:
        raise ConversionError("its time zone's name does not tell the offset (`replace` can give one)")
    return timezone(timedelta(hours=ZONES[clock["zone"]])) if clock["zone"] else None


def _in_any_language(text: str, locale: str | None) -> datetime:
    """The slow way, only for what has a year, another number and a word that English does not explain."""
    has_parts = re.search(r"\d{4}", text) and len(re.findall(r"\d+", CLOCK.sub("", text))) > 1
    words = re.findall(r"[^\W\d_]{3,}", text.lower())
    parsed = (
        _parse_words(text, locale and language_of(locale)) if has_parts and words and len(text) < 80 else None
    )
    if parsed is None:
        raise ConversionError(
            "it is not a whole date with day, month and year (a `pattern` can say how to read it)"
        )
    return parsed


@lru_cache(maxsize=4096)
def _parse_words(text: str, language: str | None) -> datetime | None:
    import dateparser

    settings: Any = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    try:
        parsed: datetime | None = dateparser.parse(
            text, languages=[language] if language else None, settings=settings
        )
    except (ValueError, OverflowError):
        return None
    numbers = [int(number) for number in re.findall(r"\d+", CLOCK.sub("", text))]
    # Its month must have come from a word: among numbers alone, dateparser would guess the order.
    return parsed if parsed and sorted(numbers) == [parsed.day, parsed.year] else None
