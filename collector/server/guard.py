"""Who may ask: every request needs the token, a Host that is ours, and no other site's Origin."""

import base64
import hmac
import ipaddress
import os
import secrets
import socket
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from collector.errors import UsageError
from collector.files import replacing
from collector.server.settings import TOKEN_VARIABLE, ServerSettings

COOKIE_DAYS = 365
DEFAULT_HEADERS = {
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"cache-control": b"no-store",
    b"content-security-policy": b"default-src 'none'; frame-ancestors 'none'",
}
NO_TOKEN = (
    "This needs the server's token. Send it as `Authorization: Bearer TOKEN`, "
    "or in a browser open the address that `collector serve` printed."
)


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def load_token(settings: ServerSettings) -> tuple[str, bool]:
    """The token, and whether it was made just now."""
    if TOKEN_VARIABLE in os.environ:
        if not (given := os.environ[TOKEN_VARIABLE].strip()):
            raise UsageError(f"{TOKEN_VARIABLE} is empty. Give it a long random value, or unset it.")
        return given, False
    path = settings.own_directory / "token"
    if path.exists() and (kept := path.read_text(encoding="utf-8").strip()):
        return kept, False
    token = secrets.token_urlsafe(32)
    path.touch(mode=0o600)
    with replacing(path) as file:
        file.write(f"{token}\n")
    return token, True


class Guard:
    """ASGI middleware. It also adds DEFAULT_HEADERS to a response that has not set them itself."""

    def __init__(self, app: ASGIApp, settings: ServerSettings, token: str | None) -> None:
        self._app, self._settings, self._token = app, settings, token
        self._cookie = f"collector_{settings.port}"  # a browser shares a host's cookies among its ports

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope.get("headers", ()))
        is_unread = b"transfer-encoding" in headers or headers.get(b"content-length", b"0") != b"0"

        async def receive_body() -> Message:
            nonlocal is_unread
            message = await receive()
            is_unread = message.get("more_body", False)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                present = dict(message["headers"])
                message["headers"] += [item for item in DEFAULT_HEADERS.items() if item[0] not in present]
                if is_unread and scope["http_version"] == "1.1":
                    # hypercorn may then close the connection, under a client that would use it again.
                    message["headers"].append((b"connection", b"close"))
            await send(message)

        answer = None if scope["type"] == "lifespan" else self._answer(HTTPConnection(scope))
        await (answer or self._app)(scope, receive_body, send_with_headers)

    def _answer(self, request: HTTPConnection) -> Response | None:
        """None lets the request through."""
        if not self._is_own_host(_hostname(f"//{request.headers.get('host', '')}")):
            message = "This server does not go by that Host. Start it with --allow-host NAME to add a name."
            return JSONResponse({"msg": message}, 403)
        if self._is_from_another_site(request):
            return JSONResponse({"msg": "Pages of other sites may not use this server."}, 403)
        if self._token is None:
            return None
        if request.scope["path"] == "/" and self._is_token(request.query_params.get("token", "")):
            return self._sign_in(request)
        if self._is_token(self._offered(request)):
            return None
        # A browser would answer a Basic challenge with a dialog of its own.
        scheme = "Bearer" if "sec-fetch-mode" in request.headers else "Basic"
        return JSONResponse({"msg": NO_TOKEN}, 401, {"WWW-Authenticate": f'{scheme} realm="collector"'})

    def _is_own_host(self, host: str) -> bool:
        """A name that someone else controls could be pointed at this machine. An address cannot."""
        settings = self._settings
        if is_loopback(host) or host in settings.allowed_hosts or host == settings.host.lower():
            return True
        if is_loopback(settings.host):
            return False
        with suppress(ValueError):
            return bool(ipaddress.ip_address(host))
        return host == socket.gethostname().lower()

    def _is_from_another_site(self, request: HTTPConnection) -> bool:
        headers = request.headers
        if (origin := headers.get("origin")) is not None:
            is_own = origin.lower().partition("://")[2] == headers["host"].lower()
            # A proxy may have rewritten Host.
            is_proxied = is_loopback(_hostname(f"//{headers['host']}"))
            return not (is_own or (is_proxied and _hostname(origin) in self._settings.allowed_hosts))
        is_embedded = headers.get("sec-fetch-dest", "document") != "document"
        return is_embedded and headers.get("sec-fetch-site") in ("cross-site", "same-site")

    def _offered(self, request: HTTPConnection) -> str:
        scheme, _, value = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return value.strip()
        if scheme.lower() == "basic":
            with suppress(ValueError):
                return base64.b64decode(value).decode().partition(":")[2]
        return request.cookies.get(self._cookie, "")

    def _is_token(self, offered: str) -> bool:
        given, token = (text.encode(errors="replace") for text in (offered, self._token or ""))
        return hmac.compare_digest(given, token)

    def _sign_in(self, request: HTTPConnection) -> Response:
        """The redirect takes the token out of the address bar."""
        response = RedirectResponse("/", 303)
        is_secure = request.headers.get("x-forwarded-proto") == "https"
        response.set_cookie(
            self._cookie, self._token or "", COOKIE_DAYS * 86400, secure=is_secure, httponly=True
        )
        return response


def _hostname(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        return "" if "@" in parts.netloc else parts.hostname or ""
    return ""
