"""A built-in processor behind `POST /data` on loopback, as an Isoxya engine expects a plugin to be."""

import json
import signal
import time
from base64 import b64decode
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any

import trio
from jsonschema import Draft202012Validator

from collector.errors import UsageError
from collector.processors.builtins.registry import BUILT_INS
from collector.processors.messages import ProcessorError, Reply, quoted
from collector.processors.transports.commands import CommandTransport
from collector.spider.schema import load_schema
from collector.text import shorten, timestamp
from collector.version import VERSION

ADDRESS = "127.0.0.1"
MAX_REQUEST = 128 * 1024 * 1024
REQUEST_VALIDATOR = Draft202012Validator(load_schema("processor-request"))


class ProcessorHandler(BaseHTTPRequestHandler):
    server: "ProcessorServer"
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 120

    def do_GET(self) -> None:
        if self.path != "/":
            return self._reject(HTTPStatus.NOT_FOUND, "Pages go to POST /data.")
        return self._send_json(HTTPStatus.OK, {"time": timestamp(time.time()), "version": VERSION})

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal():
            return self._reject(HTTPStatus.LENGTH_REQUIRED, "Send a Content-Length.")
        if float(length) > MAX_REQUEST:
            return self._reject(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"The limit is {MAX_REQUEST >> 20} MB.")
        body = self.rfile.read(int(length))
        if self.path.partition("?")[0] != "/data":
            return self._reject(HTTPStatus.NOT_FOUND, "Pages go to POST /data.")
        try:
            reply = self.server.exchange(self._request_line(body))
        except UsageError as error:
            return self._reject(HTTPStatus.BAD_REQUEST, str(error))
        except ProcessorError as error:
            return self._reject(HTTPStatus.INTERNAL_SERVER_ERROR, str(error))
        return self._send_json(HTTPStatus.OK, {"data": reply.data, "urls": reply.urls})

    def _request_line(self, body: bytes) -> bytes:
        try:
            request = json.loads(body)
        except (ValueError, RecursionError):
            raise UsageError("The request is not valid JSON.") from None
        if problem := next(REQUEST_VALIDATOR.iter_errors(request), None):
            raise UsageError(f"The request is wrong at {problem.json_path}: {shorten(problem.message)}.")
        try:
            b64decode(request["body"], validate=True)
        except ValueError:
            raise UsageError("The request's body is not base64.") from None
        config = request["meta"].get("config") or {}
        if not isinstance(config, dict):
            raise UsageError("The request's meta.config must be an object or null.")
        self.server.built_in.check_settings(config, Path.cwd())
        return json.dumps(request).encode()

    def _reject(self, status: HTTPStatus, error: str) -> None:
        self._send_json(status, {"error": error})

    def _send_json(self, status: HTTPStatus, value: Any) -> None:
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        if status != HTTPStatus.OK:  # the request may not have been read to its end
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        try:
            super().handle()
        except* (OSError, trio.RunFinishedError, trio.Cancelled):
            self.close_connection = True  # the client left, or the server is stopping

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing: every error is in a response."""


class ProcessorServer(ThreadingHTTPServer):
    """Connections have a thread each. The work is done in supervised processes, `channels` at a time."""

    request_queue_size = 128

    def __init__(self, name: str, port: int, channels: int, timeout: float) -> None:
        try:
            super().__init__((ADDRESS, port), ProcessorHandler)
        except OSError as error:
            raise UsageError(
                f"Cannot listen on port {port}: {error.strerror}. Choose another --port."
            ) from None
        self.built_in = BUILT_INS[name]
        self.transport = CommandTransport(self.built_in.command, Path.cwd(), timeout, quoted, heartbeat=True)
        self._channels = trio.CapacityLimiter(channels)
        self._token = trio.lowlevel.current_trio_token()

    def exchange(self, request: bytes) -> Reply:
        return trio.from_thread.run(self._exchange, request, trio_token=self._token)

    async def _exchange(self, request: bytes) -> Reply:
        async with self._channels:
            return await self.transport.exchange(request)


async def serve(name: str, port: int, channels: int, timeout: float, announce: Callable[[str], None]) -> int:
    """Serve until a signal comes, and return its number."""
    with (
        ProcessorServer(name, port, channels, timeout) as server,
        trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals,
    ):
        Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        announce(f"http://{ADDRESS}:{server.server_port}/data")
        received = await anext(signals)
        await trio.to_thread.run_sync(server.shutdown)
        await server.transport.aclose()
    return received
