"""A spider file's values, each with the position where it was written, so that errors can name it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from collector.errors import Problem, SpiderError
from collector.text import printable


class Position(NamedTuple):
    file: str
    line: int = 1
    column: int = 1
    option: str = ""  # the command-line option that gave the value, if one did

    def problem(self, message: str) -> Problem:
        message = f"{self.option}: {message}" if self.option else message
        return Problem(self.file, self.line, self.column, printable(message))


@dataclass(slots=True)
class Node:
    """A scalar, a list of nodes or a mapping of text to nodes. Scalars are text until a schema types them."""

    value: Any
    position: Position
    key_position: Position | None = None
    plain: bool = False  # an unquoted scalar, which may be a number, a boolean or null
    comment: str = ""  # one that begins right after the value and has no space after its `#`
    invalid: set[str] = field(default_factory=set)  # keys whose values were reported and left out

    def __contains__(self, key: str) -> bool:
        return key in self.value

    def __getitem__(self, key: str) -> "Node":
        node: Node = self.value[key]
        return node

    @property
    def at_key(self) -> Position:
        return self.key_position or self.position

    @property
    def data(self) -> Any:
        """The value without positions."""
        if isinstance(self.value, dict):
            return {key: node.data for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.data for node in self.value]
        return self.value

    def get(self, key: str, default: Any = None) -> Any:
        return self[key].data if key in self else default

    def pick(self, *keys: str) -> dict[str, Any]:
        """The data under those of the keys that the mapping has."""
        return {key: self[key].data for key in keys if key in self}

    def was_given(self, key: str) -> bool:
        """Whether the file has the key, even if its value was invalid."""
        return key in self or key in self.invalid

    def section(self, key: str) -> "Node":
        """The mapping under a key, which is empty if there is none."""
        return self[key] if key in self and self[key].value is not None else Node({}, self.position)

    def get_list(self, key: str) -> list["Node"]:
        return list(self[key].value) if key in self else []

    def entries(self) -> Iterator[tuple[str, "Node"]]:
        return iter((self.value or {}).items())

    def with_value(self, value: Any) -> "Node":
        """Another value, already typed, at the same position."""
        return Node(value, self.position, self.key_position, comment=self.comment)

    def scalars(self) -> Iterator["Node"]:
        if isinstance(self.value, dict | list):
            for node in self.value.values() if isinstance(self.value, dict) else self.value:
                yield from node.scalars()
        else:
            yield self


def node_of(value: Any, position: Position) -> Node:
    """Data as nodes that all have one position. Nodes within it keep their own."""
    if isinstance(value, Node):
        return value
    if isinstance(value, dict):
        return Node({key: node_of(item, position) for key, item in value.items()}, position)
    if isinstance(value, list):
        return Node([node_of(item, position) for item in value], position)
    return Node(value, position)


class Problems:
    """The mistakes found so far. Loading goes on after each, so that all are shown at once."""

    def __init__(self) -> None:
        self._found: list[Problem] = []
        self._final: set[Position] = set()

    def add(self, where: Node | Position, message: str) -> None:
        position = where.position if isinstance(where, Node) else where
        if position not in self._final:
            self._found.append(position.problem(message))

    def add_final(self, position: Position, message: str) -> None:
        """Report an unreadable value, and suppress later problems at its position."""
        self.add(position, message)
        self._final.add(position)

    def fatal(self, position: Position, message: str) -> SpiderError:
        return SpiderError([*self._found, position.problem(message)])

    def raise_any(self) -> None:
        if self._found:
            raise SpiderError(self._found)
