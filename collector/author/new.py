"""`collector new`: fetch a page, infer a spider for it, and verify its pagination.

The cheapest spider that gives the examples wins: the page as it is sent, then the request that its scripts
make, and only then a browser.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import trio

from collector.author.details import add_details
from collector.author.next_page import Fetch, PagedProposal, try_paginators
from collector.author.scripted import data_pages, fetch_rendered, rendered_page, try_browser_paging
from collector.author.start import Start, start_from
from collector.errors import UsageError
from collector.extract.formats.html import parse_html
from collector.extract.login_page import is_login_page
from collector.fetch.browser.chromium import find_browser, has_browser
from collector.fetch.http.client import Client
from collector.fetch.single import PageLoader
from collector.infer.details import split_examples
from collector.infer.doubts import Doubt, DoubtKind
from collector.infer.errors import InferenceError, NotFoundError
from collector.infer.examples import Example, fold
from collector.infer.pagination.api import body_pagings
from collector.infer.proposal import Proposal
from collector.infer.propose import JAVASCRIPT, propose_for_any_format
from collector.infer.source_page import SourcePage, records_of
from collector.infer.spider_text import spider_text
from collector.model import ExtractWarning, Failure, Record, Request, Response

SEARCHED_ROWS = 3  # whose links are tried, where no example names the row
WITHOUT_BROWSER = (
    "Or find the request that brings the data in your browser's network panel, and give `new` that URL."
)


@dataclass(frozen=True)
class Draft:
    text: str
    records: list[Record]  # from the first page. The one whose detail page was read comes first
    warnings: list[ExtractWarning]
    doubts: list[Doubt]
    next_url: str | None
    notes: list[str]  # how the spider reads the page, where that is not plain


def parse_examples(given: Sequence[str]) -> list[Example]:
    examples: dict[tuple[str, str], Example] = {}
    for item in given:
        name, _, value = item.partition("=")
        example = Example(name.strip(), value)
        if not example.name or not example.folded:
            raise UsageError(
                f'--example "{item}" needs a name and a value, as in --example title="Oak chair".'
            )
        if example.name.startswith("_") or example.name == "source_url":
            raise UsageError(
                f'A field cannot be named "{example.name}" and be written out. Choose another name.'
            )
        examples[example.name, example.value] = example
    return list(examples.values())


def draft_spider(
    address: str,
    examples: Sequence[Example],
    settings: Mapping[str, str] | None = None,
    unwanted: Sequence[str] = (),
    *,
    details: bool = False,
    like: Path | None = None,
    folder: Path = Path(),
) -> Draft:
    """`settings` are those of `--set`, and are not written. `folder` is where the spider will be."""
    if not all(map(fold, unwanted)):
        raise UsageError('--not needs a value of a row to leave out, as in --not "Sponsored".')
    return trio.run(_Drafter(start_from(address, folder, like, settings), examples, unwanted, details).draft)


class _Drafter:
    def __init__(
        self, start: Start, examples: Sequence[Example], unwanted: Sequence[str], details: bool
    ) -> None:
        self._start, self._examples, self._unwanted, self._wants_details = start, examples, unwanted, details
        self._fetch: Fetch

    async def draft(self) -> Draft:
        start = self._start
        async with Client(start.spider) as client:
            self._fetch = PageLoader(start.spider, client, [start.url]).get
            sent = _page(start.url, await self._fetch(Request(start.url)))
            has_scripts = not start.file_seed and sent.format == "html" and "<script" in sent.text.lower()
            try:
                page, proposal = await self._propose(sent, self._examples)
            except NotFoundError as error:
                if has_scripts and has_browser():
                    return await self._from_scripts()
                raise _with_browser_advice(error) if error.scripted and has_scripts else error from None
            paged = await self._paged(page, proposal, self._fetch)
            if has_scripts and not (paged.block and paged.works):
                paged = await try_browser_paging(start, page, paged, scrolls=False)
            return self._written(page, paged)

    async def _propose(self, sent: SourcePage, examples: Sequence[Example]) -> tuple[SourcePage, Proposal]:
        """Examples that are not in the list are looked for on the pages that its row links to."""
        try:
            page, proposal, _ = propose_for_any_format(sent, examples, exclude=self._unwanted)
        except InferenceError:
            if examples and (joined := await self._joined(sent, examples)):
                return sent, joined
            raise
        is_list = all(doubt.kind is not DoubtKind.NOT_A_LIST for doubt in proposal.doubts)
        if not is_list and len(examples) > 1 and (joined := await self._joined(page, examples)):
            return page, joined
        if self._wants_details:
            joined = await self._with_details(page, proposal, examples, []) if is_list else None
            if joined is None:
                raise InferenceError(
                    "No link of the row leads to a page on this site with a heading or labelled values that "
                    "the list lacks. Give a value from that page as an --example, or leave out --details."
                )
            return page, joined
        return page, proposal

    async def _joined(self, page: SourcePage, examples: Sequence[Example]) -> Proposal | None:
        if self._start.file_seed:
            return None
        try:
            proposal, others = split_examples(page, examples, self._unwanted)
        except InferenceError:
            return None
        listed = [example for example in examples if example not in others]
        firsts = list({example.name: example for example in reversed(others)}.values())[::-1]
        is_list = others and (proposal.each is not None or listed)
        return await self._with_details(page, proposal, listed, firsts) if is_list else None

    async def _with_details(
        self, page: SourcePage, proposal: Proposal, listed: Sequence[Example], others: Sequence[Example]
    ) -> Proposal | None:
        def met(record: Record) -> int:
            return sum(example.is_met_by(record.get(example.name), page.url) for example in listed)

        records = page.records(proposal)
        rows = sorted(range(len(records)), key=lambda row: -met(records[row]))
        for row in rows[: 1 if listed else SEARCHED_ROWS]:
            joined = await add_details(
                page, proposal, self._fetch, others, row=row, automatic=self._wants_details
            )
            if joined:
                return joined
        return None

    async def _from_scripts(self) -> Draft:
        rendered = await rendered_page(self._start)
        shown = SourcePage(rendered.response)
        drawn, failure = None, None
        try:
            drawn = (await self._propose(shown, self._examples))[1]
        except InferenceError as error:
            failure = error
        without_browser = None
        values = self._examples or _values_of(shown, drawn)
        async for answer in data_pages(self._start, rendered, values):
            with suppress(InferenceError):
                page, proposal = await self._propose(answer, self._examples)
                if drawn is None or len(page.records(proposal)) >= len(shown.records(drawn)):
                    paged = await self._paged(page, proposal, self._fetch)
                    without_browser = self._written(page, paged, is_data_request=True)
                    if drawn is None or (paged.block and paged.works):
                        return without_browser
                    break
        if drawn is None:
            message = str(failure).replace(
                JAVASCRIPT, "It was not there after the page's JavaScript had run."
            )
            raise InferenceError(message)
        drawn = replace(drawn, reading={"browser": True})
        paged = await self._paged(shown, drawn, partial(fetch_rendered, self._start))
        if not (paged.block and paged.works):
            paged = await try_browser_paging(self._start, shown, paged, scrolls=True)
        goes_on = paged.block and paged.works
        return without_browser if without_browser and not goes_on else self._written(shown, paged)

    async def _paged(self, page: SourcePage, proposal: Proposal, fetch: Fetch) -> PagedProposal:
        if self._start.file_seed:
            return PagedProposal(proposal)
        records = page.records(proposal)
        pagings = [*body_pagings(page.request, proposal.pagings, len(records)), *proposal.pagings]
        return await try_paginators(page, replace(proposal, pagings=pagings), records, fetch)

    def _written(self, page: SourcePage, paged: PagedProposal, *, is_data_request: bool = False) -> Draft:
        start, proposal = self._start, paged.proposal
        extracted = page.extracted(page.spider(proposal))
        records = records_of(extracted)
        seed = page.request if is_data_request else start.file_seed or start.url
        text = spider_text(seed, proposal, paged.block, records[0], len(records), start.sections)
        notes = []
        if is_data_request:
            notes.append(f"The page's scripts get the rows from {page.url}, which needs no browser.")
        if proposal.reading.get("browser"):
            notes.append("The spider loads the page in a browser, since scripts bring its rows.")
        if paged.block and not paged.next_url:
            notes.append("More rows come by " + ("scrolling." if "scroll" in paged.block else "a click."))
        if details := proposal.details:
            notes.append(f"Each row is merged with the page that it links to. One was read: {details.url}")
            records.insert(0, records.pop(details.row) | details.record)
        doubts = [*proposal.doubts, *filter(None, [paged.doubt])]
        return Draft(text, records, extracted.warnings, doubts, paged.next_url, notes)


def _values_of(page: SourcePage, proposal: Proposal | None) -> list[Example]:
    """The longest text of the first record, by which the request that brought it is known."""
    texts = (
        [value for value in page.records(proposal)[0].values() if isinstance(value, str)] if proposal else []
    )
    plain = [text for text in texts if fold(text) and not text.startswith("http")]
    return [Example("value", text) for text in sorted(plain, key=len)[-1:]]


def _with_browser_advice(error: NotFoundError) -> InferenceError:
    try:
        find_browser()
    except UsageError as missing:
        return InferenceError(f"{error}\n{missing}\n{WITHOUT_BROWSER}")
    return error


def _page(url: str, answer: Response | Failure) -> SourcePage:
    if isinstance(answer, Failure):
        raise InferenceError(f"Could not fetch {url}: {answer.error}")
    if not 200 <= answer.status < 300:
        raise InferenceError(f"Could not fetch {url}: the server answered {answer.status}.")
    if b"assword" in answer.body:
        root = parse_html(answer.body.decode(errors="replace"))
        if is_login_page(root, answer.url, url, has_data=False):
            raise InferenceError(
                f"{answer.url} is a login page. To read what is behind it, write a spider with `login` "
                "and your own account, and name it with --like."
            )
    return SourcePage(answer)
