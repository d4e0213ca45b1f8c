"""Processors through the real command."""

import fcntl
import json
import os
import re
import signal
import threading
import time
from contextlib import contextmanager

import httpx
import pytest
from local_site import Reply, json_reply, redirect

RUN = ("run", "spider.yaml", "--allow-programs")
HANGING = """
import fcntl, signal, subprocess, time
def handle(request):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    held = open("lock", "w")
    fcntl.flock(held, fcntl.LOCK_EX)
    subprocess.Popen(["sleep", "100"], pass_fds=[held.fileno()])
    open("started", "w")
    time.sleep(100)
"""
MOODY = """
import base64, os, time
def handle(request):
    page = base64.b64decode(request["body"]).decode()
    if page == "hang": time.sleep(100)
    if page == "die": os._exit(1)
    return [] if page == "nonsense" else {"data": {"page": page}}
"""
TREE = """
import base64
def handle(request):
    n = int(base64.b64decode(request["body"]))
    return {"data": [{"n": n}, n], "urls": [f"/{child}" for child in (2 * n, 2 * n + 1, n + 3) if child < 40]}
"""


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_unlocked(path):
    with open(path) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


@contextmanager
def served(project, name):
    with project.start("processor", name, "--port", "0") as process:
        try:
            yield re.search(r"http://\S+/data", process.stderr.readline())[0]
        finally:
            process.terminate()
        assert process.stderr.read() == ""
    assert process.returncode == 143


def test_a_served_built_in_walks_a_site(project, site):
    site.pages |= {"/": "<a href=old>.</a>", "/old": redirect("/new"), "/new": "<p>end"}
    with served(project, "crawler-html") as url:
        project.spider(f"seeds: SITE/\nprocessors: {{url: '{url}', tag: pages}}")
        project.run()
    assert [record["status"] for record in project.records()] == [200, 302, 200]
    assert site.paths == ["/", "/old", "/new"]


def test_a_served_built_in_explains_a_bad_request(project):
    good = {"body": "", "header": {}, "meta": {"url": "http://shop.test/"}}
    bad = ["{", "[]", json.dumps(good | {"body": "é"}), json.dumps(good | {"meta": {}})]
    with served(project, "crawler-html") as url, httpx.Client(trust_env=False) as client:
        assert [client.post(url, content=body).status_code for body in bad] == [400] * 4
        assert client.post(url + "x", json=good).status_code == 404
        assert client.post(url, json=good).json()["urls"] == []
        taken = project.run("processor", "crawler-html", "--port", str(httpx.URL(url).port), exits=2)
    assert "--port" in taken.stderr


def test_a_misbehaving_processor_costs_only_its_own_result(project, site, tmp_path):
    names = ["first", "hang", "die", "nonsense", "last"]
    site.pages |= {f"/{name}": name for name in names}
    (tmp_path / "moody.py").write_text(MOODY)
    project.spider(f"""
        seeds: {[f"SITE/{name}" for name in names]}
        processors: [{{python: "moody:handle", tag: moody, timeout: 2}}, {{use: crawler-html}}]
        http: {{rate: 0, retries: 0}}
    """)
    project.run(*RUN, exits=1)
    assert project.failures == dict.fromkeys(["/hang", "/die", "/nonsense"], "processor")
    assert project.records("runs/spider/records.moody.json") == [{"page": "first"}, {"page": "last"}]
    assert len(project.records("runs/spider/records.crawler-html.json")) == len(site.paths) == 5


def test_what_a_processor_prints_stays_out_of_the_data(project, site, tmp_path):
    site.pages["/"] = ""
    (tmp_path / "chatty.py").write_text("def handle(request):\n    print('hello')\n    return {'data': 1}")
    project.spider("seeds: SITE/\nprocessors: {python: 'chatty:handle', tag: t}")
    result = project.run(*RUN, "-v", "-o", "-")
    assert json.loads(result.stdout)["data"] == 1
    assert "hello" in result.stderr


def test_a_hung_processor_and_its_children_die_with_a_killed_run(project, site, tmp_path):
    site.pages["/"] = ""
    (tmp_path / "hanging.py").write_text(HANGING)
    project.spider("seeds: SITE/\nprocessors: {python: 'hanging:handle', tag: t}")
    with project.start(*RUN) as process:
        try:
            eventually((tmp_path / "started").exists)
            assert not is_unlocked(tmp_path / "lock")
        finally:
            process.kill()
    eventually(lambda: is_unlocked(tmp_path / "lock"))


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_an_interrupted_run_writes_the_same_bytes(project, site, tmp_path, sent, status):
    site.pages |= {f"/{n}": Reply(str(n), delay=0.02) for n in range(40)}
    (tmp_path / "tree.py").write_text(TREE)
    project.spider("seeds: SITE/1\nprocessors: {python: 'tree:handle', tag: t, channels: 2}")
    project.run(*RUN, "--dir", "calm", "-o", "calm.json")
    for _ in range(2):
        site.log.clear()
        with project.start(*RUN, "-o", "rough.json") as process:
            eventually(lambda: len(site.paths) >= 8)
            os.killpg(process.pid, sent)
            errors = process.stderr.read()
        assert (process.returncode, "Traceback" in errors) == (status, False), errors
    project.run(*RUN, "-o", "rough.json")
    assert len(project.json("calm.json")) == 78
    assert (tmp_path / "rough.json").read_bytes() == (tmp_path / "calm.json").read_bytes()


def test_a_slow_processor_holds_back_fetching(project, site, other_site):
    released = threading.Event()
    site.pages["*"] = "page"
    other_site.pages["/"] = lambda seen: released.wait(60) and json_reply({})
    project.spider(f"""
        seeds: {{url: "SITE/{{{{ n }}}}", for: {{n: {{from: 1, to: 3000}}}}}}
        processors: {{url: "{other_site.url}", tag: slow}}
    """)

    def fetching_has_stopped():
        before = len(site.log)
        time.sleep(1)
        return other_site.log and len(site.log) == before

    with project.start() as process:
        try:
            eventually(fetching_has_stopped)
            held_at = len(site.log)
            released.set()
            eventually(lambda: len(site.log) > held_at)
        finally:
            process.kill()
    assert held_at < 1500


def test_validate_checks_where_a_link_redirects_to_outside_the_scope(project, site, other_site):
    site.pages |= {"/": "<a href=/go>.</a><a href=/old>.</a>", "/old": redirect("/new"), "/new": "new"}
    site.pages["/go"] = redirect(f"{other_site.url}/gone")
    project.spider(
        "seeds: SITE/\nscope: {private: true}\nprocessors: {use: crawler-html, config: {validate: true}}"
    )
    project.run(exits=1)
    assert (project.failures, site.paths.count("/new")) == ({f"{other_site.url}/gone": "http_status"}, 1)
