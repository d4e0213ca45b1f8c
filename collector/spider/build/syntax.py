"""Syntax checks for regexes, JMESPath, strptime, locales and encodings. Each returns an error or None."""

import re
import warnings
from collections.abc import Iterator
from typing import Any

from collector.spider.encodings import codec_for
from collector.spider.hints import did_you_mean
from collector.text import shorten

STRPTIME_CODES = "aAbBcdfGHIjmMpSuUVwWxXyYzZ%"
# A code, those of which it needs one, and what strptime would otherwise make up.
STRPTIME_NEEDS = (
    ("M", "HI", "has minutes (%M) but no hour. The month is %m."),
    ("d", "mbB", "has a day but no month. Add %m, %b or %B."),
    ("I", "p", "has a 12-hour clock (%I) but no AM or PM. Add %p, or use %H."),
    ("p", "I", "has AM or PM (%p), which counts only with a 12-hour clock. Use %I for the hour."),
)
JMESPATH_HINTS = (
    (r"^\s*\$", 'Leave out the "$" of JSONPath: write items[*].name.'),
    (r"[=<>]\s*-?\d", "Put a number in backticks: [?price > `5`]."),
    ("", "Write it as items[0].name, and quote a key that is not one word: '\"first-name\"'."),
)


def regex_problem(text: str, replacement: str = "") -> str | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            pattern = re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        hint = "Put a backslash before any of ( ) [ ] * + ? that stands for itself."
        return f'"{shorten(text)}" is not a regular expression: {error}. {hint}'
    try:
        pattern.sub(replacement, "")
    except (re.error, IndexError) as error:
        hint = r"Write a group as \1, and a backslash as \\."
        return f'"{shorten(replacement)}" cannot replace a match: {error}. {hint}'
    dollar = re.search(r"\$([1-9])(?!\d)", replacement)
    if dollar and int(dollar[1]) <= pattern.groups:
        return f'"{dollar[0]}" would be written as it is. Write a group as \\{dollar[1]}, in single quotes.'
    return None


def jmespath_problem(text: str) -> str | None:
    import jmespath
    from jmespath.functions import Functions

    try:
        tree = jmespath.compile(text).parsed
    except (ValueError, RecursionError):
        hint = next(hint for pattern, hint in JMESPATH_HINTS if re.search(pattern, text))
        return f'"{shorten(text)}" is not a JMESPath expression. {hint}'
    known = Functions.FUNCTION_TABLE
    for part in _walk(tree):
        name = part.get("value", "")
        if part["type"] == "function_expression" and name not in known:
            return f'JMESPath has no function "{name}".{did_you_mean(name, known) or " Remove it."}'
        if part["type"] == "comparator" and (problem := _unquoted_literal_problem(part["children"][1], text)):
            return problem
    return None


def _walk(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
        for child in tree["children"]:
            yield from _walk(child)


def _unquoted_literal_problem(operand: dict[str, Any], text: str) -> str | None:
    """JMESPath reads `a == true` as a comparison with the key "true", which silently picks wrong rows."""
    name = operand["value"] if operand["type"] == "field" else ""
    if name in ("true", "false") and f'"{name}"' not in text:
        return f"JMESPath reads {name} as the name of a key. Put it in backticks: `{name}`."
    if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and re.search(rf'[=<>]\s*"{name}"', text):
        return (
            f"JMESPath reads \"{name}\" as the name of a key. Write '{name}' for text, or {name} for the key."
        )
    return None


def strptime_problem(text: str) -> str | None:
    codes = re.findall("%(.?)", text)
    if unknown := [code for code in codes if not code or code not in STRPTIME_CODES]:
        hint = "Leave out the dash: %d reads 4 and 04 alike." if unknown[0] == "-" else None
        return f'"%{unknown[0]}" is not a strptime code. {hint or "Use codes such as %d, %m, %Y, %H and %M."}'
    codes = [code for code in codes if code != "%"]
    if not codes or len(set(codes)) < len(codes):
        return f'"{shorten(text)}" is not a strptime pattern. Write it as %d/%m/%Y, with each code once.'
    for code, partners, message in STRPTIME_NEEDS:
        if code in codes and not set(partners) & set(codes):
            return f'"{shorten(text)}" {message}'
    return None


def locale_problem(text: str) -> str | None:
    from babel import Locale, UnknownLocaleError

    try:
        Locale.parse(text.replace("-", "_"))
    except (UnknownLocaleError, ValueError):
        hint = "Give a language and perhaps a region, such as de or en-GB."
        return f'"{shorten(text)}" is not a locale. {hint}'
    return None


def encoding_problem(text: str) -> str | None:
    hint = "Give one such as utf-8, windows-1252 or shift_jis."
    return None if codec_for(text) else f'"{shorten(text)}" is not a character encoding. {hint}'
