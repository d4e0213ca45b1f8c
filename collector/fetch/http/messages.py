"""A request's headers and body, as bytes, and conditional requests."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from urllib.parse import quote_plus

from collector.fetch.cookies import CookieJar
from collector.fetch.http.bodies import Receiver
from collector.fetch.referrers import source_headers
from collector.model import Pairs, Request, Response
from collector.text import with_crlf
from collector.urls import digest

Headers = dict[str, tuple[bytes, bytes]]  # by lower-case name, so that a later one replaces an earlier

TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f]")
VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
NO_FILE = b'; filename=""\r\nContent-Type: application/octet-stream'
FRAMING = ("content-length", "transfer-encoding")  # worked out from the body, whatever the spider says


class BadMessage(Exception):
    """A request cannot be put into HTTP. The message is a sentence, and never shows a header's value."""


@dataclass(slots=True)
class Message:
    method: str
    url: str
    headers: Headers
    body: bytes = b""
    send_secrets: bool = False
    allow_private: bool = False
    cookies: CookieJar | None = None  # its session's; None is the shared jar
    max_body: int | None = None  # in place of limits.max_body
    receiver: Receiver | None = None


def encode_headers(pairs: Iterable[tuple[str, str]]) -> Headers:
    headers: Headers = {}
    for name, value in pairs:
        if not TOKEN.fullmatch(name):
            raise BadMessage(f"{name!r} is not a valid header name.")
        if CONTROL.search(value := value.strip()):
            raise BadMessage(f"The value of the {name} header holds a line break or a control character.")
        if name.lower() not in FRAMING:
            headers[name.lower()] = (name.encode(), value.encode("utf-8", "replace"))
    return headers


def message_for(request: Request, common: Headers) -> Message:
    """The request's own headers replace the common ones."""
    message = Message(request.method, request.url, common.copy())
    if request.submission:  # the spider's own Origin and Referer win
        message.headers = encode_headers(source_headers(request, request.submission)) | message.headers
    if request.headers:
        message.headers.update(encode_headers(request.headers))
    if request.method != "GET" or request.form is not None or request.json is not None:
        _add_body(message, request)
    return message


def _add_body(message: Message, request: Request) -> None:
    if not TOKEN.fullmatch(request.method):
        raise BadMessage(f"{request.method!r} is not a valid HTTP method.")
    if request.form is not None:
        _add_form(message, request, request.form)
    elif request.json is not None:
        message.body = json.dumps(request.json, separators=(",", ":")).encode()
        message.headers.setdefault("content-type", (b"Content-Type", b"application/json"))
    elif request.body:
        message.body = request.body
    if message.body or request.method in ("POST", "PUT", "PATCH"):
        message.headers["content-length"] = (b"Content-Length", b"%d" % len(message.body))


def _add_form(message: Message, request: Request, form: Pairs) -> None:
    charset, submission = request.form_charset, request.submission
    if submission:  # for the spider's own values
        form = tuple((name, with_crlf(value)) for name, value in form)
    if request.multipart:
        boundary = b"collector" + digest(repr(form)).hex().encode()
        message.body = _multipart(form, charset, boundary, submission.files if submission else ())
        message.headers["content-type"] = (b"Content-Type", b"multipart/form-data; boundary=" + boundary)
    elif submission and submission.plain_text:
        message.body = _form_bytes("".join(f"{name}={value}\r\n" for name, value in form), charset)
        message.headers.setdefault("content-type", (b"Content-Type", b"text/plain"))
    else:
        message.body = _urlencoded(form, charset)
        message.headers.setdefault("content-type", (b"Content-Type", b"application/x-www-form-urlencoded"))


def _form_bytes(text: str, charset: str) -> bytes:
    return text.encode(charset, "xmlcharrefreplace")  # as a browser sends what the charset lacks


def _urlencoded(form: Pairs, charset: str) -> bytes:
    fields = ("=".join(quote_plus(_form_bytes(text, charset), safe="*") for text in pair) for pair in form)
    return "&".join(fields).encode()


def _multipart(form: Pairs, charset: str, boundary: bytes, files: tuple[str, ...]) -> bytes:
    escapes = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A"})
    parts = (
        b'--%b\r\nContent-Disposition: form-data; name="%b"%b\r\n\r\n%b\r\n'
        % (
            boundary,
            _form_bytes(name.translate(escapes), charset),
            NO_FILE if name in files and not value else b"",
            _form_bytes(value, charset),
        )
        for name, value in form
    )
    return b"".join(parts) + b"--%b--\r\n" % boundary


def add_validators(message: Message, stored: Response) -> bool:
    """Make a GET conditional, unless the spider has done so itself. Returns whether any was added."""
    if message.method != "GET" or not 200 <= stored.status < 300:
        return False
    if any(name.lower() in message.headers for name in VALIDATORS.values()):
        return False
    conditions = {
        name.lower(): (name.encode(), value.encode())
        for validator, name in VALIDATORS.items()
        if (value := stored.header(validator)) and not CONTROL.search(value)
    }
    message.headers.update(conditions)
    return bool(conditions)


def refreshed(stored: Response, not_modified: Response) -> Response:
    """The stored response with the headers of a 304, but for those that describe the body."""
    fresh = [
        pair for pair in not_modified.headers if not pair[0].lower().startswith(("content-", "transfer-"))
    ]
    names = {name.lower() for name, _ in fresh}
    kept = [pair for pair in stored.headers if pair[0].lower() not in names]
    return replace(not_modified, status=stored.status, headers=(*kept, *fresh), content=stored.content)
