"""The time of day that stands beside a date, with its zone."""

import re
from datetime import time, timedelta, timezone

from collector.extract.errors import ConversionError
from collector.extract.values.locales import day_periods

CLOCK = re.compile(
    r"""(?<!\d)(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?|(?=\s?[aApP]\.?[mM]\b))
    (?:\s?(?P<half>[aApP])\.?[mM]\b\.?)?
    (?:\s?\(?(?P<zone>(?i:z|utc|gmt)|[A-Z]{2,5})\b)?
    (?:\s?(?P<sign>[-+−])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?(?![\d:]|\s?[aApP]\.?[mM]\b))?""",
    re.VERBOSE,
)
# Other ways to write a time, each with the form that CLOCK reads.
SPELLINGS = (
    (re.compile(r"(?i)(?<![^\W\d])([ap])\.\s?m\b\.?"), r"\1m"),
    (re.compile(r"(?i)(?:\b12(?::00)? ?)?\bnoon\b"), "12:00"),
    (re.compile(r"(?<![\d:.])(\d\d?)(?: ?h ?|[時时点시] ?)(\d\d)(?!\d)[分분]?"), r"\1:\2"),
    (re.compile(r"(?<![\d:.])(\d\d?)\.(\d\d)(?= ?(?i:[ap]m|uhr|uur|h)\b)"), r"\1:\2"),
    (re.compile(r"\b(klo?\.? ?\d\d?)\.(\d\d)(?![\d.])"), r"\1:\2"),
    (re.compile(r"(?<![\d:.])(\d\d?)(?= ?(?:Uhr|uur)\b|h\b)"), r"\1:00"),
)
ZONES = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "JST": 9}
ZONES |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}  # RFC 5322


def with_plain_clock(text: str) -> str:
    """The text with 14h30 or 2.30 p. m. written as 14:30 and 2:30 pm."""
    for spelling, plain in SPELLINGS:
        text = spelling.sub(plain, text)
    return text


def read_time(clock: re.Match[str], locale: str | None) -> time:
    hour = int(clock["hour"])
    in_words = (half for half, words in day_periods(locale).items() if words.search(clock.string))
    half = clock["half"] or next(in_words, None)
    if half and hour <= 12:
        hour = hour % 12 + (12 if half in "pP" else 0)
    microseconds = int((clock["fraction"] or "").ljust(6, "0")[:6])
    try:
        return time(hour, int(clock["minute"] or 0), int(clock["second"] or 0), microseconds, _zone(clock))
    except ValueError:
        raise ConversionError("there is no such time") from None


def _zone(clock: re.Match[str]) -> timezone | None:
    is_span = re.fullmatch(r"[\d:]{1,5} ?(?i:[ap]m)? ?-\d\d?(?::\d\d)?", clock[0])
    if is_span:
        raise ConversionError("it could be a span of time, or a time with its zone")
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        return timezone(offset if clock["sign"] == "+" else -offset)
    name = (clock["zone"] or "").upper()
    if name and name not in ZONES:
        raise ConversionError("its time zone's name does not tell the offset (`replace` can give one)")
    return timezone(timedelta(hours=ZONES[name])) if name else None
