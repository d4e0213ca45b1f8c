"""Connections, each a transport of its own: httpx's shared pool takes time quadratic in its size."""

import time
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass

import trio

from collector.fetch.addresses import Resolver, check_public
from collector.fetch.http.library import httpx
from collector.fetch.http.proxies import Proxies
from collector.fetch.http.tls import TrustStore
from collector.fetch.http.transport import LeanTransport

SPARE_IDLE = 256  # beyond `concurrency`; with the busy ones, well inside the usual limit of 1,024 open files
LONGEST_IDLE = 60.0  # seconds; routers forget quiet connections without a word

Route = tuple[str, bool]  # an origin, and whether it is exempt from the address guard


@dataclass(eq=False, slots=True)
class Connection:
    route: Route
    origin: httpx.URL
    transport: httpx.AsyncBaseTransport
    proxied: bool

    def request(
        self, method: str, target: bytes, headers: list[tuple[bytes, bytes]], body: bytes
    ) -> httpx.Request:
        stream = httpx.ByteStream(body)  # given a stream, httpx adds no headers
        if self.proxied:
            url = self.origin.copy_with(raw_path=target)
            return httpx.Request(method, url, headers=headers, stream=stream)
        return httpx.Request(
            method, self.origin, headers=headers, stream=stream, extensions={"target": target}
        )

    async def close(self) -> None:
        with trio.move_on_after(1, shield=True):
            await self.transport.aclose()


class Pool:
    def __init__(self, concurrency: int, proxies: Proxies, trust: TrustStore) -> None:
        self._proxies = proxies
        self._trust = trust
        self._resolver = Resolver(concurrency)
        self._max_idle = concurrency + SPARE_IDLE
        self._idle: dict[Route, list[Connection]] = {}
        self._idle_since: OrderedDict[Connection, float] = OrderedDict()

    def take(self, route: Route) -> Connection | None:
        """The connection that was idle for the shortest time."""
        idle = self._idle.get(route)
        if not idle or time.monotonic() - self._idle_since[idle[-1]] > LONGEST_IDLE:
            return None
        return self._withdraw(idle[-1])

    async def open(self, route: Route) -> Connection:
        """Raises OSError for a host without an address, and Refusal for one that the guard blocks."""
        origin, allow_private = httpx.URL(route[0]), route[1]
        hostname, secure = origin.raw_host.decode(), origin.scheme == "https"
        proxy = self._proxies.choose(origin.scheme, hostname, origin.port or (443 if secure else 80))
        if proxy is None:
            addresses = await self._resolver.addresses(hostname)
            if not allow_private:
                check_public(hostname, addresses)
            lean = LeanTransport(addresses, self._trust.context if secure else None)
            return Connection(route, origin, lean, proxied=False)
        if not allow_private:
            with suppress(OSError):  # behind a proxy, only the proxy may be able to resolve names
                check_public(hostname, await self._resolver.addresses(hostname))
        if proxy.url.scheme == "https":
            proxy.ssl_context = self._trust.context
        stock = httpx.AsyncHTTPTransport(verify=self._trust.context, proxy=proxy)
        return Connection(route, origin, stock, proxied=True)

    async def give_back(self, connection: Connection) -> None:
        self._idle.setdefault(connection.route, []).append(connection)
        self._idle_since[connection] = time.monotonic()
        if len(self._idle_since) > self._max_idle:
            await self._close_oldest()

    async def close(self) -> None:
        while self._idle_since:
            await self._close_oldest()

    async def _close_oldest(self) -> None:
        await self._withdraw(next(iter(self._idle_since))).close()

    def _withdraw(self, connection: Connection) -> Connection:
        del self._idle_since[connection]
        idle = self._idle[connection.route]
        if idle[-1] is connection:
            idle.pop()
        else:
            idle.remove(connection)
        if not idle:
            del self._idle[connection.route]
        return connection
