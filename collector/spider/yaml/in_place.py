"""Changes one value in a spider file's text, and leaves the rest as it was typed.

Only the scalars and entries that differ are rewritten, so comments, flow style, quotes and line ends stay.
The text must be valid YAML. A path is a tuple of keys and indexes, and index 0 also names an item that
stands alone in place of a list.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from collector.spider.yaml.nodes import Node, Position, Problems
from collector.spider.yaml.reader import LINE_BREAK, LOADER, read_yaml
from collector.spider.yaml.writing import Unquoted, flow

KeyPath = tuple[str | int, ...]

NOT_TEXT = re.compile(r"true|false|null|~|[-+]?\.?\d[\w.+-]*")


@dataclass
class Span:
    """Where a value is written."""

    start: int
    end: int
    children: "dict[Any, Span] | None" = None  # by key or index; None for a scalar or an alias
    is_list: bool = False
    is_block: bool = False
    entry_start: int = 0  # of its key, in a mapping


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
    span = _root(text)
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
        text = _remove(text, _span_at(text, path), key)
    return text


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
    indent = " " * (_column(text, span.start) + 2)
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
    end, indent = _line_end(text, last.end), " " * _column(text, span.start)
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


def _column(text: str, offset: int) -> int:
    return len(LINE_BREAK.split(text[:offset])[-1].lstrip("\ufeff"))


def _line_end(text: str, offset: int) -> int:
    return found.start() if (found := LINE_BREAK.search(text, offset)) else len(text)


def _span_at(text: str, path: KeyPath) -> Span:
    span = _root(text)
    for key in path:
        span = (span.children or {})[key]
    return span


def _root(text: str) -> Span:
    body = text.lstrip("\ufeff")
    lines = [len(text) - len(body), *(found.end() for found in LINE_BREAK.finditer(text)), len(text)]
    events = yaml.parse(body.replace("\t", " ") if body.lstrip().startswith("{") else body, LOADER)

    def offset(mark: Any) -> int:
        return int(lines[mark.line] + mark.column)

    def read(event: Any) -> Span:
        start, end = offset(event.start_mark), offset(event.end_mark)
        if not isinstance(event, yaml.AliasEvent) and event.anchor:
            start = re.compile(r"&[\w-]+(?:\s+|#[^\r\n]*)*|").match(text, start).end()  # type: ignore[union-attr]
        if not isinstance(event, yaml.CollectionStartEvent):
            return Span(start, start + len(text[start:end].rstrip()), entry_start=start)
        children: dict[Any, Span] = {}
        is_list = isinstance(event, yaml.SequenceStartEvent)
        while not isinstance(item := next(events), yaml.CollectionEndEvent):
            first = read(item)
            child = first if is_list else read(next(events))
            child.entry_start, end = first.start, child.end
            children[len(children) if is_list else getattr(item, "value", None)] = child
        end = offset(item.end_mark) if event.flow_style else end
        return Span(start, end, children, is_list, is_block=not event.flow_style)

    return read(next(event for event in events if isinstance(event, yaml.NodeEvent)))
