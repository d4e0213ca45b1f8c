"""How the processes of a run on PostgreSQL commit at the same time.

A crawl's commit holds the run's lock in shared mode. It may end its own leases and add rows. All else stays
as it is until the commit ends: ranks, the scope, the settings and other processes' leases. A commit that must
change any of those raises NeedsRunLock, and is made again with the lock to itself.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from collector.store.backends.database import Database
from collector.store.frontier import Frontier, NeedsRunLock
from collector.store.runs.run import Run
from collector.store.runs.table import TALLIES, decode_run, no_such_run, with_tallies
from collector.store.runs.tallies import Tally
from collector.store.schema import LEASED, QUEUED

NOW = "date_part('epoch', clock_timestamp())"
HAS_WAKEUPS = "EXISTS (SELECT 1 FROM wakeups WHERE host >= '')"  # the condition lets it use the index
IS_BUSY = f"""EXISTS (SELECT 1 FROM requests WHERE state = {LEASED})
              OR EXISTS (SELECT 1 FROM tasks WHERE state IN ({QUEUED}, {LEASED}))"""
ANY_WORK = f"SELECT EXISTS (SELECT 1 FROM hosts WHERE due IS NOT NULL) OR {IS_BUSY} OR {HAS_WAKEUPS}"
OPEN = f"""SELECT facts, (SELECT tally FROM tallies WHERE run = number AND writer = pg_backend_pid()), {NOW}
           FROM runs WHERE number = ?"""
SAVE = """INSERT INTO tallies (run, writer, tally) VALUES (?, pg_backend_pid(), ?)
          ON CONFLICT (run, writer) DO UPDATE SET tally = excluded.tally"""
LOOK = f"""SELECT facts, {TALLIES}, (SELECT due FROM hosts WHERE due IS NOT NULL ORDER BY due LIMIT 1),
                  {HAS_WAKEUPS}, {IS_BUSY}, txid_current_snapshot()::text, {NOW}
           FROM runs WHERE number = ?"""


@contextmanager
def shared_run(db: Database, number: int) -> Iterator[Frontier]:
    """As `locked_run`, beside other commits. The run's counts are only this process's tally."""
    db.lock_run(shared=True)
    if not (rows := db.query(OPEN, number)):
        raise no_such_run(db, number)
    [(facts, text, now)] = rows
    run, tally = decode_run(facts), Tally.decode(text)
    # No two requests get one number, so no more than `room` of them get one up to this.
    room = (run.settings.max_pages or 0) - run.counts.admitted
    frontier = Frontier(db, run, now, admits_until=run.last.request + room)
    tally.swap_with(run)
    yield frontier
    frontier.close()
    tally.swap_with(run)
    if run != decode_run(facts):
        raise NeedsRunLock
    db.execute_each(SAVE, [(number, tally.encode())])


class Outlook(NamedTuple):
    """The state of the queue at one moment."""

    run: Run
    may_admit: bool  # pages wait although max_pages has room, since some numbers went to no page
    first_due: float | None
    has_wakeups: bool
    snapshot: str  # which commits had ended
    clock_offset: float  # from the database's clock to time.monotonic()
    over: bool


def look(db: Database, number: int) -> Outlook:
    """One statement, which is all that a poll costs."""
    rows = db.peek(LOOK, number)
    seen_at = time.monotonic()
    if not rows:
        raise no_such_run(db, number)
    [(facts, tallies, first_due, has_wakeups, is_busy, snapshot, now)] = rows
    run = decode_run(facts)
    saved = run.counts.admitted, run.counts.waiting
    counts, limit = with_tallies(run, tallies).counts, run.settings.max_pages
    has_room = limit is not None and counts.admitted < limit
    may_admit = has_room and counts.waiting > 0 and (counts.admitted, counts.waiting) != saved
    over = first_due is None and not (has_wakeups or is_busy or may_admit)
    return Outlook(run, may_admit, first_due, has_wakeups, snapshot, seen_at - now, over)


def settled_results(db: Database, run: Run, known: int) -> int:
    """The id up to which the run gets no more results. `known` is the last answer.

    A lower id than one that is visible was drawn earlier, so its commit has ended or is under way.
    """
    sql = "SELECT id FROM results WHERE id > ? AND id < ? ORDER BY id DESC LIMIT 1"
    newest: int | None = db.read(lambda: db.value(sql, max(known, run.root), run.ceiling))
    if newest is None:
        return known
    db.await_commits()
    return newest
