"""A response becomes rows, links and the next page, or a failure.

`extract` uses no network and no clock, so a page that is read again after a kill gives the same result.
Nothing that a page holds makes it raise: one bad page must cost that page, and not the run.
"""

from collections.abc import Iterable
from http import HTTPStatus

from collector.extract.batches import BatchSink, is_read_in_batches, read_in_batches
from collector.extract.compiled import CompiledPageType, compile_page_type
from collector.extract.conditions import rejected, rejection_reason, retry_reason
from collector.extract.context import RowContext
from collector.extract.documents.sniffing import binary_kind, format_hint, is_readable, refuse_data
from collector.extract.errors import ExtractionError, FormatError, TooLargeError
from collector.extract.formats.parsers import is_binary
from collector.extract.links.refresh import gives_something, refresh_target
from collector.extract.links.rules import FoundRequest, LinkCollector, find_requests
from collector.extract.login_page import warn_of_login_page
from collector.extract.page import Page
from collector.extract.page_content import page_content
from collector.extract.pagination.endings import end_chain
from collector.extract.rows import ParsedRow, build_record, keep_rows, read_rows
from collector.extract.scripted import warn_if_scripted
from collector.extract.selector_log import SelectorLog
from collector.model import Chain, ExtractResult, Failure, FailureKind, Response, Role, RunTimes, Visit
from collector.spider.definition import Spider
from collector.spider.templates.template import TemplateError
from collector.text import printable, shorten

DATA_FILE = "A link led to a CSV or JSON file, in which nothing was found. `exclude` can rule it out."


def extract(
    spider: Spider,
    visit: Visit,
    response: Response,
    run: RunTimes,
    *,
    misses: SelectorLog | None = None,
    sink: BatchSink | None = None,
) -> ExtractResult:
    """Read a final response of any status. `misses` records what each selector found.

    With a `sink`, the rows and links of a large page go there, and are not in the result.
    """
    page = Page(spider, visit, response, run, misses)
    compiled = compile_page_type(spider, visit.page_type)
    try:
        if sink and is_read_in_batches(page, compiled):
            extracted = read_in_batches(page, compiled, sink)
        else:
            extracted = _check_status(page, compiled) or _read(page, compiled)
    except ExtractionError as error:
        if isinstance(error, FormatError) and (url := refresh_target(page)):
            return ExtractResult(refresh=url)
        return _failed(
            page, "too_large" if isinstance(error, TooLargeError) else "parse", _explain(error, page)
        )
    except (RecursionError, TemplateError):  # the second comes from turning a value into text
        return _failed(page, "parse", "Its data is too large, or nested too deeply, to be read.")
    warn_of_login_page(page.open_view or page)
    warn_if_scripted(page)
    extracted.dataset = page.type.dataset
    extracted.warnings = page.warnings
    return extracted


def _check_status(page: Page, compiled: CompiledPageType) -> ExtractResult | None:
    """The result, if it is known without reading the page's rows."""
    status, chain, paginator = page.response.status, page.visit.chain, compiled.paginator
    is_first = chain is None or chain.position == 1
    if compiled.retry_if and (reason := retry_reason(page, compiled.retry_if)):
        return rejected(page, reason, retry=True)
    if status == 404 and paginator and paginator.counts and not is_first:
        return _without_content(page, "not_found")
    if status in page.type.allow_status:
        return _without_content(page, "allow_status")
    if not 200 <= status < 300:
        return _failed(page, "http_status", f"The server answered {status_line(status)}.")
    if not page.type.reads_body:
        if page.type.each:
            page.warn("Rows make no records, since their page type has no `fields`. Add them.")
        elif not page.type.format.is_html and not page.spider.processors:
            page.warn("Pages make no records, since their type has no `each` or `fields`. Add either.")
        return ExtractResult()
    if status in (204, 205):
        page.result.empty = page.type.has_rows and is_first
        return _without_content(page, "empty_page")
    return None


def _without_content(page: Page, chain_end: str) -> ExtractResult:
    """The result of a page that has nothing to read, and so ends its chain."""
    if page.type.pagination:
        end_chain(page, chain_end, (page.visit.chain or Chain()).more)
    return page.result


