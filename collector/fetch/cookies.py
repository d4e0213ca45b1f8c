"""An RFC 6265 cookie jar that reports its changes, so that the store can keep them.

http.cookiejar walks every domain for every request, and cannot say what changed.
"""

import json
import re
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from collector.fetch.retries import http_date
from collector.urls import digest

MAX_COOKIE = 4096
MAX_KEY = 2000
MAX_PER_DOMAIN = 180
MAX_AGE = 400 * 86400
IP_ADDRESS = re.compile(r"[\d.]+|\[.*\]")
CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f]")


@dataclass(frozen=True, slots=True)
class Cookie:
    domain: str
    path: str
    name: str
    value: str  # its bytes, as Latin-1
    host_only: bool
    secure: bool
    expires: float | None
    created: float
    secret: bool = False  # it echoes a credential: never stored, and sent only where secrets go
    http_only: bool = False  # a page's scripts may not see it

    @property
    def key(self) -> str:
        """One too long for the store's index has no path, and a digest in place of the name."""
        key = json.dumps([self.domain, self.path, self.name])
        return key if len(key) <= MAX_KEY else json.dumps([self.domain, "", digest(key).hex()])

    def expired(self, now: float) -> bool:
        return self.expires is not None and self.expires <= now

    def covers(self, path: str) -> bool:
        return path == self.path or path.startswith(self.path if self.path.endswith("/") else self.path + "/")


def encode_cookie(cookie: Cookie) -> str:
    """The order of the values is the stored format."""
    rules = [cookie.host_only, cookie.secure, cookie.expires, cookie.created, cookie.secret]
    if cookie.http_only:
        rules.append(True)
    return json.dumps([cookie.domain, cookie.path, cookie.name, cookie.value, *rules])


def decode_cookie(text: str) -> Cookie:
    domain, path, name, value, host_only, secure, expires, created, secret, *http_only = json.loads(text)
    return Cookie(
        domain=domain,
        path=path,
        name=name,
        value=value,
        host_only=host_only,
        secure=secure,
        expires=expires,
        created=created,
        secret=secret,
        http_only=any(http_only),
    )


