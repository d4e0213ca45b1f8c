"""What a bad run leaves in the outputs, also when it is killed, and whether its advice works."""

import re
import shlex
import threading

import pytest
from catalogue import stop, wait_until

LIST = "seeds: [SITE/]\neach: li\nkey: n\nfields: {n: b, price: i}\n"
GUARDED = LIST + "expect: {max_drop: 0.2}\n"
LIVE = LIST + "pagination: {next: a}\nexpect: {min_records: 5}\noutputs: {path: live.jsonl, ordered: false}\n"


def items(count):
    return "".join(f"<li><b>{n}</b><i>5</i></li>" for n in range(count))


def lines(project, name):
    path = project.folder / name
    return path.read_text().splitlines() if path.exists() else []


def advice(said, command):
    return shlex.split(re.search(rf"`collector ({command} [^`]*)`", said)[1])


class Gate:
    """A page that does not answer until it is opened."""

    def __init__(self):
        self.reached, self.opened = threading.Event(), threading.Event()

    def __call__(self, seen):
        self.reached.set()
        self.opened.wait(60)
        return ""

    def kill_at(self, process):
        wait_until(self.reached.is_set, process)
        stop(process)
        self.opened.set()


@pytest.mark.parametrize("existed", [True, False])
def test_a_growing_file_gets_its_earlier_records_back_even_after_a_kill(project, site, existed):
    project.spider(LIVE)
    site.pages |= {"/": [items(8), items(1) + "<a href=/more>.</a>"], "/more": (gate := Gate())}
    project.run()
    good = lines(project, "live.jsonl")
    if not existed:
        (project.folder / "live.jsonl").unlink()
    crawl = project.start()
    wait_until(lambda: len(lines(project, "live.jsonl")) == 1, crawl)
    gate.kill_at(crawl)
    site.pages["/more"] = items(3)
    project.run(exits=1)
    assert project.report["outputs"] == ([] if existed else ["live.jsonl"])
    assert (project.report["withheld"], len(lines(project, "live.jsonl"))) == (True, 8 if existed else 3)
    assert not existed or lines(project, "live.jsonl") == good
    site.pages["/"] = items(9)
    project.run()
    assert len(lines(project, "live.jsonl")) == 9
    assert not list(project.folder.glob(".*"))


def test_a_withheld_run_writes_the_file_of_a_dataset_that_has_none_yet(project, site):
    site.pages |= {"/": [items(8), items(2) + "<a href=/d>.</a>"], "/d": "<h1>D</h1>"}
    project.spider(GUARDED + "outputs: out.json")
    project.run()
    more = "follow: {links: a, page: d}\npages: {d: {dataset: d, fields: {t: h1}}}"
    project.spider(GUARDED + "outputs: out.json\n" + more)
    project.run(exits=1)
    assert (len(project.records("out.json")), project.records("out.d.json")) == (8, [{"t": "D"}])


def test_kills_while_a_run_is_withheld_and_published_change_nothing(project, site, other_site, state):
    """Outputs are written in order, so one that does not answer holds the command between the others."""
    site.pages["/"] = [items(8), items(2)]

    def spider(stream):
        streamer = f"{{adapter: streamer, url: '{other_site.url}/'}}, " if stream else ""
        name = "new" if stream else "old"
        project.spider(GUARDED + f"outputs: [first.json, {name}.json, {streamer}last.json]")

    def sizes():
        return len(project.json("first.json")), len(project.json("last.json"))

    spider(stream=False)
    project.run("run", "spider.yaml", *state)
    spider(stream=True)
    other_site.pages["/"] = gate = Gate()
    crawl = project.start("run", "spider.yaml", *state)
    wait_until((project.folder / "new.json").exists, crawl)
    gate.kill_at(crawl)
    spider(stream=False)
    project.run("run", "spider.yaml", *state, exits=1)
    assert (project.report["run"], project.report["withheld"], sizes()) == (2, True, (8, 8))

    spider(stream=True)
    other_site.pages["/"] = gate = Gate()
    gate.kill_at(project.start("publish", "spider.yaml", *state))
    assert sizes() == (2, 8)
    project.run("run", "spider.yaml", *state)
    assert (project.report["run"], sizes(), site.paths) == (2, (2, 2), ["/", "/"])
    project.run("run", "spider.yaml", *state)
    assert project.report["baseline"] == {"run": 2, "records": 2}


@pytest.mark.parametrize("named", [(), ("-o", "out.json")])
def test_the_commands_that_a_shrunken_run_names_write_its_outputs(project, site, named):
    output = "out.json" if named else "runs/spider/records.json"
    project.spider(LIST)
    site.pages["/"] = [items(8), items(2)]
    project.run("run", "spider.yaml", *named)
    project.run(*advice(project.run("run", "spider.yaml", *named).stderr, "export"))
    assert len(project.json(output)) == 8
    project.spider(GUARDED)
    said = project.run("run", "spider.yaml", *named, exits=1).stderr
    assert "withheld" in project.run("export", "spider.yaml", "--run", "3", exits=2).stderr
    assert "Give -o" in project.run("export", "spider.yaml", exits=2).stderr
    project.run(*advice(said, "publish"))
    assert len(project.json(output)) == 2


def test_a_replay_of_empty_pages_is_advised_and_mends_a_withheld_run(project, site):
    project.spider(GUARDED)
    site.pages["/"] = [items(8), "<p>Are you human?", items(9)]
    project.run()
    assert "replay spider.yaml --empty" in project.run(exits=1).stderr
    project.run("replay", "spider.yaml", "--empty")
    assert len(project.records()) == 9
