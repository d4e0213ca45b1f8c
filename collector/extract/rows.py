"""A page's rows become records: fields, then `where`, `required` and `max_results`, then merging."""

from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

from collector.extract.compiled import CompiledPageType
from collector.extract.context import RowContext
from collector.extract.formats.registry import Lines
from collector.extract.links import LinkCollector
from collector.extract.merging import without
from collector.extract.page import Page
from collector.extract.selectors.items import as_data, has_value
from collector.extract.selectors.tables import TableRow
from collector.model import ExtractResult, Failure, HeldRow, Record
from collector.text import counted
from collector.urls import digest, identity

SOURCE_URL = "source_url"


class ReadRow(NamedTuple):
    item: Any
    scope: RowContext
    ordinal: int


def read_rows(page: Page, plan: CompiledPageType, extracted: ExtractResult) -> list[ReadRow]:
    """Every row with its fields, before any is dropped."""
    root = page.root
    own_rows = root if isinstance(root, Lines) else [root]
    items = plan.each.items(root, RowContext(page)) if plan.each else own_rows
    rows = []
    for ordinal, item in enumerate(items):
        if item is None and (plan.each or isinstance(root, Lines)):
            extracted.skipped["null_row"] += 1
            continue
        scope = RowContext(page)
        if plan.fields:
            plan.fields.read(item, scope)
        elif page.type.whole_rows:
            scope.fields = _whole(item, page)
        rows.append(ReadRow(item, scope, ordinal))
    if rows and page.type.whole_rows:
        _check_key(rows, page)
        for name in plan.template_names:  # an API leaves out the keys that have no value
            if any(name in row.scope.fields for row in rows):
                page.names.setdefault(name, None)
    return rows


def _check_key(rows: list[ReadRow], page: Page) -> None:
    """Only the data can tell that a key of whole rows is misspelled, which would let repeats through."""
    for name in page.type.key:
        if (
            name != SOURCE_URL
            and name not in page.visit.carried
            and not any(name in row.scope.fields for row in rows)
        ):
            message = (
                f'No row of a page has the key "{name}", so none was dropped as a repeat. Check its spelling.'
            )
            page.warn(message, f"The columns: {', '.join(rows[0].scope.fields)}")


def keep_rows(rows: list[ReadRow], page: Page, extracted: ExtractResult) -> list[ReadRow]:
    """The rows that pass. Those that do not are counted, and a missing required field fails the page."""
    where, limit = page.type.where, page.type.max_results
    wanted = rows if where is None else [row for row in rows if row.scope.render(where)]
    whole = [row for row in wanted if not row.scope.lacking]
    if len(whole) == len(rows) <= limit:
        return rows
    kept = whole[:limit]
    dropped = {"where": len(rows) - len(wanted), "required": len(wanted) - len(whole)}
    extracted.skipped += Counter({**dropped, "max_results": len(whole) - len(kept)})
    if dropped["required"]:
        names = dict.fromkeys(name for row in wanted for name in row.scope.lacking)
        listed = ", ".join(f'"{name}"' for name in names)
        error = (
            f"Dropped {dropped['required']:,} of {counted(len(wanted), 'row')} "
            f"for lack of the required field{'s' if len(names) > 1 else ''} {listed}."
        )
        extracted.failure = Failure("required", error, page.response.status)
    if len(kept) < len(whole):
        page.warn(
            f"A page had more rows than its max_results of {limit:,}, so it was cut.", page.response.url
        )
    return kept


def record_of(
    row: ReadRow, plan: CompiledPageType, linker: LinkCollector, extracted: ExtractResult
) -> Record | HeldRow:
    """The row as it is written, or as it waits for the pages that it is merged into."""
    page = row.scope.page
    values = _merged(page.visit.carried, row.scope.fields)
    if plan.holder is None:
        return without(values, plan.helpers)
    leads = [lead for follower in plan.merging for lead in follower.leads(row.item, row.scope, extracted)]
    lineage = digest(page.memo.once("lineage", lambda: _page_lineage(page)), str(row.ordinal)).hex()
    return plan.holder.hold(values, linker.links(leads, values, lineage))


def _merged(carried: Record, own: Record) -> Record:
    if not carried:
        return own
    return carried | {name: value for name, value in own.items() if has_value(value) or name not in carried}


def _page_lineage(page: Page) -> str:
    """The same for every spelling of a page, and for every URL that redirects to it."""
    visit = page.visit
    return (
        f"{visit.lineage} {visit.page_type} {identity(replace(visit.request, url=page.response.url)).hex()}"
    )


def _whole(item: Any, page: Page) -> Record:
    if isinstance(item, TableRow) and item.header.is_unsure and page.memo.count(item.header) == 1:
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
