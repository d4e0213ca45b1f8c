"""Which proxy a request goes through, from `http.proxy` or else the environment."""

from contextlib import suppress
from ipaddress import ip_address, ip_network
from typing import NamedTuple
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies_environment

from collector.errors import UsageError

DEFAULT_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}


class Proxy(NamedTuple):
    scheme: str
    host: str
    port: int
    user: str
    password: str

    @property
    def is_socks(self) -> bool:
        return self.scheme.startswith("socks")


class Proxies:
    def __init__(self, setting: str | None) -> None:
        found = {} if setting else getproxies_environment()
        self._exempt = found.get("no", "").lower().replace(",", " ").split()
        self._by_scheme: dict[str, Proxy] = {
            scheme: _proxy(found[scheme], f"{scheme.upper()}_PROXY")
            for scheme in ("http", "https", "all")
            if scheme in found and "*" not in self._exempt
        }
        if setting:
            self._by_scheme["all"] = _proxy(setting, "http.proxy")

    def choose(self, scheme: str, hostname: str, port: int) -> Proxy | None:
        if any(_exempts(entry, hostname, port) for entry in self._exempt):
            return None
        return self._by_scheme.get(scheme) or self._by_scheme.get("all")


def _proxy(text: str, setting: str) -> Proxy:
    text = text.strip()
    with suppress(ValueError):
        url = urlsplit(text if "://" in text else f"http://{text}")
        if url.hostname and url.scheme in DEFAULT_PORTS:
            user, password = unquote(url.username or ""), unquote(url.password or "")
            return Proxy(url.scheme, url.hostname, url.port or DEFAULT_PORTS[url.scheme], user, password)
    # Not shown, since it may hold a password.
    raise UsageError(f"{setting} is not a proxy URL. Write it as http://user:password@host:port.")


def _exempts(entry: str, hostname: str, port: int) -> bool:
    """Whether one entry of NO_PROXY covers a host: a domain, an address or a network, perhaps with a port."""
    with suppress(ValueError):
        return ip_address(hostname) in ip_network(entry.strip("[]"), strict=False)
    domain = entry.removesuffix(f":{port}").lstrip("*.").strip("[]")
    return hostname == domain or hostname.endswith(f".{domain}")
