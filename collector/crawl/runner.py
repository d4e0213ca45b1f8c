"""The commands that lead a run: run, resume and replay. Each ends by writing the outputs and the report."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from collector import logs
from collector.crawl.driving import client_for, drive
from collector.crawl.engine import Engine
from collector.crawl.page_handler import announce_pause
from collector.crawl.signals import Interrupted, Signals, give_up
from collector.errors import CollectorError, UsageError
from collector.fetch.http.client import Client
from collector.model import ExtractResult, Record
from collector.output import Adapter
from collector.results.collect import collect_results, prune
from collector.results.destinations import open_adapters
from collector.results.outputs import OutputWriter, raise_if_failed
from collector.results.report import Report, brief_report, build_report, write_report_json, write_reports
from collector.spider.definition import Spider
from collector.spider.load import require_env
from collector.store.encoder import ResultEncoder
from collector.store.opening import make_private, no_run_yet, open_store, run_directory
from collector.store.replay import ReplaySelection
from collector.store.runs import Run, RunSettings, Status, seed_files_digest
from collector.store.store import Store
from collector.text import counted

SEED_CHUNKS_CHECKED = 5


@dataclass(frozen=True)
class Options:
    directory: str | Path | None = None
    state: str | None = None
    outputs: Sequence[str | Path | Mapping[str, Any]] = ()
    offline: bool = False
    allow_programs: bool = False


@dataclass(frozen=True)
class RunCallbacks:
    """Who is watching the command."""

    command: Callable[..., str]  # the line to type for another command on this run
    say: Callable[[str], None] = logs.info
    progress: Callable[[Run], None] = lambda run: None
    conclude: Callable[[Report, list[Record]], None] = lambda report, first_failures: None
    give_up: Callable[[Interrupted], None] = give_up


@dataclass
class Runner:
    spider: Spider
    options: Options
    callbacks: RunCallbacks
    store: Store
    directory: Path
    began: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        self.store.lead()
        self.policy = RunSettings.of(self.spider, self.options.offline)
        self.last = next(reversed(self.store.runs()), None)
        self.signals = Signals(self.stop_at_once)
        self.seeds: Iterator[ExtractResult] | None = None

    def run(self, restart: bool = False) -> Report:
        if self.last is None or self.last.finished or restart:
            return self.start()
        return self.resume()

    def start(self) -> Report:
        run = self.store.plan_run(self.spider, self.policy, self.last)
        client, adapters = self.prepare(run)
        self.seeds = self.read_seeds(run)
        self.store.set_owner(self.spider, self.directory)
        self.store.begin(run)
        return self.carry_on(run.number, client, adapters)

    def resume(self) -> Report:
        run = self.existing_run()
        if run.finished and run.status == "completed":
            self.callbacks.say(f"Run {run.number} is complete. Writing its outputs again.")
            require_env(self.spider, ["outputs"])
            return self.carry_on(run.number, None, self.adapters(run))
        if change := self.change_since(run):
            if not run.seeded:
                return self.start()  # nothing has been fetched
            raise UsageError(
                f"Run {run.number} of {self.spider.name} is not complete, and {change} since it began. "
                "Only http, auth, limits, expect and outputs may change during a run. Undo the change to "
                f"carry on, or start afresh with `{self.callbacks.command('run', '--restart')}`."
            )
        client, adapters = self.prepare(run)
        self.callbacks.say(f"Resuming run {run.number}, with {counted(run.done + run.failed, 'page')} done.")
        self.store.resume(run.number, self.policy)
        return self.carry_on(run.number, client, adapters)

    def replay(self, selection: ReplaySelection) -> Report:
        run = self.existing_run()
        if not run.seeded:
            raise UsageError(
                f"Run {run.number} has fetched nothing yet. Use `{self.callbacks.command('run')}`."
            )
        client, adapters = self.prepare(replace(run, layout={}))
        count = self.store.replay(run.number, self.spider, self.policy, selection)
        rest = "" if run.finished else " The run was interrupted, so it carries on too."
        self.callbacks.say(f"Replaying {counted(count, 'page')} of run {run.number}.{rest}")
        if run.spider != self.spider.fingerprint:
            self.callbacks.say(
                "The spider has changed. Other pages keep their records, and each request keeps its URL, "
                "own headers and body. To change those too, start a new run."
            )
        return self.carry_on(run.number, client, adapters)

    def existing_run(self) -> Run:
        if self.last is None:
            raise no_run_yet(self.spider, self.store.db.label)
        return self.last

    def change_since(self, run: Run) -> str | None:
        if run.spider != self.spider.fingerprint:
            return "the spider, or a --var or --set, has changed"
        return "a seed file has changed" if run.seed_files != seed_files_digest(self.spider) else None

    def prepare(self, run: Run) -> tuple[Client, list[Adapter]]:
        """Everything that can be refused is, before the state is touched."""
        require_env(self.spider, ["outputs", "processors"] if self.options.offline else None)
        if self.spider.processors:
            from collector.processors.pool import check_processors

            check_processors(self.spider, allow_programs=self.options.allow_programs)
        return client_for(self.spider, run, self.options.offline), self.adapters(run)

    def adapters(self, run: Run) -> list[Adapter]:
        spider = replace(self.spider, datasets=run.datasets) if run.layout else self.spider
        return open_adapters(spider, self.options.outputs, self.directory / "records.json", run=run.times)

    def carry_on(self, number: int, client: Client | None, adapters: list[Adapter]) -> Report:
        make_private(self.directory)
        self.current = self.store.run(number)
        with (
            self.signals,
            OutputWriter(self.spider, self.store, self.current, adapters, live=True) as output_writer,
        ):
            try:
                status = self.crawl(client, output_writer) if client else self.current.status
                report = self.conclude(status, output_writer)
            except Interrupted:
                if client:
                    self.conclude("interrupted", None)
                raise
            except (CollectorError, OSError) as error:
                with suppress(OSError):
                    write_report_json(
                        self.directory, brief_report(self.spider, self.current, "interrupted", str(error))
                    )
                raise
        raise_if_failed(report)
        return report

    def crawl(self, client: Client, output_writer: OutputWriter) -> Status:
        write_report_json(self.directory, brief_report(self.spider, self.current, "running"))
        if not self.current.seeded:
            self.seed(self.current)
        output_writer.start_streams()
        if not self.options.offline:
            for host, seconds in self.store.pauses():
                announce_pause(host, seconds)
        engine = Engine(self.spider, self.store, self.current, client)
        drive(engine, self.signals, self.began, self.watch)
        return "limited" if self.store.has_pending(self.current.number) else "completed"

    def read_seeds(self, run: Run) -> Iterator[ExtractResult]:
        """The first are read at once, so that a mistake in them is refused before the state is touched."""
        from collector.seeds.stream import stream_seeds

        seed_batches = stream_seeds(self.spider, run.times)
        return chain(list(islice(seed_batches, SEED_CHUNKS_CHECKED)), seed_batches)

    def seed(self, run: Run) -> None:
        """All seeds are stored before the first request, since their hosts are the default scope."""
        encoder = ResultEncoder(run.number, self.spider.scope)
        try:
            seeds = self.seeds or self.read_seeds(run)
            for position, extracted in islice(enumerate(seeds), run.seed_chunks, None):
                self.watch(self.store.add_seeds(run.number, position, encoder.seeds(extracted)))
        except UsageError:
            # An empty run stays the last: the one before has lost its queue and scope, and cannot go on.
            self.store.begin(self.store.plan_run(self.spider, self.policy, run))
            raise
        self.store.end_seeding(run.number)

    def watch(self, run: Run) -> None:
        self.current = run
        self.callbacks.progress(run)

    def conclude(self, status: Status, output_writer: OutputWriter | None) -> Report:
        number = self.current.number
        self.store.stop(number, status)
        with collect_results(self.store, number) as results:
            report = build_report(self.spider, results)
            if output_writer:
                output_writer.write_all(results, report)
            if report["error"]:
                report.update(status="interrupted", ended=None)
            write_reports(self.directory, report, results, self.callbacks.command)
            clean = status == "completed" and not report["failure_kinds"] and not results.run.policy.offline
        written = report["status"] != "interrupted"
        with self.signals.deferred(lambda: None):  # the run is over, and must not be called interrupted
            self.store.finish(number, report, written=written, clean=clean and written)
            if written:
                prune(self.store, self.spider)
            self.callbacks.conclude(report, results.stats.first_failures)
        return report

    def stop_at_once(self, interruption: Interrupted) -> None:
        with suppress(OSError):
            write_report_json(self.directory, brief_report(self.spider, self.current, "interrupted"))
        self.callbacks.give_up(interruption)


@contextmanager
def open_runner(
    spider: Spider, options: Options, callbacks: RunCallbacks, *, create: bool
) -> Iterator[Runner]:
    directory = run_directory(spider, options.directory)
    with open_store(spider, directory, options.state, create=create) as store:
        yield Runner(spider, options, callbacks, store, directory)
