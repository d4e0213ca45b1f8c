"""YAML text to nodes: strictly, within limits, and with the position of every value."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import yaml

from collector.spider.yaml.mistakes import NO_BREAK_SPACE, TEMPLATE_UNQUOTED, diagnose, explain
from collector.spider.yaml.nodes import Node, Position, Problems

MAX_CHARACTERS = 4 * 1024 * 1024
MAX_DEPTH = 50
MAX_VALUES = 100_000  # with aliases expanded
MAX_REPAIRS = 20

# Only libyaml reads `[https://a.example/?q=1]`. The Python parser is for builds of PyYAML that lack it.
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
LINE_BREAK = re.compile("\r\n|[\r\n\x85\u2028\u2029]")
UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
TIGHT_COMMENT = re.compile(r"[ \t]+(#[^\s#].*)")
CURLY_QUOTED = re.compile("[“”„].*[“”]|[‘’‚].*[‘’]")
JSON_ESCAPE = re.compile(r"\\ud[89ab]..\\ud[c-f]..|\\.", re.IGNORECASE)


def read_yaml(text: str, origin: Position, problems: Problems) -> Node:
    """Raises SpiderError where it cannot go on. Other mistakes are added to `problems`."""
    if len(text) > MAX_CHARACTERS:
        hint = "Move long lists of seeds to urls_from."
        raise problems.fatal(origin, f"the file is larger than {MAX_CHARACTERS >> 20} MB. {hint}")
    text = _json_as_yaml(text.lstrip("\ufeff"))
    lines = LINE_BREAK.split(text)
    if bad := UNPRINTABLE.search(text):
        before = LINE_BREAK.split(text[: bad.start()])
        position = _position(origin, len(before) - 1, len(before[-1]))
        message = f"the character U+{ord(bad[0]):04X} is not allowed. Remove it, and save the file as UTF-8."
        raise problems.fatal(position, message)
    repairs = 0
    while True:
        try:
            return _Composer(text, lines, origin, problems).document()
        except yaml.MarkedYAMLError as error:
            mistake = diagnose(error, lines) if repairs < MAX_REPAIRS else None
            if mistake is None:
                if repairs:  # a repair is a guess, and may be the cause of this one
                    problems.raise_any()
                line, column, message = explain(error, lines)
                raise problems.fatal(_position(origin, line, column), message) from None
            problems.add_final(_position(origin, mistake.line, mistake.column), mistake.message)
            lines[mistake.line] = mistake.repaired
            text = "\n".join(lines)
            repairs += 1


def _position(origin: Position, line: int, column: int) -> Position:
    return origin if origin.option else Position(origin.file, line + 1, column + 1)


def _json_as_yaml(text: str) -> str:
    """JSON is YAML, except for tabs and for characters that it escapes as surrogate pairs."""
    if not text.lstrip().startswith("{"):
        return text
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return text
    return JSON_ESCAPE.sub(_joined_pair, text.replace("\t", " "))


def _joined_pair(escape: re.Match[str]) -> str:
    return escape[0] if len(escape[0]) == 2 else str(json.loads(f'"{escape[0]}"'))


class _Composer:
    def __init__(self, text: str, lines: list[str], origin: Position, problems: Problems) -> None:
        self._events: Iterator[Any] = yaml.parse(text, LOADER)
        self._lines = lines
        self._origin = origin
        self._problems = problems
        self._anchors: dict[str, tuple[Node, int, int]] = {}  # each with its size and its height
        self._values = 0
        self._deepest = 0

    def document(self) -> Node:
        root = None
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                first = next(self._events)
                if root is None:
                    root = self._node(first, 0)
                elif getattr(first, "value", None) != "":
                    message = 'a second YAML document starts here. Remove the "---", or split the file.'
                    raise self._problems.fatal(self._at(event), message)
        return root or Node("", self._origin, plain=True)

    def _at(self, event: Any) -> Position:
        return _position(self._origin, event.start_mark.line, event.start_mark.column)

    def _node(self, event: Any, depth: int) -> Node:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        values_before, deepest_before, self._deepest = self._values, self._deepest, depth
        self._check_limits(event, 1 + len(getattr(event, "value", "")) // 100, depth)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            self._problems.add_final(self._at(event), 'a value that starts with "!" is a YAML tag. Quote it.')
        if isinstance(event, yaml.ScalarEvent):
            node = self._scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Node([self._node(item, depth + 1) for item in self._children()], self._at(event))
        elif self._rest_of_line(event.start_mark).startswith("{{"):
            node = self._unquoted_template(event)
        else:
            node = self._mapping(event, depth)
        if event.anchor:
            self._anchors[event.anchor] = node, self._values - values_before, self._deepest - depth
        self._deepest = max(self._deepest, deepest_before)
        return node

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _check_limits(self, event: Any, values: int, depth: int) -> None:
        self._values += values
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            message = f"values are nested more than {MAX_DEPTH} deep. Flatten them."
            raise self._problems.fatal(self._at(event), message)
        if self._values > MAX_VALUES:
            message = (
                f"the file holds more than {MAX_VALUES:,} values once its aliases are expanded. "
                "Use fewer aliases, and move long lists of seeds to urls_from or rows_from."
            )
            raise self._problems.fatal(self._at(event), message)

    def _alias(self, event: Any, depth: int) -> Node:
        if event.anchor not in self._anchors:
            message = f'"*{event.anchor}" is a YAML alias, and no finished value is marked "&{event.anchor}".'
            self._problems.add_final(self._at(event), f"{message} If it is text, quote it.")
            return Node("", self._at(event))
        node, size, height = self._anchors[event.anchor]
        self._check_limits(event, size, depth + height)
        return node

    def _scalar(self, event: Any) -> Node:
        node = Node(event.value, self._at(event), plain=not event.style and event.tag is None)
        if node.plain and (comment := TIGHT_COMMENT.match(self._rest_of_line(event.end_mark))):
            node.comment = comment[1].rstrip()
        if node.plain and CURLY_QUOTED.fullmatch(node.value):
            message = "these quotes are curly, so YAML reads them as text. Use straight ones: \" or '."
            self._problems.add_final(node.position, message)
        elif node.plain and (node.value.startswith("\xa0") or ":\xa0" in node.value):
            self._problems.add_final(node.position, NO_BREAK_SPACE)
        return node

    def _rest_of_line(self, mark: Any) -> str:
        line: str = self._lines[mark.line] if mark.line < len(self._lines) else ""
        return line[mark.column : mark.column + 200]

    def _unquoted_template(self, start: Any) -> Node:
        self._problems.add_final(self._at(start), TEMPLATE_UNQUOTED)
        unclosed = 1
        while unclosed:
            event = next(self._events)
            if isinstance(event, yaml.CollectionStartEvent):
                unclosed += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                unclosed -= 1
            self._check_limits(event, 1, unclosed)
        return Node("x", self._at(start))

    def _mapping(self, start: Any, depth: int) -> Node:
        mapping = Node({}, self._at(start))
        inherited: dict[str, Node] = {}
        for event in self._children():
            key = self._node(event, depth + 1)
            value = self._node(next(self._events), depth + 1)
            if not isinstance(key.value, str):
                self._problems.add_final(
                    mapping.position, "a key here is a list or a mapping. Put quotes around it."
                )
            elif key.plain and key.value == "<<":
                inherited = self._merged(value) | inherited
            elif start.flow_style and value.plain and not value.value and not self._colon_after(event):
                at = key if mapping.value else mapping
                self._problems.add_final(at.position, _split_message(mapping, key.value))
            elif key.value in mapping:
                first = mapping[key.value].at_key.line
                message = f'the key "{key.value}" is already on line {first}. Remove or rename one of them.'
                self._problems.add(key, message)
            else:
                mapping.value[key.value] = replace(value, key_position=key.position)
        mapping.value = inherited | mapping.value
        return mapping

    def _colon_after(self, event: Any) -> bool:
        return self._rest_of_line(event.end_mark).lstrip().startswith(":")

    def _merged(self, value: Node) -> dict[str, Node]:
        merged: dict[str, Node] = {}
        for source in value.value if isinstance(value.value, list) else [value]:
            if isinstance(source.value, dict):
                merged = source.value | merged
            else:
                self._problems.add(source, '"<<" takes a mapping. Give it an alias of one, such as *shared.')
        return merged


def _split_message(mapping: Node, rest: str) -> str:
    last = next(reversed(mapping.value.values()), None)
    if last is None or not isinstance(last.value, str):
        key, _, value = rest.partition(":")
        return f'"{rest}" has no value. Write "{key}: {value or "value"}", with a space after the colon.'
    whole = f"{last.value}, {rest}"
    return f'inside braces a comma ends a value, so "{rest}" was read as a key. Quote it all: "{whole}".'
