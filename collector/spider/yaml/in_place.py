"""Changes, adds, moves or removes one entry of a spider file's text, and leaves the rest as it was typed.

Only the scalars and entries that differ are rewritten, so comments, flow style, quotes and line ends stay.
The text must be valid YAML. A path is a tuple of keys and indexes, and index 0 also names an item that
stands alone in place of a list.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import yaml

from collector.errors import UsageError
from collector.spider.yaml.nodes import Node, Position, Problems
from collector.spider.yaml.reader import LOADER, read_yaml
from collector.spider.yaml.spans import (
    Span,
    column_of,
    entry_extent,
    line_end,
    root_span,
    span_at,
    written_at,
)
from collector.spider.yaml.writing import Unquoted, flow

KeyPath = tuple[str | int, ...]

NOT_TEXT = re.compile(r"true|false|null|~|[-+]?\.?\d[\w.+-]*")


class YamlEditError(UsageError):
    def __init__(self, keys: Sequence[str]) -> None:
        super().__init__(
            f'"{".".join(keys)}" is shared with another part of the spider, or comes from another file. '
            "Change it in the spider's text."
        )


def typed_value(text: str, path: KeyPath) -> Any:
    """The value as it is typed, with aliases expanded and every scalar as text. None if there is none."""
    value = typed_data(read_yaml(text, Position(""), Problems()))
    for key in path:
        if isinstance(key, str):
            value = value.get(key) if isinstance(value, dict) else None
        else:
            value = dict(enumerate(value if isinstance(value, list) else [value])).get(key)
    return value


def with_value(text: str, path: KeyPath, value: Any) -> str:
    """The text with this value at the path. Only the path's last key may be new."""
    span = root_span(text)
    for depth, key in enumerate(path):
        if key == 0 and not isinstance(typed_value(text, path[:depth]), list):
            return with_value(text, (*path[:depth], *path[depth + 1 :]), value)
        if span.children is None or key not in span.children:
            # An alias or a merge key gives the rest. It is written out, so that its other users keep theirs.
            whole = _replaced(typed_value(text, path[:depth]), path[depth:], value)
            return _add(text, span, key, whole[key]) if span.children else _overwrite(text, span, whole)
        span = span.children[key]
    if _is_same(typed_value(text, path), value):
        return text
    is_same_kind = isinstance(value, list if span.is_list else dict) and value
    if not span.children or not is_same_kind or "<<" in span.children:
        return _overwrite(text, span, value)
    entries = dict(enumerate(value)) if span.is_list else value
    for key, item in entries.items():
        text = with_value(text, (*path, key), item)
    for key in reversed([key for key in span.children if key not in entries]):
        text = _remove(text, span_at(text, path), key)
    return text


def entry_value(text: str, keys: Sequence[str]) -> Any:
    """As `typed_value`, but None also for a key with nothing after it."""
    value = typed_value(text, tuple(keys))
    span = written_at(text, keys) if value == "" else None
    return None if span and span.start == span.end else value


def set_entry(
    text: str, keys: Sequence[str], value: Any, *, above: str = "", beside: str | None = None
) -> str:
    """As `with_value`, but mappings that are missing or empty are begun, with a line for each entry.

    `above` is a comment for a new entry. `beside` replaces the comment after it. Braces get no comments.
    """
    *parents, key = keys
    newline, is_new = _newline(text), written_at(text, keys) is None
    if parents and not typed_value(text, tuple(parents)):
        text = set_entry(text, parents, {})
        if (empty := written_at(text, parents)) and _is_on_own_line(text, parents):
            indent, end = " " * (column_of(text, empty.entry_start) + 2), line_end(text, empty.end)
            head = text[: empty.start].rstrip() + text[empty.end : end]
            text = f"{head}{newline}{indent}{flow(key)}: null{text[end:]}"
    text = _checked(with_value(text, tuple(keys), value), keys)
    if not _is_on_own_line(text, keys):
        return text
    span = span_at(text, keys)
    if beside is not None and span.end <= line_end(text, span.entry_start):
        text = text[: span.end] + (beside and f"  # {beside}") + text[line_end(text, span.end) :]
    if above and is_new:
        comment = f"# {above}{newline}{' ' * column_of(text, span.entry_start)}"
        text = text[: span.entry_start] + ("" if parents else newline) + comment + text[span.entry_start :]
    return text


def remove_entry(text: str, keys: Sequence[str]) -> str:
    """With its comments, those straight above it too. A mapping that is left empty goes as well."""
    *parents, key = keys
    if typed_value(text, tuple(keys)) is None:
        return text
    mapping, entries = _entries(text, parents, [key])
    if parents and len(entries) == 1:
        return remove_entry(text, parents)
    if not mapping.is_block:
        return _checked(_remove(text, mapping, key), keys)
    start, end = entry_extent(text, mapping, key)
    before, after, newline = text[:start].rstrip(" "), text[end:], _newline(text)
    after = after.removeprefix(newline)
    if before.endswith(newline * 2) and (not after or after.startswith(newline)):
        before = before.removesuffix(newline)
    return _checked(before + after, keys)


