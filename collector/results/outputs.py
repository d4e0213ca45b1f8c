"""Writing a run to its outputs and its report files. An output that fails does not stop the others."""

import json
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from collector.errors import CollectorError
from collector.files import replacing
from collector.output import Adapter, StreamAdapter
from collector.results.collect import RunResults
from collector.results.report import BriefReport, Report
from collector.results.streams import StreamSender
from collector.spider.definition import Spider
from collector.store.runs import Run
from collector.store.store import Store

SAMPLES = 10


class OutputWriter:
    def __init__(
        self, spider: Spider, store: Store, run: Run, adapters: Sequence[Adapter], live: bool
    ) -> None:
        """`live`: streams keep their place in the store. Otherwise they are sent the whole run."""
        self.adapters = adapters
        self.senders: dict[Adapter, StreamSender] = {
            each: StreamSender(store.db.another(), run, each, spider.http, resumes=live)
            for each in adapters
            if isinstance(each, StreamAdapter) and each.streams and not (each.rewinds and run.replay.count)
        }

    def close(self) -> None:
        with ExitStack() as stack:  # one that raises does not leave the others open
            for sender in self.senders.values():
                stack.callback(sender.close)

    def start_streams(self) -> None:
        for sender in self.senders.values():
            sender.thread.start()

    def write_all(self, results: RunResults, report: Report) -> None:
        """The places written, and what went wrong, go into the report."""
        errors = []
        keep_existing = not results.found and not (report["ok"] and report["status"] == "completed")
        for adapter in self.adapters:
            try:
                report["outputs"] += self._write(adapter, results, keep_existing)
            except CollectorError as error:
                errors.append(str(error))
            except Exception as error:  # an adapter from another package
                errors.append(
                    f"The {adapter.destination.adapter} output failed: {type(error).__name__}: {error}"
                )
        if errors:
            report["ok"], report["error"] = False, "\n".join(errors)

    def _write(self, adapter: Adapter, results: RunResults, keep_existing: bool) -> Sequence[str]:
        if sender := self.senders.get(adapter):
            sender.finish()
            # A stream carries one run, and an incremental spider's file must hold the earlier ones too.
            if not sender.adapter.rewinds or (results.found and not results.run.layout.incremental):
                return [sender.adapter.label]
        if keep_existing and (not adapter.files or any(path.exists() for path in adapter.files)):
            return []
        return adapter.write(list(results.spool.datasets.values()))


def write_report_json(directory: Path, report: BriefReport) -> None:
    with replacing(directory / "report.json") as file:
        file.write(json.dumps(report, indent=2, ensure_ascii=False) + "\n")


def write_reports(directory: Path, report: Report, results: RunResults, command: Callable[..., str]) -> None:
    from collector.results.html import render_report

    with replacing(directory / "failures.json") as file:
        file.write("[")
        for position, line in enumerate(results.spool.failure_lines()):
            file.write(f",\n  {line}" if position else f"\n  {line}")
        file.write("\n]\n" if results.stats.failure_kinds else "]\n")
    samples = {name: list(islice(dataset, SAMPLES)) for name, dataset in results.spool.datasets.items()}
    with replacing(directory / "report.html") as file:
        file.write(render_report(report, results.stats.first_failures, samples, command))
    write_report_json(directory, report)
