"""Output order. It is worked out from the stored link graph, never from the order of commits.

A depth-first walk from the seeds follows an edge only if it gives its target's lowest rank, and only once.
Ranks do not depend on timing, so a run that was killed, or shared by workers, writes the same files.
"""

import json
from collections.abc import Callable, Generator, Iterator, Sequence
from io import BytesIO
from itertools import groupby
from typing import NamedTuple

from collector.results.missing_files import MissingFile, skip_warning, without_missing
from collector.results.stats import Stats
from collector.store.codec import decode_lines, decode_visit, encode_lines, to_unicode_json
from collector.store.results.encoder import OWN, LinkKind, rank_after
from collector.store.results.outlinks import Edge, Outlinks, decode_outlinks
from collector.store.results.views import PlainPage, RunView, StoredPage, StoredResult
from collector.store.schema import DONE, SKIPPED

PREFETCH = 200


class Step(NamedTuple):
    page: StoredPage
    edge: Edge
    found_on: str | None


Pages = dict[int, StoredPage | PlainPage]
Traversal = Generator[Step, None, Step | None]  # yields a page's children, and returns its next page
Sink = Callable[[str, bytes], None]  # takes a dataset's name and a block of JSON lines


def with_source_url(block: bytes, url: str | None) -> bytes:
    ending = f', "source_url": {to_unicode_json(url)}}}'.encode("utf-8", "backslashreplace")
    if b"\n" not in block and block != b"{}":
        return block[:-1] + ending
    # BytesIO finds line ends several times as fast as `split` and `replace` do.
    lines = BytesIO(block + b"\n")
    return b"\n".join([line[:-2] + ending if len(line) > 3 else b"{" + ending[2:] for line in lines])


