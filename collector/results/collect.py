"""From the store to a run's records and counts."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial

from collector.results.order import OrderedWalk
from collector.results.spool import BUFFERED, Spool, batches
from collector.results.stats import Stats
from collector.spider.definition import DatasetLayout, Spider
from collector.store.backends.database import Database
from collector.store.codec import decode_lines
from collector.store.runs import Run, load_run, load_runs
from collector.store.store import Store
from collector.store.views import RunView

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
        for dataset, records in RunView(db, run).archive():
            spool.add(dataset, decode_lines(records), 0)
        for earlier in load_runs(db):
            if earlier.number < run.number:
                OrderedWalk(RunView(db, earlier), Stats(), partial(spool.add, run=earlier.number)).run()
    stats = Stats(spool.add_failure)
    walk = OrderedWalk(RunView(db, run), stats, partial(spool.add, run=run.number))
    walk.run()
    stats.warn_of_run(run)
    for each in spool.datasets.values():
        each.flush()
    return RunResults(run, spool, stats, walk.own_records + walk.processor_records, db.now())


def prune(store: Store, spider: Spider) -> None:
    """Keep the newest `keep_runs`. An incremental spider's older records move to the archive."""
    runs = store.runs()
    for run in runs[: -spider.keep_runs]:
        if run.replay.stale_ranks:
            store.recompute_ranks(run.number)
        store.db.write(partial(prune_run, store, run.number, runs[-1]))
    newest = runs[-1]
    if newest.status != "completed" or newest.settings.offline:
        return  # it says nothing of which pages the site still has
    if not spider.cache:
        store.prune_responses(before=newest.number + 1)
    elif newest.counts.done and len(runs) > spider.keep_runs:
        store.prune_responses(before=runs[-spider.keep_runs].number)


def prune_run(store: Store, number: int, newest: Run) -> None:
    run = next((run for run in load_runs(store.db) if run.number == number), None)
    if run is None:
        return
    if not newest.layout.incremental:
        store.prune(run, None)
        return
    run.layout.incremental = True
    with closing(read_results(store.db, run, newest.layout.datasets).spool) as spool:
        store.prune(
            run,
            (
                (name, "\n".join(lines).encode())
                for name, dataset in spool.datasets.items()
                for lines in batches(dataset.lines(), BUFFERED)
            ),
        )
