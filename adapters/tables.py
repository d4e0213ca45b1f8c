"""The rules for a dataset's table, written once for SQLite and PostgreSQL.

Writing the same records again changes nothing. No rule relies on a unique index, since the table may come
from an earlier spider with another key, or from the user.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

from collector.output import Dataset, Destination

from .kinds import ValueKind, column_kinds
from .names import NameRules

STAGE = "collector staged rows"


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def column_list(names: Iterable[str]) -> str:
    return ", ".join(map(quoted, names))


class TableBackend(ABC):
    """One database, inside a transaction. Names are given unquoted."""

    names: NameRules
    row_id: str
    types: Mapping[str, Set[ValueKind]]  # the kinds that each type holds unchanged, narrowest type first
    text_type: str

    @abstractmethod
    def execute(self, sql: str) -> Any:
        """The first row of the result, if there is one."""

    @abstractmethod
    def columns(self, table: str) -> dict[str, str]:
        """Each column's type. Empty if there is no such table."""

    @abstractmethod
    def wider_type(self, current: str, kinds: Set[ValueKind], is_key: bool) -> str:
        """A type for both the column's values and these kinds: `current`, if it will do."""

    @abstractmethod
    def retype(self, table: str, types: Mapping[str, str]) -> None: ...

    @abstractmethod
    def load(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        """Append rows of JSON values."""

    @abstractmethod
    def prepare_join(self, table: str, key: Sequence[str]) -> None:
        """Make a join on these columns fast."""

    def type_for(self, kinds: Set[ValueKind]) -> str:
        return next(name for name, held in self.types.items() if kinds <= held) if kinds else self.text_type


class TableWriter:
    def __init__(self, backend: TableBackend, name: str, dataset: Dataset) -> None:
        self.backend = backend
        self.name = name
        self.sql = quoted(name)
        self.dataset = dataset
        self.existing = backend.columns(name)
        kinds = column_kinds(dataset)
        self.columns = backend.names.assign(list(kinds), self.existing)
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
        return f"{quoted(column)} {self.backend.type_for(self.kinds[column])}"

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
        wider = self.backend.wider_type(current, kinds, column in self.key)
        # Text is also what a column gets before it has had a value, so an empty one may still be narrowed.
        may_change = wider != current or current == self.backend.text_type != self.backend.type_for(kinds)
        if may_change and not self._has_row(f"{quoted(column)} IS NOT NULL"):
            return self.backend.type_for(kinds)
        return wider

    def _load(self, table: str) -> None:
        rows = ([record.get(field) for field in self.columns] for record in self.dataset)
        self.backend.load(table, list(self.kinds), rows)

    def _upsert(self) -> None:
        execute, stage, columns = self.backend.execute, quoted(STAGE), column_list(self.kinds)
        execute(f"CREATE TEMPORARY TABLE {stage} AS SELECT {columns} FROM {self.sql} LIMIT 0")
        self._load(STAGE)
        for table in (self.name, STAGE):
            self.backend.prepare_join(table, self.key)
        same_key = " AND ".join(f"held.{column} = fresh.{column}" for column in map(quoted, self.key))
        self._drop_superseded_rows_without_key()
        self._drop_duplicates(same_key)
        changes = ", ".join(f"{column} = fresh.{column}" for column in map(quoted, self.kinds))
        execute(f"UPDATE {self.sql} AS held SET {changes} FROM {stage} AS fresh WHERE {same_key}")
        execute(
            f"INSERT INTO {self.sql} ({columns}) SELECT {columns} FROM {stage} AS fresh WHERE NOT EXISTS "
            f"(SELECT 1 FROM {self.sql} AS held WHERE {same_key}) ORDER BY fresh.{self.backend.row_id}"
        )
        execute(f"DROP TABLE {stage}")

    def _drop_superseded_rows_without_key(self) -> None:
        """Delete rows with a null key whose page, or whose values, are being written again."""
        keyless = " OR ".join(f"{quoted(column)} IS NULL" for column in self.key)
        if not self._has_row(keyless):
            return
        stage, row_id, source = quoted(STAGE), self.backend.row_id, self.columns["source_url"]
        self.backend.execute(
            f"DELETE FROM {self.sql} WHERE ({keyless}) "
            f"AND {quoted(source)} IN (SELECT {quoted(source)} FROM {stage})"
        )
        compared = {f"v{n}": quoted(column) for n, column in enumerate(self.kinds) if column != source}
        values = ", ".join(f"CAST({column} AS TEXT) AS {alias}" for alias, column in compared.items())
        self.backend.execute(
            f"DELETE FROM {self.sql} WHERE {row_id} IN (SELECT id FROM ("
            f"SELECT id, fresh, max(fresh) OVER (PARTITION BY {', '.join(compared)}) AS again FROM ("
            f"SELECT {row_id} AS id, 0 AS fresh, {values} FROM {self.sql} WHERE {keyless} UNION ALL "
            f"SELECT {row_id}, 1, {values} FROM {stage} WHERE {keyless}"
            ") AS pooled) AS marked WHERE fresh = 0 AND again = 1)"
        )

    def _drop_duplicates(self, same_key: str) -> None:
        """A table written without this key may hold it twice. The rows would become equal, so one is kept."""
        key, row_id = column_list(self.key), self.backend.row_id
        if not self.backend.execute(f"SELECT 1 FROM {self.sql} GROUP BY {key} HAVING count(*) > 1 LIMIT 1"):
            return
        self.backend.execute(
            f"DELETE FROM {self.sql} WHERE {row_id} IN (SELECT id FROM ("
            f"SELECT {row_id} AS id, row_number() OVER (PARTITION BY {key} ORDER BY {row_id}) AS place "
            f"FROM {self.sql} AS held WHERE EXISTS (SELECT 1 FROM {quoted(STAGE)} AS fresh WHERE {same_key})"
            ") AS ranked WHERE place > 1)"
        )


def write_tables(backend: TableBackend, destination: Destination, datasets: Sequence[Dataset]) -> None:
    names = replace(backend.names, reserved=frozenset()).assign([dataset.name for dataset in datasets])
    for dataset in datasets:
        if destination.takes(dataset.name):
            TableWriter(backend, names[dataset.name], dataset).write()
