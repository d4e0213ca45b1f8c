"""Finding a spider's secrets in text, and masking them."""

import html
import json
import os
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote, quote_plus, unquote

from collector.errors import UsageError
from collector.fetch.http.bodies import blocks_of, rewrite
from collector.fetch.settings import RenderedSettings
from collector.model import Response
from collector.spider.definition import Spider
from collector.spider.templates.template import Template

MASK = "***"
SHORTEST_IN_PAGES = 8  # a shorter value turns up in pages by chance, and masking it would damage data
SHORTEST_IN_MESSAGES = 4  # anywhere in a word; a shorter one is masked where it stands alone
NEVER_SENT = ("outputs", "processors")
# Names of settings and variables whose values say who asks, or for what, and prove nothing.
NO_CREDENTIAL = re.compile(
    r"(.*[-_])?(user([-_]?(name|id))?|e?mail|(client|app)[-_]?id|scope|token_url|version|accept|content-type)"
    r"|params\.(?!.*(secret|password|token|assertion|key)).*",
    re.IGNORECASE,
)
PASSWORD = re.compile("pass|pw|secret|token|key|pin$|authorization", re.IGNORECASE)
ACCOUNT = re.compile("user|login|mail|name|account|^log$", re.IGNORECASE)
URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/\s]+)@")


def secret_parameters(spider: Spider) -> frozenset[str]:
    """The query parameters that `auth` adds, and that no stored URL may hold."""
    return frozenset(spider.auth.values if spider.auth.kind == "query" else ())


def basic_token(user: str, password: str) -> str:
    return b64encode(_utf8(f"{user}:{password}")).decode()


class Secrets:
    def __init__(self, spider: Spider) -> None:
        self._in_messages: list[str] = []
        self._in_pages: list[bytes] = []
        for value in _env_values(name for names in spider.env_names.values() for name in names):
            self._hide_in_messages(value)
            for password in URL_PASSWORD.findall(value):
                self._hide_in_messages(unquote(password))
        for value in _credentials(spider):
            self.add(value)

    def add(self, credential: str) -> None:
        """Mask this too, in messages and in responses."""
        self._hide_in_messages(credential)
        if len(credential) >= SHORTEST_IN_PAGES:
            encodings = {*self._in_pages, *map(_utf8, _encodings(credential))}
            self._in_pages = sorted(encodings, key=lambda encoding: (-len(encoding), encoding))

    def forget(self, credential: str) -> None:
        """Stop searching for a token that has long been replaced."""
        encodings = _encodings(credential)
        self._in_messages = [encoding for encoding in self._in_messages if encoding not in encodings]
        self._in_pages = [encoding for encoding in self._in_pages if encoding.decode() not in encodings]

    def _hide_in_messages(self, value: str) -> None:
        if value:
            encodings = {*self._in_messages, *_encodings(value)}
            self._in_messages = sorted(encodings, key=lambda encoding: (-len(encoding), encoding))

    def mask(self, text: str) -> str:
        """A message without the value of any credential, or of any variable that the spider reads."""
        for secret in self._in_messages:
            if len(secret) >= SHORTEST_IN_MESSAGES:
                text = text.replace(secret, MASK)
            elif secret in text:
                text = re.sub(rf"(?<![\w.]){re.escape(secret)}(?!\.?\w)", MASK, text)
        return text

    def found_in(self, data: bytes) -> bool:
        return any(secret in data for secret in self._in_pages)

    def mask_response(self, response: Response) -> Response:
        """The response without the credentials that the server echoed. The same object if there are none."""
        if not self._in_pages:
            return response
        values = _utf8("\n".join(value for _, value in response.headers))
        content = response.content
        in_body = self._mask_file(content) if isinstance(content, Path) else self.found_in(content)
        if not self.found_in(values) and not in_body:
            return response
        headers = tuple((name, self._masked(_utf8(value)).decode()) for name, value in response.headers)
        return replace(
            response, headers=headers, content=content if isinstance(content, Path) else self._masked(content)
        )

    def _mask_file(self, path: Path) -> bool:
        """Whether it held a secret."""
        found = any(map(self.found_in, self._whole_secrets(blocks_of(path))))
        if found:
            rewrite(path, map(self._masked, self._whole_secrets(blocks_of(path))))
        return found

    def _whole_secrets(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """The same bytes, in blocks that do not end inside a secret."""
        secrets, rest = self._in_pages, b""
        for block in blocks:
            data = rest + block
            end, before = max(0, len(data) - len(secrets[0])), None
            while end != before:
                before = end
                for secret in secrets:
                    start = data.find(secret, max(0, end - len(secret) + 1), end + len(secret) - 1)
                    end = start if 0 <= start < end else end
            yield data[:end]
            rest = data[end:]
        yield rest

    def _masked(self, data: bytes) -> bytes:
        for secret in self._in_pages:
            data = data.replace(secret, MASK.encode())
        return data


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def _env_values(names: Iterable[str]) -> list[str]:
    return [os.environ.get(name, "").strip() for name in names]


def _credentials(spider: Spider) -> Iterator[str]:
    """The values that a server may be sent as proof of who is asking."""
    auth = spider.auth.values
    credentials = {name: template for name, template in auth.items() if not NO_CREDENTIAL.fullmatch(name)}
    sent = {
        name for key, names in spider.env_names.items() if key not in (*NEVER_SENT, "login") for name in names
    }
    sent -= {name for template in auth.values() for name in template.env_names}
    sent = {name for name in sent if not NO_CREDENTIAL.fullmatch(name)}
    yield from _env_values(sent.union(*(template.env_names for template in credentials.values())))
    if login := spider.login:
        request = login.request
        given = {name: item.source for name, item in {**request.headers, **(request.form or {})}.items()}
        yield from _login_credentials(spider, "", [given, request.json and request.json.source])
    with suppress(UsageError):  # a command that sends nothing needs no variable to be set
        values = RenderedSettings(spider).auth()
        for name in credentials.keys() & values.keys():
            value = values[name].strip()
            yield value.rpartition(" ")[2] if name.lower() == "authorization" else value
        if spider.auth.kind == "basic":
            yield basic_token(values.get("user", ""), values.get("password", ""))


def _login_credentials(spider: Spider, name: str, source: object) -> Iterator[str]:
    """A password, however it is given, and whatever else comes from `env` but the account's name."""
    if isinstance(source, dict | list):
        for key, item in source.items() if isinstance(source, dict) else ((name, item) for item in source):
            yield from _login_credentials(spider, key, item)
    elif isinstance(source, str):
        template = Template(source)
        if PASSWORD.search(name):
            with suppress(UsageError):
                yield RenderedSettings(spider).text(template, "login") or ""
        if PASSWORD.search(name) or not ACCOUNT.search(name):
            yield from _env_values(each for each in template.env_names if not NO_CREDENTIAL.fullmatch(each))


def _encodings(value: str) -> set[str]:
    """A value as it is, and as URLs, JSON and HTML write it."""
    raw = _utf8(value)
    in_urls = {quote(raw), quote(raw, safe=""), quote_plus(raw), quote(raw, safe="!*'()")}
    in_urls |= {re.sub("%..", lambda escape: escape[0].lower(), text) for text in in_urls}
    in_json = {json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1]}
    in_json |= {text.replace("/", "\\/") for text in in_json}
    return {value, html.escape(value), html.escape(value, quote=False), *in_urls, *in_json}
