"""Dates and times, as ISO 8601. One that could be read two ways, or that lacks a part, is refused."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time
from functools import lru_cache
from typing import Any

from collector.extract.errors import ConversionError
from collector.extract.values.calendars import check_calendar, with_gregorian_year
from collector.extract.values.locales import MONTHS, date_order, language_of, month_numbers, weekday_names
from collector.extract.values.times import CLOCK, ZONES, read_time, with_plain_clock

ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d.*)?|[12]\d{7}(?:T\d{4}.*)?")
EPOCH = re.compile(r"1\d{9}(?:\d{3}|\.\d+)?")  # seconds or milliseconds since 1970
NUMERIC = re.compile(
    r"(?<![\d:])(\d{4}|\d\d?)\s?([-/.年년])\s?(\d\d?)\s?(?:\2|[月월])\s?(\d{4}|\d\d?)(?![\d:])"
)
DAY = r"(?<![\d:])(?P<day>\d\d?)(?:st|nd|rd|th|er|\.?[º°])?"
MONTH = r"(?<![^\W\d])(?P<month>[^\W\d_]{3,})\.?"
YEAR = r"(?P<year>\d{4})(?!\d|:(?!\d\d:))"
WORDED = (
    re.compile(rf"{DAY}[\s./-]*(?:(?:of|de)\s)?{MONTH}[\s,/-]*(?:de\s)?{YEAR}", re.IGNORECASE),
    re.compile(rf"{MONTH}[\s/-]*{DAY}[\s,/-]+{YEAR}", re.IGNORECASE),
    re.compile(rf"{YEAR}[\s./-]+{MONTH}[\s/-]*{DAY}(?![\d:])", re.IGNORECASE),
    re.compile(rf"{DAY}-{MONTH}-(?P<year>\d\d)(?![\d:])"),  # as spreadsheets shorten them
    re.compile(rf"^(?:[A-Za-z]{{3,9}},? ?)?{DAY} {MONTH} ['’]?(?P<year>\d\d)(?=$|,? \d\d?:\d\d)"),  # and RSS
)
# As C's ctime has it, with the time before the year.
YEAR_LAST = re.compile(r"(?<=[a-z] )(\d\d?) (\d\d:\d\d:\d\d(?: [A-Z]{3,4}| [-+]\d{4})?) (\d{4})$")
ZONED_DAY = re.compile(r"(\d{4}-\d\d-\d\d)(Z|[-+]\d\d:\d\d)")  # XML Schema's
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
    moment = _parse(with_gregorian_year(text, locale), value, pattern, locale, with_time)
    check_calendar(moment.year, text, locale)
    return moment


def _parse(
    text: str, value: str | float, pattern: str | None, locale: str | None, with_time: bool
) -> datetime:
    if pattern:
        return _by_pattern(text, pattern, locale)
    if EPOCH.fullmatch(text) if isinstance(value, str) else 10**8 <= value < 10**13:
        return datetime.fromtimestamp(float(text) / (1000 if float(text) >= 10**11 else 1), UTC)
    if day_only := ZONED_DAY.fullmatch(text):
        text = f"{day_only[1]}T00:00{day_only[2]}"
    if ISO.fullmatch(text):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    text = YEAR_LAST.sub(r"\1 \3 \2", text)
    found = _numeric_date(text, locale) or _worded_date(text, locale)
    if found is None:
        return _in_any_language(with_plain_clock(text), locale)
    day, rest = found[0], with_plain_clock(found[1])
    clock = CLOCK.search(rest)
    if re.search(r"\d", CLOCK.sub("", rest, count=1)):
        raise ConversionError("it holds more than one date, or other numbers (`regex` can pick the date)")
    return datetime.combine(day, read_time(clock, locale) if clock and with_time else time())


def _by_pattern(text: str, pattern: str, locale: str | None) -> datetime:
    if not re.search("%[YyGcx]", pattern):
        raise ConversionError(f'the pattern "{pattern}" has no year')
    codes = pattern
    if "%Z" in pattern and "%z" not in pattern:  # strptime would drop the zone
        text = re.sub(r"\b[A-Z]{1,4}\b", lambda name: _offset(name[0]), text)
        codes = pattern.replace("%Z", "%z")
    for spelling in (text, _in_english(text, pattern, locale)):
        with suppress(ValueError, re.error):
            return datetime.strptime(spelling, codes)
    raise ConversionError(f'it does not fit the pattern "{pattern}"')


def _offset(zone: str) -> str:
    return f"{ZONES[zone]:+03}00" if zone in ZONES else zone


def _in_english(text: str, pattern: str, locale: str | None) -> str:
    """Names are taken in the pattern's order, since Spanish "mar" is both Tuesday and March."""
    months = {name: MONTHS[number - 1] for name, number in month_numbers(locale).items()}
    codes = re.findall("%([aAbB])", pattern)

    def translate(word: re.Match[str]) -> str:
        names = {} if not codes else months if codes[0] in "bB" else weekday_names(locale)
        if (name := names.get(word[0].lower())) is None:
            return word[0]
        return name if codes.pop(0).isupper() else name[:3]

    return re.sub(r"[^\W\d_]+(?:-feira)?", translate, text)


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
    candidates = {day for order in orders if (day := _date(*(parts[order.index(part)] for part in "ymd")))}
    if len(candidates) > 1:
        raise ConversionError(
            "it could be day-first or month-first (give a `pattern`, or a `locale` like en-GB)"
        )
    if not candidates:
        raise ConversionError(
            f"{NO_SUCH_DATE} in the order of {locale}" if orders == [settled] else NO_SUCH_DATE
        )
    return candidates.pop(), _around(match)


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


def _in_any_language(text: str, locale: str | None) -> datetime:
    """The slow way, only for what has a year, another number and a word that English does not explain."""
    has_parts = re.search(r"\d{4}", text) and len(re.findall(r"\d+", CLOCK.sub("", text))) > 1
    words = re.findall(r"[^\W\d_]{3,}", text.lower())
    is_candidate = has_parts and words and len(text) < 80
    parsed = _parse_words(text, locale and language_of(locale)) if is_candidate else None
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
