"""The rules for a dataset's table, written once for SQLite and PostgreSQL.

Writing the same records again changes nothing. No rule relies on a unique index, since the table may come
from an earlier spider with another key, or from the user.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from functools import cached_property
from typing import Any

from collector.output import Dataset, Destination

from .batches import field_values, record_batches
from .kinds import ValueKind, column_kinds
from .names import NameRules

STAGE = "collector staged rows"
WHITE_SPACE = "".join(filter(str.isspace, map(chr, range(0x3001))))

Batch = list[list[Any]]  # some rows, as each column's JSON values


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def column_list(names: Iterable[str]) -> str:
    return ", ".join(map(quoted, names))


class TableBackend(ABC):
    """One database, inside a transaction. Names are given unquoted."""

    names: NameRules
    row_id: str  # orders the rows of a table that was just loaded
    types: Mapping[str, Set[ValueKind]]  # the kinds that each type holds unchanged, narrowest type first
    text_type: str

    @abstractmethod
    def execute(self, sql: str) -> Any:
        """The first row of the result, if there is one."""

    @abstractmethod
    def columns(self, table: str) -> dict[str, str]:
        """Each column's type. Empty if there is no such table."""

    @abstractmethod
    def row_identity(self, table: str) -> Sequence[str]:
        """The SQL expressions that together tell a row from every other."""

    @abstractmethod
    def is_blank(self, text: str) -> str:
        """The SQL condition that a text expression holds nothing but white space."""

    @abstractmethod
    def wider_type(self, table: str, current: str, kinds: Set[ValueKind], is_key: bool) -> str:
        """A type for both the column's values and these kinds: `current`, if it will do."""

    @abstractmethod
    def retype(self, table: str, types: Mapping[str, str]) -> None: ...

    @abstractmethod
    def load(self, table: str, columns: Sequence[str], batches: Iterable[Batch]) -> None:
        """Append rows."""

    @abstractmethod
    def prepare_join(self, table: str, key: Sequence[str]) -> None:
        """Make a join on these columns fast."""

    def type_for(self, table: str, kinds: Set[ValueKind]) -> str:
        return next(name for name, held in self.types.items() if kinds <= held) if kinds else self.text_type


