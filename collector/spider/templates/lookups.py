"""Templates that only look values up, such as `{{ vars.base }}/{{ row.id }}`.

Most are of this kind. They need no Jinja, which takes longer to import than a spider takes to load.
"""

import re
from collections.abc import Mapping
from typing import Any

from collector.spider.templates.values import Chunk, UndefinedName, as_text, plain, undefined

LOOKUP = re.compile(r"\{\{ *([A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*) *\}\}", re.ASCII)
OTHER_SYNTAX = re.compile(r"\{[{%#]|\{\Z|[\r\n]")
JINJA_WORDS = frozenset(
    {"true", "false", "none", "True", "False", "None", "null", "not", "self", "range", "dict", "namespace"}
)


class LookupTemplate:
    def __init__(self, texts: list[str], paths: list[list[str]]) -> None:
        self._texts = [Chunk(text, is_value=False) for text in texts]
        self._paths = paths
        self.reads = frozenset((path[0], path[1] if len(path) > 1 else None) for path in paths)
        self.is_expression = texts == ["", ""]

    def value(self, names: Mapping[str, Any]) -> Any:
        found = _look_up(self._paths[0], names)
        return found if type(found) in (str, int) else plain(found)

    def chunks(self, names: Mapping[str, Any]) -> list[Chunk] | None:
        chunks = [self._texts[0]]
        for position, path in enumerate(self._paths, 1):
            found = _look_up(path, names)
            if found is None:
                return None
            chunks += Chunk(as_text(found), is_value=True), self._texts[position]
        return chunks


def compile_lookups(source: str) -> LookupTemplate | None:
    """None if the source needs Jinja."""
    parts = LOOKUP.split(source)
    texts, paths = parts[::2], [path.split(".") for path in parts[1::2]]
    if any(map(OTHER_SYNTAX.search, texts)) or any(path[0] in JINJA_WORDS for path in paths):
        return None
    return LookupTemplate(texts, paths)


def _look_up(path: list[str], names: Mapping[str, Any]) -> Any:
    value: Any = names
    for depth, key in enumerate(path):
        if value is None:
            return None
        try:
            value = value[key]
        except (KeyError, TypeError):
            known = value if isinstance(value, Mapping) else ()
            raise UndefinedName(undefined(key, known, ".".join(path[:depth]))) from None
    return value
