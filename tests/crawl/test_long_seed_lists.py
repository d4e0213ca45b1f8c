"""A crawl starts while its seeds are still being stored, and comes out as if they had all come first."""

import signal
import time

import pytest
from local_site import redirect

# Chunks of two seeds. The thirteenth is not read until there is a file `go`.
GATED = """
    import functools, pathlib, time
    from collector.crawl.seeding import Seeder
    from collector.seeds import stream

    def gated(seeder, store_next=Seeder.store_next):
        if seeder.run.seed_chunks < 12 or pathlib.Path("go").exists():
            return store_next(seeder)
        time.sleep(0.01)
        pathlib.Path(f"done-{seeder._store.last_run().counts.done}").touch()

    stream.stream_seeds = functools.partial(stream.stream_seeds, size=2)
    Seeder.store_next = gated
"""
SPIDER = """
    seeds: {urls_from: seeds.txt}
    fields: {title: h1}
    follow: {links: a}
    outputs: [out.csv]
    http: {rate: 0, per_host: 8}
"""


@pytest.fixture
def gated(project, site, other_site):
    """The first seeds lead to a later seed, to a page on its site, and to a page of no seed's."""
    site.pages["*"] = other_site.pages["*"] = lambda seen: f"<h1>{seen.path}</h1>"
    site.pages["/1"] = f'<h1>links</h1><a href="/29">.</a><a href="{other_site.url}/linked">.</a>'
    site.pages["/2"] = redirect(f"{other_site.url}/moved")
    site.pages["/3"] = '<h1>more</h1><a href="/deeper">.</a>'
    seeds = [f"{site.url}/{number}" for number in range(1, 31)] + [f"{other_site.url}/last"]
    (project.folder / "seeds.txt").write_text("\n".join(seeds))
    project.spider(SPIDER)
    return project


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def start_and_wait(project, *arguments):
    project.patch(GATED)
    process = project.start("run", "spider.yaml", *arguments)
    wait_for((project.folder / "done-21").exists)  # of 24, since three lead elsewhere
    return process


def all_at_once(project, *arguments):
    project.run("run", "spider.yaml", "--dir", "whole", *arguments)
    project.site.log.clear()
    text = (project.folder / "out.csv").read_text()
    (project.folder / "out.csv").unlink()
    return text


@pytest.mark.parametrize("limit", [(), ("--set", "limits.max_pages=32")])
def test_pages_are_fetched_before_the_last_seed_is_read_with_the_same_result(gated, site, state, limit):
    expected = all_at_once(gated, *limit)
    with start_and_wait(gated, *state, *limit) as process:
        assert "/deeper" not in site.paths
        (gated.folder / "go").touch()
        assert process.wait(60) == 0
    found = (gated.folder / "out.csv").read_text()
    if limit:  # which link gets the last place depends on which page is done first
        assert (len(found.splitlines()), "/last" in found) == (33, True)
    else:
        assert found == expected
        assert "/linked" in found
    assert len(site.paths) == len(set(site.paths))


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_run_that_is_stopped_while_seeding_resumes_to_the_same_result(gated, site, number):
    expected = all_at_once(gated)
    with start_and_wait(gated) as process:
        process.send_signal(number)
        assert process.wait(60) != 0
    (gated.folder / "go").touch()
    assert "has not read all its seeds yet" in gated.run("replay", "spider.yaml", exits=2).stderr
    assert "Resuming run 1" in gated.run().stderr
    assert (gated.folder / "out.csv").read_text() == expected
    assert site.paths.count("/4") == 1


def test_max_time_ends_the_crawl_but_every_seed_is_counted(gated):
    gated.patch(GATED)
    with gated.start("run", "spider.yaml", "--set", "limits.max_time=0.01") as process:
        wait_for(lambda: any(gated.folder.glob("done-*")))
        (gated.folder / "go").touch()
        assert process.wait(60) == 0
    stats = gated.report["stats"]
    assert (gated.report["status"], stats["requested_pages"] + stats["pending_pages"]) == ("limited", 31)


def test_a_mistake_in_a_later_entry_is_refused_before_any_request(project, site):
    (project.folder / "rows.csv").write_text("id\n1\n")
    many = '{url: "SITE/{{ n }}", for: {n: {from: 1, to: 6000}}}'
    project.spider(f'seeds: [{many}, {{rows_from: rows.csv, url: "SITE/{{{{ row.typo }}}}"}}]')
    assert "seeds[1] cannot be used with rows.csv" in project.run(exits=2).stderr
    assert site.log == []


def test_a_mistake_far_down_a_file_writes_nothing_and_the_mended_file_starts_afresh(project, site):
    site.pages["*"] = lambda seen: f"<h1>{seen.path}</h1>"
    rows = "id\n" + "".join(f"{number}\n" for number in range(30))
    (project.folder / "rows.csv").write_text(rows)
    project.spider('seeds: {rows_from: rows.csv, url: "SITE/{{ row.id }}"}\nfields: {title: h1}')
    mistake = 'if seeder._store.last_run().has_begun: raise stream.UsageError("Line 25 is wrong.")'
    project.patch(GATED.replace("time.sleep(0.01)", mistake))
    assert "Line 25 is wrong." in project.run(exits=2).stderr
    assert site.paths
    assert not (project.folder / "runs/spider/records.json").exists()
    (project.folder / "go").touch()
    project.run()
    assert project.records() == [{"title": f"/{number}"} for number in range(30)]
