"""The transport for HTTP endpoints. Streaming outputs share its rules for URLs and headers."""

import re
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, suppress
from ipaddress import ip_address
from typing import Any, cast

import httpx
import trio

from collector.errors import UsageError
from collector.fetch.fetcher import FetchError
from collector.fetch.http import compression
from collector.processors.messages import MAX_REPLY, ProcessorError, Quote, Reply, decode_reply
from collector.urls import hostname_of, origin_of, resolve
from collector.version import VERSION

HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
HEADER_VALUE = re.compile(r"[\t\x20-\x7e]*")
DEFAULT_HEADERS = {
    "User-Agent": f"collector/{VERSION}",
    "Content-Type": "application/json",
    "Accept-Encoding": "identity",  # httpx would decompress without bound
}


def validate_url(text: object, owner: str) -> str:
    """No message quotes the URL, since any part of it may be a secret."""
    with suppress(httpx.InvalidURL):
        if isinstance(text, str) and (url := resolve(text)) and httpx.URL(url).host:
            return url
    raise UsageError(f"The url of {owner} is not valid. It must start with http:// or https://.")


def validate_headers(headers: object, owner: str) -> httpx.Headers:
    if not isinstance(headers, Mapping):
        raise UsageError(f"The headers of {owner} must be a mapping of names to values.")
    result = httpx.Headers(DEFAULT_HEADERS)
    for name, value in headers.items():
        if value is None:
            continue
        text = str(value).strip()
        if not (HEADER_NAME.fullmatch(str(name)) and HEADER_VALUE.fullmatch(text)):
            raise UsageError(f"The header {name!r} of {owner} cannot be sent. Keep it to one line of ASCII.")
        result[str(name)] = text
    return result


def client_options(url: str) -> dict[str, Any]:
    """A proxy from the environment cannot reach this machine's loopback, so that is never sent to one."""
    host = hostname_of(url).strip("[]")
    try:
        is_local = ip_address(host).is_loopback
    except ValueError:
        is_local = host == "localhost" or host.endswith(".localhost")
    is_plain = url.startswith("http:")
    return {"trust_env": not (is_local and is_plain), "mounts": {"all://": None} if is_local else None}


def decompress_body(response: httpx.Response, body: bytes, limit: int) -> bytes:
    """Some servers compress though they were asked not to."""
    if not body or len(body) > limit:
        return body
    try:
        return compression.decode(
            body, compression.codings_in(response.headers.get("content-encoding", "")), limit
        )
    except FetchError:
        raise httpx.DecodingError(f"its answer is damaged, or unpacks to over {limit >> 20} MB") from None


class EndpointTransport:
    def __init__(self, url: str, headers: httpx.Headers, timeout: float, quote: Quote) -> None:
        self._url = url
        self._name = f"The processor at {origin_of(url)}"
        self._timeout = timeout
        self._quote = quote
        unlimited = httpx.Limits(max_connections=None, max_keepalive_connections=None)
        self._client = httpx.AsyncClient(
            headers=headers, timeout=None, limits=unlimited, **client_options(url)
        )

    async def exchange(self, request: bytes) -> Reply:
        try:
            with trio.fail_after(self._timeout):
                status, body = await self._post(request)
        except trio.TooSlowError:
            raise ProcessorError(
                f"{self._name} did not answer within {self._timeout:g} s. Check it, or raise its timeout."
            ) from None
        except (httpx.HTTPError, OSError) as error:
            reason = self._quote((str(error) or type(error).__name__).encode())
            raise ProcessorError(
                f"{self._name} gave no answer: {reason}. Check that it is running."
            ) from None
        if not httpx.codes.is_success(status):
            raise ProcessorError(f"{self._name} answered {status}{f': {self._quote(body)}' if body else ''}.")
        if len(body) > MAX_REPLY:
            raise ProcessorError(f"{self._name} answered with more than {MAX_REPLY >> 20} MB.")
        return Reply() if status == httpx.codes.NO_CONTENT else decode_reply(body, self._quote)

    async def _post(self, request: bytes) -> tuple[int, bytes]:
        body = bytearray()
        async with (
            self._client.stream("POST", self._url, content=request) as response,
            aclosing(cast("AsyncGenerator[bytes]", response.aiter_raw())) as chunks,
        ):
            async for chunk in chunks:
                body += chunk
                if len(body) > MAX_REPLY:
                    break
        return response.status_code, decompress_body(response, bytes(body), MAX_REPLY)

    async def aclose(self) -> None:
        await self._client.aclose()
