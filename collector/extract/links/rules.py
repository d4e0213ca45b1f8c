"""Follow rules: the visits that a page and its rows lead to."""

import json
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from turbohtml import Element, Node, Text

from collector.extract.context import RowContext
from collector.extract.errors import SelectorError
from collector.extract.links.forms import form_request
from collector.extract.links.references import is_placeholder, link_in, web_url, without_secrets
from collector.extract.links.traps import TRAP_WARNING, is_trap
from collector.extract.page import Page
from collector.extract.pagination.requests import open_chain
from collector.extract.selectors.pipeline import Alternatives
from collector.extract.selectors.tables import TableRow
from collector.model import Link, Record, Request, Visit
from collector.spider.definition import RequestTemplate, Rule
from collector.spider.requests import build_request
from collector.spider.templates.template import TemplateError
from collector.urls import canonical, digest, identity, route_of

CARRIED_BY = " carried by "  # in a lineage, before the row that a rule's `carry` ran for


class FoundRequest(NamedTuple):
    """A request that a rule makes, and what in the page it was made from."""

    source: Any
    request: Request
    rule: Rule
    context: RowContext
    route: str = ""  # the fragment, where a browser will load it


class CompiledRule:
    def __init__(self, rule: Rule, index: int, in_table: bool) -> None:
        self.rule = rule
        self._is_templated = not rule.links and not rule.submit
        in_cells = any(selector.column is not None and not selector.from_page for selector in rule.links)
        self.per_record = self._is_templated or bool(rule.carry) or (in_cells and in_table)
        key = "submit" if rule.submit else "links"
        self._selectors = Alternatives(rule.submit or rule.links, f"follow[{index}].{key}", many=True)
        self._is_bare = rule.request == RequestTemplate()
        self.filters = bool(rule.filter.match or rule.filter.exclude)

    def requests(self, row: Any, context: RowContext) -> Iterator[tuple[Any, Request | str]]:
        """Each source in the row with its request, or with the reason to skip it."""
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


def find_requests(rules: list[CompiledRule], row: Any, context: RowContext) -> list[FoundRequest]:
    """The requests from a row or a whole page. Those that are skipped are counted in the page's result."""
    found, result = [], context.page.result
    for compiled in rules:
        rule = compiled.rule
        has_routes = context.page.spider.pages[rule.page].browser is not None
        try:
            for source, request in compiled.requests(row, context):
                if compiled.filters and not isinstance(request, str) and not rule.filter.allows(request.url):
                    context.page.filtered_links.append(request.url)
                    request = "filtered"
                elif rule.links and not isinstance(request, str) and is_trap(request.url, context.page):
                    context.page.warn(TRAP_WARNING, request.url)
                    request = "trap"
                if isinstance(request, str):
                    result.skipped[request] += 1
                    result.skipped_by_rule[rule.name] += 1
                else:
                    route = _route(rule, source, context) if has_routes else ""
                    found.append(FoundRequest(source, request, rule, context, route))
        except TemplateError as error:
            raise SelectorError(f"The request of {rule.name} cannot be made.", str(error)) from None
    return found


def _route(rule: Rule, source: Any, context: RowContext) -> str:
    if rule.links:
        return route_of(link_in(source, context.page) or "")
    return route_of((rule.request.url and rule.request.url.render_url(context.names)) or "")


class LinkCollector:
    """Turns one page's requests into links, without duplicates. Of several spellings, the first is used."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._spellings: dict[Hashable, Request] = {}

    def links(self, found: list[FoundRequest], carried: Record, lineage: str) -> list[Link]:
        page = self._page
        if len(page.type.follow) > 1 and any(one.rule is not found[0].rule for one in found):
            found = _in_document_order(found, page)
        links: dict[Hashable, Link] = {}
        for _, request, rule, context, route in found:
            key = _request_key(request)
            values, own_lineage = (
                _carry(rule, context, carried, lineage) if rule.carry else (carried, lineage)
            )
            if (key, rule.page, own_lineage, route) not in links:
                request = self._spellings.setdefault(key, request)
                visit = Visit(
                    request,
                    rule.page,
                    carried=values,
                    lineage=own_lineage,
                    seed_names=page.visit.seed_names,
                    session=page.visit.session,
                )
                links[key, rule.page, own_lineage, route] = Link(
                    open_chain(page.spider, visit, route), rule.name
                )
        return list(links.values())


def _carry(rule: Rule, context: RowContext, carried: Record, lineage: str) -> tuple[Record, str]:
    """The values and the lineage of the pages that a record leads to.

    The row replaces any earlier one in the lineage, so that a circle of links comes to an end.
    """
    page = context.page
    values = carried | {name: context.render(template) for name, template in rule.carry.items()}
    request = replace(page.visit.request, url=page.response.url)
    row = digest(identity(request).hex(), page.visit.page_type, str(context.ordinal), json.dumps(values))
    return values, f"{lineage.partition(CARRIED_BY)[0]}{CARRIED_BY}{row.hex()}"


def _request_key(request: Request) -> Hashable:
    """Equal where identities are, without the cost of a digest for a plain link."""
    is_plain = request.method == "GET" and not (request.headers or request.secrets)
    return canonical(request.url) if is_plain and request.form is request.json is None else identity(request)


def _in_document_order(found: list[FoundRequest], page: Page) -> list[FoundRequest]:
    """Sorted by where each source stands. One that cannot be located stays after the one before."""
    by_value = any(isinstance(one.source, str) for one in found)
    positions = page.cache.memoize(("link order", by_value), lambda: _positions(page.root, by_value))
    located, position = [], 0
    for one in found:
        source = one.source.element if isinstance(one.source, TableRow) else one.source
        key = page.cache.origin(source) if isinstance(source, Node) else _key(source)
        position = positions.get(key, position)
        located.append((position, one))
    return [one for _, one in sorted(located, key=lambda pair: pair[0])]


def _positions(root: Any, by_value: bool) -> dict[Hashable, int]:
    """Where each node or JSON value first stands. Texts and attributes are listed only `by_value`."""
    keys = _data_keys(root)
    if isinstance(root, Node):
        keys = _markup_keys(root) if by_value else root.iter_elements()
    positions: dict[Hashable, int] = {}
    for number, key in enumerate(keys):
        positions.setdefault(key, number)
    return positions


def _markup_keys(root: Node) -> Iterator[Hashable]:
    for node in root.descendants:
        yield node
        if isinstance(node, Element):
            yield from (_key(node.attr(name)) for name in node.attrs)
        elif isinstance(node, Text):
            yield _key(node.data)


def _data_keys(root: Any) -> Iterator[Hashable]:
    pending = [root]
    while pending:
        item = pending.pop()
        yield _key(item)
        if isinstance(item, dict | list):
            pending.extend(reversed(item.values() if isinstance(item, dict) else item))


def _key(item: Any) -> Hashable:
    return item.strip() if isinstance(item, str) else id(item)
