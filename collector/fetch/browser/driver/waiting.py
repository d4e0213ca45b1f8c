"""When a page has settled: no request is waited for, no short timer is running, and nothing changes.

Clocks, carousels and polls never stop, so they hold a page up only for a moment after its last progress.
"""

import time
from typing import Any

from collector.fetch.browser.driver.tab import Navigated, Tab, TabError
from collector.fetch.browser.driver.traffic import Traffic
from collector.fetch.browser.messages import RenderJob

# Seconds.
QUIET = 0.02
QUIET_AFTER_SCRIPT = 0.15  # the page cannot tell that a module is still being compiled
QUIET_WITH_WORKER = 0.5  # nor what a worker is doing
SHORT_TIMER = 1.0
LONG_TIMER = 10.0  # waited for only while what is expected has not come
LOOK_INTERVAL = 0.25
GRACE = 1.0  # for what is expected and has not come, although the page is quiet

STILL_BUSY = (
    "A page was read while it was still loading or changing. Rows may be missing; `wait_for` can help."
)
UNANSWERED = "A page was read while one of its requests was still unanswered. Rows may be missing."


class Waiter:
    def __init__(self, tab: Tab, traffic: Traffic, job: RenderJob) -> None:
        self._tab, self._traffic, self._job = tab, traffic, job
        self.state: dict[str, Any] = {}
        self.warnings: dict[str, str] = {}
        self._size = 0

    async def call(self, name: str, **arguments: Any) -> Any:
        """Call a function of page.js, on the next document if this one is on its way out."""
        deadline = time.monotonic() + self._job.timeout
        while time.monotonic() < deadline:
            try:
                finder = self._job.finder._asdict()
                return await self._tab.call(
                    name, self._job.timeout + LOOK_INTERVAL, finder=finder, **arguments
                )
            except Navigated:
                await self._traffic.wait(self._job.timeout, for_overdue=True)
        raise TabError("The page kept moving to other pages.")

    async def begin_step(self) -> None:
        self._traffic.begin_step()
        await self.call("beginStep")

    @property
    def has_content(self) -> bool:
        if self._job.capture is not None:
            return bool(self._traffic.captures)
        return bool(self.state.get("hasTarget") or self.state.get("hasContent"))

    async def settle(self, *, for_overdue: bool = False) -> None:
        """A request that the server holds for long is waited for only `for_overdue`, or on an empty page."""
        traffic, timeout = self._traffic, self._job.timeout
        progress = began = time.monotonic()
        while True:
            events = traffic.events
            await traffic.wait(SHORT_TIMER, for_overdue=for_overdue or not self.has_content)
            answered, looked_at = traffic.events, time.monotonic()
            has_grown = await self._look()
            is_waiting = bool(traffic.waiting(for_overdue=for_overdue or not self.has_content))
            if is_waiting or has_grown or events != traffic.events or not self.state["parsed"]:
                progress = time.monotonic()
            is_quiet = self.state["idle"] or looked_at - progress > SHORT_TIMER
            if is_quiet and not is_waiting and answered == traffic.events:
                break
            # Requests that were made in time are waited for, however long the rate limit holds them.
            if looked_at > began + timeout and not traffic.is_waiting_since(began + timeout):
                self.warnings[STILL_BUSY] = self._job.url
                break
        if unanswered := traffic.waiting(for_overdue=True):
            self.warnings.setdefault(UNANSWERED, unanswered[0])
        if traffic.ignored:
            self.warnings.setdefault(STILL_BUSY, traffic.ignored)

    async def _look(self) -> bool:
        """Whether the page has grown."""
        quiet = QUIET_AFTER_SCRIPT if self._traffic.ended_with_script else QUIET
        quiet = QUIET_WITH_WORKER if self._tab.page.workers else quiet
        self.state = await self.call(
            "settle",
            quiet=1000 * quiet,
            longest=1000 * (quiet + LOOK_INTERVAL),
            timer=1000 * SHORT_TIMER,
            waitFor=self._job.wait_for,
        )
        self._traffic.has_content = self.has_content
        has_grown: bool = self.state["size"] > self._size
        self._size = self.state["size"]
        if has_grown:
            self._traffic.note_progress()
        return has_grown

    def may_still_come(self, since: float, grace: float = GRACE) -> bool:
        """Whether to go on looking for something that was expected at that time."""
        waited, patience = time.monotonic() - since, min(LONG_TIMER, self._job.timeout)
        is_due = self.state["nextTimer"] < patience - waited or (grace > 0 and self._traffic.is_polling)
        return waited < grace or (waited < patience and is_due)
