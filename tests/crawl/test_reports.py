"""What a run says of itself: the summary, --quiet, report.html, and report.json while it runs."""

import threading
import time

import pytest
from catalogue import stop
from local_site import Reply, json_reply
from parsel import Selector

API = 'seeds: SITE/\nformat: json\neach: "@"\nkey: id\n'
QUIET = ("run", "spider.yaml", "--quiet")


def items(count, price=5):
    return json_reply([{"id": n, "price": price} for n in range(count)])


def texts(project, css):
    page = Selector((project.folder / "runs/spider/report.html").read_text(encoding="utf-8"))
    return [" ".join(" ".join(node.xpath(".//text() | @href").getall()).split()) for node in page.css(css)]


def test_the_report_sets_a_run_beside_its_baseline(project, site):
    site.pages["/"] = [items(10), items(11, 6), items(3, None)]
    project.spider(API + "outputs: my shop.csv")
    project.run()
    assert texts(project, "#baseline") == []
    project.run()
    assert texts(project, ".verdict.good a") == ["../../my%20shop.csv my shop.csv"]
    assert texts(project, "#baseline h3") == ["What changed: 1 added, 0 removed, 10 changed"]
    assert "Changed id: 0 price: 5 → 6" in texts(project, ".changes tr")
    said = project.run(*QUIET).stderr
    assert "run 3 completed, but shrank" in said
    assert "11 records in run 2" in said
    assert texts(project, ".verdict.good") == []
    rows = texts(project, ".compared tbody tr")
    assert rows[0] == "Records 11 3 \N{MINUS SIGN}8"
    assert rows[-1] == "price has a value 100% 0% \N{MINUS SIGN}100 points"


def test_quiet_speaks_only_when_something_is_wrong(project, site):
    site.pages["/"] = [Reply(status=503), items(2), items(2), Reply(status=404)]
    project.spider(API + "http: {rate: 0, backoff: 0.01, robots: ignore}")
    assert project.run(*QUIET).stderr == ""
    assert project.run(*QUIET, "--log-json").stderr == ""
    assert "404" in project.run(*QUIET, exits=1).stderr


@pytest.mark.parametrize(
    ("path", "reply", "helps"),
    [
        ("/", Reply(status=503), True),
        ("/", Reply(status=404), False),
        ("/", "<h1>not JSON</h1>", False),
        ("/robots.txt", Reply(status=503), True),
        ("/robots.txt", "User-agent: *\nDisallow: /", False),
    ],
)
def test_replay_is_advised_only_where_it_can_help(project, site, path, reply, helps):
    site.pages[path] = reply
    project.spider(API)
    said = project.run(exits=1).stderr
    assert ("collector replay" in said, "--reuse" in said) == (helps, not helps)


def test_report_json_has_true_counts_while_the_run_is_going(project, site):
    release = threading.Event()
    site.pages |= {"/1": items(3), "/2": items(4), "/3": lambda seen: release.wait(60) and items(5)}
    project.spider(API.replace("SITE/", "[SITE/1, SITE/2, SITE/3]") + "http: {rate: 0, per_host: 1}")
    process, deadline = project.start(), time.monotonic() + 60
    try:
        while "/3" not in site.paths or project.report["stats"]["successful_pages"] < 2:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        stats = project.report["stats"]
        assert (project.report["status"], stats["pending_pages"]) == ("running", 1)
        assert (stats["records"], stats["duplicate_records"]) == (4, 3)
    finally:
        stop(process)
        release.set()


@pytest.mark.parametrize("size", [0, 1, 100, 4096, 8192, -4096, -1000, -1])
def test_a_state_file_that_is_empty_or_cut_short_is_refused(project, site, size):
    site.pages["/"] = items(2)
    project.spider(API)
    project.run()
    state = project.folder / "runs/spider/state.db"
    state.write_bytes(left := state.read_bytes()[:size])
    for command in ("run", "status"):
        assert "damaged" in project.run(command, "spider.yaml", exits=3).stderr
    assert state.read_bytes() == left


def test_a_first_start_that_was_killed_and_a_state_that_was_moved_away_start_cleanly(project, site):
    site.pages["/"] = items(2)
    project.spider(API)
    folder = project.folder / "runs/spider"
    folder.mkdir(parents=True)
    (folder / "state.db").touch()
    project.run()
    (folder / "state.db").rename(folder / ".state.db.partial")
    project.run("run", "spider.yaml", "-o", "x.unknown", exits=2)
    assert "run 1 completed" in project.run().stderr
