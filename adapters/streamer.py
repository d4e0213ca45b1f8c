"""Isoxya 3's streamer interface: a POST for each page and processor, or for each record."""

import json
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import quote

from collector.errors import UsageError
from collector.output import Delivery, Destination
from collector.processors.messages import origin_with_port, site_href, with_port

from .posting import PostingAdapter

NO_PAGE = "about:blank"  # Isoxya's plugins refuse a null where they expect a URL
MAX_CHANNELS = 256


def payload(delivery: Delivery) -> dict[str, Any]:
    is_web = delivery.site and delivery.site.startswith("http")
    site = origin_with_port(f"{delivery.site}/") if is_web else NO_PAGE
    return {
        "crawl": {"began": delivery.began, "href": f"{site_href(site)}/crawl/{delivery.began}"},
        "data": delivery.data,
        "processor": {"href": f"/processor/{quote(delivery.dataset, safe='')}", "tag": delivery.dataset},
        "retrieved": delivery.retrieved,
        "site": {"href": site_href(site), "url": site},
        "url": with_port(delivery.url) if delivery.url else NO_PAGE,
    }


class StreamerAdapter(PostingAdapter):
    def __init__(self, destination: Destination) -> None:
        super().__init__(destination, "each", "overrides", "channels")
        self._each = destination.options.get("each") or "page"
        if self._each not in ("page", "record"):
            raise UsageError(f'The streamer output cannot take "each: {self._each}". Give it page or record.')
        self._overrides = destination.options.get("overrides") or {}
        if not _is_mapping_of_mappings(self._overrides):
            raise UsageError('The streamer output\'s "overrides" must give a mapping for each dataset.')
        channels = str(destination.options.get("channels", 1))
        if channels not in map(str, range(1, MAX_CHANNELS + 1)):
            raise UsageError(f'The streamer output\'s "channels" must be a number from 1 to {MAX_CHANNELS}.')
        self._channels = int(channels)
        self._accepted: set[str] = set()  # of a batch that failed part of the way, so as not to repeat them

    def deliver(self, deliveries: Sequence[Delivery]) -> None:
        taken = (each for each in deliveries if self.destination.takes(each.dataset))
        posts = (post for each in taken for post in self._posts(each) if post[0] not in self._accepted)
        if self._channels == 1:
            list(map(self._send_post, posts))
        else:
            with ThreadPoolExecutor(self._channels) as pool:
                list(pool.map(self._send_post, posts))  # an error cancels those that have not begun
        self._accepted.clear()

    def _send_post(self, post: tuple[str, dict[str, Any]]) -> None:
        key, body = post
        self.post(self.url, json.dumps(body).encode(), {"Idempotency-Key": key})
        self._accepted.add(key)

    def _posts(self, delivery: Delivery) -> Iterator[tuple[str, dict[str, Any]]]:
        body = payload(delivery) | self._overrides.get(delivery.dataset, {})
        is_own = delivery.data is delivery.records
        if self._each == "record" and is_own:
            for position, record in enumerate(delivery.records):
                yield f"{delivery.id}-{position}", body | {"data": record}
        else:
            yield delivery.id, body


def _is_mapping_of_mappings(value: object) -> bool:
    return isinstance(value, Mapping) and all(isinstance(item, dict) for item in value.values())
