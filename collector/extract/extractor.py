"""A response becomes rows, links and the next page, or a failure.

`extract` does no I/O and reads no clock, so a page that is read again after a kill gives the same result.
Nothing that a page holds makes it raise: one bad page must cost that page, and not the run.
"""

from http import HTTPStatus
from typing import Any

from collector.extract.compiled import CompiledPageType, compile_page_type
from collector.extract.conditions import rejection_reason, retry_reason
from collector.extract.context import RowContext
from collector.extract.errors import ExtractionError, FormatError, TooLargeError
from collector.extract.formats.parsers import is_binary
from collector.extract.links import FoundRequest, LinkCollector, find_requests
from collector.extract.page import Page
from collector.extract.rows import ParsedRow, build_record, keep_rows, read_rows
from collector.extract.selector_log import SelectorLog
from collector.extract.selectors.items import as_string, has_value
from collector.model import ExtractResult, Failure, FailureKind, Response, RunTimes, Visit
from collector.spider.definition import Spider
from collector.spider.templates.template import TemplateError
from collector.text import printable, shorten
from collector.urls import identity


def extract(
    spider: Spider, visit: Visit, response: Response, run: RunTimes, *, misses: SelectorLog | None = None
) -> ExtractResult:
    """Read a final response of any status. `misses` records what each selector found."""
    page = Page(spider, visit, response, run, misses)
    compiled = compile_page_type(spider, visit.page_type)
    try:
        extracted = _check_status(page, compiled) or _read(page, compiled)
    except ExtractionError as error:
        return _failed(
            page, "too_large" if isinstance(error, TooLargeError) else "parse", _explain(error, page)
        )
    except (RecursionError, TemplateError):  # the second comes from turning a value into text
        return _failed(page, "parse", "Its data is too large, or nested too deeply, to be read.")
    extracted.dataset = page.type.dataset
    extracted.warnings = page.warnings
    return extracted


def _check_status(page: Page, compiled: CompiledPageType) -> ExtractResult | None:
    """The result, if it is known without reading the page's rows."""
    status, chain, paginator = page.response.status, page.visit.chain, compiled.paginator
    is_first = chain is None or chain.position == 1
    if compiled.retry_if and (reason := retry_reason(page, compiled.retry_if)):
        extracted = _failed(page, "rejected", reason)
        extracted.retry = True
        return extracted
    if status == 404 and paginator and paginator.counts and not is_first:
        return ExtractResult(chain_end="not_found")
    if status in page.type.allow_status:
        return ExtractResult(chain_end="allow_status" if paginator else None)
    if not 200 <= status < 300:
        return _failed(page, "http_status", f"The server answered {_status_line(status)}.")
    if not page.type.reads_body:
        if page.type.each:
            page.warn("Rows make no records, since their page type has no `fields`. Add them.")
        elif not page.type.format.is_html and not page.spider.processors:
            page.warn("Pages make no records, since their type has no `each` or `fields`. Add either.")
        return ExtractResult()
    if status in (204, 205):
        empty = page.type.has_rows and is_first
        return ExtractResult(empty=empty, chain_end="empty_page" if paginator else None)
    return None


def _read(page: Page, compiled: CompiledPageType) -> ExtractResult:
    if compiled.needs_document and not _parse(page):
        return ExtractResult(chain_end="no_next" if compiled.paginator else None)
    if compiled.fail_if and (reason := rejection_reason(compiled.fail_if, page.root, page)):
        return _failed(page, "rejected", reason)
    uses_rows = page.type.has_rows or compiled.merging or compiled.per_record or compiled.each
    rows = read_rows(page, compiled) if uses_rows else []
    kept = keep_rows(rows, page)
    # Where the page is one row, its rules and pagination can use that row's fields.
    context = rows[0].context if len(rows) == 1 and not compiled.each else RowContext(page)
    found = find_requests(compiled.per_page, page.root, context)
    if row_rules := compiled.per_record if page.type.has_rows else compiled.per_record + compiled.merging:
        found += [one for row in kept for one in find_requests(row_rules, row.item, row.context)]
    collector = LinkCollector(page)
    if page.type.has_rows:
        page.result.rows = [build_record(row, compiled, collector) for row in kept]
        page.result.empty = not rows
    if found:
        page.result.links = collector.links(found, page.visit.carried, page.visit.lineage)
    if paginator := compiled.paginator:
        content = _content(page, compiled, rows, found) if paginator.compares_pages else None
        paginator.advance(context, content)
    return page.result


def _parse(page: Page) -> bool:
    """Whether there is a document. A file met while only gathering links has none, and that is no failure."""
    try:
        return page.parsed is not None
    except FormatError:
        if page.type.format.is_html and not page.type.has_rows and is_binary(page.decoded.text):
            return False
        raise


def _content(
    page: Page, compiled: CompiledPageType, rows: list[ParsedRow], found: list[FoundRequest]
) -> list[Any]:
    """A page's rows and links, for comparing with the page before. Rows that `where` drops count too."""
    if not page.type.has_rows and not page.type.follow:  # fetched for processors: its text is all there is
        return [text] if (text := as_string(page.root)) not in ("", "[]", "{}") else []
    content: list[Any] = [identity(one.request).hex() for one in found]
    is_one_row = not compiled.each and not page.type.format.rows_are_lines
    for row in rows:
        if compiled.own_fields:
            values = [row.context.fields[name] for name in compiled.own_fields]
            content += [values] if not is_one_row or any(map(has_value, values)) else []
        elif not is_one_row or (page.type.has_rows and not compiled.merging):
            content.append(as_string(row.item))
    held = (link for row in page.result.rows if not isinstance(row, dict) for link in row.links)
    return content + [identity(link.visit.request).hex() for link in held]


def _failed(page: Page, kind: FailureKind, error: str) -> ExtractResult:
    return ExtractResult(dataset=page.type.dataset, failure=Failure(kind, error, page.response.status))


def _explain(error: ExtractionError, page: Page) -> str:
    if error.sample is not None:
        return printable(f"{error.message} {shorten(error.sample, 300)}")
    opening = printable(shorten(page.decoded.text.lstrip(), 120))
    return f'{error.message} It begins: "{opening}"' if opening else f"{error.message} The body is empty."


def _status_line(status: int) -> str:
    try:
        return f"{status} {HTTPStatus(status).phrase}"
    except ValueError:
        return str(status)
