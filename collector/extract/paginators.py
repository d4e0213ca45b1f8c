"""How each kind of pagination finds the next page, and when a chain ends.

All of a chain's state travels in its visit, never in memory, so that it goes on after a kill.
"""

import re
from dataclasses import replace
from typing import Any

from collector.extract.conditions import is_truthy
from collector.extract.context import RowContext
from collector.extract.errors import SelectorError
from collector.extract.forms import form_request
from collector.extract.loops import LoopDetector
from collector.extract.page import Page
from collector.extract.pagination import with_parameter
from collector.extract.references import is_placeholder, link_in, web_url, without_secrets
from collector.extract.selectors.items import has_value
from collector.extract.selectors.pipeline import Alternatives
from collector.model import Chain, Request, Role
from collector.spider.definition import Pagination, RequestTemplate
from collector.spider.requests import build_request
from collector.spider.templates.template import TemplateError, as_text
from collector.urls import resolve

LINK_VALUE = re.compile(r"""<([^>]*)>((?:\s*;\s*[\w*-]+(?:\s*=\s*(?:"(?:[^"\\]|\\.)*"|[^,;]*))?)*)""")
LINK_PARAMETER = re.compile(r""";\s*([\w*-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^,;]*))""")


class Paginator:
    def __init__(self, pagination: Pagination) -> None:
        self._settings = pagination
        kind = pagination.kind
        self.counts = kind in ("counter", "url")
        self.compares_pages = kind not in ("next", "link_header")
        selectors = pagination.next or pagination.cursor or pagination.submit
        self._selectors = Alternatives(selectors, f"pagination.{kind}", many=kind == "next")
        self._while = Alternatives(pagination.while_, "pagination.while")

    def advance(self, context: RowContext, content: list[Any] | None) -> None:
        """Set the result's next visit, or why there is none. `content` is given if it `compares_pages`."""
        page = context.page
        chain = page.visit.chain or Chain()
        loops = None if content is None else LoopDetector(chain, content)
        if self.counts and content == []:
            page.result.chain_end = "empty_page"
            if chain.position > 1:  # the expected way to end, so not a page that lacks its rows
                page.discard("empty_page")
        elif loops and loops.repeats:
            page.discard("repeated_page")
            if loops.warning:
                page.warn(loops.warning, page.response.url)
        elif self._while and not self._while.first_result(page.root, context, is_truthy):
            page.result.chain_end = "while"
        else:
            self._continue(context, chain, loops.next_state() if loops else "")

    def _continue(self, context: RowContext, chain: Chain, loop_state: str) -> None:
        page, settings = context.page, self._settings
        n = None
        if self.counts or settings.kind == "submit":
            start = 2 if settings.start is None else int(settings.start)
            n = start if chain.n is None else chain.n + settings.step
        try:
            request = self._next_request(context, n)
        except TemplateError as error:
            raise SelectorError("The request for the next page cannot be made.", str(error)) from None
        if isinstance(request, str):
            page.result.chain_end = request
        elif settings.max_pages is not None and chain.position >= settings.max_pages:
            page.result.chain_end = "max_pages"
            page.warn(f"Pagination stopped at its max_pages of {settings.max_pages:,}.", page.response.url)
        else:
            request = replace(request, url=without_secrets(request.url, page))
            first = _first_page(page) if settings.kind == "url" else ()
            next_chain = Chain(chain.position + 1, n, loop_state, *first)
            page.result.next = replace(page.visit, request=request, role=Role.PAGE, chain=next_chain)

    def _next_request(self, context: RowContext, n: int | None) -> Request | str:
        """The request, or the reason why the chain ends."""
        page, settings = context.page, self._settings
        match settings.kind:
            case "next":
                link = self._selectors.first_result(page.root, context, _next_link)
                return "no_next" if link is None else _to_url(web_url(link, page)[0], link, page)
            case "link_header":
                link = _header_link(page.response.header("link") or "", settings.link_header or "next")
                return "no_next" if link is None else _to_url(resolve(link, page.response.url), link, page)
            case "counter":
                return with_parameter(page.visit.request, settings, n)
            case "cursor":
                cursor = self._selectors.value_or_raise(page.root, context)
                if not has_value(cursor) or cursor is False or cursor == {}:
                    return "no_cursor"
                return with_parameter(page.visit.request, settings, cursor)
            case "url":
                return self._by_url(page, {**context.names, "n": n})
            case "submit":
                return self._by_form(context, {**context.names, "n": n})

    def _by_url(self, page: Page, names: dict[str, Any]) -> Request | str:
        """From the chain's first page, or `page/{{ n }}/` would lead from page/2/ to page/2/page/3/."""
        url, base = _first_page(page)
        if names["page"] is page.names["page"]:  # unless a field has taken the name
            names["page"] = names["page"] | {"url": url}
        template = RequestTemplate(url=self._settings.url)
        return build_request(template, names, base=base, onto=page.visit.request)

    def _by_form(self, context: RowContext, names: dict[str, Any]) -> Request | str:
        page, settings = context.page, self._settings
        form = next(iter(self._selectors.items(page.root, context)), None)
        sent = form_request(form, page, settings.click, settings.form, again=True)
        if isinstance(sent, str):
            return sent
        sent = _with_own_headers(sent, page.visit.request)
        return build_request(RequestTemplate(form=settings.form or None), names, onto=sent)


def _next_link(item: Any, page: Page) -> str | None:
    if item is True or (type(item) is dict and any(item.values())):
        message = "Pagination's `next` found something that is not a URL. Select the URL itself."
        page.warn(message, as_text(item))
    link = link_in(item, page)
    return None if is_placeholder(link) else link


def _first_page(page: Page) -> tuple[str, str]:
    chain = page.visit.chain or Chain()
    return chain.first_url or page.response.url, chain.first_base or page.base_url


def _to_url(url: str | None, link: str, page: Page) -> Request | str:
    """An API's next page is asked for like the first. A link in HTML is a GET, as in a browser."""
    if url is None:
        page.warn("Pagination ended at a next link that is not a web address.", link)
        return "bad_url"
    if page.type.format.is_html:
        return _with_own_headers(Request(url), page.visit.request)
    return replace(page.visit.request, url=url)


def _with_own_headers(request: Request, previous: Request) -> Request:
    secret = tuple(item for item in previous.secrets if item.location == "headers")
    return replace(request, headers=previous.headers, secrets=secret)


def _header_link(header: str, relation: str) -> str | None:
    for link in LINK_VALUE.finditer(header):
        parameters = LINK_PARAMETER.findall(link[2])
        rel = next((quoted or bare for name, quoted, bare in parameters if name.lower() == "rel"), "")
        if relation.lower() in rel.strip("' ").lower().split():
            return link[1]
    return None
