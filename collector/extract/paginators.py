"""How each kind of pagination goes on from a page, and when a chain ends."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from collector.extract.conditions import is_truthy
from collector.extract.context import RowContext
from collector.extract.errors import SelectorError
from collector.extract.forms import form_request
from collector.extract.page import Page
from collector.extract.pagination import with_parameter
from collector.extract.references import is_placeholder, link_in, web_url, without_secrets
from collector.extract.selectors.items import has_value
from collector.extract.selectors.pipeline import Alternatives
from collector.model import Chain, ExtractResult, Request, Role
from collector.spider.definition import Pagination, RequestTemplate
from collector.spider.requests import build_request
from collector.spider.templates.template import TemplateError, as_text
from collector.urls import resolve

COUNTERS = ("counter", "url")
LINK_VALUE = re.compile(r"""<([^>]*)>((?:\s*;\s*[\w*-]+(?:\s*=\s*(?:"(?:[^"\\]|\\.)*"|[^,;]*))?)*)""")
LINK_PARAMETER = re.compile(r""";\s*([\w*-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^,;]*))""")


class Paginator:
    def __init__(self, pagination: Pagination) -> None:
        self.settings = pagination
        self.counts = pagination.kind in COUNTERS
        self.compares_pages = pagination.kind not in ("next", "link_header")
        selectors = pagination.next or pagination.cursor or pagination.submit
        self.selectors = Alternatives(
            selectors, f"pagination.{pagination.kind}", many=pagination.kind == "next"
        )
        self._while = Alternatives(pagination.while_, "pagination.while")

    def advance(self, context: RowContext, extracted: ExtractResult, loop_state: str) -> None:
        """Give the harvest its next visit, or the reason why there is none."""
        page, settings = context.page, self.settings
        chain = page.visit.chain or Chain()
        n = self._next_number(chain)
        if self._while and not self._while.first_result(page.root, context, is_truthy):
            extracted.chain_end = "while"
            return
        try:
            request = NEXT_REQUESTS[settings.kind](self, context, n)
        except TemplateError as error:
            raise SelectorError("The request for the next page cannot be made.", str(error)) from None
        if isinstance(request, str):
            extracted.chain_end = request
        elif settings.max_pages is not None and chain.position >= settings.max_pages:
            extracted.chain_end = "max_pages"
            page.warn(f"Pagination stopped at its max_pages of {settings.max_pages:,}.", page.response.url)
        else:
            request = replace(request, url=without_secrets(request.url, page))
            first = _first_page(page) if settings.kind == "url" else ()
            next_chain = Chain(chain.position + 1, n, loop_state, *first)
            extracted.next = replace(page.visit, request=request, role=Role.PAGE, chain=next_chain)

    def _next_number(self, chain: Chain) -> int | None:
        settings = self.settings
        if settings.kind not in (*COUNTERS, "submit"):
            return None
        if chain.n is not None:
            return chain.n + settings.step
        return 2 if settings.start is None else int(settings.start)


def _by_link(paginator: Paginator, context: RowContext, n: int | None) -> Request | str:
    page = context.page
    reference = paginator.selectors.first_result(page.root, context, _next_reference)
    if reference is None:
        return "no_next"
    return _to_url(web_url(reference, page)[0], reference, page)


def _next_reference(item: Any, page: Page) -> str | None:
    if item is True or (type(item) is dict and any(item.values())):
        page.warn(
            "Pagination's `next` found something that is not a URL. Select the URL itself.", as_text(item)
        )
    reference = link_in(item, page)
    return None if is_placeholder(reference) else reference


def _by_header(paginator: Paginator, context: RowContext, n: int | None) -> Request | str:
    response = context.page.response
    wanted = (paginator.settings.link_header or "next").lower()
    for reference, relations in _header_links(response.header("link") or ""):
        if wanted in relations:
            return _to_url(resolve(reference, response.url), reference, context.page)
    return "no_next"


def _by_counter(paginator: Paginator, context: RowContext, n: int | None) -> Request | str:
    return with_parameter(context.page.visit.request, paginator.settings, n)


def _by_cursor(paginator: Paginator, context: RowContext, n: int | None) -> Request | str:
    cursor = paginator.selectors.value_or_raise(context.page.root, context)
    if not has_value(cursor) or cursor is False or cursor == {}:
        return "no_cursor"
    return with_parameter(context.page.visit.request, paginator.settings, cursor)


def _by_url(paginator: Paginator, context: RowContext, n: int | None) -> Request | str:
    """From the chain's first page, or `page/{{ n }}/` would lead from page/2/ to page/2/page/3/."""
    page = context.page
    url, base = _first_page(page)
    names = {**context.names, "n": n}
    if names["page"] is page.names["page"]:  # unless a field has taken the name
        names["page"] = names["page"] | {"url": url}
    template = RequestTemplate(url=paginator.settings.url)
    return build_request(template, names, base=base, onto=page.visit.request)


def _first_page(page: Page) -> tuple[str, str]:
    chain = page.visit.chain or Chain()
    return chain.first_url or page.response.url, chain.first_base or page.base_url


def _by_form(paginator: Paginator, context: RowContext, n: int | None) -> Request | str:
    page, settings = context.page, paginator.settings
    form = next(iter(paginator.selectors.items(page.root, context)), None)
    sent = form_request(form, page, settings.click, settings.form, again=True)
    if isinstance(sent, str):
        return sent
    sent = _with_own_headers(sent, page.visit.request)
    return build_request(RequestTemplate(form=settings.form or None), {**context.names, "n": n}, onto=sent)


NEXT_REQUESTS: dict[str, Callable[[Paginator, RowContext, int | None], Request | str]] = {
    "next": _by_link,
    "link_header": _by_header,
    "counter": _by_counter,
    "cursor": _by_cursor,
    "url": _by_url,
    "submit": _by_form,
}


def _to_url(url: str | None, reference: str, page: Page) -> Request | str:
    """An API's next page is asked for like the first. A link in HTML is a GET, as in a browser."""
    if url is None:
        page.warn("Pagination ended at a next link that is not a web address.", reference)
        return "bad_url"
    previous = page.visit.request
    return (
        _with_own_headers(Request(url), previous) if page.type.format.is_html else replace(previous, url=url)
    )


def _with_own_headers(request: Request, previous: Request) -> Request:
    secret = tuple(item for item in previous.secrets if item.location == "headers")
    return replace(request, headers=previous.headers, secrets=secret)


def _header_links(header: str) -> Iterator[tuple[str, list[str]]]:
    for link in LINK_VALUE.finditer(header):
        values = (
            quoted or bare for name, quoted, bare in LINK_PARAMETER.findall(link[2]) if name.lower() == "rel"
        )
        yield link[1], next(values, "").strip("' ").lower().split()
