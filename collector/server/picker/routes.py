"""/api/picker: open a draft, edit a spider against it, and serve its still copies. See openapi.yaml."""

import re
import time
from pathlib import Path
from typing import Any
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from trio.to_thread import run_sync

from collector.author.explorer import SECTIONS_SENT
from collector.author.routes import leading_seeds
from collector.confinement import confined
from collector.errors import UsageError
from collector.infer.doubts import Doubt
from collector.infer.spider_text import no_template
from collector.model import Failure, RunTimes, Visit
from collector.server.api.messages import json_response, service_of
from collector.server.api.openapi import read_checked
from collector.server.picker import edits
from collector.server.picker.drafts import DraftStore, NotFetchedError, PickerDraft
from collector.server.picker.picking import Picking
from collector.server.picker.still_copy import FILE_ROUTE, content_policy, still_copy, style_sheet
from collector.server.service import Service
from collector.server.vetting import vet_text, vet_vars
from collector.spider.definition import Spider
from collector.spider.encodings import open_text
from collector.spider.load import parse_spider, require_env
from collector.spider.yaml.writing import scalar
from collector.text import shorten, timestamp
from collector.urls import LOCAL_ORIGIN, absolute, resolve

DRAFTS = "/api/picker/drafts"
UNSAVED = "_draft"  # no served spider has such a name
IMAGE_OR_FONT = re.compile(r"(?:image|font)/[\w.+-]+")
# Opened by itself, an SVG image could otherwise run a script as this server.
FILE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox",
    "Cache-Control": "private, max-age=3600",
}


async def open_draft(request: Request) -> Response:
    body = await read_checked(request, "NewDraft")
    if ("url" in body) == ("spider" in body):
        raise HTTPException(400, 'Give either "url" or "spider".')
    spider, seed, text = await run_sync(_starting_point, service_of(request), body)
    drafts = _drafts(request)
    draft = PickerDraft(spider, seed, drafts.worker)
    await drafts.add(draft)
    own = spider.pages.get(seed.page_type)
    await draft.open(body.get("browser", bool(own and own.browser) if text else None))
    if "yaml" in body:
        text = await _vetted(request, draft, body["yaml"])
    text = text or await drafts.worker.call(edits.first_text, _address(body["url"]), draft.first.response)
    picking = Picking(text, spider.path, draft.first)
    text = await drafts.worker.call(edits.with_browser, picking, draft.browser is not None)
    return json_response(await draft.view(text, None, []), 201)


async def edit_draft(request: Request) -> Response:
    draft, body = _draft(request), await read_checked(request, "DraftChange")
    text, link = await _vetted(request, draft, body["yaml"]), body.get("link")
    doubts: list[Doubt] = []
    if link is not None and resolve(link) != link:
        raise HTTPException(400, '"link" must be the link of one of the rows.')
    if "edit" in body:
        text, doubts = await draft.edited(text, link, body["edit"])
    return json_response(await draft.view(text, link, doubts))


async def page_copy(request: Request) -> Response:
    draft, link = _draft(request), request.query_params.get("link")
    response = draft.linked.get(link) if link else draft.first.response
    if response is None:
        raise HTTPException(404, "That page is not open in this draft.")
    html = await draft.worker.call(still_copy, response, rendered=draft.browser is not None)
    files = f"{quote(request.headers['host'], safe=':')}{DRAFTS}/{draft.id}/{FILE_ROUTE}"
    headers = {"Content-Security-Policy": content_policy(files), "X-DNS-Prefetch-Control": "off"}
    return Response(html.encode(errors="replace"), headers=headers, media_type="text/html")


async def page_file(request: Request) -> Response:
    draft, url = _draft(request), resolve(request.query_params.get("url", ""))
    if url is None:
        raise HTTPException(400, '"url" must be an http or https URL.')
    answer = await draft.site.file(url)
    if isinstance(answer, Failure) or answer.status != 200:
        raise NotFetchedError(
            answer.error if isinstance(answer, Failure) else f"It answered {answer.status}."
        )
    kind = (answer.header("content-type") or "").partition(";")[0].strip().lower()
    if kind == "text/css" or request.headers.get("sec-fetch-dest") == "style":
        css = await draft.worker.call(style_sheet, answer)
        return Response(css.encode(errors="replace"), headers=FILE_HEADERS, media_type="text/css")
    kind = kind if IMAGE_OR_FONT.fullmatch(kind) and kind.isascii() else "application/octet-stream"
    return Response(answer.body, headers=FILE_HEADERS, media_type=kind)


def _starting_point(service: Service, body: dict[str, Any]) -> tuple[Spider, Visit, str | None]:
    """The spider whose settings are used, its first seed, and its text if it is a saved one."""
    catalog, text = service.catalog, None
    file = catalog.get(body["spider"]) if "spider" in body else None
    if file:
        spider, text = vet_vars(catalog, file, {}), _text_of(file.path)
    elif "spider" in body:
        raise HTTPException(404, f'There is no spider "{shorten(body["spider"])}".')
    else:
        seeds = f"seeds: [{scalar(no_template(_address(body['url'])))}]\nhttp: {{retries: 0}}"
        spider = parse_spider(seeds, catalog.path_of(UNSAVED))
    with confined(catalog.confinement(file)):
        require_env(spider, SECTIONS_SENT)
        seed = next(leading_seeds(spider, RunTimes(timestamp(time.time()))), None)
    if seed is None or seed.request.url.startswith(LOCAL_ORIGIN):
        raise UsageError("This spider does not start from a web page. Change it in the editor.")
    return spider, seed, text


def _text_of(path: Path) -> str:
    with path.open("rb") as file:
        return open_text(file)[0].read()


def _address(typed: str) -> str:
    typed = typed.strip()
    is_local = re.match(r"(?:localhost|[\d.]+)(?:[:/]|$)", typed)
    url = typed if "://" in typed else f"{'http' if is_local else 'https'}://{typed}"
    if resolve(url) is None:
        raise HTTPException(
            400, f'"{shorten(typed)}" is not a web address. One looks like https://example.com/news.'
        )
    return absolute(url) or url


async def _vetted(request: Request, draft: PickerDraft, text: str) -> str:
    if hash(text) not in draft.own_texts:
        service = service_of(request)
        await run_sync(
            vet_text, service.catalog, draft.spider.path.stem, text, service.settings.allow_programs
        )
    return text


def _drafts(request: Request) -> DraftStore:
    if not hasattr(request.app.state, "drafts"):
        request.app.state.drafts = DraftStore()
    drafts: DraftStore = request.app.state.drafts
    return drafts


def _draft(request: Request) -> PickerDraft:
    draft = _drafts(request).get(request.path_params["draft"])
    if draft is None:
        raise HTTPException(404, "This draft is gone. Open a new one with its YAML.")
    return draft


ROUTES = [
    Route(DRAFTS, open_draft, methods=["POST"]),
    Route(f"{DRAFTS}/{{draft}}/edits", edit_draft, methods=["POST"]),
    Route(f"{DRAFTS}/{{draft}}/page", page_copy),
    Route(f"{DRAFTS}/{{draft}}/{FILE_ROUTE}", page_file),
]
