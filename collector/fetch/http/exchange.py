"""Sends one request and reads its whole response, within the timeout and the size limit."""

import re
import time
from collections.abc import Iterable
from urllib.parse import quote_from_bytes

import trio

from collector.fetch import redirects
from collector.fetch.cookies import CookieJar
from collector.fetch.fetcher import FetchError
from collector.fetch.http import compression
from collector.fetch.http.failures import NETWORK_ERRORS, fetch_error
from collector.fetch.http.messages import Message
from collector.fetch.http.pool import Pool, Route
from collector.fetch.http.transport import Connection, RawHeaders
from collector.fetch.secrets import Secrets
from collector.model import Pairs, Response
from collector.spider.definition import Limits, Spider
from collector.urls import hostname_of

DECODE_IN_THREAD = 128 * 1024  # compressed bytes from which other requests would notice the wait
ASCII = bytes(range(128))


class Exchanger:
    def __init__(self, spider: Spider, pool: Pool, cookies: CookieJar, secrets: Secrets) -> None:
        self._timeout = spider.http.timeout
        self._max_body = spider.limits.max_body
        self._pool = pool
        self._cookies = cookies
        self._secrets = secrets

    async def exchange(self, message: Message, url: str) -> Response:
        """The response, labelled with `url`. Raises FetchError if there is no whole one."""
        scheme, _, authority, rest = message.url.split("/", 3)
        host, target = authority.rpartition("@")[2], "/" + rest
        headers = {"host": (b"Host", host.encode()), **message.headers}
        if self._cookies and (cookie := self._cookie_header(message, target)):
            headers["cookie"] = (b"Cookie", cookie)
        began = time.monotonic()
        with trio.CancelScope(relative_deadline=self._timeout):
            route = (f"{scheme}//{host}", message.allow_private)
            status, raw_headers, body = await self._transfer(route, message, target, list(headers.values()))
            return Response(url, status, _as_text(raw_headers), body, time.time(), time.monotonic() - began)
        error = f"No whole answer came from {host} within {self._timeout:g} s (http.timeout)."
        raise FetchError("timeout", error)

    async def _transfer(
        self, route: Route, message: Message, target: str, headers: RawHeaders
    ) -> tuple[int, RawHeaders, bytes]:
        connection, head = self._pool.acquire(route), None
        outgoing = (message.method, target.encode(), headers, message.body)
        try:
            if connection:
                try:
                    head = await connection.request(*outgoing)
                except OSError:  # the server had closed the idle connection, which is no fault of the request
                    await connection.close()
            if connection is None or head is None:
                connection = await self._pool.open(route)
                head = await connection.request(*outgoing)
            status, raw_headers = head
            codings, length = self._read_headers(raw_headers, message.url, target)
            # A small max_body is meant for pages, and should not shut a whole host out.
            limit = max(self._max_body, Limits().max_body) if target == "/robots.txt" else self._max_body
            if length > limit and not codings and message.method != "HEAD" and status != 304:
                raise compression.too_large(limit)
            body = await _read_body(connection, limit, compressed=bool(codings))
        except BaseException as error:
            if connection:
                await connection.close()
            if isinstance(error, NETWORK_ERRORS):
                host, proxied = route[0].partition("//")[2], bool(connection and connection.proxied)
                raise fetch_error(error, host, proxied=proxied) from None
            raise
        await self._pool.release(route, connection)
        if status == 206 and "range" not in message.headers:
            _require_whole(raw_headers)
        try:
            return status, raw_headers, await _decoded(body, codings, limit) if codings else body
        except FetchError:
            if status not in redirects.STATUSES:
                raise
            return status, raw_headers, b""  # browsers never read it, so servers get away with a wrong label

    def _read_headers(self, headers: RawHeaders, url: str, target: str) -> tuple[list[str], int]:
        """Takes the cookies, and returns the body's codings and its announced length."""
        codings: list[str] = []
        in_transfer: list[str] = []
        length = 0
        for name, value in headers:
            match name.lower():
                case b"content-length" if value.isdigit():
                    length = int(value[-20:])
                case b"content-encoding":
                    codings += compression.codings_in(value.decode("latin-1"))
                case b"transfer-encoding":
                    in_transfer += compression.codings_in(value.decode("latin-1"))
                case b"set-cookie":
                    path, secret = target.partition("?")[0], self._secrets.found_in(value)
                    self._cookies.accept(value.decode("latin-1"), hostname_of(url), path, secret=secret)
        return codings + in_transfer, length

    def _cookie_header(self, message: Message, target: str) -> bytes:
        """The spider's own Cookie header, then the jar's cookies of other names."""
        own = message.headers["cookie"][1].decode("latin-1").split(";") if "cookie" in message.headers else []
        own_names = {pair.partition("=")[0].strip() for pair in own}
        host, path = hostname_of(message.url), target.partition("?")[0]
        secure = message.url.startswith("https:")
        kept = self._cookies.matching(host, path, secure=secure, send_secrets=message.send_secrets)
        pairs = [*own, *(f"{cookie.name}={cookie.value}" for cookie in kept if cookie.name not in own_names)]
        return "; ".join(filter(None, (pair.strip(" ") for pair in pairs))).encode("latin-1")


async def _read_body(connection: Connection, limit: int, *, compressed: bool) -> bytes:
    remaining = limit + limit // 100 + 1024 if compressed else limit  # compression can add a little
    chunks = []
    while chunk := await connection.read():
        remaining -= len(chunk)
        if remaining < 0:
            raise compression.too_large(limit)
        chunks.append(chunk)
    return b"".join(chunks)


def _require_whole(headers: RawHeaders) -> None:
    content_range = next((value for name, value in _as_text(headers) if name.lower() == "content-range"), "")
    part = re.fullmatch(r"bytes ([0-9]{1,20})-([0-9]{1,20})/([0-9]{1,20})", content_range)
    if part and int(part[2]) - int(part[1]) + 1 < int(part[3]):
        raise FetchError("connection", f"The server sent only a part of the body ({content_range}).")


async def _decoded(body: bytes, codings: list[str], limit: int) -> bytes:
    if len(body) >= DECODE_IN_THREAD or (body and len(codings) > 1):
        return await trio.to_thread.run_sync(compression.decode, body, codings, limit, abandon_on_cancel=True)
    return compression.decode(body, codings, limit) if body else body


def _as_text(headers: Iterable[tuple[bytes, bytes]]) -> Pairs:
    try:
        return tuple([(name.decode(), value.decode()) for name, value in headers])
    except UnicodeDecodeError:
        return tuple((name.decode(), _decode_header(name, value)) for name, value in headers)


def _decode_header(name: bytes, value: bytes) -> str:
    """UTF-8, else Latin-1. In a URL such bytes are percent-encoded, so that they go back as they came."""
    try:
        return value.decode()
    except UnicodeDecodeError:
        holds_url = name.lower() in (b"location", b"link")
        return quote_from_bytes(value, safe=ASCII) if holds_url else value.decode("latin-1")
