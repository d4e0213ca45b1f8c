"""Watermarks, --full, and what the history of an incremental spider holds."""

import os
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from local_site import json_reply

from collector.results.baseline.watermark import greatest, less_lookback

API = """
seeds: {url: SITE/api, query: {since: "{{ run.watermark }}"}}
vars: {tenant: a}
format: json
each: "@"
key: id
incremental: {watermark: id}
"""
NOW = datetime(2025, 6, 1, tzinfo=UTC).timestamp()


def rows(ids, **fields):
    return json_reply([{"id": id, "v": "first", **fields} for id in ids])


@pytest.mark.parametrize(
    ("mark", "earlier"),
    [
        ("2025-01-02T10:00:00Z", "2025-01-02T09:50:00Z"),
        ("2025-01-02 00:05:00.250+05:30", "2025-01-01 23:55:00.250+05:30"),
        ("2025-01-02T10:00:00.123456789-0800", "2025-01-02T09:50:00.123456000-0800"),
        ("2025-01-02T10:00", "2025-01-02T09:50"),
        ("2025-01-02", "2025-01-01"),
        (1700000000, 1699999400),
        ("1700000000.25", "1699999400.25"),
    ],
)
def test_lookback_keeps_the_spelling(mark, earlier):
    assert less_lookback(mark, 600) == earlier


def test_the_greatest_value_goes_by_meaning_and_is_not_in_the_future():
    times = ["2025-01-02T10:00:00+05:00", "2025-01-02T06:00:00Z", "2999-01-01", "2025-13-01", "soon", None]
    assert greatest(times, NOW) == "2025-01-02T06:00:00Z"
    assert greatest(["9", "10", True], NOW) == "10"


@given(st.lists(st.text() | st.integers() | st.floats() | st.datetimes().map(datetime.isoformat)))
def test_any_values_give_one_of_them_or_no_watermark(values):
    mark = greatest(values, NOW)
    assert mark is None or (mark in values and type(less_lookback(mark, 600)) is type(mark))


def test_a_watermark_waits_for_a_whole_run_or_publish(project, site, state):
    project.spider(API + "max_results: 2\nkeep_runs: 1")
    site.pages["*"] = [rows([1, 2]), rows([3, 4, 5]), rows([3, 4, 5]), rows([]), rows([9])]
    project.run("run", "spider.yaml", *state)
    assert "max_results cut a page" in project.run("run", "spider.yaml", *state).stderr
    project.run("run", "spider.yaml", *state)
    project.run("publish", "spider.yaml", *state)
    project.run("run", "spider.yaml", *state)
    assert "--dir" in project.run("run", "spider.yaml", "--var", "tenant=b", *state).stderr
    assert site.paths == ["/api", "/api?since=2", "/api?since=2", "/api?since=4", "/api"]
    assert [record["id"] for record in project.records()] == [1, 2, 3, 4, 9]


def test_full_replaces_the_history_unless_it_shrank(project, site, state):
    project.spider(API + "keep_runs: 1")
    site.pages["*"] = [rows(range(10)), rows([1], v="bad"), rows([]), rows(range(6)), rows([])]
    run = ("run", "spider.yaml", *state)
    project.run(*run)
    project.run(*run, "--full", exits=1)
    project.run(*run)
    assert [record["v"] for record in project.records()] == ["first"] * 10
    project.run(*run, "--full")
    project.run(*run)
    assert len(project.records()) == 6
    assert site.paths == ["/api", "/api", "/api?since=9", "/api", "/api?since=5"]


def test_rows_that_a_step_passed_over_hold_the_watermark(project, site):
    project.spider(API + "pagination: {param: offset, start: 0, step: 5}")
    site.pages["*"] = [rows([1, 2]), rows([6, 7]), rows([])]
    assert "pagination.step passed over rows" in project.run().stderr
    project.run()
    assert site.paths[-1] == "/api?offset=0"


@pytest.mark.parametrize(("pagination", "last"), [("{next: next}", [2]), ("{param: c, cursor: next}", [])])
def test_a_chain_that_always_ends_in_repeated_or_empty_pages_moves_the_watermark(
    project, site, pagination, last
):
    def answer(seen):
        ids = [1] if seen.path == "/api" else last
        return json_reply({"items": [{"id": id} for id in ids], "next": f"/api/{len(site.log)}"})

    project.spider(API.replace('"@"', "items") + f"pagination: {pagination}")
    site.pages["*"] = answer
    assert "pages in a row" in project.run().stderr
    site.log.clear()
    project.run("run", "spider.yaml", "--set", "limits.max_pages=1")
    assert site.paths == [f"/api?since={max([1, *last])}"]


def test_the_newest_record_wins_while_an_old_baseline_is_kept(project, site):
    project.spider(API + "keep_runs: 1")
    site.pages["*"] = [rows(range(6)), rows([0], v=None), rows([1], v=None), rows([]), rows([])]
    for _ in range(5):
        project.run()
    assert [record["v"] for record in project.records()] == [None, None] + ["first"] * 4


def test_pruning_gives_the_space_back(project, site):
    project.spider("seeds: [SITE/]\nfields: {t: p}\nkeep_runs: 1\ncache: false")
    site.pages["/"] = [f"<p>{os.urandom(1_000_000).hex()}</p>", "<p>small</p>"]
    state = project.folder / "runs/spider/state.db"
    project.run()
    assert state.stat().st_size > 2_000_000
    project.run()  # the first run is its baseline, and is kept
    project.run()
    assert state.stat().st_size < 300_000


@pytest.mark.parametrize(
    ("incremental", "message"), [("true", "has no field"), ("{watermark: idd}", 'Did you mean "id"')]
)
def test_a_watermark_needs_its_field(project, incremental, message):
    project.spider(API.replace("{watermark: id}", incremental) + "fields: {id: id}")
    assert message in project.run("check", "spider.yaml", exits=2).stderr
