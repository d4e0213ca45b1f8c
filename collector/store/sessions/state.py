"""Sessions in the store. An own session's cookies go out with its claim, and are committed with its page."""

from collections.abc import Sequence
from dataclasses import replace

from collector.store.backends.database import Database
from collector.store.runs.run import Run
from collector.store.runs.table import load_run
from collector.store.schema import LEASED
from collector.store.sessions.codec import StoredSession, decode_session, encode_session
from collector.store.work import Claim, Outcome

SAVE = """INSERT INTO sessions (name, state) VALUES (?, ?)
          ON CONFLICT (name) DO UPDATE SET state = excluded.state"""


def attach_sessions(db: Database, claims: Sequence[Claim]) -> None:
    names = [claim.visit.session for claim in claims if claim.visit.session]
    found: dict[str, str] = dict(db.query_among("SELECT name, state FROM sessions WHERE name IN (?)", names))
    for claim in claims:
        if text := found.get(claim.visit.session):
            claim.session = decode_session(text)


def login_limit(db: Database, run: Run) -> tuple[Run, int | None]:
    """The run, and the most claims to give out if they are limited.

    While a login is awaited, the whole run has one request out at a time. So its workers send the password
    once between them, and no late answer to another request overwrites the new cookies.
    """
    if not run.sessions.awaits_login or run.settings.offline:
        return run, 0 if run.sessions.refusal else None
    run = load_run(db, run.number, lock=True)
    if run.sessions.refusal or db.value(f"SELECT 1 FROM requests WHERE state = {LEASED} LIMIT 1"):
        return run, 0
    return run, 1


def attach_login(run: Run, claims: Sequence[Claim], alone: bool) -> None:
    for claim in claims:
        claim.alone = alone
        if not claim.visit.session:
            claim.session = StoredSession(login=run.sessions.login)


def save_sessions(db: Database, run: Run, outcomes: Sequence[Outcome]) -> None:
    rows, shared = [], run.sessions
    for outcome in outcomes:
        name, session = outcome.claim.visit.session, outcome.session
        if name and outcome.claim.session is None and not outcome.claim.needs_network:
            session = StoredSession(from_cache=True)
        if session is None:
            continue
        login = session.login
        shared.refusal = shared.refusal or login.refusal
        if login.refusal:
            login = replace(login, step="start", attempts=0, refusal=None)  # for the next command
        shared.accepted = shared.accepted or outcome.logged_in
        if name:
            rows.append((name, session._replace(login=login)))
        elif login.version > shared.login.version:
            shared.login = login
    store_sessions(db, rows)


def store_sessions(db: Database, sessions: Sequence[tuple[str, StoredSession]]) -> None:
    db.execute_each(SAVE, [(name, encode_session(session)) for name, session in dict(sessions).items()])
