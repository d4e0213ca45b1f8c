"""A spider's text with the pages that it is tried on. An edit gives a new one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from collector.extract.compiled import compile_page_type
from collector.extract.context import RowContext
from collector.extract.links.rules import find_requests
from collector.extract.rows import ParsedRow
from collector.infer.errors import InferenceError
from collector.infer.proposal import Steps
from collector.infer.spider_text import shorthand
from collector.model import Request, Response, Role, Visit
from collector.server.picker.reading import FetchedPage, PageReading
from collector.spider.definition import START, Rule, Spider
from collector.spider.load import parse_spider
from collector.spider.yaml.in_place import (
    YamlEditError,
    entry_value,
    remove_entry,
    reorder_entries,
    set_entry,
)

COMMENTS = {
    "browser": "The page is read in a browser, once its scripts have run.",
    "fields": "What to read from each row.",
    "follow": "Open each row's link, and add that page's fields to the row's record.",
    "pages": "What to read from each linked page.",
    "pagination": "How to reach the next page. Add max_pages to stop early.",
    "where": "Only the rows for which this holds are kept.",
}


@dataclass(frozen=True)
class Picking:
    text: str
    path: Path
    first: FetchedPage
    linked: Mapping[str, Response] = field(default_factory=dict)  # the rows' pages so far, by their links

    def __reduce__(self) -> tuple[Any, ...]:
        return Picking, (self.text, self.path, self.first, self.linked)  # without the parsed pages

    @cached_property
    def spider(self) -> Spider:
        spider = parse_spider(self.text, self.path, reads_seeds=False)
        if self.first.visit.page_type not in spider.pages:
            raise InferenceError("This spider starts from another kind of page. Open it in the picker anew.")
        return spider

    @cached_property
    def locale(self) -> str | None:
        locale: str | None = self.get(START, "locale")
        return locale

    @cached_property
    def listing(self) -> PageReading:
        return PageReading(self.spider, self.first)

    @cached_property
    def rule(self) -> Rule | None:
        """The one that opens a page of fields for each row."""
        own = self.spider.pages[self.first.visit.page_type]
        rules = [rule for rule in own.follow if rule.page != own.name and not rule.submit]
        merging = (rule for rule in rules if rule.merge)
        return next(merging, None) or (rules[0] if rules and not own.has_rows else None)

    @cached_property
    def links(self) -> list[tuple[ParsedRow | None, str | None]]:
        """Each row with the link that the rule finds. Where only links are followed, there are no rows."""
        listing = self.listing
        compiled = compile_page_type(self.spider, listing.type.name)
        own = [one for one in [*compiled.merging, *compiled.per_page] if one.rule is self.rule]
        if own and not listing.type.has_rows and not listing.type.each:
            found = find_requests(own, listing.document, RowContext(listing.page))
            return [(None, url) for url in dict.fromkeys(one.request.url for one in found)]
        rows = listing.rows if own or listing.type.has_rows else []
        by_row = ((row, find_requests(own, row.item, row.context)) for row in rows)
        return [(row, found[0].request.url if found else None) for row, found in by_row]

    def reading(self, link: str | None) -> PageReading:
        """The first page, or the one behind a row's link."""
        if link is None:
            return self.listing
        if link not in self._readings:
            self._readings[link] = self._read_linked(link)
        return self._readings[link]

    @cached_property
    def _readings(self) -> dict[str, PageReading]:
        return {}

    def _read_linked(self, link: str) -> PageReading:
        if self.rule is None or link not in self.linked:
            raise InferenceError("That page is not open. Open a row's link first.")
        row = next((row for row, url in self.links if url == link), None)
        carried = {**self.first.visit.carried, **(row.context.fields if row else {})}
        visit = Visit(
            Request(link), self.rule.page, Role.PAGE, carried, seed_names=self.first.visit.seed_names
        )
        return PageReading(self.spider, FetchedPage(visit, self.linked[link]))

    @property
    def field_types(self) -> dict[str, str]:
        """For each field that is written out, the page type that has it."""
        names = [self.first.visit.page_type, *([self.rule.page] if self.rule else [])]
        fields = ((name, own) for own in names for name in self.spider.pages[own].fields or ())
        return {name: own for name, own in fields if not name.startswith("_")}

    def get(self, page_type: str, *keys: str) -> Any:
        return entry_value(self.text, keys_of(page_type, *keys))

    def steps(self, page_type: str, *keys: str) -> list[Steps]:
        """A selector as it is written, with each of its alternatives as a mapping."""
        written = self.get(page_type, *keys)
        if written is None:
            raise YamlEditError(keys_of(page_type, *keys))
        language = self._language(page_type, keys)
        listed = written if isinstance(written, list) else [written]
        return [one if isinstance(one, dict) else {language: one} for one in listed]

    def with_steps(self, page_type: str, keys: list[str], steps: list[Steps], **comments: Any) -> Self:
        language = self._language(page_type, tuple(keys))
        short = [one[language] if list(one) == [language] else one for one in steps]
        return self.with_entry(page_type, keys, short if len(short) > 1 else short[0], **comments)

    def with_entry(self, page_type: str, keys: list[str], value: Any, **comments: Any) -> Self:
        """None removes it."""
        path = keys_of(page_type, *keys)
        if value is None:
            return replace(self, text=remove_entry(self.text, path))
        text = self.text
        if len(keys) > 1 and self.get(page_type, keys[0]) is None:
            text = set_entry(text, path[:-1], {}, above=_comment(page_type, keys[0]))
        comments.setdefault("above", _comment(page_type, keys[0]) if len(keys) == 1 else "")
        text = set_entry(text, path, value, **comments)
        if self.get(START, path[0]) is None and list(self.get(START))[-1] == "expect":
            text = reorder_entries(text, [], [path[0], "expect"])  # it stays last, as `new` has it
        return replace(self, text=text)

    def _language(self, page_type: str, keys: tuple[str, ...]) -> str:
        """Of a selector that is a bare string."""
        each = self.get(page_type, "each") if keys[0] == "fields" else None
        if isinstance(each, dict) and "table" in each:
            return "column"
        if isinstance(each, dict) and each.keys() & {"jmespath", "metadata"}:
            return "jmespath"
        return "css" if self.get(page_type, "format") in (None, "html") else self._format_language(page_type)

    def _format_language(self, page_type: str) -> str:
        return self.spider.pages[page_type].format.language


def keys_of(page_type: str, *keys: str) -> list[str]:
    return [*keys] if page_type == START else ["pages", page_type, *keys]


def inert(alternatives: list[Steps]) -> list[Steps]:
    """Inferred steps, in which no text from the page can be read as a template."""
    return [shorthand(steps, "") for steps in alternatives]


def _comment(page_type: str, key: str) -> str:
    return COMMENTS.get(key, "") if page_type == START else ""
