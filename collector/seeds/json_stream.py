"""JSON files read a value at a time, so that their size does not matter."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any, TextIO

from collector.extract.errors import FormatError

BLOCK = 1 << 16
MAX_VALUE = 1 << 24  # characters in one row
SPACE = re.compile(r"[\s\ufeff\x1a]*")
NUMBER_GOES_ON = re.compile(r"[\d.eE+-]*\Z")


def _finite(text: str) -> float | None:
    return number if math.isfinite(number := float(text)) else None


DECODER = json.JSONDecoder(parse_constant=lambda _: None, parse_float=_finite, strict=False)


def json_lines(file: TextIO) -> Iterator[tuple[int, Any]]:
    """Each line's number and value. A line that is not JSON gives a ValueError that holds its text."""
    for number, line in enumerate(file, 1):
        if text := line.strip().strip("\ufeff\x1a"):
            try:
                yield number, DECODER.decode(text.removesuffix(","))
            except (ValueError, RecursionError):
                yield number, ValueError(text)


def json_values(file: TextIO) -> Iterator[tuple[int, Any]]:
    """The items of an array, or values that follow one another, each with the line where it starts."""
    buffer = _Buffer(file)
    while buffer.peek():
        if not buffer.take("["):
            yield buffer.value()
            continue
        while not buffer.take("]"):
            yield buffer.value()
            if not buffer.take(",") and buffer.peek() != "]":
                raise buffer.error('"," or "]" is missing')


class _Buffer:
    """The part of a file that is being read."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._text = ""
        self._position = 0
        self._line = 1

    def peek(self) -> str:
        """The next character after white space, or "" at the end."""
        while True:
            space = SPACE.match(self._text, self._position)
            self._advance(space.end() if space else self._position)
            if self._position < len(self._text) or not self._read_more():
                return self._text[self._position : self._position + 1]

    def take(self, character: str) -> bool:
        if self.peek() != character:
            return False
        self._position += 1
        return True

    def value(self) -> tuple[int, Any]:
        self.peek()
        line = self._line
        while True:
            try:
                value, end = DECODER.raw_decode(self._text, self._position)
            except json.JSONDecodeError as error:
                if not self._read_more():
                    self._advance(error.pos)
                    raise self.error(error.msg.lower().removesuffix(" at")) from None
            except (ValueError, RecursionError):
                raise self.error("a value is too long or nested too deeply") from None
            else:
                if not (NUMBER_GOES_ON.match(self._text, end) and self._read_more()):
                    self._advance(end)
                    return line, value

    def error(self, cause: str) -> FormatError:
        return FormatError(f"Line {self._line} is not valid JSON: {cause}. Correct it there.")

    def _advance(self, position: int) -> None:
        self._line += self._text.count("\n", self._position, position)
        self._position = position

    def _read_more(self) -> bool:
        held = len(self._text) - self._position
        more = self._file.read(max(BLOCK, held)) if held < MAX_VALUE else ""
        if more:
            self._text, self._position = self._text[self._position :] + more, 0
        return bool(more)
