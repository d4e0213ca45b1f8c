"""What a processor is sent and what it answers. schemas/processor-*.schema.json describe both."""

import json
import math
import re
from base64 import b64encode, urlsafe_b64encode
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote as percent_encode

from collector.model import Pairs
from collector.text import printable, shorten
from collector.urls import host_of, hostname_of

MAX_REPLY = 64 * 1024 * 1024
MAX_NESTING = 100
QUOTE_WIDTH = 200
REPLY_SHAPE = 'A reply is one JSON object: {"data": ..., "urls": [...]}.'
NOT_IN_RFC_3986 = re.compile(r"[^A-Za-z0-9._~!$&'()*+,;=:@/?#%-]|%(?![0-9A-Fa-f]{2})")
FIXED_SPELLINGS = {"location": "Location", "x-robots-tag": "X-Robots-Tag"}  # as Isoxya's plugins look them up

Quote = Callable[[bytes], str]  # makes what a processor wrote fit for an error: short, and without secrets


class ProcessorError(Exception):
    """A call gave no usable reply. The message is a sentence without secrets."""


class ReportedError(ProcessorError):
    """The processor replied with an `error`. It kept to the protocol, so it can take the next page."""


@dataclass(frozen=True, slots=True)
class Call:
    url: str
    method: str
    status: int | None
    headers: Pairs
    body: bytes
    duration: float
    error: str | None


@dataclass(frozen=True, slots=True)
class Reply:
    data: Any = None
    urls: tuple[str, ...] = ()
    ignored: str | None = None  # a quote of the reply, if it has keys but none that means anything


def quoted(output: bytes, mask: Callable[[str], str] = str) -> str:
    text = mask(output[: QUOTE_WIDTH * 100].decode(errors="replace"))
    return f'"{printable(shorten(text, QUOTE_WIDTH))}"'


def origin_with_port(url: str) -> str:
    """Isoxya spells out even a default port."""
    scheme, hostname = url.partition(":")[0], hostname_of(url)
    if not hostname:  # a local file
        return f"{scheme}://"
    port = host_of(url).removeprefix(hostname) or (":443" if scheme == "https" else ":80")
    return f"{scheme}://{hostname}{port}"


def site_href(origin: str) -> str:
    return f"/site/{urlsafe_b64encode(origin.encode()).decode().rstrip('=')}"


def with_port(url: str) -> str:
    """Isoxya's plugins parse by RFC 3986, which lacks some characters that browsers leave in a URL."""
    rest = NOT_IN_RFC_3986.sub(lambda found: percent_encode(found[0]), "".join(url.split("/", 3)[3:]))
    return f"file:///{rest}" if url.startswith("file:") else f"{origin_with_port(url)}/{rest}"


def header_object(headers: Pairs) -> dict[str, str]:
    """A repeated header's values are joined, under its first spelling."""
    spellings = dict(FIXED_SPELLINGS)
    values: dict[str, list[str]] = {}
    for name, value in headers:
        values.setdefault(spellings.setdefault(name.lower(), name), []).append(value)
    return {name: ", ".join(parts) for name, parts in values.items()}


def encode_request(call: Call, config: Any) -> bytes:
    """One line of ASCII, without its end."""
    meta = {
        "config": config,
        "duration": call.duration,
        "error": call.error,
        "method": call.method,
        "status": call.status,
        "url": with_port(call.url),
    }
    rest = json.dumps({"header": header_object(call.headers), "meta": meta})
    return b'{"body": "%b", %b' % (b64encode(call.body), rest[1:].encode())  # base64 needs no escaping


def decode_reply(line: bytes, quote: Quote) -> Reply:
    try:
        reply = json.loads(line.decode("utf-8-sig"), parse_constant=_finite, parse_float=_finite)
    except (ValueError, RecursionError):
        raise ProcessorError(f"The reply is not valid JSON: {quote(line)}. {REPLY_SHAPE}") from None
    if not isinstance(reply, dict):
        raise ProcessorError(f"The reply is not an object: {quote(line)}. {REPLY_SHAPE}")
    if reply and "data" not in reply and "urls" not in reply:
        if (error := reply.get("error")) and isinstance(error, str):
            raise ReportedError(f"The processor reported {quote(error.encode(errors='replace'))}.")
        return Reply(ignored=quote(line))
    urls = [] if reply.get("urls") is None else reply["urls"]
    if not isinstance(urls, list) or not all(isinstance(url, str) for url in urls):
        raise ProcessorError(f"The reply's urls are not a list of strings: {quote(line)}.")
    if _too_deep(reply.get("data")):
        raise ProcessorError(f"The reply's data is nested more than {MAX_NESTING} deep.")
    return Reply(reply.get("data"), tuple(urls))


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def _too_deep(data: Any) -> bool:
    level = [data]
    for _ in range(MAX_NESTING + 1):
        containers = [
            item.values() if isinstance(item, dict) else item
            for item in level
            if isinstance(item, dict | list)
        ]
        if not containers:
            return False
        level = [member for container in containers for member in container]
    return True
