"""The life of the server: it listens, works the queue and keeps the schedules until a signal stops it."""

import signal
import socket
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import Any, cast

import trio
from filelock import FileLock, Timeout
from hypercorn.config import Config
from hypercorn.trio import serve as serve_http
from trio.to_thread import run_sync

from collector import logs
from collector.errors import CollectorError, StateError, UsageError
from collector.server.app import create_app
from collector.server.guard import is_loopback, load_token
from collector.server.index.cache import LARGE
from collector.server.jobs import JobQueue
from collector.server.service import Service
from collector.server.settings import ServerSettings
from collector.server.stores import existing_store
from collector.store.opening import make_private

SCAN_INTERVAL = 2  # seconds
CRAWL_INTERVAL = 0.5

OnListening = Callable[[ServerSettings, str | None, bool], None]  # with the token, and whether it is new


def serve(settings: ServerSettings, on_listening: OnListening) -> None:
    if settings.no_token and not is_loopback(settings.host):
        raise UsageError("--no-token would let anyone on the network in. Leave it out, or leave out --host.")
    with existing_store("server", settings.own_directory, settings.state):
        pass  # a --state that cannot be used is refused now
    make_private(settings.own_directory)
    try:
        lock = FileLock(settings.own_directory / "lock").acquire(timeout=2)
    except Timeout:
        raise StateError(f"Another server is serving {settings.folder}. Use that one, or stop it.") from None
    with lock, closing(JobQueue(settings.own_directory / "queue.db")) as queue, _listen(settings) as listener:
        settings = replace(settings, port=listener.getsockname()[1])
        token, is_new = (None, False) if settings.no_token else load_token(settings)
        trio.run(
            _run, Service(settings, queue), token, listener, lambda: on_listening(settings, token, is_new)
        )


def _listen(settings: ServerSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise StateError(
            f"Could not listen on {settings.host}, port {settings.port}: {cause}. "
            "Give another --port or --host."
        ) from None


async def _run(
    service: Service, token: str | None, listener: socket.socket, ready: Callable[[], None]
) -> None:
    config, stopping = Config(), trio.Event()
    config.bind = [f"fd://{listener.detach()}"]
    config.loglevel, config.include_server_header, config.graceful_timeout = "WARNING", False, 2
    app = cast(Any, create_app(service, token))
    with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
        async with trio.open_nursery() as orderly, trio.open_nursery() as background:
            orderly.start_soon(lambda: serve_http(app, config, shutdown_trigger=stopping.wait, mode="asgi"))
            orderly.start_soon(service.dispatcher.run, stopping)
            background.start_soon(_keep_schedules, service)
            background.start_soon(_index_large_runs, service)
            background.start_soon(_advance_crawls, service)
            ready()
            await anext(signals)
            logs.say("Stopping. What is running or queued carries on at the next start.")
            stopping.set()
            background.cancel_scope.cancel()


async def _keep_schedules(service: Service) -> None:
    while True:
        try:
            await run_sync(service.start_due_runs, abandon_on_cancel=True)
        except (CollectorError, OSError) as error:
            logs.say(f"The schedules are held up: {error}", "error")
        await trio.sleep(SCAN_INTERVAL)


async def _advance_crawls(service: Service) -> None:
    while True:
        try:
            await run_sync(service.crawls.advance, abandon_on_cancel=True)
        except CollectorError as error:
            logs.say(f"The crawls are held up: {error}", "error")
        await trio.sleep(CRAWL_INTERVAL)


async def _index_large_runs(service: Service) -> None:
    """So that the first page of a large run's records is as quick as any other."""
    tried: dict[str, object] = {}

    def latest() -> list[Any]:
        return [(file, run) for file in service.catalog.all() for run in service.reports.latest(file)[0][:1]]

    while True:
        try:
            await service.indexes.refresh()
            for file, report in await run_sync(latest, abandon_on_cancel=True):
                size = report["stats"]["records"] + report["stats"]["requested_pages"]
                if report["ended"] and size > LARGE and tried.get(file.name) != report:
                    tried[file.name] = report
                    await service.indexes.prepare(file, report["run"])
        except (CollectorError, OSError) as error:
            logs.say(str(error), "error")
        await trio.sleep(SCAN_INTERVAL)
