"""report.html: one file that loads nothing and runs nothing. Problems come before what went well."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from collector.model import Record
from collector.results.baseline.comparison import Comparison
from collector.results.html import problems, verdict
from collector.results.html.baseline import against_baseline
from collector.results.html.datasets import datasets
from collector.results.html.elements import SafeHtml, element
from collector.results.html.timeline import pages_over_time
from collector.results.report import Report
from collector.version import VERSION

STYLE = Path(__file__).with_name("report.css")
POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def render_report(
    report: Report,
    failures: Sequence[Record],
    samples: Mapping[str, Sequence[Record]],
    command: verdict.Command,
    comparison: Comparison | None = None,
    links: Mapping[str, str] | None = None,
) -> str:
    """`report` is report.json, and `failures` and `samples` are the first few of each kind and dataset.

    `command("replay", "--kind", "timeout")` gives the shell line that does so for this spider.
    """
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", http_equiv="Content-Security-Policy", content=POLICY),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("title", f"{report['spider']}, run {report['run']}: {verdict.verdict(report)[0]}"),
        element("style", SafeHtml(STYLE.read_text(encoding="utf-8"))),
    )
    body = element(
        "main",
        verdict.heading(report),
        verdict.summary(report, command, links or {}),
        against_baseline(report, comparison, command),
        verdict.figures(report),
        problems.failed_pages(report, failures, command),
        problems.warnings(report["warnings"]),
        datasets(report, samples),
        problems.skips(report),
        problems.pagination_endings(report),
        pages_over_time(report["timeline"]),
        element("footer", f"Made by collector {VERSION}. The same figures are in report.json."),
    )
    return f"<!doctype html>\n{element('html', head, element('body', body), lang='en').html}\n"
