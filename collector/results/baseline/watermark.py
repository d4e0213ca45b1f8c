"""The greatest value of a field so far, and what templates see of it."""

import math
import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from collector.store.runs.history import Mark

NUMBER = re.compile(r"-?\d+(\.\d+)?", re.ASCII)
ISO_TIME = re.compile(
    r"\d{4}-\d\d-\d\d(?:(?P<separator>[T ])\d\d:\d\d(?P<seconds>:\d\d)?(?P<fraction>[.,]\d+)?"
    r"(?P<zone> ?(?:Z|[+-]\d\d(?::?\d\d)?))?)?",
    re.ASCII,
)
GREATEST_OFFSET = 14 * 3600  # a time without a zone may be this far ahead of UTC


def greatest(values: Iterable[Any], until: float) -> Mark | None:
    """Values that are neither a number nor an ISO time are passed over, and so are times after `until`."""
    best, best_rank = None, None
    for value in values:
        rank = _rank(value, until)
        if rank is not None and (best_rank is None or rank > best_rank):
            best, best_rank = value, rank
    return best


def less_lookback(mark: Mark, seconds: float) -> Mark:
    """In the spelling that the mark has."""
    if not seconds:
        return mark
    if not isinstance(mark, str):
        return mark - (math.ceil(seconds) if isinstance(mark, int) else seconds)
    parts = ISO_TIME.fullmatch(mark)
    if parts is None:
        return f"{Decimal(mark) - math.ceil(seconds):f}".zfill(len(mark) if mark.startswith("0") else 0)
    try:
        time = datetime.fromisoformat(mark).replace(tzinfo=None) - timedelta(seconds=seconds)
    except OverflowError:
        return mark
    if not parts["separator"]:
        return time.date().isoformat()
    text = time.isoformat(parts["separator"], "seconds" if parts["seconds"] else "minutes")
    if fraction := parts["fraction"]:
        text += f"{fraction[0]}{time.microsecond:06}".ljust(len(fraction), "0")[: len(fraction)]
    return text + (parts["zone"] or "")


def _rank(value: Any, until: float) -> tuple[bool, float | Decimal] | None:
    """Whether it is a time, and its size. So a stray number among times never wins."""
    if isinstance(value, bool):
        return None
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return False, value
    if not isinstance(value, str):
        return None
    if NUMBER.fullmatch(value):
        return False, Decimal(value)
    if not ISO_TIME.fullmatch(value):
        return None
    try:
        time = datetime.fromisoformat(value)
    except ValueError:
        return None
    if time.tzinfo is None:
        time, until = time.replace(tzinfo=UTC), until + GREATEST_OFFSET
    return (True, time.timestamp()) if time.timestamp() <= until else None
