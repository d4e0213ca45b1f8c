"""Fetches and parses a few pages as a run would, without a store."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager

from collector import logs
from collector.author.frontier import SampleFrontier
from collector.author.page_result import PageResult, read_page
from collector.crawl.parsers.pool import ParserPool
from collector.fetch.browser.chromium import find_browser
from collector.fetch.http.client import Client
from collector.fetch.policy import Skip
from collector.fetch.single import PageLoader
from collector.model import ExtractResult, Failure, Response, RunTimes, Visit
from collector.spider.definition import Spider
from collector.spider.load import require_env
from collector.spider.scope import site_of, within_scope

MAX_PAGES = 40  # in one walk: someone is waiting
SECTIONS_SENT = ("seeds", "pages", "follow", "pagination", "http", "auth", "login", "browser")


class Explorer:
    def __init__(self, spider: Spider, seeds: Sequence[Visit], parsers: ParserPool, client: Client) -> None:
        self.spider = spider
        self.parsers = parsers
        self.client = client
        self._seeds = seeds
        self._loader = PageLoader(spider, client, [seed.request.url for seed in seeds])
        self.browser = self._loader.policy.browser
        if login := self._loader.policy.login:
            login.call = parsers.call

    async def fetch(self, visit: Visit) -> PageResult:
        """Fetch a page that the user named. Like a seed, it may be on a private address."""
        self._loader.seed_sites.add(site_of(visit.request.url))
        return await self.load(visit)

    async def walk(
        self, frontier: SampleFrontier, next_type: Callable[[], str | None]
    ) -> AsyncGenerator[PageResult, None]:
        """Pages from the seeds on. `next_type` names the type to fetch next, or None to stop."""
        frontier.add(self._seeds)
        for _ in range(MAX_PAGES):
            if (page_type := next_type()) is None:
                return
            page = await self.load(frontier.take(page_type))
            if not isinstance(page.extracted.failure, Skip):
                frontier.follow(page)
                yield page

    def is_in_scope(self, url: str) -> bool:
        scope = self.spider.scope
        return (bool(scope.domains) or site_of(url) in self._loader.scope_sites) and within_scope(scope, url)

    async def load(self, visit: Visit) -> PageResult:
        """Fetch a page that the spider leads to."""

        async def parse(response: Response) -> ExtractResult:
            return (await parse_response(self.parsers, visit, response, self._loader.scope_sites)).extracted

        answer, extracted = await self._loader.load(visit, parse)
        logs.info("page", url=visit.request.url, page=visit.page_type, status=answer.status)
        return PageResult(visit, answer if isinstance(answer, Response) else None, extracted)


async def parse_response(
    parsers: ParserPool, visit: Visit, response: Response, sites: set[str] | None
) -> PageResult:
    extracted = await parsers.call(read_page, visit, response, sites)
    result = ExtractResult(failure=extracted) if isinstance(extracted, Failure) else extracted
    return PageResult(visit, response, result)


@asynccontextmanager
async def open_explorer(spider: Spider, run: RunTimes, seeds: Sequence[Visit]) -> AsyncIterator[Explorer]:
    require_env(spider, SECTIONS_SENT)
    if spider.uses_browser:
        find_browser()
    async with Client(spider, run) as client, ParserPool(spider, run) as parsers:
        yield Explorer(spider, seeds, parsers, client)
