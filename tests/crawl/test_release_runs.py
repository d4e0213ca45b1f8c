"""A run that was stored in format 1, as a baseline, as a changed spider's, and as space to give back."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

STORED = Path(__file__).parent / "format_1"
SHOP = "http://127.0.0.1:8471"


@pytest.fixture
def stored(project):
    """Run 1 completed with 3 records, and run 2 is limited."""
    shutil.copy(STORED / "spider.yaml", project.folder)
    path = project.folder / "runs/spider/state.db"
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as db:
        db.executescript((STORED / "state.sql").read_text())
    return path


def run(project, site, *arguments, exits=0):
    """The stored URLs have a fixed port, so the test's site is the proxy."""
    return project.run("run", "spider.yaml", "--set", f"http.proxy={site.url}", *arguments, exits=exits)


def test_it_is_the_baseline_of_an_unchanged_spider_only(project, site, stored):
    site.pages[f"{SHOP}/list.html"] = "<li><b>1</b>"
    (project.folder / "out.json").write_text("[]")
    run(project, site, "--set", "expect.min_records=3", "-o", "out.json", exits=1)
    assert (project.report["baseline"], project.report["withheld"]) == ({"run": 1, "records": 3}, True)
    assert project.json("out.json") == []
    changes = json.loads(project.run("diff", "spider.yaml", "--from", "1", "--json").stdout)
    assert len(changes["removed"]) == 3
    run(project, site, "--set", "fields.ref=i")
    assert project.report["baseline"] is None


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("fields.name=i", "the field name was added"),
        ("pages.item.key=title", "the key of records was added"),
        ("each=tr", "did not record its parts"),
    ],
)
def test_a_changed_spider_is_refused_with_all_that_is_known(project, stored, setting, words):
    said = project.run("resume", "spider.yaml", "--set", setting, exits=2).stderr
    assert words in said
    assert "--reuse" in said


def test_its_file_is_compacted_once_it_is_pruned(project, site, stored):
    with closing(sqlite3.connect(stored)) as db, db:
        padding = json.dumps(os.urandom(1_000_000).hex())
        db.execute(
            "UPDATE runs SET report = json_set(report, '$.error', json(?)) WHERE number = 2", [padding]
        )
    assert stored.stat().st_size > 2_000_000
    site.pages[f"{SHOP}/list.html"] = "<li><b>1</b>"
    run(project, site, "--set", "keep_runs=1")
    assert stored.stat().st_size < 300_000
    assert project.records() == [{"ref": "1", "title": None}]
