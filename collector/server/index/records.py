"""Reading the index of a run. It never changes once it is written.

A record's rowid is its place in the output, so any page is one lookup. A search scans the records' values,
which are kept case-folded in large chunks. Each sort order is a file of places, beside the index.
"""

import json
import math
import re
import sqlite3
import tempfile
from array import array
from collections.abc import Iterator, Sequence
from itertools import compress, islice
from pathlib import Path

from collector.model import Record
from collector.results.spool import is_blank

CHUNK = 2000  # records
PLAIN_NUMBER = re.compile(r"-?[0-9]{1,18}(\.[0-9]{1,18})?")
SORT_KEY_LENGTH = 200


def searchable(record: Record) -> bytes:
    """Its values, on one line. `source_url` is left out: its words would match every record."""
    values = (_text(value) for name, value in record.items() if name != "source_url")
    return _folded(" ".join(values).replace("\n", " "))


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, dict | list):
        return " ".join(map(_text, value.values() if isinstance(value, dict) else value))
    return "" if value is None else str(value)


def _folded(text: str) -> bytes:
    return text.casefold().encode(errors="replace")


def _sort_key(value: object) -> float | bytes | None:
    """SQLite puts numbers before text. Text that is a plain number sorts as one."""
    if is_blank(value):
        return None
    if isinstance(value, int | float) or (isinstance(value, str) and PLAIN_NUMBER.fullmatch(value)):
        try:
            return value if isinstance(value, int) and abs(value) < 2**63 else float(value)
        except OverflowError:
            return -math.inf if str(value).startswith("-") else math.inf
    return _folded(_text(value)[:SORT_KEY_LENGTH])


class IndexedDataset:
    """A collector.output.Dataset."""

    def __init__(self, db: sqlite3.Connection, path: Path, row: tuple[int, str, str, str, int]) -> None:
        self._db, self._path = db, path
        self._number, self.name, key, columns, self._size = row
        self.key: tuple[str, ...] = tuple(json.loads(key))
        self.columns: tuple[str, ...] = tuple(json.loads(columns))

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Record]:
        return map(json.loads, self.lines())

    def lines(self) -> Iterator[str]:
        return (
            line for (line,) in self._db.execute(f"SELECT line FROM records{self._number} ORDER BY rowid")
        )

    def page(self, search: str, sort: str | None, descending: bool, part: slice) -> tuple[int, list[str]]:
        """How many records have every word of `search`, and the lines of a part of them."""
        places = self._order(sort, descending) if sort is not None else range(1, self._size + 1)
        total, wanted = self._size, iter(places[part])
        if words := _folded(search).split():
            found = self._matches(words)
            chosen = found[1:] if sort is None else map(found.__getitem__, places)
            total, wanted = found.count(1), islice(compress(places, chosen), part.start, part.stop)
        sql = f"SELECT line FROM records{self._number} WHERE rowid = ?"
        return total, [self._db.execute(sql, (place,)).fetchone()[0] for place in wanted]

    def _matches(self, words: list[bytes]) -> bytearray:
        """By place: whether the record has all the words."""
        found = bytearray(self._size + 1)
        first, *others = (word.decode() for word in sorted(words, key=len, reverse=True))
        for number, chunk in self._db.execute(f"SELECT rowid - 1, chunk FROM text{self._number}"):
            if not all(word in chunk for word in words):
                continue
            # As text, since `in` takes several times as long on short bytes.
            lines, start = chunk.decode().split("\n"), number * CHUNK + 1
            hits = [first in line for line in lines]
            for word in others:
                hits = [hit and word in line for hit, line in zip(hits, lines, strict=True)]
            found[start : start + len(lines)] = bytes(hits)
        return found

    def _order(self, column: str, descending: bool) -> Sequence[int]:
        """Records without a value come last, either way."""
        places = array("I", self.order_file(column).read_bytes())
        filled = places.pop()
        return places[:filled][::-1] + places[filled:] if descending else places

    def order_file(self, column: str) -> Path:
        """The places in rising order of the column, and then the number of those that have a value."""
        path = self._path.with_suffix(f".{self._number}-{self.columns.index(column)}.order")
        if not path.exists():
            self._db.create_function("sort_key", 1, lambda line: _sort_key(json.loads(line).get(column)))
            places, blank = array("I"), array("I")
            sql = f"SELECT rowid, sort_key(line) AS value FROM records{self._number} ORDER BY value, rowid"
            for place, value in self._db.execute(sql):
                (blank if value is None else places).append(place)
            with tempfile.NamedTemporaryFile(dir=path.parent, prefix=path.name, delete=False) as file:
                file.write((places + blank + array("I", [len(places)])).tobytes())
            Path(file.name).replace(path)
        return path


class RecordIndex:
    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True, check_same_thread=False)
        rows = self._db.execute("SELECT rowid, name, key, columns, size FROM datasets ORDER BY rowid")
        self.datasets = {row[1]: IndexedDataset(self._db, path, row) for row in rows}

    def failures(self, kind: str | None, offset: int, limit: int) -> Iterator[str]:
        sql = "SELECT line FROM failures WHERE ?1 IS NULL OR kind = ?1 ORDER BY rowid LIMIT ?2 OFFSET ?3"
        return (line for (line,) in self._db.execute(sql, (kind, limit, offset)))

    def close(self) -> None:
        self._db.close()
