"""One page in one tab, from its document to its last click."""

import asyncio
import time
from contextlib import suppress

from playwright.async_api import Error as PlaywrightError

from collector.fetch.browser.driver.actions import ActionError, perform
from collector.fetch.browser.driver.cookies import CookieWatcher
from collector.fetch.browser.driver.paging import Pager
from collector.fetch.browser.driver.tab import Navigated, Tab, TabError
from collector.fetch.browser.driver.traffic import Traffic
from collector.fetch.browser.driver.waiting import Waiter
from collector.fetch.browser.messages import NOT_CAPTURED, PageAction, RenderJob, RenderResult

SCREENSHOT_TIMEOUT = 15
MAX_SCREENSHOT_HEIGHT = 8000
SOCKET = "A page opened a WebSocket, which is refused. Rows that would come through it are missing."


class PageRender:
    def __init__(self, tab: Tab, job: RenderJob) -> None:
        self.tab, self.job = tab, job
        self.traffic = Traffic(job.capture)
        self.cookies = CookieWatcher(tab)
        self.result = RenderResult(job.id, job.url)
        self.has_document = False  # until then, a request can only be the last page's
        self._waiter = Waiter(tab, self.traffic, job)
        self.warnings = self._waiter.warnings

    async def run(self) -> RenderResult:
        result, tab = self.result, self.tab
        try:
            try:
                await self._load()
                await self._read()
            except ActionError as error:
                result.error = str(error)
            if result.error or self.job.wants_screenshot:
                result.screenshot = await self._screenshot()
            await self._finish()
        except (TabError, PlaywrightError, TimeoutError) as error:
            result.error = str(error) if isinstance(error, TabError) else "The browser's tab crashed or hung."
            result.is_crash, tab.is_reusable = True, False
        result.has_content = self._waiter.has_content
        result.warnings = list(self.warnings.items())
        if tab.sockets:
            result.warnings.append((SOCKET, tab.sockets[0]))
            result.refused += len(tab.sockets)
        return result

    async def _load(self) -> None:
        job, tab = self.job, self.tab
        async with asyncio.timeout(job.timeout + SCREENSHOT_TIMEOUT):
            await tab.prepare(job.cookies, job.storage)
            if job.cookies:
                await self.cookies.start()
            if "#" in job.url:  # or it might count as a move within the last page
                await tab.devtools.send("Page.navigate", {"url": "about:blank"})
            if error := (await tab.devtools.send("Page.navigate", {"url": job.url})).get("errorText"):
                raise TabError(f"The browser could not open the page ({error}).")
        await self._waiter.settle()
        for action in job.actions:
            await self._perform(action)
        if job.wait_for and not self._waiter.state["hasTarget"]:
            await self._perform(PageAction("wait_for", job.wait_for))
        since = time.monotonic()
        while not self._waiter.has_content and not job.wait_for and self._waiter.may_still_come(since):
            await self._waiter.settle()

    async def _perform(self, action: PageAction) -> None:
        await self._waiter.begin_step()
        try:
            async with asyncio.timeout(2 * self.job.timeout + SCREENSHOT_TIMEOUT):
                await perform(self.tab.page, action, self.job.timeout)
        except ActionError:
            await self._waiter.call("beginStep")  # raises if the cause is that the tab is stuck
            raise
        await self._waiter.settle()

    async def _read(self) -> None:
        job, result = self.job, self.result
        pager = Pager(self.tab, self.traffic, self._waiter, job)
        await pager.read()
        result.url = pager.views[0][0]
        if job.click or job.scroll:
            self.traffic.failed.clear()
            result.chain_end = await pager.run()
            result.failed_while_paging = list(self.traffic.failed)
        result.views = pager.views if job.capture is None else self.traffic.captures
        if not result.views:
            raise ActionError(f'{NOT_CAPTURED}, "{job.capture}".')

    async def _screenshot(self) -> bytes | None:
        with suppress(PlaywrightError):
            return await self.tab.page.screenshot(
                full_page=True,
                clip={"x": 0, "y": 0, "width": MAX_SCREENSHOT_HEIGHT, "height": MAX_SCREENSHOT_HEIGHT},
                timeout=1000 * SCREENSHOT_TIMEOUT,
            )
        return None

    async def _finish(self) -> None:
        if self.job.wants_storage:
            self.result.storage = await self._waiter.call("storage")
        try:
            is_clean = await self.tab.call("stop", self.job.timeout)
        except (Navigated, TabError):  # the page has been read, so only the tab is lost
            is_clean = False
        self.tab.is_reusable = self.tab.is_reusable and is_clean
        self.result.cookies = await self.cookies.changes()
