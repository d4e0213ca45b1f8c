"""A draft is the pages that have been fetched for one spider while it is being picked.

Drafts live in memory only. Nothing is lost with one: a client holds the spider's text, and opens another.
"""

import secrets
import time
from collections import OrderedDict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException
from trio.to_thread import run_sync

from collector.author.next_page import try_paginators
from collector.author.page_result import links_of, read_page
from collector.errors import UsageError
from collector.fetch.browser.chromium import has_browser
from collector.infer.doubts import Doubt, DoubtKind
from collector.infer.source_page import SourcePage
from collector.model import Failure, Request, Response, Role, RunTimes, Visit
from collector.server.picker import edits, link_edits
from collector.server.picker.picking import Picking
from collector.server.picker.reading import FetchedPage
from collector.server.picker.site_access import SiteAccess
from collector.server.picker.view import doubt_json, view_of
from collector.server.picker.worker import PickerWorker
from collector.spider.definition import Browser, Spider
from collector.text import timestamp

MAX_DRAFTS = 8
MAX_LINKED = 12  # pages kept for a draft
SAMPLED_LINKS = 3  # the first rows' pages are fetched, so that the table shows their fields
MAX_SITEMAPS = 3


class NotFetchedError(HTTPException):
    def __init__(self, cause: str) -> None:
        super().__init__(502, cause)


class PickerDraft:
    def __init__(self, spider: Spider, seed: Visit, worker: PickerWorker) -> None:
        self.id = secrets.token_urlsafe(12)
        self.spider, self.worker = spider, worker
        self.site = SiteAccess(spider, seed.request.url)
        self.browser: Browser | None = None
        self.own_texts: set[int] = set()  # hashes of the texts that need no vetting
        self.first: FetchedPage
        self.linked: dict[str, Response] = {}
        self._seed = seed
        self._failures: dict[str, Failure] = {}

    async def open(self, uses_browser: bool | None) -> None:
        """None: in a browser if the page seems to need one, and there is one."""
        visit = await self._first_page()
        own = self.spider.pages[visit.page_type].browser
        browser = (own or Browser()) if uses_browser else None
        self.first, self.browser = FetchedPage(visit, await self._fetch(visit, browser)), browser
        is_needed = uses_browser is None and await self.worker.call(edits.needs_browser, self.first.response)
        if is_needed and await run_sync(has_browser):
            with suppress(NotFetchedError, UsageError):  # the plain page stands, and a choice shows the cause
                await self.open(uses_browser=True)

    async def edited(self, text: str, link: str | None, edit: dict[str, Any]) -> tuple[str, list[Doubt]]:
        action, arguments = edit["action"], {key: edit[key] for key in edit if key != "action"}
        await self._open_links([link] if link else [])
        picking, element = self._picking(text), arguments.get("element")
        if action == "pick_next" and not await self.worker.call(link_edits.is_link, picking, edit["element"]):
            action = "click_for_more"
        if action in ("find_next", "pick_next"):
            return await self._paginated(picking, element)
        return await self.worker.call(edits.edited_text, picking, link, action, arguments), []

    async def view(self, text: str, link: str | None, doubts: list[Doubt]) -> dict[str, Any]:
        self.own_texts.add(hash(text))
        await self._open_links([link] if link else [])
        view = await self.worker.call(view_of, self._picking(text), link)
        sampled = list(dict.fromkeys(row["link"] for row in view["rows"] if row["link"]))[:SAMPLED_LINKS]
        if wanted := [url for url in sampled if url not in self.linked and url not in self._failures]:
            await self._fetch_links(wanted)
            view = await self.worker.call(view_of, self._picking(text), link)
        for url in [url for url in sampled if url in self._failures][:1]:
            message = f"A row's page could not be fetched. {self._failures[url].error}"
            doubts = [*doubts, Doubt(DoubtKind.SECOND_PAGE, message, samples=(url,))]
        view["doubts"] += map(doubt_json, doubts)
        for row in view["rows"]:
            row["is_fetched"] = row["link"] in self.linked
        shown = self.linked[view["link"]] if view["link"] else self.first.response
        return view | {"draft": self.id, "url": shown.url, "browser": self.browser is not None}

    def _picking(self, text: str) -> Picking:
        return Picking(text, Path(self.spider.path), self.first, dict(self.linked))

    async def _paginated(self, picking: Picking, element: int | None) -> tuple[str, list[Doubt]]:
        found = await self.worker.call(link_edits.pagination_proposal, picking, element)
        if found is None:
            return picking.text, []
        proposal, records = found
        if self.browser and not any(not one.guessed for one in proposal.pagings):
            proposal = replace(proposal, pagings=[])
        paged = await try_paginators(SourcePage(self.first.response), proposal, records, self._next_page)
        if paged.block is None and element is not None:
            raise UsageError("That link does not lead to another page of this site.")
        text = await self.worker.call(edits.paged_text, picking, proposal, paged.proposal, paged.block)
        return text, [paged.doubt] if paged.doubt else []

    async def _next_page(self, request: Request) -> Response | Failure:
        [answer] = await self.site.pages(
            [replace(self.first.visit, request=request, role=Role.PAGE)], self.browser
        )
        return answer

    async def _first_page(self) -> Visit:
        visit, run = self._seed, RunTimes(timestamp(time.time()))
        for _ in range(MAX_SITEMAPS):
            if visit.role is not Role.SITEMAP:
                return visit
            response = await self._fetch(visit, None)
            listed = links_of(await self.worker.call(read_page, self.spider, run, visit, response, None))
            visit = listed[0].visit if listed else visit
        raise UsageError("The spider's sitemap leads to no page to pick from.")

    async def _fetch(self, visit: Visit, browser: Browser | None) -> Response:
        [answer] = await self.site.pages([visit], browser)
        if isinstance(answer, Failure):
            raise NotFetchedError(answer.error)
        return answer

    async def _open_links(self, urls: list[str]) -> None:
        await self._fetch_links([url for url in urls if url not in self.linked])
        for url in urls:
            if url not in self.linked:
                raise NotFetchedError(self._failures[url].error)

    async def _fetch_links(self, urls: list[str]) -> None:
        answers = await self.site.linked_pages(urls, self.browser and Browser()) if urls else []
        for url, answer in zip(urls, answers, strict=True):
            self._failures.pop(url, None)
            if isinstance(answer, Failure):
                self._failures[url] = answer
            else:
                self.linked[url] = answer
        for url in list(self.linked)[SAMPLED_LINKS:][: -(MAX_LINKED - SAMPLED_LINKS)]:
            del self.linked[url]


class DraftStore:
    """The drafts that were used last."""

    def __init__(self) -> None:
        self.worker = PickerWorker()
        self._drafts: OrderedDict[str, PickerDraft] = OrderedDict()

    def get(self, id: str) -> PickerDraft | None:
        if id in self._drafts:
            self._drafts.move_to_end(id)
        return self._drafts.get(id)

    async def add(self, draft: PickerDraft) -> None:
        self._drafts[draft.id] = draft
        if len(self._drafts) > MAX_DRAFTS:
            await self._drafts.popitem(last=False)[1].site.close()
