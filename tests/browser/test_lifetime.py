"""Kills, crashes and hangs: no row is lost or doubled, and no browser is left."""

import os
import signal
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest
import trio
from local_site import Reply

from collector.fetch.browser import fetcher, process
from collector.fetch.http.client import Client
from collector.fetch.single import PageLoader
from collector.model import Request
from collector.spider.load import parse_spider

LIST = """<ul id=l></ul><button id=b>More</button><script>let n = 0; (b.onclick = async () => {
    l.innerHTML += await (await fetch(`/rows${location.pathname}/${++n}`)).text();
    b.hidden = n == 2 })()</script>"""
SPIDER = """
    seeds: {url: "SITE/{{ n }}", for: {n: {from: 1, to: 3}}}
    browser: true
    each: li
    fields: {t: ""}
    pagination: {click: "#b"}
    http: {rate: 0, backoff: 0.01, concurrency: %d}
"""
ROWS = [{"t": f"/rows/{page}/{n}"} for page in range(1, 4) for n in (1, 2)]


def processes_with(mark):
    """The command lines of the processes that a test's command started, by id."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            line = (folder / "cmdline").read_bytes()
            if mark.encode() in line + (folder / "environ").read_bytes():
                found[int(folder.name)] = line
    return found


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def serve_lists(site, actions):
    """Each action runs once, while the request for its path waits."""

    def answer(seen):
        if action := actions.pop(seen.path, None):
            action()
        return f"<li>{seen.path}" if seen.path.startswith("/rows") else LIST

    site.pages["*"] = answer


@pytest.fixture
def env():
    """Chromium overwrites its environment, but names its profile, which is in this folder."""
    with tempfile.TemporaryDirectory() as folder:
        yield {"TMPDIR": folder}


def test_a_killed_run_leaves_no_browser_and_resumes_to_the_same_rows(project, site, env):
    seen = {}

    def stop(kill):
        seen.update(processes_with(env["TMPDIR"]))
        kill(command.pid, signal.SIGKILL)

    project.spider(SPIDER % 2)
    for path, kill in (("/rows/1/2", os.kill), ("/rows/3/2", os.killpg)):
        seen.clear()
        serve_lists(site, {path: partial(stop, kill)})
        with project.start(env=env) as command:
            assert command.wait(120) == -signal.SIGKILL
        assert any(b"--type=renderer" in line for line in seen.values())
        wait_until(lambda: not processes_with(env["TMPDIR"]))
        assert os.listdir(env["TMPDIR"]) == []
    project.run(env=env)
    assert project.records() == ROWS
    wait_until(lambda: not processes_with(env["TMPDIR"]))


def test_a_crash_of_the_tab_the_browser_or_the_driver_costs_an_attempt(project, site, env):
    victims, killed = [b"--type=renderer", b"--remote-debugging-pipe", b"browser.driver.main"], set()

    def crash(victim):
        for pid, line in processes_with(env["TMPDIR"]).items():
            if victim in line:
                killed.add(victim)
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)

    serve_lists(site, {f"/rows/{n}/2": partial(crash, victim) for n, victim in enumerate(victims, 1)})
    project.spider(SPIDER % 1)
    project.run(env=env)
    assert killed == set(victims)
    assert (project.records(), [site.paths.count(f"/{n}") for n in (1, 2, 3)]) == (ROWS, [2, 2, 2])
    wait_until(lambda: not processes_with(env["TMPDIR"]))


def test_failures_name_their_cause_and_cost_only_their_page(project, site):
    site.pages |= {
        "/missing": "<p>Nothing",
        "/hangs": "<script>for (;;);</script>",
        "/down": "<script>fetch('/api')</script>",
        "/api": Reply(status=500),
        "/fine": "<h1 class=late>Oak</h1>",
    }
    project.spider("""
        seeds: [SITE/missing, SITE/hangs, SITE/down, SITE/fine]
        browser: {wait_for: .late}
        fields: {t: h1}
        http: {rate: 0, timeout: 5, retries: 0, per_host: 4}
    """)
    project.run(exits=1)
    assert project.records() == [{"t": "Oak"}]
    assert project.failures == {"/missing": "browser", "/hangs": "browser", "/down": "http_status"}
    missing, hangs, down = (failure["error"] for failure in project.json("runs/spider/failures.json"))
    assert (".late" in missing, "busy" in hangs, "/api" in down) == (True, True, True)
    assert (project.folder / missing.rpartition(" is in ")[2]).read_bytes().startswith(b"\x89PNG")


async def test_the_browser_is_replaced_after_many_pages(site, tmp_path, monkeypatch):
    started, start = [], process.DriverProcess.start

    async def counting(user_agent):
        started.append(await start(user_agent))
        return started[-1]

    monkeypatch.setattr(process.DriverProcess, "start", counting)
    monkeypatch.setattr(process, "PAGES_PER_BROWSER", 3)
    monkeypatch.setattr(fetcher, "MAX_TABS", 2)
    site.pages["*"] = "<script>document.write(location.pathname + '!')</script>"
    spider = parse_spider(f"seeds: {site.url}\nbrowser: true\nhttp: {{rate: 0}}", tmp_path / "s.yaml")
    drawn = []

    async def load(number):
        drawn.append(f"/{number}!".encode() in (await loader.get(Request(f"{site.url}/{number}"))).body)

    async with Client(spider) as client, trio.open_nursery() as nursery:
        loader = PageLoader(spider, client, [site.url])
        for number in range(6):
            nursery.start_soon(load, number)
    assert (drawn, [driver.is_alive for driver in started]) == ([True] * 6, [False, False])


async def test_a_tab_is_replaced_after_many_pages(site, tmp_path, monkeypatch):
    """A tab's history grows with each page."""
    fewer = "from collector.fetch.browser.driver import main; main.PAGES_PER_TAB = 2; serve("
    monkeypatch.setattr(process, "BOOTSTRAP", process.BOOTSTRAP.replace("serve(", fewer))
    site.pages["*"] = "<h1></h1><script>document.querySelector('h1').append(history.length)</script>"
    spider = parse_spider(f"seeds: {site.url}\nbrowser: true\nhttp: {{rate: 0}}", tmp_path / "s.yaml")
    async with Client(spider) as client:
        loader = PageLoader(spider, client, [site.url])
        first, second, third = [(await loader.get(Request(f"{site.url}/{n}"))).body for n in range(3)]
    assert first == third != second


