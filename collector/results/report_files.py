"""The run directory's files for people and programs: report.json, report.html and failures.json."""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from urllib.parse import quote

from collector.fetch.auth.secret_vars import SecretVars
from collector.files import replacing
from collector.passwords import map_text
from collector.results.baseline.comparison import compare_with_baseline
from collector.results.collect import RunResults
from collector.results.report import BriefReport, Report
from collector.spider.definition import Spider
from collector.store.store import Store

SAMPLES = 10


def write_report_json(directory: Path, report: BriefReport) -> None:
    with replacing(directory / "report.json") as file:
        file.write(json.dumps(report, indent=2, ensure_ascii=False) + "\n")


def write_reports(
    directory: Path,
    store: Store,
    spider: Spider,
    report: Report,
    results: RunResults,
    command: Callable[..., str],
) -> None:
    from collector.results.html import render_report

    secrets = SecretVars(spider)
    mask = secrets.mask
    with replacing(directory / "failures.json") as file:
        file.write("[")
        for position, line in enumerate(results.spool.failure_lines()):
            shown = (
                json.dumps(map_text(json.loads(line), mask), ensure_ascii=False) if secrets.names else line
            )
            file.write(f",\n  {shown}" if position else f"\n  {shown}")
        file.write("\n]\n" if results.stats.failure_kinds else "]\n")
    samples = {name: list(islice(dataset, SAMPLES)) for name, dataset in results.spool.datasets.items()}
    failures, samples = map_text((results.stats.first_failures, samples), mask)
    if comparison := compare_with_baseline(store, spider, report, results):
        comparison.examples = [
            change._replace(record=map_text(change.record, mask), before=map_text(change.before, mask))
            for change in comparison.examples
        ]
    links = _links(directory, report["outputs"])
    with replacing(directory / "report.html") as file:
        file.write(render_report(report, failures, samples, command, comparison, links))
    write_report_json(directory, report)


def _links(directory: Path, outputs: Sequence[str]) -> dict[str, str]:
    """Relative, so that they still work when the project's folder is moved."""
    links = {}
    for place in filter(os.path.isfile, outputs):
        with suppress(ValueError):  # it is on another drive
            relative = os.path.relpath(os.path.realpath(place), os.path.realpath(directory))
            links[place] = quote(os.fsencode(Path(relative).as_posix()))
    return links
