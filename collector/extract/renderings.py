"""What a browser made of a page, kept in an ordinary response so that the cache and samples hold it too.

The body is the page's views, with a separator between them: its HTML at each step of a pagination, or the
answers that were captured. The rest is JSON in one header. Both are stored, so neither may change.
"""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from turbohtml import Element

from collector.extract.page import Page
from collector.extract.rows import ParsedRow
from collector.extract.selectors.items import as_string
from collector.extract.selectors.tables import TableRow
from collector.model import Response

HEADER = "collector-rendering"
SEPARATOR = b"\n\x1e\n"


class View(NamedTuple):
    url: str
    request: str  # names the request of a captured answer; "" for the page's own HTML
    body: bytes


@dataclass(frozen=True)
class Rendering:
    url: str = ""  # where the page was once its actions had run
    views: tuple[View, ...] = ()
    chain_end: str | None = None
    refused: int = 0
    warnings: tuple[tuple[str, str], ...] = ()  # each with its sample


def with_rendering(document: Response, rendering: Rendering) -> Response:
    views = rendering.views
    notes = {
        "url": rendering.url,
        "views": [[view.url, view.request] for view in views],
        "chain_end": rendering.chain_end,
        "refused": rendering.refused,
        "warnings": rendering.warnings,
    }
    kind = "text/plain" if views and views[0].request else "text/html"
    kept = (pair for pair in document.headers if not pair[0].lower().startswith(("content-", "transfer-")))
    headers = (*kept, ("Content-Type", f"{kind}; charset=utf-8"), (HEADER, json.dumps(notes)))
    body = SEPARATOR.join(view.body.replace(SEPARATOR, b"\n\n") for view in views)
    return replace(document, headers=headers, content=body)


def rendering_of(response: Response) -> Rendering | None:
    if (header := response.header(HEADER)) is None:
        return None
    notes = json.loads(header)
    bodies = response.body.split(SEPARATOR)
    return Rendering(
        url=notes["url"],
        views=tuple(View(url, name, body) for (url, name), body in zip(notes["views"], bodies, strict=False)),
        chain_end=notes["chain_end"],
        refused=notes["refused"],
        warnings=tuple((message, sample) for message, sample in notes["warnings"]),
    )


def at_rendered_url(response: Response) -> Response:
    """The cache knows a response only by the URL that was asked for."""
    header = response.header(HEADER)
    return replace(response, url=json.loads(header)["url"]) if header else response


def was_cut_short(response: Response) -> bool:
    """Whether a request failed during pagination, so that loading the page again may give more rows."""
    header = response.header(HEADER)
    return header is not None and json.loads(header)["chain_end"] == "error_page"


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
