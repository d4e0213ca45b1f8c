"""A run's records in output order, in a scratch database that vanishes with the process."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import Any

from collector.errors import StateError
from collector.model import Record
from collector.results.columns import Columns, DatasetSummary, by_column
from collector.spider.definition import DatasetLayout
from collector.store.backends.database import Row, T
from collector.store.codec import decode_lines, to_json
from collector.urls import digest

CHUNK = 100_000  # bytes
MANY = 10_000  # records, for which a faster parser is worth the time that its import takes
KEYS_PER_INSERT = 100

TABLES = """
CREATE TABLE {0}_chunks (start INTEGER PRIMARY KEY, size INTEGER, run INTEGER, lines BLOB);
CREATE TABLE {0}_keys (position INTEGER PRIMARY KEY, key TEXT);
CREATE TABLE {0}_dropped (position INTEGER PRIMARY KEY, first INTEGER);
CREATE TABLE {0}_replaced (position INTEGER PRIMARY KEY, run INTEGER, line BLOB);
CREATE TABLE {0}_found (key BLOB PRIMARY KEY, line BLOB)
"""


def scratch_database() -> sqlite3.Connection:
    db = sqlite3.connect("", check_same_thread=False)
    db.execute("PRAGMA page_size = 16384")
    db.execute("PRAGMA journal_mode = OFF")
    db.execute("PRAGMA cache_size = -4000")
    return db


@contextmanager
def _writing_scratch() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise StateError(
            f"Could not put the records in order in the temporary folder: {error}. Free some space there, "
            "or point SQLITE_TMPDIR at another, and run the command again; nothing is lost."
        ) from error


def write_scratch(db: sqlite3.Connection, sql: str, rows: Sequence[tuple[object, ...]]) -> int:
    with _writing_scratch():
        return db.executemany(sql, rows).rowcount


def batches(items: Iterator[T], size: int) -> Iterator[list[T]]:
    while batch := list(islice(items, size)):
        yield batch


def is_blank(value: object) -> bool:
    return not value.strip() if isinstance(value, str) else value in (None, [], {})


def _key_values(record: Record, fields: Sequence[str]) -> list[object] | None:
    """None if a part of the key is null, or all of it is blank: such records never collapse."""
    values = [record.get(field) for field in fields]
    if None in values or all(map(is_blank, values)):
        return None
    return [int(v) if isinstance(v, float) and v.is_integer() else v for v in values]


def key_of(record: Record, fields: Sequence[str]) -> bytes | None:
    values = _key_values(record, fields)
    return None if values is None else digest(to_json(values))


def _key_texts(records: list[Record], columns: Columns, fields: Sequence[str]) -> list[str | None]:
    """Texts that are equal, or None, where `key_of` is. They are far cheaper to make."""

    def is_plain(values: list[Any]) -> bool:
        types = set(map(type, values))
        return types == {int} or (types == {str} and "" not in values and not any(map(str.isspace, values)))

    parts = [columns.get(field, []) for field in fields]
    if all(len(values) == len(records) and is_plain(values) for values in parts):
        return list(map(repr, parts[0] if len(parts) == 1 else zip(*parts, strict=True)))
    keys = (_key_values(record, fields) for record in records)
    return [repr(key[0] if len(key) == 1 else tuple(key)) if key else None for key in keys]


class SpooledDataset:
    """A collector.output.Dataset. Within a run the first record of a key stays; a later run's replaces it.

    Records are stored in chunks, as they come, and have positions from 1. Their keys are sorted at `flush`,
    since an index that grew with them would cost a random read for each. The records that this drops or
    replaces are noted beside the chunks.
    """

    def __init__(self, db: sqlite3.Connection, table: str, name: str, layout: DatasetLayout) -> None:
        self.db, self.table, self.name = db, table, name
        self.key, self.declared = layout.key, layout.columns
        self.duplicates: Counter[int] = Counter()
        self._buffer = bytearray()
        self._run = 0
        self._run_starts: dict[int, int] = {}
        self._stored = self._checked = self._dropped = 0
        self._summary: DatasetSummary | None = DatasetSummary(self.declared)
        self._can_find = False
        for statement in TABLES.format(table).split(";"):
            db.execute(statement)

    def add(self, block: bytes, run: int) -> None:
        """Runs must come in rising order."""
        if run != self._run:
            self._store_buffer()
            self._run = run
        self._buffer += block
        self._buffer += b"\n"
        if len(self._buffer) >= CHUNK:
            self._store_buffer()

    def flush(self) -> None:
        """Make what was added readable."""
        self._store_buffer()
        if self.key and self._checked < self._stored:
            with _writing_scratch():
                self._drop_repeats()
            self._checked, self._can_find = self._stored, False

    def _store_buffer(self) -> None:
        buffer, start = self._buffer, 0
        with _writing_scratch():
            while start < len(buffer):
                end = buffer.index(b"\n", min(start + CHUNK, len(buffer) - 1))
                self._store(buffer[start:end])
                start = end + 1
        buffer.clear()

    def _store(self, block: bytearray) -> None:
        records = self._parse(block)
        columns = by_column(records)
        start = self._stored + 1
        self._stored += len(records)
        self._run_starts.setdefault(self._run, start)
        sql = f"INSERT INTO {self.table}_chunks VALUES (?, ?, ?, ?)"
        self.db.execute(sql, (start, len(records), self._run, block))
        if self._summary:
            self._summary.add(records, columns)
        if self.key:
            keys = _key_texts(records, columns, self.key)
            for some in batches(iter(keys), KEYS_PER_INSERT):
                self.db.execute(
                    f"INSERT INTO {self.table}_keys (key) VALUES (?){', (?)' * (len(some) - 1)}", some
                )

    def _parse(self, block: bytes | bytearray) -> list[Record]:
        if self._stored > MANY:
            import msgspec

            with suppress(msgspec.DecodeError, RecursionError):  # it refuses NaN and lone surrogates
                return msgspec.json.Decoder().decode_lines(block)
        records: list[Record] = json.loads(b"[" + block.replace(b"\n", b",") + b"]")
        return records

    def _drop_repeats(self) -> None:
        """Of the records added since the last time, drop those whose key came earlier."""
        table, checked = self.table, self._checked
        self.db.execute(f"CREATE INDEX IF NOT EXISTS {table}_by_key ON {table}_keys (key)")
        new = f"IN (SELECT key FROM {table}_keys WHERE position > {checked})" if checked else "IS NOT NULL"
        dropped = self.db.execute(
            f"""INSERT INTO {table}_dropped SELECT position, first
                FROM (SELECT key, min(position) AS first FROM {table}_keys WHERE key {new}
                      GROUP BY key HAVING count(*) > 1)
                CROSS JOIN {table}_keys USING (key)
                WHERE position > max(first, {checked}) ORDER BY position"""
        ).rowcount
        if dropped:
            self._dropped += dropped
            self._summary = None
            chunks = self.db.execute(f"SELECT start, size, run FROM {table}_chunks WHERE start > {checked}")
            for start, size, run in chunks:
                self._replace_earlier(start, size, run)

    def _replace_earlier(self, start: int, size: int, run: int) -> None:
        """A chunk's dropped record takes the place of an earlier run's, or else is a duplicate."""
        dropped = self._in_chunk("dropped", start, size)
        self.duplicates[run] += len(dropped)
        if newer := [(first, position) for position, first in dropped if first < self._run_starts[run]]:
            [(block,)] = self.db.execute(f"SELECT lines FROM {self.table}_chunks WHERE start = ?", (start,))
            lines = block.split(b"\n")
            self.duplicates[run] -= self.db.executemany(
                f"""INSERT INTO {self.table}_replaced VALUES (?, ?, ?) ON CONFLICT (position)
                    DO UPDATE SET run = excluded.run, line = excluded.line WHERE run < excluded.run""",
                [(first, run, lines[position - start]) for first, position in newer],
            ).rowcount

    def _in_chunk(self, table: str, start: int, size: int) -> list[Row]:
        sql = f"SELECT * FROM {self.table}_{table} WHERE position >= ? AND position < ? ORDER BY position"
        return self.db.execute(sql, (start, start + size)).fetchall() if self._dropped else []

    def blocks(self, only_run: int | None = None) -> Iterator[bytes]:
        """Some lines of JSON at a time, in UTF-8, with no line end after the last."""
        for start, size, run, block in self.db.execute(f"SELECT * FROM {self.table}_chunks ORDER BY start"):
            dropped, replaced = (self._in_chunk(table, start, size) for table in ("dropped", "replaced"))
            is_wanted = only_run in (None, run)
            if dropped or replaced:
                lines = block.split(b"\n") if is_wanted else [b""] * size
                for position, _ in dropped:
                    lines[position - start] = b""
                for position, newer_run, line in replaced:
                    lines[position - start] = line if only_run in (None, newer_run) else b""
                if kept := b"\n".join(filter(None, lines)):
                    yield kept
            elif is_wanted:
                yield block

    def lines(self) -> Iterator[str]:
        return chain.from_iterable(map(decode_lines, self.blocks()))

    def record_batches(self) -> Iterator[list[Record]]:
        return map(self._parse, self.blocks())

    def __iter__(self) -> Iterator[Record]:
        return chain.from_iterable(self.record_batches())

    def of_run(self, run: int) -> Iterator[Record]:
        return chain.from_iterable(map(self._parse, self.blocks(run)))

    def __len__(self) -> int:
        return self._stored - self._dropped

    def find(self, key: bytes) -> Record | None:
        """By `key_of`. Only comparisons need this, so its index is made at the first call."""
        if self.key and not self._can_find:
            for block in self.blocks():
                keys = (key_of(record, self.key) for record in self._parse(block))
                rows = [row for row in zip(keys, block.split(b"\n"), strict=True) if row[0]]
                write_scratch(self.db, f"INSERT OR REPLACE INTO {self.table}_found VALUES (?, ?)", rows)
            self._can_find = True
        found = self.db.execute(f"SELECT line FROM {self.table}_found WHERE key = ?", (key,))
        return next((json.loads(line) for (line,) in found), None)

    @property
    def summary(self) -> DatasetSummary:
        """It is made as the records are stored, and again if some of them were dropped."""
        if self._summary is None:
            self._summary = DatasetSummary(self.declared)
            for records in self.record_batches():
                self._summary.add(records, by_column(records))
        return self._summary

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.filled, "source_url")

    @property
    def filled(self) -> dict[str, int]:
        """For each column but `source_url`, in order, the number of records that have a value in it."""
        return {name: self.summary.columns[name].filled for name in self.summary.names}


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
        if lines:
            self.add_block(run, name, "\n".join(lines).encode("utf-8", "backslashreplace"))

    def add_block(self, run: int, name: str, block: bytes) -> None:
        """A dataset that the spider has since dropped keeps its records."""
        dataset = self.datasets[name] if name in self.datasets else self._open(name, DatasetLayout())
        dataset.add(block, run)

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
