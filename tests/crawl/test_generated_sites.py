"""The whole runtime, over sockets, against a plain sequential crawl."""

import itertools
import json
from contextlib import suppress

from graphs import graphs, sequential_crawl
from hypothesis import given, settings
from hypothesis import strategies as st
from local_site import Reply

import collector
from collector.crawl.handle import RunHandle
from collector.crawl.runner import Options, RunCallbacks, open_runner

numbers = itertools.count()


class Crash(KeyboardInterrupt):
    """Like a kill, it leaves no chance to commit what is in hand."""


def crash_after(commits):
    left = itertools.count(commits, -1)

    def progress(run):
        if not next(left):
            raise Crash

    return progress


@settings(max_examples=12)
@given(
    graphs(),
    st.lists(st.tuples(st.sampled_from([0, 0.01, 0.04]), st.booleans()), min_size=12, max_size=12),
    st.lists(st.integers(0, 8), max_size=2),
)
def test_delays_failures_and_crashes_change_nothing(project, site, graph, moods, crashes):
    for name, (node, (delay, stumbles)) in enumerate(zip(graph.nodes, moods, strict=True)):
        links = "".join(f"<a class=link href=/{link}>.</a>" for link in node.links)
        following = "" if node.next is None else f"<a class=next href=/{node.next}>.</a>"
        page = Reply(f"<p>{name}</p>{links}{following}", status=404 if node.fails else 200, delay=delay)
        site.pages[f"/{name}"] = [Reply(status=500)] * stumbles + [page]
    spider = collector.load(
        project.spider(
            f"""
            seeds: {[f"SITE/{seed}" for seed in graph.seeds]}
            follow: {{links: a.link}}
            pagination: {{next: a.next}}
            fields: {{name: {{css: p, type: integer}}}}
            limits: {{max_depth: {99 if graph.max_depth is None else graph.max_depth}}}
            """
        )
    )
    options = Options(project.folder / str(next(numbers)))
    for commits in [*crashes, -1]:
        callbacks, handle = RunCallbacks(lambda *words: ""), RunHandle(crash_after(commits))
        with suppress(Crash), open_runner(spider, options, callbacks, handle, create=True) as runner:
            runner.resume() if runner.last else runner.run()
    records, failures = sequential_crawl(graph)
    assert [record["name"] for record in collector.records(spider, directory=options.directory)] == records
    failed = json.loads((options.directory / "failures.json").read_text())
    assert [failure["url"] for failure in failed] == [f"{site.url}/{page}" for page in failures]
