"""A run in a thread is watched and stopped through its handle, with no signal."""

import threading
from concurrent.futures import ThreadPoolExecutor

import collector
from collector.crawl.handle import RunHandle
from collector.crawl.runner import Options, RunCallbacks, open_runner

SPIDER = """
    seeds: {url: "SITE/{{ n }}", for: {n: {from: 1, to: 20}}}
    fields: {n: {css: p, type: integer}}
    http: {rate: 0, concurrency: 1}
"""


def run(spider, directory, handle):
    with open_runner(
        spider, Options(directory), RunCallbacks(lambda *words: ""), handle, create=True
    ) as runner:
        return runner.run()


def test_another_thread_reads_the_progress_and_stops_the_run(project, site, capfd):
    three_done, stopped = threading.Event(), threading.Event()

    def page(seen):
        if len(site.paths) > 3:
            stopped.wait(20)
        return f"<p>{seen.path[1:]}</p>"

    def on_progress(run):
        if run.counts.done == 3:
            three_done.set()

    site.pages["*"] = page
    spider, directory = collector.load(project.spider(SPIDER)), project.folder / "state"
    handle = RunHandle(on_progress)
    with ThreadPoolExecutor() as pool:
        future = pool.submit(run, spider, directory, handle)
        assert three_done.wait(20)
        assert (handle.run.counts.done, handle.run.counts.admitted, handle.run.counts.records) == (3, 20, 3)
        assert len(list(collector.records(spider, directory=directory))) == 3
        handle.stop()
        stopped.set()
        report = future.result(20)
    assert (report["status"], report["ok"], report["outputs"]) == ("interrupted", False, [])
    assert handle.run.status == "interrupted"
    assert 3 <= handle.run.counts.records == report["stats"]["records"] < 20
    assert capfd.readouterr().err == ""

    assert collector.resume(spider, directory=directory)["ok"]
    assert [record["n"] for record in collector.records(spider, directory=directory)] == list(range(1, 21))


def test_a_run_that_is_stopped_while_seeding_fetches_nothing_and_resumes(project, site):
    site.pages["*"] = "<p>1</p>"
    spider, directory = collector.load(project.spider(SPIDER)), project.folder / "state"
    handle = RunHandle(lambda run: handle.stop())
    assert run(spider, directory, handle)["status"] == "interrupted"
    assert site.log == []

    handle = RunHandle()
    report = run(spider, directory, handle)
    handle.stop()  # too late to change anything
    assert (report["run"], report["ok"], report["stats"]["records"]) == (1, True, 20)
    assert handle.run.finished
