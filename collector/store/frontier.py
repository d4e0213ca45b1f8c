"""The only way into the queue: deduplication, scope, depth, shared fetches and max_pages.

A run has one request for each key, at the lowest rank of any path to it, whichever was found first. So depth
does not depend on timing. A Frontier lives for one transaction, which holds or shares the run's lock.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, islice
from operator import itemgetter
from typing import Literal

from collector.model import Role
from collector.store.backends.database import Database, Row
from collector.store.codec import decode_failure
from collector.store.results.encoder import PAGE_KEY_SIZE, LinkKind, NewRequest, page_key_range, rank_after
from collector.store.results.outlinks import decode_outlinks
from collector.store.runs.run import Run
from collector.store.schema import BLOCKED, FAILED, QUEUED, SKIPPED, WAITING
from collector.store.sessions.turns import take_turns
from collector.store.wakeups import wake_hosts
from collector.urls import host_of

UNREACHED = 2**62
BATCH = 1000
PAGE_STATE = f"SELECT state FROM requests WHERE key BETWEEN ? AND ? AND state <> {SKIPPED} LIMIT 1"
FOLLOWERS = f"state = {BLOCKED} AND key BETWEEN ? AND ?"
# These failures come from extracting the page for one row, so another row may do better.
OWN_FAILURES = ("required", "crash")
SEEDS = "SELECT id, coalesce(seed, id) FROM requests WHERE id IN (?)"  # a seed's own `seed` is null
INSERT = """INSERT INTO requests
    (id, key, state, follower, role, session, host, url, visit, rank, ready_at, skip, site, seed)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"""

PageStates = Mapping[bytes, int | None]  # by the keys that may follow: the state of a request for their page


class NeedsRunLock(Exception):
    """A commit that shares the run's lock must be made again, with the lock to itself."""


