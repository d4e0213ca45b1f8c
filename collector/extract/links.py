"""Follow rules: the visits that a page and its rows lead to."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from collector.extract.context import RowContext
from collector.extract.errors import SelectorError
from collector.extract.forms import form_request
from collector.extract.ordering import in_document_order
from collector.extract.page import Page
from collector.extract.pagination import open_chain
from collector.extract.references import is_placeholder, link_in, web_url, without_secrets
from collector.extract.selectors.pipeline import Alternatives
from collector.model import ExtractResult, Link, Record, Request, Visit
from collector.spider.definition import RequestTemplate, Rule
from collector.spider.requests import build_request
from collector.spider.templates.template import TemplateError
from collector.urls import canonical, identity


class FoundRequest(NamedTuple):
    """A request that a rule makes, and what in the page it was made from."""

    source: Any
    request: Request
    rule: Rule


class CompiledRule:
    """A compiled rule."""

    def __init__(self, rule: Rule, index: int, in_table: bool) -> None:
        self.rule = rule
        self._is_templated = not rule.links and not rule.submit
        in_cells = any(selector.column is not None and not selector.from_page for selector in rule.links)
        self.per_record = self._is_templated or (in_cells and in_table)
        key = "submit" if rule.submit else "links"
        self._selectors = Alternatives(rule.submit or rule.links, f"follow[{index}].{key}", many=True)
        self._is_bare = rule.request == RequestTemplate()
        self._filters = bool(rule.filter.match or rule.filter.exclude)

    def found_requests(
        self, row: Any, context: RowContext, extracted: ExtractResult
    ) -> Iterator[FoundRequest]:
        """Its requests from a row or a whole page. What it passes over is counted in the harvest."""
        rule = self.rule
        try:
            for source, request in self._requests(row, context):
                if not isinstance(request, str) and self._filters and not rule.filter.allows(request.url):
                    request = "filtered"
                if isinstance(request, str):
                    extracted.skipped[request] += 1
                    extracted.skipped_by_rule[rule.name] += 1
                else:
                    yield FoundRequest(source, request, rule)
        except TemplateError as error:
            raise SelectorError(f"The request of {rule.name} cannot be made.", str(error)) from None

    def _requests(self, row: Any, context: RowContext) -> Iterator[tuple[Any, Request | str]]:
        rule, page = self.rule, context.page
        if self._is_templated:
            yield row, self._build(context, base=page.base_url)
        elif rule.submit:
            for form in self._selectors.items(row, context)[: None if rule.submit[0].all else 1]:
                sent = form_request(form, page, rule.click, rule.request.form or ())
                yield form, sent if isinstance(sent, str) else self._build(context, onto=sent)
        else:
            made: dict[str | None, Request | str] = {None: "null_url"}
            for item in self._selectors.items(row, context):
                reference = link_in(item, page)
                if rule.merge and is_placeholder(reference):  # it would merge the row with its own list
                    reference = None
                if reference is not None and reference not in made:
                    made[reference] = self._link(reference, context)
                yield item, made[reference]

    def _link(self, reference: str, context: RowContext) -> Request | str:
        url, reason = web_url(reference, context.page)
        if url is None:
            return reason
        return Request(url) if self._is_bare else self._build(context, url=url)

    def _build(self, context: RowContext, **target: Any) -> Request | str:
        request = build_request(self.rule.request, context.names, **target)
        if isinstance(request, str):
            return request
        return replace(request, url=without_secrets(request.url, context.page))


class LinkCollector:
    """Turns one page's leads into links. Of its several spellings of a request, the first is used."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._spellings: dict[Hashable, Request] = {}

    def links(self, found_requests: Iterable[FoundRequest], carried: Record, lineage: str) -> list[Link]:
        page = self._page
        ordered = list(found_requests)
        if len(page.type.follow) > 1 and any(found.rule is not ordered[0].rule for found in ordered):
            ordered = in_document_order(ordered, [found.source for found in ordered], page)
        links: dict[Hashable, Link] = {}
        for _, request, rule in ordered:
            key = _request_key(request)
            if (key, rule.page) not in links:
                visit = Visit(
                    self._spellings.setdefault(key, request), rule.page, carried=carried, lineage=lineage
                )
                links[key, rule.page] = Link(open_chain(page.spider, visit), rule.name)
        return list(links.values())


def _request_key(request: Request) -> Hashable:
    """Equal where identities are, without the cost of a digest for a plain link."""
    is_plain = request.method == "GET" and not (request.headers or request.secrets)
    return canonical(request.url) if is_plain and request.form is request.json is None else identity(request)
