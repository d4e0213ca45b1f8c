"""Real processes on one run, while they or their PostgreSQL are killed, frozen and restarted."""

import json
import signal
import threading

import pytest
from catalogue import SPIDER, stock, stop, wait_for_requests, wait_until
from local_site import Reply
from postgres_server import PASSWORD


def written(project):
    return [(project.folder / name).read_bytes() for name in ("out.json", "out.csv")]


def hold_items(site, held=lambda seen: True):
    """Items are answered only once the event is set, so a run lasts for as long as a test needs."""
    release = threading.Event()

    def holding(reply):
        return lambda seen: (held(seen) and release.wait(90), reply)[1]

    site.pages |= {path: holding(reply) for path, reply in site.pages.items() if path.startswith("/item")}
    return release


def at_work(site):
    return {seen.headers["User-Agent"] for seen in site.log[:] if seen.path.startswith("/item")}


def test_a_killed_and_a_frozen_worker_leave_the_bytes_of_a_local_run(project, site, team):
    expected = stock(site, 6)
    team.spider(SPIDER)
    project.run("run", "spider.yaml", "--dir", "local")
    local = written(project)
    (project.folder / "out.json").unlink()
    site.log.clear()
    release = hold_items(site)
    leader, killed, frozen, steady = team.assemble("killed", "frozen", "steady")
    wait_until(lambda: len(at_work(site)) == 4, leader)
    stop(killed)
    frozen.send_signal(signal.SIGSTOP)
    release.set()
    its_own = [seen.path for seen in site.log[:] if seen.headers["User-Agent"] == "frozen"]
    wait_until(lambda: any(site.paths.count(path) > 1 for path in its_own))
    frozen.send_signal(signal.SIGCONT)
    team.ends(leader, frozen, steady)
    assert (project.records("out.json"), written(project)) == (expected, local)
    assert not any(PASSWORD.encode() in path.read_bytes() for path in project.folder.glob("runs/spider/*"))


@pytest.mark.parametrize(("how", "exits"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_workers_go_on_without_the_leader_and_resume_writes_the_outputs(project, site, team, how, exits):
    expected = stock(site, 2)
    release = hold_items(site)
    team.spider(SPIDER)
    leader, worker = team.assemble("one")
    wait_until(lambda: len(at_work(site)) == 2, leader)
    stop(leader, how)
    assert leader.returncode == exits
    assert json.loads(team.run("status", "--json").stdout)["status"] == "running"
    release.set()
    team.ends(worker)
    site.log.clear()
    team.run("resume")
    assert (project.records("out.json"), site.log) == (expected, [])


def test_a_worker_that_is_told_to_stop_hands_its_pages_back(project, site, team):
    expected = stock(site, 1)
    release = hold_items(site)
    team.spider(SPIDER)
    team.env["COLLECTOR_LEASE_SECONDS"] = "600"
    leader, worker = team.assemble("one")
    wait_until(lambda: len(at_work(site)) == 2, leader)
    worker.terminate()
    team.ends(worker, exits=143)
    release.set()
    team.ends(leader)
    assert project.records("out.json") == expected


def test_workers_move_to_the_run_that_restart_begins(project, site, team):
    expected = stock(site, 1)
    release = hold_items(site, lambda seen: seen.headers["User-Agent"] != "one")
    team.spider(SPIDER)
    first = team.start("run", "first")
    wait_until(lambda: at_work(site), first)
    worker = team.start("worker", "one")
    team.hear(worker, "Joined run 1")
    worker.send_signal(signal.SIGSTOP)
    stop(first)
    second = team.start("run", "second", "--restart")
    wait_until(lambda: "second" in at_work(site), second)
    worker.send_signal(signal.SIGCONT)
    team.hear(worker, "Joined run 2")
    release.set()
    team.ends(second, worker)
    assert (project.records("out.json"), project.report["run"]) == (expected, 2)


def test_a_process_frozen_inside_a_commit_is_evicted(project, site, team):
    import psycopg

    expected = stock(site, 1)
    release = hold_items(site)
    team.spider(SPIDER)
    leader = team.start("run", "leader")
    wait_for_requests(site, 3, leader)
    frozen = psycopg.connect(team.url, application_name="collector_spider")
    frozen.execute("SELECT 1 FROM collector_spider.runs FOR UPDATE")
    release.set()
    team.ends(leader)
    frozen.close()
    assert project.records("out.json") == expected


def test_database_restarts_are_waited_out(project, site, shaky_team):
    team, expected = shaky_team, stock(site, 12)
    release = hold_items(site, lambda seen: seen.path == "/item/119")
    project.spider(SPIDER + "outputs: [out.json, {adapter: jsonl, path: live.jsonl, ordered: false}]")
    leader, worker = team.assemble("one")
    team.hear(worker, "Joined")
    for mode, requests in (("immediate", 25), ("fast", 75)):
        wait_until(lambda: len(site.log) >= requests, leader)  # noqa: B023
        team.server.stop(mode)
        team.server.start()
    release.set()
    team.ends(leader, worker)
    streamed = [
        json.loads(line)["title"] for line in (project.folder / "live.jsonl").read_text().splitlines()
    ]
    assert project.records("out.json") == expected
    assert sorted(streamed) == sorted(record["title"] for record in expected)


def test_a_signal_ends_the_wait_for_the_database(project, site, shaky_team):
    team, expected = shaky_team, stock(site, 1)
    release = hold_items(site)
    team.spider(SPIDER)
    leader, worker = team.assemble("one")
    wait_until(lambda: len(at_work(site)) == 2, leader)
    team.server.stop()
    try:
        team.hear(worker, "Lost the database")
        worker.terminate()
        team.ends(worker, exits=143)
    finally:
        team.server.start()
    release.set()
    team.ends(leader)
    assert project.records("out.json") == expected


def test_workers_give_up_on_a_host_together(team, project, site):
    site.pages |= {"/p/1": ["<h1>A", Reply(status=403)], "*": Reply(status=403, delay=0.02)}
    team.project.spider("""
        seeds: {url: "SITE/p/{{ n }}", for: {n: {from: 1, to: 200}}}
        fields: {t: h1}
        http: {rate: 0, concurrency: 2, per_host: 4, backoff: 0.001, give_up_after: 20}
    """)
    leader, worker = team.assemble("a")
    team.ends(leader, exits=1)
    team.ends(worker)
    assert site.paths.count("/p/1") == 11
    assert project.failures["/p/200"] == "host_down"
