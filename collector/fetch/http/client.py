"""The HTTP fetcher. One call is one request: redirects and retries are the fetch policy's."""

from dataclasses import replace
from pathlib import Path
from typing import Self
from urllib.parse import unquote

from collector.fetch.auth import Credentials, basic_header, bearer_header
from collector.fetch.cookies import CookieJar
from collector.fetch.fetcher import FetchError
from collector.fetch.http import messages
from collector.fetch.http.exchange import Exchanger
from collector.fetch.http.messages import BadMessage, Message, encode_headers, message_for
from collector.fetch.http.pool import Pool
from collector.fetch.http.proxies import Proxies
from collector.fetch.http.tls import TrustStore
from collector.fetch.oauth import Tokens
from collector.fetch.secrets import Secrets
from collector.fetch.settings import RenderedSettings
from collector.model import Failure, Request, Response, RunTimes
from collector.spider.definition import Spider
from collector.spider.requests import fill_secrets, with_query
from collector.spider.templates.template import TemplateError


class Client:
    """Raises UsageError if a setting under `http` or `auth` cannot be used. `run` is for their templates."""

    def __init__(self, spider: Spider, run: RunTimes | None = None) -> None:
        settings = RenderedSettings(spider, run)
        ca_bundle = settings.text(spider.http.ca_bundle, "http.ca_bundle")
        trust = TrustStore(spider.path.parent / Path(ca_bundle).expanduser() if ca_bundle else None)
        proxies = Proxies(settings.text(spider.http.proxy, "http.proxy"))
        self.cookies = CookieJar()
        self.secrets = Secrets(spider)
        self.masked = 0  # responses in which the server echoed a secret
        self._credentials = Credentials(settings)
        self.user_agent = self._credentials.user_agent
        self._pool = Pool(spider.http.concurrency, proxies, trust)
        self.concurrency = self._pool.max_busy  # `http.concurrency`, within the open-file limit
        self._exchange = Exchanger(spider, self._pool, self.cookies, self.secrets).exchange
        is_oauth2 = spider.auth.kind == "oauth2"
        self._tokens = Tokens(settings.auth(), self.secrets, self._send_token_request) if is_oauth2 else None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._pool.close()

    async def send(
        self, request: Request, *, send_secrets: bool, allow_private: bool, stored: Response | None = None
    ) -> Response | Failure:
        """See Fetcher.send."""
        try:
            message = self._message(request, send_secrets, allow_private)
            conditional = stored is not None and messages.add_validators(message, stored)
            response = await self._send_authorized(message, request.url)
        except FetchError as error:
            return replace(error.failure, error=self.secrets.mask(error.failure.error))
        except (BadMessage, TemplateError) as error:
            return Failure("rejected", self.secrets.mask(f"The request was not sent. {error}"))
        masked = self.secrets.mask_response(response)
        if masked is not response:
            self.masked += 1
        if stored and conditional and masked.status == 304:
            return messages.refreshed(stored, masked)
        return masked

    def _message(self, request: Request, send_secrets: bool, allow_private: bool) -> Message:
        if send_secrets:
            message = message_for(fill_secrets(request), self._credentials.private)
            if self._credentials.query:
                message.url = with_query(message.url, self._credentials.query)
        else:
            message = message_for(request, self._credentials.public)
        message.send_secrets, message.allow_private = send_secrets, allow_private
        if "@" in request.url and "authorization" not in message.headers:
            _add_userinfo(message)
        return message

    async def _send_authorized(self, message: Message, url: str) -> Response:
        if not (self._tokens and message.send_secrets):
            return await self._exchange(message, url)
        token = None
        for _ in range(2):  # a token can be revoked before its time
            token = await self._tokens.token(rejected=token)
            message.headers.update(encode_headers(bearer_header(token).items()))
            response = await self._exchange(message, url)
            if response.status != 401:
                break
        return response

    async def _send_token_request(self, request: Request) -> Response:
        message = self._message(request, send_secrets=False, allow_private=True)
        return await self._exchange(message, request.url)


def _add_userinfo(message: Message) -> None:
    if userinfo := message.url.split("/", 3)[2].rpartition("@")[0]:
        user, _, password = userinfo.partition(":")
        message.headers.update(encode_headers(basic_header(unquote(user), unquote(password)).items()))
