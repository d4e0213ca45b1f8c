"""URLs, roles and lost connections."""

from contextlib import closing
from threading import Timer

import pytest
from catalogue import SPIDER, stock
from postgres_server import PASSWORD

from collector.errors import StateError, UsageError

psycopg = pytest.importorskip("psycopg")

from collector.store.backends.postgres import PostgresDatabase, parse_url  # noqa: E402


@pytest.mark.parametrize(
    "rest",
    ["u:se@cret@h/d", "u:se/cret@h/d", "u:se@x:cret@h/d", "u:cret/d", "u:%cret@h/d", "h/d?pasword=cret"],
)
def test_a_url_that_spills_its_password_is_refused_unquoted(rest):
    with pytest.raises(UsageError, match="percent-encoded") as refusal:
        parse_url(f"postgresql://{rest}")
    assert "cret" not in str(refusal.value)


def test_a_wrong_password_is_not_shown(project, postgres_url):
    project.spider(SPIDER)
    wrong = postgres_url.replace(PASSWORD, "not-the-password")
    said = project.run("run", "spider.yaml", "--state", wrong, exits=3).stderr
    assert "authentication failed" in said
    assert "not-the-password" not in said


def test_a_plain_role_needs_only_its_schema(project, site, team):
    expected = stock(site, 1)
    team.spider(SPIDER)
    with psycopg.connect(team.url, autocommit=True) as admin:
        admin.execute("CREATE ROLE plain LOGIN PASSWORD 'from-the-environment'")
        team.url = team.url.replace(f"collector:{PASSWORD}", "plain")
        team.env["PGPASSWORD"] = "from-the-environment"
        assert "permission denied" in team.run("run", exits=3).stderr
        admin.execute("CREATE SCHEMA collector_spider AUTHORIZATION plain")
    team.ends(*team.assemble("one"))
    assert project.records("out.json") == expected


def test_each_spider_has_its_own_leader(postgres_url):
    first, rival, other = (PostgresDatabase(postgres_url, name, 1) for name in ("a", "a", "b"))
    with closing(first), closing(rival), closing(other):
        assert [db.try_lock() for db in (first, rival, other)] == [True, False, True]


def test_a_leader_is_not_locked_out_by_its_own_lost_connection(postgres_url):
    with closing(PostgresDatabase(postgres_url, "a", 1)) as db, closing(db.connection):
        assert db.try_lock()
        db.connected = False  # as after a cut that the server has not noticed
        assert db.is_locked()


def test_a_session_that_ends_in_a_batch_is_an_outage(postgres_url, monkeypatch):
    db, admin = (PostgresDatabase(postgres_url, name, 1) for name in ("a", "b"))
    monkeypatch.setattr(db.stop_waiting, "wait", lambda seconds: False)

    def batches():
        db.query_each("SELECT ?", [(1,), (2,)])
        return db.query_each("SELECT ?", [(1,), (2,)])

    with closing(db), closing(admin):
        for step in range(60):  # only some moments leave the connection looking open
            session = db.session
            ending = Timer(step / 10_000, admin.query, ["SELECT pg_terminate_backend(?)", session[0]])
            ending.start()
            while db.session == session:
                assert db.write(batches) == [[(1,)], [(2,)]]
            ending.join()


def test_an_error_in_a_batch_is_no_outage(postgres_url):
    with closing(PostgresDatabase(postgres_url, "a", 1)) as db:
        with pytest.raises(StateError, match="division by zero"):
            db.write(lambda: db.query_each("SELECT 1 / ?", [(1,), (0,), *[(1,)] * 500]))
        assert db.is_open


def test_a_leader_that_was_replaced_does_nothing_more(postgres_url):
    old, new = (PostgresDatabase(postgres_url, "a", 1) for _ in range(2))
    with closing(old), closing(new):
        assert old.try_lock()
        new.query("SELECT pg_terminate_backend(?, 60000)", old.connection.info.backend_pid)
        assert new.try_lock()
        for _ in range(2):
            with pytest.raises(StateError, match="took over"):
                old.read(old.now)
