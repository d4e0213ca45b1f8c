"""Keeping each run's index up to date, in its run directory. Any of it can be deleted, and is made again."""

import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import trio
from trio.to_thread import run_sync

from collector.errors import StateError
from collector.server.catalog import SpiderFile
from collector.server.dispatcher import child_environment
from collector.server.index import build
from collector.server.index.records import RecordIndex
from collector.server.settings import ServerSettings
from collector.server.stores import existing_store, is_led
from collector.store.opening import make_private
from collector.store.runs.run import Run
from collector.urls import digest

LARGE = 20_000  # records and requests
REST_FACTOR = 10  # a large run that is going is indexed again after this many times as long as it took


class IndexCache:
    def __init__(self, settings: ServerSettings) -> None:
        self._settings = settings
        self._locks: defaultdict[tuple[Path, int], trio.Lock] = defaultdict(trio.Lock)
        self._rest_until: dict[Path, float] = {}
        self._lagging: dict[tuple[str, int], SpiderFile] = {}
        self._processes = trio.CapacityLimiter(2)

    async def open(self, file: SpiderFile, number: int, *, exact: bool = False) -> RecordIndex | None:
        """None if the store has no such run. Unless `exact`, a large run that is going may lag."""
        runs, is_going = await run_sync(self._read_runs, file, number)
        if is_going and not exact and _lacks_index(file, number, runs):
            for earlier in (file.directory / "index").glob(f"{number}-*.db"):
                if time.monotonic() >= self._rest_until.get(earlier, 0):
                    self._lagging[file.name, number] = file
                return RecordIndex(earlier)  # on this thread, so that a newer one cannot remove it first
        async with self._locks[file.directory, number]:
            path = await self._ensure(file, number)
            return await run_sync(RecordIndex, path) if path else None

    async def is_slow_to_open(self, file: SpiderFile, number: int) -> bool:
        runs, _ = await run_sync(self._read_runs, file, number)
        return _lacks_index(file, number, runs)

    async def refresh(self) -> None:
        """Index again the runs that were answered for from an earlier index."""
        for (name, number), file in list(self._lagging.items()):
            try:
                async with self._locks[file.directory, number]:
                    await self._ensure(file, number)
            finally:
                del self._lagging[name, number]

    async def prepare(self, file: SpiderFile, number: int) -> None:
        """Index and sort a run before anyone asks."""
        async with self._locks[file.directory, number]:
            path = await self._ensure(file, number)
        if path:
            await self._run_step(file, number, path, "orders")

    async def _ensure(self, file: SpiderFile, number: int) -> Path | None:
        runs, is_going = await run_sync(self._read_runs, file, number)
        if (run := runs.get(number)) is None:
            return None
        path = _path(file, run)
        if path.exists():
            return path
        is_large = _size(run, runs) > LARGE
        make_private(file.directory)
        path.parent.mkdir(exist_ok=True)
        began = time.monotonic()
        if is_large:
            await self._run_step(file, number, path, "records")
        else:
            await run_sync(
                build.build_index, file.spider.name, file.directory, self._settings.state, number, path
            )
        if is_going and is_large:
            self._rest_until[path] = time.monotonic() + REST_FACTOR * (time.monotonic() - began)
        self._remove_others(path, number, {str(each) for each in runs if each != number})
        return path

    def _read_runs(self, file: SpiderFile, number: int) -> tuple[dict[int, Run], bool]:
        with existing_store(file.spider.name, file.directory, self._settings.state) as store:
            runs = {run.number: run for run in store.runs()} if store else {}
            return runs, number in runs and not runs[number].finished and is_led(store)

    async def _run_step(self, file: SpiderFile, number: int, path: Path, step: str) -> None:
        arguments = [file.spider.name, str(file.directory), str(number), str(path), step]
        async with self._processes:
            done = await trio.run_process(
                [sys.executable, "-P", "-m", build.__name__, *arguments],
                stdin=subprocess.DEVNULL,
                capture_stderr=True,
                check=False,
                env=child_environment(self._settings),
            )
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "its process died"
            raise StateError(f"Could not index run {number} of {file.name}: {cause}")

    def _remove_others(self, path: Path, number: int, kept_runs: set[str]) -> None:
        """This run's earlier versions, and the indexes of pruned runs."""
        for other in path.parent.iterdir():
            name = other.name.lstrip(".")
            if not name.startswith(path.stem) and name.partition("-")[0] not in kept_runs:
                self._rest_until.pop(other, None)
                with suppress(OSError):  # Windows keeps a file that is being read
                    other.unlink()


def _lacks_index(file: SpiderFile, number: int, runs: dict[int, Run]) -> bool:
    """Whether the run is large, and has no index of how it stands now."""
    return number in runs and _size(runs[number], runs) > LARGE and not _path(file, runs[number]).exists()


def _path(file: SpiderFile, run: Run) -> Path:
    facts = (run.began, run.last, run.counts, run.replay.count, run.status, run.clock.last_commit)
    return file.directory / "index" / f"{run.number}-{digest(repr(facts)).hex()[:16]}.db"


def _size(run: Run, runs: dict[int, Run]) -> float:
    """An incremental run also holds the records of pruned runs, which are not counted anywhere."""
    if run.layout.incremental and 1 not in runs:
        return float("inf")
    held = runs.values() if run.layout.incremental else [run]
    return sum(each.counts.records + each.last.request for each in held)