def rename_entry(text: str, keys: Sequence[str], name: str) -> str:
    entry = _entries(text, keys[:-1], keys[-1:])[1][keys[-1]]
    return text[: entry.entry_start] + _written(text, name) + text[entry.key_end :]


def reorder_entries(text: str, keys: Sequence[str], order: Sequence[str]) -> str:
    """The named entries of the mapping at `keys` change places, with their comments. The others stay."""
    mapping, _ = _entries(text, keys, order)
    extents = [entry_extent(text, mapping, key) for key in order]
    moved = [text[start:end] for start, end in extents]
    for (start, end), entry in reversed(list(zip(sorted(extents), moved, strict=True))):
        text = text[:start] + entry + text[end:]
    return _checked(text, keys)


def typed_data(node: Node) -> Any:
    """A node as data that is written back with the same meaning."""
    if isinstance(node.value, dict):
        return {key: typed_data(child) for key, child in node.value.items()}
    if isinstance(node.value, list):
        return [typed_data(child) for child in node.value]
    return Unquoted(node.value) if node.plain and NOT_TEXT.fullmatch(node.value) else node.value


def _is_same(typed: Any, value: Any) -> bool:
    if isinstance(value, bool | int | float):
        return isinstance(typed, Unquoted) and typed == json.dumps(value)
    return bool(typed == value)


def _replaced(data: Any, path: KeyPath, value: Any) -> Any:
    if not path:
        return value
    key = path[0]
    if isinstance(key, str):
        return {**(data or {}), key: _replaced((data or {}).get(key), path[1:], value)}
    items = data if isinstance(data, list) else [data]
    return [*items[:key], _replaced(dict(enumerate(items)).get(key), path[1:], value), *items[key + 1 :]]


def _overwrite(text: str, span: Span, value: Any) -> str:
    # A block list may begin under its key, where no other value can.
    indent = " " * (column_of(text, span.start) + 2)
    comments = "".join(f"{comment}{_newline(text)}{indent}" for comment in _comments(text, span))
    before = text[: span.start] + ("  " if span.is_block and span.is_list else "")
    space = " " if before.endswith(":") and span.start == span.end else ""
    return before + space + comments + _written(text, value) + text[span.end :]


def _comments(text: str, span: Span) -> Iterator[str]:
    """Those between the entries of a collection."""
    position = span.start
    for child in (span.children or {}).values():
        yield from re.findall(r"(?<=\s)#[^\r\n]*", text[position : child.start])
        yield from _comments(text, child)
        position = child.end


def _add(text: str, span: Span, key: str | int, value: Any) -> str:
    last = list((span.children or {}).values())[-1]
    entry = _written(text, value) if span.is_list else f"{_written(text, key)}: {_written(text, value)}"
    if not span.is_block:
        return f"{text[: last.end]}, {entry}{text[last.end :]}"
    end, indent = line_end(text, last.end), " " * column_of(text, span.start)
    return f"{text[:end]}{_newline(text)}{indent}{'- ' if span.is_list else ''}{entry}{text[end:]}"


def _remove(text: str, span: Span, key: str | int) -> str:
    """The collection must have another entry. A comment beside the entry stays."""
    keys, entries = list(span.children or {}), list((span.children or {}).values())
    place = keys.index(key)
    entry = entries[place]
    start = text.rindex("-", 0, entry.start) if span.is_block and span.is_list else entry.entry_start
    before, after = text[:start], text[entry.end :]
    if span.is_block:
        is_commented = after.lstrip(" \t").startswith("#")
        if is_commented or not place:
            return before + after.lstrip(" \t" if is_commented else None)
        return before.rstrip(" ").removesuffix("\n").removesuffix("\r") + after
    if comma := re.match(r"\s*,[ \t]*", after):
        return before + after[comma.end() :]
    return re.sub(r",\s*\Z", "", before) + after


def _written(text: str, value: Any) -> str:
    """A file that is JSON stays JSON."""
    try:
        json.loads(text.lstrip("\ufeff"))
    except ValueError:
        return flow(value)
    return json.dumps(yaml.safe_load(flow(value)), ensure_ascii=False)


def _newline(text: str) -> str:
    return found[0] if (found := re.search(r"\r\n|[\r\n]", text)) else "\n"


def _entries(text: str, keys: Sequence[str], needed: Sequence[str]) -> tuple[Span, dict[Any, Span]]:
    mapping = written_at(text, keys)
    if mapping is None or mapping.children is None or not set(needed) <= set(mapping.children):
        raise YamlEditError([*keys, *needed] if len(needed) == 1 else keys)
    return mapping, mapping.children


def _checked(text: str, keys: Sequence[str]) -> str:
    try:
        yaml.compose(text.replace("\t", " "), LOADER)
    except yaml.YAMLError:  # an alias has lost its anchor
        raise YamlEditError(keys) from None
    return text


def _is_on_own_line(text: str, keys: Sequence[str]) -> bool:
    mapping = written_at(text, keys[:-1])
    return bool(mapping and mapping.is_block and keys[-1] in (mapping.children or {}))
