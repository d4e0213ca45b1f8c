"""A parsed HTML page, with its base URL, boilerplate regions and cache."""

from collections.abc import Iterable

from turbohtml import Document, Element

from collector.extract.formats.html import parse_html
from collector.extract.formats.trees import PageCache
from collector.infer.element_paths import ElementPath
from collector.infer.errors import InferenceError
from collector.infer.rows.regions import Regions
from collector.infer.source_page import SourcePage
from collector.text import shorten
from collector.urls import absolute


class ParsedPage:
    def __init__(self, page: SourcePage, document: Document | None = None) -> None:
        """`document` is the page's tree, if the caller has it."""
        self.page = page
        self.url = page.url
        self.document = parse_html(page.text) if document is None else document
        declared = self.document.select_one("base[href]")
        self.base = (declared and absolute(declared.attr("href") or "", page.url)) or page.url
        self.regions = Regions(self.document)
        self.memo = PageCache()

    def element_at(self, path: ElementPath) -> Element:
        try:
            element = self.document.select_one(path.css)
        except ValueError:
            element = None
        if element is None:
            raise InferenceError(f'The page has no element at "{shorten(path.css)}". Pick it again.')
        return element

    def in_order(self, some: Iterable[Element]) -> list[Element]:
        return sorted(set(some), key=self.memo.positions(self.document).__getitem__)

    def precedes(self, one: Element, other: Element) -> bool:
        positions = self.memo.positions(self.document)
        return positions[one] < positions[other]
