"""Where each value and entry of a valid YAML text is written, as offsets into it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from collector.spider.yaml.reader import LINE_BREAK, LOADER


@dataclass
class Span:
    """Where a value is written."""

    start: int
    end: int
    children: "dict[Any, Span] | None" = None  # by key or index; None for a scalar or an alias
    is_list: bool = False
    is_block: bool = False
    entry_start: int = 0  # of its key, in a mapping
    key_end: int = 0


def column_of(text: str, offset: int) -> int:
    return len(LINE_BREAK.split(text[:offset])[-1].lstrip("\ufeff"))


def line_end(text: str, offset: int) -> int:
    return found.start() if (found := LINE_BREAK.search(text, offset)) else len(text)


def entry_extent(text: str, mapping: Span, key: str) -> tuple[int, int]:
    """Of an entry, with the comments beside it and straight above it. The file's heading is not its own."""
    entry = (mapping.children or {})[key]
    if not mapping.is_block:
        return entry.entry_start, entry.end
    indent = " " * column_of(text, entry.entry_start)
    above = re.search(rf"(?m)^(?:{indent}#.*\n)+{indent}\Z", text[: entry.entry_start])
    start = above.start() + len(indent) if above and above.start() else entry.entry_start
    return start, line_end(text, entry.end)


def written_at(text: str, keys: Sequence[str]) -> Span | None:
    """None if the entry is missing, or an alias gives it."""
    try:
        return span_at(text, keys)
    except KeyError:
        return None


def span_at(text: str, path: Sequence[str | int]) -> Span:
    span = root_span(text)
    for key in path:
        span = (span.children or {})[key]
    return span


def root_span(text: str) -> Span:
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
            child.entry_start, child.key_end, end = first.start, first.end, child.end
            children[len(children) if is_list else getattr(item, "value", None)] = child
        end = offset(item.end_mark) if event.flow_style else end
        return Span(start, end, children, is_list, is_block=not event.flow_style)

    return read(next(event for event in events if isinstance(event, yaml.NodeEvent)))
