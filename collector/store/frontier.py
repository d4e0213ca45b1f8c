"""The only way into the queue: deduplication, scope, depth, shared fetches and max_pages.

A run has one request for each key, at the lowest rank of any path to it, whichever was found first. So depth
does not depend on timing. A Frontier lives for one transaction, which holds the run's lock.
"""

from collections.abc import Iterable, Sequence
from itertools import islice

from collector.model import Role
from collector.store.backends.database import Database, Row
from collector.store.codec import decode_failure
from collector.store.results.encoder import PAGE_KEY_SIZE, LinkKind, NewRequest, page_key_range, rank_after
from collector.store.results.outlinks import decode_outlinks
from collector.store.runs.run import Run
from collector.store.schema import BLOCKED, FAILED, QUEUED, SKIPPED, WAITING
from collector.store.sessions.turns import take_turns
from collector.urls import host_of

UNREACHED = 2**62
BATCH = 1000
PAGE_STATE = f"SELECT state FROM requests WHERE key BETWEEN ? AND ? AND state <> {SKIPPED} LIMIT 1"
# These failures come from extracting the page for one row, so another row may do better.
OWN_FAILURES = ("required", "crash")


class Frontier:
    def __init__(self, db: Database, run: Run, now: float) -> None:
        self.db = db
        self.run = run
        self.now = now
        self.due_hosts: dict[str, float] = {}
        self.leaders: set[bytes] = set()
        self.lowered: dict[int, int] = {}

    def add(self, found: Sequence[tuple[NewRequest, int, int]]) -> dict[bytes, tuple[int, str]]:
        """Add requests, each with its rank and its parent's id. Gives each key's place and its URL."""
        ranks: dict[bytes, int] = {}
        for request, rank, _ in found:
            if request.key not in ranks or rank < ranks[request.key]:
                ranks[request.key] = rank
        targets = {}
        for key, id, rank, url in self.db.query_among(
            "SELECT key, id, rank, url FROM requests WHERE key IN (?)", list(ranks)
        ):
            targets[key] = (id - self.run.root, url)
            if ranks[key] < rank:
                self.lowered[id] = min(ranks[key], self.lowered.get(id, UNREACHED))
        sites = self.seeded(
            {request.site for request, _, _ in found if request.site and request.key not in targets}
        )
        rows = []
        for request, _, parent in found:
            if request.key not in targets:
                self.run.last.request += 1
                targets[request.key] = (self.run.last.request, request.url)
                outside = request.outside or (request.site is not None and request.site not in sites)
                rows.append((*self._new_row(request, ranks[request.key], outside), parent))
        self.db.execute_each(
            """INSERT INTO requests
               (id, session, key, host, role, url, visit, rank, ready_at, skip, site, state, follower, seed)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,
                       (SELECT coalesce(seed, id) FROM requests WHERE id = ?))""",
            rows,
        )
        return targets

    def _new_row(self, request: NewRequest, rank: int, outside: bool) -> Row:
        skip = "scope" if outside else "depth" if self.too_deep(rank) else None
        state, follower = SKIPPED, False
        if not skip:
            state, follower = self._admit(request.key, request.host, request.role, request.may_follow)
        # A next page goes ahead of its list's items, so that the queue is refilled before it runs dry.
        ready_at = self.now - 0.001 if request.step == LinkKind.NEXT else self.now
        id = self.run.root + self.run.last.request
        site = request.site if outside and not request.outside else None  # a seed may yet redirect there
        if request.session:
            self.run.sessions.has_own = True
        what = (
            id,
            request.session or None,
            request.key,
            request.host,
            request.role,
            request.url,
            request.visit,
        )
        return *what, rank, ready_at, skip, site, state, int(follower)

    def seeded(self, names: Iterable[str]) -> set[str]:
        rows = self.db.query_among("SELECT name FROM seeded WHERE name IN (?)", list(names))
        return {name for (name,) in rows}

    def too_deep(self, rank: int) -> bool:
        return self.run.settings.max_depth is not None and rank // 2 > self.run.settings.max_depth

    def _admit(self, key: bytes, host: str, role: str, may_follow: bool) -> tuple[int, bool]:
        """The state that a request starts in, and whether it shares the response of another request."""
        if may_follow:
            page = key[:PAGE_KEY_SIZE]
            state = BLOCKED if page in self.leaders else self.db.value(PAGE_STATE, *page_key_range(key))
            if state is not None and state <= BLOCKED:
                self.run.has_blocked = True
                return BLOCKED, True
            self.leaders.add(page)
            if state is not None:
                self.wake(host, self.now)
                return QUEUED, True
        max_pages = self.run.settings.max_pages
        if role != Role.SITEMAP:
            if max_pages is not None and self.run.counts.admitted >= max_pages:
                self.run.counts.waiting += 1
                return WAITING, False
            self.run.counts.admitted += 1
        self.wake(host, self.now)
        return QUEUED, False

    def wake(self, host: str, at: float) -> None:
        self.due_hosts[host] = min(at, self.due_hosts.get(host, at))

    def lower_ranks(self) -> None:
        """A shorter path to a request is a shorter one to all that it leads to."""
        ranks = self.lowered
        while ranks:
            batch = {id: ranks.pop(id) for id in list(islice(ranks, BATCH))}
            lowered = []
            for id, key, url, role, rank, skip in self.db.query_among(
                "SELECT id, key, url, role, rank, skip FROM requests WHERE id IN (?)", list(batch)
            ):
                if batch[id] < rank:
                    lowered.append(id)
                    if skip == "depth":
                        self._reopen(id, key, url, role, batch[id])
            self.db.execute_each(
                "UPDATE requests SET rank = ? WHERE id = ?", [(batch[id], id) for id in lowered]
            )
            for parent, outlinks in self.db.query_among(
                "SELECT request, outline FROM results WHERE request IN (?)", lowered
            ):
                for edge in decode_outlinks(outlinks).edges():
                    child, rank = self.run.root + edge.target, rank_after(batch[parent], edge.step)
                    ranks[child] = min(rank, ranks.get(child, rank))

    def _reopen(self, id: int, key: bytes, url: str, role: str, rank: int) -> None:
        """Admit a request that was skipped, unless it is too deep."""
        if self.too_deep(rank):
            self.db.query("UPDATE requests SET skip = 'depth', site = NULL WHERE id = ?", id)
            return
        state, follower = self._admit(key, host_of(url), role, len(key) > PAGE_KEY_SIZE)
        self.db.query(
            """UPDATE requests SET state = ?, follower = ?, host = ?, ready_at = ?,
               skip = NULL, site = NULL, hop = NULL, hops = 0, attempts = 0 WHERE id = ?""",
            *(state, int(follower), host_of(url), self.now, id),
        )

    def reopen_where(self, condition: str, *parameters: object) -> None:
        rows = self.db.query(f"SELECT id, key, url, role, rank FROM requests WHERE {condition}", *parameters)
        for id, key, url, role, rank in sorted(rows):
            if self.run.root < id < self.run.ceiling:
                self._reopen(id, key, url, role, rank)

    def queue_where(self, condition: str, *parameters: object) -> int:
        """Move requests to the queue, and count them."""
        rows = self.db.query(f"SELECT id, host FROM requests WHERE {condition}", *parameters)
        self.db.execute_each(f"UPDATE requests SET state = {QUEUED} WHERE id = ?", [(id,) for id, _ in rows])
        for _, host in rows:
            self.wake(host, self.now)
        return len(rows)

    def add_site_to_scope(self, site: str) -> None:
        """A seed redirected to this site, so links to it are in scope, whenever they were found."""
        if not self.seeded([site]):
            self.db.query("INSERT INTO seeded (name, by_redirect) VALUES (?, 1)", site)
            self.reopen_where("site = ?", site)

    def release_followers(self, key: bytes, failure: str | None, attempts: int) -> None:
        if not self.run.has_blocked:
            return
        blocked = f"state = {BLOCKED} AND key BETWEEN ? AND ?"
        if failure and decode_failure(failure).kind not in OWN_FAILURES:
            self.db.query(
                f"""UPDATE requests SET state = {FAILED}, failure = ?, attempts = ?, finished_at = ?
                    WHERE {blocked}""",
                *(failure, attempts, self.now, *page_key_range(key)),
            )
        else:
            self.queue_where(blocked, *page_key_range(key))

    def _promote(self) -> None:
        """Queue waiting requests while max_pages has room for them."""
        run, max_pages = self.run, self.run.settings.max_pages
        while run.counts.waiting and (max_pages is None or run.counts.admitted < max_pages):
            room = BATCH if max_pages is None else min(BATCH, max_pages - run.counts.admitted)
            waiting = f"state = {WAITING} AND id > ? AND id < ? ORDER BY id LIMIT ?"
            queued = self.queue_where(waiting, max(run.root, run.replay.held_until), run.ceiling, room)
            if not queued:
                return
            run.counts.admitted += queued
            run.counts.waiting -= queued

    def close(self) -> None:
        self.lower_ranks()
        self._promote()
        if self.run.sessions.has_own and not self.run.finished:
            take_turns(self.db, self.run, self.now, self.wake)
        self.db.execute_each(
            """INSERT INTO hosts (host, due) VALUES (?, ?) ON CONFLICT (host) DO UPDATE SET due = CASE
               WHEN hosts.due <= excluded.due THEN hosts.due
               WHEN hosts.next_slot > excluded.due THEN hosts.next_slot ELSE excluded.due END""",
            sorted(self.due_hosts.items()),
        )
