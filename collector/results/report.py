"""report.json, report.html and failures.json."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from collector.files import replacing
from collector.results.collect import RunResults
from collector.results.stats import Stats
from collector.spider.definition import Expect, Spider
from collector.store.runs import Run, Status
from collector.text import counted, timestamp

Report = dict[str, Any]
SAMPLES = 10
TIMELINE_STEPS = 120
STEP_SIZES = (0.1, 0.25, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600)


def brief_report(spider: Spider, run: Run, status: Status, error: str | None = None) -> Report:
    """From the run's own counters, for when there is no time to read it through."""
    requested, duration = run.done + run.failed, run.elapsed(run.last_commit)
    counts = {
        "requested_pages": requested,
        "successful_pages": run.done,
        "failed_pages": run.failed,
        "pending_pages": max(0, run.admitted + run.waiting - requested),
        "empty_pages": 0,
        "records": run.records,
        "held_records": 0,
        "duplicate_records": 0,
        "skipped": {},
        "pagination_ended": {},
    }
    return {
        "ok": False,
        "spider": spider.name,
        "run": run.number,
        "status": status,
        **pace(counts, duration, ended=False),
        "began": timestamp(run.began),
        "ended": None,
        "stats": counts,
        "fields": {},
        "warnings": [],
        "unmet": [],
        "error": error,
        "outputs": [],
    }


def build_report(spider: Spider, results: RunResults) -> Report:
    run, stats, datasets = results.run, results.stats, results.spool.datasets
    fields = {
        name: {column: count / (len(dataset) or 1) for column, count in dataset.filled.items()}
        for name, dataset in datasets.items()
    }
    ended = run.status in ("completed", "limited")
    unmet = list(unmet_expectations(spider.expect, results, fields)) if ended else []
    counts = stats_of(results)
    return brief_report(spider, run, run.status) | {
        "ok": ended and not unmet and not stats.failure_kinds,
        **pace(counts, run.elapsed(results.now if run.status == "running" else run.last_commit), ended),
        "ended": timestamp(run.ended) if run.ended else None,
        "stats": counts,
        "fields": {name: {k: rounded_down(v) for k, v in shares.items()} for name, shares in fields.items()},
        "warnings": list(stats.warnings.values()),
        "unmet": unmet,
        "max_pages_reached": max_pages_reached(run),
        "datasets": {name: len(dataset) for name, dataset in datasets.items()},
        "failure_kinds": dict(stats.failure_kinds.most_common()),
        "skipped_examples": dict(stats.skipped_examples),
        "timeline": timeline(run, stats),
    }


def max_pages_reached(run: Run) -> int | None:
    """The limit, if it is what stopped the run."""
    most = run.policy.max_pages
    return most if run.status == "limited" and most is not None and run.done + run.failed >= most else None


def stats_of(results: RunResults) -> dict[str, Any]:
    stats, datasets = results.stats, results.spool.datasets.values()
    return {
        "requested_pages": stats.successful + len(stats.failed),
        "successful_pages": stats.successful,
        "failed_pages": len(stats.failed),
        "pending_pages": stats.pending,
        "empty_pages": stats.empty,
        "records": results.records,
        "held_records": stats.held_records,
        "duplicate_records": sum(dataset.duplicates[results.run.number] for dataset in datasets),
        "skipped": {reason: count for reason, count in sorted(stats.skipped.items()) if count},
        "pagination_ended": dict(sorted(stats.pagination_ended.items())),
    }


def pace(counts: dict[str, Any], duration: float, ended: bool) -> dict[str, float]:
    requested, pending = counts["requested_pages"], counts["pending_pages"]
    return {
        "progress": rounded_down(requested / (requested + pending)) if requested + pending else float(ended),
        "duration": round(duration, 3),
        "speed": round(requested / duration, 2) if duration else 0,
    }


def rounded_down(share: float) -> float:
    """To four places, and never up to 1: nearly all is not all."""
    return min(round(share, 4), 0.9999) if share < 1 else 1.0


def unmet_expectations(
    expect: Expect, results: RunResults, fields: dict[str, dict[str, float]]
) -> Iterator[str]:
    stats = results.stats
    least, got = expect.min_records, results.records
    if least is None:
        # A run that a limit stopped before its first page with rows has not had the chance.
        had_chance = results.run.status != "limited" or stats.record_pages > 0
        least, got = int(results.run.layout["makes_records"] and had_chance), results.own_records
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


def timeline(run: Run, stats: Stats) -> dict[str, Any]:
    span = max(0, run.last_commit - run.began)
    step = next(
        (size for size in STEP_SIZES if span < size * TIMELINE_STEPS), span // (TIMELINE_STEPS - 1) + 1
    )
    steps = int(span / step) + 1

    def counts(times: Sequence[float]) -> list[int]:
        buckets = [0] * steps
        for time in times:
            buckets[min(steps - 1, max(0, int((time - run.began) / step)))] += 1
        return buckets

    return {"step": step, "pages": counts(stats.success_times), "failed": counts(stats.failure_times)}


def write_report_json(directory: Path, report: Report) -> None:
    with replacing(directory / "report.json") as file:
        file.write(json.dumps(report, indent=2, ensure_ascii=False) + "\n")


def write_reports(directory: Path, report: Report, results: RunResults, command: Callable[..., str]) -> None:
    from collector.results.html import render_report

    with replacing(directory / "failures.json") as file:
        file.write("[")
        file.writelines(
            f"{',' * bool(at)}\n  {line}" for at, line in enumerate(results.spool.failure_lines())
        )
        file.write("\n]\n" if results.stats.failure_kinds else "]\n")
    samples = {name: list(islice(dataset, SAMPLES)) for name, dataset in results.spool.datasets.items()}
    with replacing(directory / "report.html") as file:
        file.write(render_report(report, results.stats.first_failures, samples, command))
    write_report_json(directory, report)
