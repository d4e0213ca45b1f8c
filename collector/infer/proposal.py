"""The result of inference: a spider's rows, fields and candidate paginators."""

from dataclasses import dataclass, field
from typing import Any

from collector.infer.doubts import Doubt

Steps = dict[str, Any]  # a selector as it is written in a spider file


@dataclass(frozen=True)
class Paging:
    """A `pagination` block. A guessed one is kept only if fetching the next page confirms it."""

    block: dict[str, Any]
    guessed: bool = False
    from_button: bool = False  # it counts up the address of a "load more" button


@dataclass(frozen=True)
class Proposal:
    format: str
    each: Steps | None  # None: the page is one row, or the format has rows of its own
    fields: dict[str, list[Steps]]  # each field's alternatives; with no field, rows are kept whole
    pagings: list[Paging] = field(default_factory=list)  # the likeliest first
    has_pager: bool = False  # the page offers more rows, whether or not a paginator was found
    where: str | None = None
    locale: str | None = None
    doubts: tuple[Doubt, ...] = ()
    reading: dict[str, Any] = field(default_factory=dict)  # the page type's `sheet`, `unzip` or `browser`
    details: "Details | None" = None


@dataclass(frozen=True)
class Details:
    """The page that each row links to, and is merged with."""

    links: Steps
    proposal: Proposal
    url: str  # of the one that was read
    row: int  # the place of the record that links to it
    record: dict[str, Any]  # what it gave
