"""Reading a large page of rows in batches, each of which is handed on before the next is read."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from pkgutil import resolve_name
from typing import NamedTuple

from collector.extract.compiled import CompiledPageType
from collector.extract.conditions import rejected, rejection_reason, retry_reason
from collector.extract.context import RowContext
from collector.extract.documents.sniffing import ZIP_MAGIC, opening
from collector.extract.errors import ExtractionError, FormatError
from collector.extract.formats.archives import GZIP_MAGIC, Keep, gunzip_into
from collector.extract.formats.trees import PageCache
from collector.extract.links.rules import LinkCollector, find_requests
from collector.extract.page import Page
from collector.extract.page_content import RunningContent, page_content
from collector.extract.rows import RowFilter, build_record, read_rows
from collector.formats import JSONL
from collector.model import ExtractResult
from collector.spider.definition import PageType, Selector

LARGE = 1 << 20
LARGE_IF_PACKED = 1 << 16
# JMESPath of keys, projections and filters only, with no index, slice, function or pipe.
PATH_IN_EACH_LINE = re.compile(r'(?:\[\*?\]|\[\?[^\[\]]*\]|\.?(?:\w++|"[^"]*"))*+')
TEXT_ANCHOR = re.compile(r"\\[AZz]")


class BatchSink(NamedTuple):
    keep: Keep  # takes what is unpacked
    take: Callable[[ExtractResult], None]  # a batch's rows and links. They count only if the page succeeds.
    discard: Callable[[], None]  # forgets the batches so far


def is_read_in_batches(page: Page, compiled: CompiledPageType) -> bool:
    """Whether the page is a large one of rows, and nothing in its type needs all of it at once."""
    page_type, content, status = page.type, page.response.content, page.response.status
    if not 200 <= status < 300 or status in page_type.allow_status or not page_type.has_rows:
        return False
    size = len(content) if isinstance(content, bytes) else content.stat().st_size
    is_large = size > (LARGE_IF_PACKED if opening(content, 4).startswith((GZIP_MAGIC, *ZIP_MAGIC)) else LARGE)
    return is_large and not _needs_whole_page(page_type, compiled)


def _needs_whole_page(page_type: PageType, compiled: CompiledPageType) -> bool:
    pagination, rules = page_type.pagination, [one.rule for one in compiled.per_page]
    lists = [page_type.each, *(rule.links for rule in rules)]
    fields = (one for selectors in (page_type.fields or {}).values() for one in selectors)
    return bool(
        page_type.browser
        or (pagination and (pagination.while_ or pagination.kind not in ("counter", "url", "link_header")))
        or any(rule.submit for rule in rules)
        or any(len(selectors) > 1 for selectors in lists)  # which of them counts depends on every row
        or not all(map(_goes_by_row, chain(*lists, page_type.fail_if, page_type.retry_if)))
        or any(one.from_page for one in fields)
    )


def _goes_by_row(selector: Selector) -> bool:
    """Whether what it finds in a page is what it finds in each batch, put together."""
    if selector.value or selector.metadata is not None or (selector.join, selector.default) != (None, None):
        return False
    if selector.column is not None:
        return True
    if selector.jmespath is not None:
        return bool(PATH_IN_EACH_LINE.fullmatch(selector.jmespath))
    if selector.regex is not None:
        return not TEXT_ANCHOR.search(selector.regex)
    return selector == Selector(locale=selector.locale)


def read_in_batches(whole: Page, compiled: CompiledPageType, sink: BatchSink) -> ExtractResult:
    """The result has the page's counts, failure and next page. Its rows and links have gone to the sink."""
    row_filter, content, result = RowFilter(whole), RunningContent(), whole.result
    result.empty, page = True, whole
    try:
        for page in _files(whole, sink.keep):
            if rejection := _read_file(page, compiled, sink, row_filter, content):
                return rejection
    except FormatError:
        # An error page is often not in the type's format, so then the selector sees its first lines.
        with suppress(ExtractionError):
            if "decoded" in vars(page) and (
                why := rejection_reason(compiled.retry_if, page.decoded.text, page)
            ):
                return rejected(page, why, retry=True)
        raise
    row_filter.report()
    if compiled.paginator:
        compiled.paginator.advance(RowContext(whole), content.whole(whole))
    if whole.result is not result:  # it only repeated an earlier page
        sink.discard()
    return whole.result


def _read_file(
    page: Page, compiled: CompiledPageType, sink: BatchSink, row_filter: RowFilter, content: RunningContent
) -> ExtractResult | None:
    """Hands on the batches of the page, or of one file in it. Returns the result only if it is rejected."""
    body = gunzip_into(sink.keep, page.response.content, page.spider.limits.max_body)
    first, unseen = 0, _allow_absent_keys(page, compiled)
    for parsed in resolve_name(page.type.format.streamer)(page, body):
        page.parsed, page.cache, page.filtered_links = parsed, PageCache(), []
        if compiled.retry_if and (reason := retry_reason(page, compiled.retry_if)):
            return rejected(page, reason, retry=True)
        if compiled.fail_if and (reason := rejection_reason(compiled.fail_if, page.root, page)):
            return rejected(page, reason)
        rows = read_rows(page, compiled, first)
        first = rows[-1].context.ordinal + 1 if rows else first
        unseen = {name for name in unseen if not any(name in row.context.fields for row in rows)}
        kept, collector = row_filter.keep(rows), LinkCollector(page)
        found = find_requests(compiled.per_page, page.root, RowContext(page))
        found += [one for row in kept for one in find_requests(compiled.per_record, row.item, row.context)]
        batch = ExtractResult([build_record(row, compiled, collector) for row in kept], page.type.dataset)
        batch.links = collector.links(found, page.visit.carried, page.visit.lineage)
        sink.take(batch)
        page.result.empty = page.result.empty and not rows
        if compiled.paginator:
            content.add(page_content(page, compiled, rows, found, compiled.paginator.follows_links))
    for name in sorted(unseen):
        page.warn(f'A template reads "{name}", which no row of a page has. Check its spelling.')
    return None


def _files(page: Page, keep: Keep) -> Iterator[Page]:
    from collector.extract.members import member_pages

    return member_pages(page, keep) if page.type.unzip else iter([page])


def _allow_absent_keys(page: Page, compiled: CompiledPageType) -> set[str]:
    """A key that the first rows lack may yet come, so until then templates read it as null."""
    if page.type.format != JSONL or not page.type.whole_rows or not compiled.template_names:
        return set()
    names = set(compiled.template_names).difference(page.names, page.visit.seed_names or ())
    page.names.update(dict.fromkeys(names))
    return names
