"""What several real processes share in one run, and what each has for itself."""

import json
import threading
import time
from itertools import pairwise

import pytest
from catalogue import SPIDER, stock, wait_until
from local_site import Reply, json_reply
from postgres_server import PASSWORD


@pytest.mark.parametrize(("rate", "robots"), [(10, ""), (0, "User-agent: *\nCrawl-delay: 0.1")])
def test_the_pace_and_max_pages_belong_to_the_run(project, site, team, rate, robots):
    stock(site, 1, per_list=60, delay=lambda: 0.25)  # too slow for one process to keep the pace
    site.pages["/robots.txt"] = robots
    project.spider(SPIDER + f"http: {{rate: {rate}, per_host: 8, concurrency: 1}}\nlimits: {{max_pages: 21}}")
    team.env["COLLECTOR_LEASE_SECONDS"] = "60"
    team.ends(*team.assemble("one", "two"))
    assert len(site.paths) == 21
    assert len(team.shares()) > 1
    # A busy machine can delay an arrival, but none can come early. The later ones all follow the first.
    first, *later = sorted(seen.at for seen in site.log if seen.path != "/robots.txt")
    assert all(at - first >= 0.1 * position for position, at in enumerate(later))


def test_per_host_belongs_to_the_run(project, site, team):
    spans = []

    def slow(seen):
        time.sleep(0.1)
        spans.append((seen.at, time.monotonic()))
        return "<h1>Item</h1>"

    site.pages |= {"/list/0": "".join(f"<a class=item href=/{n}>.</a>" for n in range(20)), "*": slow}
    project.spider(SPIDER + "http: {rate: 0, per_host: 2}")
    team.env["COLLECTOR_LEASE_SECONDS"] = "60"
    team.ends(*team.assemble("one", "two"))
    assert len(spans) == 20
    assert max(sum(start <= at < end for start, end in spans) for at, _ in spans) <= 2


def test_retry_after_pauses_every_process(project, site, team):
    expected = stock(site, 1, per_list=4)
    site.pages["/item/0"] = [Reply(status=429, headers={"Retry-After": "1"}), site.pages["/item/0"]]
    project.spider(SPIDER + "http: {rate: 0, per_host: 1, backoff: 0.01}")
    team.env["COLLECTOR_LEASE_SECONDS"] = "60"
    team.ends(*team.assemble("one"))
    pause = next(after.at - seen.at for seen, after in pairwise(site.log) if seen.path == "/item/0")
    assert pause >= 1
    assert project.records() == expected


def answer_once_two_have_asked(site, reply):
    """So that the leader cannot do it all before its worker has begun."""
    both = threading.Event()

    def page(seen):
        if len({each.headers["User-Agent"] for each in site.log[:] if each.path[1:].isdigit()}) == 2:
            both.set()
        both.wait(25)
        return reply

    site.pages["*"] = page


def test_cookies_are_shared_and_secrets_are_not(project, site, team):
    site.pages["/"] = Reply("".join(f"<a href=/{n}>.</a>" for n in range(9)), headers={"Set-Cookie": "in=1"})
    answer_once_two_have_asked(site, "<p>x</p>")
    team.spider("seeds: SITE/\nfollow: {links: a}\nauth: {bearer: '{{ env.TOKEN }}'}\n")
    assert "TOKEN" in team.run("worker", exits=2).stderr
    worker = team.worker("one", TOKEN="token-of-one")
    team.ends(team.start("run", "leader", TOKEN="token-of-leader"), worker)
    sent = {
        (seen.headers["User-Agent"], seen.headers["Authorization"], seen.headers["Cookie"])
        for seen in site.log
        if seen.path[1:].isdigit()
    }
    assert sent == {(name, f"Bearer token-of-{name}", "in=1") for name in ("one", "leader")}


def test_a_dedicated_worker_only_processes(project, site, other_site, team):
    stock(site, 1)
    callers = set()

    def data(seen):
        callers.add(json.loads(seen.body)["meta"]["config"]["caller"])
        wait_until(lambda: len(callers) == 2)
        return json_reply({"data": {"seen": True}})

    other_site.pages["/data"] = data
    config = "{caller: '{{ env.CALLER }}'}"
    team.spider(
        SPIDER + f"processors: {{url: '{other_site.url}/data', tag: seen, channels: 1, config: {config}}}\n"
    )
    team.env["COLLECTOR_LEASE_SECONDS"] = "60"
    worker = team.worker("dedicated", "--only", "seen", CALLER="dedicated")
    team.ends(team.start("run", "leader", CALLER="leader"), worker)
    assert (len(project.records("out.seen.json")), len(other_site.paths)) == (11, 11)
    assert list(team.shares()) == ["leader"]


def test_a_worker_needs_a_run_and_its_own_permission_for_programs(team):
    team.spider(SPIDER)
    assert "has no run" in team.run("worker", "--wait", "0", exits=2).stderr
    team.spider(SPIDER + "processors: {command: [cat], tag: copy}\n")
    assert "--allow-programs" in team.run("worker", exits=2).stderr


def test_the_other_commands_take_state_too(project, site, team):
    expected = stock(site, 1, per_list=2)
    site.pages["/item/1"] = [Reply(status=403), site.pages["/item/1"], "<h1>Changed</h1>"]
    project.spider(SPIDER)
    said = team.run("run", exits=1).stderr
    assert "collector replay" in said
    assert PASSWORD not in said
    team.run("replay")
    team.run("run")
    team.run("export", "--run", "1", "-o", "first.json")
    assert project.records("first.json") == expected
    assert json.loads(team.run("diff", "--json").stdout)["added"][0]["title"] == "Changed"
    assert "already finished" in team.run("worker", "--wait", "0").stderr
    project.spider(SPIDER.replace("h1", "h2"))
    assert "differs" in team.run("worker", "--wait", "0", exits=2).stderr
