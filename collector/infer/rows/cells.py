"""The cells and the header of a table."""

import re
from collections.abc import Sequence
from itertools import islice

from turbohtml import Element

from collector.extract.formats.html import text_of
from collector.extract.formats.trees import elements
from collector.infer.fields.cleaning import kind_of


def cells_of(row: Element) -> list[Element]:
    return [cell for cell in elements(row) if cell.tag in ("td", "th")]


def are_cards(cells: list[Element]) -> bool:
    """Whether these are cells of a layout table, each one a record with several parts."""
    outlines = {tuple(part.tag for part in elements(cell)) for cell in cells if cell.text.strip()}
    return len(outlines) == 1 and len(outlines.pop()) > 1


def _are_bold(cells: Sequence[Element]) -> bool:
    return all(cell.select_one("b, strong") for cell in cells)


def header_of(table: Element) -> tuple[str, ...]:
    """The texts of the first row, if it is marked as a header, or is words above figures."""
    first = table.select_one("tr")
    cells = cells_of(first) if first else []
    if first is None or len(cells) < 2:
        return ()
    texts = tuple(map(text_of, cells))
    marked = first.closest("thead") or all(cell.tag == "th" or not cell.text.strip() for cell in cells)
    below = [cells_of(row) for row in islice(elements(first.next_siblings), 5)]
    columns = list(zip(*(row for row in below if len(row) == len(cells)), strict=True))
    bold = _are_bold(cells) and not all(map(_are_bold, columns))
    words = all(text and len(text) < 30 and not re.search(r"\d", text) for text in texts)
    kinds = ({kind_of(cell.text.strip()) for cell in column} for column in columns if len(column) > 1)
    figures = {"figures"} in kinds
    return texts if marked or bold or (words and figures and not first.select_one("th, a")) else ()
