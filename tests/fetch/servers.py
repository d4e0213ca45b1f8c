"""Servers that work on bytes: one that says exactly what it is told to, and a forward proxy."""

import re
import select
import socket
import threading
import time
from socketserver import StreamRequestHandler, ThreadingTCPServer

CLOSE = object()


class Server(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, handler, tls=None):
        super().__init__(("127.0.0.1", 0), handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.heads = []
        self.connections = 0
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""


class Scripted(StreamRequestHandler):
    """Each request takes the next of `server.script`: bytes to send, seconds to wait and CLOSE, in a list."""

    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections += 1
        while head := self.read_head():
            self.server.heads.append(head)
            for step in self.server.script.pop(0):
                if step is CLOSE:
                    return
                self.wfile.write(step) if isinstance(step, bytes) else time.sleep(step)

    def read_head(self):
        lines = []
        while (line := self.rfile.readline()).strip():
            lines.append(line)
        return b"".join(lines)


def relay(client, port):
    """Passes bytes both ways between a client and a port of this machine."""
    with socket.create_connection(("127.0.0.1", port)) as upstream:
        while data := (source := select.select([upstream, client], [], [])[0][0]).recv(65536):
            (client if source is upstream else upstream).sendall(data)


class Proxy(StreamRequestHandler):
    """Relays to the port asked for, always on this machine. Names stand for 127.0.0.1."""

    disable_nagle_algorithm = True

    def handle(self):
        data = self.request.recv(65536)
        host, port = re.match(rb"\w+ (?:http://)?([^:/]+):(\d+)", data).groups()
        address = host.decode() if re.fullmatch(rb"127\.0\.0\.\d+", host) else "127.0.0.1"
        with socket.create_connection((address, int(port))) as upstream:
            upstream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            if data.startswith(b"CONNECT"):
                self.server.heads.append(data)
                self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                upstream.sendall(self.forwarded(data))
            while True:
                source = select.select([upstream, self.request], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                self.request.sendall(data) if source is upstream else upstream.sendall(self.forwarded(data))

    def forwarded(self, data):
        data, count = re.subn(rb"^(\w+) http://[^/]+", rb"\1 ", original := data)
        self.server.heads += [original] * count
        return re.sub(rb"Proxy-Authorization: .*\n", b"", data) if count else data
