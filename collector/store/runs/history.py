"""What a run hands on to later ones: its watermark, and an incremental spider's records.

The records of pruned runs are kept in the archive, in layers. A layer has the ids of the last run that went
into it. A run that is kept for longer than its neighbours lies between two layers, so the newest record of a
key still wins.
"""

import json
from collections.abc import Iterable, Iterator

from collector.store.backends.database import Database
from collector.store.codec import compress, decode_lines, decompress
from collector.store.runs.run import History, Run
from collector.store.schema import RUN_SHIFT

Mark = str | float
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def enters_history(run: Run) -> bool:
    if run.history.full:
        return run.verdict is not None and not run.withheld
    return not run.withheld


def first_held_run(run: Run) -> int:
    """The earliest run whose records this one holds."""
    return run.number if run.history.full else run.history.first_run


def history_after(last: Run) -> History:
    """What the next run takes over, but for its watermark."""
    first_run, digests = last.history.first_run, last.history.vars_digests
    if last.has_begun and enters_history(last):
        if last.history.full:
            first_run, digests = last.number, []
        if last.vars_digest and last.counts.records:
            digests = sorted({*digests, last.vars_digest})[:2]
    return History(first_run=first_run, vars_digests=digests)


def load_watermark(db: Database, run: Run, field: str) -> Mark | None:
    text = db.value("SELECT value FROM watermarks WHERE name = ?", f"{run.vars_digest} {field}")
    return json.loads(text) if text else None


def save_watermark(db: Database, run: Run, field: str, mark: Mark) -> None:
    db.query(
        """INSERT INTO watermarks (name, value) VALUES (?, ?)
           ON CONFLICT (name) DO UPDATE SET value = excluded.value""",
        f"{run.vars_digest} {field}",
        json.dumps(mark),
    )


def read_archive(db: Database, first: int, before: int) -> Iterator[tuple[str, list[str]]]:
    """The records in the layers of runs from `first` up to, but not including, `before`."""
    sql = "SELECT id FROM archive WHERE id >= ? AND id < ? ORDER BY id"
    for (id,) in db.query(sql, first << RUN_SHIFT, before << RUN_SHIFT):
        dataset, records = db.query("SELECT dataset, records FROM archive WHERE id = ?", id)[0]
        is_packed = records.startswith(ZSTD_MAGIC)  # format 1 stored plain JSON lines
        yield dataset, decode_lines(decompress(records) if is_packed else records)


def replace_layers(db: Database, first: int, run: Run, chunks: Iterable[tuple[str, list[str]]]) -> None:
    """Put one layer in place of those from run `first` on to this run."""
    db.query("DELETE FROM archive WHERE id >= ? AND id < ?", first << RUN_SHIFT, run.ceiling)
    for id, (dataset, lines) in enumerate(chunks, run.root):
        packed = compress("\n".join(lines).encode())
        db.query("INSERT INTO archive (id, dataset, records) VALUES (?, ?, ?)", id, dataset, packed)
