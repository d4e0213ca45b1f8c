"""Writing the index of a run. For a large one this module runs as a process, so the server stays quick."""

import json
import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from collector import posix
from collector.errors import CollectorError, StateError
from collector.files import partial_path
from collector.results.collect import RunResults, collect_results
from collector.results.spool import batches
from collector.server.index.records import CHUNK, RecordIndex, searchable
from collector.server.settings import STATE_VARIABLE
from collector.server.stores import existing_store

SORTED_AHEAD = 12  # columns. The others are sorted when they are first asked for.


def build_index(name: str, directory: Path, state: str | None, number: int, path: Path) -> None:
    partial = partial_path(path)
    partial.unlink(missing_ok=True)
    with existing_store(name, directory, state) as store:
        assert store is not None
        try:
            with collect_results(store, number) as results, closing(sqlite3.connect(partial)) as db:
                db.execute("PRAGMA journal_mode = OFF")
                _fill(db, results)
                db.commit()
            partial.replace(path)
        except sqlite3.Error as error:
            raise StateError(f"Could not write {path}: {error}. Free some disk space.") from error
        finally:
            partial.unlink(missing_ok=True)


def _fill(db: sqlite3.Connection, results: RunResults) -> None:
    db.execute("CREATE TABLE datasets (name TEXT, key TEXT, columns TEXT, size INTEGER)")
    db.execute("CREATE TABLE failures (kind TEXT, line TEXT)")
    failures = ((json.loads(line)["kind"], line) for line in results.spool.failure_lines())
    db.executemany("INSERT INTO failures VALUES (?, ?)", failures)
    for number, dataset in enumerate(results.spool.datasets.values(), 1):
        facts = (dataset.name, json.dumps(dataset.key), json.dumps(dataset.columns), len(dataset))
        db.execute("INSERT INTO datasets VALUES (?, ?, ?, ?)", facts)
        db.execute(f"CREATE TABLE records{number} (line TEXT)")
        db.executemany(f"INSERT INTO records{number} VALUES (?)", zip(dataset.lines()))
        db.execute(f"CREATE TABLE text{number} (chunk BLOB)")
        texts: Iterator[bytes] = map(searchable, dataset)
        db.executemany(f"INSERT INTO text{number} VALUES (?)", zip(map(b"\n".join, batches(texts, CHUNK))))


def main(name: str, directory: str, number: str, path: str, step: str) -> None:
    posix.exit_with_parent()
    if step == "records":
        build_index(name, Path(directory), os.environ.get(STATE_VARIABLE), int(number), Path(path))
        return
    with closing(RecordIndex(Path(path))) as index:
        for dataset in index.datasets.values():
            for column in dataset.columns[:SORTED_AHEAD]:
                dataset.order_file(column)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except (CollectorError, OSError) as failure:
        sys.exit(str(failure))
    os._exit(0)  # while Python shuts down, the timer of exit_with_parent would kill it
