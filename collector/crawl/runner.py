"""The commands that lead a run: run, resume and replay. Each ends by writing the outputs and the report.

Whatever can be refused is checked before the state is touched, and a run is marked finished only after its
last output is written. So after any error or kill, the same command carries on with nothing lost.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import count, islice
from pathlib import Path
from typing import Any

from collector import logs
from collector.crawl.browser_hosts import browser_share
from collector.crawl.engine import Engine
from collector.crawl.files.saving import replace_changed_files
from collector.crawl.files.scratch import Scratch
from collector.crawl.handle import RunHandle
from collector.crawl.live_report import LiveReport
from collector.crawl.page_handler import announce_pause
from collector.crawl.seeding import FIRST_CHUNKS, Seeder, read_seeds
from collector.crawl.signals import Interrupted
from collector.errors import CollectorError, OutputError, UsageError
from collector.fetch.http.client import Client
from collector.model import ExtractResult, Record
from collector.output import Adapter
from collector.results.baseline.verdict import Judge, warning
from collector.results.baseline.watermark import less_lookback
from collector.results.collect import Layouts, collect_results
from collector.results.notices.notifier import Notifier, watching_state
from collector.results.outputs.destinations import open_adapters
from collector.results.outputs.owed import OwedOutputs, is_overdue, outputs_need_other_vars
from collector.results.outputs.writer import OutputWriter
from collector.results.pruning import prune
from collector.results.queries import find_run
from collector.results.report import Report, brief_report, build_report
from collector.results.report_files import write_report_json, write_reports
from collector.spider.definition import Auth, Http, Spider
from collector.spider.load import require_env
from collector.store.opening import make_private, open_store, run_directory
from collector.store.replay import ReplaySelection
from collector.store.runs.history import load_watermark
from collector.store.runs.reuse import change_since, reuse_responses
from collector.store.runs.run import Run, RunSettings, Status
from collector.store.store import Store
from collector.text import counted


@dataclass(frozen=True)
class Options:
    directory: str | Path | None = None
    state: str | None = None
    outputs: Sequence[str | Path | Mapping[str, Any]] = ()
    offline: bool = False
    allow_programs: bool = False


@dataclass(frozen=True)
class RunCallbacks:
    command: Callable[..., str]  # the line to type for another command on this run
    say: Callable[[str], None] = logs.info
    on_finish: Callable[[Report, list[Record]], None] = lambda report, first_failures: None


@dataclass
class Runner:
    spider: Spider
    options: Options
    callbacks: RunCallbacks
    handle: RunHandle
    store: Store
    directory: Path

    def __post_init__(self) -> None:
        self.began = time.monotonic()
        self.store.lead()
        self.settings = RunSettings.of(self.spider, self.options.offline)
        self.last = self.store.last_run()
        self._browser: bool | None = None
        self.seeds: Iterator[ExtractResult] | None = None
        self.owed = OwedOutputs(self.store, self.spider, self.callbacks.command, self.callbacks.say)
        self.notifier = Notifier(self.store, self.spider, self.directory, self.options.offline)

    def run(self, restart: bool = False, full: bool = False, reuse: bool = False) -> Report:
        last = self.last
        if reuse and (restart or not self._is_reusing()):
            return self._start(full, restart, reuse=True)
        if last is None or last.finished or restart or is_overdue(self.store, last):
            return self._start(full, restart)
        if full and not last.history.full:
            raise UsageError(
                f"Run {last.number} is not complete, and was not started with --full. Finish it first, "
                f"or start afresh with `{self.callbacks.command('run', '--full', '--restart')}`."
            )
        return self.resume() if last.owed is None else self._rewrite(last)

    def _is_reusing(self) -> bool:
        """Whether the last run is an interrupted --reuse of this spider, which the command resumes."""
        last = self.last
        if last is None or last.finished or last.reuses_from is None:
            return False
        return change_since(last, self.spider) is None

    def _reuse(self, run: Run) -> None:
        if self.last is None:
            self.callbacks.say("There is no earlier run to reuse, so every page is fetched.")
            return
        reuse_responses(run, self.last)
        if self.spider.cache:
            self.callbacks.say(
                f"Reading the pages that run {self.last.number} stored, and fetching the rest."
            )
        else:
            self.callbacks.say("With `cache: false` pages are not stored, so they are fetched again.")

    def _start(self, full: bool = False, restart: bool = False, reuse: bool = False) -> Report:
        if self.last and not restart:
            self._write_owed(before=self.last.number + 1)
            self.last = self.store.last_run()
        run = self.store.plan_run(self.spider, self.settings, self.last)
        run.history.full = full
        if watermark := self.spider.watermark:
            mark = self.store.db.read(lambda: load_watermark(self.store.db, run, watermark.field))
            run.history.watermark = None if mark is None else less_lookback(mark, watermark.lookback)
        if reuse:
            self._reuse(run)
        client, adapters = self._prepare(run, run.layout.datasets)
        self.seeds = read_seeds(self.spider, run.times)
        self.store.set_owner(self.spider, self.directory)
        if restart:
            self.store.forget_owed()
        self.store.begin(run)
        return self._execute(run.number, client, adapters)

    def resume(self) -> Report:
        run = find_run(self.store, self.spider)
        if run.status == "completed" and (run.finished or run.owed is not None):
            return self._rewrite(run)
        if change := change_since(run, self.spider):
            if not run.seeded:
                if run.has_begun:
                    self.callbacks.say(f"Run {run.number} had not read all its seeds, and {change}.")
                return self._start(run.history.full)  # nothing has reached an output
            command = self.callbacks.command
            raise UsageError(
                f"Run {run.number} of {self.spider.name} is not complete, and {change} since it began. "
                "Only http, auth, login, limits, expect and outputs may change during a run. Undo it to "
                f"carry on, start a new run on the pages fetched so far with `{command('run', '--reuse')}`, "
                f"or start afresh with `{command('run', '--restart')}`."
            )
        client, adapters = self._prepare(run, run.layout.datasets)
        self.callbacks.say(f"Resuming run {run.number}, with {counted(run.counts.requested, 'page')} done.")
        self.store.resume(run.number, self.settings)
        return self._execute(run.number, client, adapters)

    def _rewrite(self, run: Run) -> Report:
        """Write the outputs of a run whose crawl has ended."""
        if not run.finished and outputs_need_other_vars(self.spider, run):
            raise UsageError(f"Run {run.number} had other vars, which its outputs depend on. Give the same.")
        what = "the outputs that are not there" if run.withheld else "its outputs again"
        self.callbacks.say(f"Run {run.number} is complete. Writing {what}.")
        return self._execute(run.number, None, self._output_adapters(run))

    def publish(self) -> Report:
        run = find_run(self.store, self.spider)
        if not run.finished and run.owed is None:
            resume = self.callbacks.command("resume")
            raise UsageError(f"Run {run.number} is not complete. Finish it with `{resume}`, then publish it.")
        if outputs_need_other_vars(self.spider, run):
            raise UsageError(f"Run {run.number} had other vars, which its outputs depend on. Give the same.")
        adapters = self._output_adapters(run)
        self.store.publish(run.number)
        self.callbacks.say(f"Publishing run {run.number}.")
        return self._execute(run.number, None, adapters)

    def replay(self, selection: ReplaySelection) -> Report:
        run = find_run(self.store, self.spider)
        if not run.seeded:
            state = "has not read all its seeds" if run.has_begun else "has fetched nothing"
            raise UsageError(f"Run {run.number} {state} yet. Use `{self.callbacks.command('run')}`.")
        client, adapters = self._prepare(run, self.spider.datasets)
        pages = self.store.replay(run.number, self.spider, self.settings, selection)
        rest = "" if run.finished else " The run was interrupted, so it carries on too."
        self.callbacks.say(f"Replaying {counted(pages, 'page')} of run {run.number}.{rest}")
        if run.fingerprint != self.spider.fingerprint:
            self.callbacks.say(
                "The spider has changed. Other pages keep their records, and each request keeps its URL, "
                "own headers and body. To change those too, use "
                f"`{self.callbacks.command('run', '--reuse')}`."
            )
        return self._execute(run.number, client, adapters)

    def _prepare(self, run: Run, datasets: Layouts) -> tuple[Client, list[Adapter]]:
        """Check the environment, the processors and the outputs, before the state is touched."""
        require_env(self.spider, ["outputs", "processors"] if self.options.offline else None)
        self.notifier.check()
        if self.spider.processors:
            from collector.processors.pool import check_processors

            check_processors(self.spider, allow_programs=self.options.allow_programs)
        if not self.options.offline:
            self._browser = browser_share(self.spider, shared=self.store.db.shared)
        return client_for(self.spider, run, self.options.offline), self._adapters(run, datasets)

    def _adapters(self, run: Run, datasets: Layouts) -> list[Adapter]:
        spider = replace(self.spider, datasets=datasets)
        return open_adapters(spider, self.options.outputs, self.directory / "records.json", run=run.times)

    def _output_adapters(self, run: Run) -> list[Adapter]:
        require_env(self.spider, ["outputs"])
        return self._adapters(run, run.layout.datasets)

    def _write_owed(self, before: int) -> None:
        self.owed.write(before, self._output_adapters)

    def _execute(self, number: int, client: Client | None, adapters: list[Adapter]) -> Report:
        """Crawl, if there is a client, and write the outputs."""
        make_private(self.directory)
        self._write_owed(before=number)
        run = self.handle.run = self.store.run(number)
        with closing(OutputWriter(self.spider, self.store, run, adapters, live=True)) as writer:
            writer.blocked = self.owed.blocked
            try:
                status = self._crawl(run, client, writer) if client else run.status
                report = self._finish(number, status, writer, crawled=client is not None)
            except Interrupted:
                if client and not self.handle.interrupted:
                    self._finish(number, "interrupted", writer)
                raise
            except (CollectorError, OSError) as error:
                self.report_interruption(str(error))
                raise
        if errors := [error for error in (self.owed.error, report["error"]) if error]:
            raise OutputError("\n".join(errors))
        return report

    def _crawl(self, run: Run, client: Client, writer: OutputWriter) -> Status:
        write_report_json(self.directory, brief_report(self.spider, run, "running"))
        try:
            seeder = self._start_seeding(run, writer)
            if self.handle.stop_requested:
                return "interrupted"
            if not self.options.offline:
                for host, seconds in self.store.pauses():
                    announce_pause(host, seconds)
            with (
                self.store.db.syncing(),
                LiveReport(self.spider, self.store.db, self.handle, self.directory),
                Scratch(self.directory, leads=True) as scratch,
            ):
                engine = Engine(self.spider, self.store, run, client, scratch, None, self._browser, seeder)
                self.handle.crawl(engine, self.began)
            if seeder:  # max_time has passed, and the report must count every seed that is left
                self._store_seeds(seeder)
        except UsageError:
            if not (run := self.store.run(run.number)).seeded:
                # An empty run is the last: the one before has lost its queue and scope, and cannot go on.
                self.store.begin(self.store.plan_run(self.spider, self.settings, run))
            raise
        if self.handle.interrupted or (seeder and not seeder.is_done):
            return "interrupted"
        return "limited" if self.store.has_pending(run.number) else "completed"

    def _start_seeding(self, run: Run, writer: OutputWriter) -> Seeder | None:
        """Streams start after the last seed, since until then a mistake in one can set the run aside."""
        if run.seeded:
            writer.start_streams()
            return None
        seeds = self.seeds or read_seeds(self.spider, run.times)
        seeder = Seeder(self.spider, self.store, run, seeds, on_end=writer.start_streams)
        # A page in a browser asks for the scope as it loads, so it cannot be held back.
        self._store_seeds(seeder, None if self.spider.uses_browser else FIRST_CHUNKS)
        return seeder

    def _store_seeds(self, seeder: Seeder, chunks: int | None = None) -> None:
        for _ in islice(count(), chunks):
            if seeder.is_done or self.handle.stop_requested:
                return
            seeder.store_next()
            self.handle.update(seeder.run)

    def _finish(self, number: int, status: Status, writer: OutputWriter, crawled: bool = True) -> Report:
        self.store.stop(number, status)
        Scratch(self.directory).sweep(partials_too=status == "completed")
        with collect_results(self.store, number) as results:
            report = build_report(self.spider, results)
            ending = Judge(self.store, self.spider, results, report, self.callbacks.command).decide(crawled)
            if status != "interrupted":
                if not (ending.verdict and ending.verdict.withheld):
                    replace_changed_files(self.store.db, number, self.directory)
                done = writer.write_all(results, report, ending.verdict)
                if report["error"]:
                    report["status"], report["ended"], ending.owed = "interrupted", None, done
            if self.owed.error:
                report["ok"] = False
                report["warnings"].insert(0, warning(self.owed.error))
            write_reports(self.directory, self.store, self.spider, report, results, self.callbacks.command)
            self.notifier.record(results, report, self.owed.error)
        written = report["status"] != "interrupted"
        self.handle.busy = True  # the run is over, and must not be called interrupted
        self.handle.run = self.store.finish(number, report, ending)
        if written:
            prune(self.store, self.spider)
        self.callbacks.on_finish(report, results.stats.first_failures)
        return report

    def report_interruption(self, error: str | None = None) -> None:
        """Correct report.json without reading the store, which may be out of reach."""
        if run := self.handle.run:
            with suppress(OSError):
                write_report_json(self.directory, brief_report(self.spider, run, "interrupted", error))


def client_for(spider: Spider, run: Run, offline: bool) -> Client:
    """Offline nothing is sent, so no secret needs to be at hand."""
    if offline:
        agent = Http().user_agent if spider.http.user_agent.env_names else spider.http.user_agent
        spider = replace(spider, auth=Auth(), login=None, http=Http(user_agent=agent))
    return Client(spider, run.times)


@contextmanager
def open_runner(
    spider: Spider, options: Options, callbacks: RunCallbacks, handle: RunHandle, *, create: bool
) -> Iterator[Runner]:
    directory = run_directory(spider, options.directory)
    with ExitStack() as stack:
        with watching_state(spider, directory, options.offline):
            store = stack.enter_context(open_store(spider, directory, options.state, create=create))
            runner = Runner(spider, options, callbacks, handle, store, directory)
        with runner.notifier.watching():
            yield runner
