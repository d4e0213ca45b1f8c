"""Keeping report.json true while the crawl runs, from a thread with its own connection to the store.

The run's counters cost nothing to read, but know nothing of repeated keys, held rows or skips. Reading the
run through gives all of that, at a cost that grows with it. So it is read through only while that is quick,
and in between its figures move on by the counters.
"""

import math
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

from collector.crawl.handle import RunHandle
from collector.errors import CollectorError
from collector.results.collect import read_results
from collector.results.report import BriefReport, brief_report, build_report
from collector.results.report_files import write_report_json
from collector.spider.definition import Spider
from collector.store.backends.database import Database
from collector.store.runs.run import Run
from collector.store.runs.table import load_run

INTERVAL = 1.0
REST_FACTOR = 100  # after reading the run through, wait this many times as long as it took
MAX_READ_SECONDS = 0.25
MAX_READ_SIZE = 20_000  # requests and records
MAX_READ_GROWTH = 1000  # of those in a second: a quicker run has no time to spare


class LiveReport:
    def __init__(self, spider: Spider, db: Database, handle: RunHandle, directory: Path) -> None:
        self._spider, self._db, self._handle, self._directory = spider, db, handle, directory
        self._exact: tuple[BriefReport, Run] | None = None
        self._next_read = 0.0
        self._stopped, self._writing = threading.Event(), threading.Lock()
        self._thread = threading.Thread(target=self._follow, daemon=True)

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *error: object) -> None:
        with self._writing:
            self._stopped.set()
        self._thread.join(1)

    def _follow(self) -> None:
        """A full disk or a lost database is met by the crawl too, which reports it."""
        if self._stopped.wait(INTERVAL):
            return
        with suppress(CollectorError), closing(self._db.another()) as db:
            while run := self._handle.run:
                with suppress(OSError):
                    self._write(self._report(db, run))
                if self._stopped.wait(INTERVAL):
                    return

    def _write(self, report: BriefReport) -> None:
        with self._writing:
            if not self._stopped.is_set() and not self._handle.stop_requested:
                write_report_json(self._directory, report)

    def _report(self, db: Database, run: Run) -> BriefReport:
        began = time.monotonic()
        limit = min(MAX_READ_SIZE, MAX_READ_GROWTH * max(INTERVAL, run.clock.elapsed(time.time())))
        if began >= self._next_read and run.last.request + run.counts.records <= limit:
            results = db.read(lambda: read_results(db, load_run(db, run.number), None))
            with closing(results.spool):
                self._exact = build_report(self._spider, results), results.run
            took = time.monotonic() - began
            self._next_read = began + REST_FACTOR * took if took < MAX_READ_SECONDS else math.inf
            return self._exact[0]
        report = brief_report(self._spider, run, "running")
        return _moved_on(*self._exact, report, run) if self._exact else report


def _moved_on(exact: BriefReport, then: Run, brief: BriefReport, now: Run) -> BriefReport:
    stats = exact["stats"].copy()
    stats["records"] += now.counts.records - then.counts.records
    stats["successful_pages"] += now.counts.done - then.counts.done
    stats["failed_pages"] += now.counts.failed - then.counts.failed
    stats["requested_pages"] = stats["successful_pages"] + stats["failed_pages"]
    stats["pending_pages"] = brief["stats"]["pending_pages"]
    return {**brief, "stats": stats, "fields": exact["fields"], "warnings": exact["warnings"]}
