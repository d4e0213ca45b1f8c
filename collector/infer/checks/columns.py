"""Checks on records, in any format: a column is filled, its values have one shape, and rows do not repeat."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from collector.infer.doubts import MAX_SAMPLES, Doubt, DoubtKind
from collector.infer.fields.cleaning import kind_of
from collector.infer.fields.numbers import NUMBER
from collector.model import Record
from collector.text import counted

MAX_SHAPED = 40  # a longer text is prose, whatever digits it has
MAX_WORDS = 3
USUAL_SHARE = 0.7  # of a column has one shape, for the rest to stand out
REPEATED_SHARE = 0.3  # a few equal records are common, and many mean that the list is read twice


def is_empty(value: Any) -> bool:
    return value in (None, "", [])


def shape_of(value: Any) -> str:
    """ "9/9/9" for a date, "$9" for a price, "a" for words or a link, and "" for no value."""
    if is_empty(value):
        return ""
    if not isinstance(value, str):
        return "9" if isinstance(value, int | float) else "a"
    if len(value) > MAX_SHAPED or "://" in value or not re.search(r"\d", value):
        return "a"
    if len(re.findall(r"[^\W\d]{2,}", value)) > MAX_WORDS:
        return "a"
    words = re.sub(r"[^\W\d]+(?:[\s.]+[^\W\d]+)*", "a", value)
    return "".join(NUMBER.sub("9", words).split())


def usual_shape(column: Sequence[Any]) -> str | None:
    """The shape of most values, if they are figures such as dates, and not numbered titles."""
    shapes = Counter(filter(None, map(shape_of, column)))
    shape, count = shapes.most_common(1)[0] if shapes else ("", 0)
    figures = sum(shape_of(value) == shape and kind_of(str(value)) == "figures" for value in column)
    return (
        shape if "9" in shape and figures * 2 > count > 2 and count >= USUAL_SHARE * shapes.total() else None
    )


def column_doubts(records: Sequence[Record]) -> Iterator[Doubt]:
    """There must be a record."""
    for name in records[0]:
        column = [record.get(name) for record in records]
        if empty := [place for place, value in enumerate(column) if is_empty(value)]:
            message = f"{name} is empty in {len(empty):,} of {counted(len(records), 'record')}."
            yield Doubt(DoubtKind.EMPTY_VALUES, message, name, records=tuple(empty))
        if unlike := _unlike_values(column):
            message = f"{name} is unlike its other values in {counted(len(unlike), 'record')}."
            samples = tuple(str(column[place]) for place in unlike[:MAX_SAMPLES])
            yield Doubt(DoubtKind.UNLIKE_VALUES, message, name, samples, tuple(unlike))
    firsts: dict[str, int] = {}
    repeats = [place for place, one in enumerate(records) if firsts.setdefault(repr(one), place) != place]
    if len(records[0]) > 1 and len(repeats) > REPEATED_SHARE * len(records):
        message = f"An earlier record is repeated in {counted(len(repeats), 'record')}."
        samples = tuple(summary(records[place]) for place in repeats[:MAX_SAMPLES])
        yield Doubt(DoubtKind.REPEATED_ROWS, message, None, samples, tuple(repeats))


def summary(record: Record) -> str:
    """A value by which a person finds the record's row in the page."""
    return next((str(value) for value in record.values() if not is_empty(value)), "")


def _unlike_values(column: Sequence[Any]) -> list[int]:
    shape = usual_shape(column)
    return [place for place, value in enumerate(column) if shape and shape_of(value) not in ("", shape)]
