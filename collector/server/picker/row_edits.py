"""Bringing rows in and leaving them out. One row stands for its kind, as in `new`."""

import json
import re
from dataclasses import replace
from keyword import iskeyword

from turbohtml import Element

from collector.extract.formats.html import select_elements
from collector.extract.rows import ParsedRow
from collector.extract.selectors.items import has_value
from collector.infer.corrections.given import Corrections
from collector.infer.corrections.rows import corrected
from collector.infer.element_paths import path_of
from collector.infer.errors import InferenceError
from collector.infer.proposal import Steps
from collector.infer.rows.layout import Layout
from collector.infer.rows.matcher import RowMatcher
from collector.infer.rows.selectors import row_selector
from collector.infer.simple_selectors import quoted
from collector.server.picker.picking import Picking, inert
from collector.server.picker.reading import PageReading
from collector.text import counted

ROWS_COMMENT = "Each match is a row. The page had {}."
WRITTEN_COUNT = re.compile(ROWS_COMMENT.format(r"[\d,]+ rows?"))
HELPER = "_not"
EVERY_ROW = "{{ 1 == 1 }}"
FILLED_SHARE = 0.6  # fewer rows with a value mean a bad selector, which should stay in sight


def with_each(picking: Picking, page_type: str, each: Steps | None) -> Picking:
    if each is None:
        return picking
    return picking.with_steps(page_type, ["each"], inert([each]), above=ROWS_COMMENT.format("0 rows"))


def with_row_count(picking: Picking) -> Picking:
    comment = ROWS_COMMENT.format(counted(len(picking.listing.rows), "row"))
    text = WRITTEN_COUNT.sub(comment, picking.text, count=1)
    return picking if text == picking.text else replace(picking, text=text)


def include_row(picking: Picking, link: str | None, element: int) -> Picking:
    reading = picking.reading(link)
    page_type, picked = reading.type.name, reading.element(element)
    if row := reading.row_holding(picked):
        return _without_condition(picking, reading, row)
    layout, each = layout_of(reading), picking.steps(page_type, "each")[0] if reading.type.each else {}
    if "table" in each and (table := picked.closest("table")):
        tables = [*select_elements(reading.document, each["table"]), table]
        if table not in tables[:-1]:
            return with_each(
                picking, page_type, each | {"table": row_selector(reading.document, table, tables)}
            )
    fixed = (
        layout and "css" in each and corrected(reading.parsed, layout, Corrections(include=[path_of(picked)]))
    )
    if not layout or not fixed:
        raise InferenceError(
            "That cannot be a row of this list. Click a value inside the row that is missing."
        )
    added = [row for row in fixed.layout.rows if row not in layout.rows]
    whole = row_selector(reading.document, layout.head, fixed.layout.rows, layout.probes)
    if added and set(select_elements(reading.document, whole)) != set(fixed.layout.rows):
        whole = f"{each['css']}, {row_selector(reading.document, added[0], added)}"
    return with_each(picking, page_type, each | {"css": whole})


def exclude_row(picking: Picking, link: str | None, element: int) -> Picking:
    reading = picking.reading(link)
    page_type, row = reading.type.name, reading.row_holding(reading.element(element))
    layout = row and layout_of(reading, without=row)
    if row is None or layout is None:
        raise InferenceError("That is not one of several rows, so it cannot be left out.")
    each, unwanted = picking.steps(page_type, "each")[0], reading.members(row)[0]
    fixed = "css" in each and corrected(reading.parsed, layout, Corrections(exclude=[path_of(unwanted)]))
    if fixed:
        rows, texts = fixed.layout.rows, fixed.layout.unwanted
        own = f":is({each['css']})" if "," in each["css"] else each["css"]
        candidates = [row_selector(reading.document, layout.head, rows, layout.probes, texts)]
        for css in [*candidates, *(f"{own}:not(:contains({quoted(text)}))" for text in texts)]:
            if set(select_elements(reading.document, css)) == set(rows):
                return with_each(picking, page_type, each | {"css": css})
    return _with_condition(picking, reading, row)


