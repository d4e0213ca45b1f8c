"""Mends the `links` of a follow rule, from the addresses that it gave before."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

from turbohtml import Element

from collector.extract.formats.trees import elements
from collector.extract.selectors.tables import TableRow
from collector.infer.examples import Example
from collector.infer.fields.selectors import FieldSearch
from collector.infer.formats.json_paths import expression, items_expression, leaves
from collector.infer.proposal import Steps
from collector.infer.repair.fixes import Replacement
from collector.infer.repair.sample import SamplePage
from collector.infer.simple_selectors import id_selectors, selectors_of
from collector.spider.definition import PageType, Rule
from collector.urls import canonical

EXAMPLE_LINKS = 3
GUESSED_LINKS = 8
SELECTORS = 8


class LinkMender:
    def __init__(
        self, page_type: PageType, rule: Rule, samples: Sequence[SamplePage], known: set[str]
    ) -> None:
        """`known`: every address that the rule gave."""
        self._rule = rule
        self._known = set(map(self._plain, known))
        self._shapes = set(map(_shape, known))
        in_rows = rule.merge or rule.carry or any(one.column for one in rule.links)
        self._rows = [(one, row) for one in samples for row in one.rows(page_type.each if in_rows else ())]
        self._is_in_rows = bool(in_rows and page_type.each)
        counts = [len(one.known.links.get(rule.name, ())) for one in samples if one.known]
        self.expected = sum(counts) * len(samples) // len(counts) if counts else 1

    def found(self, replacement: Replacement | None = None) -> list[str]:
        rule = self._rule
        rule = replace(rule, links=replacement.selectors(rule.links)) if replacement else rule
        urls = [url for sample, row in self._rows for url in sample.links(row, rule)]
        return urls if self._is_in_rows else list(dict.fromkeys(urls))

    def given_back(self, urls: list[str]) -> int:
        return sum(self._plain(url) in self._known for url in urls)

    def is_broken(self) -> bool:
        """Whether it finds under half as many links of the kind that it found before."""
        return sum(_shape(url) in self._shapes for url in self.found()) * 2 < self.expected

    def best(self) -> Replacement | None:
        """The selector that gives back the most known links, and the fewest of another kind."""

        def merit(replacement: Replacement | None) -> int:
            urls = self.found(replacement)
            return self.given_back(urls) - sum(_shape(url) not in self._shapes for url in urls)

        best = max(self._candidates(EXAMPLE_LINKS, known_only=True), key=merit, default=None)
        return best if best and merit(best) >= max(min(2, self.expected), merit(None) + 1) else None

    def guesses(self) -> Iterator[tuple[Replacement, list[str]]]:
        """For a site that changed its addresses: selectors of about as many links, with those links."""
        found: dict[tuple[str, ...], Replacement] = {}
        for candidate in self._candidates(GUESSED_LINKS, known_only=False):
            urls = self.found(candidate)
            if len(set(map(_shape, urls))) == 1 and len(set(urls)) * 2 >= self.expected:
                found.setdefault(tuple(urls), candidate)
        for links in sorted(found, key=lambda links: abs(len(set(links)) - self.expected)):
            yield found[links], list(links)

    def _plain(self, url: str) -> str:
        """Without the query, where the rule adds to that."""
        return canonical(url.partition("?")[0] if self._rule.request.query else url)

    def _candidates(self, most: int, *, known_only: bool) -> Iterator[Replacement]:
        kinds: dict[object, list[Steps]] = {}
        for sample, row in self._rows:
            for kind, url, steps in self._links_in(sample, row):
                is_wanted = self._plain(url) in self._known or not known_only
                if is_wanted and kind not in kinds and len(kinds) < most:
                    kinds[kind] = list(steps)
        distinct = {repr(steps): steps for found in kinds.values() for steps in found}
        return (Replacement([steps], keeps_cutting=False) for steps in distinct.values())

    def _links_in(self, sample: SamplePage, row: Any) -> Iterator[tuple[object, str, Iterator[Steps]]]:
        """Each link's kind of markup, its address and its selectors."""
        top = row.element if isinstance(row, TableRow) else row
        if isinstance(top, dict | list):
            for path, value in leaves(top):
                if isinstance(value, str) and "/" in value and (url := sample.page.absolute(value)):
                    found = expression(path) if self._is_in_rows else items_expression(top, path)
                    yield found, url, iter([{"jmespath": found}])
        elif sample.web and hasattr(top, "select"):
            own = [top] if isinstance(top, Element) and top.attr("href") else []
            links = [*own, *top.select("a[href]")]
            for link in sorted(
                links, key=lambda one: bool(sample.web and sample.web.parsed.regions.around(one))
            ):
                if url := sample.page.absolute(link.attr("href") or ""):
                    holders = islice(elements([link, *link.ancestors]), 3)
                    kind = (_shape(url), *((one.tag, one.attr("class")) for one in holders))
                    yield kind, url, ({"css": css} for css in self._selectors(top, link))

    def _selectors(self, row: Any, link: Element) -> Iterator[str]:
        if self._is_in_rows:
            search = FieldSearch(row, link, [row, row], Example("link", link.attr("href") or ""))
            yield from islice(search.selectors(), SELECTORS * 2)
            return
        own = selectors_of(link, most=2)
        holders = list(islice(elements(link.ancestors), 5))
        marks = [[*selectors_of(one, most=1), *id_selectors(one)] for one in holders]
        inner = [*own, *(mark.then(" ", one) for found in marks[:2] for mark in found for one in own)]
        outer = [mark.then(" ", one) for found in marks[2:] for mark in found for one in inner]
        ranked = sorted([*inner, *outer])
        # A bare `a` is right only until the page gets another link.
        yield from sorted((css for _, css in ranked[: SELECTORS * 8]), key=lambda css: css == "a")


def _shape(url: str) -> tuple[object, ...]:
    """Equal for addresses of one kind, such as /product/oak and /product/elm."""
    parts = urlsplit(url)
    folders = parts.path.rstrip("/").split("/")[1:-1]
    return parts.netloc, len(folders), re.sub(r"\d+", "", folders[0]) if folders else ""
