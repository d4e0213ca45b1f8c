"""The demo site's HTTP server. It listens on loopback only."""

import sys
import threading
from hashlib import sha256
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self
from urllib.parse import parse_qsl

from collector.demo.catalogue import EDITIONS
from collector.demo.pages import DemoRequest, dispatch

ADDRESS = "127.0.0.1"
DEFAULT_PORT = 8765
MAX_FORM_BYTES = 65536


class DemoSite(ThreadingHTTPServer):
    """Serves in the background inside `with`. Port 0 takes a free one."""

    request_queue_size = 128

    def __init__(self, port: int = 0, edition: str = "first") -> None:
        super().__init__((ADDRESS, port), DemoHandler)
        self.url = f"http://{ADDRESS}:{self.server_port}"
        self.shop = EDITIONS[edition]()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request: object, client_address: object) -> None:
        """Killing a crawl is part of the demo, so a client that hangs up is no error."""
        if not isinstance(error := sys.exception(), ConnectionError):
            print(f"The demo site could not answer a request: {error!r}", file=sys.stderr)


class DemoHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: DemoSite

    def do_GET(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if not length.isdecimal() or int(length) > MAX_FORM_BYTES:
            self.send_error(HTTPStatus.BAD_REQUEST)
            return
        path, _, query = self.path.partition("?")
        form = self.rfile.read(int(length)).decode(errors="replace")
        parameters = dict(parse_qsl(f"{query}&{form}"))
        page = dispatch(DemoRequest(self.server.shop, self.server.url, path, parameters))
        body, content_type = page.content, page.content_type
        if isinstance(body, str):
            body, content_type = body.encode(), f"{content_type}; charset=utf-8"
        tag = f'"{sha256(body).hexdigest()[:16]}"'
        unchanged = page.status == HTTPStatus.OK and self.headers.get("If-None-Match") == tag
        self.send_response(HTTPStatus.NOT_MODIFIED if unchanged else page.status)
        self.send_header("ETag", tag)
        if not unchanged:
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if not unchanged and self.command != "HEAD":
            self.wfile.write(body)

    do_HEAD = do_POST = do_GET

    def log_message(self, format: str, *args: object) -> None:
        """Log nothing, since the crawl prints to the same terminal."""
