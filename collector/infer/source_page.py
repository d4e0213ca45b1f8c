"""The fetched page, and running a proposal on it.

A proposal is written as YAML and goes through the real loader and extractor, so inference sees exactly what a
run of the written spider will.
"""

import re
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from collector.extract.compiled import compile_page_type
from collector.extract.errors import ConversionError, FormatError
from collector.extract.extractor import extract
from collector.extract.formats.archives import gunzip
from collector.extract.formats.charsets import decode, last_content_type
from collector.extract.page import Page
from collector.extract.pagination.requests import open_chain
from collector.extract.rows import keep_rows, read_rows
from collector.extract.values.locales import decimal_mark
from collector.infer.proposal import Proposal
from collector.infer.spider_text import spider_text
from collector.model import ExtractResult, Record, Request, Response, Role, RunTimes, Visit
from collector.spider.definition import START, Limits, Spider
from collector.spider.load import parse_spider
from collector.text import timestamp

SIGNATURES = (
    ("html", re.compile(r"(?:<\?xml[^>]*>\s*)?(?><!--.*?-->\s*)*<(?:!doctype html|html)", re.I | re.S)),
    ("xml", re.compile(r"<(?:\?xml|rss|feed|rdf:RDF|urlset)")),
    ("jsonl", re.compile(r"\{.*\}[ \t\r]*\n\s*\{.*\}[ \t\r]*(?:\n|$)")),
    ("json", re.compile(r"""(?:\)]}',?\s*)?(?:\{\s*["}]|\[\s*[-\d"\[\]{])""")),
)
LOCAL_SEED = "http://localhost/"  # stands in for a file in a spider that is only tried, and is never fetched
LANGUAGE = re.compile(r"""<html\s(?:[^<>]*?[\s:])?lang\s*=\s*["']?([\w-]+)""", re.IGNORECASE)


class SourcePage:
    def __init__(self, response: Response, request: Request | None = None) -> None:
        """`request` is needed only if it is more than a GET of the response's URL."""
        self.response = response
        self.url = response.url
        self.request = request or Request(self.url)
        self.reading: dict[str, Any] = {}  # the `sheet` that is read, or the `unzip` that gives this body

    def read_as(self, format: str, **reading: Any) -> "SourcePage":
        page = SourcePage(self.response, self.request)
        page.format, page.reading = format, self.reading | reading
        return page

    @cached_property
    def body(self) -> bytes:
        return gunzip(self.response.body, Limits.max_body)

    @cached_property
    def format(self) -> str:
        """Sniffed from the start of the body, since servers often send the wrong Content-Type."""
        content_type = last_content_type(self.response.header("content-type") or "").lower()
        opening = decode(self.body[:200_000], content_type=content_type).text.lstrip("\ufeff \t\r\n")
        for name, pattern in SIGNATURES:
            if pattern.match(opening):
                return name
        if opening.startswith("<"):
            return "xml" if re.search(r"[/+]xml", content_type) and "xhtml" not in content_type else "html"
        markup = "html" in content_type and re.search(r"<[a-zA-Z]+[\s>]", opening[:2000])
        return "html" if markup or not re.search(r"[,;\t|\n]", opening.strip()) else "csv"

    @cached_property
    def text(self) -> str:
        content_type = self.response.header("content-type")
        return decode(self.body, content_type=content_type, format=self.format, url=self.url).text

    @cached_property
    def locale(self) -> str | None:
        """The language that the page or its header declares, unless that is the default or is unknown."""
        tag = LANGUAGE.search(self.text[:20_000]) if self.format == "html" else None
        declared = tag[1] if tag else self.response.header("content-language") or ""
        language, _, region = declared.strip().replace("_", "-").partition("-")
        spellings = [f"{language.lower()}-{region.upper()}"] if len(region) == 2 else []
        for locale in [*spellings, language.lower()] if language.isalpha() else ():
            with suppress(ConversionError):
                decimal_mark(locale)
                return None if locale == "en" else locale
        return None

    def spider(self, proposal: Proposal, pagination: dict[str, Any] | None = None) -> Spider:
        """It reads this body alone: an archive is unpacked already, and detail pages are left out."""
        reading = {key: value for key, value in (self.reading | proposal.reading).items() if key != "unzip"}
        proposal = replace(proposal, locale=proposal.locale or self.locale, reading=reading, details=None)
        seed = self.request if self.url.startswith("http") else LOCAL_SEED
        return parse_spider(spider_text(seed, proposal, pagination, {}, 0), Path("new.yaml"))

    def rows(self, proposal: Proposal) -> list[Any]:
        """What each record is read from, such as an element."""
        spider = self.spider(proposal)
        page = Page(spider, Visit(self.request, START), self.response, RunTimes(""), None)
        rows = read_rows(page, compile_page_type(spider, START)) if page.parsed else []
        return [row.item for row in keep_rows(rows, page)]

    def extracted(self, spider: Spider, visit: Visit | None = None) -> ExtractResult:
        visit = visit or open_chain(spider, Visit(self.request, START, Role.SEED))
        return extract(spider, visit, self.response, RunTimes(timestamp(self.response.fetched_at)))

    def records(self, proposal: Proposal) -> list[Record]:
        """Raises FormatError if the page is not in the proposal's format."""
        extracted = self.extracted(self.spider(proposal))
        if extracted.failure and extracted.failure.kind == "parse":
            raise FormatError(extracted.failure.error)
        return records_of(extracted)


def records_of(extracted: ExtractResult) -> list[Record]:
    return [row for row in extracted.rows if isinstance(row, dict)]
