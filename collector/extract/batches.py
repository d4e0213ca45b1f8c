"""Reading a large page of rows in batches, each of which is handed on before the next is read."""

from collections.abc import Callable, Iterator
from pkgutil import resolve_name
from typing import NamedTuple

from collector.extract.compiled import CompiledPageType
from collector.extract.documents.sniffing import ZIP_MAGIC, opening
from collector.extract.formats.archives import GZIP_MAGIC, Keep, gunzip_into
from collector.extract.formats.trees import PageCache
from collector.extract.links import LinkCollector, find_requests
from collector.extract.page import Page
from collector.extract.rows import RowFilter, build_record, read_rows
from collector.formats import JSONL
from collector.model import ExtractResult

LARGE = 1 << 20
LARGE_IF_PACKED = 1 << 16


class BatchSink(NamedTuple):
    keep: Keep  # takes what is unpacked
    take: Callable[[ExtractResult], None]  # a batch's rows and links. They count only if the page succeeds.


def is_read_in_batches(page: Page, compiled: CompiledPageType) -> bool:
    """Whether the page is large, and nothing in its type needs all of it at once."""
    page_type, content = page.type, page.response.content
    needs_all = page_type.each or page_type.pagination or page_type.fail_if or page_type.retry_if
    fields = (one for selectors in (page_type.fields or {}).values() for one in selectors)
    if (
        needs_all
        or page_type.browser
        or compiled.per_page
        or not page_type.has_rows
        or any(one.from_page for one in fields)
    ):
        return False
    size = len(content) if isinstance(content, bytes) else content.stat().st_size
    return size > (LARGE_IF_PACKED if opening(content, 4).startswith((GZIP_MAGIC, *ZIP_MAGIC)) else LARGE)


def read_in_batches(whole: Page, compiled: CompiledPageType, sink: BatchSink) -> ExtractResult:
    """The result has the page's counts and failure. Its rows and links have gone to the sink."""
    stream, row_filter = resolve_name(whole.type.format.streamer), RowFilter(whole)
    whole.result.empty = True
    for page in _files(whole, sink.keep):
        content = gunzip_into(sink.keep, page.response.content, page.spider.limits.max_body)
        first, unseen = 0, _allow_absent_keys(page, compiled)
        for parsed in stream(page, content):
            page.parsed, page.cache = parsed, PageCache()
            rows = read_rows(page, compiled, first)
            first += len(parsed.root)
            unseen = {name for name in unseen if not any(name in row.context.fields for row in rows)}
            kept, collector = row_filter.keep(rows), LinkCollector(page)
            found = [one for row in kept for one in find_requests(compiled.per_record, row.item, row.context)]
            batch = ExtractResult([build_record(row, compiled, collector) for row in kept], page.type.dataset)
            batch.links = collector.links(found, page.visit.carried, page.visit.lineage)
            sink.take(batch)
            whole.result.empty = whole.result.empty and not rows
        for name in sorted(unseen):
            page.warn(f'A template reads "{name}", which no row of a page has. Check its spelling.')
    row_filter.report()
    return whole.result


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
