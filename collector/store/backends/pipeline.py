"""Sending several statements to PostgreSQL in one round trip, through libpq's pipeline mode.

psycopg's own pipeline writes each statement to the socket at once, so the server wakes for each of them, and
waking costs it more than a small statement does.
"""

import selectors
from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import Any

import psycopg
from psycopg import errors, pq
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq.abc import PGresult

from collector.store.backends.database import Row


@lru_cache(maxsize=256)
def _numbered(sql: str) -> bytes:
    first, *rest = sql.replace("IN (?)", "= ANY(?)").split("?")
    return (first + "".join(f"${number}{text}" for number, text in enumerate(rest, 1))).encode()


class StatementQueue:
    """Statements run in the order in which they were added. Each is prepared once."""

    def __init__(self, connection: psycopg.Connection) -> None:
        self._connection, self._pgconn = connection, connection.pgconn
        self._values = Transformer(connection)
        self._names: dict[tuple[str, object], bytes] = {}
        self._new_names = (b"s%d" % number for number in count())
        self.unsent: list[tuple[str, Sequence[Any]]] = []
        self._pgconn.enter_pipeline_mode()

    def run(self) -> list[Row]:
        """Send what is unsent. Gives the last statement's rows, or raises the first error."""
        statements, self.unsent, known = self.unsent, [], len(self._names)
        dumped = [self._dump(sql, parameters) for sql, parameters in statements]
        try:
            for statement in dumped:
                self._send(*statement)
            results = self._exchange()
        except BaseException:
            self._connection.close()  # it may be halfway through a message
            raise
        for result in results:
            if result.status == pq.ExecStatus.FATAL_ERROR:
                while len(self._names) > known:  # the error may have kept them from being prepared
                    self._names.popitem()
                raise errors.error_from_result(result)
        self._values.set_pgresult(last := results[-1])
        return self._values.load_rows(0, last.ntuples, tuple)

    def _dump(self, sql: str, parameters: Sequence[Any]) -> tuple[str, Any, Any, Any]:
        values = self._values.dump_sequence(parameters, [PyFormat.BINARY] * len(parameters))
        return sql, values, self._values.types, self._values.formats

    def _send(self, sql: str, values: Any, types: Any, formats: Any) -> None:
        if (name := self._names.get((sql, types))) is None:
            name = self._names[sql, types] = next(self._new_names)
            self._pgconn.send_prepare(name, _numbered(sql), types)
        self._pgconn.send_query_prepared(name, values, formats, pq.Format.BINARY)

    def _exchange(self) -> list[PGresult]:
        pgconn = self._pgconn
        results: list[PGresult] = []
        pgconn.pipeline_sync()
        while pgconn.flush():
            self._wait(selectors.EVENT_READ | selectors.EVENT_WRITE)
        while pgconn.status == pq.ConnStatus.OK:
            if pgconn.is_busy():
                self._wait(selectors.EVENT_READ)
            elif (result := pgconn.get_result()) is not None:
                if result.status == pq.ExecStatus.PIPELINE_SYNC:
                    return results
                results.append(result)
        raise errors.OperationalError("the connection is lost")

    def _wait(self, events: int) -> None:
        with getattr(selectors, "PollSelector", selectors.SelectSelector)() as selector:
            selector.register(self._pgconn.socket, events)
            selector.select()
        self._pgconn.consume_input()
