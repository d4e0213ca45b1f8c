"""Results as deliveries to a stream: each page once, each key once, under ids that do not change."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from collector.model import Record
from collector.output import Delivery
from collector.passwords import PasswordFilter
from collector.results.order import OrderedWalk
from collector.results.spool import batches, key_of, scratch_database, write_scratch
from collector.results.stats import Stats
from collector.spider.definition import DatasetLayout
from collector.store.backends.database import Database
from collector.store.codec import decode_lines
from collector.store.results.encoder import OWN
from collector.store.results.outlinks import decode_outlinks
from collector.store.results.views import RunView, StoredResult
from collector.store.runs.run import Run
from collector.store.runs.table import load_run
from collector.text import timestamp
from collector.urls import digest, origin_of

RECORDS_PER_DELIVERY = 1000


class Deliveries:
    """It must be shown every result from the run's start, to learn which keys and pages have been met."""

    def __init__(self, db: Database, run: Run) -> None:
        self.db, self.run = db, run
        self.view = RunView(db, run)
        self.passwords = PasswordFilter()
        self.scratch = scratch_database()
        self.scratch.row_factory = sqlite3.Row
        self.scratch.execute("CREATE TABLE seen (key BLOB PRIMARY KEY, request, retrieved) WITHOUT ROWID")
        self.scratch.execute("CREATE TABLE unmerged (dataset, url, line)")

    def close(self) -> None:
        self.scratch.close()

    def of_result(self, result: StoredResult) -> Delivery | None:
        url = self.passwords.requested(result.url)
        page = result.page + result.part.to_bytes(4)
        if result.request == self.run.root or not self._is_first(page, result.request, result.retrieved):
            return None
        outlinks, lines = self.db.read(lambda: self.view.contents(result))
        held = decode_outlinks(outlinks).held
        shown = self.passwords.lines(decode_lines(lines))
        bare = [json.loads(line) for at, line in enumerate(shown) if at not in held]
        records = [record | {"source_url": url} for record in bare]
        records = self._unseen(result.dataset, records, result.request, result.retrieved)
        if result.source != OWN:
            notes = json.loads(self.passwords.text(result.notes or "{}"))
            data = bare[0] if notes.get("sole") else notes.get("data", bare)
        elif records:
            page, data = page[4:], records  # an own page's key starts with the number of the run
        else:
            return None
        return self._delivery(page, result.dataset, records, data, url, result.retrieved)

    def of_unmerged_rows(self) -> Iterator[Delivery]:
        """The merged rows that led to no record, which only the whole run shows."""
        self.db.read(self._find_unmerged_rows)
        rows = self.scratch.execute("SELECT dataset, url, line FROM unmerged ORDER BY dataset, url, rowid")
        for (dataset, url), group in groupby(rows, itemgetter("dataset", "url")):
            found = (json.loads(row["line"]) for row in group)
            for part, batch in enumerate(batches(found, RECORDS_PER_DELIVERY)):
                if records := self._unseen(dataset, batch, 0, 0):
                    page = digest(url or "", str(part))
                    # A replay can add rows to these, and the receiver must not take them for a repeat.
                    content = json.dumps(records)
                    yield self._delivery(page, dataset, records, records, url, self.run.began, content)

    def _find_unmerged_rows(self) -> None:
        def keep(dataset: str, block: bytes) -> None:
            rows = [(dataset, json.loads(line)["source_url"], line) for line in decode_lines(block)]
            write_scratch(self.scratch, "INSERT INTO unmerged (dataset, url, line) VALUES (?, ?, ?)", rows)

        self.scratch.execute("DELETE FROM unmerged")
        run = load_run(self.db, self.run.number)
        OrderedWalk(RunView(self.db, run), Stats(), lambda dataset, block: None, keep).run()

    def _key(self, dataset: str) -> tuple[str, ...]:
        return self.run.layout.datasets.get(dataset, DatasetLayout()).key

    def _is_first(self, key: bytes, request: int, retrieved: float) -> bool:
        """Whether the key is new, or a replay has fetched its page again."""
        sql = """INSERT INTO seen (key, request, retrieved) VALUES (?, ?, ?)
                 ON CONFLICT (key) DO UPDATE SET retrieved = excluded.retrieved
                 WHERE request = excluded.request AND retrieved <> excluded.retrieved"""
        return write_scratch(self.scratch, sql, [(key, request, retrieved)]) > 0

    def _unseen(
        self, dataset: str, records: Sequence[Record], request: int, retrieved: float
    ) -> list[Record]:
        fields = self._key(dataset)
        return [
            record
            for record in records
            if (key := key_of(record, fields)) is None
            or self._is_first(dataset.encode() + key, request, retrieved)
        ]

    def _delivery(
        self,
        page: bytes,
        dataset: str,
        records: list[Record],
        data: object,
        url: str | None,
        retrieved: float,
        content: str = "",
    ) -> Delivery:
        page_id = digest(page.hex(), dataset).hex()
        return Delivery(
            id=digest(page_id, str(self.run.began), str(retrieved), content).hex(),
            page_id=page_id,
            dataset=dataset,
            key=self._key(dataset),
            records=records,
            data=data,
            url=url,
            site=url and origin_of(url),
            retrieved=timestamp(retrieved),
            began=self.run.times.began,
        )
