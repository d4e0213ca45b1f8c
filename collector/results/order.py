"""Output order, worked out from the stored link graph, so that it does not depend on timing.

A depth-first walk from the seeds follows an edge only if it gives its target's lowest rank, and only once.
"""

import json
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import NamedTuple

from collector.results.stats import Stats
from collector.store.codec import decode_lines, decode_visit, to_unicode_json
from collector.store.encoder import OWN, LinkKind, rank_after
from collector.store.outlinks import Edge, Outlinks, decode_outlinks
from collector.store.schema import DONE, SKIPPED
from collector.store.views import RunView, StoredPage, StoredResult

PREFETCH = 200


class Arrival(NamedTuple):
    page: StoredPage
    edge: Edge
    found_on: str | None


Descent = Generator[Arrival, None, Arrival | None]  # yields a page's children, and returns its next page
Sink = Callable[[str, list[str]], None]  # takes a dataset's name and records as JSON lines


def sourced(lines: Sequence[str], url: str | None) -> list[str]:
    ending = f'"source_url": {to_unicode_json(url)}}}'
    return [f"{line[:-1]}, {ending}" if len(line) > 2 else "{" + ending for line in lines]


class OrderedWalk:
    def __init__(self, view: RunView, stats: Stats, sink: Sink, unmerged_sink: Sink | None = None) -> None:
        """`unmerged_sink` takes the held rows that are written as they are, in place of `sink`."""
        self.view, self.stats, self.sink = view, stats, sink
        self.unmerged_sink = unmerged_sink or sink
        self.root = view.run.root
        self.ranks, self.skipped = view.ranks()
        self.seen = bytearray(len(self.ranks))
        self.repeated = view.repeated_pages()
        self.winners: dict[bytes, tuple[int, int]] = {}
        self.own_records = self.processor_records = self.unsettled_pages = 0

    def run(self) -> None:
        stack = [self.seeds()]
        while stack:
            try:
                stack.append(self.visit(next(stack[-1])))
            except StopIteration as stop:
                # The next page takes this one's place, so a long chain needs no stack.
                stack.pop()
                if stop.value:
                    stack.append(self.visit(stop.value))

    def seeds(self) -> Descent:
        for result in self.view.seed_results():
            self.stats.note(result.notes, None)
            text, records = self.view.contents(result)
            outline = decode_outlinks(text)
            yield from self.rows(result.dataset, decode_lines(records), outline, 0, None)
            yield from self.arrivals(outline.links, 0, None)
        return None

    def visit(self, arrival: Arrival) -> Descent:
        page, edge, _ = arrival
        rank, asked = self.ranks[edge.target], edge.spelling or page.url
        self.unsettled_pages += page.state not in (DONE, SKIPPED) or bool(page.tasks)
        onward: list[tuple[int, str, list[Edge]]] = []
        repeats = False
        for result in page.results:
            url = asked if result.url == page.url else result.url
            text, records = self.view.contents(result)
            outline = decode_outlinks(text)
            if outline.links:
                onward.append((result.source, url, outline.links))
            if result.page in self.repeated and not self.wins(result, rank):
                repeats |= result.source == OWN
                continue
            self.stats.note(result.notes, url)
            lines = self.completed(decode_lines(records), page, result)
            if outline.held:
                yield from self.rows(result.dataset, lines, outline, rank, url)
            else:
                self.write(result.dataset, lines, url, result.source)
        self.stats.page(page, asked, arrival.found_on, repeats, paginated=edge.step == LinkKind.NEXT)
        if not onward:
            return None
        return (yield from self.follow(sorted(onward, key=lambda item: item[0]), rank))

    def follow(self, onward: list[tuple[int, str, list[Edge]]], rank: int) -> Descent:
        for _, url, edges in onward:
            yield from self.arrivals([edge for edge in edges if edge.step != LinkKind.NEXT], rank, url)
        _, url, edges = onward[0]
        if edges[-1].step != LinkKind.NEXT:
            return None
        following = next(self.arrivals(edges[-1:], rank, url), None)
        if following is None:
            self.stats.pagination_ended["repeated_request"] += 1
        return following

    def wins(self, result: StoredResult, rank: int) -> bool:
        """Of several readings of one page, the first at the lowest rank counts."""
        reading = (result.request, result.hop)
        return rank == self.repeated[result.page] and self.winners.setdefault(result.page, reading) == reading

    def completed(self, lines: list[str], page: StoredPage, result: StoredResult) -> list[str]:
        """After a replay, records from before it lack the fields that the spider has gained."""
        if not self.view.run.replays or result.source != OWN:
            return lines
        page_type = decode_visit(page.url, page.role, page.visit).page_type
        fields = self.view.run.layout["fields"].get(page_type, ())
        if not lines or json.loads(lines[0]).keys() >= set(fields):
            return lines
        records = map(json.loads, lines)
        return [to_unicode_json(record | {name: record.get(name) for name in fields}) for record in records]

    def write(self, dataset: str, lines: list[str], url: str | None, source: int) -> None:
        if source == OWN:
            self.own_records += len(lines)
        else:
            self.processor_records += len(lines)
        if lines:
            self.sink(dataset, sourced(lines, url))

    def rows(
        self, dataset: str, lines: list[str], outline: Outlinks, rank: int, url: str | None
    ) -> Iterator[Arrival]:
        pages: dict[int, StoredPage] = {}
        for position, line in enumerate(lines):
            if position % PREFETCH == 0:
                batch = [
                    outline.held[at][1] for at in range(position, position + PREFETCH) if at in outline.held
                ]
                pages = self.view.pages([self.root + edge.target for edges in batch for edge in edges[:1]])
            if position in outline.held:
                yield from self.held_row(line, *outline.held[position], rank, url, pages)
            else:
                self.write(dataset, [line], url, OWN)

    def held_row(
        self,
        line: str,
        dataset: str,
        edges: list[Edge],
        rank: int,
        url: str | None,
        pages: dict[int, StoredPage],
    ) -> Iterator[Arrival]:
        made, unsettled, held = self.made(), self.unsettled_pages, self.stats.held_records
        yield from self.arrivals(edges, rank, url, pages)
        if self.unsettled_pages > unsettled:
            # A row further down that waits is this row too.
            self.stats.held_records += self.stats.held_records == held
        elif self.made() == made:
            self.own_records += 1
            self.unmerged_sink(dataset, sourced([line], url or self.seed_url(edges, pages)))

    def made(self) -> int:
        return self.own_records + (0 if self.view.run.layout["makes_records"] else self.processor_records)

    def seed_url(self, edges: list[Edge], pages: dict[int, StoredPage]) -> str | None:
        if not edges:
            return None
        page = pages[self.root + edges[0].target]
        return page.results[-1].url if page.results else page.url

    def arrivals(
        self, edges: list[Edge], rank: int, url: str | None, loaded: dict[int, StoredPage] | None = None
    ) -> Iterator[Arrival]:
        ranks, seen, loaded = self.ranks, self.seen, loaded or {}
        self.stats.links(edges, self.skipped)
        tight = [e for e in edges if not seen[e.target] and ranks[e.target] == rank_after(rank, e.step)]
        for start in range(0, len(tight), PREFETCH):
            batch = tight[start : start + PREFETCH]
            pages = self.view.pages([id for edge in batch if (id := self.root + edge.target) not in loaded])
            for edge in batch:
                if not seen[edge.target]:
                    seen[edge.target] = True
                    id = self.root + edge.target
                    yield Arrival(loaded.get(id) or pages.pop(id), edge, url)