def test_a_process_without_a_browser_leaves_its_pages_to_a_worker(project, site, postgres_url):
    site.pages |= {
        "/": "<a href=/1></a><a href=/2></a>",
        "/1": "<script>document.write('<p><a href=/plain/1></a>')</script>",
        "/2": "<script>document.write('<p><a href=/plain/2></a>')</script>",
        "*": lambda seen: f"<h1>{seen.path}</h1>",
    }
    project.spider("""
        seeds: SITE/
        follow: {links: a, page: drawn}
        pages:
          drawn: {browser: true, follow: {links: p a, page: plain}}
          plain: {fields: {t: h1}}
    """)
    shared = ("spider.yaml", "--state", postgres_url)
    with project.start("run", *shared, env={"COLLECTOR_BROWSER": "./none"}) as leader:
        try:
            project.run(
                "worker", *shared, "--browser-only", "--wait", "60", "--set", "http.user_agent=worker"
            )
            assert "wait for a worker" in leader.communicate(timeout=60)[1]
        finally:
            leader.kill()
    assert project.records() == [{"t": "/plain/1"}, {"t": "/plain/2"}]
    by_worker = {seen.path for seen in site.log if seen.headers["User-Agent"] == "worker"}
    assert by_worker - {"/robots.txt"} == {"/1", "/2"}
