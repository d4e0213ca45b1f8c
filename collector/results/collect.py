"""From the store to a run's records and counts."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count

from collector.results.order import OrderedWalk
from collector.results.spool import Spool
from collector.results.stats import Stats
from collector.spider.definition import DatasetLayout
from collector.store.backends.database import Database
from collector.store.results.views import RunView
from collector.store.runs.history import enters_history, first_held_run, read_archive
from collector.store.runs.run import Run
from collector.store.runs.table import load_run, load_runs
from collector.store.store import Store

Layouts = dict[str, DatasetLayout]


@dataclass
class RunResults:
    run: Run
    spool: Spool
    stats: Stats
    found: int  # records, before `key`, and without those of earlier runs
    now: float

    @property
    def records(self) -> int:
        return sum(map(len, self.spool.datasets.values()))


@contextmanager
def collect_results(store: Store, number: int, datasets: Layouts | None = None) -> Iterator[RunResults]:
    if store.run(number).replay.stale_ranks:
        store.recompute_ranks(number)
    results = store.db.read(lambda: read_results(store.db, load_run(store.db, number), datasets))
    with closing(results.spool):
        yield results


def read_results(db: Database, run: Run, datasets: Layouts | None) -> RunResults:
    spool = Spool(datasets or run.layout.datasets)
    if run.layout.incremental:
        add_history(db, spool, first_held_run(run), run.number)
    stats = Stats(spool.add_failure)
    walk = OrderedWalk(RunView(db, run), stats, partial(spool.add_block, run.number))
    walk.run()
    stats.warn_of_run(run)
    spool.flush()
    return RunResults(run, spool, stats, walk.own_records + walk.processor_records, db.now())


def add_history(db: Database, spool: Spool, first: int, before: int) -> None:
    """Add the records of the runs from `first` up to, but not including, `before`, pruned or not."""

    def add_layers(start: int, stop: int) -> None:
        for dataset, lines in read_archive(db, start, stop):
            spool.add(dataset, lines, next(order))

    order = count(-(2**62))  # below the number of any run, and rising, so that the newest record wins
    for run in load_runs(db):
        if first <= run.number < before:
            add_layers(first, run.number)
            first = run.number
            if enters_history(run):
                OrderedWalk(RunView(db, run), Stats(), partial(spool.add_block, next(order))).run()
    add_layers(first, before)
