"""Isoxya 3's streamer interface: a POST for each page and processor."""

import json
from base64 import urlsafe_b64encode
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from collector.output import Delivery, Destination
from collector.processors.messages import origin_with_port, with_port

from .posting import PostingAdapter


def payload(delivery: Delivery) -> dict[str, Any]:
    site = delivery.site and origin_with_port(delivery.site + "/")
    site_href = f"/site/{urlsafe_b64encode((site or '').encode()).decode().rstrip('=')}"
    return {
        "crawl": {"began": delivery.began, "href": f"{site_href}/crawl/{delivery.began}"},
        "data": delivery.data,
        "processor": {"href": f"/processor/{quote(delivery.dataset, safe='')}", "tag": delivery.dataset},
        "retrieved": delivery.retrieved,
        "site": {"href": site_href, "url": site},
        "url": delivery.url and with_port(delivery.url),
    }


class StreamerAdapter(PostingAdapter):
    def __init__(self, destination: Destination) -> None:
        super().__init__(destination)
        self._accepted: set[str] = set()  # of a batch that failed part of the way, so as not to repeat them

    def deliver(self, deliveries: Sequence[Delivery]) -> None:
        for delivery in deliveries:
            if self.destination.takes(delivery.dataset) and delivery.id not in self._accepted:
                self.post(self.url, json.dumps(payload(delivery)).encode(), {"Idempotency-Key": delivery.id})
                self._accepted.add(delivery.id)
        self._accepted.clear()
