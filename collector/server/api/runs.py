"""/api/spiders/NAME/runs: reports, and the commands that are queued."""

import json
import re
from functools import partial
from typing import Any, get_args
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from trio.to_thread import run_sync

from collector.model import FailureKind
from collector.server.api.messages import json_response, read_object, service_of, spider_file
from collector.server.catalog import SpiderFile
from collector.server.jobs import JobCommand
from collector.server.reports import ServedReport
from collector.text import shorten

RUN = "/api/spiders/{name}/runs/{number}"
RUN_FLAGS = ("restart", "reuse", "full")
MAX_VARS = 16_000  # characters in all: they become a process's arguments
UNSENDABLE = re.compile("[\0\ud800-\udfff]")


def find_report(request: Request) -> tuple[SpiderFile, ServedReport]:
    file, number = spider_file(request), request.path_params["number"]
    for report in service_of(request).reports.of(file):
        if str(report["run"]) == number:
            return file, report
    raise HTTPException(
        404, f"{file.name} has no run {shorten(number)}. Older runs are pruned: see keep_runs."
    )


async def runs(request: Request) -> Response:
    service, file = service_of(request), await run_sync(spider_file, request)
    if request.method != "POST":
        return json_response(await run_sync(service.reports.of, file))
    body = _only(await read_object(request), "vars", *RUN_FLAGS)
    number = await run_sync(service.start_run, file, _vars(body), _flags(body, *RUN_FLAGS))
    return json_response({"run": number}, 202, {"Location": f"/api/spiders/{quote(file.name)}/runs/{number}"})


def run(request: Request) -> Response:
    return json_response(find_report(request)[1])


def stop(request: Request) -> Response:
    file, report = find_report(request)
    service_of(request).stop(file, report["run"])
    return json_response({"run": report["run"]}, 202)


async def act(command: JobCommand, request: Request) -> Response:
    file, report = await run_sync(find_report, request)
    options = _replay_options(await read_object(request)) if command == "replay" else []
    await run_sync(service_of(request).act, file, report["run"], command, options)
    return json_response({"run": report["run"]}, 202)


def _only(body: dict[str, Any], *keys: str) -> dict[str, Any]:
    for key in body.keys() - keys:
        raise HTTPException(400, f'The body has no key "{shorten(key)}". Its keys are {", ".join(keys)}.')
    return body


def _flags(body: dict[str, Any], *names: str) -> list[str]:
    for name in names:
        if not isinstance(body.get(name, False), bool):
            raise HTTPException(400, f'"{name}" must be true or false.')
    return [f"--{name}" for name in names if body.get(name)]


def _vars(body: dict[str, Any]) -> dict[str, str]:
    given = body.get("vars", {})
    if not isinstance(given, dict) or not all(isinstance(v, str | int | float) for v in given.values()):
        raise HTTPException(400, '"vars" must map names to text, such as {"town": "Leeds"}.')
    variables = {
        name: value if isinstance(value, str) else json.dumps(value) for name, value in given.items()
    }
    text = "".join([*variables, *variables.values()])
    if len(text) > MAX_VARS or UNSENDABLE.search(text) or any("=" in name for name in variables):
        raise HTTPException(400, f'"vars" must be plain text, of up to {MAX_VARS:,} characters in all.')
    return variables


def _replay_options(body: dict[str, Any]) -> list[str]:
    kinds = _only(body, "kinds", "empty").get("kinds", [])
    if not isinstance(kinds, list) or any(kind not in get_args(FailureKind) for kind in kinds):
        raise HTTPException(400, f'"kinds" must be a list of these: {", ".join(get_args(FailureKind))}.')
    return [f"--kind={kind}" for kind in dict.fromkeys(kinds)] + _flags(body, "empty")


ROUTES = [
    Route("/api/spiders/{name}/runs", runs, methods=["GET", "POST"]),
    Route(RUN, run),
    Route(f"{RUN}/stop", stop, methods=["POST"]),
    Route(f"{RUN}/resume", partial(act, "resume"), methods=["POST"]),
    Route(f"{RUN}/replay", partial(act, "replay"), methods=["POST"]),
    Route(f"{RUN}/publish", partial(act, "publish"), methods=["POST"]),
]
