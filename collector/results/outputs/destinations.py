"""From the entries of `outputs` or `-o` to adapters, with every mistake found before the crawl."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import EntryPoints, entry_points
from itertools import combinations
from pathlib import Path
from typing import Any

from collector import confinement
from collector.confinement import Place
from collector.errors import UsageError
from collector.model import RunTimes
from collector.output import Adapter, Destination, StreamAdapter
from collector.results.outputs.s3 import S3Output, is_s3
from collector.spider.definition import Spider
from collector.spider.templates.template import TemplateError

GROUP = "collector.adapters"
SUFFIX_ALIASES = {"db": "sqlite", "sqlite3": "sqlite", "ndjson": "jsonl"}
SCHEME_ALIASES = {"postgres": "postgresql"}
NOT_FILES = frozenset({"stdout", "streamer", "elasticsearch", "postgresql"})
RUN_FILES = ("state.db", "lock", "report.json", "failures.json")  # the first two mark a run directory
KINDS_OF_OUTPUT = (
    "Give a path or s3:// URL that ends in .json, .jsonl, .csv, .tsv, .xlsx, .parquet, .db or .sqlite, "
    "a postgresql:// URL, or - for standard output. Other destinations go in the spider's outputs, as "
    "{adapter: NAME, ...}."
)

Entry = str | Path | Mapping[str, Any]


def open_adapters(
    spider: Spider, entries: Sequence[Entry] | None, default: Path, *, run: RunTimes | None = None
) -> list[Adapter]:
    """`entries` replace the spider's outputs and are taken as typed. Nothing is written yet."""
    own = [] if entries else _own_entries(spider, run)
    adapters = [_open_own(spider, entry) for entry in own]
    adapters = adapters or [_open(spider, entry) for entry in entries or [default]]
    _protect_inputs(spider, adapters)
    for first, second in combinations(adapters, 2):
        if place := _clash(first, second):
            raise UsageError(f"Two outputs would write {place}. Remove one, or send it somewhere else.")
    return adapters


def _own_entries(spider: Spider, run: RunTimes | None) -> list[Entry]:
    names: dict[str, Any] = {"vars": spider.vars}
    if run:
        names["run"] = asdict(run)
    try:
        return [output.render(names) for output in spider.outputs]
    except TemplateError as error:
        raise UsageError(f"{spider.path.name}: an output cannot be worked out. {error}") from None


def place_of(entry: Entry) -> Place | None:
    """The file, database or bucket that an output names. An http URL is none: a spider may send anywhere."""
    options = entry if isinstance(entry, Mapping) else _as_options(entry)
    path, url = str(options.get("path", "")), str(options.get("url", ""))
    is_http = url.lower().startswith(("http://", "https://")) and options.get("adapter") != "postgresql"
    if is_s3(path) or (url and not is_http):
        return Place("connect", path if is_s3(path) else url)
    return Place("write", path) if path else None


def _open_own(spider: Spider, entry: Entry) -> Adapter:
    """A dataset's file lies beside the path that is named, and may be a link of its own."""
    bounds, place = confinement.current(), place_of(entry)
    if bounds and place:
        bounds.require(place)
    adapter = _open(spider, entry)
    if bounds and not (place and place.access == "write" and bounds.is_granted(place)):
        for path in adapter.files:
            bounds.require(Place("write", str(path)))
    return adapter


def _open(spider: Spider, entry: Entry) -> Adapter:
    options = dict(entry) if isinstance(entry, Mapping) else _as_options(entry)
    if is_s3(options.get("path")):
        options["url"] = options.pop("path")
    installed = entry_points(group=GROUP)
    name = str(options.pop("adapter", None) or _adapter_for(options, installed))
    dataset = options.get("dataset")
    if dataset is not None and dataset not in list(spider.datasets):
        raise UsageError(
            f'An output names the dataset "{dataset}", which this spider does not make. '
            f"Its datasets are: {', '.join(spider.datasets) or 'none'}."
        )
    if not isinstance(options.get("ordered", True), bool):
        raise UsageError(f'"ordered" in the {name} output must be true or false.')
    destination = Destination(options, spider.name, tuple(spider.datasets), name)
    # Another package's adapter that is named s3 takes these URLs itself.
    is_upload = is_s3(options.get("url")) and name not in (*NOT_FILES, "s3")
    adapter_class = _load(name, installed)
    return S3Output(destination, adapter_class) if is_upload else adapter_class(destination)


def _as_options(entry: object) -> dict[str, Any]:
    if not isinstance(entry, str | Path) or not str(entry):
        raise UsageError(f"An output is empty, or is not text. {KINDS_OF_OUTPUT}")
    if entry == "-":
        return {"adapter": "stdout"}
    return {"url" if "://" in str(entry) else "path": str(entry)}


def _adapter_for(options: Mapping[str, Any], installed: EntryPoints) -> str:
    """An installed adapter also answers to its name as a URL's scheme or a file's suffix."""
    if is_s3(options.get("url")) and "s3" not in installed.names:
        return _adapter_for({"path": options["url"].rpartition("/")[2]}, installed)
    if "url" in options:
        scheme = str(options["url"]).partition("://")[0].lower()
        name = SCHEME_ALIASES.get(scheme, scheme)
        shown = f"{scheme}://..."  # the rest may hold a password
    else:
        shown = str(options.get("path", ""))
        suffix = Path(shown).suffix[1:].lower()
        name = "" if suffix in NOT_FILES else SUFFIX_ALIASES.get(suffix, suffix)
    if name not in installed.names:
        raise UsageError(f"No adapter writes the output {shown!r}. {KINDS_OF_OUTPUT}")
    return name


def _load(name: str, installed: EntryPoints) -> type[Adapter]:
    if name not in installed.names:
        raise UsageError(
            f'There is no adapter named "{name}". Use one of {", ".join(sorted(installed.names))}, '
            "or install the package that has it."
        )
    try:
        found = installed[name].load()
    except Exception as error:  # another package's code
        raise UsageError(f'The adapter "{name}" does not load: {error}. Install it again.') from error
    if not (isinstance(found, type) and issubclass(found, Adapter)):
        raise UsageError(f'The adapter "{name}" must be a subclass of collector.output.Adapter.')
    return found


def _protect_inputs(spider: Spider, adapters: Sequence[Adapter]) -> None:
    seed_files = (path for seed in spider.seeds for path in (seed.urls_from, seed.rows_from) if path)
    inputs = [spider.path, *spider.bases, *(spider.path.parent / path for path in seed_files)]
    inputs += [path for seed in spider.seeds for path in seed.local_files()]
    for path in (path for adapter in adapters for path in adapter.files):
        if any(_same_file(path, source) for source in inputs):
            raise UsageError(f"The output {path} would overwrite a file that the spider reads. Rename it.")
        if path.name in RUN_FILES and all(os.path.exists(path.with_name(name)) for name in RUN_FILES[:2]):
            raise UsageError(f"The output {path} would overwrite a file of the run itself. Rename it.")


def _same_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError:
        return os.path.realpath(first) == os.path.realpath(second)


def _clash(first: Adapter, second: Adapter) -> str | None:
    if isinstance(first, StreamAdapter) and isinstance(second, StreamAdapter) and first.label == second.label:
        return first.label
    if isinstance(first, S3Output) and isinstance(second, S3Output):
        return next((url for url in first.urls if url in second.urls), None)
    one, other = first.destination, second.destination
    overlap = any(one.takes(name) and other.takes(name) for name in one.datasets)
    if first.shares_files and type(first) is type(second) and not overlap:
        return None
    return next((str(path) for path in first.files if any(_same_file(path, p) for p in second.files)), None)
