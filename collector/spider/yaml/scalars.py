"""What an unquoted scalar means, and the units of durations and sizes."""

import math
import re
from typing import Any

WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
INTEGER = re.compile(r"-?(?:0|[1-9][0-9]{0,300})")
DECIMAL = re.compile(r"-?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
AMOUNT = re.compile(r"(\d+(?:\.\d+)?) ?([a-z]*)")
SECONDS = {"": 1, "ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
BYTES = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}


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
