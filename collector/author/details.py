"""Joins a list to its detail pages, by fetching the links of one row until a page has the values."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from collector.author.next_page import Fetch
from collector.extract.errors import FormatError
from collector.infer.checks.columns import is_empty
from collector.infer.details import RowLink, detail_proposal, row_links
from collector.infer.doubts import Doubt, DoubtKind
from collector.infer.examples import Example
from collector.infer.formats.documents import readings
from collector.infer.proposal import Details, Proposal
from collector.infer.source_page import SourcePage
from collector.model import Record, Request, Response

MAX_LINKS = 5  # of a row: each costs a request


async def add_details(
    page: SourcePage,
    proposal: Proposal,
    fetch: Fetch,
    examples: Sequence[Example] = (),
    *,
    row: int = 0,
    automatic: bool = False,
) -> Proposal | None:
    """The proposal with `details`, or None if no link of the record at `row` leads to such a page.

    `examples` are values on that page. `automatic` also takes its heading and its labelled values.
    """
    listed = page.records(proposal)[row]
    for link in row_links(page, proposal, row)[:MAX_LINKS]:
        url = link.urls[row] or ""
        for detail in await _readings(page, url, fetch):
            try:
                found = detail_proposal(detail, examples, listed, automatic=automatic)
            except FormatError:
                continue
            if found:
                record = detail.records(found)[0]
                doubts = await _doubts(page, link, url, replace(found, reading=detail.reading), fetch)
                details = Details(link.steps, replace(found, reading=detail.reading), url, row, record)
                return replace(proposal, details=details, doubts=(*proposal.doubts, *doubts))
    return None


async def _readings(listing: SourcePage, url: str, fetch: Fetch) -> list[SourcePage]:
    """A spider has one `locale`, so the list's holds for its detail pages."""
    answer = await fetch(Request(url))
    if not isinstance(answer, Response) or not 200 <= answer.status < 300:
        return []
    try:
        pages = [one for one in islice(readings(SourcePage(answer)), MAX_LINKS) if "unzip" not in one.reading]
    except FormatError:
        return []
    for page in pages:
        page.locale = listing.locale
    return pages


async def _doubts(page: SourcePage, link: RowLink, url: str, found: Proposal, fetch: Fetch) -> list[Doubt]:
    """Tries the fields on another row's page."""
    doubts = []
    if unlinked := link.urls.count(None):
        message = f"{unlinked} of {len(link.urls)} rows link to no detail page, so its fields stay empty."
        doubts.append(Doubt(DoubtKind.DETAILS, message))
    other = next((one for one in reversed(link.urls) if one and one != url), None)
    if other is None:
        return doubts
    record: Record = {}
    for second in (await _readings(page, other, fetch))[:1]:
        try:
            record = next(iter(second.records(found)), {})
        except FormatError:
            record = {}
    if empty := [name for name in found.fields if is_empty(record.get(name))]:
        message = f"Another row's page gives no value for: {', '.join(empty)}."
        doubts.append(Doubt(DoubtKind.DETAILS, message, samples=(other,)))
    return doubts
