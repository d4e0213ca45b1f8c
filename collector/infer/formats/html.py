"""Proposals for an HTML page: a list in its markup, a list in its data, or the page as one record."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice

from turbohtml import Element

from collector.extract.formats.html import NON_TEXT_TAGS, text_of
from collector.infer.checks.other_lists import other_groups, rows_of_other_lists
from collector.infer.checks.rows import other_list_doubt, row_doubts, selected_rows
from collector.infer.corrections.given import Corrections
from collector.infer.corrections.rows import corrected, with_alternatives
from collector.infer.examples import Example, as_text
from collector.infer.fields.builder import RowSample, field_for
from collector.infer.fields.labels import label_of
from collector.infer.fields.names import field_name, words_of
from collector.infer.formats.embedded import Source, find_sources
from collector.infer.formats.json_paths import leaves
from collector.infer.formats.json_rows import JsonLayout, field_steps, hits_of, json_layouts, main_json_layout
from collector.infer.pagination.api import counters, metadata_beside
from collector.infer.pagination.load_more import load_more_counters, more_buttons
from collector.infer.pagination.next_links import next_link
from collector.infer.pagination.page_numbers import has_pager, pager_counters
from collector.infer.parsed_page import ParsedPage
from collector.infer.proposal import Paging, Proposal, Steps
from collector.infer.rows.layout import Layout
from collector.infer.rows.layout_search import list_layouts
from collector.infer.rows.lists import list_proposals
from collector.infer.rows.main_content import detail_examples, main_layouts
from collector.infer.source_page import SourcePage
from collector.infer.value_matches import (
    ATTRIBUTE_PENALTY,
    PART_PENALTY,
    ValueMatch,
    ValueMatches,
    find_matches,
)

MAX_LAYOUTS = 4
MIN_SHOWN_TEXT = 200  # characters
SCRIPTS = "script:not([type*=json])"
EMPTY_APP = ":is(#root, #app, #__next, #__nuxt, app-root, main):empty"
FETCHES = re.compile(r"\bfetch\(|XMLHttpRequest|\$\.(?:ajax|getJSON)\(|axios")


class WebPage:
    def __init__(self, page: SourcePage, corrections: Corrections) -> None:
        self.parsed = ParsedPage(page)
        self.corrections = corrections

    @cached_property
    def sources(self) -> list[Source]:
        return find_sources(self.parsed)

    def proposals(self, examples: Sequence[Example]) -> Iterator[Proposal]:
        matches = find_matches(self.parsed, examples)
        layouts = list_layouts(self.parsed, matches)[:MAX_LAYOUTS] if all(one.all for one in matches) else []
        likely = [layout for layout in layouts if self._beats_single_record(layout, matches)]
        for layout in likely:
            doubts = tuple(other_list_doubt(layout, likely))
            yield from (
                replace(one, doubts=one.doubts + doubts) for one in self._from_layout(layout, examples)
            )
        if self.corrections.names_elements:
            return
        base = self.parsed.base
        in_data = [
            (source, one) for source in self.sources for one in json_layouts(source.data, examples, base)
        ]
        if not any(one.all and one.all[0].element.closest("h1") for one in matches):
            yield from self._data_lists(in_data)
        if not self.corrections:
            yield from self._single_record(matches)
        for layout in layouts:
            if layout not in likely:
                yield from self._from_layout(layout, examples)
        yield from (source.proposal(one) for source, one in in_data)

    def main_proposals(self) -> Iterator[Proposal]:
        details = detail_examples(self.parsed)
        has_details = len(details) > 3
        layouts = main_layouts(self.parsed, has_details=has_details)
        for layout, examples in layouts:
            yield from map(_named_after_columns, self._from_layout(layout, examples))
        if self.corrections.names_elements:
            return
        if not has_details:
            in_data = [(source, one) for source in self.sources if (one := main_json_layout(source.data))]
            yield from self._data_lists(in_data)
        if len(details) > 1 or not self.is_scripted([]):
            yield from self._single_record(find_matches(self.parsed, details), every_field=False)

    def single_record(self, examples: Sequence[Example]) -> Proposal | None:
        """The page as one record, even where a list holds the values."""
        return next(self._single_record(find_matches(self.parsed, examples)), None)

    def texts(self) -> Iterator[str]:
        for element in self.parsed.document.select("body *"):
            if element.tag not in NON_TEXT_TAGS and len(element.text) < 2000:
                yield text_of(element)
            yield from filter(None, map(element.attr, ("title", "alt", "href", "src")))
        yield from (as_text(value) for source in self.sources for _, value in leaves(source.data))

    def has(self, example: Example) -> bool:
        in_data = (hits_of(example, source.data, self.parsed.base) for source in self.sources)
        return bool(find_matches(self.parsed, [example])[0].all) or any(in_data)

    def is_scripted(self, missing: Sequence[Example]) -> bool:
        """Whether scripts may fill the page in: they hold a missing value, or little is shown."""
        document = self.parsed.document
        scripts = document.select(SCRIPTS)
        if any(
            example.may_be_in(one.text) and example.span(one.text) for example in missing for one in scripts
        ):
            return True
        shown = sum(len(text_of(body)) for body in document.select("body"))
        is_shell = shown < MIN_SHOWN_TEXT or document.select_one(EMPTY_APP) is not None
        return bool(scripts) and (is_shell or any(FETCHES.search(script.text) for script in scripts))

    def _beats_single_record(self, layout: Layout, matches: Sequence[ValueMatches]) -> bool:
        """Whether to prefer a list to one record. A menu's copy of the values does not count."""
        best = [one.all[0] for one in matches]
        around = self.parsed.regions.around
        if around(layout.head) and not any(around(match.element) for match in best):
            return False
        return (
            len(matches) > 1
            or layout.penalty < best[0].penalty + ATTRIBUTE_PENALTY
            or bool(around(best[0].element))
        )

    def _from_layout(self, layout: Layout, examples: Sequence[Example]) -> Iterator[Proposal]:
        parsed = self.parsed
        first = next(list_proposals(parsed, layout, examples), None)
        if first is None:
            return
        others = self._other_lists(layout, first)
        layout = replace(layout, rows=[row for row in layout.rows if row not in others])
        if (fixed := corrected(parsed, layout, self.corrections)) is None:
            return
        layout, known = fixed.layout, fixed.included | fixed.excluded
        proposals = list_proposals(parsed, layout, examples)
        if not others and not self.corrections:
            proposals = chain([first], islice(proposals, 1, None))
        for proposal in proposals:
            rows = set(selected_rows(parsed, layout, proposal))
            if not self.corrections or (fixed.included <= rows and fixed.excluded.isdisjoint(rows)):
                proposal = replace(proposal, doubts=tuple(row_doubts(parsed, layout, proposal, known)))
                paged = self._paged(proposal, layout.rows, len(layout.rows))
                yield from with_alternatives(parsed, paged, fixed.models)

    def _other_lists(self, layout: Layout, proposal: Proposal) -> set[Element]:
        """The rows that the records show to be of another list. A table's header has settled that already."""
        rows = selected_rows(self.parsed, layout, proposal)
        groups = other_groups(layout.head, rows) if "css" in (proposal.each or {}) else []
        records = self.parsed.page.records(proposal) if groups else []
        if len(records) != len(rows):
            return set()
        return rows_of_other_lists(layout.head, groups, dict(zip(rows, records, strict=True)))

    def _data_lists(self, found: list[tuple[Source, JsonLayout]]) -> Iterator[Proposal]:
        for source, layout in sorted(found, key=lambda pair: (pair[1].inexact, -len(pair[1].rows))):
            if len(layout.rows) > 1 and "Breadcrumb" not in (layout.each or ""):
                proposal = self._paged(source.proposal(layout), [], len(layout.rows))
                reported = counters(self.parsed.url, len(layout.rows), metadata_beside(source.data, layout))
                yield replace(proposal, pagings=proposal.pagings or list(reported))

    def _paged(self, proposal: Proposal, rows: Sequence[Element], count: int) -> Proposal:
        link = next_link(self.parsed, rows, numbered_only=count == 1)
        linked = [Paging({"next": link})] if link else []
        if count == 1:
            return replace(proposal, pagings=linked)
        more = list(load_more_counters(self.parsed, rows, count))
        guesses = [*pager_counters(self.parsed), *counters(self.parsed.url, count, {})]
        offers_more = has_pager(self.parsed) or any(
            one.tag == "button" for one in more_buttons(self.parsed, rows)
        )
        return replace(proposal, pagings=[*linked, *more, *guesses], has_pager=offers_more)

    def _single_record(self, matches: Sequence[ValueMatches], every_field: bool = True) -> Iterator[Proposal]:
        fields = {one.example.name: steps for one in matches if (steps := self._page_field(one))}
        if fields and (len(fields) == len(matches) or not every_field):
            yield self._paged(Proposal("html", None, fields), [], 1)

    def _page_field(self, matches: ValueMatches) -> list[Steps] | None:
        """Read from the markup if the value is an element's whole text, else from embedded data."""
        example, root = matches.example, self.parsed.document.select("html")[0]
        sample = RowSample(self.parsed.page, None, root, [root])
        found = ((one, field_for(sample, example, one)) for one in _by_label_first(matches)[:5])
        match, in_markup = next((pair for pair in found if pair[1]), (None, None))
        if match and match.penalty < PART_PENALTY:
            return in_markup
        base = self.parsed.base
        hits = [(hit, source) for source in self.sources for hit in hits_of(example, source.data, base)[:1]]
        for hit, source in sorted(hits, key=lambda pair: pair[0].fit):
            in_data = field_steps(example, source.data, hit.path, [source.data], base)
            if in_data and not in_data.keys() & {"regex", "css"}:
                return [source.whole_field(in_data)]
        return in_markup


def _by_label_first(matches: ValueMatches) -> list[ValueMatch]:
    """Where a value is in several places, the one whose label the field is named after comes first."""

    def is_named(match: ValueMatch) -> bool:
        label = label_of(match.element, matches.example)
        return label is not None and words_of(label.text)[:4] == words_of(matches.example.name)

    return sorted(matches.all[:30], key=lambda match: not is_named(match))


def _named_after_columns(proposal: Proposal) -> Proposal:
    fields: dict[str, list[Steps]] = {}
    for name, alternatives in proposal.fields.items():
        first = alternatives[0]
        hint = name if first.get("type") == "url" else first.get("column", name)
        fields[field_name(hint, fields)] = alternatives
    return replace(proposal, fields=fields)
