"""The crawl loop: hand finished work to the store, take more, and rest until there is a reason not to.

Whatever is only in this process's memory is also leased in the store, so a kill at any point loses no page.
"""

import math
import time
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, TypeVar

import trio

from collector.crawl.page_handler import PageHandler
from collector.crawl.parsers.pool import ParserPool
from collector.crawl.throttle import Throttle
from collector.errors import CollectorError
from collector.fetch.http.client import Client
from collector.spider.definition import Spider
from collector.store.claims import AHEAD, Capacity
from collector.store.runs import Run
from collector.store.scheduler import ClaimBatch
from collector.store.store import Store
from collector.store.work import Claim, CommitBatch, Outcome, Task, TaskOutcome, Verdict

if TYPE_CHECKING:
    from collector.crawl.processor_queue import ProcessorQueue

T = TypeVar("T")
GATHER = 0.015  # how long an outcome may wait for others to share its commit
POLL = 0.05
DRAIN = 2.0
HEAVY = 2000  # links and rows: a commit with more would hold up the requests in flight


class Engine:
    def __init__(
        self, spider: Spider, store: Store, run: Run, client: Client, only: Collection[str] | None = None
    ) -> None:
        """With `only`, it works those processors' queues and fetches nothing."""
        self.spider, self.store, self.run, self.client, self.only = spider, store, run, client, only
        self.scheduler = store.scheduler(spider, run.number)
        self.throttle = Throttle(client.concurrency, self.give_back, store.lease if store.db.shared else None)
        self.claims: dict[tuple[int, int], Claim] = {}
        self.tasks: dict[tuple[int, int], Task] = {}
        self.batch = CommitBatch()
        self.queues: dict[str, ProcessorQueue] = {}
        self.rest, self.turn = trio.CancelScope(), trio.CancelScope()
        self.backlog = False
        self.starting = 0  # requests that have had their turn, and whose tasks have yet to run
        self.stop_at = math.inf  # set once it is draining
        self.kept_up_at = time.monotonic()

    async def crawl(self, on_progress: Callable[[Run], None]) -> None:
        """Until the run has nothing more to do, or `stop` is called."""
        spider, client = self.spider, self.client
        try:
            async with (
                client,
                ParserPool(spider, self.run.times) as self.readers,
                trio.open_nursery() as self.nursery,
            ):
                self.visits = PageHandler(
                    spider, self.run.number, client, self.readers, self.page_done, self.throttle.hold
                )
                self.start_processors()
                self.nursery.start_soon(self.keep_time)
                await self.loop(on_progress)
                self.nursery.cancel_scope.cancel()
        except BaseExceptionGroup as group:
            raise first_cause(group) from None
        await self.call(self.scheduler.commit, self.last_batch())

    def start_processors(self) -> None:
        for processor in self.spider.processors:
            if self.only is None or processor.tag in self.only:
                from collector.crawl.processor_queue import ProcessorQueue

                queue = ProcessorQueue(self.spider, processor, self.run.number, self.readers, self.task_done)
                self.queues[processor.tag] = queue
                self.nursery.start_soon(queue.work)

    def stop(self) -> None:
        """Start nothing more, and give what is in flight a moment to finish."""
        if self.stop_at < math.inf:
            return
        self.stop_at = time.monotonic() + DRAIN
        self.throttle.clear()
        for queue in self.queues.values():
            queue.clear()
        self.rest.cancel()

    async def loop(self, on_progress: Callable[[Run], None]) -> None:
        while True:
            self.rest = trio.CancelScope()
            offer = await self.commit_and_claim()
            self.accept(offer)
            on_progress(offer.run)
            idle = not self.claims and not self.tasks
            if time.monotonic() > self.stop_at or (idle and (offer.over or self.stop_at < math.inf)):
                return
            if self.store.db.shared and time.monotonic() - self.kept_up_at > self.store.lease / 10:
                self.kept_up_at = time.monotonic()
                await self.call(
                    self.scheduler.renew_leases, list(self.claims.values()), list(self.tasks.values())
                )
            self.wake_within(min(POLL if self.store.db.shared or self.queues else 5 * POLL, offer.wait))
            with self.rest:
                await trio.sleep_forever()

    async def commit_and_claim(self) -> ClaimBatch:
        while self.starting:  # held up by a commit, a request would crowd its host's next one
            await trio.lowlevel.checkpoint()
        batch, self.batch = self.batch, CommitBatch()
        batch.cookies += self.client.cookies.take_changes()
        self.forget(batch)
        capacity = self.capacity()
        if self.store.db.shared or batch.weight > HEAVY:
            return await self.call(self.scheduler.commit_and_claim, batch, capacity)
        # A light commit to SQLite takes less than handing it to a thread, and the GIL back and forth.
        began = time.monotonic()
        offer = self.scheduler.commit_and_claim(batch, capacity)
        self.readers.excuse(time.monotonic() - began)
        return offer

    async def call(self, function: Callable[..., T], *arguments: Any) -> T:
        return await trio.to_thread.run_sync(function, *arguments)

    def forget(self, batch: CommitBatch) -> None:
        for outcome in batch.pages:
            del self.claims[outcome.claim.id, outcome.claim.fence]
        for result in batch.tasks:
            del self.tasks[result.task.id, result.task.fence]

    def capacity(self) -> Capacity:
        concurrency, going = self.client.concurrency, self.stop_at == math.inf
        pages = AHEAD * concurrency - len(self.claims) if going and self.only is None else 0
        if self.store.db.shared:
            pages = min(pages, concurrency - self.throttle.load)  # a turn that waits here is lost to all
        tasks = {tag: queue.capacity - queue.held for tag, queue in self.queues.items() if going}
        return Capacity(pages, concurrency, self.visits.needs_network, tasks)

    def accept(self, offer: ClaimBatch) -> None:
        self.run, self.throttle.per_host, self.backlog = offer.run, offer.per_host, offer.backlog
        if offer.cookies:
            self.batch.cookies += self.client.cookies.take_changes()
            self.client.cookies.load([*offer.cookies, *self.batch.cookies])
        self.claims.update(((claim.id, claim.fence), claim) for claim in offer.claims)
        self.tasks.update(((task.id, task.fence), task) for task in offer.tasks)
        if self.stop_at < math.inf:
            return
        for claim in offer.claims:
            (self.throttle.add if claim.needs_network else self.visits.resolve)(claim)
        for task in offer.tasks:
            self.queues[task.tag].take(task)
        self.start_requests()

    def start_requests(self) -> None:
        while claim := self.throttle.admit():
            self.starting += 1
            self.nursery.start_soon(self.fetch, claim)
        if self.throttle.next_turn < math.inf and self.throttle.active < self.throttle.concurrency:
            self.turn.deadline = trio.current_time() + self.throttle.next_turn - time.monotonic()

    async def keep_time(self) -> None:
        while True:
            with self.turn:
                await trio.sleep_forever()
            self.turn = trio.CancelScope()
            self.start_requests()

    async def fetch(self, claim: Claim | None) -> None:
        self.starting -= 1
        while claim:
            await self.visits.fetch(claim)
            self.throttle.leave(claim)
            claim = self.throttle.admit()
            self.start_requests()

    def give_back(self, claim: Claim) -> None:
        self.batch.pages.append(Outcome(claim, Verdict.RELEASED))
        self.wake_within(GATHER)

    def page_done(self, outcome: Outcome) -> None:
        self.batch.pages.append(outcome)
        refills_queue = (
            not self.throttle.queued
            and outcome.encoded_result is not None
            and outcome.encoded_result.leads_on
        )
        # Room for more claims is worth a commit only if there are more to be had.
        enough = len(self.claims) / (2 if self.backlog else 1)
        self.hurry(urgent=refills_queue or len(self.batch.pages) >= enough or outcome.feedback.pause > 0)

    def task_done(self, outcome: TaskOutcome) -> None:
        self.batch.tasks.append(outcome)
        queue = self.queues[outcome.task.tag]
        self.hurry(urgent=queue.held <= queue.processor.channels)

    def hurry(self, urgent: bool) -> None:
        if urgent:
            self.rest.cancel()
        elif len(self.batch) == 1:
            self.wake_within(GATHER)

    def wake_within(self, seconds: float) -> None:
        self.rest.deadline = min(self.rest.deadline, trio.current_time() + seconds)

    def last_batch(self) -> CommitBatch:
        """What was cut short goes back to the queue, with no attempt used up."""
        batch = self.batch
        self.forget(batch)
        batch.cookies += self.client.cookies.take_changes()
        batch.pages += [Outcome(claim, Verdict.RELEASED) for claim in self.claims.values()]
        batch.tasks += [TaskOutcome(task, Verdict.RELEASED) for task in self.tasks.values()]
        return batch


def first_cause(error: BaseException) -> BaseException:
    """Trio gathers errors in groups. One that collector raised on purpose is what the user must see."""
    if isinstance(error, BaseExceptionGroup):
        causes = [first_cause(member) for member in error.exceptions]
        return next((c for c in causes if isinstance(c, CollectorError | OSError | KeyboardInterrupt)), error)
    return error
