"""Putting work back in the queue: for a replay, or for limits that have changed."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from collector.errors import UsageError
from collector.model import Role
from collector.spider.regexes import search_url
from collector.store.backends.database import Row
from collector.store.cache import expire_robots
from collector.store.codec import EMPTY_NOTES, decode_failure, decode_visit, encode_visit
from collector.store.frontier import BATCH, UNREACHED, Frontier
from collector.store.results.encoder import OWN, PAGE_KEY_SIZE, NewRequest, rank_after
from collector.store.results.outlinks import decode_outlinks
from collector.store.runs.run import RunSettings
from collector.store.schema import BLOCKED, DONE, FAILED, LEASED, PARKED, QUEUED, SKIPPED, WAITING
from collector.store.sessions.codec import StoredSession
from collector.store.sessions.state import store_sessions
from collector.urls import host_of

COUNTED = f"follower = 0 AND role <> '{Role.SITEMAP}'"
STALE = -1  # as `refetch`: its session has begun again, so it is fetched again if a page leads to it


@dataclass(frozen=True)
class ReplaySelection:
    """Which pages a replay is for."""

    kinds: frozenset[str] = frozenset()
    match: str | None = None
    empty: bool = False  # pages that had no rows, as well as failed ones

    def __post_init__(self) -> None:
        try:
            re.compile(self.match or "")
        except re.error as error:
            raise UsageError(
                f"--match is not a regex: {error}. Put \\ before a ( [ * or ? that stands for itself."
            ) from None

    def takes(self, url: str, failure: str | None) -> bool:
        if self.match and not search_url(self.match, url, "--match"):
            return False
        if not self.kinds or not failure:
            return True
        failed = decode_failure(failure)
        return not self.kinds.isdisjoint((failed.kind, *failed.causes))


def scan(frontier: Frontier, columns: str, condition: str) -> Iterator[Row]:
    """The run's requests that meet a condition, a batch at a time. Each row starts with the id."""
    after = frontier.run.root
    while rows := frontier.db.query(
        f"""SELECT id, {columns} FROM requests WHERE id > ? AND id < ? AND ({condition})
            ORDER BY id LIMIT {BATCH}""",
        *(after, frontier.run.ceiling),
    ):
        yield from rows
        after, *_ = rows[-1]


def requeue(frontier: Frontier, id: int, key: bytes, url: str, state: int, counted: bool, mark: int) -> None:
    """`mark` is any number but 0, and tells the commit that there are results to replace."""
    follows = key[:PAGE_KEY_SIZE] in frontier.leaders
    frontier.leaders.add(key[:PAGE_KEY_SIZE])
    frontier.db.query(
        """UPDATE requests SET state = ?, host = ?, ready_at = ?, refetch = ?, attempts = 0, hops = 0,
           hop = NULL, failure = NULL WHERE id = ?""",
        *(BLOCKED if follows else QUEUED, host_of(url), frontier.now, mark, id),
    )
    frontier.wake(host_of(url), frontier.now)
    if follows:
        frontier.run.has_blocked = True
    if counted and state == FAILED:
        frontier.run.counts.failed -= 1
    elif counted and state == DONE:
        frontier.run.counts.done -= 1


def update_carried(frontier: Frontier, requests: Iterable[NewRequest]) -> None:
    """A replayed page's rows may have new values, which the pages that they lead to must now carry."""
    fresh = {request.key: request for request in requests if request.may_follow}
    mark = 1 + frontier.run.replay.count  # once a replay, so that a cycle of links comes to an end
    for id, key, url, role, visit, state, refetch, counted in frontier.db.query_among(
        f"SELECT id, key, url, role, visit, state, refetch, {COUNTED} FROM requests WHERE key IN (?)",
        list(fresh),
    ):
        old, request = decode_visit(url, role, visit), fresh[key]
        carried = decode_visit(request.url, request.role, request.visit).carried
        if refetch == mark or list(carried.items()) == list(old.carried.items()):
            continue
        frontier.require_run_lock()
        frontier.db.query(
            "UPDATE requests SET visit = ? WHERE id = ?", encode_visit(replace(old, carried=carried)), id
        )
        if state in (LEASED, DONE, FAILED):
            requeue(frontier, id, key, url, state, counted, mark)


def restart_session(frontier: Frontier, name: str) -> None:
    """Begin an own session again from its seed, with no cookies. Its pages keep their rows until replaced."""
    frontier.require_run_lock()
    db, run = frontier.db, frontier.run
    store_sessions(db, [(name, StoredSession())])
    for id, key, url, state, rank, counted in db.query(
        f"SELECT id, key, url, state, rank, {COUNTED} FROM requests WHERE session = ? AND id + 0 > ?",
        *(name, run.root),
    ):
        if rank == 0 and state in (DONE, FAILED):
            requeue(frontier, id, key, url, state, counted, mark=1)
        elif rank and state in (DONE, FAILED):
            db.query("UPDATE requests SET refetch = ? WHERE id = ?", STALE, id)
        elif rank and state in (PARKED, QUEUED, BLOCKED):
            # It may hold a token of the old session. The page that led to it will say, or be a failure.
            db.query(f"UPDATE requests SET refetch = ?, state = {DONE} WHERE id = ?", STALE, id)
            if counted:
                run.counts.done += 1


