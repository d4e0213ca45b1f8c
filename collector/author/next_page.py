"""Chooses among a proposal's paginators by fetching the page that each one leads to."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from collector.infer.checks.second_page import for_fragments, second_page_doubt
from collector.infer.doubts import Doubt, DoubtKind
from collector.infer.proposal import Paging, Proposal
from collector.infer.source_page import SourcePage, records_of
from collector.model import Failure, Record, Request, Response, Visit

MAX_TRIES = 5  # each costs a request

Fetch = Callable[[Request], Awaitable[Response | Failure]]


@dataclass(frozen=True)
class PagedProposal:
    proposal: Proposal  # its rows' selector may have been widened to fit the second page
    block: dict[str, Any] | None = None
    next_url: str | None = None
    doubt: Doubt | None = None
    goes_on: bool = False  # the second page leads to a third

    @property
    def works(self) -> bool:
        return self.doubt is None or self.doubt.kind is not DoubtKind.PAGER


async def try_paginators(
    page: SourcePage, proposal: Proposal, records: list[Record], fetch: Fetch
) -> PagedProposal:
    """The first paginator that brings new rows. Failing that, one that the page states, with a doubt."""
    candidates = list(islice(_candidates(page, proposal), MAX_TRIES))
    stated = None
    for paging, visit in candidates:
        paged = _judged(page, proposal, records, paging, visit, await fetch(visit.request))
        if paged.works:
            # What a button brings may have no button of its own, so its address is counted up instead.
            same = (
                one for one, other in candidates if one.from_button and other.request.url == paged.next_url
            )
            counter = None if paged.goes_on else next(same, None)
            return replace(paged, block=counter.block) if counter else paged
        stated = stated or (None if paging.guessed else paged)
    if stated or not (proposal.pagings or proposal.has_pager):
        return stated or PagedProposal(proposal)
    message = "The list seems to go on, but no next page could be reached, so only this page is read."
    return PagedProposal(proposal, doubt=Doubt(DoubtKind.PAGER, message))


def _candidates(page: SourcePage, proposal: Proposal) -> Iterator[tuple[Paging, Visit]]:
    for place, paging in enumerate(proposal.pagings):
        is_new = paging not in proposal.pagings[:place]
        if is_new and (visit := page.extracted(page.spider(proposal, paging.block)).next):
            yield paging, visit


def _judged(
    page: SourcePage,
    proposal: Proposal,
    records: list[Record],
    paging: Paging,
    visit: Visit,
    answer: Response | Failure,
) -> PagedProposal:
    url = visit.request.url
    if isinstance(answer, Failure) or not 200 <= answer.status < 300:
        cause = answer.error if isinstance(answer, Failure) else f"The server answered {answer.status}."
        doubt = Doubt(DoubtKind.PAGER, f"The next page could not be fetched. {cause}", samples=(url,))
        return PagedProposal(proposal, paging.block, url, doubt)
    results = []
    # The extractor would drop a page that repeats the one before, and the doubt is to say that it does.
    visit = replace(visit, chain=visit.chain and replace(visit.chain, previous=""))
    for variant in for_fragments(proposal):
        spider = page.spider(variant, paging.block)
        if variant == proposal or records_of(page.extracted(spider)) == records:
            second = SourcePage(answer).extracted(spider, visit)
            found = second_page_doubt(records, records_of(second), url, is_guess=paging.guessed)
            results.append(PagedProposal(variant, paging.block, url, found, second.next is not None))
    return next((one for one in results if one.works), results[0])
