"""A spider given as Python data, as nodes. It has no lines, so a position is the path of keys."""

import json
from collections.abc import Mapping
from typing import Any

from collector.spider.yaml.nodes import Node, Position, Problems
from collector.spider.yaml.reader import MAX_DEPTH


def read_mapping(data: Mapping[str, Any], file: str) -> Node:
    """Raises SpiderError if it nests too deeply. Paths, dates and the like become text."""

    def node(value: Any, keys: tuple[str, ...]) -> Node:
        position = Position(file, option=".".join(keys))
        if len(keys) > MAX_DEPTH:
            raise Problems().fatal(
                Position(file), f"values are nested more than {MAX_DEPTH} deep. Flatten them."
            )
        if isinstance(value, Mapping):
            return Node({str(key): node(item, (*keys, str(key))) for key, item in value.items()}, position)
        if isinstance(value, list | tuple | range):
            return Node([node(item, (*keys, str(index))) for index, item in enumerate(value)], position)
        if isinstance(value, int | float | None):  # as if typed without quotes, so the schema types it
            return Node(json.dumps(value), position, plain=True)
        return Node(str(value), position)

    return node(data, ())