class Frontier:
    def __init__(self, db: Database, run: Run, now: float, admits_until: int | None = None) -> None:
        """`admits_until` is for a commit beside others: the last request number that max_pages lets in."""
        self.db = db
        self.run = run
        self.now = now
        self.admits_until = admits_until
        self.due_hosts: dict[str, float] = {}
        self.leaders: set[bytes] = set()
        self.lowered: dict[int, int] = {}

    def require_run_lock(self) -> None:
        """Call it before changing what another commit may be reading or changing."""
        if self.admits_until is not None:
            raise NeedsRunLock

    def draw_ids(self, name: Literal["request", "result", "task"], count: int) -> Iterator[int]:
        numbers = self.db.draw_numbers(name, getattr(self.run.last, name), count)
        if numbers:
            setattr(self.run.last, name, numbers[-1])
        return map(self.run.root.__add__, numbers)

    def add(self, found: Sequence[tuple[NewRequest, int, int]]) -> dict[bytes, tuple[int, str]]:
        """Add requests, each with its rank and its parent's id. Gives each key's place and its URL."""
        if not found:
            return {}
        ranks: dict[bytes, int] = {}
        for request, rank, _ in found:
            if request.key not in ranks or rank < ranks[request.key]:
                ranks[request.key] = rank
        if self.admits_until is not None:  # or two commits could each find that theirs is a page's first
            self.db.lock_keys(request.key[:PAGE_KEY_SIZE] for request, _, _ in found if request.may_follow)
        targets = self._known(ranks)
        new: dict[bytes, tuple[NewRequest, int]] = {}
        for request, _, parent in found:
            if request.key not in targets and request.key not in new:
                new[request.key] = request, parent
        sites = self.seeded({request.site for request, _ in new.values() if request.site})
        pages = self._page_states([key for key, (request, _) in new.items() if request.may_follow])
        parents = list({parent for _, parent in new.values()})
        seeds: dict[int, int] = dict(self.db.query_among(SEEDS, parents))
        rows = []
        for id, (request, parent) in zip(self.draw_ids("request", len(new)), new.values(), strict=True):
            targets[request.key] = (id - self.run.root, request.url)
            outside = request.outside or (request.site is not None and request.site not in sites)
            rows.append(self._new_row(id, request, ranks[request.key], outside, pages, seeds.get(parent)))
        if self.db.shared:
            rows.sort(
                key=itemgetter(1)
            )  # so that two commits with the same links cannot each await the other
        if late := self.db.insert_new(INSERT, rows):
            targets |= self._known(self._take_back([row for row in rows if row[0] in late], ranks))
        return targets

    def _known(self, ranks: Mapping[bytes, int]) -> dict[bytes, tuple[int, str]]:
        targets = {}
        for key, id, rank, url in self.db.query_among(
            "SELECT key, id, rank, url FROM requests WHERE key IN (?)", list(ranks)
        ):
            targets[key] = (id - self.run.root, url)
            if ranks[key] < rank:
                self.require_run_lock()
                self.lowered[id] = min(ranks[key], self.lowered.get(id, UNREACHED))
        return targets

    def _take_back(self, rows: Sequence[Row], ranks: Mapping[bytes, int]) -> dict[bytes, int]:
        """Uncount the requests that another commit added first, and give their ranks."""
        for _, _, state, follower, role, *_ in rows:
            if state == WAITING:
                self.run.counts.waiting -= 1
            elif state == QUEUED and not follower and role != Role.SITEMAP:
                self.run.counts.admitted -= 1
        return {key: ranks[key] for _, key, *_ in rows}

    def _new_row(
        self, id: int, request: NewRequest, rank: int, outside: bool, pages: PageStates, seed: int | None
    ) -> Row:
        skip = "scope" if outside else "depth" if self.too_deep(rank) else None
        state, follower = SKIPPED, False
        if not skip:
            state, follower = self._admit(id, request.key, request.host, request.role, pages)
        # A next page goes ahead of its list's items, so that the queue is refilled before it runs dry.
        ready_at = self.now - 0.001 if request.step == LinkKind.NEXT else self.now
        site = request.site if outside and not request.outside else None  # a seed may yet redirect there
        if request.session:
            self.run.sessions.has_own = True
        what = (request.role, request.session or None, request.host, request.url, request.visit)
        return id, request.key, state, int(follower), *what, rank, ready_at, skip, site, seed

    def _page_states(self, keys: Sequence[bytes]) -> PageStates:
        found = self.db.query_each(PAGE_STATE, list(map(page_key_range, keys)))
        return {key: rows[0][0] if rows else None for key, rows in zip(keys, found, strict=True)}

    def seeded(self, names: Iterable[str]) -> set[str]:
        rows = self.db.query_among("SELECT name FROM seeded WHERE name IN (?)", list(names))
        return {name for (name,) in rows}

    def too_deep(self, rank: int) -> bool:
        return self.run.settings.max_depth is not None and rank // 2 > self.run.settings.max_depth

    def _admit(self, id: int, key: bytes, host: str, role: str, pages: PageStates) -> tuple[int, bool]:
        """The state that a request starts in, and whether it shares the response of another request."""
        if key in pages:
            page = key[:PAGE_KEY_SIZE]
            state = BLOCKED if page in self.leaders else pages[key]
            if state is not None and state <= BLOCKED:
                self.require_run_lock()
                self.run.has_blocked = True
                return BLOCKED, True
            self.leaders.add(page)
            if state is not None:
                self.wake(host, self.now)
                return QUEUED, True
        if role != Role.SITEMAP:
            if not self._has_room(id):
                self.run.counts.waiting += 1
                return WAITING, False
            self.run.counts.admitted += 1
        self.wake(host, self.now)
        return QUEUED, False

    def _has_room(self, id: int) -> bool:
        if (max_pages := self.run.settings.max_pages) is None:
            return True
        if self.admits_until is None:
            return self.run.counts.admitted < max_pages
        return id - self.run.root <= self.admits_until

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
        pages = self._page_states([key] if len(key) > PAGE_KEY_SIZE else [])
        state, follower = self._admit(id, key, host_of(url), role, pages)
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
            self.require_run_lock()
            self.db.query("INSERT INTO seeded (name, by_redirect) VALUES (?, 1)", site)
            self.reopen_where("site = ?", site)

    def release_followers(self, ended: Sequence[tuple[bytes, str | None, int]]) -> None:
        """`ended` holds the key, failure and attempts of each request that has ended."""
        if not self.run.has_blocked:
            return
        ranges = [page_key_range(key) for key, *_ in ended]
        found = self.db.query_each(f"SELECT 1 FROM requests WHERE {FOLLOWERS} LIMIT 1", ranges)
        for leader in compress(ended, found):
            self.require_run_lock()
            self._release(*leader)

    def _release(self, key: bytes, failure: str | None, attempts: int) -> None:
        if failure and decode_failure(failure).kind not in OWN_FAILURES:
            self.db.query(
                f"""UPDATE requests SET state = {FAILED}, failure = ?, attempts = ?, finished_at = ?
                    WHERE {FOLLOWERS}""",
                *(failure, attempts, self.now, *page_key_range(key)),
            )
        else:
            self.queue_where(FOLLOWERS, *page_key_range(key))

    def admit_waiting(self) -> None:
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
        if self.admits_until is None:
            self.lower_ranks()
            self.admit_waiting()
        if self.run.sessions.has_own and not self.run.finished:
            self.require_run_lock()
            take_turns(self.db, self.run, self.now, self.wake)
        wake_hosts(self.db, self.due_hosts)
