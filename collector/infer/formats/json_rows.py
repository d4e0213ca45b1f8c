"""Finds rows and fields in JSON, from an API response or embedded in a page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import jmespath

from collector.infer.examples import Example, Fit, as_text
from collector.infer.fields.cleaning import cleaning_steps
from collector.infer.fields.names import field_name, resembles
from collector.infer.formats.json_outliers import row_test
from collector.infer.formats.json_paths import (
    MAX_DEPTH,
    MIXED_LISTS,
    Path,
    expression,
    is_collection,
    items_expression,
    keyed_expression,
    leaves,
    stable_expression,
    value_at,
)
from collector.infer.proposal import Steps

SAMPLE = 200
MAX_FIELDS = 30
MAX_SECTIONS = 10
ASIDES = "aggregations facets filters"  # these repeat the values of the rows
WRAPPERS = ("item", "node", "attributes", "fields", "data", "properties", "_source")


@dataclass(frozen=True)
class JsonLayout:
    """How to read some data. Each field has a `jmespath` step."""

    each: str | None
    fields: dict[str, Steps]
    rows: list[Any]
    inexact: int = 0  # how many examples are only a part of their value
    row: Path = ()


@dataclass(frozen=True, order=True)
class Hit:
    fit: Fit
    unrelated_name: bool
    retyped: bool  # in another letter case, say
    depth: int
    order: int
    path: Path


def hits_of(example: Example, data: Any, base: str) -> list[Hit]:
    """Where a value is in the data, the likeliest place first."""
    hits = []
    for order, (path, value) in enumerate(leaves(data)):
        text = as_text(value)
        fit = example.fit(text) if example.may_be_in(text) else None
        whole = example.is_met_by(value, base) or example.is_text_of_markup(text)
        fit = Fit.WHOLE if whole else fit if isinstance(value, str) else None
        if fit is not None:
            named = any(resembles(example.name, key) for key in path[-2:] if isinstance(key, str))
            hits.append(Hit(fit, not named, text != example.value, len(path), order, path))
    return sorted(hits)


def json_layouts(data: Any, examples: Sequence[Example], base: str) -> list[JsonLayout]:
    """The layouts that give the examples, the best first."""
    hits = {example: hits_of(example, data, base) for example in examples}
    if not all(hits.values()):
        return []
    found = [_layout(data, row, chosen, base) for row, chosen in _candidate_rows(data, hits)]
    return sorted(filter(None, found), key=_rank)


def _rank(layout: JsonLayout) -> tuple[int, bool, bool, bool, int, int]:
    scalars = not isinstance(layout.rows[0], dict | list) and len(layout.row) > 2
    is_aside = resembles(ASIDES, layout.each or "")
    return layout.inexact, scalars, layout.each is None, is_aside, -len(layout.rows), len(layout.row)


def _candidate_rows(data: Any, hits: dict[Example, list[Hit]]) -> Iterator[tuple[Path, dict[Example, Hit]]]:
    """The items that hold the examples, one for each collection, and last the data as a whole."""
    items: dict[Path, dict[Example, Hit]] = {}
    outside: dict[Example, Hit] = {}
    for example, found in hits.items():
        for hit in found:
            holders = _items_above(data, hit.path)
            for item in holders:
                items.setdefault(item, {}).setdefault(example, hit)
            if not holders:
                outside.setdefault(example, hit)
    seen = set()
    for item, inside in sorted(items.items(), key=lambda pair: (-len(pair[1]), sorted(pair[1].values()))):
        chosen = outside | inside
        kind = tuple(0 if item[: depth + 1] in items else key for depth, key in enumerate(item))
        if len(chosen) == len(hits) and len(inside) * 2 > len(hits) and kind not in seen:
            seen.add(kind)
            yield item, {example: chosen[example] for example in hits}
    yield (), {example: found[0] for example, found in hits.items()}


def _items_above(data: Any, path: Path) -> list[Path]:
    return [path[: depth + 1] for depth in range(len(path)) if is_collection(value_at(data, path[:depth]))]


def _layout(data: Any, row: Path, chosen: dict[Example, Hit], base: str) -> JsonLayout | None:
    each = items_expression(data, row) if row else None
    rows = jmespath.search(each, data) if each else [data]
    if not isinstance(rows, list) or not rows:
        return None
    fields, own_paths = {}, []
    for example, hit in chosen.items():
        inside = hit.path[: len(row)] == row
        path = hit.path[len(row) :] if inside else hit.path
        own_paths += [path] if inside else []
        steps = field_steps(example, value_at(data, row) if inside else data, path, rows, base)
        if steps is None:
            return None
        fields[example.name] = steps if inside else {"from": "page", **steps}
    if each and all(own_paths) and (test := row_test(value_at(data, row), rows, own_paths)):
        each += f" | [?{test}]"
        rows = jmespath.search(each, data)
    return JsonLayout(each, fields, rows, sum(hit.fit is Fit.PART for hit in chosen.values()), row)


def field_steps(example: Example, row: Any, path: Path, rows: list[Any], base: str) -> Steps | None:
    value = value_at(row, path)
    column = [as_text(value_at(other, path)) for other in rows[:: len(rows) // SAMPLE + 1]]
    steps: Steps | None
    if not isinstance(value, str):
        steps = {"type": "number"} if example.numbers else {}
    elif example.fit(value) is not Fit.WHOLE and example.is_url(value, base):
        steps = {"type": "url"}
    elif example.is_text_of_markup(value):
        steps = {"css": ":scope"}
    else:
        steps = cleaning_steps(example, value, column)
    in_list = len(path) > 1 and isinstance(path[-1], int) and isinstance(value, str) and steps == {}
    place = keyed_expression(row, path, rows) or stable_expression(row, path[:-1] if in_list else path)
    return None if steps is None else {"jmespath": place, **steps}


def main_json_layout(data: Any) -> JsonLayout | None:
    """With no example: the largest collection of objects, with a field for each plain value in them."""
    options = []
    for row in _first_items(data, ()):
        each = items_expression(data, row)
        rows = jmespath.search(each, data)
        if test := row_test(rows[len(rows) // 2] if rows else None, rows, []):
            each += f" | [?{test}]"
            rows = jmespath.search(each, data)
        if "Breadcrumb" not in each and (len(rows) > 1 or len(data) < 6):
            options.append((sum(1 for _ in leaves(rows)) * min(len(rows), 5), each, rows, row))
    _, each, rows, row = max(
        options, key=lambda option: (option[0], -len(option[3])), default=(0, "", [data], ())
    )
    fields = _plain_fields(rows)
    return JsonLayout(each or None, fields, rows, row=row) if fields else None


def _first_items(value: Any, path: Path) -> Iterator[Path]:
    """The first item of each collection that is in no other. In JSON-LD, the first of each type."""
    if not isinstance(value, dict | list) or len(path) > MAX_DEPTH:
        return
    items = list(value.items() if isinstance(value, dict) else enumerate(value))
    if path[-1:] and path[-1] in MIXED_LISTS:
        items = list({str(value_at(item, ("@type",))): (key, item) for key, item in reversed(items)}.values())
        yield from ((*path, key) for key, item in items if value_at(item, ("@type",)))
    elif is_collection(value) and items and isinstance(items[0][1], dict | list):
        yield (*path, items[0][0])
        if len(items) > 1 and not _is_section(items[0][1]):
            return
        items = items[:MAX_SECTIONS]
    for key, item in items:
        yield from _first_items(item, (*path, key))


def _is_section(item: Any) -> bool:
    """Whether an item is little more than a name for the list in it."""
    paths = [path for path, _ in islice(leaves(item), 500)]
    own = sum(not any(type(key) is int for key in path) for path in paths)
    return own < 3 and len(paths) > own * 3


def _plain_fields(rows: list[Any]) -> dict[str, Steps]:
    paths: dict[Path, None] = {}
    for row in rows[:SAMPLE]:
        for path, _ in leaves(row):
            whole = next((path[:depth] for depth in range(1, len(path)) if type(path[depth]) is int), path)
            paths[whole] = None
    fields: dict[str, Steps] = {}
    for path in sorted(paths, key=len)[:MAX_FIELDS]:
        words = [f"column_{key + 1}" if isinstance(key, int) else key for key in path]
        if not (words and words[-1] in ("@type", "@context", "__typename")):
            hint = "_".join([word for word in words[:-1] if word not in WRAPPERS] + words[-1:])
            fields[field_name(hint, fields)] = {"jmespath": expression(path)}
    return fields
