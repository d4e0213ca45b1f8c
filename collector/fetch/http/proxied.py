"""A connection through a proxy, on httpx's transport. httpx is slow to import, so only a proxy loads this."""

import ssl
from collections.abc import AsyncIterable, Iterator
from contextlib import contextmanager
from typing import cast

import httpx
import trio

from collector.fetch.http.failures import ConnectError, NoResponse, ProxyError
from collector.fetch.http.parser import BadResponse
from collector.fetch.http.transport import Connection, RawHeaders, ResponseHead


class ProxyConnection(Connection):
    proxied = True

    def __init__(self, origin: str, proxy: httpx.Proxy, tls: ssl.SSLContext) -> None:
        if proxy.url.scheme == "https":
            proxy.ssl_context = tls
        self._origin = origin
        self._transport = httpx.AsyncHTTPTransport(verify=tls, proxy=proxy)

    async def request(self, method: str, target: bytes, headers: RawHeaders, body: bytes) -> ResponseHead:
        with _own_errors():
            url = httpx.URL(self._origin).copy_with(raw_path=target)
            # Given a stream, httpx adds no headers.
            request = httpx.Request(method, url, headers=headers, stream=httpx.ByteStream(body))
            self._response = await self._transport.handle_async_request(request)
        # The raw stream: httpx would decompress without bound, and pass a cut gzip stream as whole.
        self._chunks = aiter(cast(AsyncIterable[bytes], self._response.stream))
        return self._response.status_code, self._response.headers.raw

    async def read(self) -> bytes:
        with _own_errors():
            async for chunk in self._chunks:
                if chunk:
                    return chunk
            await self._response.aclose()
        return b""

    async def close(self) -> None:
        with trio.move_on_after(1, shield=True):
            await self._transport.aclose()


@contextmanager
def _own_errors() -> Iterator[None]:
    try:
        yield
    except (httpx.ConnectError, httpx.InvalidURL) as error:
        raise ConnectError(str(error)) from error
    except httpx.ProxyError as error:
        raise ProxyError(str(error)) from error
    except httpx.ProtocolError as error:
        unanswered = str(error) == "Server disconnected without sending a response."
        raise (NoResponse if unanswered else BadResponse)(str(error)) from error
    except httpx.TransportError as error:
        raise OSError(str(error)) from error
