"""`collector try`: choose one page, read it, and explain the selectors that found nothing."""

import re
import time
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import parse_qsl

from collector.author.explorer import MAX_PAGES, Explorer, open_explorer, parse_response
from collector.author.frontier import SampleFrontier
from collector.author.misses import Miss, explain_misses
from collector.author.page_result import PageResult
from collector.author.routes import carried_names, leading_seeds, reachable_types
from collector.crawl.parsers.pool import ParserPool
from collector.errors import CollectorError, UsageError
from collector.extract.pagination.requests import open_chain
from collector.model import ExtractWarning, Failure, Request, Response, Role, RunTimes, Visit
from collector.spider.definition import Spider
from collector.spider.hints import did_you_mean
from collector.spider.scope import site_of
from collector.text import timestamp
from collector.urls import canonical, origin_of, resolve, route_of


class NoSuchPage(CollectorError):
    exit_code = 1


@dataclass(frozen=True)
class Trial:
    page: PageResult
    source: str  # the page's final URL, or the file's
    misses: list[Miss]
    screenshot: bytes | None = None


async def try_page(
    spider: Spider, target: str | None, page_type: str | None, screenshot: bool = False
) -> Trial:
    if page_type is not None and page_type not in spider.pages:
        raise UsageError(
            f'{spider.path.name} has no page type "{page_type}".{did_you_mean(page_type, spider.pages)}'
        )
    run = RunTimes(timestamp(time.time()))
    seeds = list(leading_seeds(spider, run))
    if not seeds and not (target and _is_url(target)):
        if all(seed.download for seed in spider.seeds):
            raise UsageError(
                f"{spider.path.name} only downloads files, so it has no page to try. Use `collector run`."
            )
        raise UsageError(f"The seeds of {spider.path.name} give no URL. Name a URL to try.")
    default_type = seeds[0].page_type if seeds else spider.seeds[0].page
    is_file = target is not None and not _is_url(target)
    if screenshot and (is_file or not spider.pages[page_type or default_type].browser):
        raise UsageError(
            "--screenshot is for a page that is loaded in the browser. Add `browser: true` to its type."
        )
    if target is not None and is_file:
        return await _try_file(spider, run, seeds, Path(target), page_type or default_type)
    async with open_explorer(spider, run, seeds) as explorer:
        if browser := explorer.browser:
            browser.keeps_last = browser.wants_screenshot = screenshot
        if target is None:
            page = await _walk_to(explorer, page_type or default_type)
        else:
            visit = _visit_for(spider, seeds, _web_url(target), page_type, default_type)
            if visit.browser:
                visit = replace(visit, browser=visit.browser.partition("#")[0] + route_of(target))
            page = await explorer.fetch(visit)
        trial = await _explained(explorer.parsers, page, page.url)
        return replace(trial, screenshot=browser.last.screenshot) if browser and browser.last else trial


def _is_url(target: str) -> bool:
    return bool(re.match(r"\s*[a-zA-Z][\w+.-]+://", target))


def _web_url(target: str) -> str:
    if (url := resolve(target)) is None:
        raise UsageError(f"{target} is not an http or https URL. For a saved page, give its path.")
    return url


async def _try_file(
    spider: Spider, run: RunTimes, seeds: Sequence[Visit], path: Path, page_type: str
) -> Trial:
    """A saved page has no address, so it takes that of a seed."""
    try:
        with path.open("rb") as file:
            body = file.read(spider.limits.max_body + 1)
    except FileNotFoundError:
        raise UsageError(f"There is no file {path}. A URL begins with https:// or http://.") from None
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Name a saved page or a URL.") from None
    if len(body) > spider.limits.max_body:
        raise UsageError(f"{path} is larger than {spider.limits.max_body:,} bytes. Raise limits.max_body.")
    url = next((seed for seed in seeds if seed.page_type == page_type), seeds[0]).request.url
    visit = _standalone_visit(spider, seeds, Request(url), page_type)
    sites = {site_of(seed.request.url) for seed in seeds}
    async with ParserPool(spider, run) as parsers:
        page = await parse_response(parsers, visit, Response(url, 200, (), body, time.time()), sites)
        return await _explained(parsers, page, path.absolute().as_uri())


def _visit_for(
    spider: Spider, seeds: Sequence[Visit], url: str, page_type: str | None, default: str
) -> Visit:
    """A seed's URL gets that seed's request. Any other gets the headers of a seed on its origin."""
    pages = [seed for seed in seeds if seed.role is Role.SEED and page_type in (None, seed.page_type)]
    if same := next((seed for seed in pages if canonical(seed.request.url) == canonical(url)), None):
        return same
    page_type = page_type or default
    alike = (
        s.request for s in pages if s.page_type == page_type and origin_of(s.request.url) == origin_of(url)
    )
    model = next(alike, Request(url))
    secret_headers = tuple(item for item in model.secrets if item.location == "headers")
    return _standalone_visit(
        spider, seeds, Request(url, headers=model.headers, secrets=secret_headers), page_type
    )


def _standalone_visit(spider: Spider, seeds: Sequence[Visit], request: Request, page_type: str) -> Visit:
    """A visit with no parent page: what it would be handed is null, and a page number in its URL is kept."""
    visit = Visit(request, page_type, Role.SEED, dict.fromkeys(carried_names(spider, seeds, page_type)))
    seed_names = dict.fromkeys(name for seed in spider.seeds for name in sorted(seed.later_names))
    visit = replace(visit, seed_names=seed_names or None)
    definition = spider.pages[page_type]
    query = dict(parse_qsl(request.url.partition("?")[2]))
    if definition.pagination and definition.pagination.param in query:
        unstarted = replace(definition, pagination=replace(definition.pagination, start=None))
        spider = replace(spider, pages={**spider.pages, page_type: unstarted})
    return open_chain(spider, visit)


async def _walk_to(explorer: Explorer, page_type: str) -> PageResult:
    spider = explorer.spider
    advice = "Give the URL of one as well."
    if page_type not in reachable_types(spider, (seed.page for seed in spider.seeds)):
        raise UsageError(f'No seed or follow rule leads to a page of type "{page_type}". {advice}')
    frontier, passed = SampleFrontier(spider, spread=False), []
    async with aclosing(explorer.walk(frontier, lambda: frontier.towards(page_type))) as pages:
        async for page in pages:
            if page.visit.page_type == page_type and page.visit.role is not Role.SITEMAP:
                return page
            passed.append(page)
    if failed := next((page for page in passed if page.failed), None):
        return failed
    where = f"within {MAX_PAGES} pages of the seeds" if frontier.towards(page_type) else "from the seeds"
    if passed and (last := passed[-1].visit).role is not Role.SITEMAP:
        advice += f" To see the links on the way there, use --page {last.page_type}."
    raise NoSuchPage(f'No page of type "{page_type}" was reached {where}. {advice}')


async def _explained(parsers: ParserPool, page: PageResult, source: str) -> Trial:
    if page.failed:
        return Trial(page, source, [])
    misses = await parsers.call(explain_misses, page.visit, page.response)
    if isinstance(misses, Failure):
        page.extracted.warnings.append(ExtractWarning(f"The search for near misses failed. {misses.error}"))
        return Trial(page, source, [])
    return Trial(page, source, misses)
