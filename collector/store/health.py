"""Giving up on a host whose pages fail one after another (`http.give_up_after`).

A row of private pages looks like a ban, so a GET that worked earlier is sent again first, and the host is
down only if that keeps failing too. All of it is in the host's row, so it holds across kills and workers.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from collector.fetch.sessions import SHARED
from collector.model import Failure, FailureKind, Role, Visit
from collector.store.backends.database import Database
from collector.store.codec import decode_visit, encode_visit, to_json
from collector.store.runs.run import RunSettings
from collector.store.work import Outcome, Verdict

MAX_RECHECKS = 10
NO_ANSWER = ("connection", "timeout", "tls")
NO_GET = ""  # in the place of a GET that worked: pages have, but none that is safe to send again


@dataclass(slots=True)
class FailureStreak:
    """A host's pages that have failed in a row."""

    pages: int = 0
    kinds: list[FailureKind] = field(default_factory=list)
    last_error: str = ""
    last_url: str = ""
    rechecks: int = 0  # that have failed

    def encode(self) -> str | None:
        values = [self.pages, self.kinds, self.last_error, self.last_url, self.rechecks]
        return to_json(values) if self.pages else None

    @classmethod
    def decode(cls, text: str | None) -> "FailureStreak":
        if text is None:
            return cls()
        pages, kinds, last_error, last_url, rechecks = json.loads(text)
        return cls(pages=pages, kinds=kinds, last_error=last_error, last_url=last_url, rechecks=rechecks)


def diagnose(settings: RunSettings, worked: str | None, failing: str | None) -> Visit | Failure | None:
    """The page to send again before any other, or the failure of a host that is down. None: carry on."""
    if failing is None or settings.offline or worked == NO_GET:
        return None
    streak = FailureStreak.decode(failing)
    if not 0 < settings.give_up_after <= streak.pages:
        return None
    if worked and streak.rechecks < MAX_RECHECKS:
        url, role, visit = json.loads(worked)
        return decode_visit(url, role, visit)
    also = ", and so did one that had worked" if worked else ""
    error = (
        f"It was not asked for: too many pages in a row failed on its host (http.give_up_after){also}. "
        f"The last error: {streak.last_error}"
    )
    return Failure("host_down", error, causes=tuple(streak.kinds))


def health_changes(db: Database, outcomes: Sequence[Outcome]) -> list[tuple[str | None, str | None, str]]:
    """The new `worked` and `failing` of each host that the outcomes change, and its name."""
    by_host: defaultdict[str, list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        by_host[outcome.claim.host].append(outcome)
    changing = [
        host for host, own in by_host.items() if any(o.failure or not o.claim.host_is_well for o in own)
    ]
    changes = []
    for host, had_worked, failing in db.query_among(
        "SELECT host, worked, failing FROM hosts WHERE host IN (?)", changing
    ):
        worked, streak = had_worked, FailureStreak.decode(failing)
        for outcome in by_host[host]:
            streak = _after(streak, outcome, has_worked=worked is not None)
            if not worked and _has_worked(outcome):
                worked = _encode_get(outcome)
        if (worked, streak.encode()) != (had_worked, failing):
            changes.append((worked, streak.encode(), host))
    return changes


def _after(streak: FailureStreak, outcome: Outcome, has_worked: bool) -> FailureStreak:
    claim, failure = outcome.claim, outcome.failure
    if claim.recheck and outcome.rechecked:
        # A redirect fails only if it leads to where the other pages failed, such as a challenge page.
        target = outcome.redirects_to
        if (failure and is_refusal(failure)) or (target and _path(target) == _path(streak.last_url)):
            return replace(streak, rechecks=streak.rechecks + 1) if streak.pages else streak
        return FailureStreak()
    if outcome.verdict not in (Verdict.DONE, Verdict.FAILED):
        return streak
    can_recheck = claim.needs_network and has_worked
    # Where robots.txt got no answer, each page fails with that error and no request of its own.
    if failure and (failure.kind in NO_ANSWER or (can_recheck and is_refusal(failure))):
        kinds = sorted({*streak.kinds, failure.kind})
        return FailureStreak(streak.pages + 1, kinds, failure.error, claim.request.url, streak.rechecks)
    return FailureStreak() if claim.needs_network else streak


def is_refusal(failure: Failure) -> bool:
    if failure.kind == "http_status":
        return failure.status not in (404, 410)
    return failure.kind in (*NO_ANSWER, "rejected")


def _path(url: str) -> str:
    return url.partition("?")[0]


def _has_worked(outcome: Outcome) -> bool:
    claim = outcome.claim
    is_page = claim.visit.role in (Role.PAGE, Role.SEED)
    return is_page and claim.needs_network and outcome.encoded_result is not None


def _encode_get(outcome: Outcome) -> str:
    """Not a form's answer, or a later page of a chain or an own session: those depend on their turn."""
    claim = outcome.claim
    visit, request = claim.visit, claim.request
    if visit.session and visit.role is Role.SEED and not (claim.session and claim.session.login.version):
        # It was sent without the session's cookies, so it can be sent again outside the session.
        visit, request = replace(visit, session=SHARED), visit.request
    if visit.request.method != "GET" or visit.session or (visit.chain and visit.chain.position > 1):
        return NO_GET
    return to_json([request.url, visit.role.value, encode_visit(replace(visit, request=request))])
