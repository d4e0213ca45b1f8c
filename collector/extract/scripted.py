"""Noticing a page whose rows are drawn by scripts, which would otherwise look like an empty one."""

import re

from turbohtml import Document

from collector.extract.formats.html import text_of
from collector.extract.page import Page
from collector.extract.selectors.items import has_value

APP_ROOTS = "#root, #app, #__next, #__nuxt, #___gatsby, app-root, [data-reactroot], [ng-view]"
CONTAINERS = "main, tbody, body :is(ul, ol, div, section)[id]"
CODE = 'script:not([type*="json"])'
FETCHES = re.compile(r"\bfetch\(|XMLHttpRequest|\$\.(ajax|get|post)|axios|innerHTML|insertAdjacentHTML")
# A script that neither loads more code nor touches the page, such as one that holds data, draws nothing.
MAY_DRAW = re.compile(r"\bsrc\s*=|\bimport\b|document|fetch\(|\$[(.]|HTML|Text\b|textContent|append|render")
LITTLE_TEXT = 80
SCRIPTED = "A page gave nothing, and seems to be built by JavaScript. Add `browser: true` to its page type."


def is_scripted(document: Document) -> bool:
    """Whether it has scripts, and an empty place for them to draw in."""
    scripts, body = document.select(CODE), document.select_one("body")
    if not any(MAY_DRAW.search(script.html) for script in scripts):
        return False
    notices = sum(len(text_of(notice)) for notice in document.select("body noscript"))
    if body is None or len(text_of(body)) - notices < LITTLE_TEXT:
        return True
    draws = any(FETCHES.search(script.html) for script in scripts)
    places = document.select(f"{APP_ROOTS}, {CONTAINERS}" if draws else APP_ROOTS)
    return any(len(text := text_of(place)) < 30 and (not text or "oading" in text) for place in places)


def warn_if_scripted(page: Page) -> None:
    result, chain = page.result, page.visit.chain
    if len(result.rows) > 1 or result.links or page.type.browser or not isinstance(page.root, Document):
        return
    if (chain and chain.position > 1) or result.skipped.keys() - {"required"}:
        return
    if result.rows:
        row = result.rows[0]
        names = [name for name, selectors in (page.type.fields or {}).items() if selectors[0].value is None]
        if (
            page.type.each
            or not names
            or not isinstance(row, dict)
            or any(has_value(row.get(n)) for n in names)
        ):
            return
    if (page.type.has_rows or page.type.follow) and is_scripted(page.root):
        page.warn(SCRIPTED, page.response.url)
