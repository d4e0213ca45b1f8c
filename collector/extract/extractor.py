"""`extract`: all that a response gives. It does no I/O, and nothing that a page holds makes it raise."""

from http import HTTPStatus
from typing import Any

from collector.extract.compiled import CompiledPageType, compile_page_type
from collector.extract.conditions import rejection_reason, retry_reason
from collector.extract.context import RowContext
from collector.extract.errors import ExtractionError, FormatError
from collector.extract.formats.parsers import is_binary
from collector.extract.links import FoundRequest, LinkCollector
from collector.extract.loops import LoopDetector
from collector.extract.page import Page
from collector.extract.paginators import Paginator
from collector.extract.rows import ParsedRow, build_record, keep_rows, read_rows
from collector.extract.selector_log import SelectorLog
from collector.extract.selectors.items import as_string, has_value
from collector.model import Chain, ExtractResult, Failure, FailureKind, Response, RunTimes, Visit
from collector.spider.definition import Spider
from collector.spider.templates.template import TemplateError
from collector.text import printable, shorten
from collector.urls import identity


def extract(
    spider: Spider, visit: Visit, response: Response, run: RunTimes, *, misses: SelectorLog | None = None
) -> ExtractResult:
    """Judge a final response of any status, and read it. `misses` learns what each selector found."""
    page = Page(spider, visit, response, run, misses)
    compiled = compile_page_type(spider, visit.page_type)
    try:
        extracted = _check_status(page, compiled) or _read(page, compiled)
    except ExtractionError as error:
        return _failed(page, "parse", _explain(error, page))
    except (RecursionError, TemplateError):  # the second comes from turning a value into text
        return _failed(page, "parse", "Its data is too large, or nested too deeply, to be read.")
    extracted.dataset = page.type.dataset
    extracted.warnings = page.warnings
    return extracted


def _check_status(page: Page, compiled: CompiledPageType) -> ExtractResult | None:
    """The outcome, if it is settled before the page is read."""
    status, chain = page.response.status, page.visit.chain
    if compiled.retry_if and (reason := retry_reason(page, compiled.retry_if)):
        extracted = _failed(page, "rejected", reason)
        extracted.retry = True
        return extracted
    ends_counter = (
        status == 404 and compiled.paginator and compiled.paginator.counts and chain and chain.position > 1
    )
    if ends_counter:
        return ExtractResult(chain_end="not_found")
    if status in page.type.allow_status:
        return ExtractResult(chain_end="allow_status" if compiled.paginator else None)
    if not 200 <= status < 300:
        return _failed(page, "http_status", f"The server answered {_status_line(status)}.")
    if not page.type.reads_body:
        if page.type.each:
            page.warn("Rows make no records, since their page type has no `fields`. Add them.")
        elif not page.type.format.is_html and not page.spider.processors:
            page.warn("Pages make no records, since their type has no `each` or `fields`. Add either.")
        return ExtractResult()
    if status in (204, 205):
        is_first = chain is None or chain.position == 1
        return ExtractResult(
            empty=page.type.has_rows and is_first, chain_end="empty_page" if compiled.paginator else None
        )
    return None


def _read(page: Page, compiled: CompiledPageType) -> ExtractResult:
    if compiled.needs_document and not _parse(page):
        return ExtractResult(chain_end="no_next" if compiled.paginator else None)
    if compiled.fail_if and (reason := rejection_reason(compiled.fail_if, page.root, page)):
        return _failed(page, "rejected", reason)
    extracted = ExtractResult()
    uses_rows = page.type.has_rows or compiled.merging or compiled.per_record or compiled.each
    rows = read_rows(page, compiled, extracted) if uses_rows else []
    kept = keep_rows(rows, page, extracted)
    # A page that is one row lends its fields to the page's own templates.
    context = rows[0].context if len(rows) == 1 and not compiled.each else RowContext(page)
    found_requests = [
        found for rule in compiled.per_page for found in rule.found_requests(page.root, context, extracted)
    ]
    in_rows = compiled.per_record if page.type.has_rows else compiled.per_record + compiled.merging
    found_requests += [
        found
        for row in kept
        for one in in_rows
        for found in one.found_requests(row.item, row.context, extracted)
    ]
    collector = LinkCollector(page)
    if page.type.has_rows:
        extracted.rows = [build_record(row, compiled, collector, extracted) for row in kept]
        extracted.empty = not rows
    if found_requests:
        extracted.links = collector.links(found_requests, page.visit.carried, page.visit.lineage)
    if compiled.paginator:
        return _paginate(
            compiled.paginator, context, extracted, _content(page, compiled, rows, found_requests, extracted)
        )
    return extracted


def _parse(page: Page) -> bool:
    """Whether there is a document. A file met while only gathering links has none, and that is no failure."""
    try:
        return page.parsed is not None
    except FormatError:
        if page.type.format.is_html and not page.type.has_rows and is_binary(page.decoded.text):
            return False
        raise


def _paginate(
    paginator: Paginator, context: RowContext, extracted: ExtractResult, content: list[Any] | None
) -> ExtractResult:
    page = context.page
    chain = page.visit.chain or Chain()
    loops = None if content is None else LoopDetector(chain, content)
    if paginator.counts and content == []:
        if chain.position > 1:  # the expected way to end, so not a page that lacks its rows
            return _dropped(page, "empty_page")
        extracted.chain_end = "empty_page"
    elif loops and loops.repeats:
        extracted = _dropped(page, "repeated_page")
        if loops.warning:
            page.warn(loops.warning, page.response.url)
    else:
        paginator.advance(context, extracted, loops.next_state() if loops else "")
    return extracted


def _dropped(page: Page, reason: str) -> ExtractResult:
    page.forget_warnings()
    return ExtractResult(chain_end=reason)


def _content(
    page: Page,
    compiled: CompiledPageType,
    rows: list[ParsedRow],
    found_requests: list[FoundRequest],
    extracted: ExtractResult,
) -> list[Any] | None:
    """A page's rows and links, for comparing with the page before. Rows that `where` drops count too."""
    if compiled.paginator is None or not compiled.paginator.compares_pages:
        return None
    if (
        not page.type.has_rows and not page.type.follow
    ):  # it is fetched for processors: its text is all there is
        return [text] if (text := as_string(page.root)) not in ("", "[]", "{}") else []
    content: list[Any] = [identity(found.request).hex() for found in found_requests]
    is_one_row = not compiled.each and not page.type.format.rows_are_lines
    for row in rows:
        if compiled.own_fields:
            values = [row.context.fields[name] for name in compiled.own_fields]
            content += [values] if not is_one_row or any(map(has_value, values)) else []
        elif not is_one_row or (page.type.has_rows and not compiled.merging):
            content.append(as_string(row.item))
    held = (link for row in extracted.rows if not isinstance(row, dict) for link in row.links)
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
