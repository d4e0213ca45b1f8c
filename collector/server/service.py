"""What the routes ask of the server: start a run, act on one, and keep the schedules. Its methods block."""

import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import partial

from collector import logs
from collector.confinement import RUNS, Confinement, confined
from collector.errors import CollectorError, UsageError
from collector.results.notices.notifier import tell_of_failed_start
from collector.results.outputs.owed import is_overdue
from collector.server.catalog import Catalog, SpiderFile
from collector.server.dispatcher import Dispatcher
from collector.server.hosts import seed_hosts
from collector.server.index.cache import IndexCache
from collector.server.isoxya.crawls import Crawls
from collector.server.jobs import Job, JobCommand, JobQueue, JobSpec
from collector.server.reports import RunReports
from collector.server.schedules import Timetable, next_time
from collector.server.settings import ServerSettings
from collector.server.stores import existing_store, is_led
from collector.server.vetting import vet_vars
from collector.spider.definition import Spider
from collector.store.runs.notices import Breakage, load_told
from collector.store.runs.reuse import change_since
from collector.store.store import Store


class ConflictError(CollectorError):
    """The request does not fit the state that the spider's runs are in."""


class Service:
    def __init__(self, settings: ServerSettings, queue: JobQueue) -> None:
        self.settings, self.queue = settings, queue
        self.catalog = Catalog(settings)
        self.reports = RunReports(queue, settings.state)
        self.indexes = IndexCache(settings)
        self.dispatcher = Dispatcher(settings, queue, self._confinement_of, self._other_hosts, self._tell)
        self.crawls = Crawls(settings, queue)
        self._timetable = Timetable(queue)
        self._quiet_until: dict[str, float] = {}  # by spider, after its run could not be queued

    def open_store(self, file: SpiderFile) -> AbstractContextManager[Store | None]:
        return existing_store(file.spider.name, file.directory, self.settings.state)

    def start_run(self, file: SpiderFile, variables: Mapping[str, str], options: Sequence[str] = ()) -> int:
        """Queue `collector run`, with options such as --restart, and give the run's number."""
        return self._add(
            file, self._plan_run(file, vet_vars(self.catalog, file, variables), variables, options)
        )

    def act(self, file: SpiderFile, number: int, command: JobCommand, options: Sequence[str] = ()) -> None:
        """Queue `resume`, `replay` or `publish`, with the vars that the run was given."""
        job = self.queue.last(file.name)
        earlier = job.spec if job and job.spec.run == number else None
        with self.open_store(file) as store:
            self._require_idle(file, store)
            last = store.last_run() if store else None
        if last and last.number > number:
            raise ConflictError(f"Only the latest run takes {command}, and that is run {last.number}.")
        if last is None or last.number < number or not last.has_begun:
            if command != "resume":
                raise ConflictError(f"Run {number} has fetched nothing yet. Resume it first.")
            self.start_run(file, earlier.vars if earlier else {}, earlier.arguments if earlier else ())
            return
        variables = earlier.vars if earlier else {}
        spider = vet_vars(self.catalog, file, variables)
        if command == "publish" and not last.finished and last.owed is None:
            raise ConflictError(f"Run {number} is not complete. Resume it, then publish it.")
        if command == "resume" and last.status != "completed" and (change := change_since(last, spider)):
            raise ConflictError(f"Run {number} cannot go on: {change} since it began. Start a new run.")
        spec = _spec(file, spider, number, variables, options)
        hosts = [] if command == "publish" else spec.hosts
        self._add(file, replace(spec, command=command, replays=last.replay.count, hosts=hosts))

    def stop(self, file: SpiderFile, number: int) -> None:
        job = self.queue.last(file.name)
        if job and job.spec.run == number and (job.is_active or job.state == "stopped"):
            self.queue.stop(file.name)
        elif any(r["run"] == number and r["status"] == "running" for r in self.reports.of(file)):
            raise ConflictError(f"Run {number} was started outside the server. Stop it where it was started.")
        else:
            raise ConflictError(f"Run {number} is not going.")

    def next_run(self, file: SpiderFile) -> float | None:
        """None without a schedule, and while a stopped run waits to be resumed."""
        if file.error or file.spider.schedule is None:
            return None
        due = self._timetable.due(file.name, file.spider.schedule, time.time())
        job = self.queue.last(file.name)
        if job and job.state == "stopped":
            reports = self.reports.latest(file)[0]
            if reports and (reports[0]["run"], reports[0]["status"]) == (job.spec.run, "interrupted"):
                return None
        return due

    def start_due_runs(self) -> None:
        """A time that comes while the spider is running is kept until it is free."""
        files = self.catalog.all()
        self._timetable.keep_only({file.name for file in files if file.error or file.spider.schedule})
        for file in files:
            if (schedule := file.spider.schedule) is None:
                continue
            due = self._timetable.due(file.name, schedule, time.time()) if file.error else self.next_run(file)
            if due is None or due > time.time():
                continue
            try:
                if file.error:
                    raise UsageError(file.error)
                with suppress(ConflictError):
                    spec = replace(self._plan_run(file, file.spider, {}, ()), scheduled=True)
                    with self.queue.transaction():
                        self._add(file, spec)
                        self._timetable.restart(file.name, schedule, time.time())
            except Exception as error:  # whatever one spider meets, the others go on
                # The run stays due, and starts once that is mended. It is told of once for each time missed.
                if time.time() >= self._quiet_until.get(file.name, 0):
                    self._quiet_until[file.name] = next_time(schedule, time.time())
                    logs.say(f"The scheduled run of {file.name} could not be queued: {error}", "error")
                    self._tell(file.name, str(error))

    def _tell(self, name: str, error: str) -> None:
        """Of a scheduled run that could not start. A file with a mistake has its last good `notify`."""
        if (file := self.catalog.get(name)) is None:
            return
        is_told = False
        with suppress(CollectorError), self.open_store(file) as store:
            if store:
                is_told = store.db.read(partial(load_told, store.db)).breakage == Breakage.RUN
        with confined(self.catalog.confinement(file)):
            tell_of_failed_start(file.spider, file.directory, error, is_told)

    def _plan_run(
        self, file: SpiderFile, spider: Spider, variables: Mapping[str, str], options: Sequence[str]
    ) -> JobSpec:
        """An unfinished run is resumed. If it no longer fits the spider, a new one starts."""
        with self.open_store(file) as store:
            self._require_idle(file, store)
            last = store.last_run() if store else None
            is_over = store is None or last is None or last.finished or is_overdue(store, last)
        if last and not is_over and (options or (last.owed is None and change_since(last, spider))):
            is_over = True
            options = options if {"--restart", "--reuse"}.intersection(options) else [*options, "--restart"]
        number = 1 if last is None else last.number + 1 if is_over and last.has_begun else last.number
        return _spec(file, spider, number, variables, options)

    def _require_idle(self, file: SpiderFile, store: Store | None) -> None:
        job = self.queue.last(file.name)
        if (job and job.is_active) or is_led(store):
            raise _busy(file)

    def _add(self, file: SpiderFile, spec: JobSpec) -> int:
        if self.queue.add(file.name, spec) is None:
            raise _busy(file)
        return spec.run

    def _confinement_of(self, job: Job) -> Confinement | None:
        """A job that is not a served spider's runs a file that the server itself wrote."""
        return None if "/" in job.key else self.catalog.confinement(self.catalog.get(job.key))

    def _other_hosts(self) -> set[str]:
        own = {job.key for job in self.queue.active()}
        others = (file for file in self.catalog.all() if file.name not in own)
        going = (f for f in others if any(r["status"] == "running" for r in self.reports.latest(f)[0]))
        return {host for file in going for host in seed_hosts(file.spider)}


def _spec(
    file: SpiderFile, spider: Spider, number: int, variables: Mapping[str, str], options: Sequence[str]
) -> JobSpec:
    return JobSpec(
        file.path.name,
        f"{RUNS}/{spider.name}",
        spider.name,
        number,
        vars=dict(variables),
        arguments=list(options),
        hosts=seed_hosts(spider),
    )


def _busy(file: SpiderFile) -> ConflictError:
    return ConflictError(f"A run of {file.name} is going. Wait for it to end, or stop it.")
