"""Stored responses, and robots.txt files. Both outlive the run that fetched them."""

from collections.abc import Sequence
from dataclasses import replace

from collector.model import Request, RobotsFile, Visit
from collector.store.backends.database import Database, Row
from collector.store.codec import decode_robots, encode_robots
from collector.store.results.large import save_body
from collector.store.runs.run import Run
from collector.store.work import Claim, Outcome, StoredResponse
from collector.urls import digest, identity, identity_in_chain

ROBOTS_LIFETIME = 24 * 3600
SAVE = """INSERT INTO responses (key, run, replay, good, status, fetched_at, packed, empty, in_parts)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (key) DO UPDATE SET run = excluded.run, replay = excluded.replay, good = excluded.good,
        status = excluded.status, fetched_at = excluded.fetched_at, packed = excluded.packed,
        empty = excluded.empty, in_parts = excluded.in_parts, withheld = 0
"""
REUSED = -1  # in place of a replay's number: the run read this response, but did not fetch it
SAVE_UNLESS_GOOD = SAVE + "WHERE responses.good = 0"
MARK_REUSED = f"UPDATE responses SET run = ?, replay = {REUSED}, empty = ? WHERE key = ? AND run < ?"


def cache_key(visit: Visit, request: Request) -> bytes:
    """Where a form redirects to may depend on what was sent, so that is part of the key."""
    if visit.browser:
        return digest(visit.browser, cache_key(replace(visit, browser=""), request).hex())
    if visit.session:
        return digest(visit.session, cache_key(replace(visit, session=""), request).hex())
    if request is visit.request or visit.request.method == "GET":
        return identity_in_chain(request, visit.chain)
    return digest(identity_in_chain(visit.request, visit.chain).hex(), identity(request).hex())


def attach_responses(db: Database, run: Run, claims: Sequence[Claim]) -> None:
    rows = db.query_among(
        """SELECT key, run, replay, good, status, fetched_at, packed, empty, withheld, in_parts
           FROM responses WHERE key IN (?)""",
        [claim.cache_key for claim in claims],
    )
    found = {key: rest for key, *rest in rows}
    for claim in claims if found else ():
        if row := found.get(claim.cache_key):
            number, replay, good, status, fetched_at, packed, empty, withheld, in_parts = row
            from_this_run = number == run.number and replay == run.replay.count
            # An own session that lacks any page begins again, so its redirects need not be asked for.
            usable = bool(good) or (bool(claim.visit.session) and 300 <= status < 400)
            reusable = usable and run.reuses_from is not None and number >= run.reuses_from
            claim.stored = StoredResponse(
                bool(good),
                status,
                fetched_at,
                packed,
                from_this_run,
                bool(empty),
                bool(withheld),
                reusable,
                bool(in_parts),
            )


def save_responses(db: Database, run: Run, outcomes: Sequence[Outcome]) -> None:
    always: dict[bytes, Row] = {}
    unless_good: dict[bytes, Row] = {}
    reused: dict[bytes, Row] = {}
    for outcome in outcomes:
        claim, response = outcome.claim, outcome.response
        if response:
            answer = (int(response.good), response.status, response.fetched_at, response.packed)
            row = (
                claim.cache_key,
                run.number,
                run.replay.count,
                *answer,
                int(response.empty),
                int(response.in_parts),
            )
            if response.file and not (outcome.keeps_good_response and _has_good(db, claim.cache_key)):
                save_body(db, claim.cache_key, response.file)
            (unless_good if outcome.keeps_good_response else always)[claim.cache_key] = row
        elif claim.stored and not claim.needs_network:
            key = claim.cache_key
            reused.setdefault(key, (run.number, int(outcome.reused_empty), key, run.number))
    for sql, rows in ((SAVE, always), (SAVE_UNLESS_GOOD, unless_good), (MARK_REUSED, reused)):
        if rows:
            db.execute_each(sql, [rows[key] for key in sorted(rows)])


def _has_good(db: Database, key: bytes) -> bool:
    return bool(db.value("SELECT good FROM responses WHERE key = ?", key))


def mark_withheld(db: Database, run: Run) -> None:
    """Record on the responses that a run fetched whether it is withheld."""
    db.query(
        f"UPDATE responses SET withheld = ? WHERE run = ? AND replay <> {REUSED} AND withheld <> ?",
        *(int(run.withheld), run.number, int(run.withheld)),
    )


def load_robots(db: Database, run: Run, origins: Sequence[str], now: float) -> dict[str, RobotsFile]:
    """A run asks for each file again, and again after a day, unless it is offline."""
    files = {}
    for origin, number, failed, text in db.query_among(
        "SELECT origin, run, failed, file FROM robots WHERE origin IN (?)", origins
    ):
        file = decode_robots(text)
        if failed and not run.settings.offline:
            file = replace(file, text=None)
        if run.settings.offline or (number == run.number and not is_stale(file, now)):
            files[origin] = file
    return files


def expire_robots(db: Database, run: Run, only_failed: bool = False) -> None:
    """Have the run ask for the files again. Offline they still hold."""
    db.query("UPDATE robots SET run = run - 1 WHERE run = ? AND failed >= ?", run.number, int(only_failed))


def is_stale(file: RobotsFile, now: float) -> bool:
    return not file.pending and now - file.fetched_at > ROBOTS_LIFETIME


def save_robots(db: Database, run: Run, origin: str, file: RobotsFile, now: float) -> None:
    rules = file.text
    if rules is None and (earlier := db.value("SELECT file FROM robots WHERE origin = ?", origin)):
        rules = decode_robots(earlier).text  # offline runs still need the last rules after an outage
    db.query(
        """INSERT INTO robots (origin, run, failed, file) VALUES (?, ?, ?, ?) ON CONFLICT (origin)
           DO UPDATE SET run = excluded.run, failed = excluded.failed, file = excluded.file""",
        *(origin, run.number, int(file.text is None)),
        encode_robots(replace(file, text=rules, fetched_at=now)),
    )
