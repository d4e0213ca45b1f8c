"""Tree traversal, and the per-page cache that keeps it linear in the number of rows."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from copy import deepcopy
from typing import Any, TypeVar

from turbohtml import Element, Node

T = TypeVar("T")


class PageCache:
    """What is worked out once for a page and used for each of its rows."""

    def __init__(self) -> None:
        self._values: dict[Hashable, Any] = {}
        self._origins: dict[Node, Node] = {}
        self.holders: dict[Node, Any] = {}  # for HTML that came as text in XML, where that text stands

    def memoize(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._values:
            self._values[key] = compute()
        value: T = self._values[key]
        return value

    def count(self, key: Hashable) -> int:
        """How many times this has been asked, this time included."""
        times: int = self._values.get(key, 0) + 1
        self._values[key] = times
        return times

    def positions(self, root: Node) -> dict[Node, int]:
        """The place of every node under `root` in document order."""
        return self.memoize(("positions", root), lambda: {node: n for n, node in enumerate(root.descendants)})

    def group(self, nodes: list[Node]) -> Element:
        """Sibling nodes as one element: a wrapper round copies, with the attributes of the first."""
        first = nodes[0]
        wrapper = Element("collector-row", dict(first.attrs) if isinstance(first, Element) else None)
        wrapper.extend(map(deepcopy, nodes))
        self._origins[wrapper] = self.origin(first)
        return wrapper

    def origin(self, node: Node) -> Node:
        """Where a node stands in its page: for a group and what is in it, where the group begins."""
        return self._origins.get(root_of(node), node) if self._origins else node

    def is_group(self, node: Node) -> bool:
        return node in self._origins


def root_of(node: Node) -> Node:
    while (parent := node.parent) is not None:
        node = parent
    return node


def elements(nodes: Iterable[Node]) -> Iterator[Element]:
    return (node for node in nodes if isinstance(node, Element))


def next_element(node: Node) -> Element | None:
    return next(elements(node.next_siblings), None)
