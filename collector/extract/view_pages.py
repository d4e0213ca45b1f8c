"""Reads each view of a browser's rendering as a page, without the rows of the view before it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from turbohtml import Element

from collector.extract.page import Page
from collector.extract.renderings import View, rendering_of
from collector.extract.rows import ParsedRow
from collector.extract.selectors.items import as_string
from collector.extract.selectors.tables import TableRow


class ViewPage(Page):
    """One view, read into its page's result."""

    def __init__(self, whole: Page, view: View, history: "_RowHistory") -> None:
        response = replace(whole.response, url=view.url.partition("#")[0], content=view.body)
        super().__init__(whole.spider, whole.visit, response, whole.run, whole.misses)
        if not view.request:  # the browser has decoded it
            self.type = replace(self.type, encoding=None)
        self.result, self._warnings, self.names = whole.result, whole._warnings, whole.names
        self._view, self._history = view, history

    def new_rows(self, rows: list[Any]) -> list[Any]:
        return self._history.new_rows(self._view.request, rows)


class _RowHistory:
    """Tells which rows of a view were in the view before it. Equal rows within one view all count."""

    def __init__(self, slides: bool, is_needed: bool) -> None:
        self._slides, self._is_needed = slides, is_needed
        self._last: dict[str, list[str]] = {}
        self._count = 0

    def new_rows(self, request: str, rows: list[ParsedRow]) -> list[ParsedRow]:
        if not self._is_needed:
            return rows
        before, now = self._last.get(request, []), list(map(_signature, rows))
        self._last[request] = now
        overlap = next(
            (
                n
                for n in range(min(len(before), len(now)), 0, -1)
                if before[-n] == now[0] and before[-n:] == now[:n]
            ),
            0,
        )
        unmatched = Counter(before)
        if overlap > 1 or (overlap and self._slides):
            rows = rows[overlap:]
        elif self._slides or not unmatched - Counter(now):
            rows = [row for row, signature in zip(rows, now, strict=True) if not _take(unmatched, signature)]
        for row in rows:  # a merged row is known by its place
            row.context.ordinal = self._count
            self._count += 1
        return rows


def _take(counts: Counter[str], key: str) -> bool:
    counts[key] -= 1
    return counts[key] >= 0


def _signature(row: ParsedRow) -> str:
    """Its text, links and fields, but not its markup, in which a list may keep each row's position."""
    item = row.item.element if isinstance(row.item, TableRow) else row.item
    links = (
        [link.attr("href") for link in (item, *item.select("[href]"))] if isinstance(item, Element) else []
    )
    return repr((as_string(item), links, row.context.fields))


def view_pages(whole: Page) -> Iterator[Page]:
    rendering = rendering_of(whole.response)
    if rendering is None:  # a saved file, or an answer that was no web page
        yield whole
        return
    result, browser = whole.result, whole.type.browser
    result.chain_end = rendering.chain_end
    if rendering.refused:
        result.skipped["refused_request"] += rendering.refused
    for message, sample in rendering.warnings:
        whole.warn(message, sample)
    slides = bool(browser and (browser.scroll or browser.capture is not None))
    history = _RowHistory(slides, is_needed=len(rendering.views) > 1)
    for view in rendering.views:
        whole.open_view = ViewPage(whole, view, history)
        yield whole.open_view
