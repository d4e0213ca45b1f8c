"""Narrower forms of a replacement for `each`, without the rows that the old one would not have found."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from turbohtml import Element

from collector.extract.formats.html import select_elements
from collector.infer.rows.selectors import row_selector
from collector.model import Record
from collector.spider.definition import Selectors

FITS_ONLY_TODAY = re.compile(r":nth|:contains|:first|:last|,")


def with_field(each: str, field: Selectors) -> Iterator[str]:
    """Only the rows that have a field, and so no headings."""
    css = field[0].css
    if css and len(field) == 1 and "::" not in css and "," not in each:
        yield f"{each}:has({css})"


def without_other_lists(
    document: Any, rows: Sequence[Element], matched: Sequence[Record | None]
) -> Iterator[str]:
    """Only the lists that hold known records, if the markup tells them from the others."""
    lists: dict[object, list[Element]] = defaultdict(list)
    for row in rows:
        lists[row.parent].append(row)
    known = {row for row, record in zip(rows, matched, strict=False) if record}
    others = {row for some in lists.values() if len(some) > 1 and known.isdisjoint(some) for row in some}
    wanted = [row for row in rows if row not in others]
    if others and known:
        css = row_selector(document, wanted[0], wanted)
        if not FITS_ONLY_TODAY.search(css) and set(wanted) <= set(select_elements(document, css)):
            yield css