class CookieJar:
    def __init__(self) -> None:
        self._domains: dict[str, dict[tuple[str, str], Cookie]] = {}
        self._changes: dict[str, str | None] = {}

    def __bool__(self) -> bool:
        return bool(self._domains)

    def __iter__(self) -> Iterator[Cookie]:
        return (cookie for cookies in self._domains.values() for cookie in cookies.values())

    def take_changes(self) -> list[tuple[str, str | None]]:
        """Each cookie set since the last call, as its key and JSON text. The text is None once it is gone."""
        changes = list(self._changes.items())
        self._changes.clear()
        return changes

    def load(self, pairs: Iterable[tuple[str, str | None]]) -> None:
        """Apply stored changes. A change of our own that is not yet taken is newer, and stays."""
        for key, text in pairs:
            domain, path, name = json.loads(key)
            if not path:
                known = [decode_cookie(text)] if text else self._domains.get(domain, {}).values()
                path, name = next(((each.path, each.name) for each in known if each.key == key), (path, name))
            held = self._domains.get(domain, {}).get((path, name))
            if key in self._changes or (held and held.secret):  # the store knows a secret one only as absent
                continue
            if text is None:
                self._remove(domain, path, name)
            else:
                self._domains.setdefault(domain, {})[path, name] = decode_cookie(text)

    def stored(self) -> tuple[str, ...]:
        """Every cookie that may be stored, as JSON text."""
        return tuple(encode_cookie(cookie) for cookie in self if not cookie.secret)

    def restore(self, texts: Iterable[str]) -> None:
        """Hold these cookies in place of all that may be stored."""
        cookies = [*map(decode_cookie, texts), *(cookie for cookie in self if cookie.secret)]
        self._domains, self._changes = {}, {}
        for cookie in cookies:
            self._domains.setdefault(cookie.domain, {})[cookie.path, cookie.name] = cookie

    def copy(self) -> "CookieJar":
        jar = CookieJar()
        jar._domains = {domain: dict(cookies) for domain, cookies in self._domains.items()}
        return jar

    def update(self, copy: "CookieJar", secret: str | None) -> None:
        """Make the changes that were made to a copy. A cookie that holds `secret` is never stored."""
        changed = dict(copy.take_changes())
        for cookie in [cookie for cookie in self if cookie.key in changed]:
            self._discard(cookie)
        for cookie in (cookie for cookie in copy if cookie.key in changed):
            holds_secret = secret is not None and secret in unquote(cookie.value)
            self._keep(replace(cookie, secret=cookie.secret or holds_secret), time.time())

    def of_host(self, host: str) -> list[Cookie]:
        """The cookies that the host is sent on any path."""
        held = (cookie for domain in _domains_of(host) for cookie in self._domains.get(domain, {}).values())
        return [
            one for one in held if (one.domain == host or not one.host_only) and not one.expired(time.time())
        ]

    def matching(self, host: str, path: str, *, secure: bool, send_secrets: bool) -> list[Cookie]:
        """The cookies to send, in the order to send them."""
        now = time.time()
        found = [
            cookie
            for domain in _domains_of(host)
            if domain in self._domains
            for cookie in self._domains[domain].values()
            if (domain == host or not cookie.host_only)
            and (secure or not cookie.secure)
            and (send_secrets or not cookie.secret)
            and cookie.covers(path)
            and not cookie.expired(now)
        ]
        return sorted(found, key=lambda cookie: (-len(cookie.path), cookie.created))

    def accept(self, header: str, host: str, path: str, *, secret: bool = False) -> None:
        """Take one Set-Cookie header."""
        pair, *rest = header.split(";")
        name, equals, value = (part.strip(" \t") for part in pair.partition("="))
        attributes = {key.strip().lower(): text.strip() for key, _, text in (a.partition("=") for a in rest)}
        domain = attributes.get("domain", "").lower().removeprefix(".")
        if not (name and equals) or len(pair) > MAX_COOKIE or CONTROL.search(header):
            return
        if domain and not _may_share(host, domain):
            if domain != host:
                return
            domain = ""  # a public suffix may set cookies for itself alone
        own_path = attributes.get("path", "")
        path = own_path if own_path.startswith("/") else path.rpartition("/")[0] or "/"
        now = time.time()
        old = self._domains.get(domain or host, {}).get((path, name))
        cookie = Cookie(
            domain=domain or host,
            path=path,
            name=name,
            value=value,
            host_only=not domain,
            secure="secure" in attributes,
            expires=_expiry(attributes, now),
            created=old.created if old else now,
            secret=secret,
            http_only="httponly" in attributes,
        )
        if cookie.expired(now):
            self._discard(old)
        elif cookie != old:
            self._keep(cookie, now)

    def _keep(self, cookie: Cookie, now: float) -> None:
        cookies = self._domains.setdefault(cookie.domain, {})
        cookies.pop((cookie.path, cookie.name), None)
        cookies[cookie.path, cookie.name] = cookie
        self._changes[cookie.key] = None if cookie.secret else encode_cookie(cookie)
        if len(cookies) > MAX_PER_DOMAIN:
            # An expired one, else the one of the narrowest use that was set longest ago.
            self._discard(min(cookies.values(), key=lambda old: (not old.expired(now), old.path == "/")))

    def _discard(self, cookie: Cookie | None) -> None:
        if cookie:
            self._remove(cookie.domain, cookie.path, cookie.name)
            self._changes[cookie.key] = None

    def _remove(self, domain: str, path: str, name: str) -> None:
        cookies = self._domains.get(domain, {})
        if cookies.pop((path, name), None) and not cookies:
            del self._domains[domain]


class SetCookie(NamedTuple):
    header: str
    host: str
    path: str
    secret: bool


class RecordingJar(CookieJar):
    """One request's jar in another process. What it is sent is noted, for the run's own jar to accept."""

    def __init__(self, cookies: Iterable[Cookie]) -> None:
        super().__init__()
        self.accepted: list[SetCookie] = []
        for cookie in cookies:
            self._domains.setdefault(cookie.domain, {})[cookie.path, cookie.name] = cookie

    def accept(self, header: str, host: str, path: str, *, secret: bool = False) -> None:
        self.accepted.append(SetCookie(header, host, path, secret))


@lru_cache(maxsize=1024)
def _domains_of(host: str) -> tuple[str, ...]:
    if IP_ADDRESS.fullmatch(host):
        return (host,)
    labels = host.split(".")
    return tuple(".".join(labels[start:]) for start in range(len(labels)))


def _may_share(host: str, domain: str) -> bool:
    """Whether a host may set a cookie for a whole domain: one at or below its registrable domain."""
    site = host if IP_ADDRESS.fullmatch(host) else _registrable_domain()(host)
    return site is not None and domain in _domains_of(host) and len(domain) >= len(site)


@cache
def _registrable_domain() -> Callable[[str], str | None]:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList().privatesuffix


def _expiry(attributes: dict[str, str], now: float) -> float | None:
    if re.fullmatch("-?[0-9]+", age := attributes.get("max-age", "")):
        return now + max(-1, min(float(age), MAX_AGE))
    return http_date(attributes["expires"]) if "expires" in attributes else None
