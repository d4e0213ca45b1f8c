"""Puts what several rules found into the order in which it stands in the page."""

from collections.abc import Hashable, Iterator
from typing import Any, TypeVar

from turbohtml import Element, Node, Text

from collector.extract.page import Page
from collector.extract.selectors.tables import TableRow

T = TypeVar("T")


def in_document_order(items: list[T], sources: list[Any], page: Page) -> list[T]:
    """Sorted by where each source stands. One that is not in the page as it is stays after the one before."""
    by_value = any(isinstance(source, str) for source in sources)
    positions = page.cache.memoize(("value positions", by_value), lambda: _positions(page.root, by_value))
    keys = []
    position = 0
    for source in sources:
        if isinstance(source, TableRow):
            source = source.element
        position = positions.get(
            page.cache.origin(source) if isinstance(source, Node) else _key(source), position
        )
        keys.append(position)
    return [items[index] for index in sorted(range(len(items)), key=keys.__getitem__)]


def _positions(root: Any, by_value: bool) -> dict[Hashable, int]:
    positions: dict[Hashable, int] = {}
    for number, key in enumerate(
        _markup_keys(root, by_value) if isinstance(root, Node) else _data_keys(root)
    ):
        positions.setdefault(key, number)
    return positions


def _markup_keys(root: Node, by_value: bool) -> Iterator[Hashable]:
    if not by_value:
        yield from root.iter_elements()
        return
    for node in root.descendants:
        yield node
        if isinstance(node, Element):
            yield from (_key(node.attr(name)) for name in node.attrs)
        elif isinstance(node, Text):
            yield _key(node.data)


def _data_keys(root: Any) -> Iterator[Hashable]:
    pending = [root]
    while pending:
        item = pending.pop()
        yield _key(item)
        if isinstance(item, dict | list):
            pending.extend(reversed(item.values() if isinstance(item, dict) else item))


def _key(item: Any) -> Hashable:
    return item.strip() if isinstance(item, str) else id(item)
