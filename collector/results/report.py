"""The report of a run. Its keys are those of report.json and of the Python API's dict, so none may go."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypedDict

from collector.fetch.auth.secret_vars import SecretVars
from collector.model import Record
from collector.passwords import map_text
from collector.results.collect import RunResults
from collector.results.sessions import SHARED_SESSION, shares_searches
from collector.results.stats import CHOICES, Stats
from collector.spider.definition import Expect, Spider
from collector.store.runs.run import Run, Status
from collector.text import counted, timestamp

ENDED = ("completed", "limited")
TIMELINE_STEPS = 120
STEP_SIZES = (0.1, 0.25, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600)


class ReportStats(TypedDict):
    requested_pages: int
    successful_pages: int
    failed_pages: int
    pending_pages: int
    empty_pages: int
    records: int
    held_records: int
    duplicate_records: int
    skipped: dict[str, int]
    pagination_ended: dict[str, int]


class Timeline(TypedDict):
    step: float
    pages: list[int]
    failed: list[int]


class BaselineSummary(TypedDict):
    run: int
    records: int


class BriefReport(TypedDict):
    ok: bool
    spider: str
    run: int
    status: Status
    progress: float
    duration: float
    speed: float
    began: str
    ended: str | None
    stats: ReportStats
    fields: dict[str, dict[str, float]]
    warnings: list[Record]
    unmet: list[str]
    error: str | None
    outputs: list[str]
    baseline: BaselineSummary | None
    shrank: bool
    withheld: bool


class Report(BriefReport):
    max_pages_reached: int | None  # the limit, if it is what stopped the run
    datasets: dict[str, int]
    failure_kinds: dict[str, int]
    replayable: dict[str, int]  # those of them that may pass if they are only asked for again
    skipped_examples: dict[str, list[str]]
    timeline: Timeline


def brief_report(spider: Spider, run: Run, status: Status, error: str | None = None) -> BriefReport:
    """From the run's own counters, for when there is no time to read it through."""
    pending = max(0, run.counts.admitted + run.counts.waiting - run.counts.requested)
    counts = _counts(
        Stats(successful=run.counts.done, pending=pending),
        run.counts.failed,
        run.counts.records,
        duplicates=0,
    )
    return _base_report(spider, run, status, counts, run.clock.elapsed(run.clock.last_commit)) | {
        "error": error
    }


def build_report(spider: Spider, results: RunResults) -> Report:
    run, stats, datasets = results.run, results.stats, results.spool.datasets
    fields = {
        name: {column: count / (len(dataset) or 1) for column, count in dataset.filled.items()}
        for name, dataset in datasets.items()
    }
    unmet = list(unmet_expectations(spider.expect, results, fields)) if run.status in ENDED else []
    duplicates = sum(dataset.duplicates[run.number] for dataset in datasets.values())
    counts = _counts(stats, len(stats.failed), results.records, duplicates)
    duration = run.clock.elapsed(results.now if run.status == "running" else run.clock.last_commit)
    limit = run.settings.max_pages if run.status == "limited" else None
    if shares_searches(spider, run, stats):
        stats.warn(SHARED_SESSION)
    mask = SecretVars(spider).mask
    return {
        **_base_report(spider, run, run.status, counts, duration),
        "ok": run.status in ENDED and not unmet and not stats.failure_kinds,
        "ended": timestamp(run.ended) if run.ended else None,
        "fields": {name: {k: rounded_down(v) for k, v in shares.items()} for name, shares in fields.items()},
        "warnings": map_text(list(stats.warnings.values()), mask),
        "unmet": unmet,
        "max_pages_reached": limit if limit is not None and run.counts.requested >= limit else None,
        "datasets": {name: len(dataset) for name, dataset in datasets.items()},
        "failure_kinds": dict(stats.failure_kinds.most_common()),
        "replayable": dict(stats.replayable.most_common()),
        "skipped_examples": map_text(dict(stats.skipped_examples), mask),
        "timeline": timeline(run, stats),
    }


