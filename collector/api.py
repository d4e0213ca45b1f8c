"""Loading and running a spider from Python. A report is a dict with the keys of report.json."""

import json
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypedDict, Unpack

from collector.crawl.handle import RunHandle
from collector.crawl.runner import Options, RunCallbacks, Runner, open_runner
from collector.crawl.signals import stop_on_signals
from collector.errors import UsageError
from collector.model import Record
from collector.results.collect import collect_results
from collector.results.queries import find_run
from collector.results.report import Report
from collector.spider.definition import RECORDS, Spider
from collector.spider.load import load_spider, parse_spider
from collector.spider.yaml.mappings import read_mapping
from collector.store.opening import open_store, run_directory
from collector.store.replay import ReplaySelection

DICT_NAME = "(spider)"  # stands for the file of a spider that was given as a dict

Scalar = str | int | float | bool | Path | None


class RunOptions(TypedDict, total=False):
    directory: str | Path
    state: str
    outputs: Sequence[str | Path | Mapping[str, Any]]
    offline: bool
    allow_programs: bool


def load(
    path: str | Path | Mapping[str, Any],
    *,
    vars: Mapping[str, Scalar] | None = None,
    settings: Mapping[str, Scalar] | None = None,
) -> Spider:
    """Read and check a spider file, or a dict of its keys. `vars` and `settings` are as --var and --set."""
    texts = {"vars": _as_typed(vars or {}), "settings": _as_typed(settings or {})}
    if isinstance(path, Mapping):
        return parse_spider(
            read_mapping(path, DICT_NAME), DICT_NAME, vars=texts["vars"], settings=texts["settings"]
        )
    return load_spider(path, **texts)


def _as_typed(values: Mapping[str, Scalar]) -> dict[str, str]:
    """Each value as it would be typed on the command line."""
    return {
        name: json.dumps(value) if isinstance(value, int | float | None) else str(value)
        for name, value in values.items()
    }


def run(
    spider: Spider,
    *,
    restart: bool = False,
    reuse: bool = False,
    full: bool = False,
    **options: Unpack[RunOptions],
) -> Report:
    """Resume the unfinished run, or start a new one. Failed pages do not raise: look at `report["ok"]`."""
    with _runner(spider, options, create=True) as runner:
        return runner.run(restart, full, reuse=reuse)


def resume(spider: Spider, **options: Unpack[RunOptions]) -> Report:
    """Carry on with the last run. It never starts another."""
    with _runner(spider, options, create=False) as runner:
        return runner.resume()


def replay(
    spider: Spider,
    *,
    kinds: Iterable[str] = (),
    match: str | None = None,
    empty: bool = False,
    **options: Unpack[RunOptions],
) -> Report:
    """Fetch the last run's failed pages again, and what they lead to."""
    with _runner(spider, options, create=False) as runner:
        return runner.replay(ReplaySelection(frozenset(kinds), match, empty))


def publish(spider: Spider, **options: Unpack[RunOptions]) -> Report:
    """Accept the last run although it shrank or was withheld, and write its outputs."""
    with _runner(spider, options, create=False) as runner:
        return runner.publish()


def records(
    spider: Spider,
    dataset: str | None = None,
    *,
    run: int | None = None,
    directory: str | Path | None = None,
    state: str | None = None,
) -> Iterator[Record]:
    """A run's stored records in output order: by default the last run's, from its main dataset."""
    with (
        open_store(spider, run_directory(spider, directory), state) as store,
        collect_results(store, find_run(store, spider, run).number) as results,
    ):
        datasets = results.spool.datasets
        name = dataset or (next(iter(datasets)) if len(datasets) == 1 else RECORDS)
        if name not in datasets:
            raise UsageError(f'There is no dataset "{name}". Name one of: {", ".join(datasets) or "none"}.')
        yield from datasets[name]


@contextmanager
def _runner(spider: Spider, options: RunOptions, create: bool) -> Iterator[Runner]:
    def command(name: str, *rest: str) -> str:
        place = ["--dir", str(options["directory"])] if "directory" in options else []
        return shlex.join(["collector", name, str(spider.path), *place, *rest])

    with (
        open_runner(spider, Options(**options), RunCallbacks(command), RunHandle(), create=create) as runner,
        stop_on_signals(runner.handle, lambda interruption: runner.report_interruption()),
    ):
        yield runner
