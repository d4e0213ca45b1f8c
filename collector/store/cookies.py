"""The cookies of the shared session.

On PostgreSQL a cookie's version is the id of the transaction that wrote it. Commits end in any order, so a
process asks for those that its last snapshot did not see, and not for those above a number.
"""

from collections.abc import Sequence

from collector.store.backends.database import Database
from collector.store.runs.run import Run

Cookie = tuple[str, str | None]  # its name, and None if it has been deleted
NOTHING_SEEN = "1:1:"  # a snapshot


def save_cookies(db: Database, run: Run, cookies: Sequence[Cookie]) -> None:
    run.last.cookie_version += 1
    version = "txid_current()" if db.shared else run.last.cookie_version
    db.execute_each(
        f"""INSERT INTO cookies (name, version, cookie) VALUES (?, {version}, ?) ON CONFLICT (name)
            DO UPDATE SET version = excluded.version, cookie = excluded.cookie""",
        sorted(dict(cookies).items()),
    )


def cookies_since(db: Database, snapshot: str) -> list[Cookie]:
    if snapshot == NOTHING_SEEN:
        return db.query("SELECT name, cookie FROM cookies ORDER BY version")
    return db.query(
        """SELECT name, cookie FROM cookies WHERE version >= txid_snapshot_xmin(?::text::txid_snapshot)
           AND NOT txid_visible_in_snapshot(version, ?::text::txid_snapshot) ORDER BY version""",
        *(snapshot, snapshot),
    )
