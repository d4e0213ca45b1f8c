"""The HTTP fetcher. One call is one request: redirects and retries are the fetch policy's.

A response is whole, within the timeout and the size limit, or it is a failure: a cut page must not be parsed.
"""

import re
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Self
from urllib.parse import quote_from_bytes, unquote

import trio
from trio.to_thread import run_sync

from collector import confinement
from collector.fetch import redirects
from collector.fetch.auth.headers import Credentials, basic_header, bearer_header
from collector.fetch.auth.oauth import Tokens
from collector.fetch.auth.secrets import Secrets
from collector.fetch.cookies import CookieJar
from collector.fetch.fetcher import FetchError
from collector.fetch.http import compression, messages
from collector.fetch.http.bodies import Read, Receiver
from collector.fetch.http.failures import NETWORK_ERRORS, fetch_error
from collector.fetch.http.messages import BadMessage, Message, encode_headers, message_for
from collector.fetch.http.pool import Pool, Route
from collector.fetch.http.proxies import Proxies
from collector.fetch.http.sockets import TrustStore
from collector.fetch.http.transport import Connection, RawHeaders
from collector.fetch.sessions import Session, Sessions
from collector.fetch.settings import RenderedSettings
from collector.fetch.variants import variant_of
from collector.model import Failure, Pairs, Request, Response, RunTimes
from collector.spider.definition import Limits, Spider
from collector.spider.requests import fill_secrets, with_query
from collector.spider.templates.template import TemplateError
from collector.urls import hostname_of, origin_of

DECODE_IN_THREAD = 128 * 1024  # compressed bytes from which other requests would notice the wait
REDIRECT_BODY_WAIT = 1.0  # seconds
ASCII = bytes(range(128))


