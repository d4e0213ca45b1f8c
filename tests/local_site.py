"""A real HTTP server on loopback that answers from a dict and keeps a log of its requests."""

import json
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    raw: bool = False  # the body is the whole response, and the connection closes after it


def json_reply(value, **options):
    headers = {"Content-Type": "application/json", **options.pop("headers", {})}
    return Reply(json.dumps(value), headers=headers, **options)


def redirect(location, status=302, **headers):
    return Reply(status=status, headers={"Location": location, **headers})


@dataclass
class Seen:
    method: str
    path: str
    headers: Message
    body: bytes
    at: float


class LocalSite(ThreadingHTTPServer):
    """`pages` maps a path, or "*", to HTML, a Reply, a function of a Seen, or a list used in turn."""

    request_queue_size = 128

    def __init__(self, address="127.0.0.1", tls=None):
        super().__init__((address, 0), Responder)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://{address}:{self.server_port}"
        self.pages = {"/robots.txt": Reply(status=404)}
        self.log = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients are killed on purpose."""

    @property
    def paths(self):
        return [seen.path for seen in self.log if seen.path != "/robots.txt"]

    def reply_for(self, seen):
        self.log.append(seen)
        page = self.pages.get(seen.path, self.pages.get("*", Reply(status=404)))
        if isinstance(page, list):
            page = page.pop(0) if len(page) > 1 else page[0]
        if callable(page):
            page = page(seen)
        return page if isinstance(page, Reply) else Reply(page)


class Responder(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        sent = self.rfile.read(length := int(self.headers.get("Content-Length", 0)))
        if len(sent) < length:  # its sender was killed
            self.close_connection = True
            return
        reply = self.server.reply_for(Seen(self.command, self.path, self.headers, sent, time.monotonic()))
        time.sleep(reply.delay)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        if reply.raw:
            self.close_connection = True
        else:
            self.send_response(reply.status)
            for name, value in {
                "Content-Type": "text/html",
                "Content-Length": len(body),
                **reply.headers,
            }.items():
                self.send_header(name, value)
            self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_POST = do_PUT = do_HEAD = do_GET

    def log_message(self, *arguments):
        """The site keeps its own log."""
