"""Checks one page type's selectors on its samples, and fetches what it takes to confirm a replacement."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from collector.author.page_result import PageResult, read_page
from collector.author.repair.baseline import KnownPages
from collector.author.repair.rewriting import with_fix
from collector.author.repair.sampling import Sampler
from collector.extract.pagination.requests import open_chain
from collector.infer.examples import fold
from collector.infer.pagination.load_more import browser_pagings
from collector.infer.pagination.next_links import next_link
from collector.infer.pagination.page_numbers import has_pager
from collector.infer.proposal import Steps
from collector.infer.repair.candidates import list_proposals
from collector.infer.repair.fixes import Fix, Replacement, Unmended
from collector.infer.repair.known import KnownRecords
from collector.infer.repair.links import LinkMender
from collector.infer.repair.rows import RowMender
from collector.infer.repair.sample import SamplePage
from collector.model import Request, Response, RunTimes, Visit
from collector.spider.definition import PageType, Rule, Selector, Spider
from collector.spider.yaml.writing import scalar

MAX_GUESSES = 3  # each costs a request or two
MIN_TELLING = 4  # characters of a value that shows which page this is


class TypeMender:
    """`spider` has each fix as soon as it is found, since links are looked for in the mended rows."""

    def __init__(self, spider: Spider, name: str, run: RunTimes, known: KnownPages, sampler: Sampler) -> None:
        self.spider, self._name, self._run, self._sampler = spider, name, run, sampler
        self._all_known = known
        self.known = KnownRecords(self._type, known[name])
        self.fixes: list[Fix] = []
        self.unmended: list[Unmended] = []
        self.samples: list[SamplePage] = []

    @property
    def _type(self) -> PageType:
        return self.spider.pages[self._name]

    async def mend(self) -> None:
        self.samples, problem = await self._sampler.samples(self.spider, self._name)
        if not self.samples:
            self.unmended.append(Unmended((), problem or "No page of this type could be reached."))
            return
        fixes, self.unmended = RowMender(self._type, self.samples, self.known).mend()
        for fix in fixes:
            self._apply(fix)
        if any(one.path == ("each",) for one in self.unmended):
            return
        for index, rule in enumerate(self._type.follow):
            if rule.links and self.known.links(rule.name):
                await self._mend_links(index, rule)
        await self._mend_next_page()
        self._check_button()
        self._check_templates()
        for sample in self.samples:
            self._sampler.add(link.visit for link in self._read(self.spider, sample).links)

    def _apply(self, fix: Fix) -> None:
        self.fixes.append(fix)
        self.spider = self._with(fix)

    def _with(self, fix: Fix) -> Spider:
        new = with_fix(self._type, fix, self.known)
        return replace(self.spider, pages={**self.spider.pages, self._name: new})

    def _read(self, spider: Spider, sample: SamplePage) -> PageResult:
        return read_sample(spider, self._run, sample.visit, sample.response)

    async def _mend_links(self, index: int, rule: Rule) -> None:
        path = ("follow", index, "links")
        mender = LinkMender(self._type, rule, self.samples, self.known.links(rule.name))
        if not mender.is_broken():
            return
        if best := mender.best():
            found = mender.given_back(mender.found(best))
            self._apply(Fix(path, best, found, max(found, mender.expected), "link"))
            return
        current = mender.found()
        if len(current) * 2 >= mender.expected and await self._leads_to_known(rule, current):
            return
        for guess, urls in islice(mender.guesses(), MAX_GUESSES):
            if await self._leads_to_known(rule, urls):
                self._apply(Fix(path, guess, 0, mender.expected, "link"))
                return
        if len(current) * 2 < mender.expected or self._all_known.get(rule.page):
            reason = "It no longer finds the links that it did, and no other links lead to the known pages."
            self.unmended.append(Unmended(path, reason))

    async def _leads_to_known(self, rule: Rule, urls: Sequence[str]) -> bool:
        """Whether one of two of the pages is a known one at a new address: it shows that page's values."""
        pages = self._all_known.get(rule.page, [])
        known = KnownRecords(self.spider.pages[rule.page], pages)
        own_text = fold(self.samples[0].source.text)
        for url in dict.fromkeys([urls[len(urls) // 2], urls[-1]] if urls else []):
            visit = Visit(Request(url), rule.page, session=self.samples[0].visit.session)
            if not self._sampler.is_in_scope(url):
                continue
            sample = await self._sampler.sample(self.spider, open_chain(self.spider, visit))
            if isinstance(sample, SamplePage):
                text = fold(sample.source.text)
                values = [
                    fold(value)
                    for record in known.records
                    for name, value in record.items()
                    if isinstance(value, str) and len(known.holders(name, value)) == 1
                ]
                # What the list shows too may be on any page of the site.
                telling = [one for one in values if one not in own_text] or values
                if any(one in text for one in telling if len(one) >= MIN_TELLING):
                    return True
        return False

    async def _mend_next_page(self) -> None:
        pagination = self._type.pagination
        first = next((one for one in self.samples if one.known and one.known.next_url), None)
        if pagination is None or first is None or await self._goes_on(self.spider, first):
            return
        path = ("pagination", pagination.kind)
        for steps in islice(self._next_candidates(first, pagination.kind), MAX_GUESSES):
            fix = Fix(path, Replacement([steps], keeps_cutting=False), 0, 0, "next page")
            if await self._goes_on(spider := self._with(fix), first):
                paged = [one for one in self.samples if one.known and one.known.next_url]
                found = sum(self._read(spider, one).extracted.next is not None for one in paged)
                self._apply(replace(fix, given_back=found, known=len(paged)))
                return
        # A list that has become short enough for one page is not broken.
        later = [one for one in self.samples if first.known and one.visit.request.url == first.known.next_url]
        has_more = any(
            _adds_to(self._read(self.spider, one), self._read(self.spider, first)) for one in later
        )
        if has_more or (first.web and has_pager(first.web.parsed)):
            reason = "It no longer reaches a second page, although the list goes on."
            self.unmended.append(Unmended(("pagination",), reason))

    def _next_candidates(self, first: SamplePage, kind: str) -> Iterator[Steps]:
        if kind == "next" and first.web and (link := next_link(first.web.parsed, [])):
            yield {key: value for key, value in link.items() if (key, value) != ("attr", "href")}
        for proposal in list_proposals(first, self.known, self.known.filled_names):
            if found := next((one.block[kind] for one in proposal.pagings if kind in one.block), None):
                yield from [found] if isinstance(found, dict) else []

    async def _goes_on(self, spider: Spider, sample: SamplePage) -> bool:
        page = self._read(spider, sample)
        if (visit := page.extracted.next) is None or not self._sampler.is_in_scope(visit.request.url):
            return False
        response = (await self._sampler.load(visit)).response
        return response is not None and _adds_to(read_sample(spider, self._run, visit, response), page)

    def _check_button(self) -> None:
        """Pagination by click: the page must still have the button, if it offers more rows."""
        browser, first = self._type.browser, self.samples[0]
        if browser and browser.click and first.web and not first.rows((Selector(css=browser.click),)):
            for block in islice(browser_pagings(first.source, scrolls=False), 1):
                reason = f"The button is gone. This one seems to bring more rows: {scalar(block['click'])}"
                self.unmended.append(Unmended(("pagination", "click"), reason))

    def _check_templates(self) -> None:
        """A helper's values are not stored, so a broken one shows only in the fields made from it."""
        records = [record for one in self.samples for record in self._read(self.spider, one).records]
        for name, selectors in (self._type.fields or {}).items():
            is_computed = any(one.value is not None for one in selectors)
            before = sum(self.known.is_filled(name, record.get(name)) for record in self.known.records)
            was_usual = before * 2 > len(self.known.records)
            is_empty = records and not any(self.known.is_filled(name, one.get(name)) for one in records)
            if is_computed and was_usual and is_empty:
                reason = "Its template gives no value. Check the fields that it reads."
                self.unmended.append(Unmended(("fields", name), reason))
        if self.known.records and not records and not self.unmended and self._type.where:
            self.unmended.append(Unmended(("where",), "It drops every row of the sample pages."))


def read_sample(spider: Spider, run: RunTimes, visit: Visit, response: Response) -> PageResult:
    return PageResult(visit, response, read_page(spider, run, visit, response, None))


def _adds_to(page: PageResult, earlier: PageResult) -> bool:
    def content(one: PageResult) -> set[str]:
        return {*map(repr, one.records), *(link.visit.request.url for link in one.links)}

    return not page.failed and bool(content(page) - content(earlier))
