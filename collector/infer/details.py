"""A list's detail pages: which link of a row may lead to one, and the fields to read there."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from turbohtml import Element

from collector.extract.selectors.tables import TableRow
from collector.infer.checks.columns import is_empty
from collector.infer.corrections.given import Corrections
from collector.infer.errors import InferenceError
from collector.infer.examples import Example, as_text, fold
from collector.infer.fields.selectors import FieldSearch
from collector.infer.formats.html import WebPage
from collector.infer.formats.json_paths import expression, leaves
from collector.infer.pagination.api import LINK
from collector.infer.proposal import Proposal, Steps
from collector.infer.propose import propose
from collector.infer.rows.main_content import detail_examples
from collector.infer.source_page import SourcePage, records_of
from collector.model import Record
from collector.spider.scope import site_of
from collector.urls import resolve

SELECTORS = 12  # tried for one link
NAMED = re.compile(r"[^:]*(?:[.#=]|\w \w)[^:]*")
NOT_A_PAGE = re.compile(r"\.(?:jpe?g|png|gif|webp|svg|avif)(?:\?|$)", re.IGNORECASE)


@dataclass(frozen=True)
class RowLink:
    steps: Steps  # of the merge rule's `links`
    urls: list[str | None]  # for each record


def split_examples(
    page: SourcePage, examples: Sequence[Example], exclude: Sequence[str] = ()
) -> tuple[Proposal, list[Example]]:
    """The list that has the most of the examples, and those that it lacks. Raises InferenceError."""
    listed: list[Example] = []
    best = None
    for name in dict.fromkeys(example.name for example in examples):
        more = [*listed, *(example for example in examples if example.name == name)]
        try:
            proposal, extracted = propose(page, more, exclude=exclude)
        except InferenceError:
            continue
        if proposal.each is not None or len(extracted.rows) > 1:
            listed, best = more, proposal
    return best or propose(page, [], exclude=exclude)[0], [one for one in examples if one not in listed]


def row_links(page: SourcePage, proposal: Proposal, row: int) -> list[RowLink]:
    """The links of one record's row. One that differs from row to row and has the row's title comes first."""
    records = page.records(proposal)
    items = page.rows(proposal)
    found: dict[tuple[str | None, ...], tuple[RowLink, bool]] = {}
    values = {fold(as_text(value)) for value in records[row].values()}
    for text, selectors in _link_selectors(items[row], items):
        columns = ((steps, _urls(page, proposal, steps)) for steps in selectors)
        single = [RowLink(steps, urls) for steps, urls in columns if urls and urls[row]]
        if link := max(single, key=_merit, default=None):
            is_title = bool(text) and fold(text) in values
            if is_title or tuple(link.urls) not in found:
                found[tuple(link.urls)] = (link, is_title)
    ranked = sorted(found.values(), key=lambda pair: (-len(set(filter(None, pair[0].urls))), not pair[1]))
    return [link for link, _ in ranked]


def detail_proposal(
    page: SourcePage, examples: Sequence[Example], listed: Record, *, automatic: bool
) -> Proposal | None:
    """The page as one record. `automatic` adds its heading and labelled values, except those of `listed`."""
    examples = [example.in_locale(page.locale) for example in examples]
    try:
        if page.format != "html":
            proposal = propose(page, examples)[0]
            return proposal if len(page.records(proposal)) == 1 and proposal.fields else None
    except InferenceError:
        return None
    web = WebPage(page, Corrections())
    named = web.single_record(examples) if examples else Proposal("html", None, {})
    record = page.records(named)[0] if named and examples else {}
    if named is None or not all(one.is_met_by(record[one.name], page.url) for one in examples):
        return None
    fields, taken = dict(named.fields), {**listed, **record}
    for example in detail_examples(web.parsed) if automatic else ():
        is_new = not any(
            example.is_met_by(value, page.url) for value in taken.values() if not is_empty(value)
        )
        if is_new and (found := web.single_record([example])):
            name = f"detail_{example.name}" if example.name in taken else example.name
            fields[name] = found.fields[example.name]
    return replace(named, fields=fields, pagings=[]) if fields else None


def _merit(link: RowLink) -> tuple[int, bool]:
    """A bare `a` would double a row's record as soon as the row gets a second link."""
    return sum(map(bool, link.urls)), bool(NAMED.fullmatch(link.steps.get("css", "")))


def _link_selectors(row: Any, rows: Sequence[Any]) -> Iterator[tuple[str, Iterator[Steps]]]:
    """For each link in a row: its text, and the selectors that find it."""
    elements = [one.element if isinstance(one, TableRow) else one for one in (row, *rows[:40])]
    top = elements[0]
    if isinstance(top, Element):
        for link in [top] if top.attr("href") else top.select("a[href]"):
            search = FieldSearch(top, link, elements[1:], Example("link", link.attr("href") or ""))
            yield link.text, ({"css": css} for css in islice(search.selectors(), SELECTORS))
        for child in top.select(":scope > :is(link, guid, url, loc)"):
            yield "", iter([{"xpath": child.tag}])
    elif isinstance(top, dict):
        for path, value in leaves(top):
            if isinstance(value, str) and LINK.match(value):
                is_cell = type(top) is not dict
                yield "", iter([{"column": path[0]} if is_cell else {"jmespath": expression(path)}])


def _urls(page: SourcePage, proposal: Proposal, steps: Steps) -> list[str | None] | None:
    """Each record's link, or None if a row has several, which would make several records of it."""
    name = "link of the row"
    probe = replace(proposal, fields={**proposal.fields, name: [{**steps, "all": True, "type": "url"}]})
    urls: list[str | None] = []
    for record in records_of(page.extracted(page.spider(probe))):
        own = {url for link in record[name] or () if link and (url := resolve(link))} - {page.url}
        if len(own) > 1:
            return None
        url = next(iter(own), "")
        urls.append(url if url and site_of(url) == site_of(page.url) and not NOT_A_PAGE.search(url) else None)
    return urls
