"""A request that a page's script made, as a spider can write it."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import parse_qsl

from collector.model import Request
from collector.spider.build.variables import LOOKS_TEMPLATED

# These are the browser's own, or tell who is asking: they would be stale, or a secret in the spider.
NOT_WRITTEN = re.compile(
    r"sec-.*|accept-.*|content-.*|user-agent|origin|referer|host|connection|priority|if-.*"
    r"|.*(?:cookie|auth|token|csrf|xsrf|key|secret|session|sign).*",
    re.IGNORECASE,
)


def written_requests(request: Request) -> Iterator[Request]:
    """The request without headers, and then with those that its script set. None if it cannot be written."""
    headers = {name.lower(): value for name, value in request.headers}
    body = (request.body or b"").decode(errors="replace")
    if request.method not in ("GET", "POST") or LOOKS_TEMPLATED.search(body + " ".join(headers.values())):
        return
    bare = Request(request.url, request.method)
    if body and "urlencoded" in headers.get("content-type", ""):
        bare = replace(bare, form=tuple(dict(parse_qsl(body, keep_blank_values=True)).items()))
    elif body:
        try:
            bare = replace(bare, json=json.loads(body))
        except (ValueError, RecursionError):
            return
    yield bare
    own = tuple(pair for pair in request.headers if not NOT_WRITTEN.fullmatch(pair[0]) and pair[1] != "*/*")
    if own:
        yield replace(bare, headers=own)
