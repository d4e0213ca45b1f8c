"""Every request of the browser stops here, and is refused or handed to the fetcher. None is let through.

Interception is on the browser's own DevTools session, which also sees redirect hops, workers and popups.
"""

import asyncio
from base64 import b64decode, b64encode
from collections.abc import Callable, Collection
from contextlib import nullcontext, suppress
from itertools import count
from typing import Any

from playwright.async_api import CDPSession
from playwright.async_api import Error as PlaywrightError

from collector.fetch.browser.driver.rendering import PageRender
from collector.fetch.browser.messages import Answered, BrowserReply, BrowserRequest, RequestKind
from collector.urls import origin_of

NOT_LOADED = frozenset({"Image", "Media", "Font", "TextTrack", "Manifest", "CSPViolationReport"})
DATA = frozenset({"XHR", "Fetch", "Preflight"})
ASSETS = frozenset({"Script", "Stylesheet", "Other"})  # a worker's script is "Other"
LOOKUP_TIMEOUT = 10
EVENTS = "A page asked for server-sent events, which are refused. Rows that would come that way are missing."

Event = dict[str, Any]


def _kind_of(event: Event, headers: dict[str, str], is_top: bool) -> RequestKind | None:
    """None for a request that no row depends on, or that never ends."""
    type = event["resourceType"]
    if "prefetch" in headers.get("sec-purpose", "") or headers.get("accept") == "text/event-stream":
        return None
    if type == "Document":
        return "navigation" if is_top else "frame"
    return "data" if type in DATA else "asset" if type in ASSETS else None


def _body_of(request: Event) -> bytes | None:
    entries = request.get("postDataEntries")
    return b"".join(b64decode(entry.get("bytes", "")) for entry in entries) if entries else None


class Interceptor:
    def __init__(
        self, root: CDPSession, renders: Collection[PageRender], send: Callable[[object], None]
    ) -> None:
        self._root, self._renders, self._send = root, renders, send
        self._ids = count()
        self._open: dict[int, tuple[PageRender, asyncio.Future[BrowserReply | None]]] = {}
        self._frames: dict[str, PageRender] = {}
        self._captured_redirects: set[str] = set()

    async def start(self) -> None:
        self._root.on("Fetch.requestPaused", self._on_request)
        await self._root.send("Fetch.enable")

    def answer(self, message: Answered) -> None:
        if message.request in self._open:
            self._open.pop(message.request)[1].set_result(message.reply)

    def mark_overdue(self, request: int) -> None:
        if request in self._open:
            self._open[request][0].traffic.mark_overdue(request)

    def forget(self, render: PageRender) -> None:
        for id in [id for id, (owner, _) in self._open.items() if owner is render]:
            self.answer(Answered(id, None))
        self._frames = {id: owner for id, owner in self._frames.items() if owner is not render}

    async def _on_request(self, event: Event) -> None:
        with suppress(PlaywrightError):  # the page has given the request up, or is gone
            reply, id = await self._reply_to(event), {"requestId": event["requestId"]}
            if reply:
                with suppress(PlaywrightError):  # a status or a header that Chromium refuses
                    await self._root.send("Fetch.fulfillRequest", id | _as_devtools(reply))
                    return
            # A navigation that is aborted leaves the page where it is.
            await self._root.send("Fetch.failRequest", id | {"errorReason": "Aborted"})

    async def _reply_to(self, event: Event) -> BrowserReply | None:
        request = event["request"]
        headers = {name.lower(): value for name, value in request["headers"].items()}
        if event["resourceType"] in NOT_LOADED or headers.get("accept", "").startswith("image/"):
            return None
        render, is_popup = await self._owner_of(event.get("frameId", ""))
        if render is None:
            return None
        kind = None if is_popup else _kind_of(event, headers, event["frameId"] == render.tab.id)
        if not render.has_document:
            if kind != "navigation":
                return None
            render.has_document = True
            return render.job.document
        if kind is None:
            render.result.refused += 1
            if headers.get("accept") == "text/event-stream":
                render.warnings[EVENTS] = request["url"]
            return None
        if kind in ("navigation", "frame") and origin_of(request["url"]) != origin_of(render.job.url):
            render.tab.is_reusable = False  # that origin's storage would stay behind
        return await self._ask(render, kind, event, headers.get("cookie", ""))

    async def _ask(
        self, render: PageRender, kind: RequestKind, event: Event, cookie: str
    ) -> BrowserReply | None:
        id, request = next(self._ids), event["request"]
        url, method, body = request["url"], request["method"], _body_of(request)
        was_captured = event.get("redirectedRequestId") in self._captured_redirects
        self._captured_redirects.discard(event.get("redirectedRequestId", ""))
        started, reply = render.traffic.start(id, kind, method, url, body, was_captured), None
        try:
            async with started.one_poll if started.is_poll else nullcontext():
                cookies = await render.cookies.changes(cookie)
                if render not in self._renders:
                    return None
                answer = asyncio.get_running_loop().create_future()
                self._open[id] = (render, answer)
                headers = tuple(request["headers"].items())
                self._send(
                    BrowserRequest(
                        render.job.id, id, kind, url, method, headers, body, started.is_poll, cookies
                    )
                )
                if reply := await answer:
                    render.cookies.note(reply)
                    if started.is_captured and 300 <= reply.status < 400:
                        self._captured_redirects.add(event["requestId"])
        finally:
            render.traffic.end(id, kind, reply)
        return reply

    async def _owner_of(self, frame: str) -> tuple[PageRender | None, bool]:
        """The page that a frame or a worker belongs to, and whether it is a window of its own."""
        if render := next((one for one in self._renders if one.tab.id == frame), self._frames.get(frame)):
            return render, False
        try:
            target = (await self._root.send("Target.getTargetInfo", {"targetId": frame}))["targetInfo"]
        except PlaywrightError:
            return await self._find_frame(frame), False
        context = target.get("browserContextId")
        render = next((one for one in self._renders if one.tab.context_id == context), None)
        if render and target["type"] != "iframe":
            render.tab.is_reusable = False
        return render, target["type"] == "page"

    async def _find_frame(self, frame: str) -> PageRender | None:
        """All tabs are asked at once, since one may be stuck."""

        async def ask(render: PageRender) -> PageRender | None:
            with suppress(PlaywrightError, TimeoutError):
                return render if await asyncio.wait_for(render.tab.has_frame(frame), LOOKUP_TIMEOUT) else None
            return None

        for answer in asyncio.as_completed([ask(render) for render in self._renders]):
            if (render := await answer) and render in self._renders:
                self._frames[frame] = render
                return render
        return None


def _as_devtools(reply: BrowserReply) -> Event:
    return {
        "responseCode": reply.status,
        "responsePhrase": "OK" if reply.status == 200 else "-",  # Chromium knows only some statuses by name
        "responseHeaders": [{"name": name, "value": value} for name, value in reply.headers],
        "body": b64encode(reply.body).decode(),
    }