class TableWriter:
    def __init__(self, backend: TableBackend, name: str, dataset: Dataset) -> None:
        self.backend = backend
        self.name = name
        self.sql = quoted(name)
        self.dataset = dataset
        self.existing = backend.columns(name)
        fields = list(dict.fromkeys((*dataset.columns, *dataset.key)))
        self.columns = backend.names.assign(fields, self.existing)
        # Only a column that is there, and is not text, can change a numeral.
        typed = {column for column, declared in self.existing.items() if declared != backend.text_type}
        kinds = column_kinds(dataset, exact={field for field in fields if self.columns[field] in typed})
        self.kinds = {column: kinds[field] for field, column in self.columns.items()}
        self.key = [self.columns[field] for field in dataset.key]

    def write(self) -> None:
        if not self.existing:
            self.backend.execute(f"CREATE TABLE {self.sql} ({', '.join(map(self._definition, self.kinds))})")
        else:
            if not self.key:
                self.backend.execute(f"DELETE FROM {self.sql}")
            self._alter_columns()
        if self._has_row("TRUE"):
            self._upsert()
        else:
            self._load(self.name)
        if self.key:
            self.backend.prepare_join(self.name, self.key)

    def _definition(self, column: str) -> str:
        return f"{quoted(column)} {self.backend.type_for(self.name, self.kinds[column])}"

    def _has_row(self, condition: str) -> bool:
        return self.backend.execute(f"SELECT 1 FROM {self.sql} WHERE {condition} LIMIT 1") is not None

    def _alter_columns(self) -> None:
        wanted = {column: self._next_type(column) for column in self.kinds if column in self.existing}
        if changed := {column: new for column, new in wanted.items() if new != self.existing[column]}:
            self.backend.retype(self.name, changed)
        for column in self.kinds:
            if column not in self.existing:
                self.backend.execute(f"ALTER TABLE {self.sql} ADD COLUMN {self._definition(column)}")

    def _next_type(self, column: str) -> str:
        current, kinds = self.existing[column], self.kinds[column]
        wider = self.backend.wider_type(self.name, current, kinds, column in self.key)
        fitting = self.backend.type_for(self.name, kinds)
        # Text is also what a column gets before it has had a value, so an empty one may still be narrowed.
        may_change = wider != current or current == self.backend.text_type != fitting
        if may_change and not self._has_row(f"{quoted(column)} IS NOT NULL"):
            return fitting
        return wider

    def _load(self, table: str) -> None:
        batches = (
            [field_values(records, field) for field in self.columns]
            for records in record_batches(self.dataset)
        )
        self.backend.load(table, list(self.kinds), batches)

    def _upsert(self) -> None:
        execute, stage, columns = self.backend.execute, quoted(STAGE), column_list(self.kinds)
        execute(f"CREATE TEMPORARY TABLE {stage} AS SELECT {columns} FROM {self.sql} LIMIT 0")
        self._load(STAGE)
        for table in (self.name, STAGE):
            self.backend.prepare_join(table, self.key)
        same_key = " AND ".join(f"held.{column} = fresh.{column}" for column in map(quoted, self.key))
        same_key += f" AND NOT {self._keyless('fresh.')}"
        self._drop_superseded_rows_without_key()
        self._drop_duplicates(same_key)
        changes = ", ".join(f"{column} = fresh.{column}" for column in map(quoted, self.kinds))
        execute(f"UPDATE {self.sql} AS held SET {changes} FROM {stage} AS fresh WHERE {same_key}")
        execute(
            f"INSERT INTO {self.sql} ({columns}) SELECT {columns} FROM {stage} AS fresh WHERE NOT EXISTS "
            f"(SELECT 1 FROM {self.sql} AS held WHERE {same_key}) ORDER BY fresh.{self.backend.row_id}"
        )
        execute(f"DROP TABLE {stage}")

    def _keyless(self, prefix: str = "") -> str:
        """The condition that a part of a row's key is null, or that all of it is blank."""
        texts = [f"CAST({prefix}{quoted(column)} AS TEXT)" for column in self.key]
        nulls = " OR ".join(f"{text} IS NULL" for text in texts)
        blanks = (f"({text} IN ('[]', '{{}}') OR {self.backend.is_blank(text)})" for text in texts)
        return f"({nulls} OR {' AND '.join(blanks)})"

    def _drop_superseded_rows_without_key(self) -> None:
        """Delete rows with a null or blank key whose page, or whose values, are being written again."""
        keyless = self._keyless()
        if not self._has_row(keyless):
            return
        stage, source = quoted(STAGE), self.columns["source_url"]
        self.backend.execute(
            f"DELETE FROM {self.sql} WHERE {keyless} "
            f"AND {quoted(source)} IN (SELECT {quoted(source)} FROM {stage})"
        )
        compared = {f"v{n}": quoted(column) for n, column in enumerate(self.kinds) if column != source}
        values = ", ".join(f"CAST({column} AS TEXT) AS {alias}" for alias, column in compared.items())
        nulls = ", ".join("NULL" for _ in self._identity)
        self._delete(
            f"(SELECT *, max(fresh) OVER (PARTITION BY {', '.join(compared)}) AS again FROM ("
            f"SELECT {self._selected_identity}, 0 AS fresh, {values} FROM {self.sql} WHERE {keyless} "
            f"UNION ALL SELECT {nulls}, 1, {values} FROM {stage} WHERE {keyless}"
            ") AS pooled) AS marked WHERE fresh = 0 AND again = 1"
        )

    def _drop_duplicates(self, same_key: str) -> None:
        """A table written without this key may hold it twice. The rows would become equal, so one is kept."""
        key, order = column_list(self.key), ", ".join(self._identity.values())
        if not self.backend.execute(f"SELECT 1 FROM {self.sql} GROUP BY {key} HAVING count(*) > 1 LIMIT 1"):
            return
        self._delete(
            f"(SELECT {self._selected_identity}, "
            f"row_number() OVER (PARTITION BY {key} ORDER BY {order}) AS place "
            f"FROM {self.sql} AS held WHERE EXISTS (SELECT 1 FROM {quoted(STAGE)} AS fresh WHERE {same_key})"
            ") AS ranked WHERE place > 1"
        )

    @cached_property
    def _identity(self) -> dict[str, str]:
        """The parts of a row's identity, by the aliases that subqueries give them."""
        return {f"id{n}": part for n, part in enumerate(self.backend.row_identity(self.name))}

    @property
    def _selected_identity(self) -> str:
        return ", ".join(f"{part} AS {alias}" for alias, part in self._identity.items())

    def _delete(self, subquery: str) -> None:
        """Delete the rows whose identities the subquery selects."""
        parts, aliases = ", ".join(self._identity.values()), ", ".join(self._identity)
        self.backend.execute(f"DELETE FROM {self.sql} WHERE ({parts}) IN (SELECT {aliases} FROM {subquery})")


def write_tables(backend: TableBackend, destination: Destination, datasets: Sequence[Dataset]) -> None:
    names = replace(backend.names, reserved=frozenset()).assign([dataset.name for dataset in datasets])
    for dataset in datasets:
        if destination.takes(dataset.name):
            TableWriter(backend, names[dataset.name], dataset).write()
