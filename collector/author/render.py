"""One call that loads a URL in the browser, under a spider's `http`, `auth` and `login`."""

from dataclasses import dataclass, replace

from collector.extract.renderings import rendering_of
from collector.fetch.browser.chromium import find_browser
from collector.fetch.browser.router import DataRequest
from collector.fetch.http.client import Client
from collector.fetch.single import PageLoader
from collector.model import Failure, Request, Response
from collector.spider.definition import START, Browser, PageType, Spider


@dataclass(frozen=True)
class RenderedPage:
    response: Response  # the final HTML as UTF-8, at the final URL, whatever its status
    data: list[DataRequest]  # in the order asked
    warnings: list[str]
    screenshot: bytes | None  # PNG


async def render(
    spider: Spider, url: str, browser: Browser | None = None, *, screenshot: bool = False
) -> RenderedPage | Failure:
    """The URL counts as a seed. Raises UsageError if there is no browser: see `has_browser`."""
    find_browser()
    spider = replace(spider, pages={START: PageType(START, browser=browser or Browser())})
    async with Client(spider) as client:
        loader = PageLoader(spider, client, [url])
        fetcher = loader.policy.browser
        assert fetcher is not None
        fetcher.keeps_last, fetcher.wants_screenshot = True, screenshot
        answer = await loader.get(Request(url.partition("#")[0]), browser="".join(url.partition("#")[1:]))
    if isinstance(answer, Failure):
        return answer
    rendering = rendering_of(answer)
    if rendering is None or fetcher.last is None:
        return RenderedPage(answer, [], [], None)
    warnings = [f"{message} ({sample})" for message, sample in rendering.warnings]
    return RenderedPage(answer, fetcher.last.data, warnings, fetcher.last.screenshot)
