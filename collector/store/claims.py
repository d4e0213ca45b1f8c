"""Leasing requests: first the hosts that are due, then each one's oldest requests.

Each host's next free start time is stored in the transaction that leases its requests, so the rate limit
holds across a resume and across workers.
"""

import math
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from collector.model import Attempt, Failure, Origin, RobotsFile, Visit
from collector.spider.scope import site_of
from collector.store.backends.database import Database
from collector.store.cache import attach_responses, cache_key, is_stale, load_robots
from collector.store.codec import BROWSER_VISIT, decode_request, decode_visit
from collector.store.health import FailureStreak, diagnose
from collector.store.results.downloads import attach_downloads
from collector.store.runs.run import Run
from collector.store.schema import LEASED, QUEUED
from collector.store.sessions.state import attach_sessions
from collector.store.sharing import Outlook
from collector.store.wakeups import apply_wakeups
from collector.store.work import Claim, Schedule
from collector.urls import LOCAL_ORIGIN, origin_of

LOOKAHEAD = 0.03  # seconds: how far ahead a request is scheduled
PREFETCH = 3  # a sole process leases this many times per_host, so that fetching never waits for a commit
MAX_CACHED_ORIGINS = 5000


class _QueuedRow(NamedTuple):
    ready_at: float
    id: int
    fence: int
    url: str
    role: str
    visit: str
    hop: str | None
    hops: int
    attempts: int
    follower: int
    refetch: int


CANDIDATES = f"""SELECT {", ".join(_QueuedRow._fields)} FROM requests
    WHERE state = {QUEUED} AND host = ? %s ORDER BY ready_at, id LIMIT ?"""
NEEDS_BROWSER = f"substr(visit, 1, {len(BROWSER_VISIT)}) = '{BROWSER_VISIT}'"
# By Capacity.browser: the condition on the requests that a process takes.
TAKES = {None: "", True: f"AND {NEEDS_BROWSER}", False: f"AND NOT {NEEDS_BROWSER}"}
HAS_QUEUED = f"AND EXISTS (SELECT 1 FROM requests WHERE state = {QUEUED} AND host = hosts.host %s)"
HAS_ROOM = f"AND (SELECT count(*) FROM requests WHERE state = {LEASED} AND host = hosts.host) < ?"
DUE = """SELECT host, next_slot, crawl_delay, slowdown, worked, failing FROM hosts
         WHERE due <= ? %s ORDER BY due LIMIT ?"""
COUNT_LEASED = f"SELECT host, count(*) FROM requests WHERE state = {LEASED} %s GROUP BY host"


@dataclass(frozen=True, slots=True)
class Capacity:
    """What one process can take on."""

    pages: int
    concurrency: int
    needs_network: Callable[[Claim], bool]  # whether a claim needs the network, and so is rate limited
    tasks: dict[str, int]
    browser: bool | None = None  # True: only the pages that need a browser. False: only the others


@dataclass(slots=True)
class _DueHost:
    name: str
    next_slot: float
    gap: float
    slowdown: float
    leased: int
    worked: str | None
    failing: str | None
    share: int = 0
    due: float | None = None
    candidates: list[tuple[float, Claim]] = field(default_factory=list)


