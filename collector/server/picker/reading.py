"""A page as one page type reads it: its rows, and the elements that their values come from."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from turbohtml import Element, Node

from collector.extract.compiled import compile_page_type
from collector.extract.context import RowContext
from collector.extract.errors import ExtractionError
from collector.extract.formats.trees import elements, root_of
from collector.extract.page import Page
from collector.extract.rows import ParsedRow, keep_rows, read_rows
from collector.extract.selectors.finders import finders_of
from collector.extract.selectors.items import has_value
from collector.extract.selectors.pipeline import Alternatives
from collector.extract.selectors.tables import TableRow
from collector.infer.errors import InferenceError
from collector.infer.parsed_page import ParsedPage
from collector.infer.source_page import SourcePage
from collector.model import Response, RunTimes, Visit
from collector.spider.definition import Selectors, Spider
from collector.text import timestamp

READS_A_STRING = re.compile(r"::text|::attr\([^)]*\)|/(?:text\(\)|@[\w-]+)(?:\[.*\])?$")


@dataclass(frozen=True)
class FetchedPage:
    visit: Visit
    response: Response


class PageReading:
    """Elements are numbered in document order, as in the still copy."""

    def __init__(self, spider: Spider, fetched: FetchedPage) -> None:
        self.run = RunTimes(timestamp(fetched.response.fetched_at))
        self.page = Page(spider, fetched.visit, fetched.response, self.run, None)
        self.type = self.page.type
        self.source = SourcePage(fetched.response)
        self.document = self.page.parsed.root
        self.elements: list[Element] = self.document.select("*") if self.type.format.is_html else []
        self._numbers: dict[Node, int] = {element: n for n, element in enumerate(self.elements)}
        self._alternatives: dict[int, list[Alternatives]] = {}
        self.all_rows = read_rows(self.page, compile_page_type(spider, self.type.name))
        self.rows = keep_rows(self.all_rows, self.page)

    @cached_property
    def parsed(self) -> ParsedPage:
        """For inference, on the same tree."""
        return ParsedPage(self.source, self.document)

    @property
    def field_names(self) -> list[str]:
        return [name for name in self.type.fields or () if not name.startswith("_")]

    def element(self, number: int) -> Element:
        if not 0 <= number < len(self.elements):
            raise InferenceError("That is no longer in the page. Pick it again.")
        return self.elements[number]

    def number(self, element: Element) -> int | None:
        """An element of a row of several siblings is a copy, and has the number of its original."""
        if element not in self._numbers:
            group = root_of(element)
            first = self._numbers.get(self.page.cache.origin(group))
            if first is None:
                return None
            self._numbers[group] = first
            self._numbers.update((copy, first + n) for n, copy in enumerate(group.iter_elements()))
        return self._numbers[element]

    def original(self, element: Element) -> Element | None:
        number = self.number(element)
        return None if number is None else self.elements[number]

    def members(self, row: ParsedRow) -> list[Element]:
        """The elements of the page that make up a row: none if it is the whole page, or comes from data."""
        node = row_element(row)
        if node is None:
            return []
        parts = elements(node) if self.page.cache.is_group(node) else [node]
        return [original for part in parts if (original := self.original(part))]

    def row_holding(self, element: Element) -> ParsedRow | None:
        """The innermost one, whether or not it is kept."""
        rows = {member: row for row in self.all_rows for member in self.members(row)}
        return next((rows[one] for one in elements([element, *element.ancestors]) if one in rows), None)

    def sources(
        self, selectors: Selectors, row: ParsedRow | None = None, many: bool = False
    ) -> list[Element]:
        """The elements that a value is read from, in a row or else in the page."""
        item, context = (row.item, row.context) if row else (self.document, RowContext(self.page))
        if id(selectors) not in self._alternatives:
            self._alternatives[id(selectors)] = [Alternatives((one,), "") for one in selectors]
        for alternative in self._alternatives[id(selectors)] if self.elements else ():
            try:
                is_found = len(selectors) == 1 or has_value(alternative.value_or_raise(item, context))
                if is_found and (found := self._found(alternative, item)):
                    return found if many or alternative.selectors[0].all else found[:1]
            except ExtractionError:
                continue
        return []

    def _found(self, alternative: Alternatives, item: Any) -> list[Element]:
        selector = alternative.selectors[0]
        if selector.value is not None or selector.metadata is not None:
            return []
        css, xpath = (source and READS_A_STRING.sub("", source) for source in (selector.css, selector.xpath))
        items = [self.document if selector.from_page else item]
        for find in finders_of(replace(selector, css=css, xpath=xpath or None)):
            items = [found for one in items for found in find(one, self.page)]
        return [original for one in elements(items) if (original := self.original(one))]


def row_element(row: ParsedRow) -> Element | None:
    item = row.item.element if isinstance(row.item, TableRow) else row.item
    return item if isinstance(item, Element) else None
