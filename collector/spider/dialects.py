"""Checks of the small languages inside a spider. Each gives what is wrong with a text, or None."""

import re
import warnings
from collections.abc import Iterator
from typing import Any

from collector.spider.encodings import codec_for
from collector.spider.hints import did_you_mean
from collector.text import shorten

STRPTIME_CODES = "aAbBcdfGHIjmMpSuUVwWxXyYzZ%"


def regex_problem(text: str, replacement: str = "") -> str | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            pattern = re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        cure = "Put a backslash before any of ( ) [ ] * + ? that stands for itself."
        return f'"{shorten(text)}" is not a regular expression: {error}. {cure}'
    try:
        pattern.sub(replacement, "")
    except (re.error, IndexError) as error:
        cure = r"Write a group as \1, and a backslash as \\."
        return f'"{shorten(replacement)}" cannot replace a match: {error}. {cure}'
    return None


def jmespath_problem(text: str) -> str | None:
    import jmespath
    from jmespath.functions import Functions

    try:
        tree = jmespath.compile(text).parsed
    except (ValueError, RecursionError):
        cure = "Write it as items[0].name, and quote a key that is not one word: '\"first-name\"'."
        return f'"{shorten(text)}" is not a JMESPath expression. {cure}'
    known = Functions.FUNCTION_TABLE
    for name in _functions_called(tree):
        if name not in known:
            return f'JMESPath has no function "{name}".{did_you_mean(name, known) or " Remove it."}'
    return None


def _functions_called(tree: Any) -> Iterator[str]:
    if isinstance(tree, dict):
        if tree["type"] == "function_expression":
            yield tree["value"]
        for child in tree["children"]:
            yield from _functions_called(child)


def strptime_problem(text: str) -> str | None:
    codes = re.findall("%(.?)", text)
    if unknown := [code for code in codes if not code or code not in STRPTIME_CODES]:
        return f'"%{unknown[0]}" is not a strptime code. Use codes such as %d, %m, %Y, %H and %M.'
    codes = [code for code in codes if code != "%"]
    if not codes or len(set(codes)) < len(codes):
        return f'"{shorten(text)}" is not a strptime pattern. Write it as %d/%m/%Y, with each code once.'
    return None


def locale_problem(text: str) -> str | None:
    from babel import Locale, UnknownLocaleError

    try:
        Locale.parse(text.replace("-", "_"))
    except (UnknownLocaleError, ValueError):
        return (
            f'"{shorten(text)}" is not a locale. Give a language and perhaps a region, such as de or en-GB.'
        )
    return None


def encoding_problem(text: str) -> str | None:
    if codec_for(text):
        return None
    return (
        f'"{shorten(text)}" is not a character encoding. Give one such as utf-8, windows-1252 or shift_jis.'
    )
