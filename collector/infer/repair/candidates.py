"""Selectors that may give a field's known values in the rows of a page. They are judged elsewhere."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from turbohtml import Document, Element

from collector.extract.errors import ExtractionError
from collector.extract.formats.columns import NamedCells
from collector.extract.formats.html import NON_TEXT_TAGS, text_of
from collector.extract.selectors.tables import TableRow
from collector.infer.errors import InferenceError
from collector.infer.examples import Example, Fit, as_text, fold
from collector.infer.fields.builder import RowSample, field_for
from collector.infer.fields.labels import label_of
from collector.infer.fields.prices import is_struck
from collector.infer.fields.selectors import FieldSearch
from collector.infer.formats.json_paths import expression, leaves
from collector.infer.proposal import Proposal, Steps
from collector.infer.repair.fixes import FINDING, FIT_THE_SPELLING, Replacement, only
from collector.infer.repair.known import KnownRecords, value_key
from collector.infer.repair.sample import SamplePage
from collector.infer.simple_selectors import selectors_of
from collector.infer.value_matches import IGNORED_ATTRIBUTES, ValueMatch
from collector.model import Record
from collector.spider.definition import Selector, Selectors

EXAMPLE_ROWS = 3  # of a page, for each search
SEARCHED_ROWS = 200
TARGETS = 4  # elements of one row that hold the value
SELECTORS = 6  # for one element
SEARCHED_RECORDS = 2000


def examples_of(record: Record, names: Sequence[str]) -> list[Example]:
    """A record's values as a user would give them. A list gives its first item."""
    firsts = {name: _first(record.get(name)) for name in names}
    texts = {name: as_text(value) for name, value in firsts.items() if not isinstance(value, dict)}
    return [Example(name, text) for name, text in texts.items() if fold(text)]


def list_proposals(sample: SamplePage, known: KnownRecords, names: Sequence[str]) -> Iterator[Proposal]:
    """What `new` proposes for a few of the known records that the page still shows."""
    proposer = sample.proposer
    for record in _shown_records(sample, known, names) if proposer else ():
        assert proposer is not None
        examples = [one.in_locale(sample.source.locale) for one in examples_of(record, names)]
        examples = [one for one in examples if proposer.has(one)]
        texts = [one for one in examples if not one.numbers]
        # A value that has changed may be in the page all the same, in another row.
        for some in filter(None, (examples, texts, texts[:1])):
            with suppress(InferenceError, ExtractionError):
                if found := [one for one in islice(proposer.proposals(some), 2) if one.each]:
                    yield from found
                    break


def from_steps(alternatives: list[Steps]) -> Iterator[Replacement]:
    """An inferred field with the old cleaning, and then with its own."""
    yield Replacement([only(steps, FINDING) for steps in alternatives])
    own = [only(steps, FINDING + FIT_THE_SPELLING) for steps in alternatives]
    yield Replacement(own, keeps_cutting=False)


def field_candidates(
    sample: SamplePage, each: Steps | None, rows: list[Any], known: KnownRecords, name: str, old: Selectors
) -> Iterator[Replacement]:
    """`each` is None where the page is one row."""
    for row in rows[:EXAMPLE_ROWS]:
        if isinstance(row, NamedCells):
            yield from (one for column in row for one in from_steps([{"column": column}]))
        elif isinstance(row, dict | list):
            paths = (path[:-1] if isinstance(path[-1], int) else path for path, _ in leaves(row))
            for path in islice(paths, SEARCHED_ROWS):
                yield from from_steps([{"jmespath": expression(path)}])
    if sample.web is None:
        return
    records = sample.known.records if each is None and sample.known else known.records
    elements = [_element_of(row) for row in rows[:SEARCHED_ROWS]]
    search = _RowSearch(sample, each, [one for one in elements if one], name, old, records)
    yield from search.candidates()
    for element in filter(None, elements[:1]) if old[0].pairs is not None else ():
        holders = (holder for one in element.select("dl, table, ul") for holder in (one, one.parent))
        marks = (mark for one in holders if isinstance(one, Element) for mark in selectors_of(one, most=2))
        yield from (Replacement([{"pairs": css}]) for _, css in sorted(set(marks)))
    for record in _shown_records(sample, known, [name]) if each is None else ():
        examples = [one.in_locale(sample.source.locale) for one in examples_of(record, [name])]
        if examples and (proposal := sample.web.single_record(examples)):
            yield from from_steps(proposal.fields[name])


