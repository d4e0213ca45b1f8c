"""OAuth2: one access token, shared by every request and replaced when it runs out.

It comes from client credentials or a refresh token. No token is stored, not even a rotated refresh token.
"""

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

from collector import logs
from collector.errors import UsageError
from collector.fetch.auth.secrets import Secrets, basic_token
from collector.fetch.fetcher import FetchError
from collector.fetch.retries import is_transient
from collector.model import Failure, Request, Response
from collector.urls import resolve

REJECTION_TTL = 30.0  # seconds for which wrong credentials are not tried again
MAX_OLD_TOKENS = 8  # old tokens that responses are still searched for
ADVICE = "Check auth.oauth2."
ROTATED = (
    "The token endpoint gave a new refresh token, which is used from now on but never stored. "
    "If it has revoked the old one, the next command needs a fresh auth.oauth2.refresh_token."
)


class Tokens:
    def __init__(
        self, values: dict[str, str], secrets: Secrets, send: Callable[[Request], Awaitable[Response]]
    ) -> None:
        url = resolve(values.get("token_url", ""))
        if url is None:
            raise UsageError("auth.oauth2.token_url is not an http or https URL. Write the whole URL.")
        self._url, self._values = url, dict(values)
        self._prefers_basic = self._rotated = False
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
            token, lifetime, refresh_token = _read_token(await self._request_token())
        except FetchError as error:
            failure = error.failure
            self._result = replace(failure, error=f"No OAuth2 token was given. {failure.error}")
            self._expires_at = began + (0 if is_transient(failure) else REJECTION_TTL)
            return
        self._result, self._expires_at = token, began + max(lifetime * 0.9, lifetime - 30)
        self._mask(token)
        if refresh_token and self._values.get("refresh_token") not in (None, refresh_token):
            self._values["refresh_token"] = refresh_token
            self._mask(refresh_token)
            if not self._rotated:
                logs.warning(ROTATED)
            self._rotated = True

    def _mask(self, token: str) -> None:
        self._secrets.add(token)
        self._issued.append(token)
        if len(self._issued) > MAX_OLD_TOKENS and (old := self._issued.popleft()) not in self._issued:
            self._secrets.forget(old)

    async def _request_token(self) -> Response:
        """Servers take the credentials in the form or in a header. The way that worked goes first."""
        response = await self._send(_token_request(self._url, self._values, basic=self._prefers_basic))
        if response.status in (400, 401) and "client_secret" in self._values:
            second = await self._send(_token_request(self._url, self._values, basic=not self._prefers_basic))
            if second.status < 300:
                self._prefers_basic = not self._prefers_basic
                return second
        return response


def _token_request(url: str, values: dict[str, str], *, basic: bool) -> Request:
    form = {"grant_type": "refresh_token" if "refresh_token" in values else "client_credentials"}
    form |= {name: values[name] for name in ("refresh_token", "scope") if values.get(name)}
    form |= {
        name.removeprefix("params."): text for name, text in values.items() if name.startswith("params.")
    }
    headers = [("Accept", "application/json")]
    if basic:
        client, secret = (quote_plus(values.get(name, "")) for name in ("client_id", "client_secret"))
        headers.append(("Authorization", f"Basic {basic_token(client, secret)}"))
    else:
        form |= {name: values[name] for name in ("client_id", "client_secret") if name in values}
    return Request(url, "POST", tuple(headers), tuple(form.items()))


def _read_token(response: Response) -> tuple[str, float, str | None]:
    """The access token, the seconds that it lasts, and any new refresh token."""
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
    seconds = float(lifetime) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", lifetime) else math.inf
    refresh_token = reply.get("refresh_token")
    return token, seconds, refresh_token if isinstance(refresh_token, str) else None
