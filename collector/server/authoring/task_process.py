"""Runs one of `tasks` for a request, and ends it when its time is up or the client has gone."""

import json
import sys
from typing import Any

import trio
from starlette.exceptions import HTTPException
from starlette.requests import Request
from trio.to_thread import run_sync

from collector import confinement, logs
from collector.server.api.messages import service_of
from collector.server.catalog import SpiderFile
from collector.server.dispatcher import child_environment
from collector.server.service import ConflictError

TIME_LIMIT = 300  # seconds
_PROCESSES = trio.CapacityLimiter(2)


async def run_task(request: Request, file: SpiderFile, task: str, **arguments: object) -> dict[str, Any]:
    """The request's body must have been read."""
    service = service_of(request)
    bounds = await run_sync(service.catalog.confinement, file)
    done = None

    async def cancel_on_disconnect() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        nursery.cancel_scope.cancel()

    async with _PROCESSES, trio.open_nursery() as nursery:
        nursery.cancel_scope.deadline = trio.current_time() + TIME_LIMIT
        nursery.start_soon(cancel_on_disconnect)
        done = await trio.run_process(
            [sys.executable, "-P", "-m", f"{__package__}.tasks", task],
            stdin=json.dumps({"path": str(file.path), **arguments}).encode(),
            capture_stdout=True,
            capture_stderr=True,
            check=False,
            cwd=service.settings.folder,
            env=child_environment(service.settings) | {confinement.VARIABLE: bounds.encode()},
        )
        nursery.cancel_scope.cancel()
    if done is None:
        raise HTTPException(503, f"This took over {TIME_LIMIT // 60} minutes. Use the command line for it.")
    if done.returncode:
        cause = done.stderr.decode(errors="replace")
        logs.say(f"The {task} of {file.name} ended with status {done.returncode}. {cause}", "error")
        raise HTTPException(503, "The process that did this work died. The server's log has the details.")
    answer: dict[str, Any] = await run_sync(json.loads, done.stdout)
    if "msg" in answer:
        raise ConflictError(answer["msg"])
    return answer
