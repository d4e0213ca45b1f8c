"""OAuth2 client credentials: one token, shared by every request and replaced when it runs out."""

import json
import math
import re
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import quote_plus

import trio

from collector.errors import UsageError
from collector.fetch.fetcher import FetchError
from collector.fetch.retries import is_transient
from collector.fetch.secrets import Secrets, basic_token
from collector.model import Failure, Request, Response
from collector.urls import resolve

REJECTION_TTL = 30.0  # seconds for which wrong credentials are not tried again
MAX_OLD_TOKENS = 8  # old tokens that responses are still searched for
ADVICE = "Check auth.oauth2."


class Tokens:
    def __init__(
        self, values: dict[str, str], secrets: Secrets, send: Callable[[Request], Awaitable[Response]]
    ) -> None:
        url = resolve(values.get("token_url", ""))
        if url is None:
            raise UsageError("auth.oauth2.token_url is not an http or https URL. Write the whole URL.")
        self._requests = _token_requests(url, values)
        self._secrets = secrets
        self._send = send
        self._lock = trio.Lock()
        self._issued: deque[str] = deque()
        self._result: str | Failure = ""
        self._expires_at = -math.inf
        self._fetches = 0

    async def token(self, *, rejected: str | None = None) -> str:
        """A token other than the one that was rejected. Concurrent callers share one request for it."""
        if trio.current_time() >= self._expires_at or self._result == rejected:
            fetches = self._fetches
            async with self._lock:
                if fetches == self._fetches:
                    await self._renew()
                    self._fetches += 1
        if isinstance(self._result, Failure):
            raise FetchError(self._result.kind, self._result.error, self._result.status)
        return self._result

    async def _renew(self) -> None:
        began = trio.current_time()
        try:
            token, lifetime = _read_token(await self._request_token())
        except FetchError as error:
            failure = error.failure
            self._result = replace(failure, error=f"No OAuth2 token was given. {failure.error}")
            self._expires_at = began + (0 if is_transient(failure) else REJECTION_TTL)
            return
        self._result, self._expires_at = token, began + max(lifetime * 0.9, lifetime - 30)
        self._secrets.add(token)
        self._issued.append(token)
        if len(self._issued) > MAX_OLD_TOKENS and (old := self._issued.popleft()) not in self._issued:
            self._secrets.forget(old)

    async def _request_token(self) -> Response:
        """Servers take the credentials in the form or in a header. The way that worked goes first."""
        response = await self._send(self._requests[0])
        if response.status in (400, 401):
            second = await self._send(self._requests[1])
            if second.status < 300:
                self._requests.reverse()
                return second
        return response


def _token_requests(url: str, values: dict[str, str]) -> list[Request]:
    client, secret = values.get("client_id", ""), values.get("client_secret", "")
    grant = {"grant_type": "client_credentials"} | ({"scope": values["scope"]} if values.get("scope") else {})
    accept = ("Accept", "application/json")
    basic = ("Authorization", f"Basic {basic_token(quote_plus(client), quote_plus(secret))}")
    return [
        Request(url, "POST", (accept,), (*grant.items(), ("client_id", client), ("client_secret", secret))),
        Request(url, "POST", (accept, basic), tuple(grant.items())),
    ]


def _read_token(response: Response) -> tuple[str, float]:
    """The token, and the seconds that it lasts."""
    reply: dict[str, Any] = {}
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(response.body), dict):
            reply = value
    if not 200 <= response.status < 300:
        code = f" ({reply['error']})" if re.fullmatch("[a-z_]{1,40}", str(reply.get("error"))) else ""
        error = f"The token endpoint answered with status {response.status}{code}. {ADVICE}"
        raise FetchError("http_status", error, response.status)
    token = reply.get("access_token")
    if not isinstance(token, str) or not re.fullmatch("[!-~]+", token):
        raise FetchError("parse", f"The token endpoint's answer holds no usable access_token. {ADVICE}")
    lifetime = str(reply.get("expires_in"))
    return token, float(lifetime) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", lifetime) else math.inf
