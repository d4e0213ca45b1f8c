"""JSON as plain data, whether it is a page, a line or a literal inside a script."""

import json
import math
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from collector.extract.errors import FormatError, SelectorError
from collector.extract.formats.javascript import from_first_literal, with_json_values

DECODER = json.JSONDecoder(strict=False)
GUARD = re.compile(r"\s*(?:\)]}',?|while\s*\(1\);|for\s*\(;;\);)")  # put first to stop script inclusion
NEEDS_SANITIZING = re.compile(r"\\u[dD][89a-fA-F]|NaN|Infinity|\d[eE]\+?\d{3}|\d{309}")
SURROGATE = re.compile("[\ud800-\udfff]")
STARTS_JSON = re.compile(r"\s*[\[{]")

Warn = Callable[[str, str], None]  # takes a warning and its sample


def parse_json(text: str, warn: Warn) -> Any:
    guard = GUARD.match(text)
    try:
        data = DECODER.decode(text[guard.end() :] if guard else text)
        return _sanitize(data, warn) if NEEDS_SANITIZING.search(text) else data
    except json.JSONDecodeError as error:
        more = " For one value a line, use format: jsonl." if error.msg == "Extra data" else ""
        where = f"line {error.lineno}, column {error.colno}"
        raise FormatError(f"It is not JSON: {error.msg.removesuffix(' at')} at {where}.{more}") from None
    except (ValueError, RecursionError):
        raise FormatError("Its JSON is nested too deeply, or holds a number too long to read.") from None


def parse_json_lines(text: str, warn: Warn, first_line: int = 1) -> list[Any]:
    values = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), first_line):  # U+2028 may stand in a string
        if line := line.strip(" \t\ufeff\x1e"):
            try:
                values.append(parse_json(line, warn))
            except FormatError:
                raise FormatError(f"It is not JSON Lines: line {number} is not a JSON value.") from None
    return values


def parse_literal(text: str, warn: Warn) -> Any:
    """The JSON value or JavaScript literal in a script or an attribute."""
    try:
        data = parse_json(text.strip().rstrip(";"), warn)
    except FormatError:
        data = _first_literal(text, warn)
    if isinstance(data, str) and STARTS_JSON.match(data):  # the argument of JSON.parse
        return _first_literal(data, warn)
    return data


@lru_cache(maxsize=1024)
def compile_jmespath(expression: str) -> Callable[[Any], Any]:
    if expression.strip() in ("", "@"):
        return lambda data: data
    if re.fullmatch(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", expression, re.ASCII):
        return _key_path(expression.split("."))
    import jmespath

    compiled = jmespath.compile(expression)

    def search(data: Any) -> Any:
        try:
            found = compiled.search(data)
        except (ValueError, TypeError, ArithmeticError, RecursionError) as error:
            if getattr(error, "actual_type", None) == "null":  # a function of a missing value
                return None
            raise SelectorError(f'The JMESPath "{expression}" cannot be evaluated.', str(error)) from None
        return _sanitize(found, lambda *_: None) if "(" in expression else found  # to_number('inf')

    return search


def _key_path(keys: list[str]) -> Callable[[Any], Any]:
    def search(data: Any) -> Any:
        for key in keys:
            data = data.get(key) if isinstance(data, dict) else None
        return data

    return search


def _first_literal(text: str, warn: Warn) -> Any:
    literal = from_first_literal(text)
    with suppress(ValueError, RecursionError):
        return _sanitize(DECODER.raw_decode(literal)[0], warn)
    import chompjs

    try:
        return _sanitize(
            chompjs.parse_js_object(with_json_values(literal), loader_kwargs={"strict": False}), warn
        )
    except (ValueError, RecursionError):
        raise FormatError("The text is neither JSON nor a JavaScript literal.", text) from None


def _sanitize(data: Any, warn: Warn) -> Any:
    """Data that every output can hold: no NaN or infinity, and no half of a surrogate pair."""
    if isinstance(data, dict):
        return {_sanitize(key, warn): _sanitize(value, warn) for key, value in data.items()}
    if isinstance(data, list):
        return [_sanitize(item, warn) for item in data]
    if isinstance(data, float) and not math.isfinite(data):
        warn("A number that JSON cannot hold became null.", str(data))
        return None
    if isinstance(data, str) and SURROGATE.search(data):
        data = SURROGATE.sub("\ufffd", data)
        warn("Half of a surrogate pair in JSON text became U+FFFD.", data)
    return data
