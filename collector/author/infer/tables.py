"""Rows of a table that has a header: `each: {table: ...}`, with fields by column name."""

from collections.abc import Sequence

from turbohtml import Element

from collector.author.infer.cuts import cut_steps
from collector.author.infer.examples import Example, as_text
from collector.author.infer.fields import Sample, field_for
from collector.author.infer.kin import cells_of
from collector.author.infer.layouts import Layout
from collector.author.infer.names import resembles
from collector.author.infer.proposal import Proposal, Steps
from collector.author.infer.row_selectors import row_selector
from collector.author.infer.scene import Scene
from collector.author.infer.sightings import Sighting
from collector.extract.html import text_of
from collector.extract.trees import elements
from collector.model import Record

SAMPLE = 120


def table_proposal(scene: Scene, layout: Layout, examples: Sequence[Example]) -> Proposal | None:
    table = layout.head.closest("table")
    if layout.head.tag != "tr" or table is None or layout.run or not _has_header(table):
        return None
    tables = list(dict.fromkeys(elements(row.closest("table") or table for row in layout.rows)))
    each = {"table": row_selector(scene.document, table, tables)}
    records = scene.page.records(Proposal("html", each, {}))
    spanned = any(one.select_one("td[rowspan], tbody th[rowspan]") for one in tables)
    if len(records) != len(layout.rows) and not (spanned or _are_all_rows(tables, layout, len(records))):
        return None
    texts = {text_of(cell) for cell in cells_of(layout.head)} - {""}
    own = next((record for record in records if texts <= set(record.values())), {})
    fields = {}
    for example in examples:
        sighting = layout.inside.get(example) or layout.above[example]
        steps = _column(scene, layout, example, sighting, own, records[:: len(records) // SAMPLE + 1])
        if steps is None:
            return None
        fields[example.name] = steps
    return Proposal("html", each, fields)


def _has_header(table: Element) -> bool:
    first = [cells_of(row) for row in table.select("tr")[:3]]
    return bool(table.select_one("thead")) or any(
        len(row) > 1 and {cell.tag for cell in row} == {"th"} for row in first
    )


def _are_all_rows(tables: list[Element], layout: Layout, count: int) -> bool:
    """Whether the rows that were not recognised are merely short, or have a cell across some columns."""
    known = set(layout.rows)
    others = [row for table in tables for row in table.select("tbody > tr:has(td)") if row not in known]
    width = len(cells_of(layout.head))
    ragged = [
        row for row in others if 1 < len(cells_of(row)) != width and not cells_of(row)[0].attr("colspan")
    ]
    return count == len(known) + len(ragged)


def _column(
    scene: Scene, layout: Layout, example: Example, sighting: Sighting, own: Record, records: list[Record]
) -> list[Steps] | None:
    cells = cells_of(layout.head)
    cell = next((one for one in cells if one == sighting.element or one in sighting.element.ancestors), None)
    text = text_of(cell or sighting.element)
    names = [name for name, value in own.items() if as_text(value) == text]
    if not names or (cell is None and sighting.attribute):
        return None
    twins = [other for other in cells if text_of(other) == text]
    name = names[twins.index(cell)] if cell and len(twins) == len(names) else names[0]
    name = next((one for one in names if resembles(example.name, one) and not sighting.attribute), name)
    if cell is None or (
        sighting.attribute is None and text_of(sighting.element) == text and "..." not in text
    ):
        steps = cut_steps(example, text, [as_text(record.get(name)) for record in records])
        if cell is None or (steps is not None and "regex" not in steps and not cell.select_one("[title]")):
            return None if steps is None else [{"column": name, **steps}]
    place = cells.index(cell)
    rows = layout.rows[:: len(layout.rows) // SAMPLE + 1]
    column = [others[place] for row in rows if len(others := cells_of(row)) == len(cells)]
    alternatives = field_for(
        Sample(scene.page, None, cell, column or [cell], labelled=False), example, sighting
    )
    return alternatives and [
        {"column": name, **{key: value for key, value in steps.items() if value != ""}}
        for steps in alternatives
    ]
