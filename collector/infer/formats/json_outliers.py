"""Filters out the items of a JSON list that are not rows: adverts, and objects of another type."""

from collections.abc import Sequence
from typing import Any

import jmespath

from collector.infer.fields.names import words_of
from collector.infer.formats.json_paths import Path, expression, similarity, value_at
from collector.infer.rows.regions import ADVERTS

KIND_KEYS = ("type", "kind", "_type", "__typename")


def row_test(row: Any, items: list[Any], paths: Sequence[Path]) -> str | None:
    """A JMESPath filter that keeps what is like `row`, if anything is not. `paths` lead to its fields."""
    wanted = [not _is_outlier(item, row, paths) for item in items]
    if all(wanted):
        return None
    tests = list(dict.fromkeys(test for item in items for test in _advert_tests(item)))
    tests = [" && ".join(tests)] if tests else []
    marks = [*paths, *((key,) for key in row)] if isinstance(row, dict) else list(paths)
    tests += [f"{expression(path)} != `null`" for path in marks]
    tests += [" || ".join(f"{expression(path)} != `null`" for path in paths)] if paths else []
    exact = (test for test in tests if [bool(jmespath.search(test, one)) for one in items] == wanted)
    return next(exact, None)


def _is_outlier(item: Any, row: Any, paths: Sequence[Path]) -> bool:
    if not (isinstance(item, dict) and isinstance(row, dict)):
        return isinstance(row, dict | list) and type(item) is not type(row)
    if _advert_tests(item) and not _advert_tests(row):
        return True
    if paths and all(value_at(item, path) is None for path in paths):
        return similarity(item, row) < 0.5
    # An API that leaves out nulls has sparse rows, but their keys are all among the fuller rows'.
    return similarity(item, row) < 0.25 and not (item.keys() <= row.keys() or row.keys() <= item.keys())


def _advert_tests(item: Any) -> list[str]:
    """A JMESPath filter for each key that marks an item as an advert."""
    tests = []
    for key, value in item.items() if isinstance(item, dict) else ():
        if value is True and "".join(words_of(key)).removeprefix("is") in ADVERTS:
            tests.append(f"!{expression((key,))}")
        elif key in KIND_KEYS and str(value).isidentifier() and ADVERTS & set(words_of(str(value))):
            tests.append(f"{key} != '{value}'")
    return tests
