"""The data that the Next.js App Router sends in pieces, as calls of `self.__next_f.push([1, "..."])`.

The pieces, joined, are React's wire format: lines of `ID:JSON`, and texts as `ID:TLENGTH,TEXT`. A string
such as `"$1a"` stands for the line with that id, and `["$", type, key, props]` is an element. A place in the
tree of elements changes with any edit of the site, so what is given is a flat list: the props of each
component, then the lines of plain data that nothing refers to.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from turbohtml import Document

from collector.extract.errors import FormatError
from collector.extract.formats.json_data import Warn, parse_json

PIECE = re.compile(r'__next_f\.push\(\[\s*1\s*,\s*("(?:[^"\\]|\\.)*+")')
LINE = re.compile(rb"([0-9a-f]*):(?:T([0-9a-f]{1,8}),)?")
REFERENCE = re.compile(r"\$[L@]?([0-9a-f]+)((?::[^:]+)*)")
ELEMENT_PARTS = {"type": 1, "key": 2, "props": 3}
MAX_DEPTH = 100
MAX_VALUES = 1_000_000  # references can multiply a few lines into any number of values


def read_nextjs(document: Document, warn: Warn) -> list[Any]:
    pieces = (piece for script in document.select("script") for piece in PIECE.findall(script.text))
    try:
        # A piece may end between the halves of a surrogate pair.
        text = "".join(map(json.loads, pieces)).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return _Resolver(dict(_lines(text.encode(), warn))).items()
    except (ValueError, RecursionError, FormatError) as error:
        warn("The page's Next.js data could not be read.", str(error))
        return []


class _Text(str):
    """A line of text, in which `$` means nothing."""

    __slots__ = ()


def _lines(stream: bytes, warn: Warn) -> Iterator[tuple[str, Any]]:
    start = 0
    while line := LINE.match(stream, start):
        if line[2]:
            start = line.end() + int(line[2], 16)
            yield line[1].decode(), _Text(stream[line.end() : start].decode(errors="replace"))
            continue
        end = stream.find(b"\n", line.end())
        start = len(stream) if end < 0 else end + 1
        body = stream[line.end() : start]
        if not body[:1].isupper():  # a capital marks a module, a hint or an error
            with suppress(FormatError):
                yield line[1].decode(), parse_json(body.decode(errors="replace"), warn)


def _is_element(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 3 and value[0] == "$" and isinstance(value[3], dict)


class _Resolver:
    def __init__(self, lines: dict[str, Any]) -> None:
        self._lines = lines
        self._used: set[str] = set()
        self._count = 0

    def items(self) -> list[Any]:
        found = (self._resolve(props, ()) for line in self._lines.values() for props in self._props(line))
        props = [{key: value for key, value in one.items() if value is not None} for one in found]
        plain = {
            name: self._resolve(line, (name,))
            for name, line in self._lines.items()
            if isinstance(line, dict | list) and not any(self._elements(line))
        }
        return [*filter(None, props), *(line for name, line in plain.items() if name not in self._used)]

    def _elements(self, value: Any) -> Iterator[list[Any]]:
        if _is_element(value):
            yield value
        for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
            yield from self._elements(item)

    def _props(self, line: Any) -> Iterator[dict[str, Any]]:
        """Those of components. A plain tag's are in the page's markup already."""
        return (element[3] for element in self._elements(line) if str(element[1]).startswith("$"))

    def _resolve(self, value: Any, open_references: tuple[str, ...]) -> Any:
        self._count += 1
        if self._count > MAX_VALUES:
            raise FormatError(f"It holds more than {MAX_VALUES:,} values.")
        if _is_element(value) or len(open_references) > MAX_DEPTH:
            return None
        if isinstance(value, dict):
            return {key: self._resolve(item, open_references) for key, item in value.items()}
        if isinstance(value, list):
            is_markup = any(map(_is_element, value))
            return None if is_markup else [self._resolve(item, open_references) for item in value]
        if isinstance(value, _Text):
            return str(value)
        if not isinstance(value, str) or not value.startswith("$") or value == "$":
            return value
        if reference := REFERENCE.fullmatch(value):
            self._used.add(reference[1])
            target = None if value in open_references else self._target(reference[1], reference[2])
            return self._resolve(target, (*open_references, value))
        if re.fullmatch(r"\$n-?\d{1,100}", value):
            return int(value[2:])
        return value[1:] if value[1] == "$" else value[2:] if value[1] == "D" else None

    def _target(self, name: str, path: str) -> Any:
        value = self._lines.get(name)
        for key in path.split(":")[1:]:
            if isinstance(value, list):
                index = int(key) if key.isdecimal() else ELEMENT_PARTS.get(key, len(value))
                value = value[index] if index < len(value) else None
            else:
                value = value.get(key) if isinstance(value, dict) else None
        return value
