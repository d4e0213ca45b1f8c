"""The little that the store needs from a database, so that its SQL is written once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import wraps
from threading import Event
from typing import Any, Concatenate, ParamSpec, TypeVar

T = TypeVar("T")
P = ParamSpec("P")
Row = tuple[Any, ...]


class Database(ABC):
    """SQL marks its parameters with `?`. One thread uses a database at a time."""

    label: str  # for messages: it holds no password
    shared: bool  # whether other processes may work on the same run
    blob: str  # the column type for bytes
    id: str  # the column type for a 64-bit primary key
    for_update = ""
    skip_locked = ""

    def __init__(self) -> None:
        self.stop_waiting = Event()  # once set, an outage is no longer waited out

    @abstractmethod
    def write(self, work: Callable[[], T]) -> T:
        """Do `work` in one transaction. After an outage it is called again, so it must be safe to repeat."""

    @abstractmethod
    def read(self, work: Callable[[], T]) -> T:
        """Do `work` on one snapshot, and again after an outage."""

    @abstractmethod
    def query(self, sql: str, *parameters: Any) -> list[Row]: ...

    @abstractmethod
    def query_among(self, sql: str, values: Sequence[Any]) -> list[Row]:
        """Rows for a query whose one parameter is a list, written `IN (?)`. It may be run in pieces."""

    @abstractmethod
    def query_each(self, sql: str, parameters: Sequence[Row]) -> list[list[Row]]:
        """The rows of a SELECT for each set of parameters."""

    @abstractmethod
    def execute_each(self, sql: str, parameters: Iterable[Row]) -> None:
        """An INSERT, or an UPDATE or DELETE with `WHERE key = ?`. No two sets may change the same row."""

    @abstractmethod
    def now(self) -> float:
        """The database's clock, in seconds since the epoch."""

    @abstractmethod
    def format_version(self) -> int:
        """0 for a database that holds nothing yet."""

    @abstractmethod
    def set_format_version(self, version: int) -> None: ...

    @abstractmethod
    def try_lock(self) -> bool:
        """Become the one process that leads the run, until `close` or death."""

    @abstractmethod
    def is_locked(self) -> bool: ...

    @abstractmethod
    def another(self) -> "Database":
        """A second connection to the same state, for another thread."""

    @abstractmethod
    def close(self) -> None: ...

    def batched(self) -> AbstractContextManager[None]:
        """Where that is cheaper, the writes inside share one transaction."""
        return nullcontext()

    def syncing(self) -> AbstractContextManager[None]:
        """Meanwhile, what is committed goes to the disk in the background."""
        return nullcontext()

    def peek(self, sql: str, *parameters: Any) -> list[Row]:
        """A query that changes and locks nothing, so `write` need not begin its transaction for it."""
        return self.query(sql, *parameters)

    def insert_new(self, sql: str, rows: Sequence[Row]) -> set[int]:
        """Insert rows that start with their ids. Gives the ids of those that another process got in first."""
        self.execute_each(sql, rows)
        return set()

    def draw_numbers(self, name: str, last: int, count: int) -> Sequence[int]:
        """Ascending numbers, above `last` and above all that any process has drawn under this name."""
        return range(last + 1, last + 1 + count)

    def restart_numbers(self, name: str, last: int) -> None:  # noqa: B027
        """Have `draw_numbers` go on from `last`."""

    def lock_run(self, shared: bool = False) -> None:  # noqa: B027
        """Hold the run's lock until the transaction ends."""

    def lock_keys(self, keys: Iterable[bytes]) -> None:  # noqa: B027
        """Until the transaction ends, keep out others that lock any of these keys."""

    def await_commits(self) -> None:  # noqa: B027
        """Wait until the transactions that now share the run's lock have ended."""

    def store_as_is(self, table: str, column: str) -> None:  # noqa: B027
        """Declare that a column's values are compressed already."""

    def reclaim_space(self) -> None:  # noqa: B027
        """Give back the space of deleted rows, unless the database does that by itself."""

    def register_worker(self) -> None:  # noqa: B027
        """Be known as a worker, until `close` or death."""

    def has_workers(self) -> bool:
        return False

    def evict_frozen(self) -> None:  # noqa: B027
        """End the transactions of other processes that have stopped while holding locks."""

    def value(self, sql: str, *parameters: Any) -> Any:
        rows = self.query(sql, *parameters)
        return rows[0][0] if rows else None


def transactional(method: Callable[Concatenate[Any, P], T]) -> Callable[Concatenate[Any, P], T]:
    """Run a method through `self.db.write`."""

    @wraps(method)
    def wrapper(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        db: Database = self.db
        return db.write(lambda: method(self, *args, **kwargs))

    return wrapper
