"""What a page of a chain is compared by, to tell whether it repeats an earlier one."""

import hashlib
import json
from dataclasses import replace
from typing import Any

from collector.extract.compiled import CompiledPageType
from collector.extract.links.rules import FoundRequest
from collector.extract.page import Page
from collector.extract.pagination.loops import PageContent, source_of
from collector.extract.rows import ParsedRow
from collector.extract.selectors.items import as_string, has_value
from collector.model import Request
from collector.urls import identity, without_parameters, without_session_id

TELLING_ROWS = 5  # this many different rows seldom come again in the same order by chance


class RunningContent:
    """The content of a page that is read in batches, as digests."""

    def __init__(self) -> None:
        self._values, self._source = hashlib.sha256(), hashlib.sha256()
        self._count = self._size = 0

    def add(self, batch: PageContent) -> None:
        self._values.update("".join(json.dumps(one, sort_keys=True) for one in batch.values).encode())
        self._source.update("".join(map(json.dumps, batch.source)).encode())
        self._count += len(batch.values)
        self._size += batch.size

    def whole(self, page: Page) -> PageContent:
        values = [self._count, self._values.hexdigest()] if self._count else []
        return PageContent(values, [self._source.hexdigest()], self._size, bool(page.filtered_links))


def page_content(
    page: Page, compiled: CompiledPageType, rows: list[ParsedRow], found: list[FoundRequest], strict: bool
) -> PageContent:
    """What is compared with the pages before. Where the site itself names a next page, that is `strict`."""
    values = _values(page, compiled, rows, found)
    has_many_rows = bool(compiled.each or page.type.format.rows_are_lines)
    distinct = 0 if strict else _distinct_rows(rows, compiled)
    if distinct > 1 and _have_keys(rows, compiled, page):
        source = []
    elif has_many_rows:
        source = [source_of(row.item, loosely=distinct == len(rows) >= TELLING_ROWS) for row in rows]
    else:
        source = [as_string(page.root)] if page.type.has_rows else []
    if strict:
        source += page.filtered_links
    size = len(rows) if has_many_rows else len({one.request.url for one in found})
    return PageContent(values, source, size, bool(page.filtered_links))


def _distinct_rows(rows: list[ParsedRow], compiled: CompiledPageType) -> int:
    return len({repr([row.context.fields[name] for name in compiled.own_fields]) for row in rows})


def _have_keys(rows: list[ParsedRow], compiled: CompiledPageType, page: Page) -> bool:
    """Whether equal fields mean equal rows, whatever else the site has changed in them."""
    names = [name for name in page.type.key if name in compiled.own_fields]
    return bool(names) and all(has_value(row.context.fields[name]) for row in rows for name in names)


def _values(
    page: Page, compiled: CompiledPageType, rows: list[ParsedRow], found: list[FoundRequest]
) -> list[Any]:
    """A page's rows and links. Rows that `where` drops count too. Unfinished runs hold digests of this."""
    if not page.type.has_rows and not page.type.follow:  # fetched for processors: its text is all there is
        return [text] if (text := as_string(page.root)) not in ("", "[]", "{}") else []
    content: list[Any] = [_link_value(one.request, page) for one in found]
    is_one_row = not compiled.each and not page.type.format.rows_are_lines
    for row in rows:
        if compiled.own_fields:
            values = [row.context.fields[name] for name in compiled.own_fields]
            content += [values] if not is_one_row or any(map(has_value, values)) else []
        elif not is_one_row or (page.type.has_rows and not compiled.merging):
            content.append(as_string(row.item))
    held = (link for row in page.result.rows if not isinstance(row, dict) for link in row.links)
    return content + [_link_value(link.visit.request, page) for link in held]


def _link_value(request: Request, page: Page) -> str:
    url = without_session_id(without_parameters(request.url, page.spider.scope.ignore_params))
    return identity(request if url == request.url else replace(request, url=url)).hex()
