"""Adding, renaming, retyping, reordering and removing fields."""

import re
from dataclasses import replace
from typing import Any

from turbohtml import Element

from collector.extract.selectors.items import has_value
from collector.infer.errors import InferenceError
from collector.infer.fields.automatic import part_name
from collector.infer.fields.names import field_name
from collector.infer.proposal import Proposal, Steps
from collector.infer.propose import propose
from collector.infer.rows.cells import cells_of, header_of
from collector.infer.spider_text import example_comment
from collector.server.picker.picking import Picking, inert, keys_of
from collector.server.picker.reading import PageReading
from collector.server.picker.row_edits import with_each
from collector.server.picker.selectors import proposals_with, steps_in_page, steps_in_row
from collector.server.picker.values import (
    ADDRESS_TYPES,
    PickedValue,
    converted,
    picked_part,
    picked_value,
    type_of,
    unconverted,
)
from collector.spider.definition import START, Selector
from collector.spider.yaml.in_place import entry_value, rename_entry, reorder_entries

FIND_KEYS = frozenset({"from", "column", "css", "xpath", "before", "label", "metadata"})
READ_KEYS = frozenset({"attr", "regex", "all", "join"})
MAX_NAME = 100
KEPT_SHARE = 0.8  # of the rows must remain, for a new field to change what a row is


def add_field(
    picking: Picking,
    link: str | None,
    element: int,
    name: str | None = None,
    type: str | None = None,
    part: str | None = None,
) -> Picking:
    reading = picking.reading(link)
    if link is None and picking.rule and not picking.rule.merge:
        raise InferenceError("This spider takes its records from the linked pages. Open one, and pick there.")
    picked = reading.element(element)
    value = picked_part(picked, part) if part and type not in ADDRESS_TYPES else picked_value(picked, type)
    type = type or ("image" if value.is_address else None)
    name = _checked_name(picking, name or _suggested_name(picking, value, type))
    picking, steps = _find(picking, link, value, name)
    return _typed(picking, link, name, inert(steps), type)


def fill_field(picking: Picking, link: str | None, element: int, name: str) -> Picking:
    """Add a place to look for a field, for the rows that hold it in other markup."""
    reading, page_type = picking.reading(link), _page_type(picking, name)
    type = (
        type_of((reading.type.fields or {})[name][0], picking.locale) if name in reading.field_names else None
    )
    value = picked_value(reading.element(element), type)
    row = reading.row_holding(value.element)
    if type is None or (reading.type.each and row is None):
        raise InferenceError(f"Click the value of {name} inside one of its rows.")
    found = steps_in_row(reading, row, value, name) if row else steps_in_page(reading, value, name)
    old = picking.steps(page_type, "fields", name)
    settings = {key: old[0][key] for key in old[0].keys() - FIND_KEYS - READ_KEYS}
    return picking.with_steps(page_type, ["fields", name], [*old, *(one | settings for one in inert(found))])


def suggest_fields(picking: Picking, link: str | None) -> Picking:
    """The page's main list and its fields, as `new` finds them without examples."""
    if link is not None or picking.field_types:
        raise InferenceError("Fields are suggested only while there are none.")
    try:
        proposal, _ = propose(picking.listing.source, [])
    except InferenceError:
        raise InferenceError(
            "No list or table was found in this page. Click the values that you want."
        ) from None
    page_type = picking.listing.type.name
    picking = with_each(picking, page_type, proposal.each)
    for name, steps in proposal.fields.items():
        picking = picking.with_steps(page_type, ["fields", name], inert(steps))
    columns = {name: _column(picking.listing, name) for name in proposal.fields}
    for name, steps in proposal.fields.items():
        picking = picking.with_steps(
            page_type, ["fields", name], inert(steps), beside=_example(columns[name])
        )
    return picking


def retype_field(picking: Picking, link: str | None, name: str, type: str) -> Picking:
    page_type = _page_type(picking, name)
    link = None if page_type == picking.listing.type.name else link or next(iter(picking.linked), "")
    reading, steps = picking.reading(link), picking.steps(page_type, "fields", name)
    selectors = (reading.type.fields or {})[name]
    old = type_of(selectors[0], picking.locale)
    sources = ((row, element) for row in reading.rows for element in reading.sources(selectors, row)[:1])
    reads_the_same = {old, type}.isdisjoint(ADDRESS_TYPES) or (type == "file" and old in ADDRESS_TYPES)
    if not reads_the_same and (source := next(sources, None)):
        value = picked_value(source[1], type)
        kept = {key: steps[0][key] for key in ("required", "default") if key in steps[0]}
        picking, found = _find(picking, link, value, name, is_new=False)
        steps = [one | kept for one in inert(found)]
    return _typed(picking, link, name, steps, type)


def rename_field(picking: Picking, link: str | None, name: str, to: str) -> Picking:
    """`key`, `where` and `expect.filled` follow."""
    page_type, to = _page_type(picking, name), to.strip()
    if to == name:
        return picking
    types = dict.fromkeys([page_type, *picking.field_types.values()])
    text = rename_entry(picking.text, keys_of(page_type, "fields", name), _checked_name(picking, to))
    if entry_value(text, ["expect", "filled", name]) is not None:
        text = rename_entry(text, ["expect", "filled", name], to)
    picking = replace(picking, text=text)
    for own in types:
        key, where = picking.get(own, "key"), picking.get(own, "where")
        if name in (key if isinstance(key, list) else [key]):
            renamed = [to if one == name else one for one in key] if isinstance(key, list) else to
            picking = picking.with_entry(own, ["key"], renamed)
        word = rf"""("[^"]*"|'[^']*')|(?<![\w.]){re.escape(name)}\b"""
        if where and (changed := re.sub(word, lambda found: found[1] or to, where)) != where:
            picking = picking.with_entry(own, ["where"], changed)
    return picking


