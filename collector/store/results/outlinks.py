"""Where a result leads. It is stored with the result, so a page's links cost one row, not one each."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from collector.model import Slot
from collector.store.codec import to_json
from collector.store.results.encoder import NewRequest


class Edge(NamedTuple):
    target: int  # a request's id, less the run's root
    step: int
    rule: str
    spelling: str | None = None  # the URL as this page gave it, where the request spells it otherwise
    slot: Slot = ()  # for a download: where its row holds the path


@dataclass(slots=True)
class Outlinks:
    held: dict[int, tuple[str, list[Edge]]] = field(default_factory=dict)  # by position among the records
    links: list[Edge] = field(default_factory=list)

    def edges(self) -> Iterator[Edge]:
        for _, edges in self.held.values():
            yield from edges
        yield from self.links


def encode_outlinks(
    held: list[tuple[int, str, list[NewRequest]]],
    links: list[NewRequest],
    targets: Mapping[bytes, tuple[int, str]],
) -> str | None:
    if not held and not links:
        return None
    rules: dict[str, int] = {}

    def edges(requests: list[NewRequest]) -> list[tuple[Any, ...]]:
        encoded: list[tuple[Any, ...]] = []
        for request in requests:
            target, url = targets[request.key]
            edge = (target, request.step, rules.setdefault(request.rule, len(rules)))
            spelling = None if url == request.url else request.url
            if request.slot:
                encoded.append((*edge, spelling, *request.slot))
            else:
                encoded.append((*edge, spelling) if spelling else edge)
        return encoded

    rows = [(position, dataset, edges(requests)) for position, dataset, requests in held]
    return to_json([rows, edges(links), list(rules)])


def decode_outlinks(text: str | None) -> Outlinks:
    if text is None:
        return Outlinks()
    rows, links, rules = json.loads(text)

    def edges(encoded: list[list[Any]]) -> list[Edge]:
        return [
            Edge(edge[0], edge[1], rules[edge[2]])
            if len(edge) == 3
            else Edge(edge[0], edge[1], rules[edge[2]], edge[3], tuple(edge[4:]))
            for edge in encoded
        ]

    held = {position: (dataset, edges(row)) for position, dataset, row in rows}
    return Outlinks(held=held, links=edges(links))
