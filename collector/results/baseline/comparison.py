"""A run beside its baseline, for report.html."""

from collections import Counter
from dataclasses import dataclass, field

from collector.results.collect import RunResults, collect_results
from collector.results.diff.changes import Change, ChangeCounts, ChangeKind, RunDiff
from collector.results.diff.unread import UnreadPages
from collector.results.report import Report
from collector.spider.definition import Spider
from collector.store.store import Store

EXAMPLES = 5  # of each kind of change
MAX_COMPARED = 20_000  # records or pages. Matching more would hold up every run, so it is left to `diff`.


@dataclass
class Comparison:
    baseline: Report
    counts: ChangeCounts | None = None  # None if the records were not matched
    examples: list[Change] = field(default_factory=list)


def compare_with_baseline(
    store: Store, spider: Spider, report: Report, results: RunResults
) -> Comparison | None:
    before: Report | None = store.report(report["baseline"]["run"]) if report["baseline"] else None
    if before is None or report["status"] == "interrupted":
        return None
    comparison = Comparison(before)
    sizes = (each["stats"][name] for each in (before, report) for name in ("records", "requested_pages"))
    if max(sizes) > MAX_COMPARED:
        return comparison
    kinds: Counter[ChangeKind] = Counter()
    with collect_results(store, before["run"], results.run.layout.datasets) as old:
        unread = store.db.read(lambda: UnreadPages(store.db, spider, old.run, results.run))
        for change in RunDiff(old, results, unread).changes():
            kinds[change.kind] += 1
            if kinds[change.kind] <= EXAMPLES:
                comparison.examples.append(change)
    comparison.counts = ChangeCounts.of(kinds)
    return comparison
