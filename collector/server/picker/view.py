"""What the screen shows of a spider: its records, the elements to light, and doubts. See openapi.yaml."""

from collections.abc import Iterator
from typing import Any

from turbohtml import Element

from collector.extract.extractor import extract
from collector.infer.checks.columns import column_doubts
from collector.infer.checks.rows import row_doubts
from collector.infer.doubts import Doubt, DoubtKind
from collector.infer.proposal import Proposal
from collector.model import ExtractWarning, Record
from collector.server.picker.picking import Picking
from collector.server.picker.reading import PageReading
from collector.server.picker.row_edits import layout_of
from collector.server.picker.values import type_of
from collector.spider.definition import Selectors
from collector.text import counted, shorten

MAX_ROWS = 1000


def view_of(picking: Picking, link: str | None) -> dict[str, Any]:
    """`link` names the linked page that is shown. Its elements are listed instead of the first page's."""
    listing, rule = picking.listing, picking.rule
    details = {url: picking.reading(url) for _, url in picking.links if url and url in picking.linked}
    shown = details.get(link or "", listing)
    rows = []
    for row, url in picking.links[:MAX_ROWS]:
        record = dict(row.context.fields) if row else {}
        for own in details[url].rows[:1] if url in details else ():
            record |= own.context.fields
        members = listing.members(row) if row and shown is listing else []
        record = {name: value for name, value in record.items() if not name.startswith("_")}
        rows.append({"record": record, "elements": _numbers(listing, members), "link": url})
    extracted = extract(picking.spider, picking.first.visit, picking.first.response, listing.run)
    warnings = [*extracted.warnings, *(one for reading in details.values() for one in reading.page.warnings)]
    pagination, browser = listing.type.pagination, listing.type.browser
    is_listing = shown is listing
    return {
        "yaml": picking.text,
        "link": None if is_listing else link,
        "is_list": bool(listing.type.each),
        "fields": [_field(picking, shown, name, own) for name, own in picking.field_types.items()],
        "total": len(picking.links),
        "rows": rows,
        "follows": rule is not None,
        "link_elements": _sources(listing, rule.links, many=not rule.merge) if rule and is_listing else [],
        "pagination": "address" if pagination else _browser_paging(browser),
        "next_url": extracted.next and extracted.next.request.url,
        "next_elements": _numbers(
            listing, listing.sources(pagination.next) if pagination and is_listing else []
        ),
        "doubts": [
            *(doubt_json(doubt, listing if is_listing else None) for doubt in _doubts(picking, details)),
            *map(_warning_json, {(one.message, one.field): one for one in warnings}.values()),
        ],
    }


def doubt_json(doubt: Doubt, reading: PageReading | None = None) -> dict[str, Any]:
    found = _numbers(reading, list(map(reading.parsed.element_at, doubt.elements))) if reading else []
    samples = [shorten(sample, 80) for sample in doubt.samples]
    return {
        "kind": doubt.kind,
        "message": doubt.message,
        "samples": samples,
        "elements": found,
        "rows": doubt.records,
    }


def _warning_json(warning: ExtractWarning) -> dict[str, Any]:
    message = f"{warning.field}: {warning.message}" if warning.field else warning.message
    samples = [warning.sample] if warning.sample else []
    return {"kind": "warning", "message": message, "samples": samples, "elements": [], "rows": []}


def _browser_paging(browser: Any) -> str | None:
    return "click" if browser and browser.click else "scroll" if browser and browser.scroll else None


def _field(picking: Picking, shown: PageReading, name: str, page_type: str) -> dict[str, Any]:
    selectors = (picking.spider.pages[page_type].fields or {})[name]
    return {
        "name": name,
        "type": type_of(selectors[0], picking.locale),
        "is_linked": page_type != picking.listing.type.name,
        "is_shared": selectors[0].from_page,
        "elements": _sources(shown, selectors) if page_type == shown.type.name else [],
    }


def _sources(reading: PageReading, selectors: Selectors, many: bool = False) -> list[int]:
    found = (one for row in reading.rows[:MAX_ROWS] for one in reading.sources(selectors, row, many))
    return _numbers(reading, list(dict.fromkeys(found)))


def _numbers(reading: PageReading, found: list[Element]) -> list[int]:
    return [number for number in map(reading.number, found) if number is not None]


def _doubts(picking: Picking, details: dict[str, PageReading]) -> Iterator[Doubt]:
    listing = picking.listing
    if listing.field_names and not listing.type.each and listing.elements:
        message = "These values are not in a list, so the whole page is one record."
        yield Doubt(DoubtKind.NOT_A_LIST, message)
    if listing.type.each and not listing.all_rows:
        yield Doubt(
            DoubtKind.EMPTY_VALUES, "The spider finds no rows in this page. The site may have changed."
        )
    if dropped := len(listing.all_rows) - len(listing.rows):
        message = f"Left out: {counted(dropped, 'row')} with no value, or with one that you did not want."
        yield Doubt(DoubtKind.EMPTY_VALUES, message)
    if listing.field_names and (layout := layout_of(listing)) and listing.type.each[0].until is None:
        each = {"css": listing.type.each[0].css} if listing.type.each[0].css else None
        plain = {name: own[0] for name, own in (listing.type.fields or {}).items() if len(own) == 1}
        fields = {name: [{"css": one.css}] for name, one in plain.items() if not (one.attr or one.all)}
        yield from row_doubts(listing.parsed, layout, Proposal("html", each, fields), set())
    if listing.rows and listing.field_names:
        yield from column_doubts(_records(listing))
    if linked := [record for reading in details.values() for record in _records(reading)[:1]]:
        for name in linked[0]:
            if empty := sum(record[name] in (None, "", []) for record in linked):
                message = f"{name} is empty on {empty} of the {counted(len(linked), 'linked page')} tried."
                yield Doubt(DoubtKind.EMPTY_VALUES, message, name)
    if picking.rule and (missing := [n for n, (_, url) in enumerate(picking.links) if url is None]):
        message = f"There is no link to open in {counted(len(missing), 'row')}."
        yield Doubt(DoubtKind.EMPTY_VALUES, message, records=tuple(missing))


def _records(reading: PageReading) -> list[Record]:
    return [{name: row.context.fields[name] for name in reading.field_names} for row in reading.rows]
