"""Writing a run to its outputs and its report files. An output that fails does not stop the others."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Protocol, runtime_checkable

from collector import logs
from collector.errors import CollectorError, OutputError
from collector.output import Adapter, StreamAdapter
from collector.results.baseline.lookup import baseline_of
from collector.results.baseline.verdict import warning
from collector.results.collect import RunResults
from collector.results.outputs.earlier_files import EarlierFile
from collector.results.outputs.s3 import S3Output
from collector.results.outputs.streams import StreamSender
from collector.results.report import Report
from collector.spider.definition import Spider
from collector.store.runs.run import Run, RunVerdict
from collector.store.store import Store
from collector.text import printable


@runtime_checkable
class HasDatasetFiles(Protocol):
    paths: dict[str, Path]


class OutputWriter:
    def __init__(
        self, spider: Spider, store: Store, run: Run, adapters: Sequence[Adapter], live: bool
    ) -> None:
        """`live`: streams keep their place in the store. Otherwise they are sent the whole run."""
        self.adapters = adapters
        self._store, self._run, self._live = store, run, live
        self.blocked: dict[str, int] = {}  # outputs that an earlier run must write first, with its number
        self.senders: dict[Adapter, StreamSender] = {
            each: StreamSender(store.db.another(), run, each, spider.http, resumes=live)
            for each in adapters
            if isinstance(each, StreamAdapter)
            and each.streams
            and not (each.rewinds and (run.replay.count or _must_wait(spider, run, each)))
        }

    def close(self) -> None:
        with ExitStack() as stack:  # one that raises does not leave the others open
            for sender in self.senders.values():
                stack.callback(sender.close)

    def start_streams(self) -> None:
        for adapter, sender in self.senders.items():
            if output_name(adapter) not in self.blocked:
                if adapter.files and baseline_of(self._run, self._store.runs()):
                    for file in _earlier_files(adapter):
                        file.save()
                sender.thread.start()

    def write_all(self, results: RunResults, report: Report, verdict: RunVerdict | None = None) -> list[str]:
        """Name the outputs that did not fail. The places written, and what went wrong, go into the report."""
        errors, failed = [], set()
        verdict = verdict or RunVerdict()
        is_good = verdict.published or (report["ok"] and report["status"] == "completed")
        # Outputs may share a file, so what exists is settled before any is written.
        existing = list(filter(_may_exist, self.adapters)) if verdict.withheld or not results.found else []
        for adapter in self.adapters:
            keep = adapter in existing and not results.found and not is_good
            try:
                if verdict.withheld and adapter in existing:
                    report["outputs"] += self._write_withheld(adapter, results)
                else:
                    report["outputs"] += self._write(adapter, results, keep)
                for file in _earlier_files(adapter) if self._live else ():
                    file.discard()
                report["warnings"] += map(warning, adapter.warnings)
                continue
            except CollectorError as error:
                errors.append(str(error))
            except Exception as error:  # an adapter from another package
                errors.append(
                    f"The {adapter.destination.adapter} output failed: {type(error).__name__}: {error}"
                )
            failed.add(output_name(adapter))
        if errors:
            report["ok"], report["error"] = False, "\n".join(errors)
        return [name for name in map(output_name, self.adapters) if name not in failed]

    def _write_withheld(self, adapter: Adapter, results: RunResults) -> Sequence[str]:
        """Of an output that was there, only a stream and the files that it lacked are written."""
        is_stream = isinstance(adapter, StreamAdapter) and not adapter.files
        missing = _missing_datasets(adapter) if results.found else []
        places = self._write(adapter, results, keep=not is_stream or not results.found)
        if files := _earlier_files(adapter):
            places = []
            for file in files:
                file.restore()
        datasets = list(results.spool.datasets.values())
        return [*places, *(place for each in missing for place in each.write(datasets))]

    def _write(self, adapter: Adapter, results: RunResults, keep: bool) -> Sequence[str]:
        if earlier := self.blocked.get(output_name(adapter)):
            raise OutputError(f"The {adapter.destination.adapter} output waits for run {earlier}'s records.")
        if sender := self.senders.get(adapter):
            sender.finish()
            # A stream carries one run, and an incremental spider's file must hold the earlier ones too.
            if not sender.adapter.rewinds or (results.found and not results.run.layout.incremental):
                return [sender.adapter.label]
        return [] if keep else adapter.write(list(results.spool.datasets.values()))


def say_warnings(adapters: Sequence[Adapter]) -> None:
    """For the commands that write outputs and show no report."""
    for message in (message for adapter in adapters for message in adapter.warnings):
        logs.say(f"Warning: {printable(message)}", "warning")


def output_name(adapter: Adapter) -> str:
    """Tells an output from a spider's others, without its options, which may hold a secret."""
    place = ", ".join(map(str, adapter.files)) or getattr(adapter, "label", "")
    return f"{adapter.destination.adapter} {place} {adapter.destination.options.get('dataset', '')}"


def _may_exist(adapter: Adapter) -> bool:
    if isinstance(adapter, S3Output):
        return adapter.may_exist()
    return not adapter.files or any(EarlierFile(path).existed() for path in adapter.files)


def _earlier_files(adapter: Adapter) -> list[EarlierFile]:
    rewinds = isinstance(adapter, StreamAdapter) and adapter.rewinds
    return list(map(EarlierFile, adapter.files)) if rewinds else []


def _missing_datasets(adapter: Adapter) -> list[Adapter]:
    """Where an output has a file for each dataset, an adapter for each file that is not there."""
    destination = adapter.destination
    return [
        type(adapter)(
            replace(destination, options={**destination.options, "path": str(path), "dataset": name})
        )
        for name, path in (adapter.paths.items() if isinstance(adapter, HasDatasetFiles) else ())
        if not EarlierFile(path).existed()
    ]


def _must_wait(spider: Spider, run: Run, adapter: Adapter) -> bool:
    """Whether a file that could grow during the crawl must instead wait for the run's verdict."""
    guarded = run.withheld or run.history.full or spider.expect.max_drop is not None
    return guarded and _may_exist(adapter)
