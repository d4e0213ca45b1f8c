"""How sites and times are spelled in paths and answers."""

from base64 import urlsafe_b64decode
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from collector.processors.messages import origin_with_port, site_href
from collector.urls import resolve

EPOCH = datetime.fromtimestamp(0, UTC)
MICROSECOND = timedelta(microseconds=1)


def site_url(url: str) -> str | None:
    """`scheme://host:port`, or None if it is not a web URL."""
    resolved = resolve(url)
    return origin_with_port(resolved) if resolved else None


def site_of_id(site_id: str) -> str | None:
    with suppress(ValueError):
        return urlsafe_b64decode(f"{site_id}==").decode()
    return None


def crawl_href(site: str, began: int) -> str:
    return f"{site_href(site)}/crawl/{format_time(began)}"


def format_time(microseconds: int) -> str:
    return (EPOCH + microseconds * MICROSECOND).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def parse_time(text: str) -> int | None:
    """Microseconds since the epoch."""
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        return (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH) // MICROSECOND
    return None