class Client:
    """Raises UsageError if a setting under `http` or `auth` cannot be used. `run` is for their templates."""

    def __init__(self, spider: Spider, run: RunTimes | None = None) -> None:
        settings = RenderedSettings(spider, run)
        ca_bundle = settings.text(spider.http.ca_bundle, "http.ca_bundle")
        ca_path = spider.http.ca_folder / Path(ca_bundle).expanduser() if ca_bundle else None
        if ca_path and (bounds := confinement.current()):
            bounds.require(confinement.Place("read", str(ca_path)))
        trust = TrustStore(ca_path, spider.http.legacy_tls)
        proxies = Proxies(settings.text(spider.http.proxy, "http.proxy"))
        self.sessions = Sessions(size=64 + 4 * spider.http.concurrency)
        self.cookies = self.sessions.shared.cookies
        self.secrets = Secrets(spider)
        self.run = settings.run
        self.on_close: list[Callable[[], Awaitable[None]]] = []  # what lives as long as the client
        self.masked = 0  # responses in which the server echoed a secret
        self._credentials = Credentials(settings)
        self.user_agent = self._credentials.user_agent
        self._pool = Pool(spider.http.concurrency, proxies, trust)
        self.concurrency = self._pool.max_busy  # `http.concurrency`, within the open-file limit
        self._timeout, self._max_body = spider.http.timeout, spider.limits.max_body
        self._legacy_tls, self._spider_name = spider.http.legacy_tls, spider.name
        is_oauth2 = spider.auth.kind == "oauth2"
        self._tokens = Tokens(settings.auth(), self.secrets, self._send_token_request) if is_oauth2 else None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        for close in self.on_close:
            await close()
        await self._pool.close()

    async def send(
        self,
        request: Request,
        *,
        send_secrets: bool,
        allow_private: bool,
        stored: Response | None = None,
        session: Session | None = None,
        mask: bool = True,
        max_body: int | None = None,
        receiver: Receiver | None = None,
    ) -> Response | Failure:
        """See Fetcher.send. `max_body` stands in for the spider's limit. Only a login may turn `mask` off."""
        try:
            message = self._message(request, send_secrets, allow_private)
            message.max_body, message.receiver = max_body, receiver
            if receiver:
                message.headers.update(encode_headers(receiver.headers.items()))
            if session:
                _add_session(message, session)
            conditional = stored is not None and messages.add_validators(message, stored)
            response = await self._send_authorized(message, request.url)
        except FetchError as error:
            return replace(error.failure, error=self.secrets.mask(error.failure.error))
        except (BadMessage, TemplateError) as error:
            return Failure("rejected", self.secrets.mask(f"The request was not sent. {error}"))
        if mask and isinstance(response.content, Path):
            masked = await run_sync(self.secrets.mask_response, response)
        else:
            masked = self.secrets.mask_response(response) if mask else response
        if masked is not response:
            self.masked += 1
        if stored and conditional and masked.status == 304:
            masked = messages.refreshed(stored, masked)
        variant = self.variant(masked.headers, send_secrets)
        return masked if variant is None else replace(masked, variant=variant)

    def variant(self, response_headers: Pairs, send_secrets: bool) -> Pairs | None:
        """What a response with these headers would be stored under today. See fetch/variants.py."""
        public = self._credentials.public
        sent = self._credentials.private if send_secrets else public
        return variant_of(response_headers, sent, public, self._spider_name)

    def _message(self, request: Request, send_secrets: bool, allow_private: bool) -> Message:
        if send_secrets:
            message = message_for(fill_secrets(request), self._credentials.private)
            if self._credentials.query:
                message.url = with_query(message.url, self._credentials.query)
        else:
            message = message_for(request, self._credentials.public)
        message.send_secrets, message.allow_private = send_secrets, allow_private
        if "@" in request.url and "authorization" not in message.headers:
            _add_userinfo(message)
        return message

    async def _send_authorized(self, message: Message, url: str) -> Response:
        if not (self._tokens and message.send_secrets):
            return await self._exchange(message, url)
        token = None
        for _ in range(2):  # a token can be revoked before its time
            token = await self._tokens.token(rejected=token)
            message.headers.update(encode_headers(bearer_header(token).items()))
            response = await self._exchange(message, url)
            if response.status != 401:
                break
        return response

    async def _send_token_request(self, request: Request) -> Response:
        message = self._message(request, send_secrets=False, allow_private=True)
        return await self._exchange(message, request.url)

    async def _exchange(self, message: Message, url: str) -> Response:
        """The response, labelled with `url`. Raises FetchError if there is no whole one."""
        scheme, _, authority, rest = message.url.split("/", 3)
        host, target = authority.rpartition("@")[2], "/" + rest
        headers = {"host": (b"Host", host.encode()), **message.headers}
        if (message.cookies or self.cookies) and (cookie := self._cookie_header(message, target)):
            headers["cookie"] = (b"Cookie", cookie)
        began = time.monotonic()
        with trio.CancelScope(relative_deadline=self._timeout) as deadline:
            route = (f"{scheme}//{host}", message.allow_private)
            status, raw_headers, body = await self._transfer(
                route, message, target, list(headers.values()), deadline
            )
            return Response(url, status, _as_text(raw_headers), body, time.time(), time.monotonic() - began)
        error = f"No whole answer came from {host} within {self._timeout:g} s (http.timeout)."
        if message.receiver and message.receiver.times_silence:
            error = f"Nothing came from {host} for {self._timeout:g} s (http.timeout)."
        raise FetchError("timeout", error)

    async def _transfer(
        self, route: Route, message: Message, target: str, headers: RawHeaders, deadline: trio.CancelScope
    ) -> tuple[int, RawHeaders, bytes | Path]:
        body: bytes | Path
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
            codings, length = self._read_headers(raw_headers, message, target)
            # A small max_body is meant for pages, and should not shut a whole host out.
            limit = max(self._max_body, Limits().max_body) if target == "/robots.txt" else self._max_body
            limit = message.max_body or limit
            if status in redirects.STATUSES and any(name.lower() == b"location" for name, _ in raw_headers):
                body = await _read_redirect_body(connection, limit)
            elif (receiver := message.receiver) and 200 <= status < 300 and message.method != "HEAD":
                answer = Response(message.url, status, _as_text(raw_headers), b"", 0)
                silence = self._timeout if receiver.times_silence else None
                body = await receiver.receive(answer, codings, _chunks(connection, deadline, silence))
                codings = []
            elif length > limit and not codings and message.method != "HEAD" and status != 304:
                raise compression.too_large(limit)
            else:
                body = await _read_body(connection, limit, compressed=bool(codings))
        except BaseException as error:
            if connection:
                await connection.close()
            if isinstance(error, NETWORK_ERRORS):
                host, proxied = route[0].partition("//")[2], bool(connection and connection.proxied)
                raise fetch_error(error, host, proxied=proxied, legacy_tls=self._legacy_tls) from None
            raise
        await self._pool.release(route, connection)
        if status == 206 and "range" not in message.headers:
            _require_whole(raw_headers)
        if codings and isinstance(body, bytes):
            body = await _decoded(body, codings, limit, status)
        return status, raw_headers, body

    def _read_headers(self, headers: RawHeaders, message: Message, target: str) -> tuple[list[str], int]:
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
                    path, secret = target.partition("?")[0], self.secrets.found_in(value)
                    self._jar(message).accept(
                        value.decode("latin-1"), hostname_of(message.url), path, secret=secret
                    )
        return codings + in_transfer, length

    def _jar(self, message: Message) -> CookieJar:
        return self.cookies if message.cookies is None else message.cookies

    def _cookie_header(self, message: Message, target: str) -> bytes:
        """The spider's own Cookie header, then the jar's cookies of other names."""
        own = message.headers["cookie"][1].decode("latin-1").split(";") if "cookie" in message.headers else []
        own_names = {pair.partition("=")[0].strip() for pair in own}
        host, path = hostname_of(message.url), target.partition("?")[0]
        secure = message.url.startswith("https:")
        kept = self._jar(message).matching(host, path, secure=secure, send_secrets=message.send_secrets)
        pairs = [*own, *(f"{cookie.name}={cookie.value}" for cookie in kept if cookie.name not in own_names)]
        return "; ".join(filter(None, (pair.strip(" ") for pair in pairs))).encode("latin-1")


