"""A format 1 state with rows in every table is exported, resumed and replayed, on both databases.

Commit 3c73763 wrote the dump, and it must never be made again. Run 1 found item a and is in the archive.
Run 2 found b. Run 3 listed c to f and was killed: the processor had failed on c and was working on f, d was
a 404, e had redirected, /news had no rows, and the search and the second list had not been answered.

The stored URLs have a fixed port, so the spider uses the test's site as its proxy.
"""

import json
import re
import shutil
import sqlite3
from base64 import b64decode
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from local_site import Reply

STORED = Path(__file__).parent / "format_1_full"
DUMP = (STORED / "state.sql").read_text()
SHOP = "http://127.0.0.1:8471"
POSTGRES_PREAMBLE = """
    CREATE SCHEMA collector_spider;
    SET search_path = collector_spider;
    CREATE TABLE format (version INTEGER NOT NULL);
    INSERT INTO format VALUES (1);
"""


def postgres_dump():
    """Format 1 differs between the databases only in two column types and in where its version is kept."""
    text = re.sub(r"(?m)^PRAGMA .*", "", DUMP)
    text = text.replace(" BLOB", " BYTEA").replace("id INTEGER PRIMARY KEY", "id BIGINT PRIMARY KEY")
    return POSTGRES_PREAMBLE + re.sub(r"X'([0-9A-F]*)'", r"'\\x\1'", text)


def listing(skus):
    return "".join(f'<li><b>{sku}</b><a href="/shop/item/{sku}">more</a></li>' for sku in skus)


@pytest.fixture(params=["sqlite", "postgresql"])
def command(request, project, site):
    """Runs a command on the stored state."""
    for name in ("spider.yaml", "echo.py"):
        shutil.copy(STORED / name, project.folder)
    if request.param == "sqlite":
        state = []
        (project.folder / "runs/spider").mkdir(parents=True)
        with closing(sqlite3.connect(project.folder / "runs/spider/state.db")) as db:
            db.executescript(DUMP)
    else:
        state = ["--state", request.getfixturevalue("postgres_url")]
        with psycopg.connect(state[1], autocommit=True) as db:
            db.execute(postgres_dump())
    pages = {
        "/shop/list?offset=50": listing("g"),
        "/shop/list?offset=100": listing(
            "cdef"
        ),  # repeats the first list, which the stored chain must notice
        "/shop/item/d": "<h1>D</h1>",
        "/shop/moved/e": "<h1>E</h1>",
        "/shop/item/g": "<h1>G</h1>",
        "/search": "<p><b>new search</b></p>",
        "/news": "<p><b>new news</b></p>",
        "/robots.txt": Reply(status=404),
    }
    site.pages |= {SHOP + path: page for path, page in pages.items()}

    def run(name, *arguments, exits=0):
        site.log.clear()
        env = {"SHOP_PROXY": site.url, "SHOP_TOKEN": "second-token-value"}
        return project.run(name, "spider.yaml", *state, *arguments, env=env, exits=exits)

    return run


def requests_to(site):
    return {seen.path.removeprefix(SHOP): seen for seen in site.log if seen.path != f"{SHOP}/robots.txt"}


def titles(records):
    return [(record["sku"], record["title"]) for record in records]


def echoes(project):
    return {record["sku"]: record for record in project.records("out.echoes.json")}


def test_every_table_has_rows():
    assert set(re.findall(r'INSERT INTO "(\w+)"', DUMP)) == set(re.findall(r"CREATE TABLE (\w+)", DUMP))


def test_an_earlier_run_is_exported_with_the_archive(command, project):
    command("export", "--run", "2", "-o", "second.json")
    assert project.json("second.json") == [
        {"sku": "a", "title": "A", "source_url": f"{SHOP}/shop/item/a"},
        {"sku": "b", "title": "B", "source_url": f"{SHOP}/shop/item/b"},
    ]
    assert project.records("second.notes.json") == [{"text": "old news"}, {"text": "old search"}]


def test_the_killed_run_is_resumed(command, project, site):
    streamed = command("resume", "--allow-programs", exits=1).stdout

    sent = requests_to(site)
    assert {path: seen.headers["Cookie"] for path, seen in sent.items()} == {
        "/search": None,  # one stored cookie is for /shop, and the other is for https
        "/shop/moved/e": "basket=seven",
        "/shop/list?offset=50": "basket=seven",
        "/shop/list?offset=100": "basket=seven",
        "/shop/item/g": "basket=seven",
    }
    search = sent["/search"]
    assert (search.method, search.body) == ("POST", b"q=fern")
    assert (search.headers["X-Shop"], search.headers["X-Token"]) == ("north", "second-token-value")

    expected = [("a", "A"), ("b", "B"), ("c", "C"), ("e", "E"), ("f", "F"), ("g", "G")]
    assert titles(project.records("out.json")) == expected
    # c and f lie before the stream's cursor.
    assert sorted(titles(map(json.loads, streamed.splitlines()))) == [("e", "E"), ("g", "G")]

    call = echoes(project)["f"]
    assert (b64decode(call["body"]), call["header"]["X-Shelf"]) == (b"<h1>F</h1>", "top")
    assert call["meta"] == {
        "config": None,
        "duration": pytest.approx(1.5, abs=0.2),
        "error": None,
        "method": "GET",
        "status": 200,
        "url": f"{SHOP}/shop/item/f",
    }

    failures = project.json("runs/spider/failures.json")
    assert [(each["url"], each["kind"], each["status"], each["carried"]) for each in failures] == [
        (f"{SHOP}/shop/item/c", "processor", 200, {"sku": "c"}),
        (f"{SHOP}/shop/item/d", "http_status", 404, {"sku": "d"}),
    ]
    assert failures[1]["error"] == "The server answered 404 Not Found."
    assert (project.report["run"], project.report["began"][:10]) == (3, "2024-01-01")


@pytest.mark.parametrize("command", ["postgresql"], indirect=True)
def test_a_worker_leaves_the_upgrade_to_the_leader(command):
    assert "`collector resume` first" in command("worker", "--allow-programs", "--wait", "0", exits=2).stderr


def test_its_failures_and_empty_pages_are_replayed(command, project, site):
    command("resume", "--allow-programs", exits=1)
    command("replay", "--allow-programs", "--empty")
    assert set(requests_to(site)) == {"/shop/item/d", "/news"}
    assert titles(project.records("out.json")) == [(sku, sku.upper()) for sku in "abcdefg"]
    assert {"text": "new news"} in project.records("out.notes.json")
    assert b64decode(echoes(project)["c"]["body"]) == b"<h1>C</h1>"


def test_its_responses_are_read_offline(command, project, site):
    command("run", "--restart", "--offline", "--allow-programs", exits=1)
    assert (project.report["run"], site.log) == (4, [])
    call = echoes(project)["f"]
    assert (b64decode(call["body"]), call["header"]["X-Shelf"]) == (b"<h1>F</h1>", "top")
