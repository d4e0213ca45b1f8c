"""One HTTP/1.1 connection to addresses that are already resolved, and so have passed the address guard."""

import ssl
from contextlib import suppress

from collector.fetch.http.failures import ConnectError, NoResponse
from collector.fetch.http.parser import BadResponse, ResponseReader
from collector.fetch.http.sockets import SocketStream, connect

RawHeaders = list[tuple[bytes, bytes]]
ResponseHead = tuple[int, RawHeaders]  # the status and the headers


class Connection:
    """Sends one request at a time, and connects again when it has to. Raises failures.NETWORK_ERRORS."""

    proxied = False

    def __init__(self, hostname: str, port: int, addresses: list[str], tls: ssl.SSLContext | None) -> None:
        self._hostname, self._port, self._addresses, self._tls = hostname, port, addresses, tls
        self._stream: SocketStream | None = None
        self._reader = ResponseReader()
        self._bad_body: BadResponse | None = None

    async def request(self, method: str, target: bytes, headers: RawHeaders, body: bytes) -> ResponseHead:
        """Send a request, and read the response as far as its body."""
        stream = self._stream
        if not (stream and self._reader.reusable and stream.is_reusable()):
            stream = await self._connect()
        self._reader.expect(bodiless=method == "HEAD")
        lines = b"\r\n".join(map(b": ".join, headers))
        # A server may answer, with 413 for example, and close before it has read everything.
        with suppress(ConnectionError):
            await stream.send(b"%b %b HTTP/1.1\r\n%b\r\n\r\n%b" % (method.encode(), target, lines, body))
        try:
            while not self._reader.status:
                await self._receive()
        except BadResponse as error:
            if not self._reader.status:
                raise
            self._bad_body = error  # it came with the head, which is all that a redirect needs
        return self._reader.status, self._reader.headers

    async def read(self) -> bytes:
        """The next bytes of the body as sent, or none at its end."""
        if self._bad_body:
            raise self._bad_body
        reader = self._reader
        while not (reader.chunks or reader.complete):
            await self._receive()
        chunks, reader.chunks = reader.chunks, []
        return b"".join(chunks)

    async def close(self) -> None:
        if self._stream:
            self._stream.close()
            self._stream = None

    async def _connect(self) -> SocketStream:
        await self.close()
        self._reader, self._bad_body = ResponseReader(), None
        try:
            self._stream = stream = await self._open()
            if self._tls:
                await stream.start_tls(self._tls, self._hostname)
        except (OSError, ValueError) as error:  # ValueError: a host name that TLS cannot carry
            raise ConnectError(str(error)) from error
        return stream

    async def _open(self) -> SocketStream:
        return await connect(self._addresses, self._port)

    async def _receive(self) -> None:
        data = await self._stream.receive() if self._stream else b""
        if not data and not self._reader.started:
            raise NoResponse
        self._reader.feed(data)
