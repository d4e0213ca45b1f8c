"""`Vary`: a stored response stands only for the values that the spider's headers had when it was fetched.

A request's own headers are in its identity, so this is about those of `http` and `auth`.
"""

from functools import lru_cache
from hashlib import pbkdf2_hmac

from collector.fetch.auth.headers import DEFAULT_HEADERS
from collector.fetch.http.messages import Headers
from collector.model import Pairs
from collector.urls import digest

ROUNDS = 100_000  # a secret's digest is stored, and must be slow to guess from


def variant_of(response_headers: Pairs, sent: Headers, public: Headers, salt: str) -> Pairs | None:
    """A digest of each header that the spider sets and `Vary` names. None if there is no `Vary`."""
    lists = [value for name, value in response_headers if name.lower() == "vary"]
    if not lists:
        return None
    names = {name.strip() for name in ",".join(lists).lower().split(",")}
    return tuple(
        (name, _digest(header[1], salt, is_secret=header != public.get(name)))
        for name, header in sorted(sent.items())
        if (name in names or "*" in names)
        and name != "accept-encoding"
        and header != DEFAULT_HEADERS.get(name)
    )


@lru_cache(maxsize=64)
def _digest(value: bytes, salt: str, *, is_secret: bool) -> str:
    if is_secret:
        return pbkdf2_hmac("sha256", value, salt.encode(), ROUNDS, dklen=8).hex()
    return digest(value.decode())[:8].hex()
