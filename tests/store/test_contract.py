"""What every store must do. Each test runs on SQLite and on PostgreSQL."""

from dataclasses import replace

import pytest
from graphs import graphs, sequential_crawl
from hypothesis import given, settings
from hypothesis import strategies as st
from store_rig import path_of, url_of, visit

from collector.errors import StateError
from collector.model import HeldRow, Link, Request, RobotsFile
from collector.results.collect import collect_results
from collector.results.report import build_report
from collector.store import commits
from collector.store.claims import Capacity
from collector.store.replay import ReplaySelection
from collector.store.results.encoder import key_of
from collector.store.results.views import RunView
from collector.store.runs.table import load_run, save_run
from collector.store.work import CommitBatch, HostFeedback, Outcome, Schedule, Verdict


def paths(claims):
    return [path_of(claim) for claim in claims]


def test_a_request_is_leased_once(make_rig):
    rig = make_rig(["/a", "/b", "/a#again"])
    assert paths(rig.claim()) == ["/a", "/b"]
    offer = rig.offer()
    assert (offer.claims, offer.over) == ([], False)


def test_a_commit_that_fails_leaves_nothing_behind(make_rig, monkeypatch):
    rig = make_rig()
    [claim] = rig.claim()
    with monkeypatch.context() as patch:
        patch.setattr(commits, "health_changes", lambda *arguments: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            rig.commit(rig.done(claim, links=["/b"]))
    rig.crash_and_resume()
    assert rig.paths() == []
    assert paths(rig.claim()) == ["/a"]


def test_an_expired_claim_cannot_commit(make_rig):
    rig = make_rig()
    [stale] = rig.claim()
    rig.store.resume(1, rig.settings)
    [fresh] = rig.claim()
    rig.commit(rig.done(stale, links=["/stale"]))
    assert rig.paths() == []
    rig.commit(rig.done(fresh))
    assert rig.paths() == ["/a"]
    assert rig.offer().over


def test_only_renewed_leases_outlast_their_time(make_rig):
    rig = make_rig(["/kept", "/lapsed"])
    rig.scheduler.claimer.lease = -1
    kept, _ = rig.claim()
    rig.scheduler.renew_leases([kept], [])
    assert paths(rig.claim()) == ["/lapsed"]


def test_a_commit_can_be_repeated(make_rig):
    rig = make_rig()
    outcome = rig.done(rig.claim()[0])
    rig.commit(outcome)
    rig.commit(outcome)
    assert rig.paths() == ["/a"]


def test_there_is_one_leader(make_rig):
    rig = make_rig()
    second = rig.connect()
    assert second.db.is_locked()
    with pytest.raises(StateError, match="Another process"):
        second.lead()


def test_a_newer_format_is_refused(make_rig):
    rig = make_rig()
    rig.store.db.write(lambda: rig.store.db.set_format_version(99))
    with pytest.raises(StateError, match="newer collector"):
        rig.connect()


def test_a_pause_holds_one_host_and_outlives_the_process(make_rig):
    rig = make_rig(["/a", "/b", "http://other.test/c"])
    first = next(claim for claim in rig.claim() if path_of(claim) == "/a")
    rig.commit(Outcome(first, Verdict.RETRY, feedback=HostFeedback(pause=3600)))
    rig.crash_and_resume()
    offer = rig.offer()
    assert paths(offer.claims) == ["http://other.test/c"]
    assert offer.wait > 3000


def test_a_retry_keeps_its_time_and_an_interruption_costs_no_attempt(make_rig):
    rig = make_rig(["/later", "/now", "/cut"])
    later, now, _ = rig.claim()
    rig.commit(Outcome(later, Verdict.RETRY, delay=3600), Outcome(now, Verdict.RETRY))
    rig.crash_and_resume()
    assert {path_of(claim): claim.attempts for claim in rig.claim()} == {"/now": 1, "/cut": 0}


def test_the_rate_gives_out_one_turn_at_a_time(make_rig):
    rig = make_rig(["/a", "/b"], "http: {rate: 0.001, robots: ignore}")
    assert paths(rig.claim()) == ["/a"]
    rig.crash_and_resume()
    assert rig.claim() == []


def test_a_strained_host_is_slowed_and_recovers(make_rig):
    rig = make_rig(["/a", "/b"])
    first, second = rig.claim()
    rig.commit(Outcome(first, Verdict.RETRY, feedback=HostFeedback(throttled=True)))
    slowdown = rig.store.db.value("SELECT slowdown FROM hosts")
    assert slowdown > 0
    rig.commit(
        replace(
            rig.done(replace(second, schedule=Schedule(slowdown=slowdown))),
            feedback=HostFeedback(throttled=False),
        )
    )
    assert 0 < rig.store.db.value("SELECT slowdown FROM hosts") < slowdown


def test_one_request_is_out_until_robots_txt_is_known(make_rig):
    rig = make_rig(["/a", "/b"], "http: {rate: 0}")
    [first] = rig.claim()
    assert rig.claim() == []
    rig.commit(Outcome(first, Verdict.RELEASED, robots=RobotsFile(first.origin.robots.url, text="")))
    assert [claim.origin.robots.text for claim in rig.claim()] == ["", ""]


def test_hosts_share_the_claims(make_rig):
    rig = make_rig([f"/{n}" for n in range(9)] + ["http://other.test/1", "http://other.test/2"])
    assert sorted(claim.host for claim in rig.claim(4)) == ["other.test"] * 2 + ["site.test"] * 2


def test_a_process_without_a_browser_takes_the_other_pages_of_every_host(make_rig):
    rig = make_rig(["/a", "http://other.test/b"])
    capacity = Capacity(10, 10, lambda claim: True, {}, browser=False)
    assert len(rig.scheduler.commit_and_claim(CommitBatch(), capacity).claims) == 2


def test_a_skipped_page_does_not_use_up_max_pages(make_rig):
    rig = make_rig(["/a", "/b", "/c"], "limits: {max_pages: 1}")
    [claim] = rig.claim()
    rig.commit(Outcome(claim, Verdict.SKIPPED, skip="robots"))
    [claim] = rig.claim()
    rig.commit(rig.done(claim))
    assert rig.offer().over
    assert (rig.paths(), rig.stats()["pending_pages"]) == (["/b"], 1)


def test_a_seeds_redirect_brings_in_links_that_were_found_before_it(make_rig):
    rig = make_rig(["/a", "/moved"])
    first, moved = rig.claim()
    rig.commit(rig.done(first, links=["http://new.test/x"]))
    assert rig.stats()["skipped"] == {"scope": 1}
    rig.commit(Outcome(moved, Verdict.REDIRECTED, hop=Request("http://www.new.test/")))
    rig.commit(rig.done(rig.claim()[0]))
    assert [(claim.request.url, claim.origin.seed_site) for claim in rig.claim()] == [
        ("http://new.test/x", False)
    ]


def test_rows_that_share_a_link_wait_for_one_fetch_and_share_its_failure(make_rig):
    rig = make_rig()
    rows = [HeldRow({"path": row}, "records", (Link(visit("/d", lineage=row)),)) for row in ("one", "two")]
    rig.commit(rig.done(rig.claim()[0], rows=rows))
    [leader] = rig.claim()
    rig.commit(rig.failed(leader))
    assert rig.offer().over
    assert (rig.paths(), rig.stats()["held_records"], rig.stats()["failed_pages"]) == ([], 2, 1)


def test_source_url_is_spelled_as_the_first_parent_spells_it(make_rig):
    rig = make_rig(["/a", "/b"])
    first, second = rig.claim()
    rig.commit(rig.done(second, links=["/p?utm_source=b"]), rig.done(first, links=["/p?utm_source=a"]))
    rig.commit(rig.done(rig.claim()[0]))
    with collect_results(rig.store, 1) as results:
        assert list(results.spool.datasets["records"])[1]["source_url"] == url_of("/p?utm_source=a")


def test_cookies_reach_the_next_process(make_rig):
    rig = make_rig()
    rig.scheduler.commit(CommitBatch(cookies=[("kept", "1"), ("gone", "2")]))
    rig.scheduler.commit(CommitBatch(cookies=[("gone", None)]))
    rig.crash_and_resume()
    assert dict(rig.offer().cookies) == {"kept": "1", "gone": None}


def crawl(rig, graph, data, mended=False):
    held = []
    while not (offer := rig.offer(data.draw(st.integers(1, 4)))).over:
        held += offer.claims
        if data.draw(st.integers(0, 15)) == 15:
            rig.crash_and_resume()
            held = []
            continue
        held = data.draw(st.permutations(held))
        count = data.draw(st.integers(1, 3))
        outcomes = []
        for claim in held[:count]:
            node = graph.nodes[int(path_of(claim)[1:])]
            following = None if node.next is None else f"/{node.next}"
            done = rig.done(claim, [f"/{link}" for link in node.links], following)
            outcomes.append(rig.failed(claim) if node.fails and not mended else done)
        rig.commit(*outcomes)
        held = held[count:]


@settings(max_examples=40)
@given(graphs(), st.data())
def test_any_order_of_commits_and_crashes_gives_the_sequential_result(make_rig, graph, data):
    limits = "" if graph.max_depth is None else f"limits: {{max_depth: {graph.max_depth}}}"
    rig = make_rig([f"/{seed}" for seed in graph.seeds], limits)
    for mended in (False, True):
        crawl(rig, graph, data, mended)
        records, failures = sequential_crawl(graph, mended)
        assert rig.paths() == [f"/{page}" for page in records]
        assert rig.failures() == [f"/{page}" for page in failures]
        rig.store.replay(1, rig.spider, rig.settings, ReplaySelection())


@settings(max_examples=10)
@given(graphs(), st.data())
def test_plain_pages_count_as_any_other(make_rig, monkeypatch, graph, data):
    rig = make_rig([f"/{seed}" for seed in graph.seeds])
    crawl(rig, graph, data, mended=False)

    def read():
        with collect_results(rig.store, 1) as results:
            report = build_report(rig.spider, results) | {"duration": 0, "speed": 0}
            return report, list(results.spool.datasets["records"].lines())

    quick = read()
    with monkeypatch.context() as patch:
        patch.setattr(RunView, "plain_pages", lambda self, ids: [])
        assert read() == quick


def test_a_page_that_several_requests_end_at_is_written_once(make_rig):
    ends = {"/a": "/b", "/b": "/b", "/c": "/x", "/d": "/x", "/e": "/y", "/f": "/f"}
    rig = make_rig(list(ends))
    for claim in reversed(rig.claim()):
        outcome = rig.done(claim)
        page = key_of(1, visit(ends[path_of(claim)]))
        rig.commit(replace(outcome, encoded_result=outcome.encoded_result._replace(page=page)))
    assert rig.paths() == ["/a", "/c", "/e", "/f"]
    assert rig.stats()["skipped"] == {"same_page": 2}


def test_ids_may_have_gaps(make_rig):
    rig = make_rig()

    def skip_ids():
        run = load_run(rig.store.db, 1)
        run.last.request += 50_000
        run.last.result += 50_000
        save_run(rig.store.db, run)

    rig.store.db.write(skip_ids)
    rig.crash_and_resume()
    [claim] = rig.claim()
    rig.commit(rig.done(claim, links=["/b", "http://other.test/", "/c"]))
    rig.commit(*map(rig.done, reversed(rig.claim())))
    assert rig.paths() == ["/a", "/b", "/c"]
    assert rig.stats()["skipped"] == {"scope": 1}
