"""Samples are meant to be committed, so a page is stripped of secrets and cookies before it becomes one."""

import os
import re
from dataclasses import replace
from typing import Any

from collector.extract.renderings import HEADER as RENDERING
from collector.fetch.auth.secrets import NO_CREDENTIAL, SHORTEST_IN_MESSAGES, SHORTEST_IN_PAGES, Secrets
from collector.fetch.http.client import Client
from collector.model import Chain, Request, Response, Visit
from collector.passwords import PasswordFilter, map_text
from collector.spider.definition import Auth, Spider

ALWAYS_READ = ("content-type", "link", RENDERING)
READ_BY_TEMPLATE = re.compile(r"headers\W+(?:get\W+)?([\w-]+)")
PRIVATE_HEADER = re.compile(
    r"cookie|auth|token|key|secret|session|csrf|xsrf|signature|password", re.IGNORECASE
)
USERINFO = re.compile(r"(?<=://)[^/?#]*@")


def is_private_header(name: str) -> bool:
    return bool(PRIVATE_HEADER.search(name))


def without_userinfo(url: str) -> str:
    return USERINFO.sub("", url, count=1)


class Redactor:
    """The client has masked the long credentials in a response. This adds the short ones, and cookies."""

    def __init__(self, spider: Spider) -> None:
        named = (name.lower().replace("_", "-") for name in READ_BY_TEMPLATE.findall(repr(spider.pages)))
        self._headers = {*ALWAYS_READ, *(name for name in named if not is_private_header(name))}
        self._passwords = PasswordFilter()
        self._secrets = Secrets(replace(spider, auth=Auth(), env_names={}))
        for name in frozenset().union(*spider.env_names.values()):
            value = os.environ.get(name, "").strip()
            is_small_number = value.isdigit() and len(value) < SHORTEST_IN_PAGES
            if (
                len(value) >= SHORTEST_IN_MESSAGES
                and not is_small_number
                and not NO_CREDENTIAL.fullmatch(name)
            ):
                self._secrets.add(value)

    def learn_cookies(self, client: Client) -> None:
        """A page may repeat its session's id in links and forms. A short value is a preference."""
        for cookie in (cookie for session in client.sessions for cookie in session.cookies):
            if len(value := cookie.value.strip('"')) >= SHORTEST_IN_PAGES:
                self._secrets.add(value)

    def visit(self, visit: Visit) -> Visit:
        sent = visit.request
        self._passwords.requested(sent.url)
        request = Request(
            self._url(sent.url), sent.method, (), self._masked(sent.form), self._masked(sent.json)
        )
        if chain := visit.chain:
            chain = Chain(
                chain.position, chain.n, "", self._url(chain.first_url), self._url(chain.first_base)
            )
        return Visit(
            request,
            visit.page_type,
            carried=self._masked(visit.carried),
            chain=chain,
            seed_names=self._masked(visit.seed_names),
        )

    def response(self, response: Response) -> Response:
        headers = tuple(pair for pair in response.headers if pair[0].lower() in self._headers)
        text = self._masked(response.body.decode(errors="surrogateescape"))
        body = text.encode(errors="surrogateescape")
        return Response(
            self._url(response.url), response.status, self._masked(headers), body, response.fetched_at
        )

    def _url(self, url: str) -> str:
        return self._secrets.mask(without_userinfo(url))

    def _masked(self, value: Any) -> Any:
        return map_text(self._passwords.data(value), self._secrets.mask)