def _base_report(
    spider: Spider, run: Run, status: Status, counts: ReportStats, duration: float
) -> BriefReport:
    requested = counts["requested_pages"]
    total = requested + counts["pending_pages"]
    return {
        "ok": False,
        "spider": spider.name,
        "run": run.number,
        "status": status,
        "progress": rounded_down(requested / total) if total else 1.0 if status in ENDED else 0.0,
        "duration": round(duration, 3),
        "speed": round(requested / duration, 2) if duration else 0,
        "began": timestamp(run.began),
        "ended": None,
        "stats": counts,
        "fields": {},
        "warnings": [],
        "unmet": [],
        "error": None,
        "outputs": [],
        "baseline": None,
        "shrank": run.shrank,
        "withheld": run.withheld,
    }


def _counts(stats: Stats, failed: int, records: int, duplicates: int) -> ReportStats:
    return {
        "requested_pages": stats.successful + failed,
        "successful_pages": stats.successful,
        "failed_pages": failed,
        "pending_pages": stats.pending,
        "empty_pages": stats.empty,
        "records": records,
        "held_records": stats.held_records,
        "duplicate_records": duplicates,
        "skipped": {reason: count for reason, count in sorted(stats.skipped.items()) if count},
        "pagination_ended": dict(sorted(stats.pagination_ended.items())),
    }


def is_wrong(report: Report) -> bool:
    """Whether someone should look at the run. A warning that repeats the user's choice does not count."""
    warned = any(warning["message"] not in CHOICES for warning in report["warnings"])
    return not report["ok"] or report["shrank"] or warned


def rounded_down(share: float) -> float:
    """To four places, and never up to 1: nearly all is not all."""
    return min(round(share, 4), 0.9999) if share < 1 else 1.0


def unmet_expectations(
    expect: Expect, results: RunResults, fields: dict[str, dict[str, float]]
) -> Iterator[str]:
    run, stats = results.run, results.stats
    least, got = expect.min_records, results.records
    if least is None:
        # A run that a limit stopped before its first page with rows has not had the chance.
        had_chance = run.status != "limited" or stats.record_pages > 0
        least = 1 if run.layout.makes_records and had_chance else 0
        got = sum(len(each) for name, each in results.spool.datasets.items() if name not in run.layout.tags)
    if got < least:
        yield f"Expected at least {counted(least, 'record')} (expect.min_records), and got {got:,}."
    if expect.max_empty is not None and stats.empty > expect.max_empty * stats.record_pages:
        yield (
            f"{stats.empty:,} of {counted(stats.record_pages, 'page')} had no rows; "
            f"expect.max_empty allows {expect.max_empty:.0%}."
        )
    for wanted, least_share in expect.filled.items():
        shares = {
            dataset: share
            for dataset, columns in fields.items()
            for column, share in columns.items()
            if wanted in (column, f"{dataset}.{column}")
        }
        for dataset, share in (shares or {"": 0.0}).items():
            if share < least_share:
                where = f" in {dataset}" if len(shares) > 1 else ""
                yield (
                    f"{wanted} is filled in {math.floor(share * 1000) / 10:g}% of the records{where}; "
                    f"expect.filled asks for {least_share * 100:g}%."
                )


def timeline(run: Run, stats: Stats) -> Timeline:
    span = max(0, run.clock.last_commit - run.began)
    step = next(
        (size for size in STEP_SIZES if span < size * TIMELINE_STEPS), span // (TIMELINE_STEPS - 1) + 1
    )
    steps = int(span / step) + 1

    def counts(times: Sequence[float]) -> list[int]:
        buckets, began = [0] * steps, run.began
        for bucket, count in Counter(int((time - began) / step) for time in times).items():
            buckets[min(steps - 1, max(0, bucket))] += count
        return buckets

    return {"step": step, "pages": counts(stats.success_times), "failed": counts(stats.failure_times)}
