"""Which proxy a request goes through, from `http.proxy` or else the environment."""

from contextlib import suppress
from importlib.util import find_spec
from ipaddress import ip_address, ip_network
from typing import TYPE_CHECKING
from urllib.request import getproxies_environment

from collector.errors import UsageError

if TYPE_CHECKING:
    import httpx


class Proxies:
    def __init__(self, setting: str | None) -> None:
        found = {} if setting else getproxies_environment()
        self._exempt = found.get("no", "").lower().replace(",", " ").split()
        self._by_scheme: dict[str, httpx.Proxy] = {
            scheme: _proxy(found[scheme], f"{scheme.upper()}_PROXY")
            for scheme in ("http", "https", "all")
            if scheme in found and "*" not in self._exempt
        }
        if setting:
            self._by_scheme["all"] = _proxy(setting, "http.proxy")

    def choose(self, scheme: str, hostname: str, port: int) -> "httpx.Proxy | None":
        if any(_exempts(entry, hostname, port) for entry in self._exempt):
            return None
        return self._by_scheme.get(scheme) or self._by_scheme.get("all")


def _proxy(text: str, setting: str) -> "httpx.Proxy":
    import httpx

    text = text.strip()
    try:
        proxy = httpx.Proxy(text if "://" in text else f"http://{text}")
        if not proxy.url.host or not 0 < (proxy.url.port or 1) < 65536:
            raise ValueError
    except (ValueError, httpx.InvalidURL):
        # Not shown, since it may hold a password.
        raise UsageError(
            f"{setting} is not a proxy URL. Write it as http://user:password@host:port."
        ) from None
    if proxy.url.scheme.startswith("socks") and not find_spec("socksio"):
        raise UsageError(f"{setting} names a SOCKS proxy, which needs a package: pip install socksio")
    return proxy


def _exempts(entry: str, hostname: str, port: int) -> bool:
    """Whether one entry of NO_PROXY covers a host: a domain, an address or a network, perhaps with a port."""
    with suppress(ValueError):
        return ip_address(hostname) in ip_network(entry.strip("[]"), strict=False)
    domain = entry.removesuffix(f":{port}").lstrip("*.").strip("[]")
    return hostname == domain or hostname.endswith(f".{domain}")
