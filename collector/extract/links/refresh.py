"""An immediate `Refresh`, as a header or a meta tag, on a page that gave nothing else."""

import re
from typing import Any

from collector.extract.compiled import CompiledPageType
from collector.extract.formats.html import parse_html
from collector.extract.page import Page
from collector.extract.rows import ParsedRow
from collector.extract.selectors.items import has_value
from collector.model import HeldRow
from collector.urls import canonical

# The HTML standard's syntax, with a delay of under one second.
IMMEDIATE = re.compile(
    r"""\s*(?:0+|(?=\.))(?:\.[\d.]*)?(?=[\s;,])\s*[;,]?\s*(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.*))""",
    re.IGNORECASE | re.DOTALL,
)
HTTP_EQUIV = re.compile(rb"""http-equiv\s*=\s*["']?refresh""", re.IGNORECASE)
META = "meta[http-equiv=refresh i][content]:not(noscript *)"


def gives_something(page: Page, compiled: CompiledPageType, rows: list[ParsedRow]) -> bool:
    """Whether it has a value, a merged link or a next page. Constants and defaults are not its own values."""
    fields, result = page.type.fields or {}, page.result
    if rows and page.type.has_rows and not compiled.own_fields:
        return True
    for row in rows:
        for name in compiled.own_fields:
            value = row.context.fields[name]
            if _is_filled(value) and all(value != one.default for one in fields[name]):
                return True
    return bool(result.next) or any(isinstance(row, HeldRow) and row.links for row in result.rows)


def _is_filled(value: Any) -> bool:
    return any(map(_is_filled, value.values())) if isinstance(value, dict) else has_value(value)


def refresh_target(page: Page) -> str | None:
    """The URL, of any scheme, unless it is the page's own."""
    header = next((value for name, value in page.response.headers if name.lower() == "refresh"), None)
    match = IMMEDIATE.match(header or "")
    is_html = page.type.format.is_html or "html" in page.content_type
    if not match and is_html and HTTP_EQUIV.search(page.response.body):
        metas = parse_html(page.decoded.text).select(META)
        match = next(filter(None, (IMMEDIATE.match(meta.attr("content") or "") for meta in metas)), None)
    reference = (match[1] or match[2] or match[3] or "").strip() if match else ""
    url = (page.absolute(reference) or "").partition("#")[0] if reference else ""
    return url if url and canonical(url) != canonical(page.response.url) else None
