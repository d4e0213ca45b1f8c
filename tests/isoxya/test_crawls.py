import json
import os
import random
import signal
import subprocess
import threading

import pytest
from local_site import LocalSite, Reply, json_reply, redirect

from collector.server.isoxya.crawls import MAX_REFUSED_TRIES, Crawls
from collector.server.isoxya.resources import Crawl, Plugin, Site
from collector.server.jobs import JobQueue
from collector.server.settings import ServerSettings


def links(*urls):
    return "".join(f"<a href='{url}'>" for url in urls)


def statuses(api, crawl):
    return {body["url"].split("/", 3)[3]: body["data"]["status"] for body in api.streamed(crawl)}


def test_a_crawl_keeps_to_its_site_and_children_check_the_other_links(api, site):
    with LocalSite() as neighbour:
        neighbour.pages["/up"] = links("/further")
        site.pages.update(
            {
                "/": links("/a[1]", "/moved", "/gone", "/secret", f"{neighbour.url}/up"),
                "/a[1]": "",
                "/moved": redirect(f"{neighbour.url}/down"),
                "/robots.txt": "User-agent: *\nDisallow: /secret",
            }
        )
        config = {"home": "{{ env.HOME }}", "n": "5"}
        began = api.crawl(site.url, validate=True, agent="{{ me }}", processor_config={"a/{{ b }}": config})
        crawl = api.ended(began)
        (child,), (listed,) = api.get(f"{crawl['href']}/crawl"), api.get(f"{crawl['href']}/list")
        child = api.ended(child)
    assert (len(crawl), crawl["status"], crawl["pages"], crawl["progress"]) == (18, "completed", 4, 100)
    assert statuses(api, crawl) == {"": 200, "a%5B1%5D": 200, "moved": 302, "gone": 404}
    assert {seen.headers["User-Agent"] for seen in site.log} == {"{{ me }}"}
    first = api.streamed(crawl)[0]
    assert first["crawl"] == {"began": crawl["began"], "href": crawl["href"]}
    assert first["processor"] == {"href": api.processor, "tag": "a/{{ b }}"}
    assert (first["site"]["href"], first["data"]["config"]) == (crawl["site"]["href"], config)
    assert child["parent"] == listed["crawl"] == {"href": crawl["href"]}
    assert (child["list"], child["depth_max"], listed["pages"]) == ({"href": listed["href"]}, 1, 2)
    assert (child["status"], statuses(api, child)) == ("completed", {"up": 200, "down": 404})
    assert sorted(neighbour.paths) == ["/down", "/up"]


def test_limits_and_cancelling(api, site):
    site.pages["*"] = links(*range(9))
    limited = api.ended(api.crawl(site.url, pages_max=3))
    assert (limited["status"], limited["pages"], len(api.streamed(limited))) == ("limited", 3, 3)
    empty = api.create(f"{limited['site']['href']}/list")["href"]
    assert api.ended(api.crawl(site.url, list={"href": empty}))["pages"] == 0

    arrived, answer = threading.Event(), threading.Event()
    site.pages["/"] = lambda seen: (arrived.set(), answer.wait(60), "")[-1]
    going, waiting = api.crawl(site.url), api.crawl(site.url)
    assert arrived.wait(60)
    assert api.http.delete(api.streamer).status_code == 409
    for crawl in (waiting, going, limited):
        status = api.http.patch(crawl["href"], json={"status": "canceled"}).json()["status"]
        assert status == ("limited" if crawl is limited else "canceled")
    answer.set()
    assert api.http.delete(api.streamer).status_code == 204
    api.stop()
    api.start()
    assert api.ended(api.crawl(site.url, streamers=[], depth_max=1))["status"] == "completed"
    assert site.paths.count("/") == 3
    assert api.get(going["href"])["status"] == "canceled"


def test_a_crawl_waits_for_a_streamer_that_refuses(api, site):
    site.pages["/"] = ""
    api.plugins.pages["/stream"] = [*[Reply(status=403)] * 3, "ok"]
    assert api.ended(api.crawl(site.url))["status"] == "completed"
    assert (site.paths, api.plugins.pages["/stream"]) == (["/"], ["ok"])


