"""A run's records in output order, in a scratch database that vanishes with the process."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice

from collector.errors import StateError
from collector.model import Record
from collector.spider.definition import DatasetLayout
from collector.store.backends.database import T
from collector.store.codec import to_json
from collector.urls import digest

BUFFERED = 2000
NO_VALUES: tuple[object, ...] = (None, "", [])


def scratch_database() -> sqlite3.Connection:
    db = sqlite3.connect("", check_same_thread=False)
    db.execute("PRAGMA journal_mode = OFF")
    db.execute("PRAGMA cache_size = -4000")
    return db


def write_scratch(db: sqlite3.Connection, sql: str, rows: Sequence[tuple[object, ...]]) -> int:
    try:
        return db.executemany(sql, rows).rowcount
    except sqlite3.Error as error:
        raise StateError(
            f"Could not put the records in order in the temporary folder: {error}. Free some space there, "
            "or point SQLITE_TMPDIR at another, and run the command again; nothing is lost."
        ) from error


def batches(items: Iterator[T], size: int) -> Iterator[list[T]]:
    while batch := list(islice(items, size)):
        yield batch


def is_blank(value: object) -> bool:
    return not value.strip() if isinstance(value, str) else value in (None, [], {})


def key_of(record: Record, fields: Sequence[str]) -> bytes | None:
    """None if a part of the key is null, or all of it is blank: such records never collapse."""
    values = [record.get(field) for field in fields]
    if None in values or all(map(is_blank, values)):
        return None
    return digest(to_json([int(v) if isinstance(v, float) and v.is_integer() else v for v in values]))


class SpooledDataset:
    """A collector.output.Dataset. Within a run the first record of a key stays; a later run's replaces it."""

    def __init__(self, db: sqlite3.Connection, table: str, name: str, layout: DatasetLayout) -> None:
        self.db, self.table, self.name = db, table, name
        self.key, self.declared = layout.key, layout.columns
        self.buffer: list[tuple[bytes | None, int, bytes]] = []
        self.buffered_run = 0
        self.duplicates: Counter[int] = Counter()
        db.execute(f"CREATE TABLE {table} (key BLOB, run INTEGER, line BLOB)")
        db.execute(f"CREATE UNIQUE INDEX {table}_key ON {table} (key) WHERE key IS NOT NULL")

    def add(self, lines: list[str], run: int) -> None:
        if run != self.buffered_run:
            self.flush()
            self.buffered_run = run
        for line in lines:
            key = key_of(json.loads(line), self.key) if self.key else None
            self.buffer.append((key, run, line.encode("utf-8", "backslashreplace")))
        if len(self.buffer) >= BUFFERED:
            self.flush()

    def flush(self) -> None:
        if self.buffer:
            written = write_scratch(
                self.db,
                f"""INSERT INTO {self.table} (key, run, line) VALUES (?, ?, ?)
                    ON CONFLICT (key) WHERE key IS NOT NULL
                    DO UPDATE SET run = excluded.run, line = excluded.line WHERE run < excluded.run""",
                self.buffer,
            )
            self.duplicates[self.buffered_run] += len(self.buffer) - written
            self.buffer.clear()

    def lines(self) -> Iterator[str]:
        return (line.decode() for (line,) in self.db.execute(f"SELECT line FROM {self.table} ORDER BY rowid"))

    def __iter__(self) -> Iterator[Record]:
        rows = self.db.execute(f"SELECT line FROM {self.table} ORDER BY rowid")
        while batch := rows.fetchmany(200):
            yield from json.loads(b"[" + b",".join(line for (line,) in batch) + b"]")

    def of_run(self, run: int) -> Iterator[Record]:
        rows = self.db.execute(f"SELECT line FROM {self.table} WHERE run = ?", (run,))
        return (json.loads(line) for (line,) in rows)

    def __len__(self) -> int:
        return int(self.db.execute(f"SELECT coalesce(max(rowid), 0) FROM {self.table}").fetchone()[0])

    def find(self, key: bytes) -> Record | None:
        rows = self.db.execute(f"SELECT line FROM {self.table} WHERE key = ?", (key,))
        return next((json.loads(line) for (line,) in rows), None)

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.filled, "source_url")

    @cached_property
    def filled(self) -> dict[str, int]:
        """For each column but `source_url`, in order, the number of records that have a value in it."""
        columns, counts = list(self.declared), dict.fromkeys((*self.declared, "source_url"), 0)
        for record in self:
            if not record.keys() <= counts.keys():
                self._place_columns(record, columns, counts)
            for name, value in record.items():
                if value or value not in NO_VALUES:
                    counts[name] += 1
        return {name: counts[name] for name in columns}

    def _place_columns(self, record: Record, columns: list[str], counts: dict[str, int]) -> None:
        """A column that was not declared goes before the next one in its record that was, or else last."""
        waiting: list[str] = []
        for name in record:
            if name not in counts:
                counts[name] = 0
                waiting.append(name)
            elif waiting and name in self.declared:
                at = columns.index(name)
                columns[at:at], waiting = waiting, []
        columns += waiting


class Spool:
    def __init__(self, layouts: Mapping[str, DatasetLayout]) -> None:
        self.db = scratch_database()
        self.db.execute("CREATE TABLE failures (line TEXT)")
        self.datasets: dict[str, SpooledDataset] = {}
        for name, layout in layouts.items():
            self._open(name, layout)

    def _open(self, name: str, layout: DatasetLayout) -> SpooledDataset:
        self.datasets[name] = SpooledDataset(self.db, f"t{len(self.datasets)}", name, layout)
        return self.datasets[name]

    def add(self, name: str, lines: list[str], run: int) -> None:
        """A dataset that the spider has since dropped keeps its records."""
        dataset = self.datasets[name] if name in self.datasets else self._open(name, DatasetLayout())
        dataset.add(lines, run)

    def flush(self) -> None:
        for dataset in self.datasets.values():
            dataset.flush()

    def add_failure(self, failure: Record) -> None:
        line = json.dumps(failure, ensure_ascii=False).encode("utf-8", "backslashreplace").decode()
        write_scratch(self.db, "INSERT INTO failures (line) VALUES (?)", [(line,)])

    def failure_lines(self) -> Iterator[str]:
        return (line for (line,) in self.db.execute("SELECT line FROM failures ORDER BY rowid"))

    def close(self) -> None:
        self.db.close()
