"""Numbered pagers: finds the current page's marker, and the page number in the URL."""

import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import parse_qsl, urlsplit

from turbohtml import Element

from collector.extract.formats.html import text_of
from collector.extract.formats.trees import elements
from collector.infer.class_names import classes_of
from collector.infer.fields.names import words_of
from collector.infer.pagination.api import PARAMETER
from collector.infer.parsed_page import ParsedPage
from collector.infer.proposal import Paging
from collector.infer.simple_selectors import class_css
from collector.infer.spider_text import no_template
from collector.urls import hostname_of, resolve

PAGER = re.compile(r"pagin|pager|paging|page-?(?:nav|numbers|links)|pages\b|nav-links", re.IGNORECASE)
PAGE_NUMBER = re.compile(
    r"(?:page|seite|pagina|[?&/]p|pg|offset|start)[a-z_]*[=/_-]?(\d{1,9})", re.IGNORECASE
)
CURRENT_WORDS = frozenset({"current", "active", "selected"})
PAGER_BUTTONS = ":is([class*=pagin i], [aria-label*=pagin i], [class*=pager i]) button"


def current_before(link: Element) -> tuple[Element, Element] | None:
    """The marker of the current page, and the item after it, if that is this numbered link."""
    number = text_of(link)
    if not (number.isascii() and number.isdigit() and len(number) < 7):
        return None
    for item in islice(elements([link, *link.ancestors]), 2):
        before = next(elements(item.previous_siblings), None)
        if before and re.findall(r"\d+", before.text) == [str(int(number) - 1)]:
            unlinked = not before.matches("a[href], :has(a[href])")
            marked = any(map(current_marks, [before, *before.iter_elements()]))
            return (before, item) if unlinked or marked else None
    return None


def current_marks(element: Element) -> list[str]:
    """Selectors for whatever says that an element is the current one."""
    classes = [class_css(name) for name in classes_of(element) if CURRENT_WORDS & set(words_of(name))]
    return classes if element.attr("aria-current") in (None, "false") else [*classes, "[aria-current]"]


def pager_counters(parsed: ParsedPage) -> Iterator[Paging]:
    """For a pager in which no selector finds the next link from every page."""
    here = int((PAGE_NUMBER.findall(parsed.url) or [1])[-1])
    for link in parsed.document.select("a[href]"):
        url = resolve(link.attr("href") or "", parsed.base) if link.text.strip() == str(here + 1) else None
        if url and hostname_of(url) == hostname_of(parsed.url) and (block := _counter(parsed.url, url, here)):
            yield Paging(block, guessed=True)
    if any(button.text.strip() == "2" for button in parsed.document.select(PAGER_BUTTONS)) and here == 1:
        yield Paging({"param": "page", "start": 1}, guessed=True)


def has_pager(parsed: ParsedPage) -> bool:
    """Whether the page offers a page 2 by number, as a link or a button that only a script may follow."""
    offers = (one for one in parsed.document.select("a, button") if one.text.strip() == "2")
    holders = (holder for one in offers for holder in islice(elements(one.ancestors), 4))
    return any(
        PAGER.search(f"{one.attr('class')} {one.attr('id')} {one.attr('aria-label')}") for one in holders
    )


def _counter(url: str, following: str, page: int) -> dict[str, object] | None:
    ours, theirs = urlsplit(url), urlsplit(following)
    changed = set(parse_qsl(theirs.query)) - set(parse_qsl(ours.query))
    numbers = list(PAGE_NUMBER.finditer(following))
    if not numbers:
        return None
    value = int(numbers[-1][1])
    if ours.path == theirs.path and len(changed) == 1:
        name, text = changed.pop()
        if text == numbers[-1][1] and PARAMETER.fullmatch(name):
            if value == page + 1:
                return {"param": name, "start": page}
            return {"param": name, "start": 0, "step": value} if page == 1 and value else None
    start, end = numbers[-1].span(1)
    template = f"{no_template(following[:start])}{{{{ n }}}}{no_template(following[end:])}"
    return {"url": template, "start": value} if value == page + 1 else None
