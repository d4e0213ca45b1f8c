"""The edits that the API takes. These functions run in the worker process."""

from collections.abc import Callable
from typing import Any

from collector.infer.corrections.given import Corrections
from collector.infer.errors import InferenceError
from collector.infer.formats.html import WebPage
from collector.infer.proposal import Proposal
from collector.infer.propose import propose
from collector.infer.source_page import SourcePage, records_of
from collector.infer.spider_text import no_template, spider_text
from collector.model import Response
from collector.server.picker import field_edits, link_edits, row_edits
from collector.server.picker.picking import Picking, inert
from collector.spider.definition import START
from collector.spider.yaml.writing import scalar

# Each takes a Picking, the link of the page that is shown, and the edit's other keys.
EDITS: dict[str, Callable[..., Picking]] = {
    "add_field": field_edits.add_field,
    "fill_field": field_edits.fill_field,
    "suggest_fields": field_edits.suggest_fields,
    "rename_field": field_edits.rename_field,
    "retype_field": field_edits.retype_field,
    "move_field": field_edits.move_field,
    "remove_field": field_edits.remove_field,
    "include_row": row_edits.include_row,
    "exclude_row": row_edits.exclude_row,
    "click_for_more": link_edits.click_for_more,
    "scroll_for_more": link_edits.scroll_for_more,
    "remove_next": link_edits.remove_next,
    "follow_link": link_edits.follow_link,
    "remove_link": link_edits.remove_link,
}


def edited_text(picking: Picking, link: str | None, action: str, arguments: dict[str, Any]) -> str:
    had_fields = bool(picking.field_types)
    if action.endswith("_field"):
        picking = row_edits.keeping_empty_rows(picking)
    picking = EDITS[action](picking, link, **arguments)
    return row_edits.with_row_count(row_edits.dropping_empty_rows(picking, may_begin=not had_fields)).text


def first_text(url: str, response: Response) -> str:
    """A spider without fields. Data has nothing to click, so its fields are found as `new` finds them."""
    page = SourcePage(response)
    if page.format != "html":
        proposal, extracted = propose(page, [])
        records = records_of(extracted)
        return spider_text(url, proposal, None, records[0], len(records))
    lines = ["# Made in the picker, which can open it again.", "seeds:"]
    lines.append(f"  - {scalar(no_template(url))}")
    if page.locale:
        lines.append(f"locale: {scalar(page.locale)}  # how the page writes numbers and dates")
    lines += ["", "# A run that loses over half of the records fails, and leaves the outputs as they were."]
    return "\n".join([*lines, "expect: {max_drop: 0.5}", ""])


def needs_browser(response: Response) -> bool:
    """Whether the page has scripts that fill it in, and no list without them."""
    page = SourcePage(response)
    if page.format != "html" or not WebPage(page, Corrections()).is_scripted([]):
        return False
    try:
        return list(propose(page, [])[0].each or ()) not in (["css"], ["table"], ["css", "until"])
    except InferenceError:
        return True


def with_browser(picking: Picking, uses_browser: bool) -> str:
    page_type = picking.first.visit.page_type
    if bool(picking.spider.pages[page_type].browser) == uses_browser:
        return picking.text
    paging = picking.get(page_type, "pagination") or {}
    changed = (
        picking.with_entry(page_type, ["pagination"], None) if {"click", "scroll"} & set(paging) else picking
    )
    for own in [page_type, *([picking.rule.page] if picking.rule else [])]:
        changed = changed.with_entry(own, ["browser"], uses_browser or None)
        if changed.get(own) is None:
            changed = changed.with_entry(START, ["pages", own], {})
    return changed.text


def paged_text(picking: Picking, tried: Proposal, fitted: Proposal, block: dict[str, Any] | None) -> str:
    """`fitted` may select its rows more widely than `tried`, as the second page needs."""
    page_type = picking.first.visit.page_type
    if fitted.each != tried.each and inert([tried.each or {}]) == picking.steps(page_type, "each"):
        picking = row_edits.with_each(picking, page_type, fitted.each)
    return link_edits.with_pagination(picking, block).text if block else picking.text
