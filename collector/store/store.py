"""A spider's runs, from the first seed to pruning. The same code serves SQLite and PostgreSQL.

Only the newest run has work in the queue, and only the leader (see `lead`) starts, resumes or finishes a run.
Each change is one transaction, so a kill leaves the state as it was before the change or after it.
"""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from collector.errors import StateError, UsageError
from collector.spider.definition import Spider
from collector.spider.scope import site_of
from collector.store import replay
from collector.store.backends.database import Database, transactional
from collector.store.cache import expire_robots, mark_withheld
from collector.store.frontier import Frontier
from collector.store.results.encoder import EncodedResult
from collector.store.results.large import prune_bodies
from collector.store.results.saving import ResultToStore, store_results
from collector.store.runs.history import Mark, history_after, save_watermark
from collector.store.runs.reuse import may_change_records
from collector.store.runs.run import Run, RunLayout, RunSettings, RunVerdict, Status, seed_files_digest
from collector.store.runs.table import load_run, load_runs, save_run
from collector.store.scheduler import Scheduler, free_leases, locked_run
from collector.store.schema import LEASED, MIGRATIONS, QUEUED, WAITING, check_format, migrate
from collector.store.sharing import ANY_WORK
from collector.store.wakeups import apply_wakeups
from collector.urls import origin_of

LEASE_SECONDS = 30.0
RANGED_TABLES = {"requests": "id", "results": "id", "tasks": "id", "calls": "request"}


@dataclass
class Ending:
    """What is stored with a run's report."""

    verdict: RunVerdict | None
    whole: bool = False  # it missed nothing, so later runs may start from it
    watermark: tuple[str, Mark] | None = None  # the field, and its greatest value
    owed: list[str] | None = None  # as Run.owed


