"""What a run changed, as far as anyone can know.

A baseline may have failed pages. Their records are not news when they come back, so they are compared with
the last good run that did read those pages.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass

from collector.results.baseline.lookup import baseline_of
from collector.results.collect import RunResults, collect_results
from collector.results.diff.changes import Change, RunDiff
from collector.results.diff.unread import UnreadPages
from collector.results.spool import key_of
from collector.spider.definition import Spider
from collector.store.store import Store


@dataclass(frozen=True)
class Gap:
    """The records that one run lacks because it could not read their pages."""

    results: RunResults
    unread: UnreadPages

    def hides(self, change: Change) -> bool:
        dataset, key = self.results.spool.datasets.get(change.dataset), key_of(change.record, change.key)
        is_there = dataset is not None and key is not None and dataset.find(key) is not None
        return not is_there and self.unread.held(change.record)


def changes_since_baseline(store: Store, spider: Spider, now: RunResults) -> Iterator[Change]:
    def gap(earlier: RunResults, of: RunResults) -> Gap:
        return Gap(of, store.db.read(lambda: UnreadPages(store.db, spider, earlier.run, of.run)))

    runs = store.runs()
    takes_only_news = spider.reads_previous and not now.run.layout.incremental
    baseline = baseline_of(now.run, runs)
    gaps: list[Gap] = []  # of the baselines so far, against this run
    with ExitStack() as stack:
        while baseline:
            old = stack.enter_context(collect_results(store, baseline.number, now.run.layout.datasets))
            own_gap = gap(now, old)
            gaps_against_old = [gap(old, each.results) for each in gaps]
            difference = RunDiff(old, now, gap(old, now).unread)
            for change in difference.changes():
                if change.kind == "removed":
                    is_news = not takes_only_news and all(each.hides(change) for each in gaps_against_old)
                else:
                    is_known = change.kind != "unknown" and not own_gap.hides(change)
                    is_news = is_known and all(each.hides(change) for each in gaps)
                if is_news:
                    yield change
            gaps.append(own_gap)
            missed_pages = old.stats.failure_kinds or baseline.status == "limited"
            baseline = (
                baseline_of(baseline, runs) if missed_pages and not baseline.layout.incremental else None
            )
