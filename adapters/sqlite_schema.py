"""Edits the text of a SQLite CREATE TABLE statement.

SQLite cannot alter a column's type, and its pragmas do not report checks, collations or the expressions of
generated columns. So a table is made again from its own statement, with only the types replaced.
"""

import re
from collections.abc import Mapping

TOKEN = re.compile(
    r"""--[^\n]*|/\*.*?(?:\*/|\Z)|(?:"[^"]*")+|(?:'[^']*')+|(?:`[^`]*`)+|\[[^\]]*\]|[\w$\x80-\U0010ffff]+|\S""",
    re.DOTALL,
)
AFTER_TYPE = re.compile(
    "CONSTRAINT|PRIMARY|NOT|NULL|UNIQUE|CHECK|DEFAULT|COLLATE|REFERENCES|GENERATED|AS", re.IGNORECASE
)


class CreateTable:
    def __init__(self, sql: str) -> None:
        self._sql = sql
        self._definitions: list[list[re.Match[str]]] = [[]]  # the columns, in order, then table constraints
        tokens = (token for token in TOKEN.finditer(sql) if not token[0].startswith(("--", "/*")))
        depth = 0
        for token in tokens:
            if depth == 1 and token[0] == ")":
                break
            if depth == 1 and token[0] == ",":
                self._definitions.append([])
            elif depth:
                self._definitions[-1].append(token)
            depth += {"(": 1, ")": -1}.get(token[0], 0)
        options = {token[0].upper() for token in tokens}
        self.is_strict = "STRICT" in options
        self.has_rowid = "ROWID" not in options

    def with_types(self, types: Mapping[int, str]) -> str:
        """The statement, with new types for the columns at these positions."""
        sql = self._sql
        for position in sorted(types, reverse=True):
            name, *rest = self._definitions[position]
            end = name.end()
            for token in rest:
                if AFTER_TYPE.fullmatch(token[0]):
                    break
                end = token.end()
            sql = f"{sql[: name.end()]} {types[position]} {sql[end:].lstrip(' ')}"
        return sql
