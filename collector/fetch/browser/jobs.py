"""What the browser is to do on a page, worked out from its page type."""

import re
from collections.abc import Mapping
from typing import Any

from collector.extract.formats.charsets import HEADER_CHARSET, decode
from collector.fetch.browser.messages import BrowserReply, PageAction, RowFinder
from collector.fetch.browser.router import as_reply
from collector.model import Response
from collector.spider.definition import Action, PageType, Selector

PARSEL_ONLY = re.compile(r"""::text|::attr\([^)]*\)|:contains\((?:"[^"]*"|'[^']*'|[^)]*)\)""")


def is_web_page(response: Response) -> bool:
    """Whether there is anything for a browser to draw."""
    kind = response.header("content-type") or ("html" if response.body.lstrip().startswith(b"<") else "")
    return 200 <= response.status < 300 and response.status not in (204, 205) and "html" in kind.lower()


def document_for(response: Response, encoding: str | None) -> BrowserReply:
    """The page in the charset that it would be read in without a browser. Its cookies come from the jar."""
    reply, kind = as_reply(response), response.header("content-type") or "text/html"
    reply = reply._replace(headers=tuple(pair for pair in reply.headers if pair[0].lower() != "set-cookie"))
    if encoding or not HEADER_CHARSET.search(kind):
        charset = decode(reply.body, encoding=encoding, format="html", url=response.url).charset
        headers = (pair for pair in reply.headers if pair[0].lower() != "content-type")
        return reply._replace(
            headers=(*headers, ("Content-Type", f"{kind.partition(';')[0]}; charset={charset}"))
        )
    return reply


def page_action(action: Action, names: Mapping[str, Any], secret_origins: frozenset[str]) -> PageAction:
    """Raises TemplateError."""
    if action.value is None:
        return PageAction(action.kind, action.target, is_optional=action.optional)
    origins = secret_origins if action.value.env_names else None
    return PageAction(action.kind, action.target, action.value.render_text(names) or "", origins)


def row_finder(page_type: PageType) -> RowFinder:
    """It may find more than the spider's selectors do."""
    links = [one for rule in page_type.follow for one in rule.links]
    fields = [one for selectors in (page_type.fields or {}).values() for one in selectors]
    rows = page_type.each or (() if fields else links)
    content = (_in_browser(one) for one in fields + links)
    return RowFinder(
        rows=tuple(filter(None, map(_in_browser, rows))),
        content=() if page_type.each else tuple(found[1] for found in content if found and found[0] == "css"),
    )


def _in_browser(selector: Selector) -> tuple[str, str] | None:
    if selector.table:
        return "css", f":is({PARSEL_ONLY.sub('', selector.table)}) tr:has(td)"
    if selector.css:
        return "css", PARSEL_ONLY.sub("", selector.css)
    return ("xpath", selector.xpath) if selector.xpath else None
