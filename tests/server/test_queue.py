import json
import random
import threading
from contextlib import closing

import pytest
from local_site import Reply
from served import NUMBERS, Served, numbered, until

from collector.server.jobs import JobQueue, JobSpec


@pytest.fixture
def gate(site):
    """The pages after the fifth wait for it."""
    opened = threading.Event()
    site.pages["*"] = lambda seen: (int(seen.path[1:]) <= 5 or opened.wait(120)) and numbered(seen)
    yield opened
    opened.set()


def status(server, name):
    return server.get(f"{name}/runs/1")["status"]


@pytest.mark.parametrize("seed", [1, 2])
def test_every_accepted_run_finishes_once_whatever_is_killed(project, other_site, seed):
    dice, names = random.Random(seed), ["a", "b", "c"]
    project.site.pages["*"] = other_site.pages["*"] = lambda seen: Reply(numbered(seen), delay=0.02)
    for name in names:
        project.spider(
            (NUMBERS % 40).replace("SITE", other_site.url if name == "c" else "SITE"), f"{name}.yaml"
        )
    with Served(project.folder) as server:
        for name in names:
            assert server.post(f"{name}/runs") == {"run": 1}
        moments = [0, *sorted(dice.sample(range(1, 120), 3)), 120]
        victims = dice.sample(["server", "runs", "both", "server", "both"], 5)
        for moment, victim in zip(moments, victims, strict=True):
            until(lambda moment=moment: len(project.site.paths) + len(other_site.paths) >= moment)
            if victim != "server":
                server.kill_runs()
            if victim != "runs":
                server.kill()
                server.start()
        for name in names:
            assert server.reaches(f"{name}/runs/1")["ok"]
            assert len(server.get(f"{name}/runs")) == 1
            assert [record["n"] for record in project.json(f"runs/{name}/records.json")] == list(range(1, 41))


def test_a_job_whose_run_had_finished_starts_no_other(project):
    """As when the server is killed between the end of a process and its note of that."""
    project.spider(NUMBERS % 2, "a.yaml")
    project.run("run", "a.yaml")
    (project.folder / "runs/.server").mkdir()
    with closing(JobQueue(project.folder / "runs/.server/queue.db")) as queue:
        queue.start(queue.add("a", JobSpec("a.yaml", "runs/a", "a", arguments=["--restart"])))
    with Served(project.folder) as server:
        server.reaches("a/runs/1")
        assert len(server.get("a/runs")) == 1
    assert len(project.site.paths) == 2


def test_sigterm_leaves_runs_to_carry_on_and_a_stopped_one_waits(server, project, gate):
    for name in "abc":
        project.spider(NUMBERS % 10, f"{name}.yaml")
        server.post(f"{name}/runs")
    until(lambda: server.get("a/runs/1")["stats"]["records"] == 5)
    assert server.numbers("a/runs/1") == [1, 2, 3, 4, 5]
    server.post("a/runs", 409)
    server.ask("DELETE", "a", 409)
    server.post("c/runs/1/stop")
    server.post("a/runs/1/stop")
    server.reaches("a/runs/1", "interrupted")
    until(lambda: server.get("b/runs/1")["stats"]["records"] == 5)
    server.process.terminate()
    assert server.process.wait(60) == 0
    assert json.loads(project.run("status", "b.yaml", "--json").stdout)["status"] == "interrupted"

    gate.set()
    server.start()
    server.reaches("b/runs/1")
    assert [status(server, name) for name in "ac"] == ["interrupted", "interrupted"]
    for name in "ac":
        server.post(f"{name}/runs/1/resume")
        server.reaches(f"{name}/runs/1")
        assert server.numbers(f"{name}/runs/1") == list(range(1, 11))


def test_a_hung_run_holds_up_only_its_own_host(server, project, other_site, gate):
    other_site.pages["*"] = numbered
    for name in ("hung", "same"):
        project.spider(NUMBERS % 10, f"{name}.yaml")
    elsewhere = (NUMBERS % 2).replace("SITE", other_site.url)
    project.spider(elsewhere, "other.yaml")
    project.spider(elsewhere + "auth: {bearer: '{{ env.NOT_SET }}'}", "unset.yaml")
    with project.start("run", "hung.yaml") as outside:
        until(lambda: "/6" in project.site.paths)
        assert status(server, "hung") == "running"
        server.post("hung/runs", 409)
        assert "outside the server" in server.post("hung/runs/1/stop", 409)["msg"]
        server.post("same/runs")
        assert "NOT_SET" in server.run("unset", "interrupted")["error"]
        assert server.run("other")["ok"]
        assert status(server, "same") == "queued"
        gate.set()
        outside.communicate()
    assert server.reaches("same/runs/1")["ok"]


def test_runs_past_jobs_wait_and_a_changed_spider_starts_afresh(project, other_site, gate):
    other_site.pages["*"] = numbered
    project.spider(NUMBERS % 10, "a.yaml")
    project.spider((NUMBERS % 2).replace("SITE", other_site.url), "b.yaml")
    with Served(project.folder, "--jobs", "1") as server:
        server.post("a/runs")
        server.post("b/runs")
        until(lambda: "/6" in project.site.paths)
        assert (status(server, "b"), other_site.paths) == ("queued", [])
        server.post("a/runs/1/stop")
        server.reaches("b/runs/1")
        project.spider(NUMBERS % 3, "a.yaml")
        assert "seeds" in server.post("a/runs/1/resume", 409)["msg"]
        assert server.run("a")["run"] == 2
        assert status(server, "a") == "interrupted"
        assert "Another server" in project.run("serve", "--port", "0", exits=3).stderr


def test_a_worker_joins_a_run_in_postgresql(project, postgres_url, gate):
    project.spider(NUMBERS % 30, "a.yaml")
    with Served(project.folder, "--state", postgres_url) as server:
        assert server.get("/api/spiders")[0]["last_run"] is None
        server.post("a/runs")
        until(lambda: "/6" in project.site.paths)
        with project.start("worker", "a.yaml", "--state", postgres_url, "-v") as worker:
            assert worker.stderr.readline()
            gate.set()
            assert "done with run 1" in worker.communicate(timeout=120)[1]
        assert server.reaches("a/runs/1")["ok"]
        assert server.numbers("a/runs/1") == list(range(1, 31))
    assert not (project.folder / "runs/a/state.db").exists()
