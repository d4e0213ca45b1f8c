"""Fetches and reads a few pages as a run would, without a store."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager

from collector import logs
from collector.author.frontier import SampleFrontier
from collector.author.page_result import PageResult, read_page
from collector.crawl.parsers.pool import ParserPool
from collector.fetch.http.client import Client
from collector.fetch.policy import Skip
from collector.fetch.single import PageLoader
from collector.model import ExtractResult, Failure, Response, RunTimes, Visit
from collector.spider.definition import Spider
from collector.spider.load import require_env
from collector.spider.scope import site_of

MOST_PAGES = 40  # in one walk: someone is waiting
SECTIONS_SENT = ("seeds", "pages", "follow", "pagination", "http", "auth")


class Explorer:
    def __init__(self, spider: Spider, seeds: Sequence[Visit], readers: ParserPool, client: Client) -> None:
        self.spider = spider
        self.readers = readers
        self.client = client
        self._seeds = seeds
        self._loader = PageLoader(spider, client, [seed.request.url for seed in seeds])

    async def fetch(self, visit: Visit) -> PageResult:
        """Fetch a page that the user named. Like a seed, it may be on a private address."""
        self._loader.seed_sites.add(site_of(visit.request.url))
        return await self._load(visit)

    async def walk(
        self, trail: SampleFrontier, wanted: Callable[[], str | None]
    ) -> AsyncGenerator[PageResult, None]:
        """Pages from the seeds on. `wanted` names the type to fetch next, or None to stop."""
        trail.add(self._seeds)
        for _ in range(MOST_PAGES):
            if (page_type := wanted()) is None:
                return
            reading = await self._load(trail.take(page_type))
            if not isinstance(reading.extracted.failure, Skip):
                trail.follow(reading)
                yield reading

    async def _load(self, visit: Visit) -> PageResult:
        async def parse(response: Response) -> ExtractResult:
            return (await read(self.readers, visit, response, self._loader.scope_sites)).extracted

        answer, extracted = await self._loader.load(visit, parse)
        logs.info("page", url=visit.request.url, page=visit.page_type, status=answer.status)
        return PageResult(visit, answer if isinstance(answer, Response) else None, extracted)


async def read(readers: ParserPool, visit: Visit, response: Response, sites: set[str] | None) -> PageResult:
    extracted = await readers.call(read_page, visit, response, sites)
    return PageResult(
        visit, response, ExtractResult(failure=extracted) if isinstance(extracted, Failure) else extracted
    )


@asynccontextmanager
async def exploring(spider: Spider, run: RunTimes, seeds: Sequence[Visit]) -> AsyncIterator[Explorer]:
    require_env(spider, SECTIONS_SENT)
    async with Client(spider, run) as client, ParserPool(spider, run) as readers:
        yield Explorer(spider, seeds, readers, client)
