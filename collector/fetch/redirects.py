"""Where a redirect leads, by a browser's rules."""

from dataclasses import replace

from collector.fetch.referrers import after_redirect
from collector.model import Failure, Request, Response
from collector.text import printable, shorten
from collector.urls import origin_of, resolve, without_parameters

STATUSES = frozenset({301, 302, 303, 307, 308})
BODY_HEADERS = frozenset({"content-type", "content-encoding", "content-language", "content-location"})
ORIGIN_HEADERS = frozenset({"authorization", "proxy-authorization", "cookie", "host"})


def is_redirect(response: Response) -> bool:
    return response.status in STATUSES and response.header("location") is not None


def location(response: Response) -> str:
    return next(value for name, value in response.headers if name.lower() == "location")


def next_request(
    request: Request, response: Response, secret_parameters: frozenset[str]
) -> Request | Failure:
    """The request that follows a redirect. Its secrets stay: the client decides who gets them."""
    url = resolve(location(response), request.url)
    if url is None:
        shown = printable(shorten(location(response)))
        error = f'The server redirected to "{shown}", which is not an http or https URL.'
        return Failure("redirects", error, response.status)
    hop = replace(request, url=without_parameters(url, secret_parameters))
    if origin_of(url) != origin_of(request.url):
        headers = tuple(pair for pair in request.headers if pair[0].lower() not in ORIGIN_HEADERS)
        hop = replace(hop, headers=headers)
    if request.submission:
        hop = replace(hop, submission=after_redirect(request.submission, request.url, url))
    return _as_get(hop) if _becomes_get(request.method, response.status) else hop


def _becomes_get(method: str, status: int) -> bool:
    return method not in ("GET", "HEAD") if status == 303 else status in (301, 302) and method == "POST"


def _as_get(request: Request) -> Request:
    return Request(
        request.url,
        headers=tuple(pair for pair in request.headers if pair[0].lower() not in BODY_HEADERS),
        secrets=tuple(item for item in request.secrets if item.location == "headers"),
        submission=request.submission,
    )
