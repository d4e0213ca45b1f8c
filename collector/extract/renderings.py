"""What a browser made of a page, kept in an ordinary response so that the cache and samples hold it too.

The body is the page's views, with a separator between them: its HTML at each step of a pagination, or the
answers that were captured. The rest is JSON in one header. Both are stored, so neither may change.
"""

import json
from dataclasses import replace
from typing import NamedTuple

from collector.frozen import frozen
from collector.model import Response

HEADER = "collector-rendering"
SEPARATOR = b"\n\x1e\n"


class View(NamedTuple):
    url: str
    request: str  # names the request of a captured answer; "" for the page's own HTML
    body: bytes


@frozen
class Rendering:
    url: str = ""  # where the page was once its actions had run
    views: tuple[View, ...] = ()
    chain_end: str | None = None
    refused: int = 0
    warnings: tuple[tuple[str, str], ...] = ()  # each with its sample


def with_rendering(document: Response, rendering: Rendering) -> Response:
    views = rendering.views
    notes = {
        "url": rendering.url,
        "views": [[view.url, view.request] for view in views],
        "chain_end": rendering.chain_end,
        "refused": rendering.refused,
        "warnings": rendering.warnings,
    }
    kind = "text/plain" if views and views[0].request else "text/html"
    kept = (pair for pair in document.headers if not pair[0].lower().startswith(("content-", "transfer-")))
    headers = (*kept, ("Content-Type", f"{kind}; charset=utf-8"), (HEADER, json.dumps(notes)))
    body = SEPARATOR.join(view.body.replace(SEPARATOR, b"\n\n") for view in views)
    return replace(document, headers=headers, content=body)


def rendering_of(response: Response) -> Rendering | None:
    if (header := response.header(HEADER)) is None:
        return None
    notes = json.loads(header)
    bodies = response.body.split(SEPARATOR)
    return Rendering(
        url=notes["url"],
        views=tuple(View(url, name, body) for (url, name), body in zip(notes["views"], bodies, strict=False)),
        chain_end=notes["chain_end"],
        refused=notes["refused"],
        warnings=tuple((message, sample) for message, sample in notes["warnings"]),
    )


def at_rendered_url(response: Response) -> Response:
    """The cache knows a response only by the URL that was asked for."""
    header = response.header(HEADER)
    return replace(response, url=json.loads(header)["url"]) if header else response


def was_cut_short(response: Response) -> bool:
    """Whether a request failed during pagination, so that loading the page again may give more rows."""
    header = response.header(HEADER)
    return header is not None and json.loads(header)["chain_end"] == "error_page"