class OrderedWalk:
    """Passes records on as the store holds them: lines of JSON in UTF-8, with no line end after the last."""

    def __init__(self, view: RunView, stats: Stats, sink: Sink, unmerged_sink: Sink | None = None) -> None:
        """`unmerged_sink` takes the held rows that are written as they are, in place of `sink`."""
        self.view, self.stats, self.sink = view, stats, sink
        self.unmerged_sink = unmerged_sink or sink
        self.root = view.run.root
        self.passwords = stats.passwords
        self.ranks, self.skipped = view.ranks()
        self.seen = bytearray(len(self.ranks))
        self.repeated = view.repeated_pages()
        self.first_copies: dict[bytes, tuple[int, int]] = {}
        self.own_records = self.processor_records = self.unfinished_pages = 0
        self._missing: list[MissingFile] = []  # of the held rows whose links are being walked

    def run(self) -> None:
        stack = [self._seeds()]
        while stack:
            try:
                stack.append(self._visit(next(stack[-1])))
            except StopIteration as stop:
                # The next page takes this one's place, so a long chain needs no stack.
                stack.pop()
                if stop.value:
                    stack.append(self._visit(stop.value))

    def _seeds(self) -> Traversal:
        for result in self.view.seed_results():
            self.stats.add_notes(result.notes, None)
            text, records = self.view.contents(result)
            outlinks = decode_outlinks(text)
            yield from self._rows(result.dataset, records, outlinks, 0, None)
            yield from self._steps(outlinks.links, 0, None)
        return None

    def _visit(self, step: Step) -> Traversal:
        page, edge, _ = step
        rank, asked = self.ranks[edge.target], self.passwords.requested(edge.spelling or page.url)
        if (page.state not in (DONE, SKIPPED) or page.tasks) and not edge.slot:
            self.unfinished_pages += 1
        links: list[tuple[int, str, list[Edge]]] = []
        repeats = False
        for result in page.results:
            url = asked if result.url == page.url else self.passwords.requested(result.url)
            text, records = self.view.contents(result)
            outlinks = decode_outlinks(text)
            if outlinks.links:
                links.append((result.source, url, outlinks.links))
            if result.page in self.repeated and not self._is_first_copy(result, rank):
                repeats = repeats or result.source == OWN
                continue
            self.stats.add_notes(result.notes, url)
            records = self._with_new_fields(records, page, result)
            if outlinks.held:
                yield from self._rows(result.dataset, records, outlinks, rank, url)
            else:
                self._write(result.dataset, records, result.size, url, result.source)
                if result.id <= self.view.run.replay.older_results:
                    self.stats.older_records += result.size
        self.stats.add_page(page, asked, step.found_on, repeats, paginated=edge.step == LinkKind.NEXT)
        if edge.slot and page.state == SKIPPED:
            self.stats.warn(skip_warning(page.skip or ""), str(edge.slot[0]), asked, url=step.found_on)
        if edge.step != LinkKind.NEXT and not edge.slot:
            self.stats.redirects.add(page, edge.rule)
        if not links:
            return None
        return (yield from self._follow(page, sorted(links, key=lambda item: item[0]), rank))

    def _visit_plain(self, steps: list[tuple[PlainPage, Edge]]) -> None:
        """Pages that come one after the other. Their records are passed on together."""
        if steps:
            self.stats.add_plain_pages(steps)
        for dataset, group in groupby(steps, lambda step: step[0].dataset):
            blocks = []
            for page, edge in group:
                url = self.passwords.requested(edge.spelling or page.url)
                self.stats.add_notes(page.notes, url)
                if page.size:
                    self.own_records += page.size
                    blocks.append(self._shown(page.records, url, self._missing))
            if blocks:
                self.sink(dataset, b"\n".join(blocks))

    def _follow(self, page: StoredPage, links: list[tuple[int, str, list[Edge]]], rank: int) -> Traversal:
        for _, url, edges in links:
            yield from self._steps([edge for edge in edges if edge.step != LinkKind.NEXT], rank, url)
        _, url, edges = links[0]
        if edges[-1].step != LinkKind.NEXT:
            return None
        if not self._shortest(edges[-1:], rank):
            self.stats.add_repeated_request(page, url)
            return None
        self.seen[edges[-1].target] = True
        [following] = self.view.pages([self.root + edges[-1].target]).values()
        return Step(following, edges[-1], url)

    def _is_first_copy(self, result: StoredResult, rank: int) -> bool:
        """Where several requests redirect to one page, the first at the lowest rank counts."""
        copy = (result.request, result.hop)
        return rank == self.repeated[result.page] and self.first_copies.setdefault(result.page, copy) == copy

    def _with_new_fields(self, block: bytes, page: StoredPage, result: StoredResult) -> bytes:
        """After a replay, records from before it lack the fields that the spider has gained."""
        if not self.view.run.replay.count or result.source != OWN:
            return block
        page_type = decode_visit(page.url, page.role, page.visit).page_type
        fields = self.view.run.layout.fields.get(page_type, ())
        if not block or json.loads(block.partition(b"\n")[0]).keys() >= set(fields):
            return block
        records = map(json.loads, decode_lines(block))
        return encode_lines([record | {name: record.get(name) for name in fields} for record in records])

    def _write(self, dataset: str, block: bytes, size: int, url: str | None, source: int) -> None:
        if source == OWN:
            self.own_records += size
        else:
            self.processor_records += size
        if block:
            self.sink(dataset, self._shown(block, url, self._missing if source == OWN else ()))

    def _shown(self, block: bytes, url: str | None, missing: Sequence[MissingFile]) -> bytes:
        block = with_source_url(without_missing(block, missing) if missing else block, url)
        return self.passwords.text(block.decode()).encode() if b"@" in block else block

    def _rows(
        self, dataset: str, block: bytes, outlinks: Outlinks, rank: int, url: str | None
    ) -> Iterator[Step]:
        pages: Pages = {}
        for position, line in enumerate(block.splitlines()):
            if position % PREFETCH == 0:
                batch = filter(None, map(outlinks.held.get, range(position, position + PREFETCH)))
                pages = self._load([self.root + edges[0].target for _, edges in batch if edges])
            if position in outlinks.held:
                yield from self._held_row(line, *outlinks.held[position], rank, url, pages)
            else:
                self._write(dataset, line, 1, url, OWN)

    def _held_row(
        self,
        line: bytes,
        dataset: str,
        edges: list[Edge],
        rank: int,
        url: str | None,
        pages: Pages,
    ) -> Iterator[Step]:
        records, unfinished, held = self._record_count(), self.unfinished_pages, self.stats.held_records
        outer = self._missing
        if files := [edge for edge in edges if edge.slot]:
            self._missing = outer + self._missing_among(files, pages)
        yield from self._steps(edges, rank, url, pages)
        missing, self._missing = self._missing, outer
        if self.unfinished_pages > unfinished:
            # A held row further down was merged from this one, and has been counted.
            self.stats.held_records = max(self.stats.held_records, held + 1)
        elif self._record_count() == records:
            self.own_records += 1
            self.unmerged_sink(dataset, self._shown(line, url or self._seed_url(edges, pages), missing))

    def _missing_among(self, files: list[Edge], loaded: Pages) -> list[MissingFile]:
        ids = [self.root + edge.target for edge in files]
        loaded.update(self.view.pages([id for id in ids if id not in loaded]))
        return [
            MissingFile(edge.slot, decode_visit(page.url, page.role, page.visit).download)
            for edge, page in zip(files, map(loaded.__getitem__, ids), strict=True)
            if isinstance(page, StoredPage) and page.state != DONE
        ]

    def _record_count(self) -> int:
        return self.own_records + (0 if self.view.run.layout.makes_records else self.processor_records)

    def _seed_url(self, edges: list[Edge], pages: Pages) -> str | None:
        if not edges:
            return None
        page = pages[self.root + edges[0].target]
        return page.results[-1].url if isinstance(page, StoredPage) and page.results else page.url

    def _shortest(self, edges: list[Edge], rank: int) -> list[Edge]:
        """Count the edges, and give those to follow."""
        ranks, seen = self.ranks, self.seen
        self.stats.add_links(edges, self.skipped)
        return [e for e in edges if not seen[e.target] and ranks[e.target] == rank_after(rank, e.step)]

    def _load(self, ids: list[int]) -> Pages:
        pages: Pages = {
            page.id: page for page in self.view.plain_pages(ids) if page.page not in self.repeated
        }
        if len(pages) < len(ids):
            pages.update(self.view.pages([id for id in ids if id not in pages]))
        return pages

    def _steps(
        self, edges: list[Edge], rank: int, url: str | None, loaded: Pages | None = None
    ) -> Iterator[Step]:
        """Plain pages are visited here, and the rest are yielded."""
        seen, root, loaded = self.seen, self.root, loaded or {}
        shortest = self._shortest(edges, rank)
        for start in range(0, len(shortest), PREFETCH):
            batch = shortest[start : start + PREFETCH]
            ids = [id for edge in batch if (id := root + edge.target) not in loaded]
            pages = self._load(ids) if ids else {}
            plain: list[tuple[PlainPage, Edge]] = []
            for edge in batch:
                if not seen[edge.target]:
                    seen[edge.target] = True
                    page = pages.pop(root + edge.target, None) or loaded[root + edge.target]
                    if isinstance(page, PlainPage):
                        plain.append((page, edge))
                    else:
                        self._visit_plain(plain)
                        plain.clear()
                        yield Step(page, edge, url)
            self._visit_plain(plain)