class Store:
    def __init__(self, db: Database, lease: float = LEASE_SECONDS) -> None:
        self.db = db
        self.lease = lease

    def lead(self) -> None:
        """Become the one process that starts, resumes and finishes runs."""
        self.db.read(lambda: check_format(self.db))
        if not self.db.try_lock():
            joining = "join it with `collector worker`" if self.db.shared else "use --dir for a separate run"
            raise StateError(f"Another process is working on {self.db.label}. Wait for it, or {joining}.")
        self._migrate()

    @transactional
    def _migrate(self) -> None:
        if migrate(self.db):
            for newest in load_runs(self.db)[-1:]:
                self._restart_numbers(newest)

    def _restart_numbers(self, run: Run) -> None:
        for name, last in (
            ("request", run.last.request),
            ("result", run.last.result),
            ("task", run.last.task),
        ):
            self.db.restart_numbers(name, last)

    def runs(self) -> list[Run]:
        """Oldest first."""
        return self.db.read(lambda: load_runs(self.db) if check_format(self.db) else [])

    def is_migrated(self) -> bool:
        return self.db.read(lambda: check_format(self.db)) == len(MIGRATIONS)

    def last_run(self) -> Run | None:
        return next(reversed(self.runs()), None)

    def run(self, number: int) -> Run:
        return self.db.read(lambda: load_run(self.db, number))

    def check_owner(self, spider: Spider, directory: Path) -> None:
        """State may move with its spider, or stay when its spider is moved unchanged."""
        if not (runs := self.runs()):
            return
        absolute, relative = self.db.read(lambda: self.db.query("SELECT absolute, relative FROM owner"))[0]
        if self.db.shared:
            same = Path(absolute).name == spider.path.name or runs[-1].fingerprint == spider.fingerprint
        else:
            places = {Path(absolute), (directory / relative).resolve()}
            moved = runs[-1].fingerprint == spider.fingerprint and not any(map(Path.exists, places))
            same = moved or spider.path.resolve() in places
        if not same:
            raise UsageError(
                f"{self.db.label} belongs to another spider file, {absolute}, and was left as it is. "
                f"Give {spider.path.name} a different `name`, or choose another place with --dir or --state."
            )

    @transactional
    def set_owner(self, spider: Spider, directory: Path) -> None:
        path, directory = spider.path.resolve(), directory.resolve()
        relative = os.path.relpath(path, directory) if path.drive == directory.drive else path
        self.db.query("DELETE FROM owner")
        self.db.query("INSERT INTO owner (absolute, relative) VALUES (?, ?)", str(path), str(relative))

    def plan_run(self, spider: Spider, settings: RunSettings, last: Run | None) -> Run:
        """The next run, not yet stored. It reuses the number of one that never began."""
        number, previous = 1, None
        if last:
            number = last.number + 1 if last.has_begun else last.number
            began = last.times.began if last.reuses_from is None else last.reuses_since
            previous = began if last.clean else last.previous
        now, seed_files = self.db.read(self.db.now), seed_files_digest(spider)
        run = Run(number, now, previous, settings, spider.fingerprint, seed_files, RunLayout.of(spider))
        run.clock.command_began, run.robots_ignored = now, not settings.obey_robots
        run.seeds_digest, run.vars_digest = spider.seeds_digest, spider.vars_digest
        if last:
            run.history = history_after(last)
        return run

    @transactional
    def begin(self, run: Run) -> None:
        self.db.lock_run()
        for earlier in load_runs(self.db):
            if earlier.number == run.number:
                self.delete(earlier)
            else:
                self._abandon(earlier)
        for table in ("wakeups", "hosts", "aliases", "seeded", "sessions"):
            self.db.query(f"DELETE FROM {table}")
        if run.reuses_from is None:  # otherwise the pages that set them are not fetched again
            self.db.query("DELETE FROM cookies")
        self._restart_numbers(run)
        save_run(self.db, run)

    def _abandon(self, run: Run) -> None:
        """Take an earlier run's work out of the queue."""
        if run.status == "completed" and run.finished:
            return
        for state in (QUEUED, LEASED):
            self.db.query(f"UPDATE requests SET state = {WAITING} WHERE state = {state}")
            self.db.query(f"UPDATE tasks SET state = {WAITING} WHERE state = {state}")
        run.clock.stop(run.clock.last_commit)
        if run.status != "running" and run.owed is None and not run.finished:
            run.status = "interrupted"  # it was killed before its verdict and outputs were stored
        run.finished, run.status = True, "interrupted" if run.status == "running" else run.status
        save_run(self.db, run)

    @transactional
    def add_seeds(self, number: int, position: int, seeds: EncodedResult) -> Run:
        with locked_run(self.db, number) as frontier:
            run = frontier.run
            if run.seed_chunks == position:  # after an outage, the chunk may be there already
                run.seed_chunks += 1
                run.clock.last_commit = frontier.now
                origins = {origin_of(request.url) for request in seeds.requests}
                self.db.execute_each(
                    "INSERT INTO seeded (name, by_redirect) VALUES (?, 0) ON CONFLICT DO NOTHING",
                    zip(sorted(origins.union(map(site_of, origins)))),
                )
                store_results(frontier, [ResultToStore(seeds, run.root, hop=0, rank=0)])
            return run

    @transactional
    def end_seeding(self, number: int) -> None:
        with locked_run(self.db, number) as frontier:
            frontier.run.seeded = True

    def _continue(self, frontier: Frontier, settings: RunSettings) -> None:
        run = frontier.run
        run.clock.stop(run.clock.last_commit)
        run.status, run.finished, run.clean, run.ended = "running", False, False, None
        run.owed = None
        run.clock.command_began = frontier.now
        run.sessions.reopen(idle=frontier.now - run.clock.last_commit)
        if not self.db.has_workers():
            free_leases(frontier)
        expire_robots(self.db, run, only_failed=True)
        replay.apply_settings(frontier, settings)

    @transactional
    def resume(self, number: int, settings: RunSettings) -> None:
        with locked_run(self.db, number) as frontier:
            if not frontier.run.replay.active:
                frontier.run.replay.held_until = 0
            if frontier.run.finished and frontier.run.verdict:
                frontier.run.verdict.published = False  # what it goes on to collect was not accepted
            self._continue(frontier, settings)

    @transactional
    def replay(
        self, number: int, spider: Spider, settings: RunSettings, selection: replay.ReplaySelection
    ) -> int:
        """Queue the selected pages again, for the spider as it is now, and count them."""
        with locked_run(self.db, number) as frontier:
            run = frontier.run
            if run.finished:
                replay.move_to_waiting(frontier, run.last.request)
                run.replay.held_until = run.root + run.last.request
            if may_change_records(run, spider):
                run.replay.older_results = run.root + run.last.result
            run.fingerprint, run.seed_files = spider.fingerprint, seed_files_digest(spider)
            run.layout = RunLayout.of(spider)
            replay.drop_other_tasks(frontier)
            self.db.query("UPDATE hosts SET failing = NULL WHERE failing IS NOT NULL")
            run.replay.count += 1
            run.replay.active = True
            self._continue(frontier, settings)
            return replay.requeue_pages(frontier, selection) + replay.requeue_tasks(frontier, selection)

    def scheduler(self, spider: Spider, number: int) -> Scheduler:
        return Scheduler(self.db, spider, number, self.lease)

    def has_pending(self, number: int) -> bool:
        return bool(self.run(number).counts.waiting or self.db.read(lambda: self.db.value(ANY_WORK)))

    def pauses(self) -> list[tuple[str, float]]:
        """The hosts whose work must wait longest, each with its seconds."""
        self.db.write(lambda: apply_wakeups(self.db))
        now = self.db.read(self.db.now)
        sql = "SELECT host, next_slot FROM hosts WHERE due > ? ORDER BY due DESC LIMIT 10"
        return [(host, until - now) for host, until in self.db.read(lambda: self.db.query(sql, now))]

    @transactional
    def stop(self, number: int, status: Status) -> None:
        with locked_run(self.db, number) as frontier:
            frontier.run.status = status
            frontier.run.ended = None if status == "interrupted" else frontier.run.ended or frontier.now
            frontier.run.clock.stop(frontier.now)

    @transactional
    def recompute_ranks(self, number: int) -> None:
        with locked_run(self.db, number) as frontier:
            replay.recompute_ranks(frontier)

    @transactional
    def finish(self, number: int, report: Mapping[str, object], ending: Ending) -> Run:
        """Store the verdict, and with it all that later runs take from this one."""
        with locked_run(self.db, number) as frontier:
            run, was_withheld = frontier.run, frontier.run.withheld
            is_newest = number == self.db.value("SELECT max(number) FROM runs")
            written = run.status != "interrupted" and ending.owed is None
            run.verdict, run.owed = ending.verdict, ending.owed
            run.finished, run.clean = written or not is_newest, written and ending.whole
            run.replay.active = run.replay.active and not written
            if run.withheld or was_withheld:
                mark_withheld(self.db, run)
            if run.clean and is_newest:
                if run.history.full:
                    self.db.query("DELETE FROM watermarks")  # the records that they stood for are gone
                if ending.watermark:
                    save_watermark(self.db, run, *ending.watermark)
            self.db.query("UPDATE runs SET report = ? WHERE number = ?", json.dumps(report), number)
            return run

    @transactional
    def publish(self, number: int) -> None:
        """Accept a run. It is unfinished until its outputs are written."""
        with locked_run(self.db, number) as frontier:
            frontier.run.verdict, frontier.run.finished = RunVerdict(published=True), False
            frontier.run.owed = []
            mark_withheld(self.db, frontier.run)

    @transactional
    def forget_owed(self) -> None:
        self.db.lock_run()
        for run in load_runs(self.db):
            if run.owed is not None:
                run.owed = None
                save_run(self.db, run)

    @transactional
    def save_report(self, number: int, report: Mapping[str, object]) -> None:
        self.db.query("UPDATE runs SET report = ? WHERE number = ?", json.dumps(report), number)

    def report(self, number: int) -> Any:
        text = self.db.read(lambda: self.db.value("SELECT report FROM runs WHERE number = ?", number))
        return json.loads(text) if text else None

    def delete(self, run: Run) -> None:
        for table, column in RANGED_TABLES.items():
            self.db.query(f"DELETE FROM {table} WHERE {column} > ? AND {column} < ?", run.root, run.ceiling)
        for table in ("cursors", "tallies"):
            self.db.query(f"DELETE FROM {table} WHERE run = ?", run.number)
        self.db.query("DELETE FROM runs WHERE number = ?", run.number)

    @transactional
    def prune_responses(self, before: int) -> None:
        """Forget the responses that no run has read since the one with this number."""
        for table in ("responses", "robots"):
            self.db.query(f"DELETE FROM {table} WHERE run < ?", before)
        prune_bodies(self.db)
