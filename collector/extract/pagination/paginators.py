"""How each kind of pagination finds the next page, and when a chain ends.

All of a chain's state travels in its visit, never in memory, so that it goes on after a kill.
"""

import re
from dataclasses import replace
from typing import Any

from collector.extract.conditions import is_truthy
from collector.extract.context import RowContext
from collector.extract.errors import SelectorError
from collector.extract.links.forms import form_request
from collector.extract.links.references import is_placeholder, link_in, web_url, without_secrets
from collector.extract.page import Page
from collector.extract.pagination.endings import end_chain
from collector.extract.pagination.loops import LoopDetector, PageContent
from collector.extract.pagination.requests import with_parameter
from collector.extract.selectors.items import as_data, has_value
from collector.extract.selectors.pipeline import Alternatives
from collector.model import Chain, More, Request, Role
from collector.spider.definition import Pagination, RequestTemplate
from collector.spider.requests import build_request
from collector.spider.templates.template import TemplateError, as_text
from collector.urls import identity, resolve

MAX_EMPTY_PAGES = 100
MAX_REPEATED_PAGES = 20
MAX_ALIKE_PAGES = 100
LINK_VALUE = re.compile(r"""<([^>]*)>((?:\s*;\s*[\w*-]+(?:\s*=\s*(?:"(?:[^"\\]|\\.)*"|[^,;]*))?)*)""")
LINK_PARAMETER = re.compile(r""";\s*([\w*-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^,;]*))""")


class Paginator:
    def __init__(self, pagination: Pagination) -> None:
        self._settings = pagination
        kind = pagination.kind
        self.counts = kind in ("counter", "url")
        self.follows_links = kind in ("next", "link_header")
        selectors = pagination.next or pagination.cursor or pagination.submit
        self._selectors = Alternatives(selectors, f"pagination.{kind}", many=kind == "next")
        self._while = Alternatives(pagination.while_, "pagination.while")

    def advance(self, context: RowContext, content: PageContent) -> None:
        """Set the result's next visit, or why there is none. A page that adds nothing is dropped."""
        page = context.page
        chain = page.visit.chain or Chain()
        more = (self._while.first_result(page.root, context, _more_in) if self._while else None) or More.NO
        if content.values:
            checked = self._check_repeats(page, chain, content, bool(more))
        else:
            checked = self._check_empty(page, chain, content, more)
        if isinstance(checked, str):
            end_chain(page, checked, more)
        elif self._while and not more:
            end_chain(page, "while")
        elif reason := self._continue(context, checked, more):
            end_chain(page, reason, more)
        elif not content.values and (more or self._settings.kind == "cursor"):
            page.result.empty = False

    def _check_empty(self, page: Page, chain: Chain, content: PageContent, more: More) -> Chain | str:
        """The chain after a page without rows or links, or the reason why it ends."""
        kind = self._settings.kind
        if not more and kind != "cursor":
            if not self.counts and not (kind == "submit" and chain.empty_pages):
                return replace(chain, empty_pages=int(kind == "submit"))
            if chain.position > 1:  # the expected way to end, so not a page that lacks its rows
                page.discard()
            if kind == "submit":
                page.warn("Pagination ended at a second page in a row without rows or links.")
            return "empty_page"
        if self.follows_links and content.has_unfollowed_links:
            return replace(chain, empty_pages=0)
        if self.counts:
            page.discard()
        if chain.empty_pages + 1 < MAX_EMPTY_PAGES:
            return replace(chain, empty_pages=chain.empty_pages + 1)
        page.result.empty = False
        message = f"Pagination ended after {MAX_EMPTY_PAGES} pages in a row without rows or links."
        page.warn(f"{message} The site said that there is more.", page.response.url)
        return "more_expected" if more is More.STATED else "empty_pages"

    def _check_repeats(self, page: Page, chain: Chain, content: PageContent, has_more: bool) -> Chain | str:
        """The chain after a page with rows or links, or the reason why it ends."""
        loops = LoopDetector(chain, content)
        circle = None if self.follows_links or loops.repeats_previous else loops.circle_warning
        if loops.repeats_previous or circle:
            page.discard()
            page.result.skipped["repeated_page"] += 1
            if circle:
                page.warn(circle, page.response.url)
            if not self.follows_links:
                return "repeated_page"
        if self.follows_links:
            is_alike, limit, what = loops.repeats_previous, MAX_REPEATED_PAGES, "repeated"
        else:
            # Past its end, a site may give the last page for ever, with a new time or rank in each row.
            is_alike = loops.has_previous_values and not has_more and self._settings.kind != "cursor"
            limit, what = MAX_ALIKE_PAGES, "gave the same values as"
        alike_pages = chain.alike_pages + 1 if is_alike else 0
        if alike_pages >= limit:
            message = f"Pagination ended after {limit} pages in a row that {what} the page before."
            page.warn(message, page.response.url)
            return "repeated_pages"
        most_rows = self._check_step(page, chain, content.size)
        state = loops.next_state()
        return replace(chain, previous=state, empty_pages=0, alike_pages=alike_pages, most_rows=most_rows)

    def _check_step(self, page: Page, chain: Chain, size: int) -> int:
        """Warn if no page so far was as long as an offset's step. Gives the most rows on any page."""
        step = self._settings.step
        if not self.counts or step <= 1:
            return 0
        if 0 < size <= chain.most_rows < step:
            page.warn(
                f"Pagination's step is {step:,}, but the site's pages hold at most {chain.most_rows:,}. "
                f"If it counts rows, those in between were skipped: set `step: {chain.most_rows}`.",
                page.response.url,
            )
            # Pages a little short, by varying amounts, are a site that hides some rows, not one that caps.
            if size == chain.most_rows or 2 * chain.most_rows <= step:
                page.result.skipped["short_step"] += 1
        return max(size, chain.most_rows)

    def _continue(self, context: RowContext, chain: Chain, more: More) -> str | None:
        """Set the result's next visit, or give the reason why there is none."""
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
            return request
        request = replace(request, url=without_secrets(request.url, page))
        if (more or settings.kind == "cursor") and identity(request) == identity(page.visit.request):
            if not more or settings.kind != "cursor":
                return "repeated_request"
            chain = replace(chain, by_position=True)
        if settings.max_pages is not None and chain.position >= settings.max_pages:
            page.warn(f"Pagination stopped at its max_pages of {settings.max_pages:,}.", page.response.url)
            return "max_pages"
        if settings.kind == "url":
            first_url, first_base = _first_page(page)
            chain = replace(chain, first_url=first_url, first_base=first_base)
        chain = replace(chain, position=chain.position + 1, n=n, more=more)
        page.result.next = replace(page.visit, request=request, role=Role.PAGE, chain=chain)
        return None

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


def _more_in(item: Any, page: Page) -> More:
    if not is_truthy(item, page):
        return More.NO
    is_flag = not isinstance(item, dict | list) and str(as_data(item)).lower() in ("true", "yes", "1")
    return More.STATED if is_flag else More.IMPLIED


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