class _RowSearch:
    """Looks for elements that the field's own cleaning turns into known values, which a `map` may hide."""

    def __init__(
        self,
        sample: SamplePage,
        each: Steps | None,
        rows: list[Element],
        name: str,
        old: Selectors,
        records: Sequence[Record],
    ) -> None:
        self._sample, self._each, self._rows, self._name, self._old = sample, each, rows, name, old
        self._is_many = old[0].all or old[0].join is not None
        firsts = (_first(record.get(name), old[0]) for record in records)
        self._wanted = {value_key(value) for value in firsts if value not in (None, "", old[0].default)}
        self._cleaning = replace(
            Replacement([{}]).selectors(old)[0], all=False, join=None, default=None, required=False
        )

    def candidates(self) -> Iterator[Replacement]:
        """From one row of each kind of markup, since a row on sale, say, has its value elsewhere."""
        seen: set[tuple[object, ...]] = set()
        for row in self._rows:
            for element, attribute in islice(self._targets(row), TARGETS):
                holder = element.parent if isinstance(element.parent, Element) else element
                kind = (element.tag, element.attr("class"), holder.tag, holder.attr("class"), attribute)
                if kind not in seen and len(seen) < EXAMPLE_ROWS * TARGETS:
                    seen.add(kind)
                    is_old = is_struck(element, row)
                    yield from (replace(one, is_struck=is_old) for one in self._at(row, element, attribute))

    def _targets(self, row: Element) -> Iterator[tuple[Element, str | None]]:
        """Texts before attributes, and inner elements before those around them."""
        elements = [one for one in (*row.select("*"), row) if one.tag not in NON_TEXT_TAGS]
        regions = self._sample.web.parsed.regions if self._sample.web and self._each is None else None
        hits = self._read(elements, self._cleaning)
        found = [one for one, is_hit in zip(elements, hits, strict=True) if is_hit]
        outer = {ancestor for one in found for ancestor in one.ancestors}
        found.sort(key=lambda one: (one in outer, bool(regions and regions.around(one)), one.tag == "title"))
        if self._old[0].attr is None:
            yield from ((one, None) for one in found)
        names = dict.fromkeys(
            name for one in elements for name in one.attrs if name not in IGNORED_ATTRIBUTES
        )
        for name in sorted(names, key=lambda name: name != self._old[0].attr):
            holders = [one for one in elements if one.attr(name)]
            hits = self._read(holders, replace(self._cleaning, attr=name))
            yield from ((one, name) for one, is_hit in zip(holders, hits, strict=True) if is_hit)
        if self._old[0].attr is not None:
            yield from ((one, None) for one in found)

    def _read(self, elements: list[Element], cleaning: Selector) -> list[bool]:
        values = self._sample.column(elements, (cleaning,))
        return [value is not None and value_key(_first(value)) in self._wanted for value in values]

    def _at(self, row: Element, element: Element, attribute: str | None) -> Iterator[Replacement]:
        text = (element.attr(attribute) or "") if attribute else text_of(element)
        read = {"attr": attribute} if attribute else {}
        example, rows = Example(self._name, text, typed=False), self._rows[:40]
        if example.folded and not self._is_many:
            match = ValueMatch(element, Fit.WHOLE, attribute)
            inferred = field_for(RowSample(self._sample.source, self._each, row, rows), example, match)
            if inferred:
                yield Replacement([only(steps, FINDING) for steps in inferred])
        for css in islice(FieldSearch(row, element, rows, example).selectors(), SELECTORS):
            yield Replacement([{"css": css, **read}])
        if not attribute and (label := label_of(element)):
            yield Replacement([{"label": label.text}])


def _shown_records(sample: SamplePage, known: KnownRecords, names: Sequence[str]) -> list[Record]:
    """A few records of which the page has the most values, the page's own first."""
    text = fold(text_of(sample.root) if sample.web else "") + fold(sample.source.text)
    own = sample.known.records if sample.known else []

    def weight(record: Record) -> float:
        values = ((name, record.get(name)) for name in names)
        shown = ((name, one) for name, one in values if _last_part(one) in text)
        return sum((1 + isinstance(one, str)) / len(known.holders(name, one) or text) for name, one in shown)

    if len(own) == 1 and not sample.page.type.each:
        return own
    records = {id(record): record for record in (*own, *known.records[:SEARCHED_RECORDS])}
    weights = {key: weight(record) for key, record in records.items()}
    best = max(weights.values(), default=0)
    likely = [records[key] for key, weight in weights.items() if weight >= best * 0.75 and best]
    return likely[:: len(likely) // EXAMPLE_ROWS + 1]


def _last_part(value: Any) -> str:
    """What a page is sure to spell as the record does: it may give a URL without its host."""
    text = as_text(_first(value)).removesuffix(".0")
    return fold(text.rstrip("/").rpartition("/")[2] if text.startswith("http") else text)


def _first(value: Any, selector: Selector | None = None) -> Any:
    if selector and selector.join and isinstance(value, str):
        return value.split(selector.join)[0]
    return next(iter(value), None) if isinstance(value, list) else value


def _element_of(row: Any) -> Element | None:
    if isinstance(row, Document):
        return row.select_one("html")
    return row.element if isinstance(row, TableRow) else row if isinstance(row, Element) else None
