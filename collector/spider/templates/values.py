"""How templates look into values and print them, with or without Jinja."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from collector.spider.hints import did_you_mean

MAX_LENGTH = 50_000_000  # of a text that a template makes
MAX_ITEMS = 1_000_000  # of a list that it makes, and of the iterations of its loops

Reference = tuple[str, str | None]  # a name, and the key that is looked up in it if that is written out


class TemplateError(Exception):
    """A template could not be rendered. The message is a sentence."""


class UndefinedName(TemplateError):
    """It reads a name or a key that is not there."""


@dataclass(slots=True)
class Chunk:
    """A part of a template's output."""

    text: str
    is_value: bool  # in a URL, values are percent-encoded and literal text is not


def undefined(key: object, known: Iterable[object], owner: str = "") -> str:
    name = f"{owner}.{key}" if owner else key
    return f'"{name}" is not defined.{did_you_mean(str(key), map(str, known))}'


def too_large() -> TemplateError:
    return TemplateError("The template makes a value that is too large.")


def plain(value: Any) -> Any:
    """A copy made of JSON's types alone."""
    return _plain(value, iter(range(MAX_ITEMS * 5)))


def _plain(value: Any, budget: Iterator[int]) -> Any:
    if next(budget, None) is None:
        raise too_large()
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, str):
        return "".join((value, "")) if type(value) is not str else value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {as_text(key): _plain(item, budget) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return [_plain(item, budget) for item in value]
    raise TemplateError("The template gives something that is not data. Is a key misspelled, or () missing?")


def as_text(value: Any) -> str:
    """Text as it is, and anything else as JSON spells it."""
    if isinstance(value, str):
        return value
    if type(value) is int:
        return str(value)
    return json.dumps(plain(value), ensure_ascii=False)
