"""The first records of a large run, read from its store while it has no index."""

from collections.abc import Mapping
from contextlib import closing, suppress
from itertools import islice
from typing import Any, NamedTuple

from collector.results.order import OrderedWalk
from collector.results.spool import Spool
from collector.results.stats import Stats
from collector.spider.definition import RECORDS
from collector.store.results.views import RunView
from collector.store.runs.run import Run
from collector.store.store import Store

MOST_READ = 20_000  # records of any dataset


class RecordPage(NamedTuple):
    total: int
    dataset: str
    datasets: dict[str, int]
    columns: tuple[str, ...]
    lines: list[str]


class _EnoughError(Exception):
    """Ends the walk."""


def first_page(store: Store, report: Mapping[str, Any], name: str | None, part: slice) -> RecordPage | None:
    """None if it takes the whole run to know. The sizes and columns are the report's."""
    run = store.run(report["run"])
    names = list(run.layout.datasets)
    sizes = report.get("datasets") or {}
    if not sizes and len(names) == 1 and report["status"] == "running":
        sizes = {names[0]: report["stats"]["records"]}
    name = name or (RECORDS if RECORDS in sizes else next(iter(sizes), ""))
    if name not in sizes or name not in names or run.layout.incremental or run.replay.stale_ranks:
        return None
    with closing(store.db.read(lambda: _read_start(store, run, name, part.stop))) as spool:
        dataset = spool.datasets[name]
        if len(dataset) < min(part.stop, sizes[name]):
            return None
        known = report.get("fields", {}).get(name)
        columns = (*known, "source_url") if known else dataset.columns
        sizes = sizes | {name: max(sizes[name], len(dataset))}  # a run that is going has moved on
        lines = list(islice(dataset.lines(), part.start, part.stop))
        return RecordPage(sizes[name], name, sizes, columns, lines)


def _read_start(store: Store, run: Run, wanted: str, count: int) -> Spool:
    """The first record of a key stays, so nothing later in the run can change these."""
    spool, read = Spool(run.layout.datasets), 0

    def add(name: str, block: bytes) -> None:
        nonlocal read
        read += block.count(b"\n") + 1
        if name == wanted:
            spool.add_block(run.number, name, block)
            spool.flush()
        if len(spool.datasets[wanted]) >= count or read > MOST_READ:
            raise _EnoughError

    with suppress(_EnoughError):
        OrderedWalk(RunView(store.db, run), Stats(), add).run()
    return spool
