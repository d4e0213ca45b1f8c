"""A "load more" button that holds the address of the next rows. What it brings often has no such button."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from turbohtml import Element

from collector.extract.formats.html import select_elements, text_of
from collector.extract.formats.trees import elements
from collector.infer.element_paths import path_of
from collector.infer.pagination.next_links import OTHER_NEXT, SAYS_MORE, SAYS_NEXT
from collector.infer.pagination.page_numbers import PAGE_NUMBER
from collector.infer.parsed_page import ParsedPage
from collector.infer.proposal import Paging
from collector.infer.simple_selectors import id_selectors, selectors_of
from collector.infer.source_page import SourcePage
from collector.infer.spider_text import no_template
from collector.urls import hostname_of, resolve

MARKED = re.compile(r"(?:load|show|view|see)[-_ ]?more|more[-_](?:button|btn|link)", re.IGNORECASE)
ADDRESS = re.compile(r"(?:https?:/|\.{0,2})/\S*|\S*\?\S+=\S*")
NO_ADDRESS = re.compile(r"\s*(?:#|javascript:|$)", re.IGNORECASE)
MAX_BUTTONS = 2  # each is tried in a browser
OFFSET_NAME = re.compile("offset|start", re.IGNORECASE)
ANY_NUMBER = re.compile(r"[=/](\d{1,6})(?=[&/]|\.\w+$|$)")


def more_buttons(parsed: ParsedPage, rows: Sequence[Element]) -> Iterator[Element]:
    in_rows = set(rows)
    for button in parsed.document.select("button, a, [role=button], [class*=more i], [id*=more i]"):
        text = " ".join(re.findall(r"\w+", text_of(button))) if len(button.text) < 200 else ""
        is_marked = MARKED.search(f"{button.attr('class')} {button.attr('id')}")
        says_more = " " in text and SAYS_MORE.fullmatch(text)
        is_apart = in_rows.isdisjoint([button, *button.ancestors])
        if (
            (is_marked or says_more)
            and is_apart
            and not parsed.regions.around(button) - {"pager", "pagination"}
        ):
            yield button


def browser_pagings(page: SourcePage, *, scrolls: bool, each: str | None = None) -> Iterator[dict[str, Any]]:
    """`pagination` blocks for a browser: a click on a button that offers more, and scrolling if asked.

    `each` is the rows' CSS. A button inside a row is about that row.
    """
    parsed = ParsedPage(page)
    rows = set(select_elements(parsed.document, each)) if each else set()
    onward = (
        button
        for button in parsed.document.select("button, [role=button], a:is([href^='#'], :not([href]))")
        if any(
            SAYS_NEXT.fullmatch(text.strip(" ›»→>"))
            for text in (text_of(button), button.attr("aria-label") or "")
        )
    )
    more = sorted(more_buttons(parsed, []), key=lambda one: one.tag not in ("button", "a"))
    buttons = [one for one in [*more, *onward] if rows.isdisjoint(one.ancestors) and _may_page(one)]
    for button in buttons[:MAX_BUTTONS]:
        own = sorted([*id_selectors(button), *selectors_of(button, "more next")])
        holders = (
            mark for one in islice(elements(button.ancestors), 2) for mark in selectors_of(one, most=1)
        )
        options = [css for _, css in own if css != button.tag]
        options += [f"{mark.css} {button.tag}" for mark in sorted(holders) if mark.cost < 2]
        options += [button.tag, path_of(button).css]
        yield {"click": next(css for css in options if parsed.document.select(css) == [button])}
    if scrolls:
        yield {"scroll": True}


def _may_page(button: Element) -> bool:
    """Not if it is disabled, moves a slide show, or is an ordinary link, which needs no browser."""
    marks = [
        f"{one.attr('class')} {one.attr('id')}" for one in [button, *islice(elements(button.ancestors), 2)]
    ]
    link = button.closest("a[href]") or next(iter(button.select("a[href]")), None)
    is_link = link and not NO_ADDRESS.match(link.attr("href") or "")
    if is_link and "load" not in f"{marks[0]} {button.text}".lower():
        return False
    return "disabled" not in button.attrs and not any(map(OTHER_NEXT.search, marks))


def load_more_counters(parsed: ParsedPage, rows: Sequence[Element], count: int) -> Iterator[Paging]:
    """Counters from the buttons' addresses: a page's number, or an offset that is the `count` of rows."""
    here = int((PAGE_NUMBER.findall(parsed.url) or [1])[-1])
    for button in more_buttons(parsed, rows):
        for name in button.attrs:
            address = button.attr(name) or ""
            url = resolve(address, parsed.base) if ADDRESS.fullmatch(address) else None
            if url is None or hostname_of(url) != hostname_of(parsed.url):
                continue
            for number in list(PAGE_NUMBER.finditer(url)) or list(ANY_NUMBER.finditer(url)):
                value, (start, end) = int(number[1]), number.span(1)
                block = {
                    "url": f"{no_template(url[:start])}{{{{ n }}}}{no_template(url[end:])}",
                    "start": value,
                }
                # Of two rows, 2 may be the next page's number as well as its offset.
                if value in (count, count + 1) and (count > 2 or OFFSET_NAME.match(number[0])):
                    yield Paging(block | {"step": count}, guessed=True, from_button=True)
                elif value in (here, here + 1):
                    yield Paging(block, guessed=True, from_button=True)
