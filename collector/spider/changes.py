"""Naming the parts of a spider that have changed. A run stores a digest of each, and so no value."""

import json
from collections.abc import Iterator, Mapping
from hashlib import blake2b
from typing import Any

NAMED_ONE_BY_ONE = ("vars", "fields", "pages")
NAMES_SHOWN = 6


def part_digests(settings: Mapping[str, Any]) -> dict[str, str]:
    """By dotted name, such as `seeds`, `vars.town` or `pages.book.fields.price`."""
    return {
        name: blake2b(json.dumps(value).encode(), digest_size=4).hexdigest()
        for name, value in _parts(settings, "")
    }


def _parts(settings: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if key not in NAMED_ONE_BY_ONE or not isinstance(value, dict):
            yield prefix + key, value
        elif key == "pages":
            for name, page_type in value.items():
                yield from _parts(page_type or {}, f"pages.{name}.")
        else:
            yield from ((f"{prefix}{key}.{name}", item) for name, item in value.items())


def changed_parts(before: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return [name for name in {**now, **before} if before.get(name) != now.get(name)]


def describe_changes(before: Mapping[str, str], now: Mapping[str, str]) -> str:
    """Such as "fields.price was changed, key was added". Empty if no part differs."""
    clauses = [
        f"{name} was {'removed' if name not in now else 'changed' if name in before else 'added'}"
        for name in changed_parts(before, now)
    ]
    rest = len(clauses) - NAMES_SHOWN
    return ", ".join(clauses[:NAMES_SHOWN]) + (f", and {rest} more" if rest > 0 else "")
