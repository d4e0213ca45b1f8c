"""The one number in a text."""

import math
import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from collector.extract.errors import ConversionError

DecimalMark = Callable[[], str]  # asked only about a lone separator before three digits

PLAIN = re.compile(r"[$£€]?([0-9]{1,18}(?:\.[0-9]{1,2})?)")
SPREADSHEET_ERROR = re.compile(r"#[A-Z]+/0!|Err:\d+")
NUMBER = re.compile(
    r"""(?P<digits>
        \d{1,3}(?:[\s'’]\d{3}(?!\d))+(?:[.,]\d+)?
      | \d+(?:[.,]\d+)*
      | (?<![\w.,])[.,]\d+
    )(?:[eE](?P<exponent>[-+−]?\d{1,3})(?!\w))?""",
    re.VERBOSE,
)
MINUS = re.compile(
    r"(?:(?<![\w-])[-‐‑‒–]|−\s?|^[-–]\s(?=[^\w\s]))(?:(?P<unit>[A-Z]{0,3}[^\w\s]|[A-Z]{3})\s?)?$"
)
SCALE = re.compile(
    r"[kKMB]\b|\s?(?i:bn|mio|mrd|thousand|[mb]illions?|trillions?|lakhs?|crores?)\b|\s?[万億亿]"
)
CENTS = re.compile(r"[.,]\d\d$")
FRACTION = re.compile("[¼-¾⅐-⅞]")
GROUPED = re.compile(r"\d{1,3}(?:_\d{3})+|\d{1,2}(?:_\d\d)+_\d{3}")  # the second is India's
ARABIC_MARKS = str.maketrans("٫٬．，", ".'.,")
MAX_DIGITS = 1000


def read_number(value: Any, decimal_mark: DecimalMark) -> int | float:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    spelled = _spelling(value, decimal_mark)
    if "." not in spelled and "e" not in spelled:
        return int(spelled)
    if not math.isfinite(number := float(spelled)):
        raise ConversionError("it is too large")
    return number


def read_integer(value: Any, decimal_mark: DecimalMark) -> int:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    number = Decimal(repr(value) if is_number else _spelling(value, decimal_mark))
    if number != number.to_integral_value():
        raise ConversionError(
            "it has a fraction (use `type: number`, or a `locale` if that mark groups digits)"
        )
    return int(number)


def _spelling(value: Any, decimal_mark: DecimalMark) -> str:
    """The number as Python spells it."""
    if not isinstance(value, str):
        raise ConversionError("it is neither text nor a number")
    if plain := PLAIN.fullmatch(value):
        return plain[1]
    if SPREADSHEET_ERROR.fullmatch(value):
        raise ConversionError("it is a spreadsheet's error code")
    text = value if value.isascii() else value.translate(ARABIC_MARKS)
    match = NUMBER.search(text)
    if match is None:
        raise ConversionError("it holds no number")
    if NUMBER.search(text, match.end()) or FRACTION.search(text):
        raise ConversionError("it holds more than one number (`regex` can pick one)")
    if len(match[0]) > MAX_DIGITS:
        raise ConversionError("it is too large")
    before, after = text[: match.start()], text[match.end() :]
    if SCALE.match(after):
        raise ConversionError("it is shortened with a word or letter for thousands or millions")
    exponent = f"e{match['exponent'].replace('−', '-')}" if match["exponent"] else ""
    return _sign(before, match[0], after) + _digits(match["digits"], decimal_mark) + exponent


def _sign(before: str, number: str, after: str) -> str:
    in_brackets = before.startswith("(") and after.endswith(")")
    unit = (before[1:] + after[:-1]).strip() if in_brackets else None
    if after in ("-", "−") or (
        unit is not None and (_is_currency(unit) or (not unit and CENTS.search(number)))
    ):
        raise ConversionError("it may be an accountant's negative amount (`replace` can give it a sign)")
    minus = MINUS.search(before[-8:]) if before else None
    if minus and (not minus["unit"] or minus["unit"].isalpha() or _is_currency(minus["unit"][-1])):
        return "-"
    return ""


def _is_currency(text: str) -> bool:
    return len(text) == 1 and unicodedata.category(text) == "Sc"


def _digits(digits: str, decimal_mark: DecimalMark) -> str:
    if digits.isdecimal():
        return digits
    *groups, last = re.split(r"\D", digits)
    marks = re.findall(r"\D", digits)
    mark = marks[-1]
    is_decimal = mark in ".," and marks.count(mark) == 1
    could_group = len(marks) == 1 and len(last) == 3 and 1 <= len(groups[0]) <= 3 and int(groups[0][0]) != 0
    if is_decimal and could_group:
        is_decimal = mark == decimal_mark()
    whole = groups if is_decimal else [*groups, last]
    separators = set(marks[: len(whole) - 1])
    if len(whole) > 1 and (len(separators) > 1 or not GROUPED.fullmatch("_".join(whole))):
        raise ConversionError("its separators are not those of one number")
    return "".join(whole) + (f".{last}" if is_decimal else "")
