"""Detects repeated pages from three digests that each visit carries, however long the chain is.

A page's digest is `values.source`: what the spider reads from it, and its rows as the site sent them.
Two pages are the same if both parts are. A digest without a source, as in format 1, goes by its values.
"""

import json
import re
from typing import Any, NamedTuple

from turbohtml import Element

from collector.extract.selectors.items import as_string
from collector.extract.selectors.tables import TableRow
from collector.model import Chain
from collector.urls import SESSION_ID, digest

# What a site makes anew for each response, so that it says nothing about a row.
VOLATILE = re.compile(
    rf'<script\b.*?</script>|<!--.*?-->|<input\b[^<>]*\btype="hidden"[^<>]*>|(?:&amp)?{SESSION_ID.pattern}',
    re.IGNORECASE | re.DOTALL,
)
VOLATILE_SIGNS = ("<scr", "<!--", "nput", "sess")  # each match has one, and they are far quicker to find
IDENTIFYING = re.compile(r'>[^<]+|\s(?:href|id|data-id)="[^"?#]*')


class PageContent(NamedTuple):
    values: list[Any]  # the chosen fields of each row, and the links
    source: list[str]  # none where the values are enough to tell pages apart
    size: int  # its rows or, without those, its links
    has_unfollowed_links: bool


def source_of(item: Any, loosely: bool) -> str:
    """A row as the site sent it. Loosely, markup counts only by its text, its ids and its links' paths."""
    element = item.element if isinstance(item, TableRow) else item
    if not isinstance(element, Element):
        return as_string(item)
    html = element.html
    if any(map(html.casefold().__contains__, VOLATILE_SIGNS)):
        html = VOLATILE.sub("", html)
    return " ".join(IDENTIFYING.findall(html)) if loosely else html


class LoopDetector:
    """Compares a page's content with the previous page, the first page and a moving checkpoint."""

    def __init__(self, chain: Chain, content: PageContent) -> None:
        self._is_lone_value = len(content.values) == 1
        self._position = chain.position
        values = digest(json.dumps(content.values, sort_keys=True)).hex()
        source = digest(*content.source).hex() if content.source else ""
        self._previous, self._checkpoint, self._first, *_ = f"{chain.previous}::".split(":")
        previous_values, _, previous_source = self._previous.partition(".")
        self._own = f"{values}.{source}"
        self._pair = f"{digest(previous_values, values).hex()}.{digest(previous_source, source).hex()}"
        self.has_previous_values = values == previous_values

    @property
    def repeats_previous(self) -> bool:
        return _same(self._own, self._previous)

    @property
    def circle_warning(self) -> str | None:
        """For a page that repeats one further back."""
        if _same(self._own, self._first):
            return "Pagination ended where the site gave its first page again."
        if _same(self._pair, self._checkpoint):
            return "Pagination went round in a circle, so some rows may be doubled."
        return None

    def next_state(self) -> str:
        """The digests for the next visit. The checkpoint moves at each power of two (Brent's algorithm)."""
        checkpoint = self._pair if self._position.bit_count() == 1 else self._checkpoint
        # A lone value may well come again by chance.
        first = self._own if not self._previous and not self._is_lone_value else self._first
        return f"{self._own}:{checkpoint}:{first}"


def _same(one: str, other: str) -> bool:
    values, _, source = one.partition(".")
    other_values, _, other_source = other.partition(".")
    return values == other_values and (source == other_source or not source or not other_source)
