"""What a run collected: pages of records, whole files, failures, and what changed."""

import json
import shutil
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from trio.to_thread import run_sync

from collector.results.diff.changes import compare_runs, earlier_run
from collector.results.outputs.destinations import open_adapters
from collector.server.api.messages import WrittenResponse, json_response, service_of, whole_number
from collector.server.api.runs import RUN, find_report
from collector.server.catalog import SpiderFile
from collector.server.index.first_page import RecordPage, first_page
from collector.server.index.records import IndexedDataset, RecordIndex
from collector.server.service import ConflictError
from collector.spider.definition import RECORDS, DatasetLayout
from collector.text import shorten

DEFAULT_LIMIT = 100
MAX_LIMIT = 10_000
MAX_SEARCH = 200  # characters
JSON = "application/json"
MEDIA_TYPES = {
    "csv": "text/csv",
    "json": JSON,
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


async def _open_index(request: Request, exact: bool = False) -> tuple[SpiderFile, int, RecordIndex | None]:
    file, report = await run_sync(find_report, request)
    return file, report["run"], await service_of(request).indexes.open(file, report["run"], exact=exact)


def _dataset(request: Request, index: RecordIndex) -> IndexedDataset | None:
    """The one that is asked for, else `records`, else the first."""
    name = request.query_params.get("dataset")
    if name and name not in index.datasets:
        known = ", ".join(index.datasets) or "none"
        raise HTTPException(404, f'This run has no dataset "{shorten(name)}". It has: {known}.')
    return index.datasets.get(name or RECORDS, next(iter(index.datasets.values()), None))


async def page(request: Request) -> Response:
    offset = whole_number(request, "offset", 0)
    part = slice(offset, offset + whole_number(request, "limit", DEFAULT_LIMIT, MAX_LIMIT))
    search, sort = request.query_params.get("q", ""), request.query_params.get("sort") or None
    if len(search) > MAX_SEARCH:
        raise HTTPException(400, f'"q" is longer than {MAX_SEARCH} characters. Search for less.')
    found = None if search or sort else await _first_page(request, part)
    found = found or await _indexed_page(request, search, sort, part)
    if found is None:
        return json_response({"total": 0, "dataset": None, "datasets": {}, "columns": [], "records": []})
    head = json.dumps({name: value for name, value in found._asdict().items() if name != "lines"})
    return Response(f'{head[:-1]}, "records": [{", ".join(found.lines)}]}}', media_type=JSON)


async def _first_page(request: Request, part: slice) -> RecordPage | None:
    """So that a look at a large run does not wait for its index."""
    service, (file, report) = service_of(request), await run_sync(find_report, request)
    if part.stop > MAX_LIMIT or not await service.indexes.is_slow_to_open(file, report["run"]):
        return None

    def read() -> RecordPage | None:
        with service.open_store(file) as store:
            return first_page(store, report, request.query_params.get("dataset"), part) if store else None

    return await run_sync(read)


async def _indexed_page(request: Request, search: str, sort: str | None, part: slice) -> RecordPage | None:
    _, _, index = await _open_index(request)
    if index is None:
        return None
    with closing(index):
        if (dataset := _dataset(request, index)) is None:
            return None
        column = sort.removeprefix("-") if sort and sort not in dataset.columns else sort
        if column is not None and column not in dataset.columns:
            raise HTTPException(
                400, f'"sort" must be one of these, or - and one: {", ".join(dataset.columns)}.'
            )
        total, lines = await run_sync(dataset.page, search, column, column != sort, part)
    sizes = {name: len(each) for name, each in index.datasets.items()}
    return RecordPage(total, dataset.name, sizes, dataset.columns, lines)


async def export(kind: str, request: Request) -> Response:
    """The file that the same output would write. A workbook has every dataset, unless one is asked for."""
    file, number, index = await _open_index(request, exact=True)
    if index is None or (dataset := _dataset(request, index)) is None:
        raise ConflictError(f"Run {number} has no records yet.")
    takes_all = kind == "xlsx" and not request.query_params.get("dataset")
    datasets = list(index.datasets.values()) if takes_all else [dataset]
    layouts = {each.name: DatasetLayout(each.key) for each in datasets}

    def write(body: TextIO) -> None:
        with closing(index), TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            path = Path(scratch, f"records.{kind}")
            adapter: Any = open_adapters(replace(file.spider, datasets=layouts, seeds=()), [path], path)[0]
            if kind != "xlsx":
                adapter.dump(dataset, body)
                return
            adapter.write(datasets)  # a workbook is zipped only once it is whole
            with path.open("rb") as workbook:
                shutil.copyfileobj(workbook, body.buffer)

    name = quote(f"{file.name}-{number}.{kind}", safe="")
    disposition = f"attachment; filename=\"{name}\"; filename*=UTF-8''{name}"
    return WrittenResponse(write, MEDIA_TYPES[kind], {"Content-Disposition": disposition})


async def failures(request: Request) -> Response:
    offset, limit = whole_number(request, "offset", 0), whole_number(request, "limit", -1, MAX_LIMIT)
    _, _, index = await _open_index(request)
    if index is None:
        return json_response([])

    def write(body: TextIO) -> None:
        with closing(index):
            _write_array(body, index.failures(request.query_params.get("kind") or None, offset, limit))

    return WrittenResponse(write, JSON)


def _write_array(body: TextIO, lines: Iterable[str]) -> None:
    body.write("[")
    body.writelines(f",\n{line}" if position else line for position, line in enumerate(lines))
    body.write("]\n")


def diff(request: Request) -> Response:
    service, (file, report) = service_of(request), find_report(request)
    with service.open_store(file) as store:
        after = next((run for run in store.runs() if run.number == report["run"]), None) if store else None
        if store is None or after is None:
            raise ConflictError(f"Run {report['run']} has no records yet.")
        before = earlier_run(store, file.spider, after, whole_number(request, "from", 0, least=1) or None)

    def write(body: TextIO) -> None:
        with service.open_store(file) as store:
            assert store is not None
            with compare_runs(store, file.spider, before, after) as difference:
                body.writelines(f"{line}\n" for line in difference.json_lines())

    return WrittenResponse(write, JSON, {"X-Compared-With": str(before.number)})


ROUTES = [
    Route(f"{RUN}/records", page),
    *(Route(f"{RUN}/records.{kind}", partial(export, kind)) for kind in MEDIA_TYPES),
    Route(f"{RUN}/failures", failures),
    Route(f"{RUN}/diff", diff),
]
