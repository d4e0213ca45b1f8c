"""Rows of a table that has a header: `each: {table: ...}`, with fields by column name."""

from collections.abc import Sequence

from turbohtml import Element

from collector.extract.formats.html import text_of
from collector.infer.examples import Example, as_text, fold
from collector.infer.fields.builder import RowSample, field_for
from collector.infer.fields.cleaning import cleaning_steps
from collector.infer.fields.names import resembles
from collector.infer.parsed_page import ParsedPage
from collector.infer.proposal import Proposal, Steps
from collector.infer.rows.cells import cells_of, header_of
from collector.infer.rows.layout import Layout
from collector.infer.rows.selectors import row_selector
from collector.infer.value_matches import ValueMatch
from collector.model import Record

SAMPLE = 120


def table_proposal(parsed: ParsedPage, layout: Layout, examples: Sequence[Example]) -> Proposal | None:
    table = layout.head.closest("table")
    if layout.head.tag != "tr" or table is None or layout.group:
        return None
    tables = list(dict.fromkeys(row.closest("table") or table for row in layout.rows))
    headers = {_header_row(one, layout, examples) for one in tables}
    if None in headers:
        return None
    each = {"table": row_selector(parsed.document, table, tables)}
    records = parsed.page.records(Proposal("html", each, {}))
    rows = set(layout.rows) - headers
    if len(records) not in (len(rows), len(rows) + _count_ragged(tables, rows, len(cells_of(layout.head)))):
        return None
    texts = {text_of(cell) for cell in cells_of(layout.head)} - {""}
    own = next((record for record in records if texts <= set(record.values())), {})
    fields = {}
    for example in examples:
        match = layout.inside.get(example) or layout.above.get(example)
        steps = match and _column(parsed, layout, example, match, own, records[:: len(records) // SAMPLE + 1])
        if not steps:
            return None
        fields[example.name] = steps
    columns = {steps[0]["column"] for steps in fields.values()}
    is_everywhere = len(set(map(header_of, tables))) == 1 or all(
        columns <= set(header_of(one)) for one in tables
    )
    return Proposal("html", each, fields) if is_everywhere else None


def _header_row(table: Element, layout: Layout, examples: Sequence[Example]) -> Element | None:
    """The first row of several cells, if it is not one of the list's, or if it names the examples."""
    first = table.select_one("tr:has(> * + *)")
    if first is None or first == layout.head:
        return None
    names = {fold(example.name) for example in examples}
    named = any(fold(cell.text) in names for cell in cells_of(first))
    return first if named or first not in layout.rows else None


def _count_ragged(tables: list[Element], rows: set[Element], width: int) -> int:
    """Count the rows that were skipped only for being short, or for a cell that spans columns."""
    others = (
        cells_of(row) for table in tables for row in table.select("tbody > tr:has(td)") if row not in rows
    )
    uneven = (cells for cells in others if len(cells) != width and not cells[0].attr("colspan"))
    return sum(sum(bool(cell.text.strip()) for cell in cells) > 1 for cells in uneven)


def _column(
    parsed: ParsedPage,
    layout: Layout,
    example: Example,
    match: ValueMatch,
    own: Record,
    records: list[Record],
) -> list[Steps] | None:
    cells = cells_of(layout.head)
    cell = next((one for one in cells if one == match.element or one in match.element.ancestors), None)
    text = text_of(cell or match.element)
    names = [name for name, value in own.items() if as_text(value) == text]
    if not names or (cell is None and match.attribute):
        return None
    identical = [other for other in cells if text_of(other) == text]
    name = names[identical.index(cell)] if cell and len(identical) == len(names) else names[0]
    name = next((one for one in names if resembles(example.name, one) and not match.attribute), name)
    if cell is None:
        steps = cleaning_steps(example, text, [as_text(record.get(name)) for record in records])
        return None if steps is None else [{"column": name, **steps}]
    place = cells.index(cell)
    rows = layout.rows[:: len(layout.rows) // SAMPLE + 1]
    column = [others[place] for row in rows if len(others := cells_of(row)) == len(cells)]
    sample = RowSample(parsed.page, None, cell, column or [cell], labelled=False)
    alternatives = field_for(sample, example, match)
    return alternatives and [
        {"column": name, **{key: value for key, value in steps.items() if value != ""}}
        for steps in alternatives
    ]
