"""What the adapters that POST share. Each call is one attempt: the runtime does the retrying."""

import threading
import time

import httpx

from collector.errors import OutputError, UsageError
from collector.output import Destination, RefusedError, StreamAdapter
from collector.processors.transports.endpoints import (
    client_options,
    decompress_body,
    validate_headers,
    validate_url,
)
from collector.text import printable, shorten
from collector.urls import digest, origin_of

TIMEOUT = 30
MAX_RESPONSE = 64 * 1024 * 1024
RETRY_STATUSES = frozenset({408, 409, 425, 429})
ADVICE = {
    401: "Check the credentials in the output's url or headers",
    403: "Check the credentials in the output's url or headers",
    413: "Raise the server's limit on the size of a request",
}


def is_retryable(status: int) -> bool:
    return status in RETRY_STATUSES or status >= 500


class PostingAdapter(StreamAdapter):
    """Only the URL's origin is ever shown, since a webhook's path or query is often its secret."""

    own_options: tuple[str, ...] = ()

    def __init__(self, destination: Destination, *other_options: str) -> None:
        """`other_options` are allowed too, but are no part of the label, and so of the cursor's name."""
        super().__init__(destination)
        destination.allow("url", "headers", *self.own_options, *other_options)
        owner = f"the {destination.adapter} output"
        if destination.options.get("ordered"):
            raise UsageError(f'Remove "ordered" from {owner}: it sends records as they are committed.')
        self.url = httpx.URL(validate_url(destination.text("url"), owner))
        self._headers = validate_headers(destination.options.get("headers") or {}, owner)
        self._client: httpx.Client | None = None
        self._opening = threading.Lock()

    @property
    def label(self) -> str:
        """The digest tells apart two outputs on one server. A new password leaves it as it was."""
        options = (str(self.destination.options.get(name)) for name in ("dataset", *self.own_options))
        mark = digest(self.url.raw_path.decode(), *options).hex()[:6]
        return f"{origin_of(str(self.url))} ({self.destination.adapter} {mark})"

    def post(self, url: httpx.URL, body: bytes, headers: dict[str, str]) -> bytes:
        status, answer = self.request("POST", url, body, headers)
        if httpx.codes.is_success(status):
            return answer
        problem = f"{self.label} answered {status} {httpx.codes.get_reason_phrase(status)}".rstrip()
        if is_retryable(status):
            raise OutputError(f"{problem}. Check the server.")
        raise RefusedError(
            f"{problem}. {ADVICE.get(status, 'Check the url of the output, and the log of the server')}."
        )

    def request(self, method: str, url: httpx.URL, body: bytes, headers: dict[str, str]) -> tuple[int, bytes]:
        """The status and the body of the answer, whatever they are."""
        try:
            return self._send(method, url, body, headers)
        except (httpx.HTTPError, OSError) as error:
            reason = printable(shorten(str(error) or type(error).__name__)).rstrip(".")
            raise OutputError(f"Could not reach {self.label}: {reason}. Check that it is running.") from None

    def _send(self, method: str, url: httpx.URL, body: bytes, headers: dict[str, str]) -> tuple[int, bytes]:
        with self._opening:
            if self._client is None:
                options = client_options(str(url))
                self._client = httpx.Client(headers=self._headers, timeout=TIMEOUT, **options)
        deadline = time.monotonic() + TIMEOUT  # httpx times each read, not the whole answer
        answer = bytearray()
        with self._client.stream(method, url, content=body, headers=headers) as response:
            for chunk in response.iter_raw():
                answer += chunk
                if len(answer) > MAX_RESPONSE or time.monotonic() > deadline:
                    raise httpx.ReadError("its answer does not end")
        return response.status_code, decompress_body(response, bytes(answer), MAX_RESPONSE)

    def close(self) -> None:
        if self._client:
            self._client.close()
            self._client = None
