"""A report in a few lines: what was collected, where it is, and what to type next."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from collector.cli.hints import next_command, secret_vars
from collector.model import Record
from collector.results.remedies import other_remedies, replayable
from collector.results.report import Report
from collector.text import counted, shorten

WARNINGS_SHOWN = 8
FAILURES_SHOWN = 3
OUTCOMES = {"running": "is running", "interrupted": "was interrupted", "limited": "is limited"}


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def summary(report: Report, directory: Path | None, failures: Sequence[Record] = ()) -> str:
    stats = report["stats"]
    failed = f" ({stats['failed_pages']:,} failed)" if stats["failed_pages"] else ""
    lines = [
        f"{report['spider']}: run {report['run']} {outcome(report)}. "
        f"{counted(stats['records'], 'record')} from "
        f"{counted(stats['requested_pages'], 'page')}{failed} in {duration(report['duration'])}."
    ]
    last_label = None
    for label, text in details(report, directory, failures):
        lines.append(f"  {'' if label == last_label else label + ':':<10}{text}")
        last_label = label
    return secret_vars().mask("\n".join(lines))


def outcome(report: Report) -> str:
    if report["error"]:
        return "is unfinished: an output failed"
    if report.get("withheld"):
        return "shrank, and was withheld" if report["shrank"] else "was withheld"
    words = OUTCOMES.get(report["status"], "completed")
    if report.get("shrank"):
        return f"{words}, but shrank"
    return "completed, but not well" if words == "completed" and not report["ok"] else words


def details(report: Report, directory: Path | None, failures: Sequence[Record]) -> Iterator[tuple[str, str]]:
    stats = report["stats"]
    if (baseline := report.get("baseline")) and (report["shrank"] or report["withheld"]):
        yield (
            "Before",
            f"{counted(baseline['records'], 'record')} in run {baseline['run']}, the last good one",
        )
    if len(report["datasets"]) > 1:
        yield "Records", ", ".join(f"{count:,} in {name}" for name, count in report["datasets"].items())
    for label, count, noun, rest in (
        ("Pending", stats["pending_pages"], "page", ""),
        ("Empty", stats["empty_pages"], "page", " without rows"),
        ("Held", stats["held_records"], "row", " waiting for a linked page"),
        ("Dropped", stats["duplicate_records"], "record", " with a repeated key"),
    ):
        if count:
            yield label, counted(count, noun) + rest
    for label, counts in (("Skipped", stats["skipped"]), ("Failed", report["failure_kinds"])):
        if counts:
            yield label, ", ".join(f"{count:,} {name}" for name, count in counts.items())
    causes = dict.fromkeys((each["url"], each["error"]) for each in failures)  # rows may share a page
    for url, error in list(causes)[:FAILURES_SHOWN]:
        yield "Failed", f"{shorten(secret_vars().mask(url), 120)}: {shorten(error, 400)}"
    yield from (("Warning", text) for text in warnings(report["warnings"]))
    yield from (("Unmet", sentence) for sentence in report["unmet"])
    yield from (("Wrote", place) for place in report["outputs"])
    if report["status"] in ("completed", "limited") and not report["outputs"]:
        why = "the run is withheld, so" if report.get("withheld") else "with no record to put in them,"
        yield "Wrote", f"nothing: {why} earlier outputs were left as they were"
    if directory:
        yield "Report", str(directory / "report.html")
    yield from (("Next", text) for text in next_steps(report))


def warnings(found: Sequence[Record]) -> Iterator[str]:
    for warning in found[:WARNINGS_SHOWN]:
        field = f"{warning['field']}: " if warning["field"] else ""
        extras = [f"{warning['count']:,} times"] if warning["count"] > 1 else []
        extras += [f'such as "{shorten(warning["sample"])}"'] if warning["sample"] else []
        yield field + warning["message"] + (f" ({', '.join(extras)})" if extras else "")
    if len(found) > WARNINGS_SHOWN:
        yield f"and {len(found) - WARNINGS_SHOWN} more in the report"


def next_steps(report: Report) -> Iterator[str]:
    if report["status"] == "running":
        return
    if report["status"] == "interrupted":
        yield f"{next_command('resume')}  # carries on; nothing is lost"
        return
    if most := report.get("max_pages_reached"):
        higher = {"limits.max_pages": str(10 * most)}
        yield f"{next_command('resume', settings=higher)}  # limits.max_pages stopped it at {most:,}"
    elif report["status"] == "limited":
        yield f"{next_command('resume')}  # carries on; limits.max_time starts again with each command"
    if replayable(report):
        yield f"{next_command('replay')}  # tries only what failed"
    for remedy in other_remedies(report):
        yield f"{next_command(*remedy.command)}  # {remedy.advice}"
    if not report["failure_kinds"] and (report["unmet"] or report.get("shrank")):
        yield f"{next_command('try')}  # shows what each selector finds on a page"
    if report.get("shrank") or report.get("withheld"):
        if report["stats"]["empty_pages"]:
            yield f"{next_command('replay', '--empty')}  # also tries the pages that had no rows"
        yield f"{next_command('repair')}  # finds new selectors, if the site has been redesigned"
        yield f"{next_command('publish')}  # accepts this run, if its records are right"