class Claimer:
    def __init__(self, db: Database, lease: float) -> None:
        self._db = db
        self.lease = lease
        self._origins: dict[str, Origin] = {}
        self._latency = 0.0  # how long a claim takes to reach its process: nothing is scheduled sooner
        self.backlog = False  # whether the last claim left requests in the queue
        self.per_host = 1  # what one host may have in flight just now

    def claim(self, run: Run, capacity: Capacity, outlook: Outlook | None) -> tuple[list[Claim], float]:
        """The claims, and the seconds until another host is due. Only a shared database gives an outlook."""
        began = time.monotonic()
        clock_offset = outlook.clock_offset if outlook else began - self._db.now()
        now = began - clock_offset
        first, last = now + self._latency, now + self._latency + LOOKAHEAD + self._latency
        if outlook and outlook.has_wakeups:
            apply_wakeups(self._db)
        elif outlook and (outlook.first_due is None or outlook.first_due > last):
            return [], _wait_for(outlook.first_due, last)
        hosts, wants_more = self._due_hosts(run, capacity, last)
        self._load_candidates(run, hosts, now, TAKES[capacity.browser])
        claims = [claim for host in hosts for claim in self._take(host, capacity, now, first, last)]
        if capacity.browser is not None:
            self._keep_due(hosts, TAKES[not capacity.browser], now)
        for claim in claims:
            claim.schedule.start_at += clock_offset
        self._db.execute_each(
            f"UPDATE requests SET state = {LEASED}, fence = ?, lease_until = ? WHERE id = ?",
            [(claim.fence, now + self.lease, claim.id) for claim in claims],
        )
        self._db.execute_each(
            "UPDATE hosts SET due = ?, next_slot = ? WHERE host = ?",
            [(host.due, host.next_slot, host.name) for host in hosts],
        )
        self.backlog = self.backlog or any(host.due is not None for host in hosts)
        if self._db.shared and any(claim.schedule.gap for claim in claims):
            self._latency = min(1.0, max(0.9 * self._latency, 2 * (time.monotonic() - began) + 0.005))
        if wants_more and claims and len(claims) < capacity.pages:
            return claims, 0
        if len(claims) == capacity.pages:
            return claims, math.inf  # it has no room for more until its next commit
        due = self._db.value("SELECT due FROM hosts WHERE due > ? ORDER BY due LIMIT 1", now)
        return claims, _wait_for(due, last)

    def _due_hosts(self, run: Run, capacity: Capacity, until: float) -> tuple[list[_DueHost], bool]:
        """The hosts to serve, each with its share, and whether they had room for more than that."""
        has_work = "" if capacity.browser is None else HAS_QUEUED % TAKES[capacity.browser]
        if self._db.shared:
            wanted, limit = capacity.pages, run.settings.per_host
            rows = self._db.query(DUE % f"{has_work} {HAS_ROOM}" + self._db.skip_locked, until, limit, wanted)
            # Only now that the hosts are locked can nobody else add to their leases.
            counts = self._db.query_among(COUNT_LEASED % "AND host IN (?)", [name for name, *_ in rows])
            leased: Counter[str] = Counter(dict(counts))
        else:
            leased = Counter(dict(self._db.query(COUNT_LEASED % "")))
            wanted = capacity.pages + len(leased)
            rows = self._db.query(DUE % has_work, until, wanted)
            limit = self._lease_limit(run, capacity, set(leased))
        hosts = []
        for name, next_slot, crawl_delay, slowdown, worked, failing in rows:
            if leased[name] < limit:
                gap = max(run.settings.gap, crawl_delay if run.settings.obey_robots else 0, slowdown)
                gap = gap if name else 0  # local files have no host
                hosts.append(_DueHost(name, next_slot, gap, slowdown, leased[name], worked, failing))
        _distribute(hosts, capacity.pages, limit)
        wants_more = len(rows) == wanted or any(host.leased + host.share < limit for host in hosts)
        served = [host for host in hosts if host.share]
        self.backlog = len(served) < len(rows)
        return served, wants_more

    def _keep_due(self, hosts: list[_DueHost], condition: str, now: float) -> None:
        """A host stays due for the requests that this process leaves to others."""
        found = self._db.query_each(CANDIDATES % condition, [(host.name, 1) for host in hosts])
        for host, rows in zip(hosts, found, strict=True):
            for row in map(_QueuedRow._make, rows):
                due = max(row.ready_at, host.next_slot, now)
                host.due = due if host.due is None else min(host.due, due)

    def _lease_limit(self, run: Run, capacity: Capacity, busy: set[str]) -> int:
        """While other hosts have work, a quarter of the slots is kept from any one: it may be slow."""
        self.per_host = run.settings.per_host
        fair = max(1, capacity.concurrency - max(1, capacity.concurrency // 4))
        if self.per_host > fair:
            busy.update(
                host for (host,) in self._db.query("SELECT host FROM hosts WHERE due IS NOT NULL LIMIT 2")
            )
            if len(busy) > 1:
                self.per_host = fair
                return 2 * fair
        return PREFETCH * self.per_host

    def _load_candidates(self, run: Run, hosts: list[_DueHost], now: float, condition: str) -> None:
        # One more than its share is read, to learn when the host is due again.
        found = self._db.query_each(CANDIDATES % condition, [(host.name, host.share + 1) for host in hosts])
        for host, rows in zip(hosts, found, strict=True):
            queued = list(map(_QueuedRow._make, rows))
            host.candidates = [(row.ready_at, _claim_from(row, host, run)) for row in queued[: host.share]]
            host.due = queued[-1].ready_at if len(queued) > host.share else None
        claims = [claim for host in hosts for _, claim in host.candidates]
        attach_responses(self._db, run, claims)
        if downloads := [claim for claim in claims if claim.visit.download]:
            attach_downloads(self._db, run, downloads)
        if run.sessions.has_own:
            attach_sessions(self._db, claims)
        names = [origin_of(claim.request.url) for claim in claims]
        self._load_origins(run, list(dict.fromkeys(names)), now)
        for claim, name in zip(claims, names, strict=True):
            claim.origin = self._origins[name]
        for host in hosts:
            if host.failing:
                self._apply_health(run, host, now)

    def _apply_health(self, run: Run, host: _DueHost, now: float) -> None:
        found = diagnose(run.settings, host.worked, host.failing)
        for _, claim in host.candidates:
            if isinstance(found, Failure):
                claim.host_down = found
            elif isinstance(found, Visit):
                name = origin_of(found.request.url)
                self._load_origins(run, [name], now)
                claim.recheck = Attempt(found, found.request, origin=self._origins[name])
                claim.failed_rechecks = FailureStreak.decode(host.failing).rechecks

    def _load_origins(self, run: Run, names: list[str], now: float) -> None:
        if len(self._origins) > MAX_CACHED_ORIGINS:
            self._origins.clear()
        if new := [name for name in names if name not in self._origins]:
            rows = self._db.query_among(
                "SELECT name FROM seeded WHERE by_redirect = 0 AND name IN (?)", [*new, *map(site_of, new)]
            )
            seeded = {name for (name,) in rows}
            self._origins.update((name, Origin(site_of(name) in seeded, name in seeded)) for name in new)
        if run.settings.obey_robots:
            unknown = [
                name
                for name in names
                if name != LOCAL_ORIGIN
                if (file := self._origins[name].robots) is None or file.text is None or is_stale(file, now)
            ]
            files = load_robots(self._db, run, unknown, now)
            for name in unknown:
                file = files.get(name) or RobotsFile(f"{name}/robots.txt")
                self._origins[name] = self._origins[name]._replace(robots=file)

    def _take(self, host: _DueHost, capacity: Capacity, now: float, first: float, last: float) -> list[Claim]:
        taken: list[Claim] = []
        for ready_at, claim in host.candidates:
            needs_network = claim.needs_network = capacity.needs_network(claim)
            start_at = max(ready_at, host.next_slot, first if host.gap else now) if needs_network else now
            # Until robots.txt has been read, one request is out at a time: the one that reads it.
            reads_robots = needs_network and claim.origin.robots is not None and claim.origin.robots.pending
            goes_alone = reads_robots or (needs_network and claim.recheck is not None)
            if max(ready_at, start_at) > last or (goes_alone and (host.leased or taken)):
                host.due = ready_at
                break
            claim.schedule.start_at = start_at
            taken.append(claim)
            if needs_network:
                host.next_slot = start_at + host.gap
        if host.due is not None:
            host.due = max(host.due, host.next_slot, now)
        return taken


def _wait_for(due: float | None, scheduled_until: float) -> float:
    return math.inf if due is None else max(0.002, due - scheduled_until + LOOKAHEAD / 2)


def _distribute(hosts: list[_DueHost], pages: int, limit: int) -> None:
    """Share the pages among the hosts, those with the fewest first."""
    while pages and (hosts := [host for host in hosts if host.leased + host.share < limit]):
        level = min(host.leased + host.share for host in hosts)
        step = min(pages, limit - level) if len(hosts) == 1 else 1
        for host in hosts:
            if pages and host.leased + host.share == level:
                host.share += step
                pages -= step


def _claim_from(row: _QueuedRow, host: _DueHost, run: Run) -> Claim:
    visit = decode_visit(row.url, row.role, row.visit)
    request = decode_request(row.hop) if row.hop else visit.request
    return Claim(
        visit,
        request,
        row.hops,
        row.attempts,
        id=row.id,
        fence=row.fence + 1,
        host=host.name,
        schedule=Schedule(0, host.gap, host.slowdown),
        cache_key=cache_key(visit, request),
        follower=bool(row.follower),
        refetch=bool(row.refetch),
        offline=run.settings.offline,
        host_is_well=bool(host.worked) and host.failing is None,
    )
