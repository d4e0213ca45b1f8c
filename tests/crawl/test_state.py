"""State that must not be touched is refused, and state that may be is kept."""

import json
import shutil
import sqlite3
import stat
import threading
from contextlib import closing
from pathlib import Path

import pytest
from catalogue import SPIDER, stock, stop, wait_until

import collector

ONE_PAGE = "seeds: SITE/\nfields: {title: h1}\n"


@pytest.fixture
def held_crawl(project, site):
    """A run that is waiting for its second list."""
    release = threading.Event()
    stock(site, 2, per_list=2)
    second = site.pages["/list/1"]
    site.pages["/list/1"] = lambda seen: release.wait(60) and second
    project.spider(SPIDER)
    crawl = project.start()
    wait_until(lambda: len(site.paths) == 4, crawl)
    wait_until(lambda: status(project)["stats"]["records"] == 2, crawl)
    yield crawl, release
    release.set()
    if crawl.returncode is None:
        stop(crawl)


def status(project):
    return json.loads(project.run("status", "spider.yaml", "--json").stdout)


def test_a_run_that_is_going_can_be_read_but_not_joined(project, held_crawl):
    assert "Another process" in project.run(exits=3).stderr
    assert (status(project)["status"], project.report["status"]) == ("running", "running")
    assert "incomplete (running)" in project.run("export", "spider.yaml", "-o", "so-far.json").stderr
    assert len(project.json("so-far.json")) == 2
    stop(held_crawl[0])
    assert (status(project)["status"], status(project)["ok"]) == ("interrupted", False)


def test_a_changed_spider_is_refused_until_restart(project, held_crawl):
    stop(held_crawl[0])
    held_crawl[1].set()
    project.spider(SPIDER.replace("title:", "name:"))
    assert "--restart" in project.run(exits=2).stderr
    project.run("run", "spider.yaml", "--restart")
    assert (project.report["run"], project.records()[0]) == (2, {"name": "Item 0"})
    assert "run 1 is incomplete" in project.run("diff", "spider.yaml").stderr


def test_settings_may_change_during_a_run(project, held_crawl):
    stop(held_crawl[0])
    held_crawl[1].set()
    project.spider(f"# A comment\n{SPIDER}outputs: out.json\nexpect: {{min_records: 4}}\nhttp: {{rate: 0}}")
    project.run()
    assert (project.report["run"], len(project.records("out.json"))) == (1, 4)


def test_a_changed_seed_file_is_refused(project, site):
    site.pages["*"] = "<h1>x</h1>"
    seeds = project.folder / "urls.txt"
    seeds.write_text(f"{site.url}/1\n{site.url}/2\n")
    project.spider("seeds: {urls_from: urls.txt}\nfields: {title: h1}\nlimits: {max_pages: 1}")
    project.run()
    seeds.write_text(f"{site.url}/3\n")
    assert "a seed file has changed" in project.run("resume", "spider.yaml", exits=2).stderr


def test_another_spiders_state_is_refused_but_a_project_can_move(project, site, tmp_path_factory):
    site.pages["/"] = "<h1>x</h1>"
    project.spider(ONE_PAGE)
    project.spider(ONE_PAGE, name="other.yaml")
    project.run()
    assert "another spider file" in project.run("run", "other.yaml", "--dir", "runs/spider", exits=2).stderr
    project.folder = shutil.copytree(project.folder, tmp_path_factory.mktemp("moved") / "project")
    project.run()
    assert project.report["run"] == 2


def overwrite(path):
    path.write_text("not a database at all")


def cut(path):
    path.write_bytes(path.read_bytes()[:10_000])


