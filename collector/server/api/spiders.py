"""/api/spiders: the list, and each spider's YAML."""

import io
import math
import re
from hashlib import blake2b
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from trio.to_thread import run_sync

from collector.files import replacing
from collector.server.api.messages import json_response, read_body, service_of, spider_file
from collector.server.catalog import SpiderFile
from collector.server.service import ConflictError, Service
from collector.server.vetting import vet_text
from collector.spider.encodings import open_text
from collector.text import timestamp

NEW_NAME = re.compile(r"(?!(?i:con|prn|aux|nul|com\d|lpt\d)(\.|$))[^\W_]([\w. -]*\w)?")
MAX_NAME_BYTES = 63


def list_spiders(request: Request) -> Response:
    service = service_of(request)
    return json_response([_summary(service, file) for file in service.catalog.all()])


def _summary(service: Service, file: SpiderFile) -> dict[str, object]:
    reports, store_error = service.reports.latest(file)
    schedule, due = None if file.error else file.spider.schedule, service.next_run(file)
    return {
        "name": file.name,
        "description": file.spider.description,
        "schedule": schedule and schedule.cron,
        "zone": schedule and schedule.zone,
        "next_run": timestamp(due) if due and due < math.inf else None,
        "last_run": reports[0] if reports else None,
        "trend": [report["stats"]["records"] for report in reversed(reports) if report["ended"]],
        "error": file.error or store_error,
    }


async def spider(request: Request) -> Response:
    if request.method == "PUT":
        return await run_sync(_put, request, await read_body(request))
    return await run_sync(_delete if request.method == "DELETE" else _get, request)


def _get(request: Request) -> Response:
    text, etag = read_text(request)
    return Response(text.encode(errors="replace"), 200, {"ETag": etag}, "application/yaml; charset=utf-8")


def _put(request: Request, body: bytes) -> Response:
    return save_text(request, open_text(io.BytesIO(body))[0].read())


def read_text(request: Request) -> tuple[str, str]:
    """The text of the spider that the path names, and its ETag."""
    content = _content(request, spider_file(request).path) or b""
    return open_text(io.BytesIO(content))[0].read(), _etag(content)


def save_text(request: Request, text: str) -> Response:
    service, name = service_of(request), request.path_params["name"]
    catalog = service.catalog
    if not catalog.get(name) and (len(name.encode()) > MAX_NAME_BYTES or not NEW_NAME.fullmatch(name)):
        raise HTTPException(
            400,
            "A spider's name begins with a letter or digit, and has only those, spaces, dots, - and _, "
            f"up to {MAX_NAME_BYTES} bytes. Choose another.",
        )
    path = catalog.path_of(name)
    with catalog.editing:
        _require_match(request, path)
        vet_text(catalog, name, text, service.settings.allow_programs)
        existed = _require_match(request, path)  # again, since vetting takes a while
        with replacing(path) as file:
            file.write(text)
        saved = text.encode(errors="backslashreplace")
        return json_response({"name": name}, 200 if existed else 201, {"ETag": _etag(saved)})


def _delete(request: Request) -> Response:
    service = service_of(request)
    with service.catalog.editing:
        file = spider_file(request)
        _require_match(request, file.path)
        if any(report["status"] in ("queued", "running") for report in service.reports.latest(file)[0]):
            raise ConflictError(f"A run of {file.name} is going. Stop it, then delete the spider.")
        if heirs := [other.path.name for other in service.catalog.all() if file.path in other.bases]:
            raise ConflictError(f"{', '.join(heirs)} extends this spider. Change that first.")
        file.path.unlink()
    return Response(status_code=204)


def _content(request: Request, path: Path) -> bytes | None:
    if service_of(request).catalog.leads_outside(path):
        raise HTTPException(403, f"{path.name} is a link that leads out of the served folder.")
    if path.exists() and not path.is_file():
        raise ConflictError(f"{path.name} is there, and is not a file. Choose another name.")
    return path.read_bytes() if path.exists() else None


def _etag(content: bytes) -> str:
    return f'"{blake2b(content, digest_size=16).hexdigest()}"'


def _require_match(request: Request, path: Path) -> bool:
    """Whether the file is there. Raises unless it is as the request's conditions expect."""
    content = _content(request, path)
    own = set() if content is None else {"*", _etag(content)}

    def is_named(header: str) -> bool:
        # A proxy that compresses marks the tag as weak.
        return any(tag.strip().removeprefix("W/") in own for tag in request.headers[header].split(","))

    if "if-match" in request.headers and not is_named("if-match"):
        raise HTTPException(
            412, f"{path.name} has changed since it was read. Read it again, and redo the edit."
        )
    if "if-none-match" in request.headers and is_named("if-none-match"):
        raise HTTPException(412, f"There is already a spider {path.stem}. Choose another name.")
    return content is not None


ROUTES = [
    Route("/api/spiders", list_spiders),
    Route("/api/spiders/{name}", spider, methods=["GET", "PUT", "DELETE"]),
]
