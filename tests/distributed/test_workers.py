"""Several real processes on one run in a real PostgreSQL."""

import json
import signal
from collections import Counter

import pytest
from catalogue import SPIDER, stock, stop, wait_for_requests, wait_until
from local_site import Reply, json_reply
from postgres_server import PASSWORD, PostgresServer, find_programs
from programs import require

SHORT_LEASE = {"COLLECTOR_LEASE_SECONDS": "3"}
BUSY = "outputs: [out.json, out.csv]\nhttp: {rate: 0, concurrency: 2, per_host: 8, backoff: 0.01}\n"


class Team:
    """Each process has its own User-Agent, so the site's log shows who did what."""

    def __init__(self, project, url):
        self.project, self.url, self.processes = project, url, []

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in self.processes:
            if not process.stderr.closed:
                stop(process)

    def start(self, command, name, *more):
        arguments = [command, "spider.yaml", "--state", self.url, "--set", f"http.user_agent={name}", *more]
        self.processes.append(self.project.start(*arguments, env=SHORT_LEASE))
        return self.processes[-1]

    def worker(self, name, *more):
        return self.start("worker", name, "--wait", "60", *more)

    def run(self, command, *more, **options):
        return self.project.run(
            command, "spider.yaml", "--state", self.url, *more, env=SHORT_LEASE, **options
        )

    def assemble(self, *names):
        """The leader last, once the workers are waiting for it."""
        workers = [self.worker(name) for name in names]
        for worker in workers:
            assert "Waiting" in worker.stderr.readline()
        return self.start("run", "leader"), *workers

    def shares(self):
        return Counter(seen.headers["User-Agent"] for seen in self.project.site.log)


@pytest.fixture
def team(project, postgres_url):
    with Team(project, postgres_url) as team:
        yield team


def ends_well(*processes):
    for process in processes:
        said = process.communicate(timeout=120)[1]
        assert process.returncode == 0, said
        assert PASSWORD not in said


def written(project):
    return [(project.folder / name).read_bytes() for name in ("out.json", "out.csv")]


def test_a_killed_and_a_frozen_worker_leave_the_bytes_of_a_local_run(project, site, team):
    expected = stock(site, 30, delay=lambda: 0.03)
    project.spider(SPIDER + BUSY)
    project.run("run", "spider.yaml", "--dir", "local", "--set", "http.concurrency=8")
    local = written(project)
    (project.folder / "out.json").unlink()
    site.log.clear()
    leader, killed, frozen, steady = team.assemble("killed", "frozen", "steady")
    wait_until(lambda: team.shares()["killed"] > 2 and team.shares()["frozen"] > 2, leader)
    stop(killed)
    frozen.send_signal(signal.SIGSTOP)
    wait_until(lambda: len(site.paths) > len(set(site.paths)) or leader.poll() is not None)
    frozen.send_signal(signal.SIGCONT)
    ends_well(leader, frozen, steady)
    assert (project.records("out.json"), written(project)) == (expected, local)
    assert not any(PASSWORD.encode() in path.read_bytes() for path in project.folder.glob("runs/spider/*"))


def test_the_rate_and_max_pages_belong_to_the_run(project, site, team):
    stock(site, 1, per_list=60)
    project.spider(SPIDER + "http: {rate: 10, per_host: 8}\nlimits: {max_pages: 31}")
    ends_well(*team.assemble("one", "two"))
    times = sorted(seen.at for seen in site.log)
    assert len(site.paths) == 31
    # Arrival is a little less even than sending, most of all on a busy machine.
    assert max(sum(start <= time < start + 1 for time in times) for start in times) <= 12


def test_cookies_reach_every_worker(project, site, team):
    site.pages["/"] = Reply("".join(f"<a href=/{n}>.</a>" for n in range(60)), headers={"Set-Cookie": "in=1"})
    site.pages["*"] = lambda seen: Reply("<p>x</p>", 200 if seen.headers["Cookie"] else 403, delay=0.05)
    project.spider("seeds: SITE/\nfollow: {links: a}\n" + BUSY)
    ends_well(*team.assemble("one"))
    assert len(team.shares()) == 2


def test_workers_go_on_without_the_leader_and_resume_writes_the_outputs(project, site, team):
    expected = stock(site, 6, delay=lambda: 0.03)
    project.spider(SPIDER + BUSY)
    leader, worker = team.assemble("one")
    wait_until(lambda: team.shares()["one"], leader)
    stop(leader)
    ends_well(worker)
    assert json.loads(team.run("status", "--json").stdout)["stats"]["pending_pages"] == 0
    site.log.clear()
    team.run("resume")
    assert (project.records("out.json"), site.log) == (expected, [])


def test_a_database_restart_is_waited_out(project, site):
    expected = stock(site, 12, delay=lambda: 0.03)
    project.spider(SPIDER + BUSY)
    with (
        PostgresServer(require(find_programs(), "PostgreSQL")) as server,
        Team(project, server.new_database()) as team,
    ):
        leader, worker = team.assemble("one")
        wait_for_requests(site, 25, leader)
        server.stop()
        server.start()
        ends_well(leader, worker)
    assert project.records("out.json") == expected


def test_a_worker_frozen_inside_a_commit_is_evicted(project, site, team):
    import psycopg

    expected = stock(site, 5, delay=lambda: 0.03)
    project.spider(SPIDER + BUSY)
    leader = team.start("run", "leader")
    wait_for_requests(site, 3, leader)
    frozen = psycopg.connect(team.url, application_name="collector_spider")
    frozen.execute("SELECT 1 FROM collector_spider.runs FOR UPDATE")
    ends_well(leader)
    frozen.close()
    assert project.records("out.json") == expected


def test_a_dedicated_worker_only_processes(project, site, other_site, team):
    stock(site, 2)
    other_site.pages["/data"] = json_reply({"data": {"seen": True}}, delay=0.05)
    project.spider(SPIDER + BUSY + f"processors: {{url: '{other_site.url}/data', tag: seen}}")
    worker = team.worker("dedicated", "--only", "seen")
    assert "Waiting" in worker.stderr.readline()
    ends_well(team.start("run", "leader"), worker)
    assert (len(project.records("out.seen.json")), len(other_site.paths)) == (22, 22)
    assert list(team.shares()) == ["leader"]


def test_the_other_commands_take_state_too(project, site, team):
    expected = stock(site, 1, per_list=2)
    site.pages["/item/1"] = [Reply(status=404), site.pages["/item/1"], "<h1>Changed</h1>"]
    project.spider(SPIDER)
    said = team.run("run", exits=1).stderr
    assert "collector replay" in said
    assert PASSWORD not in said
    team.run("replay")
    team.run("run")
    team.run("export", "--run", "1", "-o", "first.json")
    assert project.records("first.json") == expected
    assert json.loads(team.run("diff", "--json").stdout)["added"][0]["title"] == "Changed"
    project.spider(SPIDER.replace("h1", "h2"))
    assert "differs" in team.run("worker", "--wait", "0", exits=2).stderr


def test_a_wrong_password_is_not_shown(project, postgres_url):
    project.spider(SPIDER)
    wrong = postgres_url.replace(PASSWORD, "not-the-password")
    said = project.run("run", "spider.yaml", "--state", wrong, exits=3).stderr
    assert "authentication failed" in said
    assert "not-the-password" not in said
