"""A session of its own has one request in the queue at a time. Its other requests are PARKED.

The rest of the store queues and ends requests without regard to sessions, and `take_turns` puts that right
before the transaction ends. The pages found last go first, so a session moves through a site as a person
does: a page, what its links lead to, then its next page.
"""

from collections.abc import Callable

from collector.store.backends.database import Database
from collector.store.runs.run import Run
from collector.store.schema import BLOCKED, LEASED, NEWLY_QUEUED, PARKED, QUEUED, TURN_ENDED, WAITING

BUSY = f"SELECT 1 FROM requests WHERE session = ? AND state IN ({QUEUED}, {LEASED}) LIMIT 1"
NEXT = f"""SELECT id, host FROM requests WHERE session = ? AND state = {PARKED} AND id + 0 > ?
           ORDER BY ready_at, id LIMIT 1"""
HELD_BACK = f"""SELECT 1 FROM requests WHERE session = ? AND state IN ({WAITING}, {BLOCKED}) AND id + 0 > ?
                LIMIT 1"""  # `id + 0` keeps the planner from walking the run's ids in place of the session's


def take_turns(db: Database, run: Run, now: float, wake: Callable[[str, float], None]) -> None:
    """Give each session that has changed its next request. One that has none left loses its cookies."""
    new = db.query(f"SELECT id, session FROM requests WHERE {NEWLY_QUEUED}")
    ended = db.query(f"SELECT id, session FROM requests WHERE {TURN_ENDED}")
    db.execute_each(
        f"UPDATE requests SET state = {PARKED}, ready_at = ? WHERE id = ?",
        [(-run.last.result, id) for id, _ in new],
    )
    db.execute_each("UPDATE requests SET turn = 0 WHERE id = ?", [(id,) for id, _ in ended])
    started = {session for id, session in ended if id > run.root}
    changed = sorted(started.union(session for _, session in new))
    busy = db.query_each(BUSY, [(session,) for session in changed])
    idle = [(session, run.root) for session, rows in zip(changed, busy, strict=True) if not rows]
    turns, without_work = [], []
    for (session, root), rows in zip(idle, db.query_each(NEXT, idle), strict=True):
        for id, host in rows:
            # One that has started goes ahead of new ones, before the site forgets it.
            turns.append((0.0 if session in started else now, id))
            wake(host, now)
        if not rows:
            without_work.append((session, root))
    db.execute_each(f"UPDATE requests SET state = {QUEUED}, turn = 1, ready_at = ? WHERE id = ?", turns)
    held_back = db.query_each(HELD_BACK, without_work)
    over = [(session,) for (session, _), rows in zip(without_work, held_back, strict=True) if not rows]
    db.execute_each("DELETE FROM sessions WHERE name = ?", over)
