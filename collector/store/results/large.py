"""What is too large to hold in memory passes to and from the store through temporary files."""

import pickle
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

from collector.store.backends.database import Database
from collector.store.codec import compress, decompress
from collector.store.results.encoder import EncodedResult

BODY_PART = 1 << 20


def append_batch(path: Path, batch: EncodedResult) -> None:
    with path.open("ab") as file:
        pickle.dump(batch, file, pickle.HIGHEST_PROTOCOL)


def read_batches(path: Path) -> Iterator[EncodedResult]:
    """Only for a file that this command's own parser process has just written."""
    with path.open("rb") as file:
        while file.peek(1):
            yield pickle.load(file)


def save_body(db: Database, key: bytes, path: Path) -> None:
    db.lock_keys([key])  # two requests may have been redirected to this page
    db.query("DELETE FROM bodies WHERE key = ?", key)
    with path.open("rb") as file:
        for number, part in enumerate(iter(partial(file.read, BODY_PART), b"")):
            db.query("INSERT INTO bodies (key, part, data) VALUES (?, ?, ?)", key, number, compress(part))


def load_body(db: Database, key: bytes, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        for number in count():
            data = db.value("SELECT data FROM bodies WHERE key = ? AND part = ?", key, number)
            if data is None:
                return
            file.write(decompress(data))


def prune_bodies(db: Database) -> None:
    db.query(
        """DELETE FROM bodies WHERE NOT EXISTS
           (SELECT 1 FROM responses WHERE responses.key = bodies.key AND in_parts = 1)"""
    )
