"""Sending one notice, by HTTP or through Apprise. No message quotes a URL: any part of it may be a secret."""

import json
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from collector import confinement
from collector.errors import UsageError
from collector.extras import require_extra
from collector.spider.definition import Recipient, Spider
from collector.spider.templates.template import TemplateError
from collector.urls import digest, origin_of

TIMEOUT = 10
FILE_OPTION = re.compile(r"(template|keyfile|subfile|pgp(key|pub|prv))\W*=", re.IGNORECASE)  # Apprise's


class NoticeError(Exception):
    """A notice was not sent. The message is a clause that says why."""


def names_a_file(url: str) -> bool:
    """Whether sending to it may read a local file, which a served spider needs a grant for."""
    return not url.lower().startswith(("http:", "https:")) and bool(FILE_OPTION.search(unquote(url)))


def recipient_id(recipient: Recipient) -> str:
    """Of the URL as it is written, so that a new value in the environment leaves it as it was."""
    return digest(recipient.url.source, *sorted(recipient.when)).hex()


@dataclass(frozen=True)
class Sender:
    spider: Spider
    recipient: Recipient

    @property
    def label(self) -> str:
        url = self.recipient.url
        if url.env_names:
            return f"the notify url that reads {', '.join(sorted(url.env_names))}"
        return f"notify entry {self.spider.notify.index(self.recipient) + 1}"

    def check(self) -> None:
        """Raises UsageError if nothing could ever be sent to it."""
        self._target()

    def send(self, body: dict[str, Any], key: str) -> None:
        """One attempt. `key` is the same each time this notice is sent."""
        try:
            target = self._target()
        except UsageError as error:
            raise NoticeError(str(error).rstrip(".")) from None
        if isinstance(target, str):
            self._post(target, body, key)
        elif not target.notify(body["text"], title=f"{body['spider']}: {body['event']}", body_format="text"):
            raise NoticeError("Apprise could not deliver it")

    def _target(self) -> Any:
        """An HTTP URL, or an Apprise."""
        try:
            url = (self.recipient.url.render_url({"vars": self.spider.vars}) or "").strip()
        except TemplateError as error:
            raise UsageError(f"The url of {self.label} cannot be worked out. {error}") from None
        if url.lower().startswith(("http:", "https:")) or "://" not in url:
            from collector.processors.transports.endpoints import validate_url

            return validate_url(url, self.label)
        if names_a_file(url) and (bounds := confinement.current()):
            bounds.require(confinement.Place("connect", url))
        require_extra("notify", "apprise", "A notify url that is not http or https")
        from apprise import Apprise

        apprise = Apprise()
        if not apprise.add(url):
            raise UsageError(
                f"Apprise does not accept {self.label}. See its documentation for the URL's form."
            )
        return apprise

    def _post(self, url: str, body: dict[str, Any], key: str) -> None:
        import httpx

        from collector.processors.transports.endpoints import DEFAULT_HEADERS, client_options

        server = "the server" if self.recipient.url.env_names else origin_of(url)
        headers = DEFAULT_HEADERS | {"Idempotency-Key": key}
        try:
            with (
                httpx.Client(timeout=TIMEOUT, **client_options(url)) as client,
                client.stream("POST", url, content=json.dumps(body), headers=headers) as response,
            ):
                if not response.is_success:
                    raise NoticeError(f"{server} answered {response.status_code}")
        except (httpx.HTTPError, OSError) as error:
            raise NoticeError(f"{server} gave no answer ({type(error).__name__})") from None
