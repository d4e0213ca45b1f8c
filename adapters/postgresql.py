"""A PostgreSQL database with a table for each dataset, all written in one transaction."""

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import TYPE_CHECKING, Any

from collector.errors import OutputError, UsageError
from collector.output import Adapter, Dataset, Destination, json_line
from collector.text import printable
from collector.urls import digest

from .kinds import FLOATS, INTEGERS, ValueKind
from .names import NameRules, storable
from .tables import WHITE_SPACE, Batch, TableBackend, column_list, quoted, write_tables

if TYPE_CHECKING:
    import psycopg

CONNECT_TIMEOUT = 10
LOCK_TIMEOUT = "60s"
SYSTEM_COLUMNS = frozenset({"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"})
WRITERS_LOCK = int.from_bytes(digest("collector output")[:7])
UNSTORABLE_IN_JSON = re.compile(r"(\\\\)|\\u0000|[\ud800-\udfff]")
ADVICE = {  # by the class of the SQLSTATE; a failure to connect has none
    "": "Check the URL, and that the server is running",
    "53": "Free some space on the server",
    "55": "End the transaction that has the table locked",
    "57": "Check that the server is running",
}


def as_json(value: Any) -> str | None:
    """jsonb refuses the escapes of NUL and lone surrogates, so their backslashes are escaped in turn."""
    if value is None:
        return None
    return UNSTORABLE_IN_JSON.sub(lambda found: found[1] or "\\" + storable(found[0]), json_line(value))


def as_text(value: Any) -> str | None:
    if value is None:
        return None
    return storable(value if isinstance(value, str) else json_line(value))


class PostgresBackend(TableBackend):
    row_id = "ctid"
    names = NameRules(max_bytes=63, reserved=SYSTEM_COLUMNS)
    text_type = "text"

    def __init__(self, connection: "psycopg.Connection[Any]") -> None:
        self.connection = connection
        self.types = {
            "boolean": {ValueKind.BOOLEAN},
            "bigint": INTEGERS,
            "double precision": FLOATS,
            "numeric": INTEGERS | FLOATS,
            "jsonb": {ValueKind.JSON},
            "text": set(ValueKind),
        }

    def execute(self, sql: str) -> Any:
        cursor = self.connection.execute(sql.encode(), prepare=False)
        return cursor.fetchone() if cursor.description else None

    def columns(self, table: str) -> dict[str, str]:
        query = (
            "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute "
            "WHERE attrelid = to_regclass(%s) AND attnum > 0 AND NOT attisdropped"
        )
        return dict(self.connection.execute(query, [quoted(table)]).fetchall())

    def row_identity(self, table: str) -> Sequence[str]:
        """A ctid repeats across a table's partitions, and the tables that inherit from it."""
        return ("tableoid", "ctid")

    def is_blank(self, text: str) -> str:
        escapes = "".join(rf"\\u{ord(space):04x}" for space in WHITE_SPACE)  # the server may not be in UTF-8
        return f"{text} ~ E'^[{escapes}]*$'"

    def wider_type(self, table: str, current: str, kinds: Set[ValueKind], is_key: bool) -> str:
        """A type that is not one of ours was the user's choice, and the server converts to it."""
        return self.type_for(table, self.types[current] | kinds) if current in self.types else current

    def retype(self, table: str, types: Mapping[str, str]) -> None:
        changes = (
            f"ALTER {quoted(name)} TYPE {new} USING {quoted(name)}::text::{new}"
            for name, new in types.items()
        )
        self.execute(f"ALTER TABLE {quoted(table)} {', '.join(changes)}")

    def load(self, table: str, columns: Sequence[str], batches: Iterable[Batch]) -> None:
        types = self.columns(table)
        encoders = [as_json if types[column] in ("json", "jsonb") else as_text for column in columns]
        statement = f"COPY {quoted(table)} ({column_list(columns)}) FROM STDIN"
        with self.connection.cursor() as cursor, cursor.copy(statement.encode()) as copy:
            for batch in batches:
                for row in zip(*map(map, encoders, batch), strict=True):
                    copy.write_row(row)

    def prepare_join(self, table: str, key: Sequence[str]) -> None:
        """A hash join needs no index, and an index would refuse long keys."""
        self.execute(f"ANALYZE {quoted(table)} ({column_list(key)})")


def connection_settings(url: str) -> dict[str, Any]:
    try:
        import psycopg
    except ImportError:
        raise UsageError(
            "A PostgreSQL output needs psycopg. Install collector with its postgres extra, "
            'or run: pip install "psycopg[binary]"'
        ) from None
    try:
        settings: dict[str, Any] = psycopg.conninfo.conninfo_to_dict(url)
    except (psycopg.Error, ValueError):  # the message would quote the URL
        settings = {}
    # An unescaped @ or / in a password makes libpq take the rest of it for the host, port or database.
    misread = "@" in settings.get("host", "")[1:] + settings.get("dbname", "") + settings.get("port", "")
    if misread or (not settings and not url.endswith("://")):
        raise UsageError(
            "The PostgreSQL URL cannot be read. Write it as postgresql://user:password@host/database, "
            "with any @, / or % in the password percent-encoded."
        )
    return {"connect_timeout": CONNECT_TIMEOUT, "client_encoding": "utf8", **settings}


class PostgresAdapter(Adapter):
    def __init__(self, destination: Destination) -> None:
        super().__init__(destination)
        destination.allow("url")
        self._settings = connection_settings(destination.text("url"))
        server = ":".join(self._settings[part] for part in ("host", "port") if part in self._settings)
        self.label = f"postgresql://{server}/{self._settings.get('dbname', '')}"

    def write(self, datasets: Sequence[Dataset]) -> Sequence[str]:
        import psycopg

        try:
            with psycopg.connect(**self._settings) as connection:
                backend = PostgresBackend(connection)
                # Two writers at once would double rows.
                backend.execute(f"SELECT pg_advisory_xact_lock({WRITERS_LOCK})")
                backend.execute(f"SET LOCAL lock_timeout = '{LOCK_TIMEOUT}'")
                write_tables(backend, self.destination, datasets)
        except psycopg.Error as error:
            reason = (error.diag.message_primary or str(error)).partition("\n")[0].rstrip(".")
            default = "Nothing was changed. Check the user's rights and the table, or name another output"
            advice = ADVICE.get((error.sqlstate or "")[:2], default)
            raise OutputError(f"Could not write {self.label}: {printable(reason)}. {advice}.") from None
        return [self.label]
