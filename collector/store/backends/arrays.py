"""Turning a statement for one row into one for many, which PostgreSQL takes as an array for each parameter.

Most of what a small statement costs the server is setting it up, and this pays that once.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from collector.store.backends.database import Row


def for_all_rows(sql: str, rows: Sequence[Row]) -> tuple[str, list[list[Any]]]:
    """The statement and its parameters. A SELECT's rows each start with the position of their parameters."""
    columns = [_of_one_type(column) for column in zip(*rows, strict=True)]
    arrays = [column for column in columns if column]
    if sql.startswith("SELECT"):
        arrays.append(list(range(len(rows))))
    return _rewrite(sql, tuple(map(bool, columns))), arrays


def _of_one_type(column: Row) -> list[Any]:
    """Empty for nothing but nulls, from which no type can be told."""
    types = set(map(type, column))
    if float in types and int in types:
        return [None if value is None else float(value) for value in column]
    return [] if types == {type(None)} else list(column)


@lru_cache(maxsize=256)
def _rewrite(sql: str, has_values: tuple[bool, ...]) -> str:
    names = [f"given_{number}" if has else "NULL" for number, has in enumerate(has_values)]
    body = "".join(text + name for text, name in zip(sql.split("?"), [*names, ""], strict=True))
    arrays = ", ".join(f"unnest(?) AS {name}" for name in names if name != "NULL")
    if sql.startswith("SELECT"):
        # OFFSET keeps the planner from making a join of it.
        return f"""SELECT given_at, found.* FROM (SELECT {arrays}, unnest(?) AS given_at) AS given,
                   LATERAL (SELECT * FROM ({body}) AS one OFFSET 0) AS found"""
    given = f"(SELECT {arrays}) AS given"
    if sql.startswith("INSERT"):
        return re.sub(r"(?s)VALUES \((.*?)\)(?=\s*(ON CONFLICT|$))", rf"SELECT \1 FROM {given}", body)
    # With a plain `=`, a plan made while the table was small could walk all of it.
    source = "USING" if sql.startswith("DELETE") else "FROM"
    return re.sub(r"WHERE (\w+) = (given_\d+)", rf"{source} {given} WHERE \1 = ANY(ARRAY[\2])", body, count=1)
