"""Starting the queue's jobs, each as a process, and deciding what a process's end means for its job."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import trio
from trio.to_thread import run_sync

from collector import confinement, logs, posix
from collector.errors import CollectorError, StateError
from collector.server.jobs import Job, JobQueue, JobSpec, JobState
from collector.server.settings import STATE_VARIABLE, TOKEN_VARIABLE, ServerSettings
from collector.server.stores import existing_store, is_led
from collector.store.store import Store
from collector.urls import digest

POLL = 0.25  # seconds
STOP_GRACE = 10
MAX_CRASHES = 20
LOG_TAIL = 16_384
LOCKED = "Another process is working on"


class Dispatcher:
    def __init__(
        self,
        settings: ServerSettings,
        queue: JobQueue,
        confinement_of: Callable[[Job], confinement.Confinement | None],
        other_hosts: Callable[[], Collection[str]],
        on_failed_start: Callable[[str, str], None],
    ) -> None:
        """`other_hosts` gives those of the runs that were started outside the server.

        `on_failed_start` takes the key and the error of a scheduled run that ended with exit 2.
        """
        self._on_failed_start = on_failed_start
        self._settings, self._queue = settings, queue
        self._confinement_of, self._other_hosts = confinement_of, other_hosts
        self._running: dict[int, tuple[Job, trio.Event]] = {}  # each with the event that stops it

    async def run(self, closing: trio.Event) -> None:
        """Once `closing` is set the processes are stopped, and their jobs wait for the next start."""
        async with trio.open_nursery() as nursery:
            while not closing.is_set():
                try:
                    await self._dispatch(nursery)
                except (CollectorError, OSError) as error:
                    logs.say(f"The queue is held up: {error}", "error")
                    await trio.sleep(5)
                await trio.sleep(POLL)
            for _, stop in self._running.values():
                stop.set()

    async def _dispatch(self, nursery: trio.Nursery) -> None:
        jobs = await run_sync(self._queue.active)
        for job in jobs:
            if job.state == "stopping" and job.id in self._running:
                self._running[job.id][1].set()
        waiting = [job for job in jobs if job.state == "queued" and job.id not in self._running]
        if not waiting or len(self._running) >= self._settings.jobs:
            return
        busy = set(await run_sync(self._other_hosts))
        busy.update(host for job, _ in self._running.values() for host in job.spec.hosts)
        for job in waiting:
            has_room = len(self._running) < self._settings.jobs and busy.isdisjoint(job.spec.hosts)
            if has_room and await run_sync(self._queue.start, job):
                self._running[job.id] = job, trio.Event()
                busy.update(job.spec.hosts)
                nursery.start_soon(self._work, job)

    async def _work(self, job: Job) -> None:
        stop = self._running[job.id][1]
        state: JobState = "queued"
        error, crashed = None, False
        try:
            while not stop.is_set() and await run_sync(self._must_wait, job.spec):
                await trio.sleep(POLL)
            if not stop.is_set():
                code = await self._run_process(job, stop)
                state, error = await run_sync(self._outcome, job, code)
                crashed = state == "queued" and not stop.is_set()
        except Exception as failure:  # whatever one job meets, the others go on
            state, error = "failed", str(failure)
        if crashed and job.crashes >= MAX_CRASHES:
            state, error = "failed", f"Its process died {MAX_CRASHES} times. See {self.log_path(job.key)}."
        if crashed:
            with trio.move_on_after(job.crashes * POLL):
                await stop.wait()
        await self._end(job, state, error, crashed)

    async def _end(self, job: Job, state: JobState, error: str | None, crashed: bool) -> None:
        while True:
            try:
                await run_sync(self._queue.end, job, state, error, crashed)
                break
            except CollectorError as failure:  # such as a full disk
                logs.say(str(failure), "error")
                if self._running[job.id][1].is_set():
                    break
                await trio.sleep(5)
        del self._running[job.id]
        words = {"queued": "was interrupted", "failed": f"could not go on. {error}"}.get(state, "has ended")
        logs.say(f"Run {job.spec.run} of {job.key} {words.rstrip('.')}.", "error" if error else "info")

    async def _run_process(self, job: Job, stop: trio.Event) -> int:
        environment = await run_sync(self._environment, job)
        self.log_path(job.key).parent.mkdir(exist_ok=True)
        with self.log_path(job.key).open("wb") as log:
            process = await trio.lowlevel.open_process(
                self._command(job.spec),
                cwd=self._settings.folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=log,
                **posix.OWN_PROCESS_GROUP,  # type: ignore[call-overload]
            )
        logs.say(f"Run {job.spec.run} of {job.key} is going ({job.spec.command}).")

        async def stop_on_request() -> None:
            await stop.wait()
            await process.stdin.aclose()
            await trio.sleep(STOP_GRACE)
            process.kill()

        async with process.stdin, trio.open_nursery() as nursery:
            nursery.start_soon(stop_on_request)
            code: int = await process.wait()
            nursery.cancel_scope.cancel()
        return code

    def _command(self, spec: JobSpec) -> list[str]:
        options = [f"--var={name}={value}" for name, value in spec.vars.items()] + spec.arguments
        if self._settings.allow_programs and spec.command != "publish":
            options.append("--allow-programs")
        if Path(spec.directory) != Path(confinement.RUNS, spec.name):
            options.append(f"--dir={spec.directory}")
        file = os.path.join(".", spec.file) if spec.file.startswith("-") else spec.file
        # -P: a file in the served folder must not be imported in place of a module.
        return [sys.executable, "-P", "-m", "collector", spec.command, file, "--log-json", *options]

    def _environment(self, job: Job) -> dict[str, str]:
        environment = child_environment(self._settings)
        environment["COLLECTOR_JOB"] = json.dumps([job.spec.command, job.spec.run, job.spec.replays])
        if bounds := self._confinement_of(job):
            environment[confinement.VARIABLE] = bounds.encode()
        return environment

    def log_path(self, key: str) -> Path:
        """What the key's latest process wrote."""
        name = digest(key).hex() if "/" in key else key
        return self._settings.own_directory / "logs" / f"{name}.log"

    def _open_store(self, spec: JobSpec) -> AbstractContextManager[Store | None]:
        return existing_store(spec.name, self._settings.folder / spec.directory, self._settings.state)

    def _must_wait(self, spec: JobSpec) -> bool:
        """While another process works on the store, or PostgreSQL is out of reach."""
        try:
            with self._open_store(spec) as store:
                return is_led(store)
        except StateError:
            if self._settings.state:
                return True
            raise

    def _outcome(self, job: Job, code: int) -> tuple[JobState, str | None]:
        if code == 0:
            return "done", None
        if code not in (1, 2, 3):
            return "queued", None
        spec, error = job.spec, self._logged_error(job)
        if code == 2 and spec.scheduled:
            self._on_failed_start(job.key, error)
        if code != 1:
            return ("queued", None) if LOCKED in error else ("failed", error)
        with self._open_store(spec) as store:
            last = store.last_run() if store else None
        has_ended = last and (last.number > spec.run or (last.number == spec.run and last.finished))
        return ("done" if has_ended else "queued"), None  # Python also exits with 1 when it crashes

    def _logged_error(self, job: Job) -> str:
        with self.log_path(job.key).open("rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - LOG_TAIL))
            lines = log.read().decode(errors="replace").strip().splitlines()
        for line in reversed(lines):
            with suppress(ValueError, LookupError, TypeError):
                if (entry := json.loads(line))["level"] == "error":
                    return str(entry["event"])
        return lines[-1] if lines else "Its process ended without a word."


def child_environment(settings: ServerSettings) -> dict[str, str]:
    """The database's URL goes here, since any user can read a process's arguments."""
    environment = {name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE}
    return environment | {STATE_VARIABLE: settings.state or ""}
