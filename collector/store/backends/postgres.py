"""State in a PostgreSQL schema, shared by any number of processes."""

import logging
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from hashlib import blake2b
from typing import Any
from zlib import crc32

import psycopg
from psycopg import conninfo, errors, pq, sql

from collector import logs
from collector.errors import StateError, UsageError
from collector.store.backends.arrays import for_all_rows
from collector.store.backends.database import Database, Row, T
from collector.store.backends.pipeline import StatementQueue

OUTAGE_TIMEOUT = 600
NAME_LIMIT = 63
LEADER, WORKER, RUN, FIRST_KEY = 1, 2, 3, 1000  # the classes of our advisory locks
KEY_LOCKS = 512  # keys share this many locks, since the server has room for only a few thousand
ROWS_AT_ONCE = 1000
BYTES_AT_ONCE = 16 * 2**20
CONNECTION_DEFAULTS = {
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 30_000,  # keepalives alone do not notice a cut while a query is on its way
}
SESSION_SETTINGS = {
    # The statistics of a queue are always stale, and every query here has an index.
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "enable_hashjoin": "off",
    "enable_mergejoin": "off",
    "jit": "off",
    "plan_cache_mode": "force_generic_plan",
    "lock_timeout": "2s",
    # So that the lock of a leader whose machine vanished is freed.
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "4",
    "tcp_user_timeout": "30s",
}
EVICT_FROZEN = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE application_name = current_setting('application_name') AND datname = current_database()
      AND backend_xid IS NOT NULL AND wait_event_type = 'Client' AND pid <> pg_backend_pid()
      AND state_change < clock_timestamp() - ? * interval '1 second'
"""
HOLDERS = """
    SELECT virtualtransaction FROM pg_locks JOIN pg_database ON pg_database.oid = database
    WHERE locktype = 'advisory' AND datname = current_database() AND granted
      AND classid::bigint = ? AND objid::bigint = ?
