"""The one gate into the queue: de-duplication, scope, depth, shared fetches and max_pages.

A Frontier lives for one transaction, which holds the run's lock.
"""

from collections.abc import Iterable, Sequence
from itertools import islice

from collector.model import Role
from collector.store.backends.database import Database, Row
from collector.store.codec import decode_failure
from collector.store.encoder import PAGE_KEY_SIZE, LinkKind, NewRequest, page_key_range, rank_after
from collector.store.outlinks import decode_outlinks
from collector.store.runs import Run
from collector.store.schema import FAILED, BLOCKED, QUEUED, SKIPPED, WAITING
from collector.urls import host_of

UNREACHED = 2**62
BATCH = 1000
REOPENED = "id, key, url, role, rank"
# These failures come from one row's reading of the page, so another row's may go well.
OWN_FAILURES = ("required", "crash")


class Frontier:
    def __init__(self, db: Database, run: Run, now: float) -> None:
        self.db = db
        self.run = run
        self.now = now
        self.due_hosts: dict[str, float] = {}
        self.leaders: set[bytes] = set()
        self.lowered: dict[int, int] = {}

    def add(self, found: Sequence[tuple[NewRequest, int]]) -> dict[bytes, tuple[int, str]]:
        """Add entries, each at a rank. Gives each key's place in the run and the URL that is asked for."""
        ranks: dict[bytes, int] = {}
        for request, rank in found:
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
            {request.site for request, _ in found if request.site and request.key not in targets}
        )
        rows = []
        for request, _ in found:
            if request.key not in targets:
                self.run.request_count += 1
                targets[request.key] = (self.run.request_count, request.url)
                outside = request.outside or (request.site is not None and request.site not in sites)
                rows.append(self._new_row(request, ranks[request.key], outside))
        self.db.execute_each(
            """INSERT INTO requests
               (id, key, host, role, url, visit, rank, ready_at, skip, site, state, follower)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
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
        id = self.run.root + self.run.request_count
        site = request.site if outside and not request.outside else None  # a seed may yet redirect there
        what = (id, request.key, request.host, request.role, request.url, request.visit)
        return *what, rank, ready_at, skip, site, state, int(follower)

    def seeded(self, names: Iterable[str]) -> set[str]:
        return {
            name for (name,) in self.db.query_among("SELECT name FROM seeded WHERE name IN (?)", list(names))
        }

    def too_deep(self, rank: int) -> bool:
        return self.run.settings.max_depth is not None and rank // 2 > self.run.settings.max_depth

    def _admit(self, key: bytes, host: str, role: str, may_follow: bool) -> tuple[int, bool]:
        """The state that a request starts in, and whether it follows another reading of its page."""
        if may_follow:
            state = BLOCKED if key[:PAGE_KEY_SIZE] in self.leaders else self._state_of_same_page(key)
            if state is not None and state <= BLOCKED:
                self.run.has_blocked = True
                return BLOCKED, True
            self.leaders.add(key[:PAGE_KEY_SIZE])
            if state is not None:
                self.wake(host, self.now)
                return QUEUED, True
        max_pages = self.run.settings.max_pages
        if role != Role.SITEMAP:
            if max_pages is not None and self.run.admitted >= max_pages:
                self.run.waiting += 1
                return WAITING, False
            self.run.admitted += 1
        self.wake(host, self.now)
        return QUEUED, False

    def _state_of_same_page(self, key: bytes) -> int | None:
        state: int | None = self.db.value(
            f"SELECT state FROM requests WHERE key BETWEEN ? AND ? AND state <> {SKIPPED} LIMIT 1",
            *page_key_range(key),
        )
        return state

    def wake(self, host: str, at: float) -> None:
        self.due_hosts[host] = min(at, self.due_hosts.get(host, at))

    def lower_ranks(self) -> None:
        """A shorter path to a request is a shorter one to all that it leads to."""
        ranks = self.lowered
        while ranks:
            batch = {id: ranks.pop(id) for id in list(islice(ranks, BATCH))}
            rows = self.db.query_among(f"SELECT {REOPENED}, skip FROM requests WHERE id IN (?)", list(batch))
            rows = [row for row in rows if batch[row[0]] < row[4]]
            self.db.execute_each(
                "UPDATE requests SET rank = ? WHERE id = ?", [(batch[r[0]], r[0]) for r in rows]
            )
            self._reopen([(*row[:4], batch[row[0]]) for row in rows if row[5] == "depth"])
            for parent, outlinks in self.db.query_among(
                "SELECT request, outline FROM results WHERE request IN (?)", [row[0] for row in rows]
            ):
                for edge in decode_outlinks(outlinks).edges():
                    child, rank = self.run.root + edge.target, rank_after(batch[parent], edge.step)
                    ranks[child] = min(rank, ranks.get(child, rank))

    def _reopen(self, skipped: Iterable[Row]) -> None:
        """Put skipped requests through the gate again. The rows have the columns of REOPENED."""
        for id, key, url, role, rank in skipped:
            if self.too_deep(rank):
                self.db.query("UPDATE requests SET skip = 'depth', site = NULL WHERE id = ?", id)
                continue
            state, follower = self._admit(key, host_of(url), role, len(key) > PAGE_KEY_SIZE)
            self.db.query(
                """UPDATE requests SET state = ?, follower = ?, host = ?, ready_at = ?,
                   skip = NULL, site = NULL, hop = NULL, hops = 0, attempts = 0 WHERE id = ?""",
                *(state, int(follower), host_of(url), self.now, id),
            )

    def reopen_where(self, condition: str, *parameters: object) -> None:
        rows = self.db.query(f"SELECT {REOPENED} FROM requests WHERE {condition}", *parameters)
        self._reopen(sorted(row for row in rows if self.run.root < row[0] < self.run.ceiling))

    def add_site_to_scope(self, site: str) -> None:
        """A seed redirected to this site, so links to it are in scope, whenever they were found."""
        if self.db.query("INSERT INTO seeded VALUES (?, 1) ON CONFLICT DO NOTHING RETURNING name", site):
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
            return
        for (host,) in self.db.query(
            f"UPDATE requests SET state = {QUEUED} WHERE {blocked} RETURNING host", *page_key_range(key)
        ):
            self.wake(host, self.now)

    def _promote(self) -> None:
        """Queue waiting requests while max_pages has room for them."""
        max_pages = self.run.settings.max_pages
        while self.run.waiting and (max_pages is None or self.run.admitted < max_pages):
            room = BATCH if max_pages is None else min(BATCH, max_pages - self.run.admitted)
            rows = self.db.query(
                f"""SELECT id, host FROM requests WHERE state = {WAITING} AND id > ? AND id < ?
                    ORDER BY id LIMIT ?""",
                *(max(self.run.root, self.run.shelf), self.run.ceiling, room),
            )
            if not rows:
                return
            self.db.execute_each(
                f"UPDATE requests SET state = {QUEUED} WHERE id = ?", [row[:1] for row in rows]
            )
            self.run.admitted += len(rows)
            self.run.waiting -= len(rows)
            for _, host in rows:
                self.wake(host, self.now)

    def close(self) -> None:
        self.lower_ranks()
        self._promote()
        self.db.execute_each(
            """INSERT INTO hosts (host, due) VALUES (?, ?) ON CONFLICT (host) DO UPDATE SET due = CASE
               WHEN hosts.due <= excluded.due THEN hosts.due
               WHEN hosts.next_slot > excluded.due THEN hosts.next_slot ELSE excluded.due END""",
            sorted(self.due_hosts.items()),
        )
