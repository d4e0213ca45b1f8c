"""Drives a store as the engine does, with no network."""

from contextlib import ExitStack

from collector.model import ExtractResult, Failure, Link, Request, Visit
from collector.results.collect import collect_results
from collector.results.report import build_report
from collector.seeds.stream import stream_seeds
from collector.spider.load import parse_spider
from collector.store.claims import Capacity
from collector.store.opening import open_store
from collector.store.results.encoder import ResultEncoder, key_of
from collector.store.runs.run import RunSettings
from collector.store.work import CommitBatch, Outcome, Verdict

BASE = "http://site.test"


def url_of(path):
    return path if "://" in path else BASE + path


def path_of(claim):
    return claim.request.url.removeprefix(BASE)


def visit(path, **more):
    return Visit(Request(url_of(path)), "start", **more)


class Rig:
    def __init__(self, folder, name, state, seeds, settings):
        http = "" if "http:" in settings else "http: {rate: 0, per_host: 8, robots: ignore}"
        text = f"seeds: {[url_of(seed) for seed in seeds]}\nfields: {{path: p}}\n{http}\n{settings}"
        self.spider = parse_spider(text, folder / f"{name}.yaml")
        self.directory, self.state = folder / name, state
        self.settings = RunSettings.of(self.spider)
        self.encoder = ResultEncoder(1, self.spider.scope)
        self.stack = ExitStack()

    def __enter__(self):
        self.open()
        run = self.store.plan_run(self.spider, self.settings, None)
        self.store.set_owner(self.spider, self.directory)
        self.store.begin(run)
        for position, extracted in enumerate(stream_seeds(self.spider, run.times)):
            self.store.add_seeds(1, position, self.encoder.seeds(extracted))
        self.store.end_seeding(1)
        return self

    def __exit__(self, *error):
        self.stack.close()

    def connect(self):
        return self.stack.enter_context(open_store(self.spider, self.directory, self.state, create=True))

    def open(self):
        self.store = self.connect()
        self.store.lead()
        self.scheduler = self.store.scheduler(self.spider, 1)

    def crash_and_resume(self):
        self.stack.close()
        self.open()
        self.store.resume(1, self.settings)

    def offer(self, pages=100, tasks=None):
        return self.scheduler.commit_and_claim(
            CommitBatch(), Capacity(pages, 100, lambda claim: True, tasks or {})
        )

    def claim(self, pages=100):
        return self.offer(pages).claims

    def commit(self, *outcomes):
        self.scheduler.commit(CommitBatch(list(outcomes)))

    def done(self, claim, links=(), following=None, rows=None):
        extracted = ExtractResult(
            rows=[{"path": path_of(claim)}] if rows is None else rows,
            links=[Link(visit(path)) for path in links],
            next=visit(following) if following else None,
        )
        encoded_result = self.encoder.page(
            extracted, claim.visit, key_of(1, claim.visit), claim.request.url, 0
        )
        return Outcome(claim, Verdict.DONE, encoded_result)

    def failed(self, claim):
        return Outcome(claim, Verdict.FAILED, failure=Failure("http_status", "It failed.", 500))

    def paths(self):
        with collect_results(self.store, 1) as results:
            return [record["path"] for record in results.spool.datasets["records"]]

    def failures(self):
        with collect_results(self.store, 1) as results:
            return [failure["url"].removeprefix(BASE) for failure in results.stats.first_failures]

    def stats(self):
        with collect_results(self.store, 1) as results:
            return build_report(self.spider, results)["stats"]
