from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st
from parsel import Selector

from collector.model import FailureKind
from collector.results import glossary
from collector.results.html import render_report, wording

COUNTS = "failed_pages pending_pages empty_pages held_records duplicate_records"


def render(failures=(), samples=None, stats=None, **changes):
    report = {
        "ok": True,
        "spider": "shop",
        "run": 3,
        "status": "completed",
        "progress": 1,
        "began": "2026-03-01T09:00:00Z",
        "ended": "2026-03-01T09:02:05Z",
        "duration": 125,
        "speed": 0.4,
        "stats": dict.fromkeys(COUNTS.split(), 0)
        | {"successful_pages": 50, "records": 1200, "skipped": {}, "pagination_ended": {}}
        | (stats or {}),
        "fields": {"records": {"title": 1, "price": 0.5}},
        "warnings": [],
        "unmet": [],
        "datasets": {"records": 1200},
        "outputs": ["shop.csv"],
        "failure_kinds": {},
        "skipped_examples": {},
        "timeline": {"step": 60, "pages": [30, 20], "failed": [0, 0]},
        "error": None,
        "baseline": None,
        "shrank": False,
        "withheld": False,
    }
    return Selector(render_report(report | changes, failures, samples or {}, command))


def command(verb, *options):
    return " ".join(["collector", verb, "shop.yaml", *options])


def texts(page, css):
    return [" ".join(node.xpath("string()").get().split()) for node in page.css(css)]


def failure(kind, url):
    return {"url": url, "kind": kind, "error": "It broke.", "attempts": 3, "found_on": "https://a.example/"}


def test_a_good_run_shows_its_outcome_fill_rates_and_records():
    page = render(samples={"records": [{"title": "Oak", "price": None}, {"title": "Elm", "price": 7.5}]})
    assert texts(page, ".verdict > *") == [
        "Completed",
        "Collected 1,200 records from 50 pages in 2 min 5 s.",
        "Written to shop.csv",
    ]
    assert texts(page, ".fill dt, .fill dd") == ["title", "100%", "price", "50%"]
    assert texts(page, ".records td") == ["Oak", "null", "Elm", "7.5"]
    assert page.css(".chart i::attr(style)").getall() == ["height:100.0%", "height:66.7%"]
    assert not page.css("#failures, #warnings, #skips, pre")


def test_failures_are_grouped_by_cause_with_their_replay_command():
    failures = [failure("parse", "https://a.example/p")]
    failures += [failure("timeout", f"https://a.example/{n}") for n in range(50)]
    kinds = {"failure_kinds": {"parse": 1, "timeout": 70}, "replayable": {"timeout": 70}}
    page = render(failures, ok=False, stats={"failed_pages": 71}, **kinds)
    assert texts(page, ".verdict h2") == ["Finished with 71 failed pages"]
    assert texts(page, ".cause h3") == [
        f"70 pages: {glossary.FAILURES['timeout']}",
        f"1 page: {glossary.FAILURES['parse']}",
    ]
    assert texts(page, ".cause pre") == [
        "collector replay shop.yaml --kind timeout",
        "collector run shop.yaml --reuse",
    ]
    assert [len(error.css(".note")) for error in page.css(".error")] == [50, 1]
    assert "failures.json lists all 70." in texts(page, ".cause .note")


@pytest.mark.parametrize(
    ("changes", "words", "resumes"),
    [
        ({"status": "limited"}, "Stopped at a limit", True),
        ({"status": "interrupted", "ok": False}, "Interrupted", True),
        ({"status": "running", "ended": None}, "Running", True),
        ({"error": "The disk is full.", "ok": False}, "Could not finish", True),
        ({"unmet": ["price is filled in 50%."], "ok": False}, "Finished, but not as expected", False),
        ({"shrank": True}, "Finished, with much less than before", False),
        ({"withheld": True, "ok": False}, "Withheld: the outputs were not replaced", False),
        ({"warnings": [{"message": "Odd.", "count": 1}]}, "Completed with warnings", False),
    ],
)
def test_only_a_whole_and_clean_run_is_called_completed(changes, words, resumes):
    page = render(**changes)
    assert texts(page, ".verdict h2") == [words]
    assert texts(page, ".verdict pre") == (["collector resume shop.yaml"] if resumes else [])


def test_a_short_run_has_no_chart_and_a_skip_is_put_in_words():
    page = render(
        timeline={"step": 0.1, "pages": [3, 2], "failed": [0, 0]}, stats={"skipped": {"null_url": 2}}
    )
    assert not page.css("#timeline")
    assert texts(page, "#skips td") == ["2", glossary.SKIPS["null_url"]]


def test_a_run_that_read_nothing_has_a_report():
    page = render(
        timeline={"step": 1, "pages": [], "failed": []}, datasets={"records": 0}, fields={}, speed=0
    )
    assert texts(page, "#dataset-1 p") == ["None were collected."]
    assert not page.css(".chart")


@given(st.lists(st.sampled_from([*"<>\"'& \0\x1b\ud800", "<script>", "javascript:", "https://", "onload="])))
def test_no_text_becomes_markup_or_an_unsafe_link(pieces):
    text = "".join(pieces) or "x"
    page = render(
        [failure(text, text) | {"error": text, "found_on": text}],
        {text: [{text: text, "nested": {text: [text]}}]},
        {"skipped": {text: 1}, "pagination_ended": {text: 1}},
        spider=text,
        error=text,
        unmet=[text],
        outputs=[text],
        datasets={text: 1},
        fields={text: {text: 1}},
        failure_kinds={text: 1},
        skipped_examples={text: [text]},
        warnings=[{"message": text, "field": text, "sample": text, "count": 1, "url": text}],
    )
    assert not page.xpath("//script | //@src | //@*[starts-with(name(), 'on')]")
    assert all(href.startswith("https://") for href in page.xpath("//@href").getall())
    assert len(page.css("main > section")) == 7


def test_every_failure_kind_has_a_meaning_and_unknown_names_are_spelled_out():
    assert set(glossary.FAILURES) == set(get_args(FailureKind))
    assert glossary.skip_meaning("too_odd") == "Passed over: too odd."
    assert glossary.ending_meaning("scope") == glossary.skip_meaning("scope")


def test_rounding_never_hides_a_gap():
    assert [wording.percent(share) for share in (0, 0.001, 0.999, 1)] == ["0%", "<1%", ">99%", "100%"]
    durations = [" ".join(wording.duration(seconds).split()) for seconds in (0.254, 59.7, 3725)]
    assert durations == ["0.25 s", "1 min", "1 h 2 min"]
