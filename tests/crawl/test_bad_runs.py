"""Baselines, shrinking, withheld runs and owed outputs, through the real command."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from local_site import Reply

from collector.results.baseline.shrink import DatasetSize, drops
from collector.spider.load import load_spider
from collector.store.opening import open_store
from collector.store.runs.table import load_run, save_run

LIST = "seeds: [SITE/]\neach: li\nkey: n\nfields: {n: b, price: i}\n"
CHALLENGE = "<p>Are you human?</p>"


def items(count, price="5"):
    return "".join(f"<li><b>{n}</b><i>{price}</i></li>" for n in range(count))


def test_a_shrunken_run_warns_and_its_baseline_outlives_keep_runs(project, site):
    project.spider(LIST + "keep_runs: 1")
    site.pages["/"] = [items(10), items(4)]
    project.run()
    project.run()
    assert "4 records, down from 10" in project.run().stderr
    assert (project.report["shrank"], project.report["baseline"]) == (True, {"run": 1, "records": 10})
    project.run("export", "spider.yaml", "--run", "1", "-o", "old.json")
    assert len(project.json("old.json")) == 10


def test_a_withheld_run_touches_no_output_until_it_is_published(project, site, state):
    project.spider(LIST + "outputs: [out.json, out.db]")
    site.pages["/"] = [items(10), items(10, price="")]

    def prices():
        with closing(sqlite3.connect(project.folder / "out.db")) as db:
            stored = {price for (price,) in db.execute("SELECT price FROM records")}
        return stored | {record["price"] for record in project.json("out.json")}

    project.run("run", "spider.yaml", *state)
    project.run("run", "spider.yaml", "--set", "expect.max_drop=0.2", *state, exits=1)
    project.run("resume", "spider.yaml", *state, exits=1)
    assert (project.report["withheld"], prices()) == (True, {"5"})
    project.run("resume", "spider.yaml", "-o", "new.json", *state, exits=1)
    assert len(project.json("new.json")) == 10
    project.run("publish", "spider.yaml", *state)
    assert "5" not in prices()
    project.run("run", "spider.yaml", *state)
    assert (project.report["baseline"]["run"], project.report["shrank"]) == (2, False)


def test_other_vars_a_dropped_field_and_a_limit_are_no_shrinking(project, site):
    spider = 'vars: {q: a}\nseeds: ["SITE/{{ vars.q }}"]\neach: li\npagination: {next: a}\n'
    site.pages |= {"/a": items(2) + "<a href=/more>.</a>", "/more": items(10), "/b": items(1)}
    project.spider(spider + "fields: {n: b, price: i}\nexpect: {max_drop: 0.1}")
    project.run()
    project.run("run", "spider.yaml", "--var", "q=b")
    assert project.report["baseline"] is None
    project.spider(spider + "fields: {n: b}\nexpect: {max_drop: 0.1}")
    project.run("run", "spider.yaml", "--set", "limits.max_pages=1")
    assert (project.report["baseline"]["run"], project.report["shrank"]) == (1, False)


def test_an_expectation_that_was_never_met_withholds_nothing(project, site):
    project.spider(LIST + "expect: {min_records: 50}")
    site.pages["/"] = [items(6), items(7)]
    project.run(exits=1)
    project.run(exits=1)
    assert len(project.records()) == 7


@pytest.mark.parametrize(
    ("before", "now", "max_drop", "partial", "shrank"),
    [
        ((10, 1), (5, 1), None, False, False),
        ((10, 1), (4, 1), None, False, True),
        ((4, 1), (0, 0), None, False, False),
        ((10, 1), (3, 1), 0.7, False, False),
        ((10, 1), (7, 1), 0.2, False, True),
        ((200, 0.01), (200, 0), None, False, False),  # two items were on sale
        ((10, 0.3), (10, 0), None, False, True),
        ((20, 0.8), (3, 0), None, True, True),
        ((200, 0.1), (200, 0), None, False, True),
        ((200, 0.6), (1, 0), None, True, False),  # the one new record lacks an optional field
        ((200, 1), (1, 0), None, True, True),
        ((200, 1), (0, 0), None, True, False),
    ],
)
def test_what_counts_as_a_drop(before, now, max_drop, partial, shrank):
    sizes = [{"records": DatasetSize(count, {"f": share})} for count, share in (before, now)]
    assert bool(list(drops(*sizes, max_drop, partial))) == shrank


def test_revisit_asks_again_only_for_pages_that_gave_nothing_or_were_withheld(project, site):
    project.spider("""
        seeds: [SITE/a, SITE/b, SITE/c]
        revisit: never
        fields: {t: h1}
        where: "{{ not (t == 'unwanted') }}"
    """)
    site.pages |= {"/a": "<h1>A</h1>", "/b": [CHALLENGE, "<h1>B</h1>"], "/c": "<h1>unwanted</h1>"}
    project.run()
    project.run()
    assert sorted(site.paths) == ["/a", "/b", "/b", "/c"]

    site.pages["/b"] = ["<h1>unwanted</h1>", "<h1>B</h1>"]
    project.run("run", "spider.yaml", "--set", "revisit=0.001", "--set", "expect.min_records=2", exits=1)
    project.run()
    assert project.records() == [{"t": "A"}, {"t": "B"}]


def test_an_owed_output_holds_up_new_runs_for_an_hour_and_is_written_in_order(
    project, site, other_site, state
):
    streamer = f"{{adapter: streamer, url: '{other_site.url}/'}}"
    project.spider(LIST + f"keep_runs: 1\noutputs: [out.json, {streamer}]")
    site.pages["/"] = [items(1, "old"), items(1, "new")]
    other_site.pages["/"] = Reply(status=400)
    run = ("run", "spider.yaml", *state)
    project.run(*run, exits=3)
    project.run(*run, exits=3)
    assert site.paths == ["/"]
    spider = load_spider(project.folder / "spider.yaml")
    with open_store(spider, project.folder / "runs/spider", state[1] if state else None) as store:
        store.db.write(lambda: save_run(store.db, replace(load_run(store.db, 1), ended=1000)))
    assert "Run 1 still owes" in project.run(*run, exits=3).stderr
    assert project.records("out.json") == [{"n": "0", "price": "new"}]

    other_site.pages["/"] = Reply()
    other_site.log.clear()
    project.run(*run)
    assert [json.loads(seen.body)["data"][0]["price"] for seen in other_site.log] == ["old", "new"]
    assert project.records("out.json") == [{"n": "0", "price": "new"}]
