"""Elasticsearch and OpenSearch, through `_bulk`. Ids are stable, so sending a record again replaces it.

A data stream only appends, so there each run's records get ids of their own.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from itertools import count
from typing import Any
from urllib.parse import quote

from collector import logs
from collector.errors import OutputError, UsageError
from collector.model import Record
from collector.output import Delivery, Destination, RefusedError
from collector.results.spool import key_of
from collector.text import counted, printable, shorten
from collector.urls import digest

from .elasticsearch_documents import NEW_INDEX, as_document, fractional_fields, integer_fields
from .posting import PostingAdapter, is_retryable

BULK_BYTES = 5 * 1024 * 1024
NEEDS_CREATE = "op_type of create"  # in the error with which a data stream refuses `index`
INDEX_NAME = re.compile(r'(?![-_+]|\.\.?$)[^A-Z\\/*?"<>|,#:\s]{1,255}')


@dataclass(frozen=True)
class BulkDocument:
    position: tuple[str, int]  # its delivery's id, and its ordinal there
    url: str
    lines: bytes


def with_ids(delivery: Delivery) -> Iterator[tuple[str, Record]]:
    """Only records without a key are numbered, since which others a page keeps can depend on timing."""
    numbers = count()
    for record in delivery.records:
        key = key_of(record, delivery.key)
        id = digest(delivery.dataset, key.hex()).hex() if key else f"{delivery.page_id}-{next(numbers)}"
        yield id, record


def batches(documents: Iterable[BulkDocument]) -> Iterator[list[BulkDocument]]:
    batch: list[BulkDocument] = []
    size = 0
    for document in documents:
        if batch and size + len(document.lines) > BULK_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(document)
        size += len(document.lines)
    if batch:
        yield batch


class ElasticsearchAdapter(PostingAdapter):
    own_options = ("index",)

    def __init__(self, destination: Destination) -> None:
        super().__init__(destination)
        self._index = destination.text("index")
        if not INDEX_NAME.fullmatch(self._index):
            raise UsageError(
                f"{self._index!r} cannot name an index. Use lower-case letters, digits and hyphens."
            )
        root = self.url.path.rstrip("/").removesuffix("/_bulk")
        self._bulk_url = self.url.copy_with(path=f"{root}/_bulk")
        self._index_url = self.url.copy_with(path=f"{root}/{quote(self._index)}", query=None)
        self._accepted: set[tuple[str, int]] = set()  # of a batch that partly failed
        self._is_prepared = False
        self._is_data_stream = False
        self._integer_fields: set[str] = set()  # of an index that was there, until each is warned of

    def deliver(self, deliveries: Sequence[Delivery]) -> None:
        rejected = self._send_all(deliveries)
        if not self._is_data_stream and any(NEEDS_CREATE in str(error) for *_, error in rejected):
            self._is_data_stream = True
            rejected = self._send_all(deliveries)
        if rejected:
            raise self._rejection(rejected)
        self._accepted.clear()

    def _send_all(self, deliveries: Sequence[Delivery]) -> list[tuple[int, str, Any]]:
        """The status, page and error of each document that was rejected."""
        rejected = []
        for batch in batches(self._documents(deliveries)):
            for document, (status, error) in zip(batch, self._send_bulk(batch), strict=True):
                if status < 300 or (self._is_data_stream and status == HTTPStatus.CONFLICT):
                    self._accepted.add(document.position)
                else:
                    rejected.append((status, document.url, error))
        return rejected

    def _prepare_index(self) -> None:
        """Create the index, or read its mapping. A user who may do neither may still be allowed to write."""
        status, answer = self.request("GET", self._index_url, b"", {})
        if status == HTTPStatus.NOT_FOUND:
            self.request("PUT", self._index_url, json.dumps(NEW_INDEX).encode(), {})
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            for index in json.loads(answer).values():
                self._integer_fields.update(integer_fields(index["mappings"]))
        self._is_prepared = status not in (429, 502, 503, 504)

    def _documents(self, deliveries: Sequence[Delivery]) -> Iterator[BulkDocument]:
        taken = [each for each in deliveries if each.records and self.destination.takes(each.dataset)]
        if taken and not self._is_prepared:
            self._prepare_index()
        for delivery in taken:
            for ordinal, (id, record) in enumerate(with_ids(delivery)):
                if (delivery.id, ordinal) not in self._accepted:
                    lines = self._bulk_lines(delivery, id, as_document(record))
                    yield BulkDocument((delivery.id, ordinal), delivery.url or "the seeds", lines)

    def _bulk_lines(self, delivery: Delivery, id: str, document: Record) -> bytes:
        if self._integer_fields:
            self._warn_of_fractions(document)
        action = "index"
        if self._is_data_stream:
            action, id = "create", digest(delivery.id, id).hex()
            document["@timestamp"] = document.get("@timestamp") or delivery.retrieved
        return (
            f"{json.dumps({action: {'_index': self._index, '_id': id}})}\n{json.dumps(document)}\n".encode()
        )

    def _warn_of_fractions(self, document: Record) -> None:
        for name in sorted(self._integer_fields.intersection(fractional_fields(document))):
            self._integer_fields.remove(name)
            logs.say(
                f'Warning: the index "{self._index}" maps {printable(name)} as an integer, '
                "so searches and sums drop its fractions. Map it as a double, or name a new index.",
                "warning",
            )

    def _send_bulk(self, batch: Sequence[BulkDocument]) -> list[tuple[int, Any]]:
        """Each document's status and error. `_bulk` answers 200 even when it stored none."""
        body = b"".join(document.lines for document in batch)
        answer = self.post(self._bulk_url, body, {"Content-Type": "application/x-ndjson"})
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            result = json.loads(answer)
            if result.get("errors") is False:
                return [(200, None)] * len(batch)
            items = [item.get("create") or item["index"] for item in result["items"]]
            if len(items) == len(batch):
                return [(int(item["status"]), item.get("error")) for item in items]
        raise RefusedError(f"{self.label} did not answer as Elasticsearch does. Check the url of the output.")

    def _rejection(self, rejected: Sequence[tuple[int, str, Any]]) -> OutputError:
        """The error is retryable if any of the rejections is."""
        retryable = [item for item in rejected if is_retryable(item[0])]
        status, url, error = (retryable or rejected)[0]
        reason = f"{error.get('type')}: {error.get('reason')}" if isinstance(error, dict) else str(error)
        problem = printable(
            f"{self.label} did not take {counted(len(rejected), 'record')}, "
            f"such as one from {url} ({status}, {shorten(reason, 300)})."
        )
        if retryable:
            return OutputError(f"{problem} Check the cluster's load and free space.")
        return RefusedError(f'{problem} Change the mapping of the index "{self._index}", or name another.')
