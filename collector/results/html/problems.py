"""What the run did not collect, and why: failures, warnings, skips and the ends of pagination."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from collector.model import Record
from collector.results import glossary
from collector.results.html.elements import Content, SafeHtml, element, link, note, section, table
from collector.results.html.verdict import Command, is_about_the_run, with_code
from collector.results.remedies import REMEDIES, replayable
from collector.results.report import Report
from collector.text import counted, shorten

UNFOLDED = 5
WARNINGS_SHOWN = 100


def failed_pages(report: Report, failures: Sequence[Record], command: Command) -> SafeHtml | None:
    groups = [
        _failure_group(report, kind, count, [entry for entry in failures if entry["kind"] == kind], command)
        for kind, count in _commonest_first(report["failure_kinds"])
    ]
    return section("Failures", groups, name="failures") if groups else None


def warnings(listed: Sequence[Record]) -> SafeHtml | None:
    listed = [warning for warning in listed if not is_about_the_run(warning)]
    if not listed:
        return None
    rest = len(listed) - WARNINGS_SHOWN
    return section(
        "Warnings",
        table(["Count", "Warning"], map(_warning, listed[:WARNINGS_SHOWN]), "counts"),
        note(f"report.json has {rest:,} more.") if rest > 0 else None,
        name="warnings",
    )


def skips(report: Report) -> SafeHtml | None:
    if not (counts := report["stats"]["skipped"]):
        return None
    reasons = _reasons(counts, glossary.skip_meaning, report["skipped_examples"])
    return section("Skipped links and rows", reasons, name="skips")


def pagination_endings(report: Report) -> SafeHtml | None:
    if not (counts := report["stats"]["pagination_ended"]):
        return None
    return section("Why pagination ended", _reasons(counts, glossary.ending_meaning, {}), name="pagination")


def _commonest_first(counts: Mapping[str, int]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))


def _failure_group(
    report: Report, kind: str, count: int, listed: Sequence[Record], command: Command
) -> SafeHtml:
    by_error: dict[str, list[SafeHtml]] = {}
    for entry in listed:
        by_error.setdefault(shorten(entry["error"], 400), []).append(_failed_page(entry))
    errors = [element("div", error, _folded(pages), class_="error") for error, pages in by_error.items()]
    return element(
        "article",
        element("h3", f"{counted(count, 'page')}: {glossary.failure_meaning(kind)}"),
        _folded(errors),
        note(f"failures.json lists all {count:,}.") if count > len(listed) else None,
        _remedies(kind, count, replayable(report).get(kind, 0), command),
        class_="cause",
    )


def _remedies(kind: str, count: int, may_pass: int, command: Command) -> Iterator[SafeHtml]:
    if may_pass:
        yield note("To try only these again:")
        yield element("pre", command("replay", "--kind", kind))
    if may_pass < count and (remedy := REMEDIES.get(kind)):
        yield note(
            with_code(
                f"Asking again will not help{' with all' if may_pass else ''}. Run this {remedy.advice}:"
            )
        )
        yield element("pre", command(*remedy.command))


def _failed_page(entry: Record) -> SafeHtml:
    attempts, found_on = entry.get("attempts") or 0, entry.get("found_on")
    return note(
        link(entry["url"]),
        [" · found on ", link(found_on)] if found_on else None,
        f" · tried {attempts} times" if attempts > 1 else None,
    )


def _folded(items: Sequence[SafeHtml]) -> Content:
    first, rest = items[:UNFOLDED], items[UNFOLDED:]
    return [first, element("details", element("summary", f"Show {len(rest)} more"), rest) if rest else None]


def _warning(warning: Record) -> list[SafeHtml]:
    field, sample, url = warning.get("field"), warning.get("sample"), warning.get("url")
    example: Content = [
        ["For example ", element("q", shorten(sample, 200)), " "] if sample else None,
        ["on " if sample else "On ", link(url)] if url else None,
    ]
    what: Content = [
        [element("code", field), " "] if field else None,
        with_code(warning["message"]),
        note(example),
    ]
    return [element("td", f"{warning['count']:,}"), element("td", what)]


def _reasons(
    counts: Mapping[str, int], meaning: Callable[[str], str], examples: Mapping[str, Sequence[str]]
) -> SafeHtml:
    def row(reason: str, count: int) -> list[SafeHtml]:
        urls = (note(link(url)) for url in examples.get(reason, ()))
        return [
            element("td", f"{count:,}"),
            element("td", meaning(reason), urls),
        ]

    return table(["Count", "Reason"], (row(*item) for item in _commonest_first(counts)), "counts")
