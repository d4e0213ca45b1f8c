"""Name resolution and the address guard."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import trio

from collector.fetch.fetcher import FetchError

NAT64 = ip_network("64:ff9b::/96")
IPV4_COMPATIBLE = ip_network("::/96")
# Some Python versions call these global: local NAT64, site-local, and IETF protocol assignments.
NEVER_PUBLIC = tuple(map(ip_network, ("64:ff9b:1::/48", "fec0::/10", "192.0.0.0/24")))


def is_public(address: str) -> bool:
    """Whether an IP address belongs to the open internet. One that wraps an IPv4 address is judged by it."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        ip = _wrapped(ip) or ip
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in NEVER_PUBLIC)


def _wrapped(ip: IPv6Address) -> IPv4Address | None:
    if ip in NAT64 or ip in IPV4_COMPATIBLE:
        return IPv4Address(int(ip) & 0xFFFFFFFF)
    return ip.ipv4_mapped or ip.sixtofour


def check_public(hostname: str, addresses: list[str]) -> None:
    for address in addresses:
        if not is_public(address):
            subject = hostname if address == hostname else f"{hostname} resolves to {address}, which"
            raise FetchError(
                "blocked_address",
                f"{subject} is a private or local address, and the spider does not name this host. "
                "To allow it, add it to scope.domains or set scope.private: true.",
            )


class Resolver:
    def __init__(self, concurrency: int) -> None:
        # Threads of its own, so that a slow name server holds up no other work. Lookups outlive timeouts.
        self._threads = trio.CapacityLimiter(2 * concurrency + 8)

    async def addresses(self, hostname: str) -> list[str]:
        """A host's addresses in the system's order of preference. Raises OSError if it has none."""
        try:
            return [str(ip_address(hostname))]
        except ValueError:
            found = await trio.to_thread.run_sync(
                lambda: socket.getaddrinfo(hostname.encode(), None, type=socket.SOCK_STREAM),
                abandon_on_cancel=True,
                limiter=self._threads,
            )
        return list(dict.fromkeys(str(entry[4][0]) for entry in found))
