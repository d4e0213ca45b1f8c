"""Values as YAML on one line. Text is quoted or escaped, so it cannot become a key or end in a comment."""

import re
from typing import Any

PLAIN = re.compile(r"(?:[^\W\d]|\.[^\W\d]|/)[\w./()=*+>~-]*(?: [\w./()=*+>~-]+)*")
KEYWORDS = frozenset(["true", "false", "null", "yes", "no", "on", "off", "y", "n", ".inf", ".nan"])


class Unquoted(str):
    """A scalar that was typed without quotes, and may be a number, a boolean or null."""

    __slots__ = ()


def flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{scalar(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    if value is None:
        return "null"
    return scalar(value) if isinstance(value, str) else str(value).lower()


def scalar(text: str) -> str:
    if isinstance(text, Unquoted) or (PLAIN.fullmatch(text) and text.lower() not in KEYWORDS):
        return text
    if text.isprintable() and re.search(r'["\\]', text):
        return "'" + text.replace("'", "''") + "'"
    return '"' + "".join(map(_escaped, text)) + '"'


def _escaped(char: str) -> str:
    return f"\\{char}" if char in '"\\' else char if char.isprintable() else f"\\U{ord(char):08x}"
