"""State in a PostgreSQL schema, shared by any number of processes."""

import time
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import Any

import psycopg
from psycopg import conninfo, errors, sql

from collector import logs
from collector.errors import StateError, UsageError
from collector.store.database import Database, Row, T

OUTAGE_PATIENCE = 600
NAME_LIMIT = 63
LEADER, WORKER = 1, 2  # the classes of our advisory locks
CONNECTION_DEFAULTS = {"connect_timeout": 10, "keepalives_idle": 10, "keepalives_interval": 5}
SESSION_SETTINGS = {
    # The statistics of a queue are always stale, and every query here has an index.
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "jit": "off",
    "lock_timeout": "2s",
    # So that the lock of a leader whose machine vanished is freed.
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "4",
}
EVICT_FROZEN = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE application_name = current_setting('application_name') AND datname = current_database()
      AND backend_xid IS NOT NULL AND wait_event_type = 'Client' AND pid <> pg_backend_pid()
      AND state_change < clock_timestamp() - ? * interval '1 second'
"""


def schema_name(spider: str) -> str:
    """PostgreSQL cuts long names, which could give two spiders one schema."""
    name = f"collector_{spider}"
    if len(name.encode()) <= NAME_LIMIT:
        return name
    start = name.encode()[: NAME_LIMIT - 17].decode(errors="ignore")
    return f"{start}_{blake2b(name.encode(), digest_size=8).hexdigest()}"


@lru_cache(maxsize=256)
def translated(statement: str) -> bytes:
    return statement.replace("IN (?)", "= ANY(?)").replace("?", "%s").encode()


class PostgresDatabase(Database):
    shared = True
    blob = "BYTEA"
    id = "BIGINT"
    for_update = " FOR UPDATE"
    skip_locked = " FOR UPDATE SKIP LOCKED"

    def __init__(self, url: str, spider: str, frozen_after: float) -> None:
        super().__init__()
        self.url, self.spider, self.frozen_after = url, spider, frozen_after
        self.schema = schema_name(spider)
        self.lock_key = int.from_bytes(blake2b(self.schema.encode(), digest_size=4).digest()) >> 1
        self.leads = self.works = self.in_transaction = False
        try:
            given = conninfo.conninfo_to_dict(url)
            if "@" in str(given.get("host")) or "@" in str(given.get("dbname")):
                raise psycopg.ProgrammingError
        except psycopg.ProgrammingError:
            # libpq's message would quote the URL, password and all.
            raise UsageError(
                "--state is not a PostgreSQL URL. Write postgresql://user:password@host:port/database, "
                "with any @, / or % in the password percent-encoded."
            ) from None
        self.options: dict[str, Any] = {**CONNECTION_DEFAULTS, **given, "application_name": self.schema}
        place = ":".join(str(given[part]) for part in ("host", "port") if part in given)
        self.label = f"postgresql://{place}/{given.get('dbname', '')} (schema {self.schema})"
        try:
            self.connect()
        except psycopg.Error as error:
            raise self.failed(error, "Check --state, and that the server is running.") from None

    def connect(self) -> None:
        self.connection = psycopg.connect(autocommit=True, **self.options)
        self.cursor = self.connection.cursor()
        settings = {**SESSION_SETTINGS, "search_path": sql.Identifier(self.schema).as_string()}
        self.execute_each("SELECT set_config(?, ?, false)", settings.items())
        if self.works:
            self.enlist()
        if self.leads and not self.take_lock():
            raise StateError(f"Another process took over the run in {self.label}. Let that one finish.")

    def failed(self, error: psycopg.Error, cure: str) -> StateError:
        detail = str(error).strip().partition("\n")[0]
        if password := self.options.get("password"):
            detail = detail.replace(password, "***")
        return StateError(f"Could not use {self.label}: {detail}. {cure}")

    def write(self, work: Callable[[], T]) -> T:
        return self.persevering("BEGIN", work)

    def read(self, work: Callable[[], T]) -> T:
        return self.persevering("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", work)

    def persevering(self, begin: str, work: Callable[[], T]) -> T:
        if self.in_transaction:
            return work()
        blocked, down_since = False, None
        while True:
            try:
                if self.connection.closed:
                    self.connect()
                if blocked:
                    self.evict_frozen()
                return self.attempt(begin, work)
            except (errors.LockNotAvailable, errors.DeadlockDetected):
                blocked = True
            except psycopg.Error as error:
                if not self.connection.closed:
                    raise self.failed(error, "Put that right and run the command again.") from None
                if down_since is None:
                    down_since = time.monotonic()
                    logs.warning("Lost the database; waiting for it", state=self.label)
                if self.impatient.wait(0.25) or time.monotonic() - down_since > OUTAGE_PATIENCE:
                    raise self.failed(error, "Run the command again when it is back.") from None

    def attempt(self, begin: str, work: Callable[[], T]) -> T:
        self.query(begin)
        self.in_transaction = True
        try:
            result = work()
            self.query("COMMIT")
        except BaseException:
            if not self.connection.closed:
                self.connection.rollback()
            raise
        finally:
            self.in_transaction = False
        return result

    def evict_frozen(self) -> None:
        self.query(EVICT_FROZEN, self.frozen_after)

    def query(self, sql: str, *parameters: Any) -> list[Row]:
        self.cursor.execute(translated(sql), parameters or None)
        return self.cursor.fetchall() if self.cursor.rownumber is not None else []

    def query_among(self, sql: str, values: Sequence[Any]) -> list[Row]:
        return self.query(sql, list(values)) if values else []

    def query_each(self, sql: str, parameters: Sequence[Row]) -> list[list[Row]]:
        if not parameters:
            return []
        self.cursor.executemany(translated(sql), parameters, returning=True)
        results = [self.cursor.fetchall()]
        while self.cursor.nextset():
            results.append(self.cursor.fetchall())
        return results

    def execute_each(self, sql: str, parameters: Iterable[Row]) -> None:
        if rows := list(parameters):
            self.cursor.executemany(translated(sql), rows)

    def now(self) -> float:
        return float(self.value("SELECT extract(epoch FROM clock_timestamp())::float8"))

    def format_version(self) -> int:
        if not self.value("SELECT to_regclass('format')"):
            return 0
        return int(self.value("SELECT version FROM format"))

    def set_format_version(self, version: int) -> None:
        if not self.value("SELECT current_schema()"):
            self.cursor.execute(sql.SQL("CREATE SCHEMA {}").format(sql.Identifier(self.schema)))
        self.query("CREATE TABLE IF NOT EXISTS format (version INTEGER NOT NULL)")
        self.query("DELETE FROM format")
        self.query("INSERT INTO format VALUES (?)", version)

    def take_lock(self) -> bool:
        # The server takes a moment to notice that the last leader has died.
        for _ in range(10):
            if self.value("SELECT pg_try_advisory_lock(?, ?)", LEADER, self.lock_key):
                return True
            time.sleep(0.05)
        return False

    def try_lock(self) -> bool:
        self.leads = self.read(self.take_lock)
        return self.leads

    def enlist(self) -> None:
        self.works = True
        self.query("SELECT pg_advisory_lock_shared(?, ?)", WORKER, self.lock_key)

    def is_held(self, kind: int) -> bool:
        holders = """SELECT 1 FROM pg_locks JOIN pg_database ON pg_database.oid = database
                     WHERE locktype = 'advisory' AND datname = current_database()
                       AND classid::bigint = ? AND objid::bigint = ?"""
        return bool(self.read(lambda: self.query(holders, kind, self.lock_key)))

    def is_locked(self) -> bool:
        return self.is_held(LEADER)

    def has_workers(self) -> bool:
        return self.is_held(WORKER)

    def another(self) -> Database:
        return PostgresDatabase(self.url, self.spider, self.frozen_after)

    def close(self) -> None:
        self.connection.close()
