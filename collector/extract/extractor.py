"""`extract`: all that a response gives. It does no I/O, and nothing that a page holds makes it raise."""

from http import HTTPStatus
from typing import Any

from collector.extract.compiled import CompiledPageType, plan_for
from collector.extract.conditions import asks_for_retry, finding
from collector.extract.context import RowContext
from collector.extract.errors import ExtractionError, FormatError
from collector.extract.formats.registry import is_binary
from collector.extract.links import FoundRequest, LinkCollector
from collector.extract.loops import LoopDetector
from collector.extract.page import Page
from collector.extract.paginators import Paginator
from collector.extract.rows import ReadRow, keep_rows, read_rows, record_of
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
    plan = plan_for(spider, visit.page_type)
    try:
        extracted = _judge_status(page, plan) or _read(page, plan)
    except ExtractionError as error:
        return _failed(page, "parse", _explain(error, page))
    except (RecursionError, TemplateError):  # the second comes from turning a value into text
        return _failed(page, "parse", "Its data is too large, or nested too deeply, to be read.")
    extracted.dataset = page.type.dataset
    extracted.warnings = page.warnings
    return extracted


def _judge_status(page: Page, plan: CompiledPageType) -> ExtractResult | None:
    """The outcome, if it is settled before the page is read."""
    status, chain = page.response.status, page.visit.chain
    if plan.retry_if and (reason := asks_for_retry(page, plan.retry_if)):
        extracted = _failed(page, "rejected", reason)
        extracted.retry = True
        return extracted
    ends_counter = status == 404 and plan.paginator and plan.paginator.counts and chain and chain.position > 1
    if ends_counter:
        return ExtractResult(chain_end="not_found")
    if status in page.type.allow_status:
        return ExtractResult(chain_end="allow_status" if plan.paginator else None)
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
            empty=page.type.has_rows and is_first, chain_end="empty_page" if plan.paginator else None
        )
    return None


def _read(page: Page, plan: CompiledPageType) -> ExtractResult:
    if plan.needs_document and not _parse(page):
        return ExtractResult(chain_end="no_next" if plan.paginator else None)
    if plan.fail_if and (reason := finding(plan.fail_if, page.root, page)):
        return _failed(page, "rejected", reason)
    extracted = ExtractResult()
    uses_rows = page.type.has_rows or plan.merging or plan.per_record or plan.each
    rows = read_rows(page, plan, extracted) if uses_rows else []
    kept = keep_rows(rows, page, extracted)
    # A page that is one row lends its fields to the page's own templates.
    scope = rows[0].scope if len(rows) == 1 and not plan.each else RowContext(page)
    leads = [lead for follower in plan.per_page for lead in follower.leads(page.root, scope, extracted)]
    in_rows = plan.per_record if page.type.has_rows else plan.per_record + plan.merging
    leads += [lead for row in kept for one in in_rows for lead in one.leads(row.item, row.scope, extracted)]
    linker = LinkCollector(page)
    if page.type.has_rows:
        extracted.rows = [record_of(row, plan, linker, extracted) for row in kept]
        extracted.empty = not rows
    if leads:
        extracted.links = linker.links(leads, page.visit.carried, page.visit.lineage)
    if plan.paginator:
        return _paginate(plan.paginator, scope, extracted, _content(page, plan, rows, leads, extracted))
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
    paginator: Paginator, scope: RowContext, extracted: ExtractResult, content: list[Any] | None
) -> ExtractResult:
    page = scope.page
    chain = page.visit.chain or Chain()
    trail = None if content is None else LoopDetector(chain, content)
    if paginator.counts and content == []:
        if chain.position > 1:  # the expected way to end, so not a page that lacks its rows
            return _dropped(page, "empty_page")
        extracted.chain_end = "empty_page"
    elif trail and trail.repeats:
        extracted = _dropped(page, "repeated_page")
        if trail.warning:
            page.warn(trail.warning, page.response.url)
    else:
        paginator.advance(scope, extracted, trail.onward() if trail else "")
    return extracted


def _dropped(page: Page, reason: str) -> ExtractResult:
    page.forget_warnings()
    return ExtractResult(chain_end=reason)


def _content(
    page: Page,
    plan: CompiledPageType,
    rows: list[ReadRow],
    leads: list[FoundRequest],
    extracted: ExtractResult,
) -> list[Any] | None:
    """A page's rows and links, for comparing with the page before. Rows that `where` drops count too."""
    if plan.paginator is None or not plan.paginator.compares_pages:
        return None
    if (
        not page.type.has_rows and not page.type.follow
    ):  # it is fetched for processors: its text is all there is
        return [text] if (text := as_string(page.root)) not in ("", "[]", "{}") else []
    content: list[Any] = [identity(lead.request).hex() for lead in leads]
    is_one_row = not plan.each and not page.type.format.rows_are_lines
    for row in rows:
        if plan.own_fields:
            values = [row.scope.fields[name] for name in plan.own_fields]
            content += [values] if not is_one_row or any(map(has_value, values)) else []
        elif not is_one_row or (page.type.has_rows and not plan.merging):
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
