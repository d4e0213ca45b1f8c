"""A tab, in a browser context of its own so that it shares no cookie with another.

A tab is used for page after page, which is far cheaper than a new one. Reading a page goes straight through
DevTools, and Playwright does the clicking and typing.
"""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from typing import Any, Self

from playwright.async_api import Browser, BrowserContext, CDPSession, Page
from playwright.async_api import Error as PlaywrightError

from collector.fetch.browser.messages import BrowserCookie, WebStorage

PAGE_SCRIPT = files(__package__).joinpath("page.js").read_text(encoding="utf-8")
FILL_STORAGE = """for (const [area, items] of Object.entries(%s[location.origin] ?? {}))
    for (const [key, value] of Object.entries(items)) window[area][key] ??= value"""
CLOSE_TIMEOUT = 10


class TabError(Exception):
    """The tab has crashed or is stuck. The message is a sentence."""


class Navigated(Exception):
    """The page went away while it was being asked."""


class Tab:
    def __init__(self, context: BrowserContext, page: Page, devtools: CDPSession, root: CDPSession) -> None:
        self.context, self.page, self.devtools, self._root = context, page, devtools, root
        self.id = self.context_id = ""
        self.pages = 0
        self.is_reusable = True
        self.sockets: list[str] = []
        self._has_cookies = False
        self._storage: tuple[WebStorage, str] = ({}, "")  # with the id of the script that fills it in
        page.on("websocket", lambda socket: self.sockets.append(socket.url))
        self.on_crash: Callable[[], object] = lambda: None
        page.on("crash", self._crashed)
        page.on("worker", self._retire)
        context.on("page", self._close_popup)

    @classmethod
    async def open(cls, browser: Browser, root: CDPSession, user_agent: str) -> Self:
        context = await browser.new_context(
            user_agent=user_agent, service_workers="block", accept_downloads=False, no_viewport=True
        )
        await context.add_init_script(PAGE_SCRIPT)
        page = await context.new_page()
        tab = cls(context, page, await context.new_cdp_session(page), root)
        target = (await tab.devtools.send("Target.getTargetInfo"))["targetInfo"]
        tab.id, tab.context_id = target["targetId"], target["browserContextId"]
        return tab

    def _crashed(self, _: object) -> None:
        """DevTools never answers what it was asked before."""
        self.is_reusable = False
        self.on_crash()

    def _retire(self, _: object) -> None:
        self.is_reusable = False

    async def _close_popup(self, page: Page) -> None:
        with suppress(PlaywrightError):
            await page.close()

    async def close(self) -> None:
        async with asyncio.timeout(CLOSE_TIMEOUT):
            await self.context.close()

    async def prepare(self, cookies: list[BrowserCookie], storage: WebStorage) -> None:
        self.pages += 1
        self.sockets.clear()
        if self._has_cookies:
            await self._root.send("Storage.clearCookies", {"browserContextId": self.context_id})
        await asyncio.gather(*map(self._set_cookie, cookies))
        if storage != self._storage[0]:
            await self.devtools.send("Page.enable")
            if script := self._storage[1]:
                await self.devtools.send("Page.removeScriptToEvaluateOnNewDocument", {"identifier": script})
            source = {"source": FILL_STORAGE % json.dumps(storage)}
            added = await self.devtools.send("Page.addScriptToEvaluateOnNewDocument", source)
            self._storage = (storage, added["identifier"])

    async def _set_cookie(self, cookie: BrowserCookie) -> None:
        with suppress(PlaywrightError):  # one that Chromium refuses is still sent by the client
            await self._root.send(
                "Storage.setCookies", {"cookies": [cookie], "browserContextId": self.context_id}
            )

    async def cookies(self) -> list[BrowserCookie]:
        found = await self._root.send("Storage.getCookies", {"browserContextId": self.context_id})
        self._has_cookies = bool(found["cookies"])
        return list(found["cookies"])

    async def has_frame(self, id: str) -> bool:
        pending = [(await self.devtools.send("Page.getFrameTree"))["frameTree"]]
        for tree in pending:
            pending += tree.get("childFrames", ())
        return any(tree["frame"]["id"] == id for tree in pending)

    async def call(self, name: str, timeout: float, **arguments: Any) -> Any:
        """Call a function of page.js."""
        expression = f"window[Symbol.for('collector')].{name}({json.dumps(arguments)})"
        options = {"expression": expression, "awaitPromise": True, "returnByValue": True}
        try:
            async with asyncio.timeout(timeout):
                answer = await self.devtools.send("Runtime.evaluate", options)
        except TimeoutError:
            raise TabError(
                f"The page's scripts kept the tab busy for {timeout:g} s (http.timeout)."
            ) from None
        except PlaywrightError as error:
            if self.page.is_closed() or "crashed" in error.message:
                raise TabError("The browser's tab crashed.") from None
            raise Navigated from None
        if "exceptionDetails" in answer:
            cause = answer["result"].get("description", "").partition("\n")[0]
            raise TabError(f"The browser could not read the page ({cause}).")
        return answer["result"].get("value")
