"""Pagination by click or scroll. It keeps each state of the page that a later one does not contain.

A list that only grows is therefore stored once. The extractor tells which rows two kept states share.
"""

import time
from collections import Counter
from typing import NamedTuple

from collector.fetch.browser.driver.actions import press_button, usable_button
from collector.fetch.browser.driver.tab import Tab
from collector.fetch.browser.driver.traffic import Traffic
from collector.fetch.browser.driver.waiting import Waiter
from collector.fetch.browser.messages import RenderJob

MAX_STEPS = 10_000
CLICKS = 2  # the first may have come before the button's script was ready
MAX_IDLE_SCROLLS = 200
STUCK = (
    'Pagination ended with "%s" still there, because pressing it brought nothing new. Rows may be missing.'
)
CIRCLE = "Pagination came back to rows that it had read already, and ended there."
TOO_MUCH = "Pagination stopped because the page had grown to limits.max_body. Rows may be missing."


class RowHashes(NamedTuple):
    whole: int
    links: int | None  # if they tell the rows apart
    parts: list[int]  # of each text, the links and the images


def _contains(later: list[RowHashes], earlier: list[RowHashes], *, may_replace: bool) -> bool:
    """Whether every earlier row is still there, though its "2 minutes ago" or lazy image may have changed.

    A click may replace a list with a similar one, so there a changed row counts only if the list has grown.
    """
    if not Counter(row.whole for row in earlier) - Counter(row.whole for row in later):
        return True
    if len(later) < len(earlier) or (may_replace and len(later) == len(earlier)):
        return False
    links = {row.links for row in earlier}
    if None not in links and links <= {row.links for row in later}:
        return True
    before, after = (Counter(part for row in rows for part in row.parts) for rows in (earlier, later))

    def is_same(old: RowHashes, new: RowHashes) -> bool:
        own = {part for part in old.parts if before[part] == 1 and after[part] <= 1}
        return old.whole == new.whole or len(own.intersection(new.parts)) > len(own) / 2

    return all(map(is_same, earlier, later))


class Pager:
    def __init__(self, tab: Tab, traffic: Traffic, waiter: Waiter, job: RenderJob) -> None:
        self._tab, self._traffic, self._waiter, self._job = tab, traffic, waiter, job
        self.views: list[tuple[str, str, bytes]] = []
        self._rows: list[RowHashes] = []
        self._seen: set[int] = set()
        self._captures = 0
        self._is_circle = False

    async def read(self) -> None:
        page = await self._waiter.call("read")
        self.views.append((page["url"], "", page["html"].encode()))

    async def run(self) -> str:
        """Go on from the first view to the end, and say why that was."""
        job, warnings = self._job, self._waiter.warnings
        await self._find_new()
        pages = 1
        for _ in range(1, MAX_STEPS):
            if job.click and not await self._has_button():
                return "button_gone" if pages > 1 else "no_more_button"
            if pages == job.max_pages:
                break
            if sum(len(view[2]) for view in self.views + self._traffic.captures) > job.max_size:
                warnings[TOO_MUCH] = job.url
                return "more_expected"
            before = self._rows
            if not await (self._click(job.click) if job.click else self._scroll()):
                return await self._why_nothing_came()
            is_contained = _contains(self._rows, before, may_replace=not job.scroll)
            if is_contained:  # always with `capture`, which has no rows here
                self.views.pop()
            if job.capture is not None or not is_contained or len(self._rows) > len(before):
                pages += 1
            await self.read()
        warnings[f"Pagination stopped at its max_pages of {job.max_pages or MAX_STEPS:,}."] = job.url
        return "max_pages"

    async def _why_nothing_came(self) -> str:
        job = self._job
        if self._is_circle:
            self._waiter.warnings[CIRCLE] = job.url
            return "repeated_page"
        if not job.click:
            return "nothing_new"
        if not await usable_button(self._tab.page, job.click):
            return "button_gone"
        self._waiter.warnings[STUCK % job.click] = job.url
        return "more_expected"

    async def _has_button(self) -> bool:
        """A button may be away until a timer brings it back."""
        assert self._job.click is not None
        since = time.monotonic()
        while not await usable_button(self._tab.page, self._job.click):
            if not self._waiter.may_still_come(since, grace=0):
                return False
            await self._waiter.settle()
        return True

    async def _click(self, css: str) -> bool:
        for _ in range(CLICKS):
            if self._is_circle or not (button := await usable_button(self._tab.page, css)):
                break
            await self._waiter.begin_step()
            await press_button(button)
            if await self._wait_for_new():
                return True
        return False

    async def _scroll(self) -> bool:
        await self._waiter.begin_step()
        events, before, has_moved = self._traffic.events, self._rows, False
        for _ in range(MAX_IDLE_SCROLLS):
            if not await self._waiter.call("scroll"):
                break
            has_moved = True
            await self._waiter.settle()
            if await self._find_new():
                return True
        is_new = await self._wait_for_new()
        if not is_new and not self._is_circle and events != self._traffic.events:  # one batch may be empty
            await self._waiter.call("scrollAgain")
            is_new = await self._wait_for_new()
        if not is_new or has_moved or len(self._rows) != len(before):
            return is_new
        # Nothing moved, so the rows have only ticked, unless a request brought other ones.
        is_same = self._job.capture is None and _contains(self._rows, before, may_replace=False)
        return events != self._traffic.events and not is_same

    async def _wait_for_new(self) -> bool:
        await self._waiter.settle()
        since = time.monotonic()
        while not await self._find_new():
            is_answered = not self._traffic.waiting(for_overdue=True)
            if self._is_circle or (is_answered and not self._waiter.may_still_come(since)):
                return False
            await self._waiter.settle(for_overdue=True)
        return True

    async def _find_new(self) -> bool:
        if self._job.capture is not None:
            before, self._captures = self._captures, self._traffic.fresh_captures
            return self._captures > before
        rows = [RowHashes(*row) for row in await self._waiter.call("rows")]
        if not Counter(row.whole for row in rows) - Counter(row.whole for row in self._rows):
            return False
        state = hash(tuple(row.whole for row in rows))
        if state in self._seen:
            self._is_circle = True
            return False
        self._seen.add(state)
        self._rows = rows
        return True
