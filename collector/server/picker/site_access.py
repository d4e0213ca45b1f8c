"""Fetches a draft's pages and their files, with the one client and fetch policy.

The settings are those of the saved spider, or the defaults. They never come from a text that was sent.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any

import trio

from collector.extract.extractor import status_line
from collector.fetch import redirects
from collector.fetch.auth.secrets import secret_parameters
from collector.fetch.browser.chromium import find_browser
from collector.fetch.http.client import Client
from collector.fetch.settings import RenderedSettings
from collector.fetch.single import PageLoader
from collector.model import ExtractResult, Failure, Request, Response, Role, Visit
from collector.spider.definition import Browser, PageType, Spider
from collector.spider.scope import names_host
from collector.urls import host_of, origin_of

LINKED = "linked page"  # the page type that rows' links are fetched as
MAX_FILE = 8 * 2**20
MAX_FILE_REDIRECTS = 5
FILES_AT_ONCE = 6
FILE_TIMEOUT = 10  # seconds. A browser has few connections to this server, and the app needs one too.


class NamedHostClient(Client):
    """A run may reach any port of a seed's private host. Here a page reaches only the port that was named."""

    def __init__(self, spider: Spider, url: str) -> None:
        super().__init__(spider)
        self._scope = spider.scope
        login = [RenderedSettings(spider).text(spider.login.url, "login.url") or ""] if spider.login else []
        self._named = {_address(one) for one in [url, *login, *spider.auth.origins] if "://" in one}

    def may_be_private(self, url: str) -> bool:
        return _address(url) in self._named or self._scope.private or names_host(self._scope, url)

    async def send(self, request: Request, *, allow_private: bool, **options: Any) -> Response | Failure:
        allowed = allow_private and self.may_be_private(request.url)
        return await super().send(request, allow_private=allowed, **options)


def _address(url: str) -> str:
    return host_of(f"{url}/").removeprefix("www.")


class SiteAccess:
    def __init__(self, spider: Spider, url: str) -> None:
        self._spider, self._url = spider, url
        self._client = NamedHostClient(spider, url)
        self._loader = PageLoader(self._with_browser(None), self._client, [url])
        self._files = trio.CapacityLimiter(FILES_AT_ONCE)

    async def close(self) -> None:
        await self._client.__aexit__()

    async def pages(self, visits: list[Visit], browser: Browser | None) -> list[Response | Failure]:
        async def check_status(response: Response) -> ExtractResult:
            is_good = 200 <= response.status < 300
            message = f"The site answered {status_line(response.status)}."
            return ExtractResult(
                failure=None if is_good else Failure("http_status", message, response.status)
            )

        async with self._loader_for(browser) as loader:
            results = [await loader.load(visit, check_status) for visit in visits]
        return [result.failure or answer for answer, result in results]

    async def linked_pages(self, urls: list[str], browser: Browser | None) -> list[Response | Failure]:
        return await self.pages([Visit(Request(url), LINKED, Role.PAGE) for url in urls], browser)

    async def get(self, request: Request) -> Response | Failure:
        return await self._loader.get(request)

    async def file(self, url: str) -> Response | Failure:
        """A style, font or image. As in a run's browser, it may come from any public host."""
        request: Request | Failure = Request(url)
        with trio.move_on_after(FILE_TIMEOUT):
            for _ in range(MAX_FILE_REDIRECTS):
                if isinstance(request, Failure):
                    return request
                origins = self._spider.auth.origins or [origin_of(self._url)]
                async with self._files:
                    answer = await self._client.send(
                        request,
                        send_secrets=origin_of(request.url) in origins,
                        allow_private=True,  # where the client lets it
                        max_body=MAX_FILE,
                    )
                if isinstance(answer, Failure) or not redirects.is_redirect(answer):
                    return answer
                request = redirects.next_request(request, answer, secret_parameters(self._spider))
        return Failure("timeout", "The file took too long, or too many redirects.")

    @asynccontextmanager
    async def _loader_for(self, browser: Browser | None) -> AsyncIterator[PageLoader]:
        """A browser ends with its client, so it has one of its own, with the same cookies."""
        if browser is None:
            yield self._loader
            return
        await trio.to_thread.run_sync(find_browser)
        spider = self._with_browser(replace(browser, click=None, scroll=False, capture=None))
        async with NamedHostClient(spider, self._url) as client:
            client.sessions, client.cookies = self._client.sessions, self._client.cookies
            yield PageLoader(spider, client, [self._url])

    def _with_browser(self, browser: Browser | None) -> Spider:
        pages = {**self._spider.pages, LINKED: PageType(LINKED)}
        return replace(
            self._spider, pages={name: replace(one, browser=browser) for name, one in pages.items()}
        )
