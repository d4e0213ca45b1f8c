"""The browser fetcher. A page, with all its clicks, is one answer, which is stored like any other.

The client fetches the document first. A redirect, an error or a file is the answer as it is, so the fetch
policy follows, retries and reports it as it would without a browser.
"""

import re
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from collector.extract.renderings import HEADER, Rendering, View, at_rendered_url, with_rendering
from collector.fetch.browser.cookies import cookies_for_scripts, keep_cookies
from collector.fetch.browser.hosts import HostLimits
from collector.fetch.browser.jobs import document_for, is_web_page, page_action, row_finder
from collector.fetch.browser.messages import NOT_CAPTURED, RenderJob, RenderResult, WebStorage
from collector.fetch.browser.process import BrowserPool
from collector.fetch.browser.router import DataRequest, PageRouter, RouterServices
from collector.fetch.fetcher import HostDirectory
from collector.fetch.http.client import Client
from collector.fetch.http.compression import too_large
from collector.fetch.policy import FetchPolicy
from collector.fetch.retries import is_transient
from collector.fetch.sessions import Session
from collector.files import writing
from collector.model import Attempt, Failure, Origin, Request, Response, Role, Visit
from collector.spider.definition import START, Browser, Spider
from collector.spider.scope import site_of
from collector.spider.templates.template import TemplateError
from collector.text import printable, shorten
from collector.urls import digest, origin_of, resolve

MIN_TABS, MAX_TABS = 4, 8
LISTED_URLS = 8
CUT_SHORT = "Pagination ended after a request of the page had failed. Rows may be missing."


class BrowserPage(NamedTuple):
    answer: Response | Failure
    data: list[DataRequest]
    screenshot: bytes | None