def requeue_stale(frontier: Frontier, requests: Iterable[NewRequest]) -> None:
    """Queue the pages of a restarted session as it reaches them, so that they come in their first order."""
    rows = frontier.db.query_among(
        f"SELECT id, key, url, state, {COUNTED} FROM requests WHERE key IN (?) AND refetch = {STALE}",
        [request.key for request in requests if request.session],
    )
    for id, key, url, state, counted in sorted(rows):
        requeue(frontier, id, key, url, state, counted, mark=1)


def requeue_pages(frontier: Frontier, selection: ReplaySelection) -> int:
    run, wanted = frontier.run, f"state = {FAILED}"
    if selection.empty:
        wanted += f""" OR state = {DONE} AND EXISTS (SELECT 1 FROM results WHERE request = requests.id
                       AND source = {OWN} AND substr(notes, 1, {len(EMPTY_NOTES)}) = '{EMPTY_NOTES}')"""
    frontier.leaders.clear()
    disallowed = False
    sessions: dict[str, None] = {}
    for id, key, url, state, failure, session, counted in scan(
        frontier, f"key, url, state, failure, session, {COUNTED}", f"rank < {UNREACHED} AND ({wanted})"
    ):
        if not selection.takes(url, failure):
            continue
        disallowed = disallowed or (failure and decode_failure(failure).kind == "robots")
        if session:  # the site may have forgotten what its earlier pages set
            sessions[session] = None
        else:
            requeue(frontier, id, key, url, state, counted, mark=1)
    for session in sessions:
        restart_session(frontier, session)
    if disallowed:
        expire_robots(frontier.db, run)
    return len(frontier.leaders)


def requeue_tasks(frontier: Frontier, selection: ReplaySelection) -> int:
    """Not those of a page that is being fetched again: that queues its own."""
    rows = frontier.db.query(
        f"""SELECT tasks.id, url, tasks.failure FROM tasks JOIN requests ON requests.id = tasks.request
            WHERE tasks.state = {FAILED} AND tasks.id > ? AND requests.state > {BLOCKED}""",
        frontier.run.root,
    )
    chosen = [(frontier.now, id) for id, url, failure in rows if selection.takes(url, failure)]
    frontier.db.execute_each(
        f"UPDATE tasks SET state = {QUEUED}, attempts = 0, failure = NULL, ready_at = ? WHERE id = ?", chosen
    )
    return len(chosen)


def drop_other_tasks(frontier: Frontier) -> None:
    """A mended spider may no longer have the processor that failed."""
    for (tag,) in frontier.db.query("SELECT DISTINCT tag FROM tasks WHERE id > ?", frontier.run.root):
        if tag not in frontier.run.layout.tags:
            frontier.db.query("DELETE FROM tasks WHERE id > ? AND tag = ?", frontier.run.root, tag)


def move_to_waiting(frontier: Frontier, count: int) -> None:
    """Move the newest queued pages back behind max_pages."""
    states = f"IN ({QUEUED}, {PARKED})" if frontier.run.sessions.has_own else f"= {QUEUED}"
    sql = f"SELECT id FROM requests WHERE state {states} AND {COUNTED} ORDER BY id DESC LIMIT ?"
    rows = frontier.db.query(sql, count)
    frontier.db.execute_each(f"UPDATE requests SET state = {WAITING} WHERE id = ?", rows)
    frontier.run.counts.admitted -= len(rows)
    frontier.run.counts.waiting += len(rows)


def apply_settings(frontier: Frontier, settings: RunSettings) -> None:
    run = frontier.run
    before, run.settings = run.settings, settings
    run.robots_ignored = run.robots_ignored or not settings.obey_robots
    skipped = f"id > {run.root} AND skip = ?"
    if settings.max_depth != before.max_depth:
        skip_too_deep(frontier)
        frontier.reopen_where(skipped, "depth")
    if before.obey_robots and not settings.obey_robots:
        frontier.reopen_where(skipped, "robots")
    if settings.max_pages is not None and run.counts.admitted > settings.max_pages and not run.replay.active:
        move_to_waiting(frontier, run.counts.admitted - settings.max_pages)


def skip_too_deep(frontier: Frontier) -> None:
    run = frontier.run
    for id, key, rank, state, counted in scan(
        frontier, f"key, rank, state, {COUNTED}", f"state <= {BLOCKED}"
    ):
        if frontier.too_deep(rank):
            frontier.db.query(f"UPDATE requests SET state = {SKIPPED}, skip = 'depth' WHERE id = ?", id)
            frontier.release_followers([(key, None, 0)])
            if state == WAITING:
                run.counts.waiting -= 1
            elif counted:
                run.counts.admitted -= 1


def recompute_ranks(frontier: Frontier) -> None:
    """Work every rank out again from the seeds. What a replay cut off is left unreached."""
    db, run = frontier.db, frontier.run
    db.query(f"UPDATE requests SET rank = {UNREACHED} WHERE id > ? AND id < ?", run.root, run.ceiling)
    for (result,) in db.query("SELECT id FROM results WHERE request = ?", run.root):
        outlinks = decode_outlinks(db.value("SELECT outline FROM results WHERE id = ?", result))
        frontier.lowered.update(
            (run.root + edge.target, rank_after(0, edge.step)) for edge in outlinks.edges()
        )
        frontier.lower_ranks()
    run.replay.stale_ranks = False