def renumber(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")


def swap(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE mine (x)")


@pytest.mark.parametrize(
    ("harm", "words"),
    [(overwrite, "damaged"), (cut, "damaged"), (swap, "other database"), (renumber, "newer")],
)
def test_unusable_state_is_refused_and_left_alone(project, site, harm, words):
    site.pages["/"] = "<h1>x</h1>"
    project.spider(ONE_PAGE)
    project.run()
    state = project.folder / "runs/spider/state.db"
    harm(state)
    before = state.read_bytes()
    assert words in project.run("run", "spider.yaml", "--restart", exits=3).stderr
    assert state.read_bytes() == before
    assert project.records() == [{"title": "x"}]


def test_the_run_directory_is_private(project, site):
    site.pages["/"] = "<h1>x</h1>"
    project.spider(ONE_PAGE)
    project.run()
    assert stat.S_IMODE((project.folder / "runs/spider").stat().st_mode) == 0o700


def test_a_run_is_unfinished_until_its_outputs_are_written(project, site):
    site.pages["/"] = "<h1>x</h1>"
    project.spider(ONE_PAGE + "outputs: [out.db, out.json]")
    overwrite(project.folder / "out.db")
    assert "out.db" in project.run(exits=3).stderr
    assert (project.report["ok"], project.records("out.json")) == (False, [{"title": "x"}])
    (project.folder / "out.db").unlink()
    project.run()
    assert (project.report["run"], site.paths) == (1, ["/"])


def restore(project, folder):
    """A dump must never be made again: it stands for what earlier releases left on disk."""
    stored = Path(__file__).parent / folder
    shutil.copy(stored / "spider.yaml", project.folder)
    (project.folder / "runs/spider").mkdir(parents=True)
    with closing(sqlite3.connect(project.folder / "runs/spider/state.db")) as db:
        db.executescript((stored / "state.sql").read_text())


def test_state_of_format_2_opens_with_its_withheld_run_and_watermark(project):
    restore(project, "format_2")
    status = json.loads(project.run("status", "spider.yaml", "--json").stdout)
    assert (status["withheld"], status["baseline"]) == (True, {"run": 1, "records": 2})
    project.run("export", "spider.yaml", "--run", "1", "-o", "first.json")
    first = [
        {"ref": 1, "title": "One", "file": "files/1-a5ef46580b.txt"},
        {"ref": 2, "title": "Two", "file": None},
    ]
    assert project.records("first.json") == first
    project.run("publish", "spider.yaml")
    assert project.records("out.json") == [*first, {"ref": 3, "title": None, "file": None}]
    with closing(sqlite3.connect(project.folder / "runs/spider/state.db")) as db:
        assert db.execute("SELECT value FROM watermarks").fetchall() == [("3",)]


def test_state_of_format_1_opens_and_resumes(project):
    restore(project, "format_1")
    project.run("export", "spider.yaml", "--run", "1", "-o", "first.json")
    project.run("resume", "spider.yaml", "--offline", exits=1)
    expected = [{"ref": "1", "title": "One"}, {"ref": "2", "title": None}, {"ref": "3", "title": "Three"}]
    assert project.records("first.json") == project.records() == expected
    assert [failure["carried"] for failure in project.json("runs/spider/failures.json")] == [{"ref": "4"}]


def test_a_mistake_in_the_seeds_of_a_new_run_leaves_the_last_one_able_to_go_on(project, site):
    site.pages |= {"/1": "<h1>1</h1>", "/2": "<h1>2</h1>"}
    (project.folder / "rows.csv").write_text("id\n1\n2\n")
    spider = 'seeds: {rows_from: rows.csv, url: "SITE/{{ row.id }}"}\nfields: {title: h1}'
    project.spider(spider)
    project.run("run", "spider.yaml", "--set", "limits.max_pages=1")
    project.spider(spider.replace("row.id", "row.typo"))
    project.run(exits=2)
    assert project.report["status"] == "limited"
    project.spider(spider)
    project.run("resume", "spider.yaml")
    assert (project.records(), site.paths) == ([{"title": "1"}, {"title": "2"}], ["/1", "/2"])


def test_status_tells_which_output_failed(project, site):
    site.pages["/"] = "<h1>x</h1>"
    project.spider(ONE_PAGE)
    (project.folder / "taken").touch()
    assert "an output failed" in project.run("run", "spider.yaml", "-o", "taken/x.csv", exits=3).stderr
    assert "taken/x.csv: a file stands where" in project.run("status", "spider.yaml").stdout
    project.run()
    assert status(project)["error"] is None


def test_an_sqlite_that_is_too_old_is_named(project, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.22.0")
    with pytest.raises(collector.StateError, match=r"SQLite 3\.22\.0.*needs 3\.33"):
        collector.run(collector.load(project.spider(ONE_PAGE)), directory=project.folder / "state")
    assert not (project.folder / "state/state.db").exists()