def test_a_crawl_is_canceled_if_a_streamer_keeps_refusing(tmp_path, project, site, other_site):
    site.pages["/"] = ""
    other_site.pages.update({"/data": json_reply({"data": 1}), "/stream": Reply(status=400)})
    queue = JobQueue(tmp_path / "queue.db")
    crawls = Crawls(ServerSettings(project.folder), queue)
    crawls.resources.save(Plugin(1, "/processor/1", "processor", f"{other_site.url}/data", "p", 1))
    crawls.resources.save(Plugin(2, "/streamer/1", "streamer", f"{other_site.url}/stream", "s", 2))
    asked = dict.fromkeys(["list", "depth_max", "pages_max"]) | {"agent": "a", "processor_config": {}}
    asked |= {"processors": [{"href": "/processor/1"}], "streamers": [{"href": "/streamer/1"}]}
    crawl = crawls.start(Site(1, site.url), asked)
    (job,) = queue.active()
    assert project.json(job.spec.file)["outputs"][0]["channels"] == 2
    place = (job.spec.file, "--dir", job.spec.directory)
    refusal = project.run("run", *place, exits=3).stderr
    for _ in range(MAX_REFUSED_TRIES):
        queue.end(queue.add(job.key, job.spec) or job, "failed", refusal)
    crawls.advance()
    assert crawls.resources.find(Crawl, created=crawl.created).status == "canceled"
    queue.close()
    other_site.pages["/stream"] = "ok"
    project.run("resume", *place)
    assert site.paths == ["/"]


@pytest.mark.parametrize(("api", "seed"), [("sqlite", 1), ("postgres", 2)], indirect=["api"])
def test_every_crawl_ends_once_whatever_is_killed(api, site, seed):
    chance = random.Random(seed)
    site.pages["/"] = links(*range(40), f"{api.plugins.url}/outside")
    site.pages["*"] = Reply(delay=0.05)
    crawl = api.crawl(site.url, validate=True)
    victims = chance.sample(["server", "run", "both"], 3)
    for victim, pages in zip(victims, sorted(chance.sample(range(1, 41), 3)), strict=True):
        api.until(lambda pages=pages: len(site.paths) >= pages)
        children = subprocess.run(["pgrep", "-P", str(api.process.pid)], capture_output=True).stdout.split()
        for pid in children if victim != "server" else ():
            os.kill(int(pid), signal.SIGKILL)
        if victim != "run":
            api.stop(signal.SIGKILL)
            api.start()
    assert api.ended(crawl)["pages"] == len(api.streamed(crawl)) == len(statuses(api, crawl)) == 41
    report = min(api.folder.glob("runs/.server/isoxya/*/report.json"))
    assert json.loads(report.read_text())["run"] == 1
    assert len(site.paths) < 2 * 41  # only what was in flight at a kill is asked for again
    (child,) = api.get(f"{crawl['href']}/crawl")
    assert statuses(api, api.ended(child)) == {"outside": 404}


def test_a_public_sites_link_does_not_lead_to_a_private_address(project, site, other_site):
    other_site.pages["/data"] = "{}"
    queue = JobQueue(project.folder / "queue.db")
    crawls = Crawls(ServerSettings(project.folder), queue)
    crawls.resources.save(Plugin(1, "/processor/1", "processor", f"{other_site.url}/data", "t", 1))
    asked = dict.fromkeys(["list", "pages_max", "depth_max"]) | {"agent": "a", "processor_config": {}}
    asked |= {"processors": [{"href": "/processor/1"}], "streamers": []}
    crawls.start(Site(1, site.url), asked, parent=Crawl(1, "https://example.com:443", "{}"))
    (job,) = queue.active()
    queue.close()
    project.run("run", job.spec.file, "--dir", "state", exits=1)
    assert site.log == []
    assert json.loads(other_site.log[0].body)["meta"]["error"] == "blocked_address"
