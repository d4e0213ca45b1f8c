"""Making a host due, once it has requests in the queue.

On PostgreSQL a commit only leaves a note, which the next claim moves to the host's row. If commits wrote that
row, those of one host would take turns. The note appears with its requests, and the claim holds the row's
lock, so no other claim can find the queue empty and clear `due` afterwards.
"""

from collections.abc import Mapping

from collector.store.backends.database import Database

SET_DUE = """INSERT INTO hosts (host, due) VALUES (?, ?) ON CONFLICT (host) DO UPDATE SET due = CASE
             WHEN hosts.next_slot > excluded.due THEN hosts.next_slot ELSE excluded.due END
             WHERE hosts.due IS NULL OR hosts.due > excluded.due"""


def wake_hosts(db: Database, due: Mapping[str, float]) -> None:
    sql = "INSERT INTO wakeups (host, due) VALUES (?, ?)" if db.shared else SET_DUE
    db.execute_each(sql, sorted(due.items()))


def apply_wakeups(db: Database) -> None:
    if db.shared:
        notes = db.query("DELETE FROM wakeups WHERE host >= '' RETURNING host, due")
        earliest: dict[str, float] = dict(sorted(notes, reverse=True))
        db.execute_each(SET_DUE, sorted(earliest.items()))
