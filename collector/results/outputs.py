"""Writing a run to its outputs. One that fails does not keep the others from being written."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Self

from collector.errors import CollectorError, OutputError
from collector.output import Adapter, StreamAdapter
from collector.results.collect import RunResults
from collector.results.report import Report
from collector.results.streams import StreamSender
from collector.spider.definition import Spider
from collector.store.runs import Run
from collector.store.store import Store


class OutputWriter:
    def __init__(
        self, spider: Spider, store: Store, run: Run, adapters: Sequence[Adapter], live: bool
    ) -> None:
        """`live`: streams keep their place in the store. Otherwise they are sent the whole run."""
        self.adapters = adapters
        self.senders: dict[Adapter, StreamSender] = {}
        self.closing = ExitStack()
        for adapter in adapters:
            if (
                isinstance(adapter, StreamAdapter)
                and adapter.streams
                and not (adapter.rewinds and run.replays)
            ):
                self.senders[adapter] = StreamSender(
                    store.db.another(), run, adapter, spider.http, resumes=live
                )
                self.closing.callback(self.senders[adapter].close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.closing.close()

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
            report.update(ok=False, error="\n".join(errors))

    def _write(self, adapter: Adapter, results: RunResults, keep_existing: bool) -> Sequence[str]:
        if sender := self.senders.get(adapter):
            sender.finish()
            # A stream carries one run, and an incremental spider's file must hold the earlier ones too.
            if not sender.adapter.rewinds or (results.found and not results.run.layout["incremental"]):
                return [sender.adapter.label]
        if keep_existing and (not adapter.files or any(path.exists() for path in adapter.files)):
            return []
        return adapter.write(list(results.spool.datasets.values()))


def raise_if_failed(report: Report) -> None:
    if report["error"]:
        raise OutputError(report["error"])
