"""A served spider's reports, from its store and its job. None of them reads a run through."""

import json
import time
from contextlib import suppress
from typing import Any

from collector.errors import CollectorError
from collector.results.report import brief_report
from collector.server.catalog import SpiderFile, stamp_of
from collector.server.jobs import Job, JobQueue
from collector.server.stores import existing_store, is_led
from collector.store.runs.run import Run, RunLayout, RunSettings, Status
from collector.store.store import Store

RECHECK = 30  # seconds. A run on another machine leaves no report.json here to show that it happened.

ServedReport = dict[str, Any]


class RunReports:
    def __init__(self, queue: JobQueue, state: str | None) -> None:
        self._queue, self._state = queue, state
        self._cache: dict[str, tuple[object, float, list[ServedReport]]] = {}

    def of(self, file: SpiderFile, *, cached: bool = False) -> list[ServedReport]:
        """Newest first. With `cached`, the store is read only if a run is going or report.json changed."""
        job = self._queue.last(file.name)  # before the store, which is final once the job has ended
        stamp = (file.spider.name, job, stamp_of(file.directory / "report.json"))
        known_stamp, expires, reports = self._cache.get(file.name, (None, 0, []))
        is_going = any(report["status"] == "running" for report in reports)
        if not cached or is_going or stamp != known_stamp or time.monotonic() > expires:
            reports = self._stored(file, has_process=job is not None and job.state in ("running", "stopping"))
            self._cache[file.name] = stamp, time.monotonic() + RECHECK, reports
        return _with_job(file, job, reports) if job and job.spec.name == file.spider.name else reports

    def latest(self, file: SpiderFile) -> tuple[list[ServedReport], str | None]:
        """For lists: a store that cannot be read gives its error, and holds up no other."""
        try:
            return self.of(file, cached=True), None
        except CollectorError as error:
            return [], str(error)

    def _stored(self, file: SpiderFile, has_process: bool) -> list[ServedReport]:
        """The lock is tried only for a run that is not the server's, since a held one makes that wait."""
        with existing_store(file.spider.name, file.directory, self._state) as store:
            if store is None:
                return []
            runs = store.runs()
            is_going = bool(runs) and not runs[-1].finished and (has_process or is_led(store))
            if runs and not runs[-1].finished and not is_going:
                runs = store.runs()  # it may have finished just before its lock was tried
            return [_report(file, store, run, is_going) for run in reversed(runs)]


def _report(file: SpiderFile, store: Store, run: Run, is_going: bool) -> ServedReport:
    status: Status = run.status if run.finished else "running" if is_going else "interrupted"
    stored: ServedReport | None = store.report(run.number)
    if stored and (run.finished or (run.owed is not None and not is_going)):
        return stored if stored["status"] == status or stored["error"] else _brief(file, run, status)
    with suppress(OSError, ValueError, LookupError):
        live: ServedReport = json.loads((file.directory / "report.json").read_bytes())
        if (live["run"], live["began"], live["status"]) == (run.number, run.times.began, status):
            return live
    return _brief(file, run, status)


def _brief(file: SpiderFile, run: Run, status: Status) -> ServedReport:
    return dict(brief_report(file.spider, run, status))


def _with_job(file: SpiderFile, job: Job, reports: list[ServedReport]) -> list[ServedReport]:
    """A run counts as going until its process has ended, so that one seen to have ended takes a new job."""
    number = job.spec.run
    if job.state == "done" or (reports and reports[0]["run"] > number):
        return reports
    if not reports or reports[0]["run"] < number:
        layout = RunLayout.of(file.spider)
        planned = Run(number, job.accepted, None, RunSettings.of(file.spider), "", "", layout)
        reports = [_brief(file, planned, "interrupted"), *reports]
    last, *earlier = reports
    if job.is_active:
        status = "queued" if job.state == "queued" else "running"
        last = last | {"status": status, "ok": False, "ended": None, "error": None}
    elif job.error and (last["status"] == "interrupted" or job.spec.command != "run"):
        last = last | {"error": last["error"] or job.error}
    return [last, *earlier]
