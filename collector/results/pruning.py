"""Deleting the runs and responses that are no longer needed."""

from contextlib import closing
from functools import partial

from collector.results.baseline.lookup import baseline_of
from collector.results.collect import add_history
from collector.results.spool import Spool, batches
from collector.spider.definition import Spider
from collector.store.runs.history import enters_history, first_held_run, replace_layers
from collector.store.runs.run import Run
from collector.store.runs.table import load_runs
from collector.store.store import Store

RECORDS_PER_ROW = 2000  # of the archive


def prune(store: Store, spider: Spider) -> None:
    """Keep the newest `keep_runs`, the newest run's baseline, and the runs that owe an output."""
    runs = store.runs()
    newest = runs[-1]
    baseline = baseline_of(newest, runs)
    for run in runs[: -spider.keep_runs]:
        if run is not baseline and run.owed is None:
            if run.replay.stale_ranks:
                store.recompute_ranks(run.number)
            store.db.write(partial(_prune_run, store, run.number, newest))
    # Any other run says nothing of which pages the site still has.
    if newest.status == "completed" and not newest.settings.offline:
        if not spider.cache:
            store.prune_responses(before=newest.number + 1)
        elif newest.counts.done and len(runs) > spider.keep_runs and not newest.withheld:
            store.prune_responses(before=runs[-spider.keep_runs].number)
    store.db.reclaim_space()


def _prune_run(store: Store, number: int, newest: Run) -> None:
    """An incremental spider's records move to the archive."""
    runs = {run.number: run for run in load_runs(store.db)}
    if (run := runs.get(number)) is None:
        return
    if newest.layout.incremental and enters_history(run):
        first = max((other + 1 for other in runs if other < number), default=0)
        with closing(Spool(newest.layout.datasets)) as spool:
            add_history(store.db, spool, max(first, first_held_run(run)), number + 1)
            spool.flush()
            datasets = spool.datasets.items()
            chunks = (
                (name, lines) for name, each in datasets for lines in batches(each.lines(), RECORDS_PER_ROW)
            )
            replace_layers(store.db, first, run, chunks)
    store.delete(run)
