"""Reading a run back. Callers hold a snapshot (Database.read), so what they see fits together."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import starmap
from typing import NamedTuple

from collector.model import Role
from collector.store.backends.database import Database
from collector.store.results.encoder import OWN
from collector.store.runs.run import Run
from collector.store.schema import DONE, SKIPPED

SCAN = 20_000
SMALL = 200  # larger results are loaded when their turn comes, not with their neighbours
IS_SMALL = f"count <= {SMALL} AND part = 0"
RESULT = f"""id, request, hop, source, part, page, count, retrieved, dataset, url, notes,
             CASE WHEN {IS_SMALL} THEN outline END, CASE WHEN {IS_SMALL} THEN records END"""


class StoredResult(NamedTuple):
    id: int
    request: int
    hop: int
    source: int
    part: int
    page: bytes
    size: int
    retrieved: float
    dataset: str
    url: str
    notes: str | None
    outlinks: str | None
    records: bytes | None


class UnfinishedTask(NamedTuple):
    tag: str
    state: int
    attempts: int
    failure: str | None


@dataclass(slots=True)
class StoredPage:
    id: int
    key: bytes
    state: int
    role: str
    follower: int
    skip: str | None
    attempts: int
    finished_at: float | None
    url: str
    visit: str
    failure: str | None
    hop: str | None  # where its redirects led
    results: list[StoredResult] = field(default_factory=list)
    tasks: list[UnfinishedTask] = field(default_factory=list)


class PlainPage(NamedTuple):
    """A page that was read where it was asked for, gave a few records and leads nowhere, as most do."""

    id: int
    page: bytes
    finished_at: float | None
    url: str
    dataset: str
    notes: str | None
    size: int
    records: bytes


class RunView:
    def __init__(self, db: Database, run: Run) -> None:
        self.db = db
        self.run = run

    def ranks(self) -> tuple["array[int]", bytearray]:
        """Each request's rank and whether it was skipped, by its id less the run's root. Ids have gaps."""
        root = self.run.root
        sql = "SELECT max(id) FROM requests WHERE id > ? AND id < ?"
        last = self.db.value(sql, root, self.run.ceiling) or root
        ranks, skipped = array("q", [0]) * (last - root + 1), bytearray(last - root + 1)
        sql = f"""SELECT id, rank, state FROM requests
                  WHERE id > ? AND id <= ? AND (rank <> 0 OR state = {SKIPPED})"""
        for start in range(root, last, SCAN):
            for id, rank, state in self.db.query(sql, start, min(start + SCAN, last)):
                ranks[id - root], skipped[id - root] = rank, state == SKIPPED
        return ranks, skipped

    def repeated_pages(self) -> dict[bytes, int]:
        """The pages that were read more than once, through redirects, each with its lowest rank."""
        # Requests' keys differ, so only the results that are not of their request's own page need grouping.
        joined = "requests JOIN results ON results.request = requests.id AND part = 0"
        rows = self.db.query(
            f"""SELECT * FROM (
                    SELECT target, copies, lowest, CASE WHEN source = {OWN} THEN
                        (SELECT rank FROM {joined} WHERE key = target AND page = key LIMIT 1) END AS direct
                    FROM (
                        SELECT page AS target, count(*) AS copies, min(rank) AS lowest, min(source) AS source
                        FROM {joined} WHERE results.id > ? AND results.id < ? AND page <> key GROUP BY page
                    ) AS moved
                ) AS found WHERE copies > 1 OR direct IS NOT NULL""",
            *(self.run.root, self.run.ceiling),
        )
        return {page: rank if direct is None else min(rank, direct) for page, _, rank, direct in rows}

    def plain_pages(self, ids: Sequence[int]) -> list[PlainPage]:
        """Those of these pages that are plain. They are much cheaper to read than with `pages`."""
        if self.run.last.task or self.run.replay.count:
            return []
        rows = self.db.query_among(
            f"""SELECT requests.id, page, finished_at, requests.url, dataset, notes, count, records
                FROM requests JOIN results ON results.request = requests.id
                WHERE requests.id IN (?) AND state = {DONE} AND follower = 0 AND requests.hop IS NULL
                AND role IN ('{Role.PAGE}', '{Role.SEED}') AND results.url = requests.url
                AND {IS_SMALL} AND outline IS NULL AND NOT EXISTS (
                    SELECT 1 FROM results AS other
                    WHERE other.request = requests.id AND other.id <> results.id
                )""",
            ids,
        )
        return list(map(PlainPage._make, rows))

    def pages(self, ids: Sequence[int]) -> dict[int, StoredPage]:
        rows = self.db.query_among(
            """SELECT id, key, state, role, follower, skip, attempts, finished_at, url, visit, failure, hop
               FROM requests WHERE id IN (?)""",
            ids,
        )
        pages = {page.id: page for page in starmap(StoredPage, rows)}
        for row in self.db.query_among(
            f"SELECT {RESULT} FROM results WHERE request IN (?) ORDER BY request, hop, source, id", ids
        ):
            result = StoredResult._make(row)
            pages[result.request].results.append(result)
        if self.run.last.task:
            for request, *task in self.db.query_among(
                """SELECT request, tag, state, attempts, failure FROM tasks
                   WHERE request IN (?) ORDER BY hop, tag""",
                ids,
            ):
                pages[request].tasks.append(UnfinishedTask(*task))
        return pages

    def skipped_urls(self) -> list[str]:
        sql = f"SELECT url FROM requests WHERE id > ? AND id < ? AND state = {SKIPPED} ORDER BY id"
        return [url for (url,) in self.db.query(sql, self.run.root, self.run.ceiling)]

    def seed_results(self) -> Iterator[StoredResult]:
        for (id,) in self.db.query("SELECT id FROM results WHERE request = ? ORDER BY id", self.run.root):
            yield StoredResult._make(self.db.query(f"SELECT {RESULT} FROM results WHERE id = ?", id)[0])

    def results_after(self, position: int, limit: int) -> list[StoredResult]:
        """In the order of their ids."""
        rows = self.db.query(
            f"SELECT {RESULT} FROM results WHERE id > ? AND id < ? ORDER BY id LIMIT ?",
            *(max(position, self.run.root), self.run.ceiling, limit),
        )
        return [StoredResult._make(row) for row in rows]

    def contents(self, result: StoredResult) -> tuple[str | None, bytes]:
        """Its outlinks and its records."""
        if result.records is not None:
            return result.outlinks, result.records
        rows = self.db.query("SELECT outline, records FROM results WHERE id = ?", result.id)
        return next(iter(rows), (None, b""))

    def cursor(self, output: str) -> int:
        sql = "SELECT position FROM cursors WHERE run = ? AND output = ?"
        return int(self.db.value(sql, self.run.number, output) or 0)

    def save_cursor(self, output: str, position: int) -> None:
        self.db.query(
            """INSERT INTO cursors (run, output, position) VALUES (?, ?, ?)
               ON CONFLICT (run, output) DO UPDATE SET position = excluded.position""",
            *(self.run.number, output, position),
        )
