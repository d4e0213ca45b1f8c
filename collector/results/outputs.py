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
        self.feeds: dict[Adapter, StreamSender] = {}
        self.closing = ExitStack()
        for adapter in adapters:
            if (
                isinstance(adapter, StreamAdapter)
                and adapter.streams
                and not (adapter.rewinds and run.replays)
            ):
                self.feeds[adapter] = StreamSender(
                    store.db.another(), run, adapter, spider.http, resumes=live
                )
                self.closing.callback(self.feeds[adapter].close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.closing.close()

    def start_streams(self) -> None:
        for feed in self.feeds.values():
            feed.thread.start()

    def publish(self, settled: RunResults, report: Report) -> None:
        """The places written, and what went wrong, go into the report."""
        errors = []
        spare_earlier = not settled.found and not (report["ok"] and report["status"] == "completed")
        for adapter in self.adapters:
            try:
                report["outputs"] += self.write(adapter, settled, spare_earlier)
            except CollectorError as error:
                errors.append(str(error))
            except Exception as error:  # an adapter from another package
                errors.append(
                    f"The {adapter.destination.adapter} output failed: {type(error).__name__}: {error}"
                )
        if errors:
            report.update(ok=False, error="\n".join(errors))

    def write(self, adapter: Adapter, settled: RunResults, spare_earlier: bool) -> Sequence[str]:
        if feed := self.feeds.get(adapter):
            feed.finish()
            # A stream carries one run, and an incremental spider's file must hold the earlier ones too.
            if not feed.adapter.rewinds or (settled.found and not settled.run.layout["incremental"]):
                return [feed.adapter.label]
        if spare_earlier and (not adapter.files or any(path.exists() for path in adapter.files)):
            return []
        return adapter.write(list(settled.spool.datasets.values()))


def raise_if_failed(report: Report) -> None:
    if report["error"]:
        raise OutputError(report["error"])
