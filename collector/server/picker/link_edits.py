"""The next page, and the page behind each row's link."""

from dataclasses import replace
from typing import Any

from collector.extract.formats.html import select_elements
from collector.infer.element_paths import path_of
from collector.infer.errors import InferenceError
from collector.infer.fields.names import field_name
from collector.infer.pagination.next_links import link_selector
from collector.infer.proposal import Paging, Proposal
from collector.infer.propose import propose
from collector.infer.rows.selectors import row_selector
from collector.infer.spider_text import shorthand
from collector.model import Record
from collector.server.picker.picking import Picking, inert
from collector.server.picker.selectors import examples_in, steps_in_page, steps_in_row
from collector.server.picker.values import link_at, picked_value
from collector.spider.definition import START

NEEDS_BROWSER = "works only in a browser. Choose to load the page in a browser, then try again."


def pagination_proposal(picking: Picking, element: int | None) -> tuple[Proposal, list[Record]] | None:
    """A proposal whose paginators are to be tried, with its records: the picked link, else those found."""
    reading = picking.listing
    fields = {name: (reading.type.fields or {})[name] for name in reading.field_names}
    examples = max((examples_in(reading, row, fields) for row in reading.rows[:5]), key=len, default=[])
    try:
        proposal = propose(reading.source, examples)[0]
    except InferenceError:
        if element is None:
            return None
        proposal = Proposal("html", None, {"text": [{"css": "body"}]})
    if element is not None:
        link = link_at(reading.element(element))
        steps = link and (link_selector(reading.parsed, link) or {"css": path_of(link).css})
        proposal = replace(proposal, pagings=[Paging({"next": steps})])
    return proposal, reading.source.records(proposal)


def is_link(picking: Picking, element: int) -> bool:
    return link_at(picking.listing.element(element)) is not None


def click_for_more(picking: Picking, link: str | None, element: int) -> Picking:
    reading = picking.listing
    if not reading.type.browser:
        raise InferenceError(f"That is not a link, and a button {NEEDS_BROWSER}")
    picked = reading.element(element)
    button = picked.closest("button, a, input, [role=button]") or picked
    css = row_selector(reading.document, button, [button])
    is_exact = select_elements(reading.document, css) == [button]
    return with_pagination(picking, inert([{"click": css if is_exact else path_of(button).css}])[0])


def scroll_for_more(picking: Picking, link: str | None) -> Picking:
    if not picking.listing.type.browser:
        raise InferenceError(f"Scrolling {NEEDS_BROWSER}")
    return with_pagination(picking, {"scroll": True})


def remove_next(picking: Picking, link: str | None) -> Picking:
    return picking.with_entry(picking.first.visit.page_type, ["pagination"], None)


def with_pagination(picking: Picking, block: dict[str, Any]) -> Picking:
    page_type = picking.first.visit.page_type
    written = {key: shorthand(value, "css") for key, value in block.items()}
    if limit := picking.get(page_type, "pagination", "max_pages"):
        written["max_pages"] = limit
    return picking.with_entry(page_type, ["pagination"], written)


def follow_link(picking: Picking, link: str | None, element: int) -> Picking:
    """Open this link of every row. The page type that it leads to keeps its fields."""
    reading, rule = picking.listing, picking.rule
    page_type, value = reading.type.name, picked_value(reading.element(element), "link")
    row = reading.row_holding(value.element)
    if not reading.type.fields or (reading.type.each and row is None):
        raise InferenceError("Pick a value of the rows first, then a link inside one of them.")
    found = steps_in_row(reading, row, value, "link") if row else steps_in_page(reading, value, "link")
    links = [shorthand({key: one[key] for key in one.keys() - {"attr", "type"}}, "css") for one in found]
    if reading.type.each and reading.type.each[0].table is not None:
        links = [{"css": one} if isinstance(one, str) else dict(sorted(one.items())) for one in links]
    target = rule.page if rule else field_name("detail", picking.spider.pages)
    own = {"links": links if len(links) > 1 else links[0], "page": target, "merge": True}
    rules = [*_other_rules(picking), own]
    picking = picking.with_entry(page_type, ["follow"], rules if len(rules) > 1 else own)
    if rule is None:
        picking = picking.with_entry(START, ["pages", target], {})
        picking = picking.with_entry(target, ["browser"], True) if reading.type.browser else picking
    return picking


def remove_link(picking: Picking, link: str | None) -> Picking:
    """With the fields of the linked page."""
    if picking.rule is None:
        return picking
    target, others = picking.rule.page, _other_rules(picking)
    picking = picking.with_entry(picking.first.visit.page_type, ["follow"], others or None)
    return picking.with_entry(START, ["pages", target], None)


def _other_rules(picking: Picking) -> list[Any]:
    written = picking.get(picking.first.visit.page_type, "follow") or []
    rules = picking.spider.pages[picking.first.visit.page_type].follow
    pairs = zip(rules, written if isinstance(written, list) else [written], strict=False)
    return [text for rule, text in pairs if rule is not picking.rule]
