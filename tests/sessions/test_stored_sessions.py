"""The stored shapes of sessions, which later releases must read."""

import sqlite3
from contextlib import closing

import pytest

from collector.fetch.sessions import LoginState
from collector.model import Request
from collector.store.schema import MIGRATIONS, NEWLY_QUEUED, TURN_ENDED
from collector.store.sessions.codec import (
    LOGIN_LIFETIME,
    RunSessions,
    StoredSession,
    decode_session,
    encode_session,
    run_sessions_facts,
    run_sessions_from,
)

LOGIN = LoginState(3, "answer", Request("http://a.test/"), 1, 2, 4, "http://a.test/in", ("ab",))
TEXT = (
    '{"cookies":["c"],"login":{"version":3,"step":"answer","request":"[\\"http://a.test/\\",{}]","hops":1,'
    '"attempts":2,"count":4,"form_url":"http://a.test/in","renewed_for":["ab"]},"from_cache":true}'
)


def test_a_session_keeps_its_text():
    session = StoredSession(("c",), LOGIN, from_cache=True)
    assert (encode_session(session), decode_session(TEXT)) == (TEXT, session)


def test_a_run_without_sessions_stores_nothing_of_them():
    assert (run_sessions_facts(RunSessions()), run_sessions_from({})) == ({}, RunSessions())
    sessions = RunSessions(True, LOGIN, True, "No.")
    assert run_sessions_from(run_sessions_facts(sessions)) == sessions


def test_a_later_command_keeps_a_recent_login_only():
    sessions = RunSessions(login=LoginState(2, "done", renewed_for=("ab",)), accepted=True)
    sessions.reopen(idle=1)
    assert (sessions.awaits_login, sessions.login.renewed_for) == (False, ())
    sessions.reopen(idle=LOGIN_LIFETIME + 1)
    assert sessions.awaits_login


@pytest.mark.parametrize(("condition", "index"), [(NEWLY_QUEUED, "newly_queued"), (TURN_ENDED, "turn_ended")])
def test_a_commit_reads_only_the_sessions_that_changed(condition, index):
    with closing(sqlite3.connect(":memory:")) as database:
        for step in MIGRATIONS:
            database.executescript(step.format(blob="BLOB", id="INTEGER"))
        plan = database.execute(f"EXPLAIN QUERY PLAN SELECT id, session FROM requests WHERE {condition}")
        assert f"requests_{index}" in str(plan.fetchall())