"""
OWN_SESSION = "SELECT pid, backend_start FROM pg_stat_activity WHERE pid = pg_backend_pid()"
END_SESSION = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid = ? AND backend_start = ?"

# It would print a line of its own about each broken connection.
logging.getLogger("psycopg").addHandler(logging.NullHandler())


def parse_url(url: str) -> dict[str, Any]:
    """An unencoded @ or / spills a password into the host, port or database, which messages show."""
    # libpq's own complaint would quote the URL, password and all.
    with suppress(psycopg.ProgrammingError, UnicodeError):
        given = conninfo.conninfo_to_dict(url)
        host, port, database = (str(given.get(part, "")) for part in ("host", "port", "dbname"))
        if "@" not in host + database and re.fullmatch(r"[0-9,]*", port):
            return given
    raise UsageError(
        "--state is not a PostgreSQL URL. Write postgresql://user:password@host:port/database, "
        "with any @, / or % in the password percent-encoded."
    )


def schema_name(spider: str) -> str:
    """PostgreSQL cuts long names, which could give two spiders one schema."""
    name = f"collector_{spider}"
    if len(name.encode()) <= NAME_LIMIT:
        return name
    start = name.encode()[: NAME_LIMIT - 17].decode(errors="ignore")
    return f"{start}_{blake2b(name.encode(), digest_size=8).hexdigest()}"


def interruption_behind(error: BaseException | None) -> KeyboardInterrupt | None:
    if error is None or isinstance(error, KeyboardInterrupt):
        return error
    return interruption_behind(error.__context__)


def in_pieces(sql: str, rows: Sequence[Row]) -> Iterator[tuple[str, Sequence[Any]]]:
    """Statements for all the rows, with their parameters. None holds many large bodies."""
    start = size = 0
    for end, row in enumerate(rows, 1):
        size += sum([len(value) for value in row if type(value) in (bytes, str)])
        if size > BYTES_AT_ONCE or end - start == ROWS_AT_ONCE or end == len(rows):
            yield for_all_rows(sql, rows[start:end]) if end - start > 1 else (sql, row)
            start, size = end, 0


class PostgresDatabase(Database):
    shared = True
    blob = "BYTEA"
    id = "BIGINT"
    for_update = " FOR UPDATE"
    skip_locked = " FOR UPDATE SKIP LOCKED"

    def __init__(self, url: str, spider: str, frozen_after: float, *, reached: bool = False) -> None:
        """`reached`: the URL has already led to a server."""
        super().__init__()
        self.url, self.spider, self.frozen_after = url, spider, frozen_after
        self.schema = schema_name(spider)
        self.lock_key = int.from_bytes(blake2b(self.schema.encode(), digest_size=4).digest()) >> 1
        self._is_leader = self._is_worker = self._in_transaction = False
        self._begin: str | None = None  # of a transaction that has yet to send it
        self.session: Row | None = None
        self.connected = False
        given = parse_url(url)
        fixed = {"application_name": self.schema, "client_encoding": "utf8"}
        self.options: dict[str, Any] = {**CONNECTION_DEFAULTS, **given, **fixed}
        place = ":".join(str(given[part]) for part in ("host", "port") if part in given)
        self.label = f"postgresql://{place}/{given.get('dbname', '')} (schema {self.schema})"
        if reached:
            return  # the first transaction connects, and so waits out an outage
        try:
            self._connect()
        except psycopg.Error as error:
            raise self._error(error, "Check --state, and that the server is running.") from None

    @property
    def is_open(self) -> bool:
        return self.connected and not self.connection.closed

    def _connect(self) -> None:
        self.connection = psycopg.connect(autocommit=True, **self.options)
        self._pipeline = StatementQueue(self.connection)
        self.connected = True
        settings = {**SESSION_SETTINGS, "search_path": sql.Identifier(self.schema).as_string()}
        self.query_each("SELECT set_config(?, ?, false)", list(settings.items()))
        if self.session:
            # After a cut in the network, the server may not know that it is dead, and it keeps our locks.
            self.query(END_SESSION, *self.session)
        [self.session] = self.query(OWN_SESSION)
        if self._is_worker:
            self.register_worker()
        if self._is_leader and not self._take_lock():
            self.close()
            raise StateError(f"Another process took over the run in {self.label}. Let that one finish.")

    def _error(self, error: BaseException, cure: str) -> StateError:
        detail = str(error).strip().partition("\n")[0]
        if password := self.options.get("password"):
            detail = detail.replace(password, "***")
        return StateError(f"Could not use {self.label}: {detail}. {cure}")

    def write(self, work: Callable[[], T]) -> T:
        return self._transaction("BEGIN ISOLATION LEVEL READ COMMITTED", work)

    def read(self, work: Callable[[], T]) -> T:
        return self._transaction("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", work)

    def _transaction(self, begin: str, work: Callable[[], T]) -> T:
        if self._in_transaction:
            return work()
        try:
            return self._with_retries(begin, work)
        except (KeyboardInterrupt, psycopg.Error) as error:
            # Ctrl-C can leave psycopg halfway through a message, and an error of its own then hides it.
            interruption = interruption_behind(error)
            if interruption is None:
                cure = "Put that right and run the command again."
                raise self._error(
                    error, cure if self.is_open else "Run the command again when it is back."
                ) from None
            self.stop_waiting.set()
            self.close()
            raise interruption from None

    def _with_retries(self, begin: str, work: Callable[[], T]) -> T:
        began, blocked, down_since = time.monotonic(), False, None
        while True:
            try:
                if not self.is_open:
                    self._connect()
                if blocked:
                    self.evict_frozen()
                return self._attempt(begin, work)
            except (errors.LockNotAvailable, errors.DeadlockDetected):
                blocked = True
                if self.stop_waiting.is_set() and time.monotonic() - began > 2 * self.frozen_after:
                    raise
            except psycopg.Error as error:
                if self.is_open or interruption_behind(error):
                    raise
                if down_since is None:
                    down_since = time.monotonic()
                    logs.warning("Lost the database; waiting for it", state=self.label)
                if self.stop_waiting.wait(0.25) or time.monotonic() - down_since > OUTAGE_TIMEOUT:
                    raise

    def _attempt(self, begin: str, work: Callable[[], T]) -> T:
        self._begin, self._in_transaction = begin, True
        try:
            result = work()
            if self._begin is None:
                self.query("COMMIT")
        except Exception:
            self._pipeline.unsent.clear()
            if self.is_open and self.connection.pgconn.transaction_status != pq.TransactionStatus.IDLE:
                self.peek("ROLLBACK")
            raise
        finally:
            self._begin, self._in_transaction = None, False
        return result

    def evict_frozen(self) -> None:
        self.query(EVICT_FROZEN, self.frozen_after)

    def peek(self, sql: str, *parameters: Any) -> list[Row]:
        self._pipeline.unsent.append((sql, parameters))
        return self._pipeline.run()

    def _add(self, sql: str, *parameters: Any) -> None:
        """It is sent with the next query, or with the transaction's end."""
        if self._begin:
            self._pipeline.unsent.append((self._begin, ()))
            self._begin = None
        self._pipeline.unsent.append((sql, parameters))

    def query(self, sql: str, *parameters: Any) -> list[Row]:
        self._add(sql, *parameters)
        return self._pipeline.run()

    def query_among(self, sql: str, values: Sequence[Any]) -> list[Row]:
        return self.query(sql, list(values)) if values else []

    def query_each(self, sql: str, parameters: Sequence[Row]) -> list[list[Row]]:
        if len(parameters) < 2:
            return [self.query(sql, *row) for row in parameters]
        results: list[list[Row]] = [[] for _ in parameters]
        statement, arrays = for_all_rows(sql, parameters)
        for row in self.query(statement, *arrays):
            results[row[0]].append(row[1:])
        return results

    def execute_each(self, sql: str, parameters: Iterable[Row]) -> None:
        for number, (statement, values) in enumerate(in_pieces(sql, list(parameters))):
            (self._add if self._in_transaction and not number else self.query)(statement, *values)

    def insert_new(self, sql: str, rows: Sequence[Row]) -> set[int]:
        pieces = in_pieces(f"{sql} ON CONFLICT (key) DO NOTHING RETURNING id", rows)
        inserted = {id for statement, values in pieces for (id,) in self.query(statement, *values)}
        return {row[0] for row in rows} - inserted

    def draw_numbers(self, name: str, last: int, count: int) -> Sequence[int]:
        sql = f"SELECT nextval('{name}_numbers') FROM generate_series(1, ?::integer)"
        return sorted(number for (number,) in self.query(sql, count)) if count else ()

    def restart_numbers(self, name: str, last: int) -> None:
        self.query(f"CREATE SEQUENCE IF NOT EXISTS {name}_numbers")
        self.query(f"ALTER SEQUENCE {name}_numbers RESTART WITH {last + 1:d}")

    def lock_run(self, shared: bool = False) -> None:
        # With a transaction id, `evict_frozen` can tell that it holds a lock.
        function = "pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock"
        self._add(f"SELECT {function}({RUN}, {self.lock_key}) IS NULL, txid_current()")

    def lock_keys(self, keys: Iterable[bytes]) -> None:
        if classes := sorted({FIRST_KEY + crc32(key) % KEY_LOCKS for key in keys}):
            self._add(f"SELECT pg_advisory_xact_lock(unnest(?), {self.lock_key}) IS NULL", classes)

    def await_commits(self) -> None:
        began, holders = time.monotonic(), self._holders(RUN)
        while holders:
            waited = time.monotonic() - began
            time.sleep(min(0.005 + waited, 0.25))
            if waited > self.frozen_after:
                self.write(self.evict_frozen)
            holders &= self._holders(RUN)

    def store_as_is(self, table: str, column: str) -> None:
        # A value that fits in its row's page is written in one piece, with no index of its own.
        self.query(
            f"ALTER TABLE {table} ALTER {column} SET STORAGE EXTERNAL, SET (toast_tuple_target = 8160)"
        )

    def now(self) -> float:
        return float(self.value("SELECT date_part('epoch', clock_timestamp())"))

    def format_version(self) -> int:
        if not self.value("SELECT to_regclass('format')"):
            return 0
        return int(self.value("SELECT version FROM format"))

    def set_format_version(self, version: int) -> None:
        if not self.value("SELECT current_schema()"):
            self.query(f"CREATE SCHEMA {sql.Identifier(self.schema).as_string()}")
        self.query("CREATE TABLE IF NOT EXISTS format (version INTEGER NOT NULL)")
        self.query("DELETE FROM format")
        self.query("INSERT INTO format (version) VALUES (?)", version)

    def _take_lock(self) -> bool:
        # The server takes a moment to notice that the last leader has died.
        for _ in range(10):
            if self.value("SELECT pg_try_advisory_lock(?, ?)", LEADER, self.lock_key):
                return True
            time.sleep(0.05)
        return False

    def try_lock(self) -> bool:
        self._is_leader = self.read(self._take_lock)
        return self._is_leader

    def register_worker(self) -> None:
        self._is_worker = True
        self.query("SELECT pg_advisory_lock_shared(?, ?)", WORKER, self.lock_key)

    def _holders(self, kind: int) -> set[Row]:
        return set(self.read(lambda: self.peek(HOLDERS, kind, self.lock_key)))

    def is_locked(self) -> bool:
        return bool(self._holders(LEADER))

    def has_workers(self) -> bool:
        return bool(self._holders(WORKER))

    def another(self) -> Database:
        return PostgresDatabase(self.url, self.spider, self.frozen_after, reached=True)

    def close(self) -> None:
        if self.connected:
            self.connection.close()
