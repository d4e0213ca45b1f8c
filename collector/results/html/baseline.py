"""The run beside its baseline: records, fields, and what changed."""

import json
from collections.abc import Iterator

from collector.results.baseline.comparison import Comparison
from collector.results.diff.changes import Change
from collector.results.html import wording
from collector.results.html.datasets import FIELDS_SHOWN
from collector.results.html.elements import Content, SafeHtml, element, note, section, table
from collector.results.html.verdict import Command
from collector.results.report import Report
from collector.text import shorten

FIELDS_OF_A_CHANGE = 5
UNKNOWN = "An unknown record was on a page that failed, or that this run did not reach."


def against_baseline(report: Report, comparison: Comparison | None, command: Command) -> SafeHtml | None:
    if comparison is None:
        return None
    before = comparison.baseline
    headings = ["", f"Run {before['run']}", "This run", "Difference"]
    return section(
        f"Compared with run {before['run']}",
        note(f"The last good run, of {wording.moment(before['began'])}."),
        table(headings, [*_count_rows(before, report), *_field_rows(before, report)], "compared"),
        _changes(comparison, command),
        name="baseline",
    )


def _count_rows(before: Report, now: Report) -> Iterator[list[SafeHtml]]:
    for name, count in now["datasets"].items():
        old = before["datasets"].get(name, 0)
        label = f"Records in “{name}”" if len(now["datasets"]) > 1 else "Records"
        yield _count_row(label, old, count, is_worse=now["shrank"] and count < old)
    then, stats = before["stats"], now["stats"]
    yield _count_row("Pages read", then["successful_pages"], stats["successful_pages"], is_worse=False)
    for label, was, count in (
        ("Pages failed", then["failed_pages"], stats["failed_pages"]),
        ("Pages without rows", then["empty_pages"], stats["empty_pages"]),
    ):
        if was or count:
            yield _count_row(label, was, count, is_worse=count > was)


def _count_row(label: str, old: int, new: int, is_worse: bool) -> list[SafeHtml]:
    return _row(label, f"{old:,}", f"{new:,}", f"{new - old:+,}" if new != old else "", is_worse)


def _field_rows(before: Report, now: Report) -> list[list[SafeHtml]]:
    """The fields whose share of values has moved, the greatest loss first."""
    moved = [
        (share - old, f"{dataset}.{name}" if len(now["fields"]) > 1 else name, old, share)
        for dataset, shares in now["fields"].items()
        if now["datasets"][dataset] and before["datasets"].get(dataset)
        for name, share in shares.items()
        if wording.percent(old := before["fields"][dataset].get(name, 0)) != wording.percent(share)
    ]
    return [
        _row(
            [element("code", name), " has a value"],
            wording.percent(old),
            wording.percent(new),
            f"{gain * 100:+.0f} points",
            is_worse=new < old * 0.9,
        )
        for gain, name, old, new in sorted(moved)[:FIELDS_SHOWN]
    ]


def _row(label: Content, old: str, new: str, difference: str, is_worse: bool) -> list[SafeHtml]:
    tone = "bad" if is_worse else None
    marked = (element("td", text, class_=tone) for text in (new, difference.replace("-", "\N{MINUS SIGN}")))
    return [element("td", label), element("td", old), *marked]


def _changes(comparison: Comparison, command: Command) -> Iterator[SafeHtml]:
    counts = comparison.counts
    if counts is not None and not any(counts):
        yield element("h3", "Every record is the same")
        return
    yield element("h3", "What changed" if counts is None else f"What changed: {counts}")
    if comparison.examples:
        yield table(["Change", "Record"], map(_change_row, comparison.examples), "changes")
    if counts and counts.unknown:
        yield note(UNKNOWN)
    if counts is None or sum(counts) > len(comparison.examples):
        yield note("To list every change:")
        yield element("pre", command("diff", "--from", str(comparison.baseline["run"])))


def _change_row(change: Change) -> list[SafeHtml]:
    names = change.key if change.before else [name for name in change.record if name != "source_url"]
    record = shorten(", ".join(f"{name}: {_shown(change.record.get(name))}" for name in names), 160)
    fields = (
        note(f"{name}: {_shown(old)} → {_shown(new)}")
        for name, old, new in change.fields[:FIELDS_OF_A_CHANGE]
    )
    return [element("td", change.kind.capitalize()), element("td", record, fields)]


def _shown(value: object) -> str:
    if value is None:
        return "no value"
    return shorten(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False), 60)