class BrowserFetcher:
    def __init__(self, spider: Spider, client: Client, policy: FetchPolicy, directory: HostDirectory) -> None:
        """The browser starts with the first page, and ends when the client is closed."""
        self._spider, self._client, self._policy = spider, client, policy
        self._limits = HostLimits(spider.http, policy, directory)
        self._services = RouterServices(spider, client, policy, directory, self._limits)
        self._pool = BrowserPool(client.user_agent, min(max(spider.http.per_host, MIN_TABS), MAX_TABS))
        self._ids = count()
        self.screenshots: Path | None = None  # the folder for those of failed pages
        self.keeps_last = False  # whether `last` is wanted, which is for commands that show one page
        self.last: BrowserPage | None = None
        self.wants_screenshot = False
        client.on_close.append(self._pool.close)

    async def send(
        self,
        request: Request,
        *,
        send_secrets: bool,
        allow_private: bool,
        stored: Response | None = None,
        session: Session | None = None,
    ) -> Response | Failure:
        """See Fetcher.send. It has the top-level page type's settings."""
        attempt = Attempt(
            Visit(request, START, Role.SEED), request, origin=Origin(allow_private, send_secrets)
        )
        return await self.send_for(attempt, stored, session)

    async def send_for(
        self, attempt: Attempt, stored: Response | None = None, session: Session | None = None
    ) -> Response | Failure:
        session = session or self._client.sessions.get(attempt.visit.session)
        self._limits.remember(attempt)
        async with self._limits.slot(attempt, needs_turn=False, is_rated=True):
            document = await self._client.send(
                attempt.request,
                send_secrets=self._policy.sends_secrets(attempt),
                allow_private=self._policy.allows_private(attempt),
                # That a document has not changed says nothing of what its scripts would fetch.
                stored=None if stored is None or stored.header(HEADER) else stored,
                session=session,
            )
        if isinstance(document, Failure):
            return document
        document = replace(document, headers=tuple(h for h in document.headers if h[0].lower() != HEADER))
        if not is_web_page(document):
            return document
        try:
            settings = self._settings_for(attempt)
        except TemplateError as error:
            return Failure(
                "browser", f"A value under browser.actions cannot be worked out. {error}", document.status
            )
        router = PageRouter(self._services, attempt, session, is_login=False, keeps_data=self.keeps_last)
        result = await self._render(attempt, document, session, router, settings)
        answer = self._answer(attempt, document, router, result)
        if self.keeps_last:
            self.last = BrowserPage(
                answer, [router.data[id] for id in sorted(router.data)], result.screenshot
            )
        return answer

    async def send_login(
        self, attempt: Attempt, document: Response, session: Session, settings: dict[str, Any]
    ) -> tuple[Response | Failure, WebStorage]:
        """Fill in and send a login page. `settings` are those of a RenderJob."""
        router = PageRouter(self._services, attempt, session, is_login=True, keeps_data=False)
        result = await self._render(attempt, document, session, router, settings)
        if result.error:
            return self._failure(attempt, document, router, result), {}
        return _drawn(router.last_document or document, result, Rendering()), result.storage

    def _settings_for(self, attempt: Attempt) -> dict[str, Any]:
        spider, visit = self._spider, attempt.visit
        page_type = spider.pages[visit.page_type]
        browser = page_type.browser or Browser()
        names = {
            **(visit.seed_names or {}),
            **visit.carried,
            "vars": spider.vars,
            "run": asdict(self._client.run),
        }
        own = [origin_of(attempt.request.url)] if attempt.origin.seed_origin else []
        origins = frozenset(spider.auth.origins or own)
        return {
            "actions": tuple(page_action(action, names, origins) for action in browser.actions),
            "wait_for": browser.wait_for,
            "finder": row_finder(page_type),
            "capture": browser.capture,
            "click": browser.click,
            "scroll": browser.scroll,
            "max_pages": browser.max_pages,
        }

    async def _render(
        self,
        attempt: Attempt,
        document: Response,
        session: Session,
        router: PageRouter,
        settings: dict[str, Any],
    ) -> RenderResult:
        spider, visit = self._spider, attempt.visit
        page_type = spider.pages.get(visit.page_type)
        _, hash_sign, fragment = visit.browser.partition("#")
        url = re.sub("(?<=://)[^/]*@", "", document.url) + hash_sign + fragment

        def make_job() -> RenderJob:
            return RenderJob(
                next(self._ids),
                url,
                document_for(document, page_type.encoding if page_type else None),
                spider.http.timeout,
                spider.limits.max_body,
                cookies=cookies_for_scripts(session.cookies, url),
                storage=session.storage or {},
                wants_screenshot=self.wants_screenshot,
                **settings,
            )

        result = await self._pool.render(make_job, router.answer)
        keep_cookies(session.cookies, result.cookies, self._client.secrets)
        return result

    def _answer(
        self, attempt: Attempt, document: Response, router: PageRouter, result: RenderResult
    ) -> Response | Failure:
        lacks_rows = bool(result.error) or not result.has_content
        cut_by = [url for url in result.failed_while_paging if self._is_own(attempt, url)]
        if (demand := router.login_demand) and (lacks_rows or cut_by or router.moved_to_login):
            return replace(demand, fetched_at=document.fetched_at)
        for url, failure in router.failures.items() if lacks_rows and not result.is_crash else ():
            if self._is_own(attempt, url) and (result.error or is_transient(failure)):
                return replace(failure, error=self._client.secrets.mask(failure.error))
        if result.error:
            if result.error.startswith(NOT_CAPTURED) and router.data_urls:
                result.error += f" It asked for: {', '.join(list(router.data_urls)[:LISTED_URLS])}."
            return self._failure(attempt, document, router, result)
        warnings, chain_end = [*router.warnings.items(), *result.warnings], result.chain_end
        if cut_by:
            chain_end = "error_page"
            warnings.append((CUT_SHORT, cut_by[0]))
        shown = tuple((message, self._client.secrets.mask(sample)) for message, sample in warnings)
        rendering = Rendering(chain_end=chain_end, refused=router.refused + result.refused, warnings=shown)
        # If a click has led to an error page, the rows so far still stand.
        is_one_view = chain_end in (None, "no_more_button")
        drawn = _drawn((is_one_view and router.last_document) or document, result, rendering)
        if is_one_view and len(drawn.body) > self._spider.limits.max_body:
            return too_large(self._spider.limits.max_body).failure
        return at_rendered_url(self._client.secrets.mask_response(drawn))

    def _is_own(self, attempt: Attempt, url: str) -> bool:
        """Whether a request was to the page's site, or is captured, and so is not an advert's."""
        browser = self._spider.pages[attempt.visit.page_type].browser
        is_captured = browser and browser.capture and re.search(browser.capture, url)
        return bool(is_captured) or f".{site_of(url)}".endswith(f".{site_of(attempt.request.url)}")

    def _failure(
        self, attempt: Attempt, document: Response, router: PageRouter, result: RenderResult
    ) -> Failure:
        """A crash has no status, which makes it worth a retry."""
        causes = (f" {message.partition('. Rows')[0]} ({url})." for message, url in router.warnings.items())
        error = printable(shorten(self._client.secrets.mask(f"{result.error}{next(causes, '')}"), 1000))
        if result.screenshot and self.screenshots:
            name = digest(attempt.request.url, attempt.visit.browser, attempt.visit.session).hex()[:16]
            path = self.screenshots / f"{name}.png"
            with writing(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(result.screenshot)
            error += f" What the browser saw is in {path}"
        return Failure("browser", error, None if result.is_crash else document.status)


def _drawn(document: Response, result: RenderResult, rendering: Rendering) -> Response:
    url, views = resolve(result.url) or document.url, tuple(map(View._make, result.views))
    return with_rendering(replace(document, url=url), replace(rendering, url=url, views=views))