def _add_session(message: Message, session: Session) -> None:
    message.cookies = session.cookies
    if session.token and origin_of(message.url) in session.token_origins:
        message.headers.update(encode_headers(bearer_header(session.token).items()))
        message.send_secrets = True  # for a cookie that holds the token


def _add_userinfo(message: Message) -> None:
    if userinfo := message.url.split("/", 3)[2].rpartition("@")[0]:
        user, _, password = userinfo.partition(":")
        message.headers.update(encode_headers(basic_header(unquote(user), unquote(password)).items()))


def _chunks(connection: Connection, deadline: trio.CancelScope, silence: float | None) -> Read:
    """With `silence`, the deadline starts afresh for each wait."""

    async def read() -> bytes:
        if silence:
            deadline.relative_deadline = silence
        return await connection.read()

    return read


async def _read_body(connection: Connection, limit: int, *, compressed: bool) -> bytes:
    remaining = compression.with_overhead(limit) if compressed else limit
    chunks = []
    while chunk := await connection.read():
        remaining -= len(chunk)
        if remaining < 0:
            raise compression.too_large(limit)
        chunks.append(chunk)
    return b"".join(chunks)


async def _read_redirect_body(connection: Connection, limit: int) -> bytes:
    """A browser follows a redirect without reading it, so one that is cut or stalls is merely empty."""
    with trio.move_on_after(REDIRECT_BODY_WAIT), suppress(FetchError, *NETWORK_ERRORS):
        return await _read_body(connection, limit, compressed=False)
    await connection.close()
    return b""


def _require_whole(headers: RawHeaders) -> None:
    content_range = next((value for name, value in _as_text(headers) if name.lower() == "content-range"), "")
    part = re.fullmatch(r"bytes ([0-9]{1,20})-([0-9]{1,20})/([0-9]{1,20})", content_range)
    if part and int(part[2]) - int(part[1]) + 1 < int(part[3]):
        raise FetchError("connection", f"The server sent only a part of the body ({content_range}).")


async def _decoded(body: bytes, codings: list[str], limit: int, status: int) -> bytes:
    try:
        if len(body) >= DECODE_IN_THREAD or (body and len(codings) > 1):
            return await run_sync(compression.decode, body, codings, limit, abandon_on_cancel=True)
        return compression.decode(body, codings, limit) if body else body
    except FetchError:
        if status not in redirects.STATUSES:
            raise
        return b""  # browsers never read it, so servers get away with a wrong label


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
