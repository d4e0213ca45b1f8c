"""Conditional requests, which revalidate a cached response."""

from dataclasses import replace

from collector.fetch.http.messages import CONTROL, Message
from collector.model import Response

VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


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
