"""URLs as a browser reads them, and the identity of a request."""

import json
import re
from functools import lru_cache
from hashlib import blake2b
from urllib.parse import unquote_plus

import ada_url

from collector.model import Chain, Request

WEB_SCHEMES = ("http://", "https://")
SESSION_ID = re.compile(r"(?:;|(?<=[?&]))(?:phpsessid|jsessionid)=[\w.,!%:+~=-]*", re.IGNORECASE)
LOCAL_ORIGIN = "file://"  # of the files that seeds name. Their host is "".
MAX_HOSTNAME = 254  # DNS has no longer name, and hosts are keys in the store
# A path and a query that a browser leaves as they are, perhaps after an origin. Most references are such.
PLAIN_REFERENCE = re.compile(
    r"(https?://[\w.:-]++|(?!//))((?:/(?!\.|%2[eE])[\w.~!$&()*+,;=:@%-]*+)++(?:\?[\w.~!$&()*+,;=:@%/?-]*+)?)",
    re.ASCII,
)


def absolute(reference: str, base: str | None = None) -> str | None:
    """The WHATWG resolution of a reference of any scheme, or None if it is not a URL."""
    plain = PLAIN_REFERENCE.fullmatch(reference)
    if plain and (origin := _web_origin(plain[1], base)):
        return origin + plain[2]
    return _parsed(reference, base)


@lru_cache(maxsize=256)
def _web_origin(reference: str, base: str | None) -> str | None:
    """What stands before the path, with any user name."""
    root = _parsed(f"{reference}/", base)
    return root[:-1] if root and root.startswith(WEB_SCHEMES) else None


def _parsed(reference: str, base: str | None) -> str | None:
    try:
        url = str(ada_url.join_url(base, reference) if base else ada_url.normalize_url(reference))
    except ValueError:
        return None
    if len(url) > MAX_HOSTNAME and url.startswith(WEB_SCHEMES) and len(hostname_of(url)) > MAX_HOSTNAME:
        return None
    return url


def resolve(reference: str, base: str | None = None) -> str | None:
    """The http or https URL to request for a reference, or None if there is none."""
    url = absolute(reference, base)
    return url.partition("#")[0] if url and url.startswith(WEB_SCHEMES) else None


def route_of(reference: str) -> str:
    """The fragment, if it may tell a script what to show (#/items/3, #!list, #page=2) and is no anchor."""
    fragment = reference.strip().partition("#")[2]
    return f"#{fragment}" if re.search("[/!=]", fragment) and fragment not in ("/", "!", "!/") else ""


def host_of(url: str) -> str:
    """The host of a resolved URL, with its port unless that is the default."""
    return url.split("/", 3)[2].rpartition("@")[2]


def hostname_of(url: str) -> str:
    """The host of a resolved URL without its port. An IPv6 address keeps its brackets."""
    host = host_of(url)
    return host if host.endswith("]") else host.rsplit(":", 1)[0]


def origin_of(url: str) -> str:
    return f"{url.partition(':')[0]}://{host_of(url)}"


def without_parameters(url: str, names: frozenset[str]) -> str:
    if not names:
        return url
    path, _, query = url.partition("?")
    if not query:
        return url
    kept = [part for part in query.split("&") if unquote_plus(part.partition("=")[0]) not in names]
    return f"{path}?{'&'.join(kept)}" if kept else path


def without_session_id(url: str) -> str:
    if "sess" not in url.lower():
        return url
    path, _, query = SESSION_ID.sub("", url).partition("?")
    query = "&".join(filter(None, query.split("&")))
    return f"{path}?{query}" if query else path


def canonical(url: str) -> str:
    """A resolved URL without `utm_*` and with its query sorted. A repeated name keeps its values' order."""
    path, _, query = url.partition("?")
    if not query:
        return path
    if "&" not in query and not query.startswith("utm_"):
        return url
    parts = [part for part in query.split("&") if part and not part.startswith("utm_")]
    parts.sort(key=lambda part: part.partition("=")[0])
    return f"{path}?{'&'.join(parts)}" if parts else path


def digest(*parts: str) -> bytes:
    return blake2b("\0".join(parts).encode("utf-8", "surrogatepass"), digest_size=16).digest()


def identity(request: Request) -> bytes:
    """What makes two requests the same. Run state and the cache are keyed by it, so it must never change."""
    if request.headers or request.form is not None or request.json is not None or request.secrets:
        headers = sorted((name.lower(), value) for name, value in request.headers)
        secrets = [(item.location, item.path, item.source, item.names) for item in request.secrets]
        details = json.dumps([headers, request.form, request.json, secrets], sort_keys=True)
        return digest(request.method, canonical(request.url), details)
    return digest(request.method, canonical(request.url))


def identity_in_chain(request: Request, chain: Chain | None) -> bytes:
    """An unchanged cursor has another answer each time it is sent, so its position is part of it."""
    if chain and chain.by_position:
        return digest(identity(request).hex(), str(chain.position))
    return identity(request)
