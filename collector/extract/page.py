"""A response while it is being read: its text, its document, and the result so far.

The body is decoded and parsed on first use, so a page type that only describes responses accepts any file.
"""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from pkgutil import resolve_name
from typing import Any, Generic, TypeVar
from urllib.parse import quote

from turbohtml import Document

from collector.extract.documents.sniffing import DOCUMENT_MAGIC, binary_kind, opening, wrong_binary
from collector.extract.errors import FormatError
from collector.extract.formats.archives import GZIP_MAGIC, gunzip
from collector.extract.formats.charsets import Decoded, decode, last_content_type
from collector.extract.formats.parsers import Parsed
from collector.extract.formats.trees import PageCache
from collector.extract.selector_log import SelectorLog
from collector.model import ExtractResult, ExtractWarning, Response, RunTimes, Visit
from collector.spider.definition import PageType, Spider
from collector.spider.encodings import UTF8, python_codec
from collector.text import shorten, timestamp
from collector.urls import absolute, resolve

T = TypeVar("T")
Names = Mapping[str, Any]
NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_parser = lru_cache(resolve_name)


class lazy(Generic[T]):
    """`functools.cached_property` without the lock that Python 3.11 takes at every first use."""

    def __init__(self, compute: Callable[["Page"], T]) -> None:
        self._compute = compute

    def __get__(self, page: "Page", owner: type) -> T:
        value = page.__dict__[self._compute.__name__] = self._compute(page)
        return value


class Headers(dict[str, str]):
    """Response headers for templates: found in any letter case, and null when absent."""

    def __missing__(self, name: str) -> str | None:
        return self.get(str(name).lower().replace("_", "-"))


class Page:
    member: str | None = None  # its name, if it is a file of an archive
    open_view: "Page | None" = None  # the last that was read of what a browser saw
    open_member: "Page | None" = None  # the file of this archive that is being read

    def __init__(
        self, spider: Spider, visit: Visit, response: Response, run: RunTimes, misses: SelectorLog | None
    ) -> None:
        self.spider = spider
        self.visit = visit
        self.response = response
        self.run = run
        self.misses = misses
        self.type: PageType = spider.pages[visit.page_type]
        self.cache = PageCache()
        self.result = ExtractResult()
        self.filtered_links: list[str] = []  # those that a rule's `match` or `exclude` ruled out
        self._warnings: dict[tuple[str, str | None], tuple[str | None, int]] = {}

    def warn(self, message: str, sample: str | None = None, field: str | None = None, count: int = 1) -> None:
        """Warnings with one message and field are counted together, with the first sample."""
        first, so_far = self._warnings.get((message, field)) or (sample and shorten(sample, 120), 0)
        self._warnings[message, field] = (first, so_far + count)

    def new_rows(self, rows: list[T]) -> list[T]:
        """Those that an earlier part of the same page did not have."""
        return rows

    def discard(self) -> None:
        """Drop what was read: the page adds nothing to its chain."""
        self.result = ExtractResult()
        self._warnings.clear()

    @property
    def warnings(self) -> list[ExtractWarning]:
        return [ExtractWarning(*about, *seen) for about, seen in self._warnings.items()]

    @lazy
    def content_type(self) -> str:
        return last_content_type(self.response.header("content-type") or "")

    @lazy
    def decoded(self) -> Decoded:
        try:
            body = gunzip(self.response.body, self.spider.limits.max_body)
        except FormatError:
            body = self.response.body  # for `parsed` to refuse
        url, name = self.response.url, self.type.format.name
        return decode(body, content_type=self.content_type, encoding=self.type.encoding, format=name, url=url)

    @lazy
    def parsed(self) -> Parsed:
        """Raises FormatError if the page is not what its type says."""
        format, content = self.type.format, self.response.content
        start = opening(content, 8)
        if format.is_binary:
            limit = self.spider.limits.max_body
            content = gunzip(self.response.body, limit) if start.startswith(GZIP_MAGIC) else content
            document: Parsed = _parser(format.parser)(content, self.type, limit, self.warn)
            self.result.skipped.update(document.left_out)
            return document
        if start.startswith(DOCUMENT_MAGIC) and (kind := binary_kind(content)):
            raise wrong_binary(kind, "text" if format.is_text else format.name.upper())
        text, _, warning = self.decoded
        if text.startswith("\x1f"):  # it could not be unpacked, and this says why
            gunzip(self.response.body, self.spider.limits.max_body)
        parsed: Parsed = _parser(self.type.format.parser)(text, self.content_type, self.warn)
        if warning:
            self.warn(warning, self.response.url)
        return parsed

    @property
    def root(self) -> Any:
        """The document, or None while there is none: nothing is found in that."""
        return self.parsed.root if "parsed" in self.__dict__ else None

    @lazy
    def base_url(self) -> str:
        is_html = self.type.format.is_html and isinstance(self.root, Document)
        base = self.root.select_one("base[href]") if is_html else None
        return (base and resolve(base.attr("href"), self.response.url)) or self.response.url

    @lazy
    def form_charset(self) -> str:
        """The codec of the forms and queries that a browser would send from this page."""
        return python_codec(self.decoded.charset) if self.type.format.is_html else UTF8

    def absolute(self, reference: str) -> str | None:
        """A reference of any scheme, resolved as a browser does."""
        if not reference.isascii() and "?" in reference and self.form_charset != UTF8:
            reference = self._with_encoded_query(reference)
        return absolute(reference, self.base_url)

    @lazy
    def names(self) -> dict[str, Any]:
        """What every template on this page sees."""
        response = self.response
        about = {
            "url": response.url,
            "status": response.status,
            "headers": Headers(
                (key.lower(), response.header(key.lower()) or "") for key, _ in response.headers
            ),
            "fetched_at": timestamp(response.fetched_at),
            "sha256": response.sha256,
            "member": None,
        }
        run = {"began": self.run.began, "previous": self.run.previous, "watermark": self.run.watermark}
        return {**self.visit.carried, "vars": self.spider.vars, "run": run, "page": about}

    def _with_encoded_query(self, reference: str) -> str:
        def encode(run: re.Match[str]) -> str:
            return quote(run[0], encoding=self.form_charset, errors="xmlcharrefreplace")

        rest, hash_sign, fragment = reference.partition("#")
        path, question_mark, query = rest.partition("?")
        return f"{path}{question_mark}{NON_ASCII.sub(encode, query)}{hash_sign}{fragment}"
