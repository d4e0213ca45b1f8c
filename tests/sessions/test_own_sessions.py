"""`session: own`, through the real command."""

import sqlite3
from contextlib import closing

import pytest
from local_site import Reply
from members import ENV, HITS, LOGIN, SEARCHES, TOKEN_LOGIN, Members


@pytest.mark.parametrize("login", ["", LOGIN, TOKEN_LOGIN], ids=["open", "form", "token"])
def test_searches_do_not_mix_and_their_cookies_are_dropped(project, site, login):
    Members(site, private=bool(login))
    project.spider(SEARCHES + login)
    project.run(env=ENV)
    assert (project.records(), project.report["warnings"]) == (HITS, [])
    assert site.paths.count("/session") + site.paths.count("/token") == (4 if login else 0)
    with closing(sqlite3.connect(next((project.folder / "runs/spider").glob("state*")))) as database:
        assert database.execute("SELECT * FROM sessions").fetchall() == []


def test_the_cache_and_samples_keep_sessions_apart_when_seeds_move(project, site):
    Members(site, private=False)
    project.spider(SEARCHES)
    project.run()
    project.run("test", "spider.yaml", "--record")
    results = [sample["results"]["records"] for sample in project.json("spider.samples.json")["samples"]]
    hits = [record for records in results for record in records]
    assert len(hits) == 3
    assert all(hit in HITS for hit in hits)
    project.spider(SEARCHES.replace("ash, elm", "elm, ash"))
    project.run("run", "spider.yaml", "--offline")
    assert project.records() == HITS[3:6] + HITS[:3] + HITS[6:]


def test_a_session_goes_through_a_site_as_a_person_does(project, site):
    site.pages |= {
        "*": "<h1>.</h1>",
        "/": "<a href=/a>.</a><a href=/b>.</a><link href=/2>",
        "/a": "<a href=/a1>.</a>",
    }
    project.spider(
        "seeds: {url: SITE/, session: own}\nfollow: {links: a}\npagination: {next: link::attr(href)}\n"
    )
    project.run()
    assert site.paths == ["/", "/a", "/a1", "/b", "/2"]


def test_kills_mix_and_lose_nothing(project, site, state):
    members = Members(site)
    project.spider(SEARCHES + LOGIN)
    for count in (2, 6, 13, 21, 29):
        members.before = lambda seen, count=count: process.kill() if len(site.paths) >= count else None
        with project.start("run", "spider.yaml", *state, env=ENV) as process:
            process.communicate(timeout=120)
        assert process.returncode != 0
    members.before = lambda seen: None
    project.run("run", "spider.yaml", *state, env=ENV)
    assert project.records() == HITS


@pytest.mark.parametrize("command", [("replay",), ("run", "--reuse")], ids=" ".join)
def test_a_failed_page_is_reached_again_from_its_seed(project, site, command, state):
    members = Members(site, private=False)

    def break_elm(seen):
        if seen.path == "/results?p=2" and members.searches[seen.headers["Cookie"][4:]] == "elm":
            return Reply(status=403)
        return None

    members.before = break_elm
    project.spider(SEARCHES)
    project.run("run", "spider.yaml", *state, exits=1)
    Members(site, private=False).numbers = iter(range(100, 200))  # it has forgotten every search
    site.log.clear()
    project.run(*command, "spider.yaml", *state)
    assert site.paths == ["/search", "/find", "/results", "/results?p=2", "/results?p=3"]
    assert project.records() == HITS


@pytest.mark.parametrize(("session", "warned"), [("", True), (", session: shared", False)])
def test_searches_in_one_session_are_warned_of(project, site, session, warned):
    Members(site, private=False)
    project.spider(SEARCHES.replace(", session: own", session))
    assert ("session: own" in project.run().stderr) == warned
