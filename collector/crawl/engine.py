"""The crawl loop: commit finished work, claim more, and sleep until there is something to commit.

Whatever is only in this process's memory is also leased in the store, so a kill at any point loses no page.
"""

import math
import time
from collections.abc import Callable, Collection
from functools import partial
from typing import TYPE_CHECKING

import trio
from trio.to_thread import run_sync

from collector.crawl.browser_hosts import StoredHosts
from collector.crawl.delegation import Delegator
from collector.crawl.files.scratch import Scratch
from collector.crawl.page_handler import PageHandler
from collector.crawl.parsers.pool import ParserPool
from collector.crawl.seeding import Seeder, hold_back
from collector.crawl.throttle import Throttle
from collector.errors import LoginError, first_cause
from collector.fetch.http.client import Client
from collector.files import writing
from collector.spider.definition import Spider
from collector.store.claims import PREFETCH, Capacity
from collector.store.results.large import load_body
from collector.store.runs.run import Run
from collector.store.scheduler import ClaimBatch
from collector.store.store import Store
from collector.store.work import Claim, CommitBatch, Outcome, Task, TaskOutcome, Verdict

if TYPE_CHECKING:
    from collector.crawl.processor_queue import ProcessorQueue

BATCH_DELAY = 0.015  # how long an outcome may wait for others to share its commit
POLL_INTERVAL, IDLE_INTERVAL = 0.05, 0.25  # between commits, with and without other workers or processors
DRAIN_TIMEOUT = 2.0
MAX_INLINE_WEIGHT = 2000  # links and rows: a commit with more would hold up the requests in flight


