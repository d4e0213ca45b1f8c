"""Each host's rate limit, updated from its 429s, 503s, Retry-After and Crawl-delay."""

from collections.abc import Sequence

from collector.store.backends.database import Database
from collector.store.runs import RunSettings
from collector.store.work import Outcome

RECOVERY = 0.85  # of the slowdown is left after each good answer
NEGLIGIBLE = 0.005


def slowed(slowdown: float, settings: RunSettings) -> float:
    least = max(2 * settings.gap, settings.backoff / 4, 0.05)
    most = max(4 * settings.gap, 16 * settings.backoff, 0.25)
    return min(max(2 * slowdown, least), most)


def _may_speed_up(outcome: Outcome) -> bool:
    return outcome.feedback.crawl_delay == 0 or outcome.claim.schedule.slowdown > 0


def update_rate_limits(db: Database, settings: RunSettings, outcomes: Sequence[Outcome], now: float) -> None:
    relevant = [outcome for outcome in outcomes if any(outcome.feedback) or _may_speed_up(outcome)]
    rows = db.query_among(
        f"SELECT host, due, next_slot, crawl_delay, slowdown FROM hosts WHERE host IN (?){db.for_update}",
        sorted({outcome.claim.host for outcome in relevant}),
    )
    updates = []
    for host, due, next_slot, crawl_delay, slowdown in rows:
        for outcome in (outcome for outcome in relevant if outcome.claim.host == host):
            if outcome.feedback.crawl_delay is not None:
                crawl_delay = outcome.feedback.crawl_delay
                next_slot = max(next_slot, now + crawl_delay)
            if outcome.feedback.throttled:
                # Requests that were already out when the host was slowed say nothing new.
                if outcome.claim.schedule.slowdown >= slowdown:
                    slowdown = slowed(slowdown, settings)
                next_slot = max(next_slot, now + slowdown)
            elif outcome.feedback.throttled is False:
                slowdown = slowdown * RECOVERY if slowdown > NEGLIGIBLE else 0
            next_slot = max(next_slot, now + outcome.feedback.pause)
        updates.append((due and max(due, next_slot), next_slot, crawl_delay, slowdown, host))
    db.execute_each(
        "UPDATE hosts SET due = ?, next_slot = ?, crawl_delay = ?, slowdown = ? WHERE host = ?", updates
    )
