"""The commands that only read a run: status and export. They work while it is going."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from collector.errors import OutputError, UsageError
from collector.results.collect import RunResults, collect_results
from collector.results.outputs.destinations import open_adapters
from collector.results.outputs.owed import outputs_need_other_vars
from collector.results.outputs.writer import OutputWriter, say_warnings
from collector.results.report import Report, build_report
from collector.spider.definition import Spider
from collector.spider.load import require_env
from collector.store.opening import no_run_yet
from collector.store.runs.run import Run
from collector.store.store import Store


def find_run(store: Store, spider: Spider, number: int | None = None) -> Run:
    runs = {run.number: run for run in store.runs()}
    if not runs:
        raise no_run_yet(spider, store.db.label)
    if number is not None and number not in runs:
        raise UsageError(
            f"There is no run {number}. Those kept (see keep_runs) are {', '.join(map(str, runs))}."
        )
    return runs[number or max(runs)]


def report_now(store: Store, spider: Spider, results: RunResults) -> Report:
    """A run that no process is working on was interrupted, whatever it last said."""
    if not results.run.finished:
        results.run.status = "running" if store.db.is_locked() or store.db.has_workers() else "interrupted"
        results.run.ended = None
    return build_report(spider, results)


def status(store: Store, spider: Spider) -> Report:
    run = find_run(store, spider)
    report: Report | None = store.report(run.number)
    if report:
        output_failed = report["error"] and run.ended and not store.db.is_locked()
        if run.finished or output_failed:
            return report
    with collect_results(store, run.number) as results:
        return report_now(store, spider, results)


def prepare_restoring(store: Store, spider: Spider, number: int | None) -> None:
    """Check that a run may be written to the spider's own outputs."""
    run = find_run(store, spider, number)
    if run.withheld:
        raise UsageError(
            f"Run {run.number} was withheld from the spider's outputs. To see its records, give -o."
        )
    if outputs_need_other_vars(spider, run):
        raise UsageError(f"Run {run.number} had other vars, which its outputs depend on. Give the same.")
    require_env(spider, ["outputs"])


def export(
    store: Store, spider: Spider, outputs: Sequence[str], number: int | None, directory: Path = Path()
) -> Report:
    run = find_run(store, spider, number)
    adapters = open_adapters(
        replace(spider, datasets=run.layout.datasets), outputs, directory / "records.json", run=run.times
    )
    with (
        collect_results(store, run.number) as results,
        closing(OutputWriter(spider, store, run, adapters, live=False)) as output_writer,
    ):
        report = report_now(store, spider, results)
        output_writer.write_all(results, report)
    say_warnings(adapters)
    if report["error"]:
        raise OutputError(report["error"])
    return report
