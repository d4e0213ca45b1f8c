"""Requests that parser processes send obey the same limits, and give the same results."""

import threading
import time
from collections import Counter
from itertools import pairwise

import pytest
from local_site import Reply, redirect

# Delegate from the first request, on four cores, and note each.
ALWAYS = """
    import os
    from collector.crawl import delegation
    from collector.crawl.parsers import pool

    delegation.SAMPLE, delegation.START_AT, delegation.STOP_AT = 1, 0, 0
    os.cpu_count = lambda: 4

    def fetch(process, job, *callbacks, send=pool.ParserProcess.fetch):
        with open("delegated", "a") as log:
            print((job.hop or job.visit.request).url, file=log)
        send(process, job, *callbacks)

    pool.ParserProcess.fetch = fetch
"""
# The first page is parsed before any other is known, so a parser process is ready for the rest.
LISTED = """
    seeds: SITE/
    follow: {links: a, page: item}
    pages:
      item:
        fields:
          title: h1
"""
SLOW = """\
          slow: {css: p, regex: "(a+)+$"}
"""


@pytest.fixture
def project(project):
    project.patch(ALWAYS)
    return project


def list_items(site, count, page=lambda seen: f"<h1>{seen.path}</h1>"):
    site.pages |= {"/": "".join(f'<a href="/{number}">.</a>' for number in range(count)), "*": page}


def delegated(project):
    return (project.folder / "delegated").read_text().replace(project.site.url, "").split()


def titles(project):
    return [record["title"] for record in project.records()]


def test_every_kind_of_answer_comes_out_as_from_the_main_process(project, site, monkeypatch):
    monkeypatch.setenv("TOKEN", "a-long-secret")

    def crawl(name):
        list_items(site, 30)
        site.pages |= {
            "/21": Reply(status=404),
            "/22": redirect("/moved"),
            "/23": [Reply(status=500), "<h1>second try</h1>"],
            "/24": '<meta http-equiv="refresh" content="0; url=/refreshed">',
            "/25": lambda seen: f"<h1>{seen.headers['Authorization']}</h1>",
            "/26": Reply("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\ncut", raw=True),
        }
        project.run("run", "spider.yaml", "--dir", name, exits=1)
        report = project.json(f"{name}/report.json")
        failures = [(each["url"], each["error"]) for each in project.json(f"{name}/failures.json")]
        return project.json(f"{name}/records.json"), failures, report["warnings"], report["fields"]

    project.spider(
        LISTED + '    auth: {bearer: "{{ env.TOKEN }}"}\n    http: {rate: 0, backoff: 0, per_host: 1}'
    )
    found = crawl("delegated.d")
    assert {f"/{number}" for number in range(21, 27)} <= set(delegated(project))
    project.patch("")
    assert found == crawl("plain")
    assert "Bearer ***" in [record["title"] for record in found[0]]
    project.run("run", "spider.yaml", "--dir", "delegated.d", "--offline", exits=1)
    assert project.json("delegated.d/records.json") == found[0]


def test_cookies_pass_from_each_request_to_the_next_and_a_stored_page_is_revalidated(project, site):
    def page(seen):
        headers = {"Set-Cookie": f"last={seen.path[1:]}", "ETag": '"v1"'}
        status = 304 if seen.headers["If-None-Match"] == '"v1"' else 200
        return Reply("" if status == 304 else f"<h1>{seen.headers['Cookie']}</h1>", status, headers)

    list_items(site, 20, page)
    project.spider(LISTED + "    http: {rate: 0, per_host: 1}")
    for _ in range(2):
        site.log.clear()
        project.run()
        assert titles(project) == ["None"] + [f"last={number}" for number in range(19)]
    assert all(seen.headers["If-None-Match"] for seen in site.log[2:])
    assert delegated(project).count("/10") >= 2


def test_several_processes_keep_per_host_between_them(project, site, state):
    lock, counts = threading.Lock(), Counter()

    def page(seen):
        with lock:
            counts["now"] += 1
            counts["most"] = max(counts["most"], counts["now"])
        time.sleep(0.004)
        with lock:
            counts["now"] -= 1
        return f"<h1>{seen.path}</h1>"

    list_items(site, 500, page)
    project.spider(LISTED + "    http: {rate: 0, per_host: 5, concurrency: 16}")
    project.patch(ALWAYS + "    pool.MAX_BACKLOG = 1")
    project.run("run", "spider.yaml", *state)
    assert titles(project) == [f"/{number}" for number in range(500)]
    assert (counts["most"] <= 5, len(site.paths)) == (True, 501)
    assert delegated(project)


def test_the_rate_and_a_pause_hold(project, site):
    list_items(site, 8)
    site.pages["/4"] = [Reply(status=429, headers={"Retry-After": "1"}), "<h1>/4</h1>"]
    project.spider(LISTED + "    http: {rate: 4, backoff: 0}")
    project.run()
    assert titles(project) == [f"/{number}" for number in range(8)]
    assert "/4" in delegated(project)
    assert all(after.at - before.at > 0.15 for before, after in pairwise(site.log[1:]))
    refused = [seen.path for seen in site.log].index("/4")
    assert site.log[refused + 1].at - site.log[refused].at >= 1


def test_a_page_that_hangs_its_process_is_the_only_one_lost(project, site):
    list_items(site, 40)
    site.pages["/20"] = f"<h1>.</h1><p>{'a' * 60}b</p>"
    project.spider(LISTED + SLOW + "    limits: {extract_timeout: 1}\n    http: {rate: 0, per_host: 1}")
    project.run(exits=1)
    assert "/20" in delegated(project)
    assert project.failures == {"/20": "crash"}
    assert titles(project) == [f"/{number}" for number in range(40) if number != 20]
