"""What an earlier run read, and which of its records the rows of today's pages are."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from collector.extract.selectors.items import has_value
from collector.infer.examples import TAG, fold
from collector.model import Record, Visit
from collector.spider.definition import PageType

Column = list[Any]  # a value for each row
MAX_SHARED = 20  # a value that more records have says nothing about which record a row is
NUMBER_WEIGHT = 0.4  # numbers are equal by chance more often than texts


@dataclass
class KnownPage:
    visit: Visit
    url: str  # after redirects
    records: list[Record]  # without the values that were carried to it
    links: dict[str, list[str]] = field(default_factory=dict)  # by the rule's name
    next_url: str | None = None

    def first_part(self, parts: int) -> "KnownPage":
        """What the first of several views in a browser may be expected to hold."""
        links = {rule: urls[: len(urls) // parts or 1] for rule, urls in self.links.items()}
        return replace(self, records=self.records[: len(self.records) // parts or 1], links=links)


def value_key(value: Any) -> str:
    """Equal for values that differ only in spacing, letter case or markup, which a redesign may change."""
    if isinstance(value, str):
        return fold(TAG.sub("", value) or value if "</" in value else value)
    if type(value) in (int, float):
        return f"\0{value}".removesuffix(".0")
    if isinstance(value, list):
        return "\0" + "\0".join(map(value_key, value))
    return "\0" + json.dumps(value, sort_keys=True)


class KnownRecords:
    """The records of one page type, indexed by value."""

    def __init__(self, page_type: PageType, pages: Sequence[KnownPage]) -> None:
        self.pages = pages
        self.records = [record for page in pages for record in page.records]
        self._key = page_type.key
        self._defaults = {
            name: [one.default for one in selectors] for name, selectors in (page_type.fields or {}).items()
        }
        self._holders: dict[str, dict[str, list[Record]]] = defaultdict(lambda: defaultdict(list))
        for record in self.records:
            for name, value in record.items():
                if self.is_filled(name, value):
                    self._holders[name][value_key(value)].append(record)

    @property
    def filled_names(self) -> list[str]:
        return list(self._holders)

    def is_filled(self, name: str, value: Any) -> bool:
        return has_value(value) and value not in self._defaults.get(name, ())

    def holders(self, name: str, value: Any) -> list[Record]:
        return self._holders.get(name, {}).get(value_key(value), []) if has_value(value) else []

    def distinct_hits(self, name: str, column: Iterable[Any]) -> int:
        return len({value_key(value) for value in column if self.holders(name, value)})

    def match(self, columns: Mapping[str, Column], count: int) -> list[Record | None]:
        """The record that each row is, by a vote of its values. Rows may have moved, changed or be new."""
        by_id, pairs = {}, []
        for row in range(count):
            votes: dict[int, float] = defaultdict(float)
            for name, column in columns.items():
                holders = self.holders(name, column[row])
                weight = 3 if name in self._key else 1 if isinstance(column[row], str) else NUMBER_WEIGHT
                for record in holders if len(holders) <= MAX_SHARED else ():
                    by_id[id(record)] = record
                    votes[id(record)] += weight / len(holders)
            pairs += [(vote, row, record_id) for record_id, vote in votes.items()]
        matched: list[Record | None] = [None] * count
        for _, row, record_id in sorted(pairs, key=lambda pair: -pair[0]):
            if matched[row] is None:
                matched[row] = by_id.pop(record_id, None)
        return matched

    def links(self, rule: str) -> set[str]:
        return {url for page in self.pages for url in page.links.get(rule, ())}
