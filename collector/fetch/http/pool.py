"""The connection pool. httpx's own takes time quadratic in its size.

Busy and idle connections together stay under the open-file limit, with room left for the store and for
child processes: otherwise a crawl of many hosts would fail on its own files.
"""

import sys
import time
from collections import OrderedDict
from contextlib import suppress

from collector.fetch.addresses import Resolver, check_public
from collector.fetch.http.proxied import ProxyConnection
from collector.fetch.http.proxies import Proxies
from collector.fetch.http.sockets import TrustStore
from collector.fetch.http.transport import Connection
from collector.posix import open_file_limit
from collector.urls import host_of, hostname_of

SPARE_IDLE = 256  # beyond `concurrency`
KEEPALIVE_EXPIRY = 60.0  # seconds; routers drop idle connections silently

Route = tuple[str, bool]  # an origin, and whether it is exempt from the address guard


class Pool:
    def __init__(self, concurrency: int, proxies: Proxies, trust: TrustStore) -> None:
        files = open_file_limit() or sys.maxsize
        self.max_busy = min(concurrency, files * 2 // 3)
        self._max_idle = min(concurrency + SPARE_IDLE, (files - self.max_busy) // 2)
        self._proxies = proxies
        self._trust = trust
        self._resolver = Resolver(self.max_busy)
        self._idle: dict[Route, list[tuple[Connection, float]]] = {}  # each with when it was released
        self._oldest_first: OrderedDict[Connection, Route] = OrderedDict()

    def acquire(self, route: Route) -> Connection | None:
        """The connection that was idle for the shortest time."""
        idle = self._idle.get(route)
        if not idle or time.monotonic() - idle[-1][1] > KEEPALIVE_EXPIRY:
            return None
        return self._remove(route, -1)

    async def open(self, route: Route) -> Connection:
        """Raises OSError for a host without an address, and FetchError for one that the guard blocks."""
        origin, allow_private = route
        scheme, name = origin.partition(":")[0], hostname_of(origin)
        port = int(host_of(origin)[len(name) + 1 :] or (443 if scheme == "https" else 80))
        hostname = name.strip("[]")
        tls = self._trust.context if scheme == "https" else None
        if proxy := self._proxies.choose(scheme, hostname, port):
            if not allow_private:
                with suppress(OSError):  # behind a proxy, only the proxy may be able to resolve names
                    check_public(hostname, await self._resolver.addresses(hostname))
            return ProxyConnection(hostname, port, tls, proxy, self._trust, self._resolver)
        addresses = await self._resolver.addresses(hostname)
        if not allow_private:
            check_public(hostname, addresses)
        return Connection(hostname, port, addresses, tls)

    async def release(self, route: Route, connection: Connection) -> None:
        self._idle.setdefault(route, []).append((connection, time.monotonic()))
        self._oldest_first[connection] = route
        if len(self._oldest_first) > self._max_idle:
            await self._close_oldest()

    async def close(self) -> None:
        while self._oldest_first:
            await self._close_oldest()

    async def _close_oldest(self) -> None:
        await self._remove(next(iter(self._oldest_first.values())), 0).close()

    def _remove(self, route: Route, index: int) -> Connection:
        connection, _ = self._idle[route].pop(index)
        del self._oldest_first[connection]
        if not self._idle[route]:
            del self._idle[route]
        return connection
