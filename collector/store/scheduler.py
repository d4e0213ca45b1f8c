"""What a crawling process asks of the store: commit finished work, and lease more.

Work in a process's memory is always leased here. When the process dies or stalls, its leases go back to the
queue, and a late commit is ignored because its fence is no longer the newest.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from collector.spider.definition import Spider
from collector.store.backends.database import Database, transactional
from collector.store.claims import Capacity, Claimer
from collector.store.commits import PageCommit
from collector.store.frontier import Frontier
from collector.store.runs.run import Run
from collector.store.runs.table import load_run, save_run
from collector.store.schema import LEASED, QUEUED
from collector.store.sessions.state import attach_login, login_limit
from collector.store.tasks import claim_tasks, commit_tasks, is_backed_up
from collector.store.work import Claim, CommitBatch, Task

ANY_WORK = f"""
    SELECT EXISTS (SELECT 1 FROM hosts WHERE due IS NOT NULL)
        OR EXISTS (SELECT 1 FROM requests WHERE state = {LEASED})
        OR EXISTS (SELECT 1 FROM tasks WHERE state IN ({QUEUED}, {LEASED}))
"""


@contextmanager
def locked_run(db: Database, number: int) -> Iterator[Frontier]:
    """Every change to a run goes through here, inside a transaction and under the run's lock."""
    run = load_run(db, number, lock=True)
    frontier = Frontier(db, run, db.now())
    yield frontier
    frontier.close()
    save_run(db, run)


def free_leases(frontier: Frontier, before: float = math.inf) -> None:
    expired = f"state = {LEASED} AND lease_until < ?"
    frontier.queue_where(expired, before)
    frontier.db.query(f"UPDATE tasks SET state = {QUEUED} WHERE {expired}", before)


@dataclass(slots=True)
class ClaimBatch:
    run: Run
    claims: list[Claim] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)
    cookies: list[tuple[str, str | None]] = field(default_factory=list)
    cookie_version: int = 0
    per_host: int = 1
    backlog: bool = True  # more would be given to a process with room for it
    wait: float = math.inf  # seconds until a host is due
    over: bool = False  # no process has or will get any more to do


class Scheduler:
    def __init__(self, db: Database, spider: Spider, number: int, lease: float) -> None:
        self.db = db
        self.number = number
        self.lease = lease
        self.seeds_set_scope = not spider.scope.domains
        self.tags = [processor.tag for processor in spider.processors]
        self.claimer = Claimer(db, lease)
        self.cookie_version = 0
        self.has_claimed = False
        self.logs_in = spider.login is not None

    def commit_and_claim(self, batch: CommitBatch, capacity: Capacity) -> ClaimBatch:
        with self.db.batched():
            self.commit(batch)
            claimed = self._claim(capacity)
        self.cookie_version = claimed.cookie_version
        self.has_claimed = self.has_claimed or bool(claimed.claims)
        return claimed

    def commit(self, batch: CommitBatch) -> None:
        if batch or batch.cookies:
            self._apply(batch)

    @transactional
    def _apply(self, batch: CommitBatch) -> None:
        with locked_run(self.db, self.number) as frontier:
            run = frontier.run
            run.clock.last_commit = frontier.now
            if batch.pages:
                PageCommit(frontier, self.seeds_set_scope).apply(batch.pages)
            if batch.tasks:
                commit_tasks(frontier, batch.tasks)
            if batch.cookies:
                run.last.cookie_version += 1
                self.db.execute_each(
                    """INSERT INTO cookies (name, version, cookie) VALUES (?, ?, ?) ON CONFLICT (name)
                       DO UPDATE SET version = excluded.version, cookie = excluded.cookie""",
                    [(name, run.last.cookie_version, cookie) for name, cookie in batch.cookies],
                )

    @transactional
    def _claim(self, capacity: Capacity) -> ClaimBatch:
        claimed = ClaimBatch(load_run(self.db, self.number), cookie_version=self.cookie_version)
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
            claimed.claims, claimed.wait = self.claimer.claim(claimed.run, capacity)
            claimed.backlog = self.claimer.backlog
        if self.logs_in:
            attach_login(claimed.run, claimed.claims, alone=limit == 1)
        claimed.per_host = self.claimer.per_host
        if claimed.claims and (self.db.shared or not self.has_claimed):
            # Read after the claims, so that a page never arrives before the cookie that its parent set.
            rows = self.db.query(
                "SELECT name, cookie, version FROM cookies WHERE version > ?", self.cookie_version
            )
            claimed.cookies = [(name, cookie) for name, cookie, _ in rows]
            claimed.cookie_version = max((version for *_, version in rows), default=self.cookie_version)
        if not claimed.claims and not claimed.tasks:
            claimed.over = not self.db.value(ANY_WORK)
        return claimed

    @transactional
    def renew_leases(self, claims: Sequence[Claim], tasks: Sequence[Task]) -> None:
        """Renew this process's leases, and take back those that others have let lapse."""
        self.db.evict_frozen()
        with locked_run(self.db, self.number) as frontier:
            for table, held in (("requests", claims), ("tasks", tasks)):
                self.db.execute_each(
                    f"UPDATE {table} SET lease_until = ? WHERE id = ? AND fence = ? AND state = {LEASED}",
                    [(frontier.now + self.lease, item.id, item.fence) for item in held],
                )
            free_leases(frontier, before=frontier.now)
