"""A spider's runs, from the first seed to pruning. The same code serves SQLite and PostgreSQL."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from collector.errors import StateError, UsageError
from collector.scope import site_of
from collector.spider.definition import Spider
from collector.store import replay
from collector.store.backends.database import Database, T
from collector.store.cache import expire_robots
from collector.store.encoder import EncodedResult
from collector.store.frontier import Frontier
from collector.store.results import ResultToStore, requests_of, store_results
from collector.store.runs import Run, RunSettings, Status, load_run, load_runs, save_run
from collector.store.scheduler import ANY_WORK, Scheduler, free_leases, locked_run
from collector.store.schema import LEASED, QUEUED, WAITING, check_format, migrate
from collector.urls import origin_of

LEASE_SECONDS = 30.0
RANGED_TABLES = {"requests": "id", "results": "id", "tasks": "id", "calls": "request"}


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
        self.db.write(lambda: migrate(self.db))

    def runs(self) -> list[Run]:
        """Oldest first."""
        if not self.db.read(lambda: check_format(self.db)):
            return []
        return self.db.read(lambda: load_runs(self.db))

    def last_run(self) -> Run | None:
        return next(reversed(self.runs()), None)

    def run(self, number: int) -> Run:
        return self.db.read(lambda: load_run(self.db, number))

    def change(self, number: int, work: Callable[[Frontier], T]) -> T:
        def locked() -> T:
            with locked_run(self.db, number) as frontier:
                return work(frontier)

        return self.db.write(locked)

    def check_owner(self, spider: Spider, directory: Path) -> None:
        """State may move with its spider, or stay when its spider is moved unchanged."""
        if not (runs := self.runs()):
            return
        absolute, relative = self.db.read(lambda: self.db.query("SELECT absolute, relative FROM owner"))[0]
        if self.db.shared:
            same = Path(absolute).name == spider.path.name or runs[-1].spider == spider.fingerprint
        else:
            places = {Path(absolute), (directory / relative).resolve()}
            moved = runs[-1].spider == spider.fingerprint and not any(map(Path.exists, places))
            same = moved or spider.path.resolve() in places
        if not same:
            raise UsageError(
                f"{self.db.label} belongs to another spider file, {absolute}, and was left as it is. "
                f"Give {spider.path.name} a different `name`, or choose another place with --dir or --state."
            )

    def set_owner(self, spider: Spider, directory: Path) -> None:
        path = spider.path.resolve()
        relative = (
            os.path.relpath(path, directory.resolve()) if path.drive == directory.resolve().drive else path
        )

        def work() -> None:
            self.db.query("DELETE FROM owner")
            self.db.query("INSERT INTO owner VALUES (?, ?)", str(path), str(relative))

        self.db.write(work)

    def plan_run(self, spider: Spider, settings: RunSettings, last: Run | None) -> Run:
        """The next run, not yet stored. One that never got past seeding gives up its number."""
        number, previous = 1, None
        if last:
            number, previous = last.number + last.seeded, last.times.began if last.clean else last.previous
        now = self.db.read(self.db.now)
        run = Run(number, now, previous, settings, command_began=now, robots_ignored=not settings.obey_robots)
        run.adopt(spider)
        return run

    def begin(self, run: Run) -> None:
        def work() -> None:
            for earlier in load_runs(self.db):
                if earlier.number == run.number:
                    self._delete(earlier)
                else:
                    self._abandon(load_run(self.db, earlier.number, lock=True))
            for table in ("hosts", "seeded", "cookies"):
                self.db.query(f"DELETE FROM {table}")
            save_run(self.db, run)

        self.db.write(work)

    def _abandon(self, run: Run) -> None:
        """Only the newest run has work in the queue."""
        if run.status == "completed" and run.finished:
            return
        for state in (QUEUED, LEASED):
            self.db.query(f"UPDATE requests SET state = {WAITING} WHERE state = {state}")
            self.db.query(f"UPDATE tasks SET state = {WAITING} WHERE state = {state}")
        run.stop_clock(run.last_commit)
        run.finished, run.status = True, "interrupted" if run.status == "running" else run.status
        save_run(self.db, run)

    def add_seeds(self, number: int, position: int, encoded_result: EncodedResult) -> Run:
        def work(frontier: Frontier) -> Run:
            if frontier.run.seed_chunks == position:
                frontier.run.seed_chunks += 1
                frontier.run.last_commit = frontier.now
                origins = {origin_of(request.url) for request in requests_of(encoded_result)}
                names = sorted(origins.union(map(site_of, origins)))
                self.db.execute_each("INSERT INTO seeded VALUES (?, 0) ON CONFLICT DO NOTHING", zip(names))
                store_results(frontier, [ResultToStore(encoded_result, frontier.run.root, 0, 0)])
            return frontier.run

        return self.change(number, work)

    def end_seeding(self, number: int) -> None:
        self.change(number, lambda frontier: setattr(frontier.run, "seeded", True))

    def _restart(self, frontier: Frontier, settings: RunSettings) -> None:
        run = frontier.run
        run.stop_clock(run.last_commit)
        run.status, run.finished, run.clean, run.ended = "running", False, False, None
        run.command_began = frontier.now
        if not self.db.has_workers():
            free_leases(frontier)
        expire_robots(self.db, run, only_failed=True)
        replay.apply_settings(frontier, settings)

    def resume(self, number: int, settings: RunSettings) -> None:
        def work(frontier: Frontier) -> None:
            if not frontier.run.replaying:
                frontier.run.shelf = 0
            self._restart(frontier, settings)

        self.change(number, work)

    def replay(
        self, number: int, spider: Spider, settings: RunSettings, selection: replay.ReplaySelection
    ) -> int:
        """Queue the selected pages again, for the spider as it is now, and count them."""

        def work(frontier: Frontier) -> int:
            run = frontier.run
            if run.finished:
                replay.move_to_waiting(frontier)
                run.shelf = run.root + run.request_count
            run.adopt(spider)
            replay.drop_other_tasks(frontier, {processor.tag for processor in spider.processors})
            run.replays += 1
            run.replaying = True
            self._restart(frontier, settings)
            return replay.requeue_pages(frontier, selection) + replay.requeue_tasks(frontier, selection)

        return self.change(number, work)

    def scheduler(self, spider: Spider, number: int) -> Scheduler:
        return Scheduler(self.db, spider, number, self.lease)

    def has_pending(self, number: int) -> bool:
        return bool(self.run(number).waiting or self.db.read(lambda: self.db.value(ANY_WORK)))

    def pauses(self) -> list[tuple[str, float]]:
        """The hosts whose work must wait longest, each with its seconds."""
        now = self.db.read(self.db.now)
        sql = "SELECT host, next_slot FROM hosts WHERE due > ? ORDER BY due DESC LIMIT 10"
        return [(host, until - now) for host, until in self.db.read(lambda: self.db.query(sql, now))]

    def stop(self, number: int, status: Status) -> None:
        def work(frontier: Frontier) -> None:
            frontier.run.status = status
            frontier.run.ended = None if status == "interrupted" else frontier.run.ended or frontier.now
            frontier.run.stop_clock(frontier.now)

        self.change(number, work)

    def recompute_ranks(self, number: int) -> None:
        if self.run(number).stale_ranks:
            self.change(number, replay.recompute_ranks)

    def finish(self, number: int, report: Mapping[str, object], *, written: bool, clean: bool) -> Run:
        def work(frontier: Frontier) -> Run:
            run = frontier.run
            run.finished, run.clean, run.replaying = written, clean, run.replaying and not written
            self.db.query("UPDATE runs SET report = ? WHERE number = ?", json.dumps(report), number)
            return run

        return self.change(number, work)

    def report(self, number: int) -> Any:
        text = self.db.read(lambda: self.db.value("SELECT report FROM runs WHERE number = ?", number))
        return json.loads(text) if text else None

    def _delete(self, run: Run) -> None:
        for table, column in RANGED_TABLES.items():
            self.db.query(f"DELETE FROM {table} WHERE {column} > ? AND {column} < ?", run.root, run.ceiling)
        self.db.query("DELETE FROM cursors WHERE run = ?", run.number)
        self.db.query("DELETE FROM runs WHERE number = ?", run.number)

    def prune(self, run: Run, archive: Iterable[tuple[str, bytes]] | None) -> None:
        """Delete a run. `archive` holds its records and all earlier ones, and replaces the old archive."""
        if archive is not None:
            self.db.query("DELETE FROM archive")
            for position, (dataset, records) in enumerate(archive):
                self.db.query("INSERT INTO archive VALUES (?, ?, ?)", position, dataset, records)
        self._delete(run)

    def prune_responses(self, before: int) -> None:
        """Forget the responses that no run has read since the one with this number."""

        def work() -> None:
            for table in ("responses", "robots"):
                self.db.query(f"DELETE FROM {table} WHERE run < ?", before)

        self.db.write(work)
