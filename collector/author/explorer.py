"""Fetches and reads a few pages as a run would, without a store."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial

import trio

from collector import logs
from collector.author.frontier import SampleFrontier
from collector.author.page_result import PageResult, read_page
from collector.crawl.parsers.pool import ParserPool
from collector.fetch.http.client import Client
from collector.fetch.redirects import may_redirect, out_of_scope
from collector.fetch.retries import backoff
from collector.fetch.single import fetch_page
from collector.model import ExtractResult, Failure, Response, Role, RunTimes, Visit
from collector.scope import site_of
from collector.spider.definition import Spider
from collector.spider.load import require_env
from collector.urls import hostname_of, origin_of

MOST_PAGES = 40  # in one walk: someone is waiting
LEFT_SCOPE = Failure("redirects", "The link redirects out of scope.")
SECTIONS_SENT = ("seeds", "pages", "follow", "pagination", "http", "auth")


class Explorer:
    def __init__(self, spider: Spider, seeds: Sequence[Visit], readers: ParserPool, client: Client) -> None:
        self.spider = spider
        self.readers = readers
        self.client = client
        self._seeds = seeds
        urls = [seed.request.url for seed in seeds]
        self._trusted = frozenset(spider.auth.origins or map(origin_of, urls))
        self._named = set(map(hostname_of, urls))
        self._sites = set(map(site_of, urls))

    async def fetch(self, visit: Visit) -> PageResult:
        for attempts in range(1, self.spider.http.retries + 1):
            if not (reading := await self._fetch_once(visit)).extracted.retry:
                return reading
            await trio.sleep(backoff(self.spider.http, attempts))
        return await self._fetch_once(visit)

    async def walk(
        self, trail: SampleFrontier, wanted: Callable[[], str | None]
    ) -> AsyncGenerator[PageResult, None]:
        """Pages from the seeds on. `wanted` names the type to fetch next, or None to stop."""
        trail.add(self._seeds)
        for _ in range(MOST_PAGES):
            if (page_type := wanted()) is None:
                return
            reading = await self.fetch(trail.take(page_type))
            if not _is_skipped(reading):
                trail.follow(reading)
                yield reading

    async def _fetch_once(self, visit: Visit) -> PageResult:
        url, allows_private = visit.request.url, visit.role is Role.SEED
        if allows_private:
            self._named.add(hostname_of(url))
        answer = await fetch_page(
            self.client,
            self.spider,
            visit.request,
            trusted_origins=self._trusted,
            named_hosts=self._named,
            stop_at=partial(self._stop_at, visit),
        )
        logs.info("page", url=url, page=visit.page_type, status=answer.status)
        if isinstance(answer, Failure):
            return PageResult(visit, None, ExtractResult(failure=answer))
        if visit.role is not Role.PAGE:
            self._sites |= {site_of(url), site_of(answer.url)}
        return await read(self.readers, visit, answer, self._sites)

    def _stop_at(self, visit: Visit, redirect: Response, url: str) -> Response | Failure | None:
        scope = self.spider.scope
        if (
            visit.role is not Role.SITEMAP
            and redirect.status in self.spider.pages[visit.page_type].allow_status
        ):
            return redirect
        admitted = may_redirect(scope, visit.role, url)
        if visit.role is Role.PAGE:
            return None if admitted and (scope.domains or site_of(url) in self._sites) else LEFT_SCOPE
        return None if admitted else out_of_scope(url, redirect)


def _is_skipped(reading: PageResult) -> bool:
    """A run skips a link that robots.txt disallows, or that redirects out of scope."""
    failure = reading.extracted.failure
    is_disallowed = failure is not None and failure.kind == "robots" and failure.status is None
    return reading.visit.role is Role.PAGE and (is_disallowed or failure is LEFT_SCOPE)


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
