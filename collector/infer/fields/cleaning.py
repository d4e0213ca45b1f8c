"""Infers the `regex`, `type` and `locale` steps that turn a text into the example's value."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, product

from collector.extract.values.locales import decimal_mark
from collector.infer.examples import Example, Fit, fold
from collector.infer.fields import numbers
from collector.infer.fields.dates import count_dates, date_of, locales_for
from collector.infer.fields.numbers import DIGITS, EITHER_WAY, NUMBER, is_quantity
from collector.infer.proposal import Steps

NUMBER_BODIES = (r"-?\d[\d.,]*", f"[-−]?{DIGITS}")
USUAL_SHARE = 0.9  # of a column must convert, for it to get a type
MAX_TEXT = 2000  # of other rows' texts, no more is tried against a candidate


def cleaning_steps(
    example: Example, text: str, column: Sequence[str], struck: Mapping[str, str] | None = None
) -> Steps | None:
    """The steps that make `text` the example's value, and suit the same field's texts in the other rows.

    `struck` has, for some of those texts, the part that is struck out and so is not the value.
    """
    fit = example.fit(text)
    column = [other[:MAX_TEXT] for other in column if other]
    if fit is None:
        return None
    if example.is_date and (steps := _date_steps(example, text, column)):
        return steps
    if fit is not Fit.PART and example.numbers and not struck and _are_quantities([text, *column]):
        return _number_steps(example, text, column)
    if fit is Fit.WHOLE and not struck:
        return {}
    regex = _best_regex(example, text, column, struck or {})
    if regex is None:
        return None
    values = _captures(regex, [text, *column])
    numeric = example.numbers and _are_quantities(values)
    return {"regex": regex, **(_number_steps(example, values[0], values) if numeric else {})}


def kind_of(text: str) -> str:
    """Classify a text by its share of digits: "words", "figures" or "mixed"."""
    digits = sum(map(str.isdigit, text[:60]))
    return "words" if not digits else "figures" if digits * 4 >= min(len(text), 60) else "mixed"


def _are_quantities(texts: Sequence[str]) -> bool:
    with_digits = [text for text in texts if NUMBER.search(text)]
    return is_quantity(texts[0]) and sum(map(is_quantity, with_digits)) >= USUAL_SHARE * len(with_digits)


def _number_steps(example: Example, text: str, column: Sequence[str]) -> Steps:
    token = NUMBER.findall(text)[0]
    separator = numbers.decimal_separator([text, *column])
    if separator is None and EITHER_WAY.fullmatch(token):
        fitting = [mark for mark in ".," if numbers.parse_number(token, mark) in example.numbers]
        separator = fitting[0] if len(fitting) == 1 else None
    return number_type(separator, example.locale)


def number_type(separator: str | None, page_locale: str | None) -> Steps:
    """The field gets a locale of its own where its decimal separator is not that of the page's locale."""
    if separator in (None, decimal_mark(page_locale or "en")):
        return {"type": "number"}
    return {"type": "number", "locale": "de" if separator == "," else "en"}


def _date_steps(example: Example, text: str, column: Sequence[str]) -> Steps | None:
    """None if a column that spells the example as typed is better kept as text."""
    cut: Steps = {}
    if example.fit(text) is Fit.PART:
        if (regex := _best_regex(example, text, column, {})) is None:
            return None
        cut = {"regex": regex}
        text, *column = _captures(regex, [text, *column])
    fitting = [locale for locale in locales_for(example.locale) if date_of(text, locale) == example.value]
    if not fitting:
        return None
    locale = max(fitting, key=lambda locale: count_dates(column, locale))
    if text == example.value and count_dates(column, locale) < USUAL_SHARE * len(column):
        return None
    return {**cut, "type": "date", **({} if locale == example.locale else {"locale": locale})}


def _best_regex(example: Example, text: str, column: Sequence[str], struck: Mapping[str, str]) -> str | None:
    span = example.span(text)
    if span is None:
        return None
    before, value, after = text[: span[0]], text[span[0] : span[1]], text[span[1] :]
    scored = []
    lefts = [*_left_sides(before), *([("", 1.5)] if struck else [])]
    parts = product(lefts, _bodies(example, value), _right_sides(after))
    for (left, left_cost), (body, body_cost), (right, right_cost) in parts:
        regex = f"{left}({body}){right}"
        if [fold(found) for found in _captures(regex, [text])] == [fold(value)]:
            score = _match_rate(regex, value, column)
            if any(_has_number_of(_captures(regex, [one]), old) for one, old in struck.items()):
                score -= 1
            scored.append((score - (left_cost + body_cost + right_cost) / 50, -len(regex), regex))
    return max(scored)[2] if scored else None


def _has_number_of(captures: Sequence[str], text: str) -> bool:
    return not set(NUMBER.findall(" | ".join(captures))).isdisjoint(NUMBER.findall(text))


def _captures(regex: str, texts: Sequence[str]) -> list[str]:
    pattern = re.compile(regex)
    return [match[1] for text in texts if (match := pattern.search(text))]


def _match_rate(regex: str, value: str, column: Sequence[str]) -> float:
    """The share of rows in which a regex finds a value like the example's."""
    sample = column[:: len(column) // 40 + 1]
    found = _captures(regex, sample)
    return sum(1 if kind_of(other) == kind_of(value) else 0.7 for other in found) / max(len(sample), 1)


def _left_sides(before: str) -> Iterator[tuple[str, float]]:
    if not before.strip():
        yield "^", 0
        return
    tokens = re.findall(r"\d+\s*|[^\W\d]+\s*|\S\s*", before)
    for count in range(1, min(len(tokens), 3) + 1):
        near = "".join(tokens[-count:])
        yield literal(near), count / 2 - (0.6 if re.search(r"[^\W\d]", near) else 0)
    mark = tokens[-1].strip()
    if not mark.isalnum():
        yield f"^.*{literal(tokens[-1])}", 1.5
        yield f"^(?:.*?{literal(mark)}){{{before.count(mark)}}}\\s*", 2
    yield r"^\S+\s+", 2
    yield "", 1.5


def _right_sides(after: str) -> Iterator[tuple[str, float]]:
    if not after.strip():
        yield from (("$", 0), ("", 1))
        return
    tokens = re.findall(r"\s*\d+|\s*[^\W\d]+|\s*\S", after)
    for count in range(1, min(len(tokens), 2) + 1):
        near = literal("".join(tokens[:count]))
        yield near, count / 2
        yield f"(?:{near}|$)", count / 2 + 0.5
    if len(word := tokens[0].strip()) > 3 and word.endswith("s"):
        yield literal(tokens[0][:-1]), 0.6  # "1 comment" as well as "5 comments"
    yield r"\s+\S+$", 2
    yield "", 1


def _bodies(example: Example, value: str) -> Iterator[tuple[str, float]]:
    if example.numbers:
        yield from ((body, cost) for cost, body in enumerate(NUMBER_BODIES))
        return
    yield ".+?", 2 if example.is_date else 0
    yield r"\S+", 1.5
    if kind_of(value) != "words" and len(value) < 40:
        yield _shape(value), 1


def _shape(value: str) -> str:
    """A pattern for values laid out like this one, such as a date."""
    runs = groupby(value, lambda char: r"\d+" if char.isdigit() else r"[^\W\d]+" if char.isalpha() else "")
    return "".join(pattern or literal("".join(chars)) for pattern, chars in runs)


def literal(text: str) -> str:
    """A pattern for some fixed text, in which any number may change."""
    escaped = re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text)
    return re.sub(r"\s+", " " if "\n" not in text else r"\\s+", re.sub(r"\d+", r"\\d+", escaped))
