"""The one number in a text."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from collector.extract.errors import ConversionError
from collector.extract.values.scales import CURRENCY, read_scale

DecimalMark = Callable[[], str]  # asked only about a lone separator before three digits

PLAIN = re.compile(r"[$£€]?([0-9]{1,18}(?:\.[0-9]{1,2})?|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,5}\.[0-9]{1,2})")
SPREADSHEET_ERROR = re.compile(r"#[A-Z]+/0!|Err:\d+")
NUMBER = re.compile(
    r"""(?P<digits>
        \d{1,3}(?:[\s'’]\d{3}(?!\d))+(?:[.,]\d+)?
      | \d+(?:[.,]\d+)*
      | (?<![\w.,])[.,]\d+
    )(?:[eE](?P<exponent>[-+−]?\d{1,3})(?!\w))?""",
    re.VERBOSE,
)
SIGNS = re.compile("[-‐‑‒–—−(]")
MINUS = re.compile(rf"(?:(?<![\w-])[-‐‑‒–]|^—|−\s?)(?:(?:{CURRENCY}|[A-Z]{{3}})\s?)?$")
# These look at the text with "0" for its number and without its currency, so that only signs are left.
SPACED_MINUS = re.compile(r"[-–]0%?")
ACCOUNTING_NEGATIVE = re.compile(r"0[-−]|\(0\)")
# No amount in these has three decimals. Yen and won have none either, but their exchange rates do.
WHOLE_CURRENCY = re.compile(
    r"[₫₲đ]|(?<![^\W\d])(?:Rp|IDR|VN[DĐ]|CLP|COP|PYG|Gs|ISK|HUF|Ft|UGX|XAF|XOF|F?CFA|(?i:rupiah))(?![^\W\d])"
)
YEN_OR_WON = re.compile("[¥￥円₩￦원]|JPY|KRW")
APART = "\u2063"  # an invisible mark between the digits of separate elements
NO_CENTS = re.compile(r"[.,:/][-–—]")  # 1.299,- is a whole amount
GLUED_TO_WORD = re.compile(r"(?<![^\W\d])(?!(?:R[sp]?|kr|[A-Z]{3})$)[A-Za-z]+$")
CENTS = re.compile(r"[.,]\d\d$")
FRACTION = re.compile("[¼-¾⅐-⅞]|\\d[⁰¹²³⁴-⁹]")
GROUPED = re.compile(r"\d{1,3}(?:_\d{3})+|\d{1,2}(?:_\d\d)+_\d{3}")  # the second is India's
OTHER_MARKS = str.maketrans("٫٬．，－﹣", ".'.,--", "\u200e\u200f\u061c")  # the last steer text's direction
MAX_DIGITS = 1000


def read_number(value: Any, decimal_mark: DecimalMark, language: str = "en") -> int | float:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    normalized = _normalize(value, decimal_mark, language)
    if "." not in normalized and "e" not in normalized:
        return int(normalized)
    if not math.isfinite(number := float(normalized)):
        raise ConversionError("it is too large")
    return number


def read_integer(value: Any, decimal_mark: DecimalMark, language: str = "en") -> int:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    number = Decimal(repr(value) if is_number else _normalize(value, decimal_mark, language))
    if number != number.to_integral_value():
        raise ConversionError(
            "it has a fraction (use `type: number`, or a `locale` if that mark groups digits)"
        )
    return int(number)


def _normalize(value: Any, decimal_mark: DecimalMark, language: str) -> str:
    """The number as Python spells it."""
    if not isinstance(value, str):
        raise ConversionError("it is neither text nor a number")
    if plain := PLAIN.fullmatch(value):
        return plain[1].replace(",", "")
    if SPREADSHEET_ERROR.fullmatch(value):
        raise ConversionError("it is a spreadsheet's error code")
    text = value if value.isascii() else value.translate(OTHER_MARKS)
    if APART in text:
        text = re.sub(f"{APART}(?=[.,])|(?<=[.,]){APART}", "", text)
        if re.search(rf"\d\s*{APART}\s*\d", text):
            raise ConversionError("its digits stand in separate elements (select the one that is meant)")
    match = NUMBER.search(text)
    if match is None:
        raise ConversionError("it holds no number")
    before, after = text[: match.start()], text[match.end() :]
    ends_a_name = " " in match[0] and GLUED_TO_WORD.search(before[-8:])  # as in "A4 500 sheets"
    if ends_a_name or NUMBER.search(text, match.end()) or FRACTION.search(text):
        raise ConversionError("it holds more than one number (`regex` can pick one)")
    if len(match[0]) > MAX_DIGITS:
        raise ConversionError("it is too large")
    power, after = read_scale(before, match[0], after, language) if after else (0, "")
    sign = _sign(before, match[0], after)
    beside = f"{before[-6:]} {after[:8]}"
    digits = _digits(
        match["digits"], decimal_mark if power else lambda: _mark_beside(beside, match, decimal_mark)
    )
    exponent = f"e{match['exponent'].replace('−', '-')}" if match["exponent"] else ""
    if power and not exponent:
        whole, _, decimals = digits.partition(".")
        decimals = decimals.ljust(power, "0")
        digits = f"{whole}{decimals[:power]}.{decimals[power:]}".rstrip(".")
    elif power:
        raise ConversionError("it has both an exponent and a scale")
    return sign + digits + exponent


def _mark_beside(beside: str, number: re.Match[str], decimal_mark: DecimalMark) -> str:
    """The decimal mark, or "" where the text round the number shows that it is whole."""
    if NO_CENTS.match(number.string, number.end()) or WHOLE_CURRENCY.search(beside):
        return ""
    mark = decimal_mark()
    if mark in number[0] and YEN_OR_WON.search(beside):
        if mark == ".":
            raise ConversionError("its currency has no cents, so its dot may group thousands (set `locale`)")
        return ""
    return mark


def _sign(before: str, number: str, after: str) -> str:
    if not SIGNS.search(before + after):
        return ""
    signs, currencies = re.subn(CURRENCY, "", f"{before[-16:]} 0 {after[:16]}")
    signs = "".join(signs.split())
    is_amount = currencies or CENTS.search(number)
    if currencies and signs == "(0)":
        return "-"
    if after in ("-", "−") or (is_amount and ACCOUNTING_NEGATIVE.fullmatch(signs)):
        raise ConversionError("it may be an accountant's negative amount (`replace` can give it a sign)")
    spaced = (before[:1] in "-–" and SPACED_MINUS.fullmatch(signs)) or re.match(r"[-–]\s[$£€]", before)
    return "-" if spaced or MINUS.search(before[-8:]) else ""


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
