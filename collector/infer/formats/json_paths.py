"""Paths into JSON data, and their JMESPath expressions."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import jmespath

Path = tuple[str | int, ...]

TYPE_KEYS = ("@type", "__typename")
MIXED_LISTS = ("jsonld", "microdata", "@graph")  # of any things, in any order
PAIR_KEYS = ("name", "key", "label", "rel", "type")
ENVELOPE = ["dict", "list"]  # as in [{"page": 1}, [...rows]]
MAX_DEPTH = 40


def _nodes(data: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Every value in some data, with its path, in the order written."""
    yield path, data
    if isinstance(data, dict | list) and len(path) < MAX_DEPTH:
        for key, value in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _nodes(value, (*path, key))


def leaves(data: Any) -> Iterator[tuple[Path, Any]]:
    return ((path, value) for path, value in _nodes(data) if not isinstance(value, dict | list | None))


def value_at(data: Any, path: Path) -> Any:
    for key in path:
        if isinstance(data, list):
            data = data[key] if isinstance(key, int) and key < len(data) else None
        else:
            data = data.get(key) if isinstance(data, dict) else None
    return data


def is_collection(value: Any) -> bool:
    """Whether a value is a list, or an object that maps ids to similar items."""
    if not isinstance(value, dict):
        return isinstance(value, list) and sorted(type(item).__name__ for item in value[:3]) != ENVELOPE
    items = list(islice(value.values(), 20))
    if _are_sections(items):
        return True
    if len(items) < 2 or not all(isinstance(item, dict) and item for item in items):
        return False
    numbered = sum(bool(re.search(r"\d", key)) for key in islice(value, 20)) * 2 > len(items)
    return numbered or all(len(item.keys() & items[0].keys()) * 2 > len(items[0]) for item in items)


def _are_sections(values: list[Any]) -> bool:
    """Whether these are lists of similar objects, and none repeats another as "featured" would."""
    if len(values) < 3 or not all(isinstance(value, list) for value in values):
        return False
    firsts = [value[0] for value in values if value]
    if len(firsts) < 2 or not all(isinstance(one, dict) and one.keys() == firsts[0].keys() for one in firsts):
        return False
    return all(sum(first in value for value in values) == 1 for first in firsts)


def similarity(one: Any, other: Any) -> float:
    """The share of their keys that two objects have in common."""
    if not (isinstance(one, dict) and isinstance(other, dict)):
        return 0
    return len(one.keys() & other.keys()) / max(len(one.keys() | other.keys()), 1)


def expression(path: Path) -> str:
    return "".join(map(_step, path)).removeprefix(".") or "@"


def items_expression(data: Any, row: Path) -> str:
    """An expression for the item at `row` and its peers, flattening each collection on the path."""
    text, flattened = "", False
    for depth, key in enumerate(row):
        holder = value_at(data, row[:depth])
        if not is_collection(holder):
            text += _step(key)
            continue
        text += ".*" if isinstance(holder, dict) else ""
        text += "[]" if flattened else ""
        if test := _type_test(holder, key, depth > 0 and row[depth - 1] in MIXED_LISTS):
            text += f" | [?{test}]" if flattened or isinstance(holder, dict) else f"[?{test}]"
        elif not flattened and isinstance(holder, list) and depth < len(row) - 1:
            text += "[]"
        flattened = True
    return text.removeprefix(".") or "@"


def stable_expression(data: Any, path: Path) -> str:
    """An expression for one value, which finds a JSON-LD block by its type and not by its place."""
    for depth in reversed(range(1, len(path))):
        if path[depth - 1] in MIXED_LISTS and isinstance(path[depth], int):
            rest = "".join(map(_step, path[depth + 1 :]))
            found = f"{items_expression(data, path[: depth + 1])} | [0]{rest}"
            if value_at(data, path) == jmespath.search(found, data):
                return found
    return expression(path)


def keyed_expression(row: Any, path: Path, rows: list[Any]) -> str | None:
    """For a value in a list of `{name, value}` pairs, an expression that finds it by its name."""
    if len(path) < 3 or not isinstance(path[-2], int):
        return None
    for key in PAIR_KEYS:
        name = value_at(row, (*path[:-1], key))
        if key != path[-1] and isinstance(name, str) and re.fullmatch(r"[\w :/.-]+", name):
            found = f"{expression(path[:-2])}[?{key}=='{name}'].{expression(path[-1:])} | [0]"
            present = [jmespath.search(found, other) is not None for other in rows[:20]]
            is_usual = present.count(True) * 2 > len(present) and (len(rows) > 1 or path[-1] == "value")
            if is_usual and jmespath.search(found, row) == value_at(row, path):
                return found
    return None


def _type_test(holder: Any, key: str | int, mixed: bool) -> str | None:
    item = holder[key]
    others = holder.values() if isinstance(holder, dict) else holder
    for name in TYPE_KEYS:
        kind = value_at(item, (name,))
        if isinstance(kind, str) and re.fullmatch(r"[\w:/.-]+", kind):
            outliers = [other for other in others if value_at(other, (name,)) != kind]
            # One list may have several types that are alike, as a search for books and films has.
            differs = any(isinstance(holder, dict) or similarity(item, other) < 0.75 for other in outliers)
            return f"{expression((name,))}=='{kind}'" if mixed or differs else None
    return None


def key_expression(key: str) -> str:
    return key if key.isascii() and key.isidentifier() else json.dumps(key, ensure_ascii=False)


def _step(key: str | int) -> str:
    if isinstance(key, int):
        return f"[{key}]"
    return f".{key_expression(key)}"
