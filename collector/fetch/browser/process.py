"""The driver process, as the fetcher sees it. It is replaced when it dies, and after many pages."""

import json
import math
import pickle
import subprocess
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress

import trio

from collector import posix
from collector.errors import UsageError
from collector.fetch.browser.chromium import HOW_TO_GET, find_browser
from collector.fetch.browser.messages import (
    LENGTH_BYTES,
    Answered,
    BrowserReply,
    BrowserRequest,
    CancelJob,
    Launched,
    Overdue,
    RenderJob,
    RenderResult,
    frame,
)
from collector.text import printable, shorten

BOOTSTRAP = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from collector.fetch.browser.driver.main import serve; serve(*sys.argv[2:])"
)
PAGES_PER_BROWSER = 1000  # Chromium and Playwright both grow slowly, even as tabs are replaced
EXIT_TIMEOUT = 5
SLOWEST_STEP = 300  # seconds beyond what a page's own timeouts allow, after which the driver counts as stuck
NO_SANDBOX = (
    "Its sandbox is not available here, as in many containers. Allow user namespaces, or, for sites that you "
    "trust, set COLLECTOR_BROWSER_SANDBOX=off."
)

# Answers a request. It calls its second argument if the server is slow.
Router = Callable[[BrowserRequest, Callable[[], None]], Awaitable[BrowserReply | None]]


class DriverProcess:
    def __init__(self, process: trio.Process, executable: str) -> None:
        self._process, self._executable = process, executable
        self._outbox, self._unsent = trio.open_memory_channel[bytes](math.inf)
        self._inboxes: dict[int, trio.MemorySendChannel[BrowserRequest | RenderResult]] = {}
        self._launched = trio.Event()
        self._launch_error: str | None = "It ended at once."
        self.is_alive = True
        self.pages = 0
        trio.lowlevel.spawn_system_task(self._read)
        trio.lowlevel.spawn_system_task(self._write)

    @classmethod
    async def start(cls, user_agent: str) -> "DriverProcess":
        executable = find_browser()
        command = [sys.executable, "-P", "-c", BOOTSTRAP, json.dumps(sys.path), executable, user_agent]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        process = await trio.lowlevel.open_process(command, **pipes, **posix.OWN_PROCESS_GROUP)  # type: ignore[call-overload]
        return cls(process, executable)

    async def wait_for_launch(self) -> None:
        await self._launched.wait()
        if error := self._launch_error:
            said = printable(shorten(error.partition("\n")[0].removeprefix("BrowserType.launch: "), 200))
            cure = NO_SANDBOX if "sandbox" in error.replace("--no-sandbox", "").lower() else HOW_TO_GET
            raise UsageError(f"The browser {self._executable} did not start: {said.rstrip('.')}. {cure}")

    @property
    def is_idle(self) -> bool:
        return not self._inboxes

    async def render(self, job: RenderJob, route: Router) -> RenderResult:
        self._inboxes[job.id], inbox = trio.open_memory_channel[BrowserRequest | RenderResult](math.inf)
        self.pages += 1
        self._send(job)
        result = None
        try:
            async with trio.open_nursery() as requests:
                while self.is_alive and result is None:
                    with (
                        trio.move_on_after(SLOWEST_STEP + 4 * job.timeout) as silence,
                        suppress(trio.EndOfChannel),
                    ):
                        if isinstance(message := await inbox.receive(), RenderResult):
                            result = message
                        else:
                            requests.start_soon(self._answer, message, route)
                    if (
                        silence.cancelled_caught
                        and not requests.child_tasks
                        and not (job.click or job.scroll)
                    ):
                        await self.close()
                requests.cancel_scope.cancel()
        finally:
            del self._inboxes[job.id]
            if result is None:
                self._send(CancelJob(job.id))
        return result or RenderResult(job.id, error="The browser crashed.", is_crash=True)

    async def _answer(self, request: BrowserRequest, route: Router) -> None:
        self._send(Answered(request.id, await route(request, lambda: self._send(Overdue(request.id)))))

    def _send(self, message: object) -> None:
        if self.is_alive:
            self._outbox.send_nowait(frame(message))

    async def _write(self) -> None:
        assert self._process.stdin is not None
        with suppress(trio.BrokenResourceError, trio.ClosedResourceError):
            async for data in self._unsent:
                await self._process.stdin.send_all(data)

    async def _read(self) -> None:
        assert self._process.stdout is not None
        buffer = bytearray()
        with suppress(trio.BrokenResourceError, trio.ClosedResourceError):
            async for chunk in self._process.stdout:
                buffer += chunk
                while len(buffer) >= (end := LENGTH_BYTES + int.from_bytes(buffer[:LENGTH_BYTES])):
                    self._receive(pickle.loads(buffer[LENGTH_BYTES:end]))
                    del buffer[:end]
        self._end()

    def _receive(self, message: Launched | BrowserRequest | RenderResult) -> None:
        if isinstance(message, Launched):
            self._launch_error = message.error
            self._launched.set()
        elif self.is_alive and message.job in self._inboxes:
            self._inboxes[message.job].send_nowait(message)

    def _end(self) -> None:
        self.is_alive = False
        self._launched.set()
        self._outbox.close()
        for inbox in self._inboxes.values():
            inbox.close()

    async def close(self) -> None:
        """Returns once the browser is gone, even if the caller has been cancelled."""
        process = self._process
        assert process.stdin is not None
        assert process.stdout is not None
        self._end()
        with trio.CancelScope(shield=True):
            await process.stdin.aclose()
            with trio.move_on_after(EXIT_TIMEOUT):
                await process.wait()
            if process.returncode is None:
                if posix.CAN_SUPERVISE:  # the browser ends when Playwright's end of its pipe closes
                    posix.kill_process_group(process.pid)
                process.kill()
                await process.wait()
            await process.stdout.aclose()


class BrowserPool:
    """One browser at a time, with at most `tabs` pages in it."""

    def __init__(self, user_agent: str, tabs: int) -> None:
        self._user_agent = user_agent
        self._tabs = trio.Semaphore(tabs)
        self._replacing = trio.Lock()
        self._page_ended = trio.Event()
        self._driver: DriverProcess | None = None

    async def render(self, make_job: Callable[[], RenderJob], route: Router) -> RenderResult:
        """The job is made once it has a tab, so that its cookies are the newest."""
        async with self._tabs:
            async with self._replacing:
                driver = await self._ready_driver()
            try:
                return await driver.render(make_job(), route)
            finally:
                self._page_ended.set()

    async def _ready_driver(self) -> DriverProcess:
        if self._driver and (not self._driver.is_alive or self._driver.pages >= PAGES_PER_BROWSER):
            while not self._driver.is_idle:
                self._page_ended = trio.Event()
                await self._page_ended.wait()
            await self.close()
        self._driver = self._driver or await DriverProcess.start(self._user_agent)
        await self._driver.wait_for_launch()
        return self._driver

    async def close(self) -> None:
        driver, self._driver = self._driver, None
        if driver:
            await driver.close()
