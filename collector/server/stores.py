"""Opening a spider's store to read it, whether or not its file still loads."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from collector.spider.definition import Spider
from collector.store.backends.database import Database
from collector.store.backends.sqlite import STATE_FILE, SqliteDatabase
from collector.store.opening import lease_seconds, postgres
from collector.store.store import Store

_probing = threading.Lock()  # SQLite's probe takes the lock, so two at once would see each other


@contextmanager
def existing_store(name: str, directory: Path, state: str | None) -> Iterator[Store | None]:
    db: Database
    if state:
        db = postgres(Spider(name, directory, seeds=(), pages={}), state, lease_seconds())
        db.stop_waiting.set()  # a request is answered with an error, and does not wait out an outage
    elif (directory / STATE_FILE).exists():
        db = SqliteDatabase(directory / STATE_FILE)
    else:
        yield None
        return
    with closing(db):
        yield Store(db)


def is_led(store: Store | None) -> bool:
    """Whether some process is working on the store's run."""
    with _probing:
        return store is not None and store.db.is_locked()
