"""From --dir and --state to an open store."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from collector.errors import UsageError
from collector.spider.definition import Spider
from collector.store.backends.database import Database
from collector.store.backends.sqlite import STATE_FILE, SqliteDatabase
from collector.store.store import LEASE_SECONDS, Store


def run_directory(spider: Spider, directory: str | Path | None) -> Path:
    return Path(directory or Path("runs", spider.name))


def make_private(directory: Path) -> None:
    """It holds cookies and bodies. A folder that is already in use for other things keeps its mode."""
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not any(directory.iterdir()):
        directory.chmod(0o700)


def lease_seconds() -> float:
    given = os.environ.get("COLLECTOR_LEASE_SECONDS", str(LEASE_SECONDS))
    if not given.replace(".", "", 1).isdecimal() or float(given) < 1:
        raise UsageError(f"COLLECTOR_LEASE_SECONDS is {given!r}. Set it to a number of seconds, at least 1.")
    return float(given)


def postgres(spider: Spider, url: str, lease: float) -> Database:
    if not url.startswith(("postgresql://", "postgres://")):
        raise UsageError("--state takes a postgresql:// URL. To keep state in another folder, use --dir.")
    try:
        from collector.store.backends.postgres import PostgresDatabase
    except ImportError:
        raise UsageError(
            "--state needs psycopg. Install it with pip install '.[postgres]' in collector's folder."
        ) from None
    return PostgresDatabase(url, spider.name, frozen_after=lease / 3)


def no_run_yet(spider: Spider, place: object) -> UsageError:
    return UsageError(
        f"{spider.name} has no run in {place}. Start one with `collector run`, "
        "or give the --dir or --state that it was run with."
    )


@contextmanager
def open_store(
    spider: Spider, directory: Path, state: str | None, *, create: bool = False
) -> Iterator[Store]:
    lease = lease_seconds()
    if state:
        db = postgres(spider, state, lease)
    elif create or (directory / STATE_FILE).exists():
        make_private(directory)
        db = SqliteDatabase(directory / STATE_FILE)
    else:
        raise no_run_yet(spider, directory)
    with closing(db):
        store = Store(db, lease)
        store.check_owner(spider, directory)
        yield store
