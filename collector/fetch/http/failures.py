"""Errors of sockets, TLS and proxies, as failures that a person can act on."""

import os
import socket
import ssl
from collections.abc import Iterator

from collector.fetch.fetcher import FetchError
from collector.fetch.http.parser import BadResponse
from collector.text import printable, shorten

LEGACY_ADVICE = " If the server has only older ciphers, keys or TLS versions, set http.legacy_tls to true."
TLS_DISCONNECTS = ssl.SSLEOFError | ssl.SSLZeroReturnError | ssl.SSLSyscallError


class ConnectError(Exception):
    """No connection was made. One that breaks later is a plain OSError."""


class ProxyError(Exception):
    """The proxy refused the request."""


class NoResponse(ConnectionError):
    """The server closed the connection before it sent anything."""


NETWORK_ERRORS = (ConnectError, ProxyError, BadResponse, OSError, UnicodeError)


def fetch_error(error: Exception, host: str, *, proxied: bool, legacy_tls: bool = False) -> FetchError:
    legacy = "" if legacy_tls else LEGACY_ADVICE
    causes = list(_causes(error))
    connecting = isinstance(error, ConnectError)
    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            reason = cause.verify_message.rstrip(".")
            advice = " If a private authority signed it, name that in http.ca_bundle."
            advice = legacy if "too weak" in reason else advice
            return FetchError("tls", f"The certificate of {host} is not trusted: {reason}.{advice}")
        if connecting and isinstance(cause, ssl.SSLError) and not isinstance(cause, TLS_DISCONNECTS):
            reason = (cause.reason or "unknown error").lower().replace("_", " ")
            return FetchError("tls", f"The TLS handshake with {host} failed: {reason}.{legacy}")
    peer = f"the proxy for {host}" if proxied else host
    sentence = _sentence(error, _detail(causes), peer)
    # Some old servers hang up when they share no cipher with the client, instead of saying so.
    hung_up = connecting and isinstance(error.__cause__, TLS_DISCONNECTS | ConnectionResetError)
    return FetchError("connection", sentence + legacy if hung_up else sentence)


def _sentence(error: Exception, detail: str, peer: str) -> str:
    if isinstance(error, socket.gaierror):
        return f"No address was found for {peer}: {detail}."
    if isinstance(error, ConnectError):
        return f"Could not connect to {peer}: {detail}."
    if isinstance(error, ProxyError):
        return f"The request was refused by {peer}: {detail}."
    if isinstance(error, NoResponse):
        return f"The connection was closed by {peer} without an answer."
    if isinstance(error, BadResponse):
        return f"The answer from {peer} is not a whole HTTP response: {detail}."
    return f"The connection to {peer} broke: {detail}."


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        chained = error.__cause__ or error.__context__
        error = error.exceptions[0] if isinstance(error, ExceptionGroup) else chained


def _detail(causes: list[BaseException]) -> str:
    for cause in reversed(causes):
        if isinstance(cause, socket.gaierror):
            return str(cause.strerror).lower()
        has_system_errno = not isinstance(cause, ssl.SSLError | BlockingIOError)
        if isinstance(cause, OSError) and cause.errno and has_system_errno:
            return os.strerror(cause.errno).lower()
    return printable(shorten(str(causes[0]), 160)).rstrip(".: ") or "no reason was given"
