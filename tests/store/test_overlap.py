"""Commits on PostgreSQL that are open at the same time."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from copy import copy
from dataclasses import replace
from types import SimpleNamespace

import pytest
from catalogue import wait_until
from graphs import graphs, sequential_crawl
from hypothesis import given, settings
from store_rig import Rig, path_of, visit

from collector.model import HeldRow, Link, PageCall
from collector.results.outputs.streams import StreamSender
from collector.seeds.stream import stream_seeds
from collector.store.results.encoder import ResultEncoder
from collector.store.work import CommitBatch, HostFeedback, Outcome, ProcessorInput, TaskOutcome, Verdict


@pytest.fixture
def make_rigs(tmp_path, postgres_url):
    """Makes a new run, and gives a rig for each of its processes."""
    names = (f"spider{number}" for number in itertools.count())
    with ExitStack() as stack:

        def make(seeds=("/a", "/b"), settings="", processes=2):
            stack.close()
            rigs = [stack.enter_context(Rig(tmp_path, next(names), postgres_url, ["/", *seeds], settings))]
            # A host's first page writes the host's row.
            rigs[0].commit(rigs[0].done(rigs[0].claim(1)[0], rows=[]))
            while len(rigs) < processes:
                rigs.append(other := copy(rigs[0]))
                other.store = other.connect()
                other.scheduler = other.store.scheduler(other.spider, 1)
            return rigs

        yield make


@contextmanager
def held_open(rig, *outcomes, **more):
    """The commit has done all its work when the block starts, and ends with the block."""
    db, reached, released = rig.store.db, threading.Event(), threading.Event()
    query, session = db.query, db.session

    def pausing(sql, *parameters):
        if sql == "COMMIT":
            reached.set()
            assert released.wait(30), "the block waited for the commit"
        return query(sql, *parameters)

    db.query = pausing
    with ThreadPoolExecutor() as threads:
        commit = threads.submit(rig.scheduler.commit, CommitBatch(list(outcomes), **more))
        try:
            assert reached.wait(30)
            yield
        finally:
            released.set()
            commit.result()
            del db.query
    assert db.session == session, "the commit was taken for frozen, so something waited for it"


def commit_behind(first, batch, second, later):
    """The second commit begins while the first is open, and must wait for a row of it."""
    with closing(first.store.db.another()) as db, ThreadPoolExecutor() as threads:
        with held_open(first, *batch.pages, tasks=batch.tasks):
            commit = threads.submit(second.scheduler.commit, later)
            wait_until(lambda: db.read(lambda: db.query("SELECT 1 FROM pg_locks WHERE NOT granted")))
        commit.result()


def finish(rig):
    """The paths that were still to be fetched."""
    fetched = []
    while not (offer := rig.offer()).over:
        fetched += map(path_of, offer.claims)
        rig.commit(*map(rig.done, offer.claims))
    return sorted(fetched)


def test_a_process_commits_and_claims_while_another_commit_is_open(make_rigs):
    one, two = make_rigs(settings="limits: {max_pages: 10}")
    a, b = one.claim()
    with held_open(one, one.done(a, links=["/a1", "/a2"]), cookies=[("late", "1")]):
        two.scheduler.commit(CommitBatch([two.done(b, links=["/b1"])], cookies=[("early", "2")]))
        offer = two.offer()  # it empties the host's queue, as far as it can see
        assert (list(map(path_of, offer.claims)), offer.cookies) == (["/b1"], [("early", "2")])
        two.commit(two.done(offer.claims[0]))
        assert two.paths() == ["/b", "/b1"]
        assert not two.offer().over
    offer = two.offer()
    assert (list(map(path_of, offer.claims)), offer.cookies) == (["/a1", "/a2"], [("late", "1")])
    two.commit(*map(two.done, offer.claims))
    counts = two.offer().run.counts
    assert (counts.admitted, counts.waiting, counts.done, counts.records) == (6, 0, 6, 5)
    assert two.paths() == ["/a", "/a1", "/a2", "/b", "/b1"]


def test_commits_that_cross_max_pages_together_fill_it_exactly(make_rigs):
    one, two = make_rigs(settings="limits: {max_pages: 7}")
    a, b = one.claim()
    with held_open(one, one.done(a, links=["/a1", "http://outside.test/", "/a2"])):
        two.commit(two.done(b, links=["/b1", "/b2", "/b3"]))
    assert finish(two) == ["/a1", "/a2", "/b1", "/b2"]
    assert two.stats()["pending_pages"] == 1


@pytest.mark.parametrize("limits", ["", "limits: {max_pages: 6}"])
def test_a_link_found_by_two_commits_at_once_is_one_request(make_rigs, limits):
    one, two = make_rigs(settings=limits)
    a, b = one.claim()
    later = CommitBatch([one.done(a, links=["/both", "/a1"])])
    commit_behind(two, CommitBatch([two.done(b, links=["/b1", "/both"])]), one, later)
    assert finish(two) == ["/a1", "/b1", "/both"]
    assert two.paths() == ["/a", "/both", "/a1", "/b", "/b1"]
    counts = two.store.run(1).counts
    assert (counts.admitted, counts.waiting) == (6, 0)


def test_the_later_of_two_commits_can_give_a_link_its_rank(make_rigs):
    one, two = make_rigs(settings="limits: {max_depth: 1}")
    a, b = one.claim()
    one.commit(one.done(a, links=["/a1"]))
    [a1] = one.claim()
    commit_behind(one, CommitBatch([one.done(a1, ["/both"])]), two, CommitBatch([two.done(b, ["/both"])]))
    assert finish(two) == ["/both"]
    assert two.paths() == ["/a", "/a1", "/b", "/both"]


def test_rows_of_two_commits_share_one_fetch(make_rigs):
    one, two = make_rigs()
    first, second = (
        CommitBatch([one.done(claim, rows=[HeldRow({}, "records", (Link(visit("/d", lineage=row)),))])])
        for claim, row in zip(one.claim(), "xy", strict=True)
    )
    commit_behind(one, first, two, second)
    [leader] = two.claim()
    two.commit(two.done(leader))
    assert [claim.follower for claim in (leader, *two.claim())] == [False, True]


def test_a_commit_that_is_repeated_while_it_is_open_counts_once(make_rigs):
    one, two = make_rigs(["/a"])
    batch = CommitBatch([one.done(one.claim()[0])])
    commit_behind(one, batch, two, batch)
    assert (two.paths(), two.store.run(1).counts.done) == (["/a"], 2)


def test_a_claim_that_a_new_run_overtakes_leaves_that_runs_pages(make_rigs, monkeypatch):
    leader, worker = make_rigs()
    store, claim = leader.store, worker.scheduler.claimer.claim

    def overtaken(*arguments):
        store.begin(run := store.plan_run(leader.spider, leader.settings, store.run(1)))
        seeds = next(stream_seeds(leader.spider, run.times))
        store.add_seeds(2, 0, ResultEncoder(2, leader.spider.scope).seeds(seeds))
        store.pauses()  # makes the host due
        return claim(*arguments)

    monkeypatch.setattr(worker.scheduler.claimer, "claim", overtaken)
    offer = worker.offer()
    assert (offer.claims, offer.over) == ([], True)
    leader.scheduler = store.scheduler(leader.spider, 2)
    assert list(map(path_of, leader.claim())) == ["/", "/a", "/b"]


def test_a_body_goes_with_its_last_task(make_rigs):
    one, two = make_rigs(["/a"])
    call = PageCall("http://site.test/a", "GET", 200, (), 0, None, 0, "", None)
    done = one.done(one.claim()[0])
    one.commit(replace(done, processor_input=ProcessorInput(call, b"body", ("x", "y"))))
    first, second = (
        CommitBatch(tasks=[TaskOutcome(task, Verdict.DONE, done.encoded_result._replace(source=source))])
        for source, task in enumerate(one.offer(tasks={"x": 1, "y": 1}).tasks, 1)
    )
    commit_behind(one, first, two, second)
    assert two.offer().over
    assert two.store.db.query("SELECT request FROM calls") == []


def test_the_delays_that_processes_meet_add_up(make_rigs):
    rigs = make_rigs()
    for rig, claim in zip(rigs, rigs[0].claim(), strict=True):
        rig.commit(Outcome(claim, Verdict.RETRY, feedback=HostFeedback(pause=60, throttled=True)))
    assert rigs[0].store.run(1).delays["site.test"].answers == 2
    rigs[0].store.stop(1, "interrupted")
    assert rigs[0].store.run(1).delays["site.test"].answers == 2


def test_a_stream_waits_for_a_result_that_commits_late(make_rigs):
    one, two = make_rigs()
    a, b = one.claim()
    sent, db, waiting = [], two.store.db.another(), threading.Event()
    adapter = SimpleNamespace(label="test", rewinds=False, deliver=sent.extend, close=lambda: None)
    holders = db._holders
    db._holders = lambda kind: (holders(kind), waiting.set())[0]
    with closing(StreamSender(db, two.store.run(1), adapter, two.spider.http, resumes=True)) as sender:
        with held_open(one, one.done(a)):
            two.commit(two.done(b))
            sender.thread.start()
            assert waiting.wait(30)
        sender.finish()
    assert [record["path"] for delivery in sent for record in delivery.records] == ["/a", "/b"]


@settings(max_examples=8)
@given(graphs())
def test_processes_that_commit_at_once_give_the_sequential_result(make_rigs, graph):
    limits = "" if graph.max_depth is None else f"limits: {{max_depth: {graph.max_depth}}}"
    rigs = make_rigs([f"/{seed}" for seed in graph.seeds], limits, processes=3)

    def crawl(rig):
        while not (offer := rig.offer(1)).over:
            for claim in offer.claims:
                node = graph.nodes[int(path_of(claim)[1:])]
                following = None if node.next is None else f"/{node.next}"
                done = rig.done(claim, [f"/{link}" for link in node.links], following)
                rig.commit(rig.failed(claim) if node.fails else done)

    with ThreadPoolExecutor() as threads:
        list(threads.map(crawl, rigs))
    records, failures = sequential_crawl(graph, False)
    assert rigs[0].paths() == [f"/{page}" for page in records]
    assert rigs[0].failures() == [f"/{page}" for page in failures]
    counts = rigs[0].store.run(1).counts
    assert (counts.admitted, counts.done - 1, counts.failed) == (
        counts.requested,
        len(records),
        len(failures),
    )
