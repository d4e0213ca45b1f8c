"""A page's records, the requests it leads to and its done mark are stored together, or not at all.

So a kill can neither lose a page nor double it. An outcome whose lease has been lost is ignored.
"""

from collections.abc import Sequence

from collector.model import Request, Role
from collector.spider.scope import site_of
from collector.store.backends.database import Database, Row
from collector.store.cache import save_responses, save_robots
from collector.store.codec import encode_failure, encode_request
from collector.store.frontier import Frontier
from collector.store.health import health_changes
from collector.store.replay import restart_session
from collector.store.results.downloads import save_downloads
from collector.store.results.encoder import OWN
from collector.store.results.saving import ResultToStore, drop_results, store_results
from collector.store.runs.run import Run, RunSettings
from collector.store.schema import DONE, FAILED, LEASED, QUEUED, SKIPPED
from collector.store.sessions.state import save_sessions
from collector.store.tasks import queue_tasks
from collector.store.work import Outcome, Verdict
from collector.urls import host_of, origin_of

FINAL_STATES = {Verdict.DONE: DONE, Verdict.FAILED: FAILED, Verdict.SKIPPED: SKIPPED}
RECOVERY = 0.85  # of the slowdown is left after each good answer
NEGLIGIBLE = 0.005
PACE = "SELECT host, due, next_slot, crawl_delay, slowdown FROM hosts WHERE host = ?"


class PageCommit:
    def __init__(self, frontier: Frontier, seeds_set_scope: bool) -> None:
        self.frontier = frontier
        self.db, self.run, self.now = frontier.db, frontier.run, frontier.now
        self.seeds_set_scope = seeds_set_scope
        self.ended: list[Row] = []
        self.requeued: list[Row] = []
        self.leaders: list[tuple[bytes, str | None, int]] = []
        self.new_sites: set[str] = set()

    def apply(self, outcomes: Sequence[Outcome]) -> None:
        rows = self.db.query_among(
            f"SELECT id, state, fence, key, rank FROM requests WHERE id IN (?){self.db.for_update}",
            [outcome.claim.id for outcome in outcomes],
        )
        leases = {(id, fence): (key, rank) for id, state, fence, key, rank in rows if state == LEASED}
        current = [outcome for outcome in outcomes if (outcome.claim.id, outcome.claim.fence) in leases]
        results = []
        for outcome in current:
            claim = outcome.claim
            key, rank = leases[claim.id, claim.fence]
            if claim.refetch:
                self._forget_earlier_fetch(outcome)
            if outcome.robots:
                save_robots(self.db, self.run, origin_of(claim.request.url), outcome.robots, self.now)
            if outcome.encoded_result:
                results.append(ResultToStore(outcome.encoded_result, claim.id, claim.hops, rank))
            self._set_state(outcome, key)
        self._save_states()
        save_sessions(self.db, self.run, current)
        for outcome in current:
            if outcome.restarts_session:
                restart_session(self.frontier, outcome.claim.visit.session)
        store_results(self.frontier, results)
        queue_tasks(self.frontier, current)
        save_responses(self.db, self.run, current)
        save_downloads(self.db, self.run, current)
        self._update_hosts(outcomes, current)

    def _update_hosts(self, outcomes: Sequence[Outcome], current: Sequence[Outcome]) -> None:
        """A host's row is locked only if it changes, which few answers make it do."""
        db, health = self.db, health_changes(self.db, current)
        paced = [
            o for o in outcomes if any(o.feedback) or o.feedback.crawl_delay == 0 or o.claim.schedule.slowdown
        ]
        hosts = sorted({host for *_, host in health}.union(outcome.claim.host for outcome in paced))
        found = db.query_each(PACE + db.for_update, [(host,) for host in hosts])
        if health and db.shared:  # again, now that no other commit can change them
            health = health_changes(db, [outcome for outcome in current if outcome.claim.host in hosts])
        db.execute_each("UPDATE hosts SET worked = ?, failing = ? WHERE host = ?", health)
        if paced:
            update_rate_limits(db, self.run, [row for rows in found for row in rows], paced, self.now)

    def _forget_earlier_fetch(self, outcome: Outcome) -> None:
        """Rows from before a replay stay until there are new ones: the site may be down by now."""
        self.frontier.require_run_lock()
        claim = outcome.claim
        if outcome.encoded_result:
            drop_results(self.frontier, f"request = ? AND source = {OWN}", claim.id)
        if outcome.processor_input:
            drop_results(self.frontier, f"request = ? AND source <> {OWN} AND hop >= ?", claim.id, claim.hops)
            for table in ("tasks", "calls"):
                self.db.query(f"DELETE FROM {table} WHERE request = ? AND hop >= ?", claim.id, claim.hops)

    def _set_state(self, outcome: Outcome, key: bytes) -> None:
        claim = outcome.claim
        if outcome.verdict in FINAL_STATES:
            self._end(outcome, key, FINAL_STATES[outcome.verdict], outcome.skip, None)
        elif outcome.hop is None:
            attempts = claim.attempts + 1 if outcome.verdict is Verdict.RETRY else claim.attempts
            hop = encode_request(claim.request) if claim.hops else None
            self._requeue(claim.id, claim.host, hop, claim.hops, attempts, outcome.delay)
        elif site := self._foreign_site(outcome, outcome.hop.url):
            self._end(outcome, key, SKIPPED, "scope", site)
        else:
            host = host_of(outcome.hop.url)
            self._requeue(claim.id, host, encode_request(outcome.hop), claim.hops + 1, claim.attempts, 0)

    def _foreign_site(self, outcome: Outcome, url: str) -> str | None:
        if not self.seeds_set_scope or outcome.claim.visit.role is not Role.PAGE:
            return None
        return None if self.frontier.seeded([site_of(url)]) else site_of(url)

    def _requeue(self, id: int, host: str, hop: str | None, hops: int, attempts: int, delay: float) -> None:
        # What has been started goes to the head of its host's queue, redirects first, unless it must wait.
        ready_at = self.now + delay if delay else -1.0 if hop else 0.0
        self.requeued.append((host, ready_at, hop, hops, attempts, id))
        self.frontier.wake(host, self.now + delay)

    def _end(self, outcome: Outcome, key: bytes, state: int, skip: str | None, site: str | None) -> None:
        claim, role = outcome.claim, outcome.claim.visit.role
        failure = encode_failure(outcome.failure) if outcome.failure else None
        robots = claim.origin.robots
        attempts = robots.attempts if robots and robots.failure and not claim.offline else claim.attempts + 1
        if outcome.failure and outcome.failure.kind == "host_down":
            attempts = claim.attempts
        target = outcome.hop.url if outcome.hop else outcome.redirects_to
        hop = encode_request(Request(target)) if target else None
        self.ended.append((state, skip, site, failure, attempts, self.now, hop, claim.id))
        self.leaders.append((key, failure, attempts))
        if not claim.follower and role is not Role.SITEMAP:
            if state == DONE:
                self.run.counts.done += 1
            elif state == FAILED:
                self.run.counts.failed += 1
            else:
                self.run.counts.admitted -= 1
        if claim.hops and self.seeds_set_scope and role in (Role.SEED, Role.SITEMAP):
            self.new_sites.add(site_of(claim.request.url))

    def _save_states(self) -> None:
        self.db.execute_each(
            """UPDATE requests SET state = ?, skip = ?, site = ?, failure = ?, attempts = ?, finished_at = ?,
               hop = coalesce(?, hop) WHERE id = ?""",
            self.ended,
        )
        self.db.execute_each(
            f"""UPDATE requests SET state = {QUEUED}, host = ?, ready_at = ?, hop = ?, hops = ?, attempts = ?
                WHERE id = ?""",
            self.requeued,
        )
        self.frontier.release_followers(self.leaders)
        for site in sorted(self.new_sites):
            self.frontier.add_site_to_scope(site)


