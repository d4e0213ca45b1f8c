"""The `text` of a notice: a few plain lines that make sense in a chat room or an inbox."""

import json
from collections.abc import Iterable, Iterator, Sequence

from collector.model import Record
from collector.results.diff.changes import Change, ChangeCounts
from collector.results.report import Report
from collector.text import counted, printable, shorten

FIELDS_SHOWN = 4
VERDICTS = ("This run shrank", "This run is withheld")


def changed_text(report: Report, counts: ChangeCounts, examples: Sequence[Change]) -> str:
    lines = [f"{report['spider']} changed in run {report['run']}: {counts}.", *map(_in_words, examples)]
    if rest := sum(counts) - len(examples):
        lines.append(f"And {rest:,} more.")
    return "\n".join(lines)


def broken_text(report: Report, failures: Sequence[Record], error: str | None) -> str:
    return "\n".join(
        [f"{report['spider']} is broken in run {report['run']}.", *_faults(report, failures, error)]
    )


def stopped_text(spider: str, error: str) -> str:
    return f"{spider} is broken: it could not go on.\n{error}"


def recovered_text(report: Report) -> str:
    return f"{report['spider']} has recovered. {_totals(report)}"


def ended_text(report: Report) -> str:
    return f"{report['spider']} ran. {_totals(report)}"


def _totals(report: Report) -> str:
    stats = report["stats"]
    records, pages = counted(stats["records"], "record"), counted(stats["successful_pages"], "page")
    limited = " A limit stopped it." if report["status"] == "limited" else ""
    return f"Run {report['run']} has {records} from {pages}.{limited}"


def _faults(report: Report, failures: Sequence[Record], error: str | None) -> Iterator[str]:
    if error:
        yield error
    if count := sum(report["failure_kinds"].values()):
        example = "".join(f", such as {each['url']}: {each['error']}" for each in failures[:1])
        yield printable(shorten(f"It had {counted(count, 'failure')}{example or '.'}", 500))
    yield from report["unmet"]
    yield from (each["message"] for each in report["warnings"] if each["message"].startswith(VERDICTS))


def _in_words(change: Change) -> str:
    if change.kind == "changed":
        differences = [f"{name} from {_value(old)} to {_value(new)}" for name, old, new in change.fields]
        line = f"Changed {_fields(change.record, change.key)}: {_some(differences)}"
    else:
        filled = (name for name, value in change.record.items() if value is not None and name != "source_url")
        line = f"{change.kind.title()} {_fields(change.record, dict.fromkeys([*change.key, *filled]))}"
    return printable(line)


def _fields(record: Record, names: Iterable[str]) -> str:
    return _some([f"{name} {_value(record.get(name))}" for name in names])


def _some(parts: list[str]) -> str:
    rest = len(parts) - FIELDS_SHOWN
    return " ".join(", ".join(parts[:FIELDS_SHOWN]).split()) + (f", and {rest} more" if rest > 0 else "")


def _value(value: object) -> str:
    return "nothing" if value is None else shorten(json.dumps(value, ensure_ascii=False), 120)
