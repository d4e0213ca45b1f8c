"""Operators, filters and calls inside a template: null propagates, and results are limited in size."""

import json
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import wraps
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Undefined, pass_environment
from jinja2.filters import FILTERS
from jinja2.tests import TESTS

from collector.spider.templates.times import maybe_after
from collector.spider.templates.values import (
    MAX_ITEMS,
    MAX_LENGTH,
    TemplateError,
    as_text,
    plain,
    too_large,
)

MAX_BITS = 10_000
MAX_WIDTH = 10_000
PADDING = frozenset(
    {"batch", "center", "expandtabs", "indent", "ljust", "rjust", "round", "slice", "to_bytes", "zfill"}
)
WIDE_FORMAT = re.compile(r"%(?:\([^)]*\))?[-+ #\d.]*(?:\*|\d{5})|\{[^{}]*:[^{}]*(?:\{|\d{5})")

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "lteq": operator.le,
    "gt": operator.gt,
    "gteq": operator.ge,
    "in": lambda item, group: item in group,
    "notin": lambda item, group: item not in group,
}


class UrlEncoded(str):
    """Text that a URL must not percent-encode again."""

    __slots__ = ()


def defined(value: Any) -> Any:
    """The value itself. An undefined name raises, and an `if` without an `else` is null."""
    if isinstance(value, Undefined):
        str(value)
        return None
    return value


def check_size(value: Any) -> Any:
    if isinstance(value, str | list | tuple) and len(value) > _limit(value):
        raise too_large()
    if isinstance(value, int) and value.bit_length() > MAX_BITS:
        raise too_large()
    return value


def _limit(value: Sequence[Any]) -> int:
    return MAX_LENGTH if isinstance(value, str) else MAX_ITEMS


def compare(left: Any, *steps: Any) -> bool:
    """A chain of comparisons, given as operator, operand, operator, operand..."""
    for name, right in zip(steps[::2], steps[1::2], strict=True):
        if defined(left) is None or defined(right) is None or not COMPARISONS[name](left, right):
            return False
        left = right
    return True


def concatenate(values: list[Any]) -> str | None:
    if any(defined(value) is None for value in values):
        return None
    return str(check_size("".join(map(as_text, values))))


def take_slice(value: Any, *bounds: Any) -> Any:
    return None if defined(value) is None else value[slice(*bounds)]


def calculate(symbol: str, function: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    if defined(left) is None or defined(right) is None:
        return None
    if symbol == "%" and isinstance(left, str):
        values = right if isinstance(right, tuple) else (right,)
        if None in values:
            return None
        check_call("format", left, values)
    if _is_too_large(symbol, left, right) or (symbol == "*" and _is_too_large(symbol, right, left)):
        raise too_large()
    return check_size(function(left, right))


def _is_too_large(symbol: str, left: Any, right: Any) -> bool:
    if not isinstance(right, int):
        return False
    if symbol == "**" and isinstance(left, int):
        return (left.bit_length() - 1) * right > MAX_BITS
    return symbol == "*" and isinstance(left, Sequence) and len(left) * right > _limit(left)


def check_call(name: str, subject: Any, arguments: Sequence[Any]) -> None:
    """Refuse a filter or method whose result would be too large, before it is made."""
    if name in PADDING and any(isinstance(item, int) and abs(item) > MAX_WIDTH for item in arguments):
        raise too_large()
    if not isinstance(subject, str):
        return
    if name in ("format", "format_map") and WIDE_FORMAT.search(subject):
        raise too_large()
    if name == "replace" and len(arguments) > 1:
        growth = subject.count(str(arguments[0])) * len(str(arguments[1]))
    elif name == "join" and arguments and isinstance(arguments[0], Sequence):
        growth = len(subject) * len(arguments[0])
    else:
        growth = 0
    if growth > MAX_LENGTH:
        raise too_large()


def _null_safe(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    first = 1 if hasattr(function, "jinja_pass_arg") else 0  # Jinja passes some filters its own state first

    @wraps(function)
    def guarded(*arguments: Any, **options: Any) -> Any:
        subject, *others = arguments[first:]
        if defined(subject) is None or (name in ("format", "replace") and None in others):
            return None
        check_call(name, subject, [*others, *options.values()])
        result = function(*arguments, **options)
        if isinstance(result, Undefined) and name != "attr":  # the first of no items
            return None
        return check_size(list(result) if isinstance(result, Iterator) else result)

    return guarded


def _default(value: Any, default_value: Any = "", boolean: bool = False) -> Any:
    missing = value is None or isinstance(value, Undefined)
    return default_value if missing or (boolean and not value) else value


@pass_environment
def _join(environment: Any, items: Iterable[Any], d: str = "", attribute: Any = None) -> str:
    texts = [as_text(item) for item in _values(environment, items, attribute) if item is not None]
    check_call("join", d, [texts])
    return d.join(texts)


@pass_environment
def _sum(environment: Any, items: Iterable[Any], attribute: Any = None, start: Any = 0) -> Any:
    values = _values(environment, items, attribute)
    return None if None in values else sum(values, start)


def _values(environment: Any, items: Iterable[Any], attribute: Any) -> list[Any]:
    values = list(items)
    for key in () if attribute is None else str(attribute).split("."):
        values = [environment.getitem(value, int(key) if key.isdigit() else key) for value in values]
    return list(map(defined, values))


def _converter(name: str) -> Callable[..., Any]:
    """Jinja's `int` and `float` give 0 for text that is no number, which would be a guess."""
    convert: Callable[..., Any] = FILTERS[name]

    def converted(value: Any, default: Any = None, **options: Any) -> Any:
        result = convert(value, default, **options)
        if result is None:
            raise TemplateError(f'The "{name}" filter was given something that is not a number.')
        return result

    return converted


def _to_json(value: Any) -> str:
    return json.dumps(plain(value), ensure_ascii=False)


def _url_encode(value: Any) -> UrlEncoded:
    if isinstance(value, Mapping):
        return UrlEncoded(urlencode({key: as_text(item) for key, item in value.items() if item is not None}))
    return UrlEncoded(quote(as_text(value), safe=""))


def tests() -> dict[str, Any]:
    """Jinja's tests and `maybe_after`. Jinja's comparisons are false of null, in `selectattr` too."""

    def false_of_null(test: Any) -> Callable[..., Any]:
        return lambda value, *others: value is not None and test(value, *others)

    ordering = (operator.lt, operator.le, operator.gt, operator.ge)
    return {
        name: false_of_null(test) if test in ordering or name in ("odd", "even", "divisibleby") else test
        for name, test in TESTS.items()
    } | {"maybe_after": lambda stated, moment: maybe_after(defined(stated), defined(moment))}


def filters() -> dict[str, Callable[..., Any]]:
    """Jinja's filters, less `random`: a run must give the same records when it is repeated."""
    functions: dict[str, Any] = {
        **FILTERS,
        "float": _converter("float"),
        "int": _converter("int"),
        "join": _join,
        "safe": lambda value: UrlEncoded(as_text(value)),
        "string": as_text,
        "sum": _sum,
        "tojson": _to_json,
        "urlencode": _url_encode,
    }
    del functions["random"], functions["pprint"]
    return {name: _null_safe(name, function) for name, function in functions.items()} | {
        "default": _default,
        "d": _default,
    }
