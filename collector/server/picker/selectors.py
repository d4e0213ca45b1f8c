"""Finds the selector for a picked value: within the rows that there are, or by inferring the rows anew."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from turbohtml import Element

from collector.extract.formats.trees import elements
from collector.extract.rows import ParsedRow
from collector.extract.selectors.tables import TableRow
from collector.infer.errors import InferenceError
from collector.infer.examples import Example
from collector.infer.fields.builder import RowSample, field_for
from collector.infer.proposal import Proposal, Steps
from collector.infer.propose import propose
from collector.infer.rows.lists import SAMPLE
from collector.server.picker.reading import PageReading, row_element
from collector.server.picker.values import PickedValue
from collector.spider.definition import Selectors

NO_SELECTOR = "That value cannot be told from the rest of its row. Click a part of it, or what is around it."


def steps_in_row(reading: PageReading, row: ParsedRow, value: PickedValue, name: str) -> list[Steps]:
    example, top = value.example(reading.parsed, name), row_element(row)
    inside = [top, *top.iter_elements()] if top else []
    element = next((one for one in reversed(inside) if reading.original(one) == value.element), None)
    if top is None or element is None:
        raise InferenceError(NO_SELECTOR)
    others = reading.all_rows[:: len(reading.all_rows) // SAMPLE + 1]
    column: Steps = {}
    if isinstance(row.item, TableRow):
        around = [element, *element.ancestors]
        column = next(({"column": key} for key, cell in row.item.items() if cell in around), {})
    if column:
        cells = [cell for other in others if (cell := other.item.get(column["column"]))]
        own = row.item[column["column"]]
        sample = RowSample(reading.source, None, own, cells or [own], labelled=False)
    else:
        each = reading.type.each[0]
        written = {key: source for key in ("css", "until") if (source := getattr(each, key))}
        rows = list(filter(None, map(row_element, others)))
        sample = RowSample(reading.source, written, top, rows, labelled=bool(written))
    found = field_for(sample, example, value.match(element))
    if not found:
        raise InferenceError(NO_SELECTOR)
    return [column | {key: one[key] for key in one if one[key] != "" or not column} for one in found]


def steps_in_page(reading: PageReading, value: PickedValue, name: str) -> list[Steps]:
    root = reading.elements[0]
    sample = RowSample(reading.source, None, root, [root])
    found = field_for(sample, value.example(reading.parsed, name), value.match(value.element))
    if not found:
        raise InferenceError(NO_SELECTOR)
    return [{"from": "page", **steps} for steps in found] if reading.type.each else found


def proposals_with(
    reading: PageReading, known: Mapping[str, Selectors], value: PickedValue, name: str
) -> Iterator[Proposal]:
    """Rows that have the value and the `known` fields, which a row beside the value gives examples of."""
    picked = value.example(reading.parsed, name)
    for row in _nearest_rows(reading, value.element):
        examples = examples_in(reading, row, known)
        if len(examples) == len(known):
            with suppress(InferenceError):
                yield propose(reading.source, [*examples, picked])[0]


def examples_in(reading: PageReading, row: ParsedRow, fields: Mapping[str, Selectors]) -> list[Example]:
    examples = []
    for name, selectors in fields.items():
        for element in reading.sources(selectors, row)[:1]:
            attribute = next((one.attr for one in selectors if one.attr and element.attr(one.attr)), None)
            with suppress(InferenceError):  # it is empty in this row
                examples.append(PickedValue(element, attribute).example(reading.parsed, name))
    return examples


def _nearest_rows(reading: PageReading, element: Element) -> list[ParsedRow]:
    """The row before the element and the one after it. First the one that shares more of its ancestors."""
    if not reading.type.each:
        return reading.all_rows
    heads = [(row, members[0]) for row in reading.all_rows if (members := reading.members(row))]
    place = sum(reading.parsed.precedes(head, element) for _, head in heads)
    around = set(elements([element, *element.ancestors]))
    near = heads[max(place - 1, 0) : place + 1]
    return [row for row, _ in sorted(near, key=lambda pair: -len(around.intersection(pair[1].ancestors)))]
