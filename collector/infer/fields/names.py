"""Names for fields that the user did not name."""

import re
from collections.abc import Container

USUAL_NAMES = "price title name author date rating location company summary description category salary"


def words_of(name: str) -> list[str]:
    """The words of an identifier in any style, in lower case."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def field_name(hint: str, taken: Container[str]) -> str:
    stem = "_".join(words_of(hint)[:4]) or "value"
    name, count = stem, 1
    while name in taken or name == "source_url":
        count += 1
        name = f"{stem}_{count}"
    return name


def resembles(name: str, hint: str) -> bool:
    """Whether a field's name and a label, key or class have a word in common."""
    return bool(set(words_of(name)) & set(words_of(hint)))
