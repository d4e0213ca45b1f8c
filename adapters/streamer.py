"""Isoxya 3's streamer interface: a POST for each page and processor, or for each record."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import quote

from collector.errors import UsageError
from collector.output import Delivery, Destination
from collector.processors.messages import origin_with_port, site_href, with_port

from .posting import PostingAdapter

NO_PAGE = "about:blank"  # Isoxya's plugins refuse a null where they expect a URL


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
        super().__init__(destination, "each", "overrides")
        self._each = destination.options.get("each") or "page"
        if self._each not in ("page", "record"):
            raise UsageError(f'The streamer output cannot take "each: {self._each}". Give it page or record.')
        self._overrides = destination.options.get("overrides") or {}
        if not _is_mapping_of_mappings(self._overrides):
            raise UsageError('The streamer output\'s "overrides" must give a mapping for each dataset.')
        self._accepted: set[str] = set()  # of a batch that failed part of the way, so as not to repeat them

    def deliver(self, deliveries: Sequence[Delivery]) -> None:
        for delivery in deliveries:
            if not self.destination.takes(delivery.dataset):
                continue
            for key, body in self._posts(delivery):
                if key not in self._accepted:
                    self.post(self.url, json.dumps(body).encode(), {"Idempotency-Key": key})
                    self._accepted.add(key)
        self._accepted.clear()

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
