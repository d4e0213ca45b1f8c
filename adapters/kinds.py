"""What kinds of value a dataset's columns hold. Types are chosen from all of them, never from a sample."""

import re
from collections.abc import Collection
from datetime import UTC, date, datetime
from enum import IntEnum, auto
from typing import Any

from collector.output import Dataset

from .batches import column_summaries, field_values, record_batches

EXACT_IN_A_FLOAT = range(-(2**53), 2**53 + 1)
INT64 = range(-(2**63), 2**63)
NUMERAL = re.compile(r"\s*[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?\s*", re.ASCII)
ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?(?:Z|[-+]\d\d:\d\d)?)?", re.ASCII)


class ValueKind(IntEnum):
    BOOLEAN = auto()
    INTEGER = auto()
    LONG = auto()  # an integer that a float would round
    FLOAT = auto()
    TEXT = auto()
    NUMERAL = auto()  # text that a numeric column would change, such as 007, and integers past 64 bits
    JSON = auto()


INTEGERS = frozenset({ValueKind.INTEGER, ValueKind.LONG})
FLOATS = frozenset({ValueKind.INTEGER, ValueKind.FLOAT})
TEXTS = frozenset({ValueKind.TEXT, ValueKind.NUMERAL})
USUAL_KINDS = {str: ValueKind.TEXT, bool: ValueKind.BOOLEAN, int: ValueKind.INTEGER, float: ValueKind.FLOAT}


def kind_of(value: Any) -> ValueKind:
    if isinstance(value, str):
        return ValueKind.NUMERAL if NUMERAL.fullmatch(value) else ValueKind.TEXT
    if isinstance(value, bool):
        return ValueKind.BOOLEAN
    if isinstance(value, int):
        if value in EXACT_IN_A_FLOAT:
            return ValueKind.INTEGER
        return ValueKind.LONG if value in INT64 else ValueKind.NUMERAL
    return ValueKind.FLOAT if isinstance(value, float) else ValueKind.JSON


def as_moment(text: str) -> date | None:
    """The date or time that a text spells in ISO 8601, and nothing else. A time with a zone is in UTC."""
    if not (match := ISO_TIME.fullmatch(text)):
        return None
    try:
        moment = datetime.fromisoformat(text)
        return (moment.astimezone(UTC) if moment.tzinfo else moment) if match[1] else moment.date()
    except (ValueError, OverflowError):
        return None


def column_kinds(dataset: Dataset, exact: Collection[str]) -> dict[str, set[ValueKind]]:
    """A numeral counts as plain text, except in the `exact` fields: finding one takes another reading."""
    kinds: dict[str, set[ValueKind]] = {name: set() for name in (*dataset.columns, *dataset.key)}
    unsure = []
    for name, column in column_summaries(dataset).items():
        if column.largest in EXACT_IN_A_FLOAT and not (name in exact and str in column.types):
            kinds[name] = {USUAL_KINDS.get(each, ValueKind.JSON) for each in column.types}
        else:
            unsure.append(name)
    for records in record_batches(dataset) if unsure else ():
        for name in unsure:
            kinds[name].update(kind_of(value) for value in field_values(records, name) if value is not None)
    return kinds
