"""Changes one entry of a YAML text, and keeps the rest as it was typed, comments too.

The text must be one that `read_yaml` accepts. A path is the keys that lead to an entry. A mapping in braces
on the way there is first spread over lines, one for each entry.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import yaml

from collector.errors import UsageError
from collector.spider.yaml.reader import LINE_BREAK, LOADER
from collector.spider.yaml.writing import Unquoted, flow, scalar

Keys = Sequence[str]

LINE = re.compile(rf".*?(?:{LINE_BREAK.pattern})", re.DOTALL)
TYPED = re.compile(r"true|false|null|~|[-+]?\.?\d[\w.+-]*")
NO_CONTENT = re.compile(r"\s*(?:#.*)?\s*")
INDENT = "  "


class YamlEditError(UsageError):
    def __init__(self, keys: Keys) -> None:
        super().__init__(
            f'"{".".join(keys)}" is shared with another part of the spider, or comes from another file. '
            "Change it in the spider's text."
        )


class EntryLines(NamedTuple):
    key: Any
    value: Any
    top: int  # the first of the comments straight above it
    start: int
    end: int


def entry_value(text: str, keys: Keys) -> Any:
    """The data at a path, or None. All scalars are text, and are written back with the same meaning."""
    node = _node_at(text, keys)
    return None if node is None else _data(node)


def set_entry(text: str, keys: Keys, value: Any, *, above: str = "", beside: str | None = None) -> str:
    """`above` is a comment for a new entry. `beside` replaces the comment at the end of its line."""
    *parents, key = keys
    if parents and not entry_value(text, parents):
        text = set_entry(text, parents, {key: value})
    lines, entries = _open(text, parents)
    indent = _indent(entries)
    if old := entries.get(key):
        start, end, before = old.start, old.end, []
        rest = lines[old.value.end_mark.line][old.value.end_mark.column :] if end - start == 1 else ""
        comment = rest.rstrip("\r\n") if rest.lstrip().startswith("#") else ""
    else:
        start = end = max(entry.end for entry in entries.values())
        before, comment = ["\n"] if above and not parents else [], ""
        before += [f"{indent}# {above}\n"] if above else []
    comment = comment if beside is None else beside and f"  # {beside}"
    lines[start:end] = [*before, f"{indent}{scalar(key)}: {flow(value)}{comment}\n"]
    return _joined(lines, keys)


def remove_entry(text: str, keys: Keys) -> str:
    """With the comments straight above it. A mapping that is left empty goes too."""
    *parents, key = keys
    if _node_at(text, keys) is None:
        return text
    lines, entries = _open(text, parents)
    if parents and len(entries) == 1:
        return remove_entry(text, parents)
    top, end = entries[key].top, entries[key].end
    is_set_apart = top and not lines[top - 1].strip() and not "".join(lines[end : end + 1]).strip()
    del lines[top - 1 if is_set_apart else top : end]
    return _joined(lines, keys)


def rename_entry(text: str, keys: Keys, name: str) -> str:
    lines, entries = _open(text, keys[:-1])
    if keys[-1] not in entries:
        raise YamlEditError(keys)
    entry = entries[keys[-1]]
    line = lines[entry.start]
    lines[entry.start] = (
        line[: entry.key.start_mark.column] + scalar(name) + line[entry.key.end_mark.column :]
    )
    return _joined(lines, keys)


def reorder_entries(text: str, keys: Keys, order: Keys) -> str:
    """The named entries of the mapping at `keys` change places. The others stay where they are."""
    lines, entries = _open(text, keys)
    if not set(order) <= set(entries):
        raise YamlEditError(keys)
    places = [entry for key, entry in entries.items() if key in order]
    moved = [lines[entries[key].top : entries[key].end] for key in order]
    for place, block in reversed(list(zip(places, moved, strict=True))):
        lines[place.top : place.end] = block
    return _joined(lines, keys)


def _node_at(text: str, keys: Keys) -> Any:
    node = yaml.compose(text, LOADER)
    for key in keys:
        pairs = node.value if isinstance(node, yaml.MappingNode) else ()
        node = next((value for name, value in pairs if name.value == key), None)
    return node


def _data(node: Any) -> Any:
    if isinstance(node, yaml.MappingNode):
        return {key.value: _data(value) for key, value in node.value}
    if isinstance(node, yaml.SequenceNode):
        return list(map(_data, node.value))
    if node.style:
        return node.value
    return Unquoted(node.value) if TYPED.fullmatch(node.value) else node.value or None


def _open(text: str, keys: Keys) -> tuple[list[str], dict[str, EntryLines]]:
    """The text's lines, and those of each entry of the mapping at `keys`."""
    text = text.lstrip("\ufeff")
    text = text if text.endswith("\n") else f"{text}\n"
    if keys:
        lines, siblings = _open(text, keys[:-1])
        own = siblings.get(keys[-1])
        is_alias = own and own.value.start_mark.index < own.key.start_mark.index
        if own is None or is_alias or not isinstance(own.value, yaml.MappingNode):
            raise YamlEditError(keys)
        if own.value.flow_style:
            indent = _indent(siblings)
            spread = _spread(own.value, indent + INDENT)
            lines[own.start : own.end] = [f"{indent}{scalar(keys[-1])}:\n", *spread]
        text = _joined(lines, keys)
    elif (root := _node_at(text, ())).flow_style:
        text = "".join(_spread(root, ""))
    lines = LINE.findall(text)
    return lines, _entries(lines, _node_at(text, keys))


def _spread(mapping: Any, indent: str) -> list[str]:
    return [f"{indent}{scalar(key)}: {flow(value)}\n" for key, value in _data(mapping).items()]


def _entries(lines: list[str], mapping: Any) -> dict[str, EntryLines]:
    ends = [*(key.start_mark.line for key, _ in mapping.value[1:]), mapping.end_mark.line]
    entries = {}
    for (key, value), end in zip(mapping.value, ends, strict=True):
        top = start = key.start_mark.line
        while top and lines[top - 1].startswith(" " * key.start_mark.column + "#"):
            top -= 1
        while end > start + 1 and NO_CONTENT.fullmatch(lines[end - 1]):
            end -= 1
        entries[key.value] = EntryLines(key, value, top or start, start, end)  # the file's heading stays
    return entries


def _indent(entries: dict[str, EntryLines]) -> str:
    return " " * int(next(iter(entries.values())).key.start_mark.column)


def _joined(lines: list[str], keys: Keys) -> str:
    text = "".join(lines)
    try:
        yaml.compose(text, LOADER)
    except yaml.YAMLError:  # the edit took away an anchor
        raise YamlEditError(keys) from None
    return re.sub(r"(?<!\r)\n", "\r\n", text) if "\r\n" in text else text
