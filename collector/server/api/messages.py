"""Reading requests within their bounds, and writing responses."""

import io
import json
from collections.abc import Callable, Mapping
from typing import Any, TextIO

import trio
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from collector.server.catalog import SpiderFile
from collector.server.service import Service
from collector.text import shorten

MAX_BODY = 2**20
MAX_NUMBER = 2**31 - 1
SENT_AT_ONCE = 2**16
EXPORT_THREADS = trio.CapacityLimiter(8)  # of their own, so that slow readers never use up the others'


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


def spider_file(request: Request) -> SpiderFile:
    """The spider that the path names. It may load the file, so call it in a thread."""
    name = request.path_params["name"]
    if file := service_of(request).catalog.get(name):
        return file
    raise HTTPException(404, f'There is no spider "{shorten(name)}". A spider goes by its file\'s name.')


async def read_body(request: Request, limit: int = MAX_BODY) -> bytes:
    too_large = HTTPException(413, f"The body is larger than {limit:,} bytes.")
    announced = request.headers.get("content-length", "")
    if announced.isdecimal() and (len(announced) > 18 or int(announced) > limit):
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                raise too_large
    except ClientDisconnect:
        raise HTTPException(400, "The body was cut short.") from None
    return bytes(body)


async def read_object(request: Request, limit: int = MAX_BODY) -> dict[str, Any]:
    """A JSON object, whatever its label, without its nulls. No body is an empty one."""
    try:
        value = json.loads((await read_body(request, limit)).strip() or b"{}")
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"The body is not JSON: {error}.") from None
    if not isinstance(value, dict):
        raise HTTPException(400, "The body must be a JSON object, such as {}.")
    return {key: item for key, item in value.items() if item is not None}


def whole_number(request: Request, name: str, default: int, most: int = MAX_NUMBER, least: int = 0) -> int:
    if not (text := request.query_params.get(name)):
        return default
    if not (text.isascii() and text.isdecimal() and len(text) < 12 and least <= int(text) <= most):
        raise HTTPException(400, f'"{name}" must be a whole number from {least} to {most:,}.')
    return int(text)


def json_response(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """In ASCII, since scraped text may hold lone surrogates."""
    return Response(json.dumps(value), status, headers, "application/json")


class WrittenResponse(Response):
    """Sends what `write` writes, while it does so, from a thread."""

    def __init__(
        self, write: Callable[[TextIO], None], media_type: str, headers: Mapping[str, str] | None = None
    ) -> None:
        self._write, self.media_type, self.status_code = write, media_type, 200
        self.init_headers(headers)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def cancel_on_disconnect() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            nursery.cancel_scope.cancel()

        def write_all() -> None:
            buffer = io.BufferedWriter(_ResponseBody(send), SENT_AT_ONCE)
            with io.TextIOWrapper(buffer, "utf-8", "backslashreplace", newline="") as file:
                self._write(file)

        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        async with trio.open_nursery() as nursery:
            nursery.start_soon(cancel_on_disconnect)
            await trio.to_thread.run_sync(write_all, limiter=EXPORT_THREADS)
            await send({"type": "http.response.body"})
            nursery.cancel_scope.cancel()


class _ResponseBody(io.RawIOBase):
    def __init__(self, send: Send) -> None:
        self._send = send

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        trio.from_thread.check_cancelled()
        trio.from_thread.run(
            self._send, {"type": "http.response.body", "body": bytes(data), "more_body": True}
        )
        return len(data)
