"""What each selector found on a page, kept only for `collector try`."""

from dataclasses import dataclass, field
from typing import Any

from collector.spider.definition import Selectors


@dataclass
class SelectorUse:
    """One place in the spider, such as "each", "fields.price", "follow[0].links" or "pagination.next"."""

    place: str
    selectors: Selectors  # its alternatives
    found: int = 0  # the number of rows in which it found a value
    rows: list[Any] = field(
        default_factory=list
    )  # where it found none: nodes, JSON data, columns.Row or text


class SelectorLog:
    """Pass one to `extract`. Afterwards `unmatched` has the selectors that found nothing in any row."""

    def __init__(self) -> None:
        self.uses: dict[str, SelectorUse] = {}

    def record(self, place: str, selectors: Selectors, row: Any, found: bool) -> None:
        use = self.uses.setdefault(place, SelectorUse(place, selectors))
        if found:
            use.found += 1
        else:
            use.rows.append(row)

    @property
    def unmatched(self) -> list[SelectorUse]:
        return [use for use in self.uses.values() if not use.found]
