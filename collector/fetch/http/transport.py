"""A lean httpx transport: one HTTP/1.1 connection to addresses that are already resolved."""

import ssl
from collections.abc import Sequence
from typing import Self

from collector.fetch.http.library import httpx
from collector.fetch.http.parser import BadResponse, ResponseReader
from collector.fetch.http.sockets import SocketStream, connect

NO_ANSWER = "Server disconnected without sending a response."  # as httpx's own transport says it


class LeanTransport(httpx.AsyncBaseTransport):
    """Sends one request at a time, and connects again when it has to. It honours the `target` extension."""

    def __init__(self, addresses: Sequence[str], tls: ssl.SSLContext | None = None) -> None:
        self._addresses = addresses
        self._tls = tls
        self._channel: SocketStream | None = None
        self._reader = ResponseReader()

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        channel = self._channel
        if not (channel and self._reader.reusable and channel.is_quiet()):
            channel = await self._connect(request.url)
        reader = self._reader
        reader.expect(bodiless=request.method == "HEAD")
        is_at_hand = isinstance(request.stream, httpx.ByteStream)  # trio must track aread's async generator
        message = _head_of(request) + (request.read() if is_at_hand else await request.aread())
        try:
            await channel.send(message)
        except ConnectionError:
            pass  # a server may answer, 413 for one, and close before it has read everything
        except OSError as error:
            raise httpx.WriteError(str(error)) from error
        while not reader.status:
            await _read_more(channel, reader)
        return httpx.Response(reader.status, headers=reader.headers, stream=_Body(channel, reader))

    async def _connect(self, url: httpx.URL) -> SocketStream:
        await self.aclose()
        self._reader = ResponseReader()
        try:
            port = url.port if url.port is not None else 443 if self._tls else 80
            self._channel = channel = await connect(self._addresses, port)
            if self._tls:
                await channel.start_tls(self._tls, url.raw_host.decode())
        except (OSError, ValueError) as error:  # ValueError: a host name that TLS cannot carry
            raise httpx.ConnectError(str(error)) from error
        return channel

    async def aclose(self) -> None:
        if self._channel:
            self._channel.close()
            self._channel = None


class _Body(httpx.AsyncByteStream):
    def __init__(self, channel: SocketStream, reader: ResponseReader) -> None:
        self._channel = channel
        self._reader = reader

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> bytes:
        reader = self._reader
        while not reader.chunks:
            if reader.complete:
                raise StopAsyncIteration
            await _read_more(self._channel, reader)
        chunks, reader.chunks = reader.chunks, []
        return b"".join(chunks)


def _head_of(request: httpx.Request) -> bytes:
    target = request.extensions.get("target") or request.url.raw_path
    lines = b"\r\n".join(map(b": ".join, request.headers.raw))
    return b"%b %b HTTP/1.1\r\n%b\r\n\r\n" % (request.method.encode(), target, lines)


async def _read_more(channel: SocketStream, reader: ResponseReader) -> None:
    try:
        data = await channel.receive()
        if not data and not reader.started:
            raise httpx.RemoteProtocolError(NO_ANSWER)
        reader.feed(data)
    except OSError as error:
        raise httpx.ReadError(str(error)) from error
    except BadResponse as error:
        raise httpx.RemoteProtocolError(str(error)) from error
