"""Detects pagination loops from three digests that each visit carries, however long the chain is."""

import json
from typing import Any

from collector.model import Chain
from collector.urls import digest


class LoopDetector:
    """Compares a page's content with the previous page, the first page and a moving checkpoint."""

    def __init__(self, chain: Chain, content: list[Any]) -> None:
        self._content = content
        self._position = chain.position
        self._own = digest(json.dumps(content, sort_keys=True)).hex()
        self._previous, self._checkpoint, self._first, *_ = f"{chain.previous}::".split(":")
        self._pair = digest(self._previous, self._own).hex()

    @property
    def repeats(self) -> bool:
        return self._own in (self._previous, self._first) or self._pair == self._checkpoint

    @property
    def warning(self) -> str | None:
        """For a page that repeats, unless it does so in the way that chains usually end."""
        if not self._content:
            return "Pagination ended at a second page in a row without rows or links."
        if self._own == self._previous:
            return None
        if self._own == self._first:
            return "Pagination ended where the site gave its first page again."
        return "Pagination went round in a circle, so some rows may be doubled."

    def next_state(self) -> str:
        """The digests for the next visit. The checkpoint moves at each power of two (Brent's algorithm)."""
        checkpoint = self._pair if self._position.bit_count() == 1 else self._checkpoint
        # A lone value may well come again by chance.
        first = self._own if self._position == 1 and len(self._content) > 1 else self._first
        return f"{self._own}:{checkpoint}:{first}"
