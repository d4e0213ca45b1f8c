"""Suggestions and wording for error messages."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

MAX_LISTED = 12


def closest(word: str, known: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    by_folded = {name.casefold(): name for name in known}
    matches = get_close_matches(word[:100].casefold(), by_folded, n=1)
    return by_folded[matches[0]] if matches else None


def closest_file(path: Path, suffixes: tuple[str, ...] = ("",)) -> str | None:
    with suppress(OSError, ValueError):
        names = (entry.name for entry in os.scandir(path.parent) if entry.is_file())
        return closest(path.name, (name for name in names if name != path.name and name.endswith(suffixes)))
    return None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence, with a space before it, that offers the nearest name or else lists a few. May be empty."""
    names = list(known)
    if match := closest(word, names):
        return f' Did you mean "{match}"?'
    return f" Use {one_of(names)}." if 0 < len(names) <= MAX_LISTED else ""


def one_of(names: Iterable[str], conjunction: str = "or") -> str:
    *others, last = (f'"{name}"' for name in names)
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def as_clause(sentence: str) -> str:
    """A sentence as it reads after `file:line:column:`."""
    return sentence[:1].lower() + sentence[1:]
