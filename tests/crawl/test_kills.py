"""Real processes, stopped in every way, end with the bytes of a run that nobody touched."""

import random
import resource
import signal
import sqlite3
import subprocess
import threading
from contextlib import closing

import pytest
from catalogue import SPIDER, stock, stop, wait_for_requests, wait_until
from local_site import Reply

FILES = ["out.json", "out.jsonl", "out.csv"]
OUTPUTS = f"outputs: {[*FILES, 'out.db']}\nhttp: {{rate: 0, per_host: 4}}\n"


def outputs(project):
    with closing(sqlite3.connect(project.folder / "out.db")) as db:
        rows = db.execute("SELECT * FROM records").fetchall()
    return [(project.folder / name).read_bytes() for name in FILES], rows


@pytest.mark.parametrize("seed", [1, 2])
def test_a_run_killed_again_and_again_writes_the_same_bytes(project, site, seed):
    rng = random.Random(seed)
    expected = stock(site, 30, delay=lambda: rng.random() / 100)
    project.spider(SPIDER + OUTPUTS)
    project.run("run", "spider.yaml", "--dir", "calm")
    assert project.records("out.json") == expected
    calm = outputs(project)
    for name in [*FILES, "out.db"]:
        (project.folder / name).unlink()
    site.log.clear()
    for _ in range(6):
        crawl = project.start()
        wait_for_requests(site, rng.randint(1, 40), crawl)
        stop(crawl)
    crawl = project.start()
    wait_until(lambda: crawl.poll() is not None or (project.folder / "out.json").exists())
    stop(crawl)
    project.run("resume", "spider.yaml")
    assert outputs(project) == calm
    assert len(site.paths) - len(set(site.paths)) <= 7 * 4 * 3
    assert not list(project.folder.rglob("*.partial"))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_lets_what_is_in_flight_finish(project, site, how):
    expected = stock(site, 10, delay=lambda: 0.02)
    project.spider(SPIDER + OUTPUTS)
    crawl = project.start()
    wait_for_requests(site, 15, crawl)
    assert "collector resume spider.yaml" in stop(crawl, how)
    assert crawl.returncode == 128 + how
    assert (project.report["status"], project.report["ok"]) == ("interrupted", False)
    assert not (project.folder / "out.json").exists()
    assert "Resuming run 1" in project.run().stderr
    assert project.records("out.json") == expected


def test_a_second_signal_does_not_wait_and_costs_no_retry(project, site):
    release = threading.Event()
    site.pages["/"] = [lambda seen: release.wait(60) and "", "<h1>Here</h1>"]
    project.spider("seeds: SITE/\nfields: {title: h1}\nhttp: {rate: 0, retries: 0}")
    crawl = project.start()
    wait_until(lambda: site.paths, crawl)
    crawl.send_signal(signal.SIGINT)
    assert "Stopping" in crawl.stderr.readline()
    stop(crawl, signal.SIGINT)
    release.set()
    assert (crawl.returncode, project.report["status"]) == (130, "interrupted")
    project.run()
    assert project.records() == [{"title": "Here"}]


def test_a_kill_while_seeding_loses_and_doubles_no_seed(project, site):
    site.pages["*"] = "<h1>x</h1>"
    project.spider(
        """
        seeds: [{url: "SITE/{{ n }}", for: {n: {from: 1, to: 30000}}}]
        fields: {title: h1}
        limits: {max_pages: 3}
        """
    )
    crawl = project.start()
    log = project.folder / "runs/spider/state.db-wal"
    wait_until(lambda: log.exists() and log.stat().st_size > 1_000_000, crawl)
    stop(crawl)
    assert site.log == []
    assert "Resuming" in project.run().stderr
    assert project.report["stats"]["pending_pages"] == 29997
    assert sorted(site.paths) == ["/1", "/2", "/3"]


def test_a_killed_replay_is_carried_on(project, site):
    expected = stock(site, 8, delay=lambda: 0.01)
    mended, site.pages["/list/1"] = site.pages["/list/1"], Reply(status=404)
    project.spider(SPIDER)
    project.run(exits=1)
    site.pages["/list/1"] = mended
    site.log.clear()
    replay = project.start("replay", "spider.yaml")
    wait_for_requests(site, 20, replay)
    stop(replay)
    project.run()
    assert (project.records(), project.report["run"]) == (expected, 1)
    assert "/list/0" not in site.paths


def test_cookies_and_the_place_in_a_chain_survive_a_kill(project, site):
    def page(seen):
        number = int(seen.path.rpartition("=")[2])
        if number > 1 and seen.headers["Cookie"] != "visitor=7":
            return Reply(status=403)
        cookie = {"Set-Cookie": "visitor=7"} if number == 1 else {}
        return Reply(f"<p>{number}</p>" * (number <= 20), headers=cookie, delay=0.02)

    site.pages["*"] = page
    project.spider('seeds: SITE/\npagination: {param: page}\neach: p\nfields: {n: ""}')
    crawl = project.start()
    wait_for_requests(site, 6, crawl)
    stop(crawl)
    project.run()
    assert project.records() == [{"n": str(number)} for number in range(1, 21)]
    assert site.paths.count("/?page=1") == 1


def test_a_write_that_finds_no_space_loses_nothing(project, site):
    expected = stock(site, 20)
    project.spider(SPIDER)

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    assert "disk space" in project.run(exits=3, preexec_fn=limit_file_size).stderr
    assert (project.report["ok"], project.report["status"]) == (False, "interrupted")
    project.run()
    assert (project.records(), project.report["run"]) == (expected, 1)


def children_of(parent):
    listed = subprocess.run(["ps", "-A", "-o", "pid=,ppid="], capture_output=True, text=True, check=True)
    return [pid for pid, ppid in map(str.split, listed.stdout.splitlines()) if int(ppid) == parent]


def state_of(pid):
    return subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()[:1]


def test_a_reader_stuck_in_a_regex_does_not_outlive_its_parent(project, site):
    site.pages |= {"/": "<p>aa</p><a href=/stuck>.</a>", "/stuck": f"<p>{'a' * 80}!</p>"}
    project.spider(
        """
        seeds: SITE/
        follow: {links: a}
        fields: {text: {css: p, regex: "^((a|aa)+)$"}}
        limits: {extract_timeout: 1000}
        """
    )
    crawl = project.start()
    wait_until(lambda: "/stuck" in site.paths, crawl)
    readers = children_of(crawl.pid)
    wait_until(lambda: any(state_of(pid) == "R" for pid in readers), crawl)
    stop(crawl)
    wait_until(lambda: all(state_of(pid) in ("", "Z") for pid in readers))
    assert readers