def layout_of(reading: PageReading, without: ParsedRow | None = None) -> Layout | None:
    """The rows as inference sees them. Its head is a row of the commonest markup, other than `without`."""
    heads = [(row, members[0]) for row in reading.all_rows if (members := reading.members(row))]
    others = [pair for pair in heads if pair[0] is not without]
    if not others:
        return None
    classes = [head.attr("class") for _, head in others[:200]]
    row, head = others[classes.index(max(classes, key=classes.count))]
    sources = (one for own in (reading.type.fields or {}).values() for one in reading.sources(own, row)[:1])
    parts: list[Element] = [one for one in sources if head in (one, *one.ancestors)]
    probes = RowMatcher(head, parts or [head], reading.parsed.regions).probes
    return Layout(head, {}, {}, {}, rows=[head for _, head in heads], probes=probes)


def _with_condition(picking: Picking, reading: PageReading, row: ParsedRow) -> Picking:
    """Leave a row out by the value that the fewest others share. A helper field holds it."""
    page_type, values = reading.type.name, row.context.fields
    names = [name for name in reading.field_names if has_value(values[name])]
    if not names:
        raise InferenceError(
            "Nothing tells this row from the others. Pick one of its values as a field first."
        )
    name = min(names, key=lambda name: sum(one.context.fields[name] == values[name] for one in reading.rows))
    helper = next(f"{HELPER}{n}" for n in range(1, len(values) + 2) if f"{HELPER}{n}" not in values)
    test = f"not ({helper} in {json.dumps([values[name]], ensure_ascii=False)})"
    if where := picking.get(page_type, "where"):
        earlier = where.strip().removeprefix("{{").removesuffix("}}").strip()
        test = f"{earlier} and {test}" if earlier.startswith(f"not ({HELPER}") else f"({earlier}) and {test}"
    steps = [
        {key: one[key] for key in one if key != "required"}
        for one in picking.steps(page_type, "fields", name)
    ]
    picking = picking.with_steps(page_type, ["fields", helper], steps)
    return picking.with_entry(page_type, ["where"], f"{{{{ {test} }}}}")


def _without_condition(picking: Picking, reading: PageReading, row: ParsedRow) -> Picking:
    page_type = reading.type.name
    if any(row is kept for kept in reading.rows):
        return picking
    where = picking.get(page_type, "where") or ""
    if where == _has_a_value(picking):
        return picking.with_entry(page_type, ["where"], None)
    for helper, value in row.context.fields.items():
        test = f"not ({helper} in {json.dumps([value], ensure_ascii=False)})"
        if helper.startswith(HELPER) and test in where:
            rest = where.replace(f" and {test}", "").replace(f"{test} and ", "")
            picking = picking.with_entry(page_type, ["where"], None if test in rest else rest)
            return picking.with_entry(page_type, ["fields", helper], None)
    raise InferenceError("The spider's `where` or `required` leaves this row out. Change that in its text.")


def keeping_empty_rows(picking: Picking) -> Picking:
    """Set aside the `where` that drops empty rows, which names every field, while the fields change."""
    page_type = picking.first.visit.page_type
    where = picking.get(page_type, "where")
    is_own = where and where == _has_a_value(picking)
    return picking.with_entry(page_type, ["where"], EVERY_ROW) if is_own else picking


def dropping_empty_rows(picking: Picking, *, may_begin: bool) -> Picking:
    """Put that `where` back. With `may_begin`, add one if a few rows are empty."""
    listing, test = picking.listing, _has_a_value(picking)
    filled = [row for row in listing.rows if any(map(has_value, row.context.fields.values()))]
    has_few = len(listing.rows) * FILLED_SHARE < len(filled) < len(listing.rows)
    begins = may_begin and has_few and not listing.type.where and picking.rule is None
    if begins or picking.get(listing.type.name, "where") == EVERY_ROW:
        return picking.with_entry(listing.type.name, ["where"], test)
    return picking


def _has_a_value(picking: Picking) -> str | None:
    fields = picking.spider.pages[picking.first.visit.page_type].fields or {}
    if not fields or not all(name.isidentifier() and not iskeyword(name) for name in fields):
        return None
    tests = (f"{name} is number" if own[0].type == "number" else name for name, own in fields.items())
    return f"{{{{ {' or '.join(tests)} }}}}"
