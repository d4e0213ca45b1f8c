"""A SQLite database with a table for each dataset, all written in one transaction."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import closing
from typing import Any

from collector.errors import OutputError
from collector.output import Adapter, Dataset, Destination, json_line

from .files import output_errors, path_option, require_plain_file
from .kinds import FLOATS, INT64, INTEGERS, TEXTS, ValueKind
from .names import NameRules, storable
from .tables import TableBackend, column_list, quoted, write_tables

LOCK_TIMEOUT = 10
ANY_TYPE = "BLOB"  # SQLite's name for a column that converts nothing
NUMBERS = INTEGERS | FLOATS | {ValueKind.BOOLEAN}
ADVICE = {
    "SQLITE_NOTADB": "It was left as it is. Move it away, or name another output",
    "SQLITE_CORRUPT": "Move it away, or name another output",
    "SQLITE_BUSY": "Close the program that is using it",
    "SQLITE_FULL": "Free some space",
    "SQLITE_READONLY": "Check the permissions of the file and its folder",
    "SQLITE_CANTOPEN": "Check the permissions of the file and its folder",
}


def converted_kinds(declared: str) -> Set[ValueKind]:
    """The kinds that a column of this declared type would change, by SQLite's rules of affinity."""
    declared = declared.upper()
    if "INT" in declared:
        return {ValueKind.NUMERAL}
    if any(word in declared for word in ("CHAR", "CLOB", "TEXT")):
        return NUMBERS
    if declared in ("", ANY_TYPE):
        return set()
    is_real = any(word in declared for word in ("REAL", "FLOA", "DOUB"))
    return {ValueKind.NUMERAL, ValueKind.LONG} if is_real else {ValueKind.NUMERAL}


def sqlite_value(value: Any) -> Any:
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, dict | list) or (isinstance(value, int) and value not in INT64):
        return storable(json_line(value))
    return value


class SqliteBackend(TableBackend):
    row_id = "_rowid_"
    names = NameRules(ignores_case=True, reserved=frozenset({row_id}))
    text_type = "TEXT"

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self.types = {
            "INTEGER": INTEGERS | {ValueKind.BOOLEAN},
            "REAL": FLOATS,
            "TEXT": TEXTS | {ValueKind.JSON},
            ANY_TYPE: set(ValueKind),
        }

    def execute(self, sql: str) -> Any:
        with closing(self.connection.execute(sql)) as cursor:
            return cursor.fetchone()

    def columns(self, table: str) -> dict[str, str]:
        return dict(self.connection.execute("SELECT name, type FROM pragma_table_info(?)", [table]))

    def wider_type(self, current: str, kinds: Set[ValueKind], is_key: bool) -> str:
        converted = converted_kinds(current)
        if not kinds & converted:
            return current
        if is_key:  # as text, the 7 of one run and the "7" of the next are one key
            return current if converted == NUMBERS else self.text_type
        return ANY_TYPE

    def retype(self, table: str, types: Mapping[str, str]) -> None:
        """SQLite cannot alter a type, so the table is made again, and its triggers with it."""
        from sqlite_utils import Database
        from sqlite_utils.db import TransformError

        database = Database(self.connection, recursive_triggers=False, execute_plugins=False)
        spelled = next((n for n in database.table_names() if n.lower() == table.lower()), table)
        triggers = database.table(spelled).triggers_dict
        untyped = {column: ANY_TYPE for column, declared in self.columns(table).items() if not declared}
        self.execute("PRAGMA legacy_alter_table = ON")  # views are to keep pointing at the name
        try:
            database.table(spelled).transform(types={**untyped, **types})
        except TransformError as error:
            raise sqlite3.OperationalError(f"{column_list(types)} needs a wider type, but {error}") from error
        for name in triggers.keys() - database.table(spelled).triggers_dict.keys():
            self.execute(triggers[name])

    def load(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        insert = (
            f"INSERT INTO {quoted(table)} ({column_list(columns)}) VALUES ({', '.join('?' * len(columns))})"
        )
        self.connection.executemany(insert, (list(map(sqlite_value, row)) for row in rows))

    def prepare_join(self, table: str, key: Sequence[str]) -> None:
        index = quoted(f"{table} by {', '.join(key)}")
        self.execute(f"CREATE INDEX IF NOT EXISTS {index} ON {quoted(table)} ({column_list(key)})")


class SqliteAdapter(Adapter):
    shares_files = True

    def __init__(self, destination: Destination) -> None:
        super().__init__(destination)
        destination.allow("path")
        self.path = path_option(destination)
        self.files = (self.path,)

    def write(self, datasets: Sequence[Dataset]) -> Sequence[str]:
        with output_errors(self.path):
            require_plain_file(self.path)
            self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            connection = sqlite3.connect(self.path.absolute(), timeout=LOCK_TIMEOUT, isolation_level=None)
            with closing(connection):
                connection.execute("BEGIN IMMEDIATE")
                write_tables(SqliteBackend(connection), self.destination, datasets)
                connection.execute("COMMIT")
        except sqlite3.Error as error:
            default = "Nothing was changed. Alter or drop the table, or name another output"
            advice = ADVICE.get(getattr(error, "sqlite_errorname", ""), default)
            raise OutputError(f"Could not write {self.path}: {error}. {advice}.") from error
        return [str(self.path)]
