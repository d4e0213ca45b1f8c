"""Check, trial, repair, settings and copy under /api/spiders/NAME, and a run's changes."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from trio.to_thread import run_sync

from collector.errors import SpiderError
from collector.server.api.messages import json_response, service_of, spider_file, whole_number
from collector.server.api.openapi import read_checked
from collector.server.api.runs import RUN, find_report
from collector.server.api.spiders import read_text, save_text
from collector.server.authoring.settings_text import copy_of, read_settings, with_settings
from collector.server.authoring.task_process import run_task
from collector.server.catalog import SpiderFile
from collector.server.service import ConflictError
from collector.server.vetting import vet_text, vet_vars
from collector.spider.definition import Spider
from collector.urls import resolve

SPIDER = "/api/spiders/{name}"
CHANGES_SHOWN, MAX_CHANGES_SHOWN = 100, 10_000


def _vet(request: Request, file: SpiderFile, text: str) -> Spider:
    service = service_of(request)
    return vet_text(service.catalog, file.name, text, service.settings.allow_programs)


def _sound_text(request: Request) -> tuple[SpiderFile, str, str]:
    """The spider, with its text and ETag. It must have no mistake."""
    text, etag = read_text(request)
    file = spider_file(request)  # after the text, so that a change between the two makes the ETag stale
    if file.error:
        raise ConflictError(f"Fix the spider first. {file.error}")
    return file, text, etag


async def check(request: Request) -> Response:
    file, body = await run_sync(spider_file, request), await read_checked(request, "SpiderDraft")
    try:
        spider = await run_sync(_vet, request, file, body["yaml"])
    except SpiderError as error:
        errors = [{"line": p.line, "column": p.column, "message": p.message} for p in error.problems]
        return json_response({"errors": errors, "pages": []})
    first = [seed.page for seed in spider.seeds[:1]]
    return json_response({"errors": [], "pages": list(dict.fromkeys([*first, *spider.pages]))})


async def trial(request: Request) -> Response:
    file, body = await run_sync(spider_file, request), await read_checked(request, "SpiderDraft")
    url = body.get("url", "").strip() or None
    # Anything else would be taken for a file's path.
    if url and not (url := resolve(url)):
        raise HTTPException(400, "The address must begin with https:// or http://.")
    await run_sync(_vet, request, file, body["yaml"])
    answer = await run_task(request, file, "trial", yaml=body["yaml"], url=url, page=body.get("page"))
    return json_response(answer)


async def repair(request: Request) -> Response:
    file, _, etag = await run_sync(_sound_text, request)
    await run_sync(vet_vars, service_of(request).catalog, file, dict[str, str]())
    return json_response({**await run_task(request, file, "repair"), "etag": etag})


async def changes(request: Request) -> Response:
    limit = whole_number(request, "limit", CHANGES_SHOWN, MAX_CHANGES_SHOWN)
    await run_sync(_sound_text, request)
    file, report = await run_sync(find_report, request)
    if not report.get("baseline"):
        raise ConflictError(f"Run {report['run']} has no earlier good run to be compared with.")
    runs = {"baseline": report["baseline"]["run"], "run": report["run"]}
    return json_response(await run_task(request, file, "changes", limit=limit, **runs))


async def settings(request: Request) -> Response:
    file, text, etag = await run_sync(_sound_text, request)
    if request.method != "PUT":
        return json_response({**await run_sync(read_settings, text, file.spider), "etag": etag})
    body = await read_checked(request, "SpiderSettings")
    given = body.get("schedule")
    schedule = given and {"cron": given["cron"], "zone": given.get("zone")}
    text = await run_sync(with_settings, text, file.spider, schedule, body.get("notify", []))
    return await run_sync(save_text, request, text)


def copy(request: Request) -> Response:
    text = copy_of(_sound_text(request)[1])
    return Response(text.encode(errors="replace"), media_type="application/yaml; charset=utf-8")


ROUTES = [
    Route(f"{SPIDER}/check", check, methods=["POST"]),
    Route(f"{SPIDER}/trial", trial, methods=["POST"]),
    Route(f"{SPIDER}/repair", repair, methods=["POST"]),
    Route(f"{SPIDER}/settings", settings, methods=["GET", "PUT"]),
    Route(f"{SPIDER}/copy", copy),
    Route(f"{RUN}/changes", changes),
]
