"""What an unquoted scalar means, and the units of durations and sizes."""

import math
import re
from collections.abc import Iterator
from typing import Any

WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
INTEGER = re.compile(r"-?(?:0|[1-9][0-9]{0,300})")
DECIMAL = re.compile(r"-?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
AMOUNT = re.compile(r"(\d+(?:\.\d+)?) ?([a-z]*)")
SECONDS = {"": 1, "ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
BYTES = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}
GROUPED = re.compile(r"[1-9]\d{0,2}(?:([,_' \xa0\u202f])\d{3})(?:\1\d{3})*")
UNIT_WORDS = {
    "ms": "msecs?|milliseconds?",
    "s": "secs?|seconds?",
    "m": "mins?|minutes?",
    "h": "hrs?|hours?",
    "d": "days?",
    "w": "weeks?",
}


def respellings(text: str) -> Iterator[Any]:
    """What a person may have meant by a value that does not fit as it stands. Each has only one reading."""
    is_months = re.search(r"\d ?M\b", text)  # or minutes
    text = text.strip().lower()
    if not text or is_months:
        return
    if (value := as_json(text.removeprefix("+"))) is not None:
        yield value
    if text.endswith("%") and isinstance(percent := as_json(text[:-1].strip()), int | float):
        yield percent / 100
    for unit, words in UNIT_WORDS.items():
        text = re.sub(rf"(?<=[\d ])(?:{words})(?![a-z])", unit, text)
    yield text


def grouped_integer(text: str) -> int | None:
    """The value of digits in groups of three, such as 1,200."""
    return int(re.sub(r"\D", "", text)) if GROUPED.fullmatch(text) else None


def as_json(text: str) -> Any:
    """A number, boolean or null where JSON would read one, else the text."""
    if text in WORDS:
        return WORDS[text]
    if INTEGER.fullmatch(text):
        return int(text)
    return float(text) if DECIMAL.fullmatch(text) and math.isfinite(float(text)) else text


def as_verbatim(text: str) -> Any:
    """Like `as_json`, but a number that would print differently, such as 1.10, stays text."""
    value = as_json(text)
    return value if text in WORDS or str(value) == text else text


def seconds(duration: float | str) -> float:
    if not isinstance(duration, str):
        return duration
    return float(sum(float(amount) * SECONDS[unit] for amount, unit in AMOUNT.findall(duration)))


def byte_count(size: int | str) -> int:
    [(amount, unit)] = AMOUNT.findall(str(size).lower())
    return int(min(float(amount) * BYTES[unit.rstrip("ib")], 1 << 62))
