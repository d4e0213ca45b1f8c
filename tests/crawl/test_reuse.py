"""Changing a spider: `run --reuse`, the refusal to resume, and a replay over older records."""

import threading
from dataclasses import replace

import pytest
from catalogue import stop
from local_site import Reply, json_reply

from collector.spider.load import load_spider
from collector.store.runs.reuse import change_since
from collector.store.runs.run import Run, RunLayout, RunSettings

SHOP = """
seeds: SITE/
each: li
fields: {id: ""}
follow: {url: "/item/{{ id }}", page: item, merge: true}
pages: {item: {fields: {name: h1}}}
"""
MENDED = SHOP.replace("name: h1", "name: h1, note: p")
REUSE = ("run", "spider.yaml", "--reuse")


@pytest.fixture
def shop(project, site):
    site.pages["/"] = Reply("<li>1<li>2", headers={"Set-Cookie": "visit=7"})
    site.pages |= {"/item/1": "<h1>A</h1><p>x</p>", "/item/2": [Reply(status=404), "<h1>B</h1><p>y</p>"]}
    project.spider(SHOP)


def test_reuse_fetches_only_the_rest_and_survives_a_kill(project, site, shop, state):
    project.run("run", "spider.yaml", *state, exits=1)
    project.spider(MENDED)
    asked = threading.Event()
    site.pages["/item/2"].insert(0, lambda seen: asked.set() or Reply(delay=30))
    site.log.clear()
    process = project.start(*REUSE, *state)
    assert asked.wait(60)
    stop(process)
    assert "Resuming run 2" in project.run(*REUSE, *state).stderr
    assert project.records() == [{"id": "1", "name": "A", "note": "x"}, {"id": "2", "name": "B", "note": "y"}]
    assert site.paths == ["/item/2", "/item/2"]
    assert site.log[-1].headers["Cookie"] == "visit=7"
    site.log.clear()
    project.run("run", "spider.yaml", *state)
    assert sorted(site.paths) == ["/", "/item/1", "/item/2"]


def test_reuse_takes_nothing_from_a_run_before_the_last(project, site):
    site.pages["/"] = ["<h1>old</h1>", Reply(status=403), "<h1>new</h1>"]
    project.spider("seeds: SITE/\nfields: {name: h1}")
    assert "no earlier run" in project.run(*REUSE).stderr
    project.run(exits=1)
    project.run(*REUSE)
    assert project.records() == [{"name": "new"}]


def test_a_mend_that_was_wrong_costs_no_stored_page(project, site, shop):
    project.run(exits=1)
    project.run(*REUSE, "--set", "each=dd", exits=1)
    site.log.clear()
    project.run(*REUSE)
    assert site.paths == ["/item/2"]


def test_reuse_asks_from_the_same_time_and_hands_on_the_time_of_its_pages(project, site):
    site.pages["*"] = json_reply([{"id": 1}])
    project.spider('seeds: {url: SITE/, query: {since: "{{ run.previous }}"}}\nformat: json\neach: "@"')
    project.run()
    began = project.report["began"].replace(":", "%3A")
    project.run(*REUSE)
    assert (site.paths, project.report["warnings"]) == (["/"], [])
    project.run()
    assert site.paths == ["/", f"/?since={began}"]


def test_the_refusal_names_what_changed(project, shop):
    project.run("run", "spider.yaml", "--set", "limits.max_pages=2")
    project.spider(MENDED.replace("each: li", "each: ul li"))
    said = project.run("resume", "spider.yaml", exits=2).stderr
    assert "(each was changed, pages.item.fields.note was added)" in said
    assert "--reuse" in said
    assert "--restart" in said


def test_of_a_format_1_run_the_refusal_names_what_it_can(project):
    old = load_spider(project.spider(SHOP))
    run = Run(1, 0, None, RunSettings.of(old), old.fingerprint, "", replace(RunLayout.of(old), parts={}))
    assert change_since(run, old) is None
    assert "(the field note was added)" in change_since(run, load_spider(project.spider(MENDED)))
    assert "or a --var or --set" in change_since(run, load_spider(project.spider(SHOP + "locale: de")))


@pytest.mark.parametrize(("spider", "warns"), [(SHOP, False), (SHOP + "keep_runs: 9", False), (MENDED, True)])
def test_a_replay_tells_of_records_that_an_earlier_spider_made(project, shop, spider, warns):
    project.run(exits=1)
    project.spider(spider)
    said = project.run("replay", "spider.yaml").stderr
    assert ("earlier version of the spider" in said) == warns
    assert [warning["count"] for warning in project.report["warnings"]] == ([1] if warns else [])