class Engine:
    def __init__(
        self,
        spider: Spider,
        store: Store,
        run: Run,
        client: Client,
        scratch: Scratch,
        only: Collection[str] | None = None,
        browser: bool | None = None,
        seeder: Seeder | None = None,
    ) -> None:
        """With `only`, it works those processors' queues and fetches nothing. `browser` is Capacity's."""
        self._browser, self._seeder = browser, seeder
        self.spider, self.store, self.run, self._client, self._only = spider, store, run, client, only
        self._scratch = scratch
        self._scheduler = store.scheduler(spider, run.number)
        self._throttle = Throttle(client.concurrency, self._release, store.lease if store.db.shared else None)
        self._claims: dict[tuple[int, int], Claim] = {}
        self._tasks: dict[tuple[int, int], Task] = {}
        self._batch = CommitBatch()
        self._queues: dict[str, ProcessorQueue] = {}
        self._sleep, self._timer = trio.CancelScope(), trio.CancelScope()
        self._backlog = False
        self._hosts = StoredHosts(store.db, lambda: self._sleep.cancel())
        self._starting = 0  # requests that the throttle has let through, whose tasks have yet to run
        self._stop_at = math.inf  # set once it is draining
        self._renewed_at = time.monotonic()
        self._last_start = -math.inf  # of the page that ended last

    async def crawl(self, on_progress: Callable[[Run], None]) -> None:
        """Until the run has nothing more to do, or `stop` is called."""
        spider, client = self.spider, self._client
        try:
            async with (
                client,
                ParserPool(spider, self.run.times) as self._parsers,
                trio.open_nursery() as self._nursery,
            ):
                self._handler = PageHandler(
                    spider,
                    self.run.number,
                    client,
                    self._parsers,
                    self._page_done,
                    self._throttle.pause,
                    self._scratch,
                    self._hosts,
                )
                self._delegator = Delegator(
                    spider,
                    self._handler,
                    self._parsers,
                    self._throttle,
                    client.cookies,
                    self._start_requests,
                    self._put_back,
                )
                self._start_processors()
                self._nursery.start_soon(self._run_timer)
                try:
                    await self._loop(on_progress)
                finally:
                    self._throttle.clear()  # a parser process may yet free a place
                self._nursery.cancel_scope.cancel()
        except BaseExceptionGroup as group:
            raise first_cause(group) from None
        await run_sync(self._scheduler.commit, self._last_batch())
        if refusal := self.run.sessions.refusal:
            raise LoginError(refusal)

    def _start_processors(self) -> None:
        spider, run = self.spider, self.run.number
        for processor in spider.processors:
            if self._only is None or processor.tag in self._only:
                from collector.crawl.processor_queue import ProcessorQueue

                queue = ProcessorQueue(spider, processor, run, self._parsers, self._task_done)
                self._queues[processor.tag] = queue
                self._nursery.start_soon(queue.work)

    def stop(self) -> None:
        """Start nothing more, and give what is in flight a moment to finish."""
        if self._stop_at < math.inf:
            return
        self._stop_at = time.monotonic() + DRAIN_TIMEOUT
        self._throttle.clear()
        for queue in self._queues.values():
            queue.clear()
        self._sleep.cancel()

    async def _loop(self, on_progress: Callable[[Run], None]) -> None:
        while True:
            self._sleep = trio.CancelScope()
            if self._hosts.calls:
                await self._hosts.serve()
            claimed = await self._commit_and_claim()
            self._accept(claimed)
            on_progress(claimed.run)
            idle, is_stopping = not self._claims and not self._tasks, self._stop_at < math.inf
            is_over = claimed.over and not self._is_seeding
            if time.monotonic() > self._stop_at or (idle and (is_over or is_stopping)):
                return
            shared = self.store.db.shared
            if shared and time.monotonic() - self._renewed_at > self.store.lease / 10:
                self._renewed_at = time.monotonic()
                claims, tasks = list(self._claims.values()), list(self._tasks.values())
                await run_sync(self._scheduler.renew_leases, claims, tasks)
            if self._seeder and self._is_seeding and not is_stopping:
                await self._let_requests_start()
                await run_sync(self._seeder.store_next)
                continue
            # With no room for a page, it has nothing to ask for until one of its own ends.
            polls = self._queues or (shared and self._capacity().pages > 0)
            self._wake_within(min(POLL_INTERVAL if polls else IDLE_INTERVAL, claimed.wait))
            with self._sleep:
                await trio.sleep_forever()

    @property
    def _is_seeding(self) -> bool:
        return self._seeder is not None and not self._seeder.is_done

    async def _let_requests_start(self) -> None:
        """Held up by work in the store, a request would crowd its host's next one."""
        while self._starting:
            await trio.lowlevel.checkpoint()

    async def _commit_and_claim(self) -> ClaimBatch:
        await self._let_requests_start()
        batch, capacity = self._take_batch(), self._capacity()
        has_files = self._scratch.is_in_use and batch.has_files
        if self.store.db.shared or has_files or batch.weight > MAX_INLINE_WEIGHT:
            claimed = await run_sync(self._scheduler.commit_and_claim, batch, capacity)
        else:  # a light commit to SQLite takes less than handing it to a thread, and the GIL back and forth
            began = time.monotonic()
            claimed = self._scheduler.commit_and_claim(batch, capacity)
            self._parsers.discount_stall(time.monotonic() - began)
        self._scratch.release(batch.pages)
        for claim in claimed.claims:
            if claim.stored and claim.stored.in_parts:
                db, file = self.store.db, self._scratch.folder_for(claim) / "stored"
                with writing(file):
                    await run_sync(db.read, partial(load_body, db, claim.cache_key, file))
                claim.stored = claim.stored._replace(file=file)
        return claimed

    def _take_batch(self) -> CommitBatch:
        batch, self._batch = self._batch, CommitBatch()
        batch.cookies += self._client.cookies.take_changes()
        if self._is_seeding:
            held = hold_back(batch)
            if self._stop_at == math.inf:
                self._batch = held
            else:
                batch.pages += [Outcome(each.claim, Verdict.RELEASED) for each in held.pages]
                batch.tasks += [TaskOutcome(each.task, Verdict.RELEASED) for each in held.tasks]
        for outcome in batch.pages:
            del self._claims[outcome.claim.id, outcome.claim.fence]
        for result in batch.tasks:
            del self._tasks[result.task.id, result.task.fence]
        return batch

    def _capacity(self) -> Capacity:
        concurrency, running = self._client.concurrency, self._stop_at == math.inf
        pages = PREFETCH * concurrency - len(self._claims) if running and self._only is None else 0
        if self.store.db.shared:
            # A claim that waits here blocks others, so it takes spare ones only while pages end at once.
            is_quick = not self.run.settings.gap and time.monotonic() - self._last_start < POLL_INTERVAL
            pages = min(pages, (2 if is_quick else 1) * concurrency - self._throttle.load)
        tasks = {tag: queue.capacity - queue.held for tag, queue in self._queues.items() if running}
        return Capacity(pages, concurrency, self._handler.needs_network, tasks, self._browser)

    def _accept(self, claimed: ClaimBatch) -> None:
        self.run, self._throttle.per_host = claimed.run, claimed.per_host
        self._backlog = claimed.backlog and not self.store.db.shared  # there a commit costs more than waiting
        if self.run.sessions.refusal:
            self.stop()
        if claimed.cookies:
            self._batch.cookies += self._client.cookies.take_changes()
            self._client.cookies.load([*claimed.cookies, *self._batch.cookies])
        self._claims.update(((claim.id, claim.fence), claim) for claim in claimed.claims)
        self._tasks.update(((task.id, task.fence), task) for task in claimed.tasks)
        if self._stop_at < math.inf:
            return
        for claim in claimed.claims:
            (self._throttle.add if claim.needs_network else self._handler.resolve)(claim)
        for task in claimed.tasks:
            self._queues[task.tag].put(task)
        self._start_requests()

    def _next_request(self) -> Claim | None:
        """The next claim for this process to send now."""
        while (claim := self._throttle.acquire()) and self._delegator.take(claim):
            pass
        return claim

    def _start_requests(self) -> None:
        while claim := self._next_request():
            self._starting += 1
            self._nursery.start_soon(self._fetch, claim)
        if self._throttle.next_start < math.inf and self._throttle.active < self._throttle.concurrency:
            self._timer.deadline = trio.current_time() + self._throttle.next_start - time.monotonic()

    async def _run_timer(self) -> None:
        while True:
            with self._timer:
                await trio.sleep_forever()
            self._timer = trio.CancelScope()
            self._start_requests()

    async def _fetch(self, claim: Claim | None) -> None:
        self._starting -= 1
        while claim:
            await self._handler.fetch(claim)
            self._throttle.release(claim)
            claim = self._next_request()
            self._start_requests()

    def _put_back(self, claim: Claim) -> None:
        if self._stop_at < math.inf:
            self._release(claim)
        else:
            self._throttle.add(claim, first=True)

    def _release(self, claim: Claim) -> None:
        self._batch.pages.append(Outcome(claim, Verdict.RELEASED))
        self._wake_within(BATCH_DELAY)

    def _page_done(self, outcome: Outcome) -> None:
        self._batch.pages.append(outcome)
        self._last_start = outcome.claim.schedule.start_at
        result = outcome.encoded_result
        refills_queue = not self._throttle.queued and result is not None and result.leads_on
        # Room for more claims is worth a commit only if there are more to be had.
        is_full = len(self._batch.pages) >= len(self._claims) / (2 if self._backlog else 1)
        self._schedule_commit(urgent=refills_queue or is_full or outcome.feedback.pause > 0)

    def _task_done(self, outcome: TaskOutcome) -> None:
        self._batch.tasks.append(outcome)
        queue = self._queues[outcome.task.tag]
        self._schedule_commit(urgent=queue.held <= queue.processor.channels)

    def _schedule_commit(self, urgent: bool) -> None:
        if urgent:
            self._sleep.cancel()
        elif len(self._batch) == 1:
            self._wake_within(BATCH_DELAY)

    def _wake_within(self, seconds: float) -> None:
        self._sleep.deadline = min(self._sleep.deadline, trio.current_time() + seconds)

    def _last_batch(self) -> CommitBatch:
        """What was cut short goes back to the queue, with no attempt used up."""
        batch = self._take_batch()
        batch.pages += [Outcome(claim, Verdict.RELEASED) for claim in self._claims.values()]
        batch.tasks += [TaskOutcome(task, Verdict.RELEASED) for task in self._tasks.values()]
        return batch
