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
MAY_NOT_BE_PLAIN = re.compile(r"\\u[dD][89a-fA-F]|NaN|Infinity|\d[eE]\+?\d{3}|\d{309}")
SURROGATE = re.compile("[\ud800-\udfff]")
OPENS_DATA = re.compile(r"\s*[\[{]")

Report = Callable[[str, str], None]  # takes a warning and its sample


def parse_json(text: str, report: Report) -> Any:
    guard = GUARD.match(text)
    try:
        data = DECODER.decode(text[guard.end() :] if guard else text)
        return _plain(data, report) if MAY_NOT_BE_PLAIN.search(text) else data
    except json.JSONDecodeError as error:
        more = " For one value a line, use format: jsonl." if error.msg == "Extra data" else ""
        where = f"line {error.lineno}, column {error.colno}"
        raise FormatError(f"It is not JSON: {error.msg.removesuffix(' at')} at {where}.{more}") from None
    except (ValueError, RecursionError):
        raise FormatError("Its JSON is nested too deeply, or holds a number too long to read.") from None


def parse_json_lines(text: str, report: Report) -> list[Any]:
    values = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):  # U+2028 may stand in a string
        if line := line.strip(" \t\ufeff\x1e"):
            try:
                values.append(parse_json(line, report))
            except FormatError:
                raise FormatError(f"It is not JSON Lines: line {number} is not a JSON value.") from None
    return values


def parse_literal(text: str, report: Report) -> Any:
    """The JSON value or JavaScript literal in a script or an attribute."""
    try:
        data = parse_json(text.strip().rstrip(";"), report)
    except FormatError:
        data = _first_literal(text, report)
    if isinstance(data, str) and OPENS_DATA.match(data):  # the argument of JSON.parse
        return _first_literal(data, report)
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
        return _plain(found, lambda *_: None) if "(" in expression else found  # to_number('inf')

    return search


def _key_path(keys: list[str]) -> Callable[[Any], Any]:
    def search(data: Any) -> Any:
        for key in keys:
            data = data.get(key) if isinstance(data, dict) else None
        return data

    return search


def _first_literal(text: str, report: Report) -> Any:
    literal = from_first_literal(text)
    with suppress(ValueError, RecursionError):
        return _plain(DECODER.raw_decode(literal)[0], report)
    import chompjs

    try:
        return _plain(
            chompjs.parse_js_object(with_json_values(literal), loader_kwargs={"strict": False}), report
        )
    except (ValueError, RecursionError):
        raise FormatError("The text is neither JSON nor a JavaScript literal.", text) from None


def _plain(data: Any, report: Report) -> Any:
    """Data that every output can hold: no NaN or infinity, and no half of a surrogate pair."""
    if isinstance(data, dict):
        return {_plain(key, report): _plain(value, report) for key, value in data.items()}
    if isinstance(data, list):
        return [_plain(item, report) for item in data]
    if isinstance(data, float) and not math.isfinite(data):
        report("A number that JSON cannot hold became null.", str(data))
        return None
    if isinstance(data, str) and SURROGATE.search(data):
        data = SURROGATE.sub("\ufffd", data)
        report("Half of a surrogate pair in JSON text became U+FFFD.", data)
    return data
