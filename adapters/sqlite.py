"""A SQLite database with a table for each dataset, all written in one transaction."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import closing
from itertools import chain
from types import NoneType
from typing import Any

from collector.errors import OutputError, UsageError
from collector.output import Adapter, Dataset, Destination, json_line
from collector.store.backends.sqlite import OLDEST_SQLITE, too_old_message

from .files import output_errors, path_option, require_plain_file
from .kinds import FLOATS, INT64, INTEGERS, TEXTS, ValueKind
from .names import NameRules, storable
from .sqlite_schema import CreateTable
from .tables import WHITE_SPACE, Batch, TableBackend, column_list, quoted, write_tables

LOCK_TIMEOUT = 10
ROWS_PER_INSERT = 16  # SQLite allows 2,000 columns, and 32,766 parameters
ANY_TYPE = "BLOB"  # SQLite's name for a column that converts nothing
STRICT_ANY_TYPE = "ANY"  # the same in a STRICT table
SAVED = "collector saved rows"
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


def sqlite_values(values: list[Any]) -> list[Any]:
    is_text = set(map(type, values)) <= {str, NoneType}
    if is_text and storable(text := "".join(filter(None, values))) == text:
        return values
    return list(map(sqlite_value, values))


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

    def row_identity(self, table: str) -> Sequence[str]:
        if self._statement(table).has_rowid:
            return (self.row_id,)
        primary_key = self.connection.execute("SELECT name FROM pragma_table_info(?) WHERE pk", [table])
        return [quoted(name) for (name,) in primary_key]

    def is_blank(self, text: str) -> str:
        return f"ltrim({text}, '{WHITE_SPACE}') = ''"

    def type_for(self, table: str, kinds: Set[ValueKind]) -> str:
        fitting = super().type_for(table, kinds)
        return STRICT_ANY_TYPE if fitting == ANY_TYPE and self._statement(table).is_strict else fitting

    def wider_type(self, table: str, current: str, kinds: Set[ValueKind], is_key: bool) -> str:
        converted = converted_kinds(current)
        if self._statement(table).is_strict:
            if current.upper() == STRICT_ANY_TYPE:
                return current
            held = {**self.types, "INT": self.types["INTEGER"], "BLOB": set()}[current.upper()]
            converted = set(ValueKind) - held
        if not kinds & converted:
            return current
        if is_key:  # as text, the 7 of one run and the "7" of the next are one key
            return current if converted == NUMBERS else self.text_type
        return self.type_for(table, set(ValueKind))

    def retype(self, table: str, types: Mapping[str, str]) -> None:
        """SQLite cannot alter a type, so the table is made again, with its indexes and triggers."""
        query, statement = self.connection.execute, self._statement(table)
        columns = query("SELECT cid, name, pk, hidden FROM pragma_table_xinfo(?)", [table]).fetchall()
        changed = {
            # An INTEGER PRIMARY KEY would become the rowid, and number the rows whose key is null.
            position: "INT" if in_primary_key and types[name] == "INTEGER" else types[name]
            for position, name, in_primary_key, _ in columns
            if name in types
        }
        stored = column_list(name for _, name, _, is_generated in columns if not is_generated)
        copied = f"{self.row_id}, {stored}" if statement.has_rowid else stored
        dependents = query(
            "SELECT sql FROM sqlite_master WHERE tbl_name = ? COLLATE NOCASE "
            "AND type IN ('index', 'trigger') AND sql IS NOT NULL ORDER BY rowid",
            [table],
        ).fetchall()
        # Dropped rather than renamed: a rename rewrites, or trips on, what refers to the table by name.
        query(f"CREATE TEMPORARY TABLE {quoted(SAVED)} ({copied})")
        query(f"INSERT INTO {quoted(SAVED)} SELECT {copied} FROM {quoted(table)}")
        sequence = self._sequence(table)
        query(f"DROP TABLE {quoted(table)}")
        query(statement.with_types(changed))
        for row in sequence:
            query("INSERT INTO sqlite_sequence (name, seq) VALUES (?, ?)", row)
        query(f"INSERT INTO {quoted(table)} ({copied}) SELECT * FROM {quoted(SAVED)}")
        query(f"DROP TABLE {quoted(SAVED)}")
        for (sql,) in dependents:
            query(sql)

    def _sequence(self, table: str) -> list[tuple[str, int]]:
        """The table's AUTOINCREMENT counter, if it has one."""
        sql = "SELECT name, seq FROM sqlite_sequence WHERE name = ? COLLATE NOCASE"
        return self.connection.execute(sql, [table]).fetchall() if self.columns("sqlite_sequence") else []

    def _statement(self, table: str) -> CreateTable:
        sql = "SELECT sql FROM sqlite_master WHERE type = 'table' AND name = ? COLLATE NOCASE"
        return CreateTable("".join(text for (text,) in self.connection.execute(sql, [table])))

    def load(self, table: str, columns: Sequence[str], batches: Iterable[Batch]) -> None:
        insert, width = f"INSERT INTO {quoted(table)} ({column_list(columns)}) VALUES ", len(columns)
        row = f"({', '.join('?' * width)})"
        for batch in batches:
            values = list(chain.from_iterable(zip(*map(sqlite_values, batch), strict=True)))
            for start in range(0, len(values), ROWS_PER_INSERT * width):
                some = values[start : start + ROWS_PER_INSERT * width]
                self.connection.execute(insert + ", ".join([row] * (len(some) // width)), some)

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
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise UsageError(f"Cannot write {self.path}. {too_old_message()}")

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
