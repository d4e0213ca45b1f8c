"""Proposals for an HTML page: a list in its markup, a list in its data, or the page as one record."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from turbohtml import Element

from collector.author.infer.api_paging import counters
from collector.author.infer.data import Reading, field_steps, hits_of, main_reading, readings
from collector.author.infer.embedded import Source, find_sources
from collector.author.infer.examples import Example, as_text
from collector.author.infer.fields import Sample, field_for
from collector.author.infer.layouts import Layout, list_layouts
from collector.author.infer.lists import list_proposals
from collector.author.infer.main_content import detail_examples, main_layouts
from collector.author.infer.next_links import next_link
from collector.author.infer.page import Page
from collector.author.infer.paths import leaves
from collector.author.infer.proposal import Paging, Proposal, Steps
from collector.author.infer.scene import Scene
from collector.author.infer.sightings import Sightings, find_sightings
from collector.extract.html import UNSEEN, text_of

MOST_LAYOUTS = 4


class WebPage:
    def __init__(self, page: Page) -> None:
        self.scene = Scene(page)
        self._sources: list[Source] | None = None

    @property
    def sources(self) -> list[Source]:
        if self._sources is None:
            self._sources = find_sources(self.scene)
        return self._sources

    def proposals(self, examples: Sequence[Example]) -> Iterator[Proposal]:
        seen = find_sightings(self.scene, examples)
        layouts = list_layouts(self.scene, seen)[:MOST_LAYOUTS] if all(one.all for one in seen) else []
        likely = [layout for layout in layouts if self._beats_single_record(layout, seen)]
        for layout in likely:
            yield from self._from_layout(layout, examples)
        in_data = [
            (source, one)
            for source in self.sources
            for one in readings(source.data, examples, self.scene.base)
        ]
        shown = all(
            one.all and one.all[0].doubt < 1 and not self.scene.regions.around(one.all[0].element)
            for one in seen
        )
        lists = [pair for pair in in_data if len(pair[1].rows) > 1 and not (shown and _is_trail(pair[1]))]
        for source, reading in sorted(lists, key=lambda pair: (pair[1].inexact, -len(pair[1].rows))):
            yield self._paged(source.proposal(reading), [], len(reading.rows))
        yield from self._single_record(seen)
        for layout in layouts:
            if layout not in likely:
                yield from self._from_layout(layout, examples)
        yield from (source.proposal(reading) for source, reading in in_data)

    def main_proposals(self) -> Iterator[Proposal]:
        details = detail_examples(self.scene)
        for layout, examples in main_layouts(self.scene, has_details=len(details) > 3):
            yield from self._from_layout(layout, examples)
        in_data = [(source, one) for source in self.sources if (one := main_reading(source.data))]
        for source, reading in sorted(in_data, key=lambda pair: -len(pair[1].rows)):
            if len(reading.rows) > 1 and not _is_trail(reading) and len(details) <= 3:
                yield self._paged(source.proposal(reading), [], len(reading.rows))
        if details:
            yield from self._single_record(find_sightings(self.scene, details), every_field=False)

    def texts(self) -> Iterator[str]:
        for element in self.scene.document.select("body *"):
            if element.tag not in UNSEEN and len(element.text) < 2000:
                yield text_of(element)
            yield from filter(None, map(element.attr, ("title", "alt", "href", "src")))
        yield from (as_text(value) for source in self.sources for _, value in leaves(source.data))

    def has(self, example: Example) -> bool:
        in_data = (hits_of(example, source.data, self.scene.base) for source in self.sources)
        return bool(find_sightings(self.scene, [example])[0].all) or any(in_data)

    def _beats_single_record(self, layout: Layout, seen: Sequence[Sightings]) -> bool:
        """Values that stand together in a row are that row, unless it is a menu's and they are in the content too."""
        best = [one.all[0] for one in seen]
        around = self.scene.regions.around
        if around(layout.head) and not any(around(sighting.element) for sighting in best):
            return False
        return len(seen) > 1 or layout.doubt < best[0].doubt + 0.4 or bool(around(best[0].element))

    def _from_layout(self, layout: Layout, examples: Sequence[Example]) -> Iterator[Proposal]:
        for proposal in list_proposals(self.scene, layout, examples):
            yield self._paged(proposal, layout.rows, len(layout.rows))

    def _paged(self, proposal: Proposal, rows: Sequence[Element], count: int) -> Proposal:
        link = next_link(self.scene, rows, numbered_only=count == 1)
        guesses = list(counters(self.scene.url, count, {})) if count > 1 else []
        return replace(proposal, pagings=[Paging({"next": link})] if link else guesses)

    def _single_record(self, seen: Sequence[Sightings], every_field: bool = True) -> Iterator[Proposal]:
        fields = {one.example.name: steps for one in seen if (steps := self._page_field(one))}
        if len(fields) == len(seen) or (fields and not every_field):
            yield self._paged(Proposal("html", None, fields), [], 1)

    def _page_field(self, seen: Sightings) -> list[Steps] | None:
        """From the markup where the value stands by itself there, else from the page's data."""
        example, root = seen.example, self.scene.document.select("html")[0]
        sample = Sample(self.scene.page, None, root, [root])
        best = next(
            ((one, steps) for one in seen.all[:5] if (steps := field_for(sample, example, one))), None
        )
        if best and best[0].doubt < 1:
            return best[1]
        hits = [
            (hit, n)
            for n, source in enumerate(self.sources)
            for hit in hits_of(example, source.data, self.scene.base)[:1]
        ]
        for hit, n in sorted(hits, key=lambda pair: pair[0].fit):
            source = self.sources[n]
            steps = field_steps(example, source.data, hit.path, [source.data], self.scene.base)
            if steps and "regex" not in steps:
                return [source.whole_field(steps)]
        return best[1] if best else None


def _is_trail(reading: Reading) -> bool:
    """Whether the rows are a page's breadcrumbs, or the several things that its metadata describes."""
    return "Breadcrumb" in (reading.each or "") or reading.row[:1] == ("microdata",)
