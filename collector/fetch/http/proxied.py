"""A connection through an HTTP, HTTPS or SOCKS5 proxy. Answers are read by the same parser as direct ones."""

import ssl
from ipaddress import ip_address

from collector.fetch.addresses import Resolver
from collector.fetch.auth.secrets import basic_token
from collector.fetch.http.failures import ProxyError
from collector.fetch.http.parser import ResponseReader
from collector.fetch.http.proxies import Proxy
from collector.fetch.http.sockets import READ_SIZE, SocketStream, TrustStore, connect
from collector.fetch.http.transport import Connection, RawHeaders, ResponseHead

SOCKS_REFUSALS = {
    2: "its rules do not allow the connection",
    3: "the network is unreachable",
    4: "the host is unreachable",
    5: "the host refused the connection",
}


class ProxyConnection(Connection):
    proxied = True

    def __init__(
        self,
        hostname: str,
        port: int,
        tls: ssl.SSLContext | None,
        proxy: Proxy,
        trust: TrustStore,
        resolver: Resolver,
    ) -> None:
        super().__init__(hostname, port, [], tls)
        self._proxy, self._trust, self._resolver = proxy, trust, resolver
        self._host = f"[{hostname}]" if ":" in hostname else hostname
        self._credentials: RawHeaders = []
        if proxy.user or proxy.password:
            token = basic_token(proxy.user, proxy.password)
            self._credentials = [(b"Proxy-Authorization", f"Basic {token}".encode())]

    async def request(self, method: str, target: bytes, headers: RawHeaders, body: bytes) -> ResponseHead:
        if not self._tls and not self._proxy.is_socks:
            port = "" if self._port == 80 else f":{self._port}"
            target, headers = f"http://{self._host}{port}".encode() + target, headers + self._credentials
        return await super().request(method, target, headers, body)

    async def _open(self) -> SocketStream:
        proxy = self._proxy
        self._stream = stream = await connect(await self._resolver.addresses(proxy.host), proxy.port)
        if proxy.scheme == "https":
            await stream.start_tls(self._trust.context, proxy.host)
        if proxy.is_socks:
            await self._socks_handshake(stream)
        elif self._tls:
            await self._tunnel(stream)
        return NestedTlsStream(stream) if self._tls and proxy.scheme == "https" else stream

    async def _tunnel(self, stream: SocketStream) -> None:
        authority = f"{self._host}:{self._port}".encode()
        lines = b"\r\n".join(map(b": ".join, [(b"Host", authority), *self._credentials]))
        await stream.send(b"CONNECT %b HTTP/1.1\r\n%b\r\n\r\n" % (authority, lines))
        reader = ResponseReader()
        reader.expect(bodiless=True)
        while not reader.status:
            reader.feed(await stream.receive())
        if reader.status >= 300:
            raise ProxyError(f"it answered {reader.status}")

    async def _socks_handshake(self, stream: SocketStream) -> None:
        """RFC 1928, with the password of RFC 1929. The proxy resolves the name."""
        method = b"\x02" if self._credentials else b"\x00"
        await stream.send(b"\x05\x01" + method)
        if await _reply(stream, 2) != b"\x05" + method:
            raise ProxyError("it is no SOCKS5 proxy, or wants another way to log in")
        if self._credentials:
            await stream.send(b"\x01" + _with_length(self._proxy.user) + _with_length(self._proxy.password))
            if (await _reply(stream, 2))[1]:
                raise ProxyError("it did not accept the user and password")
        try:
            address = ip_address(self._hostname)
            destination = (b"\x01" if address.version == 4 else b"\x04") + address.packed
        except ValueError:
            destination = b"\x03" + _with_length(self._hostname)
        await stream.send(b"\x05\x01\x00" + destination + self._port.to_bytes(2))
        reply = await _reply(stream, 5)
        if reply[1]:
            raise ProxyError(SOCKS_REFUSALS.get(reply[1], f"SOCKS error {reply[1]}"))
        length = {1: 10, 4: 22}.get(reply[3], 7 + reply[4])  # by the type of the address in it
        await _reply(stream, length - len(reply))


async def _reply(stream: SocketStream, length: int) -> bytes:
    """At least that many bytes."""
    data = b""
    while len(data) < length:
        if not (more := await stream.receive()):
            raise ProxyError("it closed the connection")
        data += more
    return data


def _with_length(text: str) -> bytes:
    data = text.encode()
    if len(data) > 255:
        raise ProxyError("SOCKS5 cannot carry a host name, user or password of over 255 bytes")
    return len(data).to_bytes() + data


class NestedTlsStream(SocketStream):
    """TLS to the site inside TLS to the proxy. A socket can be wrapped only once, so this is in memory."""

    def __init__(self, outer: SocketStream) -> None:
        super().__init__(outer._socket)
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()

    async def start_tls(self, context: ssl.SSLContext, hostname: str) -> None:
        self._inner = context.wrap_bio(self._incoming, self._outgoing, server_hostname=hostname.rstrip("."))
        while True:
            try:
                return self._inner.do_handshake()
            except ssl.SSLWantReadError:
                await self._exchange()

    async def send(self, data: bytes) -> None:
        self._inner.write(data)
        await super().send(self._outgoing.read())

    async def receive(self) -> bytes:
        while True:
            try:
                return self._inner.read(READ_SIZE)
            except ssl.SSLWantReadError:
                await self._exchange()
            except (ssl.SSLEOFError, ssl.SSLZeroReturnError):
                return b""

    async def _exchange(self) -> None:
        await super().send(self._outgoing.read())
        if data := await super().receive():
            self._incoming.write(data)
        else:
            self._incoming.write_eof()
