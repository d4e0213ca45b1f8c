"""What a crawling process asks of the store: commit finished work, and lease more.

Work in a process's memory is always leased here. When the process dies or stalls, its leases go back to the
queue, and a late commit is ignored because its fence is no longer the newest.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from collector.spider.definition import Spider
from collector.store.backends.database import Database, transactional
from collector.store.claims import Capacity, Claimer
from collector.store.commits import PageCommit
from collector.store.cookies import NOTHING_SEEN, cookies_since, save_cookies
from collector.store.frontier import Frontier, NeedsRunLock
from collector.store.runs.run import Run
from collector.store.runs.table import load_run, save_run
from collector.store.schema import LEASED, QUEUED
from collector.store.sessions.state import attach_login, login_limit
from collector.store.sharing import ANY_WORK, Outlook, look, shared_run
from collector.store.tasks import claim_tasks, commit_tasks, is_backed_up
from collector.store.work import Claim, CommitBatch, Task

LAPSED = f"state = {LEASED} AND lease_until < ?"


@contextmanager
def locked_run(db: Database, number: int) -> Iterator[Frontier]:
    """Change a run in any way, inside a transaction that has the run's lock to itself."""
    run = load_run(db, number, lock=True)
    frontier = Frontier(db, run, db.now())
    yield frontier
    frontier.close()
    save_run(db, run)


def free_leases(frontier: Frontier, before: float = math.inf) -> None:
    frontier.queue_where(LAPSED, before)
    frontier.db.query(f"UPDATE tasks SET state = {QUEUED} WHERE {LAPSED}", before)


@dataclass(slots=True)
class ClaimBatch:
    run: Run
    claims: list[Claim] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)
    cookies: list[tuple[str, str | None]] = field(default_factory=list)
    snapshot: str | None = None  # the cookies are those of at least the commits that it sees
    per_host: int = 1
    backlog: bool = True  # more would be given to a process with room for it
    wait: float = math.inf  # seconds until a host is due
    over: bool = False  # no process has or will get any more to do


class _RunReplacedError(Exception):
    """A new run began while a claim was being made, and the claim took that run's work."""


class Scheduler:
    def __init__(self, db: Database, spider: Spider, number: int, lease: float) -> None:
        self.db = db
        self.number = number
        self.lease = lease
        self.seeds_set_scope = not spider.scope.domains
        self.tags = [processor.tag for processor in spider.processors]
        self.claimer = Claimer(db, lease)
        self.snapshot = NOTHING_SEEN
        self.has_claimed = self.has_own_sessions = False
        self.logs_in = spider.login is not None

    def commit_and_claim(self, batch: CommitBatch, capacity: Capacity) -> ClaimBatch:
        with self.db.batched():
            self.commit(batch)
            try:
                claimed = self._claim(capacity)
            except _RunReplacedError:
                claimed = self._claim(capacity)  # it finds the run finished
        self.snapshot = claimed.snapshot or self.snapshot
        self.has_claimed = self.has_claimed or bool(claimed.claims)
        self.has_own_sessions = claimed.run.sessions.has_own
        return claimed

    def commit(self, batch: CommitBatch) -> None:
        if self.db.shared and batch.pages and batch.tasks:
            # Each kind locks rows in an order that keeps commits from waiting on each other in a circle.
            self.commit(replace(batch, tasks=[]))
            self.commit(CommitBatch(tasks=batch.tasks))
        elif batch or batch.cookies:
            if self.db.shared and not self.has_own_sessions:
                with suppress(NeedsRunLock):
                    self._apply(batch, alone=False)
                    return
            self._apply(batch, alone=True)

    @transactional
    def _apply(self, batch: CommitBatch, alone: bool) -> None:
        with (locked_run if alone else shared_run)(self.db, self.number) as frontier:
            frontier.run.clock.last_commit = frontier.now
            if alone and self.db.shared:
                frontier.admit_waiting()  # ahead of the links that this commit adds
            if batch.pages:
                PageCommit(frontier, self.seeds_set_scope).apply(batch.pages)
            if batch.tasks:
                commit_tasks(frontier, batch.tasks)
            if batch.cookies:
                save_cookies(self.db, frontier.run, batch.cookies)

    def _look(self) -> Outlook:
        while (outlook := look(self.db, self.number)).may_admit:
            with locked_run(self.db, self.number) as frontier:
                frontier.admit_waiting()
        return outlook

    @transactional
    def _claim(self, capacity: Capacity) -> ClaimBatch:
        outlook = self._look() if self.db.shared else None
        claimed = ClaimBatch(outlook.run if outlook else load_run(self.db, self.number))
        if claimed.run.finished or claimed.run.status == "limited":
            claimed.over = True
            return claimed
        if capacity.tasks:
            claimed.tasks = claim_tasks(self.db, capacity.tasks, self.lease)
        limit = None
        if self.logs_in:
            claimed.run, limit = login_limit(self.db, claimed.run)
            if limit is not None:
                capacity = replace(capacity, pages=min(capacity.pages, limit))
        if capacity.pages > 0 and not is_backed_up(self.db, self.tags):
            claimed.claims, claimed.wait = self.claimer.claim(claimed.run, capacity, outlook)
            claimed.backlog = self.claimer.backlog
        work: list[Claim | Task] = [*claimed.claims, *claimed.tasks]
        if outlook and any(each.id > claimed.run.ceiling for each in work):
            raise _RunReplacedError
        if self.logs_in:
            attach_login(claimed.run, claimed.claims, alone=limit == 1)
        claimed.per_host = claimed.run.settings.per_host if outlook else self.claimer.per_host
        if claimed.claims and (outlook or not self.has_claimed):
            # Read after the claims, so that a page never arrives before the cookie that its parent set.
            claimed.cookies = cookies_since(self.db, self.snapshot)
            claimed.snapshot = outlook.snapshot if outlook else None
        if not work:
            claimed.over = outlook.over if outlook else not self.db.value(ANY_WORK)
        return claimed

    def renew_leases(self, claims: Sequence[Claim], tasks: Sequence[Task]) -> None:
        """Renew this process's leases, and take back those that others have let lapse."""
        if self._renew(claims, tasks):
            self._free_lapsed()

    @transactional
    def _renew(self, claims: Sequence[Claim], tasks: Sequence[Task]) -> bool:
        """Says whether any lease has lapsed."""
        self.db.evict_frozen()
        self.db.lock_run(shared=True)
        now, lapsed = self.db.now(), False
        for table, held in (("requests", claims), ("tasks", tasks)):
            self.db.execute_each(
                f"UPDATE {table} SET lease_until = ? WHERE id = ? AND fence = ? AND state = {LEASED}",
                [(now + self.lease, item.id, item.fence) for item in held],
            )
            lapsed = lapsed or self.db.value(f"SELECT 1 FROM {table} WHERE {LAPSED} LIMIT 1", now)
        return bool(lapsed)

    @transactional
    def _free_lapsed(self) -> None:
        with locked_run(self.db, self.number) as frontier:
            free_leases(frontier, before=frontier.now)