def _read(whole: Page, compiled: CompiledPageType) -> ExtractResult:
    page = whole
    uses_rows = page.type.has_rows or compiled.merging or compiled.per_record or compiled.each
    rows: list[ParsedRow] = []
    found: list[FoundRequest] = []
    for page in _parts(whole):
        if compiled.needs_document and not _parse(page):
            return ExtractResult(chain_end="no_next" if compiled.paginator else None)
        if compiled.fail_if and (reason := rejection_reason(compiled.fail_if, page.root, page)):
            return rejected(page, reason)
        own = page.new_rows(read_rows(page, compiled)) if uses_rows else []
        # Where the page is one row, its rules and pagination can use that row's fields.
        context = own[0].context if len(own) == 1 and not compiled.each else RowContext(page)
        found += find_requests(compiled.per_page, page.root, context)
        rows += own
    kept = keep_rows(rows, page)
    if row_rules := compiled.per_record if page.type.has_rows else compiled.per_record + compiled.merging:
        found += [one for row in kept for one in find_requests(row_rules, row.item, row.context)]
    collector = LinkCollector(page)
    if page.type.has_rows:
        page.result.rows = [build_record(row, compiled, collector) for row in kept]
        page.result.empty = not rows
    if found:
        page.result.links = collector.links(found, page.visit.carried, page.visit.lineage)
    if paginator := compiled.paginator:
        paginator.advance(context, page_content(page, compiled, rows, found, paginator.follows_links))
    if not (found or gives_something(page, compiled, rows)):
        if url := refresh_target(page):
            return ExtractResult(refresh=url)
        is_first = page.visit.chain is None or page.visit.chain.position == 1
        if is_first and page.type.format.is_html and page.type.has_rows and page.root is not None:
            _refuse_data(page)
    return page.result


def _refuse_data(page: Page) -> None:
    try:
        refuse_data(page.decoded.text, page.content_type, page.member or page.response.url)
    except FormatError:
        if not _is_met_by_crawl(page):
            raise
        page.warn(DATA_FILE, page.response.url)


def _is_met_by_crawl(page: Page) -> bool:
    """A type that follows links to its own kind walks a site, and so comes upon files of any format."""
    walks = any(rule.page == page.visit.page_type for rule in page.type.follow)
    return walks and page.visit.role is Role.PAGE and not page.member


def _parts(page: Page) -> Iterable[Page]:
    if page.type.browser:
        from collector.extract.view_pages import view_pages

        return view_pages(page)
    if not page.type.unzip:
        return (page,)
    from collector.extract.members import member_pages

    return member_pages(page)


def _parse(page: Page) -> bool:
    """Whether there is a document. A file met while only gathering links has none, and that is no failure."""
    try:
        return page.parsed is not None
    except FormatError:
        gathers_links = page.type.format.is_html and not page.type.has_rows and not page.member
        if gathers_links and (binary_kind(page.response.content) or is_binary(page.decoded.text)):
            return False
        raise


def _failed(page: Page, kind: FailureKind, error: str) -> ExtractResult:
    return ExtractResult(dataset=page.type.dataset, failure=Failure(kind, error, page.response.status))


def _explain(error: ExtractionError, page: Page) -> str:
    if member := page.open_member:
        return f"In {printable(shorten(member.member or ''))}: {_explain(error, member)}"
    if view := page.open_view:
        return _explain(error, view)
    if error.sample is not None:
        return printable(f"{error.message} {shorten(error.sample, 300)}".rstrip())
    text, message = page.decoded.text, error.message
    if is_binary(text) or not is_readable(text):
        return message
    if page.root is None and "`format:" not in message:
        message += format_hint(text, page.type.format)
    opening = printable(shorten(text.lstrip(), 120))
    return f'{message} It begins: "{opening}"' if opening else f"{message} The body is empty."


def status_line(status: int) -> str:
    try:
        return f"{status} {HTTPStatus(status).phrase}"
    except ValueError:
        return str(status)