def move_field(picking: Picking, link: str | None, name: str, place: int) -> Picking:
    """`place` counts among the fields of its own page, from 0."""
    page_type = _page_type(picking, name)
    order = [other for other, own in picking.field_types.items() if own == page_type and other != name]
    order.insert(place, name)
    return replace(picking, text=reorder_entries(picking.text, keys_of(page_type, "fields"), order))


def remove_field(picking: Picking, link: str | None, name: str) -> Picking:
    page_type = _page_type(picking, name)
    picking.steps(page_type, "fields", name)  # raises if another file has it
    is_last = list(picking.field_types) == [name] and picking.rule is None
    picking = picking.with_entry(page_type, ["fields", name], None)
    if picking.get(page_type) is None:  # the linked page's type went with its last field
        picking = picking.with_entry(START, ["pages", page_type], {})
    for key in ("each", "where", "fields") if is_last else ():
        picking = picking.with_entry(page_type, [key], None)
    return picking


def _find(
    picking: Picking, link: str | None, value: PickedValue, name: str, *, is_new: bool = True
) -> tuple[Picking, list[Steps]]:
    """The steps for a value. One outside the rows may show that a row is more than was thought."""
    reading = picking.reading(link)
    if row := reading.row_holding(value.element):
        return picking, steps_in_row(reading, row, value, name)
    if link is None and (is_new or reading.type.each):
        known = {key: own for key, own in (reading.type.fields or {}).items() if key in reading.field_names}
        known = {key: own for key, own in known.items() if key != name and _is_in_row(own[0])}
        for proposal in proposals_with(reading, known, value, name):
            if widened := _with_rows_of(picking, proposal, list(known)):
                return widened, proposal.fields[name]
    return picking, steps_in_page(reading, value, name)


def _is_in_row(selector: Selector) -> bool:
    return not selector.from_page and selector.value is None


def _with_rows_of(picking: Picking, proposal: Proposal, known: list[str]) -> Picking | None:
    """None if the rows that there are would be lost."""
    before = picking.listing
    page_type = before.type.name
    if before.type.each and inert([proposal.each or {}]) == picking.steps(page_type, "each"):
        return picking
    # A link or a helper field is found from the row as it is, and is not inferred again.
    has_helpers = len(before.field_names) < len(before.type.fields or ())
    if proposal.each is None or picking.rule or has_helpers:
        return None if before.type.each or proposal.each else picking
    olds = {name: picking.steps(page_type, "fields", name)[0] for name in known}
    picking = with_each(picking, page_type, proposal.each)
    for name, old in olds.items():
        settings = {key: old[key] for key in old if key not in FIND_KEYS}
        picking = picking.with_steps(
            page_type, ["fields", name], [one | settings for one in inert(proposal.fields[name])]
        )
    for name in known[:1]:
        was, now = ({str(value) for value in _column(one, name)} for one in (before, picking.listing))
        if len(was & now) < KEPT_SHARE * len(was):
            return None
    return picking


def _typed(picking: Picking, link: str | None, name: str, steps: list[Steps], type: str | None) -> Picking:
    page_type = picking.reading(link).type.name
    as_text = picking.with_steps(page_type, ["fields", name], unconverted(steps))
    column = [
        value
        for own in ([None] if link is None else picking.linked)
        for value in _column(as_text.reading(own), name)
    ]
    steps = converted(steps, type, column, picking.locale)
    return picking.with_steps(page_type, ["fields", name], steps, beside=_example(column))


def _column(reading: PageReading, name: str) -> list[Any]:
    return [row.context.fields.get(name) for row in reading.all_rows]


def _example(column: list[Any]) -> str:
    return next((example_comment(value) for value in column if has_value(value)), "")


def _suggested_name(picking: Picking, value: PickedValue, type: str | None) -> str:
    hint = {"link": "url", "image": "image", "file": "file"}.get(type or "") or _column_title(value.element)
    hint = hint or ("title" if value.element.closest("h1, h2, h3, h4") else part_name(value.element))
    return field_name(hint, picking.field_types)


def _column_title(element: Element) -> str | None:
    cell = element.closest("td, th")
    row, table = element.closest("tr"), element.closest("table")
    if cell is None or row is None or table is None or len(header := header_of(table)) != len(cells_of(row)):
        return None
    return dict(zip(cells_of(row), header, strict=True)).get(cell)


def _checked_name(picking: Picking, name: str) -> str:
    name = name.strip()
    if name in picking.field_types:
        raise InferenceError(f'There is already a field "{name}". Choose another name.')
    if not name or name.startswith("_") or name == "source_url" or "{" in name or len(name) > MAX_NAME:
        raise InferenceError(
            f'A field cannot be named "{name[:MAX_NAME]}". Use a word or two, such as "price".'
        )
    return name


def _page_type(picking: Picking, name: str) -> str:
    if name not in picking.field_types:
        raise InferenceError(f'There is no field "{name[:MAX_NAME]}".')
    return picking.field_types[name]