def slowed(slowdown: float, settings: RunSettings) -> float:
    least = max(2 * settings.gap, settings.backoff / 4, 0.05)
    most = max(4 * settings.gap, 16 * settings.backoff, 0.25)
    return min(max(2 * slowdown, least), most)


def update_rate_limits(
    db: Database, run: Run, rows: Sequence[Row], outcomes: Sequence[Outcome], now: float
) -> None:
    """Apply what each host's answers say: 429, 503, Retry-After and Crawl-delay. `rows` are from PACE."""
    updates = []
    for host, due, next_slot, crawl_delay, slowdown in rows:
        for outcome in (outcome for outcome in outcomes if outcome.claim.host == host):
            unhindered = max(next_slot, now)
            if outcome.feedback.crawl_delay is not None:
                crawl_delay = outcome.feedback.crawl_delay
                next_slot = max(next_slot, now + crawl_delay)
            if outcome.feedback.throttled:
                # Requests that were already out when the host was slowed say nothing new.
                if outcome.claim.schedule.slowdown >= slowdown:
                    slowdown = slowed(slowdown, run.settings)
                next_slot = max(next_slot, now + slowdown)
            elif outcome.feedback.throttled is False:
                slowdown = slowdown * RECOVERY if slowdown > NEGLIGIBLE else 0
            next_slot = max(next_slot, now + outcome.feedback.pause)
            if outcome.feedback.throttled is not None:
                _add_delay(run, outcome, next_slot - unhindered)
            next_slot = max(next_slot, now + outcome.feedback.recheck_delay)
        updates.append((due and max(due, next_slot), next_slot, crawl_delay, slowdown, host))
    db.execute_each(
        "UPDATE hosts SET due = ?, next_slot = ?, crawl_delay = ?, slowdown = ? WHERE host = ?", updates
    )


def _add_delay(run: Run, outcome: Outcome, paused: float) -> None:
    """Count the pause that an answer caused, and the wider gap that its request waited for."""
    asked = outcome.feedback.throttled or outcome.feedback.pause > 0
    seconds = max(0, paused, outcome.claim.schedule.slowdown - run.settings.gap)
    run.add_delay(outcome.claim.host, int(asked), seconds)
