"""A page's rows become records: fields, then `where`, `required` and `max_results`, then merging.

Every row is kept or counted under a reason, so that a run cannot lose rows and look complete.
"""

from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

from collector.extract.compiled import CompiledPageType
from collector.extract.context import RowContext
from collector.extract.downloads import take_downloads
from collector.extract.formats.parsers import Lines
from collector.extract.links.rules import LinkCollector, find_requests
from collector.extract.merging import without
from collector.extract.page import Page
from collector.extract.selectors.items import as_data, has_value
from collector.extract.selectors.tables import TableRow
from collector.model import Failure, HeldRow, Link, Record
from collector.text import counted
from collector.urls import digest, identity_in_chain

SOURCE_URL = "source_url"


class ParsedRow(NamedTuple):
    item: Any
    context: RowContext


def read_rows(page: Page, compiled: CompiledPageType, first: int = 0) -> list[ParsedRow]:
    """Every row with its fields, before any is dropped. `first` counts the rows of earlier batches."""
    root = page.root
    own_rows = root if isinstance(root, Lines) else [root]
    items = compiled.each.items(root, RowContext(page)) if compiled.each else own_rows
    rows = []
    for ordinal, item in enumerate(items, first):
        if item is None and (compiled.each or isinstance(root, Lines)):
            page.result.skipped["null_row"] += 1
            continue
        context = RowContext(page)
        context.ordinal = ordinal
        if compiled.fields:
            compiled.fields.read(item, context)
        elif page.type.whole_rows:
            context.fields = _whole_row(item, page)
        rows.append(ParsedRow(item, context))
    if rows and page.type.whole_rows and not first:
        _check_key(rows, page)
        for name in compiled.template_names:  # an API leaves out the keys that have no value
            if any(name in row.context.fields for row in rows):
                page.names.setdefault(name, None)
    return rows


def _check_key(rows: list[ParsedRow], page: Page) -> None:
    """Only the data can tell that a key of whole rows is misspelled, which would let repeats through."""
    for name in page.type.key:
        is_added = name == SOURCE_URL or name in page.visit.carried
        if not is_added and not any(name in row.context.fields for row in rows):
            message = (
                f'No row of a page has the key "{name}", so none was dropped as a repeat. Check its spelling.'
            )
            page.warn(message, f"The columns: {', '.join(rows[0].context.fields)}")


class RowFilter:
    """Passes rows, in one batch or many. `report` counts the others, and fails the page for `required`."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._rows = self._wanted = self._complete = 0
        self._missing: dict[str, None] = {}

    def keep(self, rows: list[ParsedRow]) -> list[ParsedRow]:
        where, room = self._page.type.where, max(0, self._page.type.max_results - self._complete)
        wanted = rows if where is None else [row for row in rows if row.context.render(where)]
        complete = [row for row in wanted if not row.context.missing]
        if len(complete) < len(wanted):
            self._missing.update(dict.fromkeys(name for row in wanted for name in row.context.missing))
        self._rows += len(rows)
        self._wanted += len(wanted)
        self._complete += len(complete)
        return complete[:room]

    def report(self) -> None:
        page, limit = self._page, self._page.type.max_results
        if self._complete == self._rows <= limit:
            return
        lacking, cut = self._wanted - self._complete, max(0, self._complete - limit)
        page.result.skipped += Counter(where=self._rows - self._wanted, required=lacking, max_results=cut)
        if lacking:
            listed = ", ".join(f'"{name}"' for name in self._missing)
            error = (
                f"Dropped {lacking:,} of {counted(self._wanted, 'row')} "
                f"for lack of the required field{'s' if len(self._missing) > 1 else ''} {listed}."
            )
            page.result.failure = Failure("required", error, page.response.status)
        if cut:
            message = f"A page had more rows than its max_results of {limit:,}, so it was cut."
            page.warn(f"{message} Raise that to keep them.", page.response.url)


def keep_rows(rows: list[ParsedRow], page: Page) -> list[ParsedRow]:
    row_filter = RowFilter(page)
    kept = row_filter.keep(rows)
    row_filter.report()
    return kept


def build_record(row: ParsedRow, compiled: CompiledPageType, collector: LinkCollector) -> Record | HeldRow:
    """The row as it is written, or as it waits for its downloads and the pages that it is merged into."""
    page = row.context.page
    values = _merged(page.visit.carried, row.context.fields)
    files: list[Link] = []
    if compiled.downloads:
        values = take_downloads(values, files)
    if compiled.holder is None:
        record = without(values, compiled.helpers)
        return HeldRow(record, page.type.dataset, tuple(files)) if files else record
    found = find_requests(compiled.merging, row.item, row.context)
    lineage = digest(
        page.cache.memoize("lineage", lambda: _page_lineage(page)), str(row.context.ordinal)
    ).hex()
    return compiled.holder.hold(values, files + collector.links(found, values, lineage))


def _merged(carried: Record, own: Record) -> Record:
    if not carried:
        return own
    return carried | {name: value for name, value in own.items() if has_value(value) or name not in carried}


def _page_lineage(page: Page) -> str:
    """The same for every spelling of a page, and for every URL that redirects to it."""
    request = replace(page.visit.request, url=page.response.url)
    kind = page.visit.page_type if page.member is None else f"{page.visit.page_type} {page.member}"
    return f"{page.visit.lineage} {kind} {identity_in_chain(request, page.visit.chain).hex()}"


def _whole_row(item: Any, page: Page) -> Record:
    if isinstance(item, TableRow) and item.header.is_ambiguous and page.cache.count(item.header) == 1:
        message = (
            "A table has no <th>, so its first row was taken for the header. If it is data, use `each: tr`."
        )
        page.warn(message, ", ".join(item.header.names))
    data = as_data(item)
    if not isinstance(data, dict):
        return {"value": data}
    if SOURCE_URL not in data:
        return data
    other = f"{SOURCE_URL}_2"
    page.warn(f"A row's own {SOURCE_URL} was renamed {other}: every record ends with its page's URL.")
    return {other if name == SOURCE_URL else name: value for name, value in data.items()}
