"""What `new` does with a browser: find the request behind a scripted page, and try its "load more"."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from typing import Any

import trio

from collector.author.next_page import PagedProposal
from collector.author.render import RenderedPage, render
from collector.author.start import Start
from collector.errors import CollectorError
from collector.fetch.http.client import Client
from collector.fetch.single import PageLoader
from collector.infer.data_requests import written_requests
from collector.infer.doubts import Doubt, DoubtKind
from collector.infer.errors import InferenceError
from collector.infer.examples import Example
from collector.infer.pagination.load_more import browser_pagings
from collector.infer.proposal import Proposal
from collector.infer.propose import holds_any
from collector.infer.source_page import SourcePage, records_of
from collector.model import Failure, Request, Response
from collector.spider.definition import Browser
from collector.urls import origin_of

MAX_REQUESTS = 4  # that are sent again without the browser
PAGING_SECONDS = 60  # for all the clicks and the scrolling that are tried


async def rendered_page(start: Start) -> RenderedPage:
    rendered = await render(start.spider, start.url)
    if isinstance(rendered, Failure):
        raise InferenceError(f"Could not load {start.url} in a browser: {rendered.error}")
    return rendered


async def fetch_rendered(start: Start, request: Request) -> Response | Failure:
    rendered = await render(start.spider, request.url)
    return rendered if isinstance(rendered, Failure) else rendered.response


async def data_pages(
    start: Start, rendered: RenderedPage, examples: Sequence[Example]
) -> AsyncIterator[SourcePage]:
    """The page's data requests that hold the examples, as they answer a run that has not seen the page."""
    has_secrets = (
        any(name in start.sections for name in ("auth", "login")) or "http" in start.spider.env_names
    )
    useful = [
        request
        for request, response in rendered.data
        # A seed's origin is sent the secrets, and the page must not choose who gets them.
        if (origin_of(request.url) == origin_of(start.url) or not has_secrets)
        and holds_any(SourcePage(response), examples)
    ]
    for request in useful[:MAX_REQUESTS]:
        for written in written_requests(request):
            async with Client(start.spider) as client:
                answer = await PageLoader(start.spider, client, [start.url]).get(written)
            if isinstance(answer, Response) and 200 <= answer.status < 300:
                page = SourcePage(answer, written)
                if holds_any(page, examples):
                    yield page
                    break


async def try_browser_paging(
    start: Start, page: SourcePage, paged: PagedProposal, *, scrolls: bool
) -> PagedProposal:
    """A browser spider, if a click on a button of `page`, or scrolling, brings more rows. Else `paged`.

    A browser that is missing, fails or takes too long costs a doubt, and never the spider.
    """
    each = paged.proposal.each
    blocks = [] if each is None else list(browser_pagings(page, scrolls=scrolls, each=each.get("css")))
    cause = None
    try:
        with trio.fail_after(PAGING_SECONDS):
            for block in blocks:
                rendered = await render(start.spider, start.url, Browser(**block, max_pages=2))
                if isinstance(rendered, Failure):
                    cause = rendered.error
                elif longer := _with_more_rows(page, paged.proposal, block, rendered):
                    return longer
    except trio.TooSlowError:
        cause = f"It took over {PAGING_SECONDS} seconds."
    except CollectorError as error:
        cause = str(error)
    if cause is None:
        return paged
    message = f"The list may go on. Finding out needs a browser, which could not be used. {cause}"
    return replace(paged, doubt=Doubt(DoubtKind.PAGER, message))


def _with_more_rows(
    page: SourcePage, proposal: Proposal, block: dict[str, Any], rendered: RenderedPage
) -> PagedProposal | None:
    doubts = tuple(one for one in proposal.doubts if one.kind is not DoubtKind.PAGER)
    in_browser = replace(proposal, reading={"browser": True}, doubts=doubts)
    first = page.records(replace(proposal, details=None))
    spider = page.spider(replace(in_browser, details=None), block)
    records = records_of(SourcePage(rendered.response).extracted(spider))
    return PagedProposal(in_browser, block) if any(record not in first for record in records) else None
