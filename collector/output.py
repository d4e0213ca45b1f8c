"""What an adapter is, and what it is given. This module is public: see docs/outputs.md."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from collector.errors import OutputError, UsageError
from collector.files import replacing
from collector.model import Record

__all__ = [
    "Adapter",
    "Dataset",
    "Delivery",
    "Destination",
    "OutputError",
    "RefusedError",
    "StreamAdapter",
    "UsageError",
    "json_line",
    "replacing",
]

COMMON_OPTIONS = ("dataset", "ordered")

json_line = json.JSONEncoder(ensure_ascii=False).encode


class RefusedError(OutputError):
    """The destination said no, and would say so again. The delivery is not retried."""


class Dataset(Protocol):
    """A run's records of one name, in output order. It streams, and can be read more than once."""

    @property
    def name(self) -> str: ...

    @property
    def key(self) -> tuple[str, ...]:
        """The fields that identify a record, if any."""

    @property
    def columns(self) -> tuple[str, ...]:
        """Every field that is declared or occurs, in order, ending with `source_url`."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Record]: ...

    def lines(self) -> Iterator[str]:
        """Each record as one line of JSON, without a line end. Faster than encoding the records again."""


@dataclass(frozen=True)
class Destination:
    """An entry of `outputs`, and what the adapter needs to know about the spider."""

    options: Mapping[str, Any]  # templates filled in, without `adapter`; a bare entry gives `path` or `url`
    spider: str
    datasets: tuple[str, ...]  # all that the spider declares, whichever this output takes
    adapter: str = ""  # its name in the entry-point group

    def takes(self, dataset: str) -> bool:
        """Whether this output's `dataset` option, if it has one, lets the dataset through."""
        return self.options.get("dataset") in (None, dataset)

    def allow(self, *names: str) -> None:
        """Refuse any option but these and the common ones."""
        known = sorted({*names, *COMMON_OPTIONS})
        if unknown := [name for name in self.options if name not in known]:
            raise UsageError(
                f'The {self.adapter} output has no option "{unknown[0]}". Its options are {", ".join(known)}.'
            )

    def text(self, name: str) -> str:
        """An option that must be there."""
        value = self.options.get(name)
        if not isinstance(value, str) or not value.strip():
            raise UsageError(f'The {self.adapter} output needs "{name}", as text. Add it beside "adapter".')
        return value


@dataclass(frozen=True)
class Delivery:
    """What one page gave, by the spider's own fields or through one processor."""

    id: str  # the same each time this delivery is sent, and different in another run
    page_id: str  # the same for this page and dataset in every run
    dataset: str
    key: tuple[str, ...]
    records: Sequence[Record]
    data: Any  # a processor's `data` as it replied, else the records
    url: str | None  # None for seed rows that led to no request
    site: str | None  # the origin of the page
    retrieved: str  # ISO 8601 UTC
    began: str  # when the run began, ISO 8601 UTC


class Adapter(ABC):
    """Writes records to one destination. Its methods are called from one thread at a time."""

    files: Sequence[Path] = ()  # those it will write, so that a clash is refused before the crawl
    shares_files = False  # when true, outputs of this kind that take different datasets may use one file
    warnings: Sequence[str] = ()  # sentences that `write` sets, on what the destination could not hold

    def __init__(self, destination: Destination) -> None:
        """Called before the crawl. Raise UsageError for bad options, and change nothing yet."""
        self.destination = destination

    @abstractmethod
    def write(self, datasets: Sequence[Dataset]) -> Sequence[str]:
        """Store a whole run, all or nothing, and name the places written. Raise OutputError if it fails."""


class StreamAdapter(Adapter):
    """An adapter that can take records while the crawl runs, at least once each."""

    streams = True  # when false, it is an ordinary adapter and only `write` is called
    rewinds = False  # when true, each command delivers the run from its start, and replay calls `write`

    @property
    @abstractmethod
    def label(self) -> str:
        """The destination as people may see it, without secrets. The store keeps a cursor by this name."""

    @abstractmethod
    def deliver(self, deliveries: Sequence[Delivery]) -> None:
        """Return once these are safe at the destination. After an OutputError they are offered again."""

    def write(self, datasets: Sequence[Dataset]) -> Sequence[str]:
        raise NotImplementedError(
            "A StreamAdapter that can turn `streams` off, or that rewinds, needs `write`."
        )

    def close(self) -> None:
        """Called after the last delivery of a command, whether or not it went well."""
