"""The driver process: one Chromium, and a tab for each page that the fetcher sends.

It ends, and takes the browser with it, when its standard input closes. That happens however the command ends,
SIGKILL included.
"""

import asyncio
import os
import pickle
import shutil
import sys
import tempfile
import threading
from contextlib import suppress
from functools import partial
from typing import BinaryIO

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Playwright, async_playwright

from collector import posix
from collector.fetch.browser.chromium import NO_NETWORK, uses_sandbox
from collector.fetch.browser.driver.interception import Interceptor
from collector.fetch.browser.driver.rendering import PageRender
from collector.fetch.browser.driver.tab import Tab
from collector.fetch.browser.messages import (
    LENGTH_BYTES,
    Answered,
    CancelJob,
    Launched,
    Overdue,
    RenderJob,
    RenderResult,
    frame,
)

PAGES_PER_TAB = 20  # a tab grows with each page, and a new one is cheap beside that many
LAUNCH_TIMEOUT = 120
EXIT_TIMEOUT = 3
# Chromium obeys only the last --disable-features, so this has those of Playwright's that matter here too.
UNUSED_FEATURES = (
    "AimEnabled",
    "AvoidCorsURLLoaderRestartOnRedirect",
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    "LensOverlay",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PaintHolding",
    "PreconnectToSearch",
    "Prerender2",
    "RenderDocument",
    "SpareRendererForSitePerProcess",
    "Translate",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxPopup",
)
FLAGS = (
    *NO_NETWORK,
    "--blink-settings=imagesEnabled=false",
    "--disable-remote-fonts",
    "--disable-gpu",
    "--window-size=1280,900",
    "--disable-features=" + ",".join(UNUSED_FEATURES),
)


class Driver:
    def __init__(self, output: BinaryIO, user_agent: str) -> None:
        self._output, self._user_agent = output, user_agent
        self._idle: list[Tab] = []
        self._renders: set[PageRender] = set()
        self._jobs: dict[int, asyncio.Task[None]] = {}
        self._over = asyncio.Event()
        self._browser_pid: int | None = None

    async def run(self, executable: str) -> None:
        threading.Thread(target=self._read_input, args=[asyncio.get_running_loop()], daemon=True).start()
        async with async_playwright() as playwright:
            launch = asyncio.create_task(self._launch(playwright, executable))
            await self._over.wait()
            with suppress(OSError):
                self._output.close()  # at once, so that no page spends an attempt on a browser that is gone
            self._kill_browser()
            for task in (launch, *self._jobs.values()):
                task.cancel()

    async def _launch(self, playwright: Playwright, executable: str) -> None:
        try:
            self._browser = await playwright.chromium.launch(
                executable_path=executable,
                args=FLAGS,
                chromium_sandbox=uses_sandbox(),
                timeout=1000 * LAUNCH_TIMEOUT,
            )
            self._browser.on("disconnected", lambda _: self._over.set())
            self._root = await self._browser.new_browser_cdp_session()
            processes = (await self._root.send("SystemInfo.getProcessInfo"))["processInfo"]
            self._browser_pid = next(one["id"] for one in processes if one["type"] == "browser")
            self._interceptor = Interceptor(self._root, self._renders, self._send)
            await self._interceptor.start()
        except PlaywrightError as error:
            self._send(Launched(error.message))
        else:
            self._send(Launched())

    def _kill_browser(self) -> None:
        """It holds nothing worth an orderly exit, which a stuck tab would hold up."""
        if self._browser_pid and posix.CAN_SUPERVISE:
            posix.kill_process_group(self._browser_pid)

    def _read_input(self, loop: asyncio.AbstractEventLoop) -> None:
        with open(sys.stdin.fileno(), "rb", closefd=False) as pipe, suppress(RuntimeError):
            with suppress(EOFError, pickle.UnpicklingError):
                while length := pipe.read(LENGTH_BYTES):
                    loop.call_soon_threadsafe(
                        self._on_message, pickle.loads(pipe.read(int.from_bytes(length)))
                    )
            loop.call_soon_threadsafe(self._over.set)
        threading.Event().wait(EXIT_TIMEOUT)
        self._kill_browser()
        _exit()

    def _send(self, message: object) -> None:
        with suppress(OSError, ValueError):  # the command is gone, or the output is closed
            self._output.write(frame(message))
            self._output.flush()

    def _on_message(self, message: object) -> None:
        match message:
            case RenderJob():
                self._jobs[message.id] = asyncio.create_task(self._render(message))
            case CancelJob() if message.job in self._jobs:
                self._jobs[message.job].cancel()
            case Answered():
                self._interceptor.answer(message)
            case Overdue():
                self._interceptor.mark_overdue(message.request)

    async def _render(self, job: RenderJob) -> None:
        tab = render = None
        self._idle = [idle for idle in self._idle if idle.is_reusable]
        try:
            async with asyncio.timeout(LAUNCH_TIMEOUT):
                tab = self._idle.pop() if self._idle else await self._open_tab()
            tab.on_crash = partial(self._on_message, CancelJob(job.id))
            render = PageRender(tab, job)
            self._renders.add(render)
            result = await render.run()
        except asyncio.CancelledError:
            result = RenderResult(job.id, error="The browser's tab crashed.", is_crash=True)
        except Exception as error:  # a page can break whatever runs in it
            result = RenderResult(job.id, error=f"The browser failed ({error!r:.200}).", is_crash=True)
        del self._jobs[job.id]
        if render:
            self._renders.remove(render)
            self._interceptor.forget(render)
        if tab and tab.is_reusable and not result.is_crash and tab.pages < PAGES_PER_TAB:
            self._idle.append(tab)
            tab = None
        try:
            if result.is_crash:  # it may be the whole browser's
                await asyncio.wait_for(self._root.send("Browser.getVersion"), LAUNCH_TIMEOUT)
            self._send(result)
            if tab:
                await tab.close()
        except (PlaywrightError, TimeoutError):
            self._over.set()

    async def _open_tab(self) -> Tab:
        return await Tab.open(self._browser, self._root, self._user_agent)


def _exit() -> None:
    shutil.rmtree(os.environ["TMPDIR"], ignore_errors=True)
    os._exit(0)


def serve(executable: str, user_agent: str) -> None:
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # A browser that is killed leaves its files, so they all go in one folder.
    os.environ.update(dict.fromkeys(("TMPDIR", "TEMP", "TMP"), tempfile.mkdtemp(prefix="collector-")))
    try:
        asyncio.run(Driver(output, user_agent).run(executable))
    finally:
        _exit()
