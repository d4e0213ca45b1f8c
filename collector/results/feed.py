"""Delivering results to a streaming output, in commit order, from a cursor in the store."""

import json
import random
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby, islice

from collector import logs
from collector.errors import CollectorError, OutputError
from collector.model import Record
from collector.output import Delivery, RefusedError, StreamAdapter
from collector.results.spool import key_of, scratch_database, write_scratch
from collector.results.tally import Tally
from collector.results.walk import Walk
from collector.spider.definition import DatasetLayout, Http
from collector.store.codec import decode_lines
from collector.store.database import Database
from collector.store.filing import OWN
from collector.store.outline import decode_outline
from collector.store.runs import Run, load_run
from collector.store.views import Result, RunView
from collector.text import timestamp
from collector.urls import digest, origin_of

RESULTS_PER_READ = 100
RECORDS_PER_DELIVERY = 1000
POLL = 0.1
LONGEST_WAIT = 30
EXTRA_TRIES = 3


class Feed:
    """It reads the run from the start even when resuming, to learn which keys and pages have been sent."""

    def __init__(self, db: Database, run: Run, adapter: StreamAdapter, http: Http, resumes: bool) -> None:
        self.db, self.run, self.adapter, self.http = db, run, adapter, http
        self.view, self.layouts = RunView(db, run), run.datasets
        self.resumes = resumes and not adapter.rewinds
        self.position = 0
        self.unsent: list[Delivery] = []
        self.sent_until = self.cursor(adapter.label)
        self.seen = scratch_database()
        self.seen.execute("CREATE TABLE seen (key BLOB PRIMARY KEY, request, retrieved) WITHOUT ROWID")
        self.crawl_ended = threading.Event()
        self.thread = threading.Thread(target=self.follow, daemon=True)

    def cursor(self, name: str) -> int:
        return self.db.read(lambda: self.view.cursor(name)) if self.resumes else 0

    def save_cursor(self, name: str, position: int) -> None:
        if self.resumes:
            self.db.write(lambda: self.view.save_cursor(name, position))

    def follow(self) -> None:
        """While the crawl runs. What goes wrong here is met again, and reported, by `finish`."""
        with suppress(CollectorError):
            while not self.crawl_ended.wait(POLL):
                self.catch_up()

    def finish(self) -> None:
        self.crawl_ended.set()
        if self.thread.is_alive():
            self.thread.join()
        self.catch_up()
        self.send_unmerged_rows()

    def close(self) -> None:
        self.crawl_ended.set()
        if self.thread.is_alive():
            self.thread.join(1)
        if not self.thread.is_alive():
            self.adapter.close()
            self.seen.close()
            self.db.close()

    def catch_up(self) -> None:
        while self.unsent or self.gather():
            self.send(self.unsent)
            self.unsent = []
            if self.position > self.sent_until:
                self.save_cursor(self.adapter.label, self.position)

    def gather(self) -> bool:
        """Move on through the results, and say whether there were any."""
        results = self.db.read(lambda: self.view.results_after(self.position, RESULTS_PER_READ))
        for result in results:
            delivery = self.delivery_of(result)
            self.position = result.id
            if delivery and result.id > self.sent_until:
                self.unsent.append(delivery)
            if sum(len(each.records) for each in self.unsent) >= RECORDS_PER_DELIVERY:
                break
        return bool(results)

    def send(self, deliveries: Sequence[Delivery]) -> None:
        """An outage is waited out for as long as the crawl runs, and then for a few more tries."""
        wait, tries_left = max(self.http.backoff, 0.05), self.http.retries + EXTRA_TRIES
        while deliveries:
            try:
                return self.adapter.deliver(deliveries)
            except RefusedError:
                raise
            except OutputError as error:
                if self.crawl_ended.is_set() and (
                    threading.current_thread() is self.thread or not tries_left
                ):
                    raise
                tries_left -= self.crawl_ended.is_set()
                logs.warning("An output failed; will retry", output=self.adapter.label, error=str(error))
                pause = threading.Event() if self.crawl_ended.is_set() else self.crawl_ended
                pause.wait(wait * random.uniform(1, 1.5))
                wait = min(2 * wait, LONGEST_WAIT)
        return None

    def is_first(self, key: bytes, request: int, retrieved: float) -> bool:
        """A replay's reading of a page takes the place of the one before it."""
        return bool(
            write_scratch(
                self.seen,
                """INSERT INTO seen VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET retrieved = excluded.retrieved
                   WHERE request = excluded.request AND retrieved <> excluded.retrieved""",
                [(key, request, retrieved)],
            )
        )

    def fresh(self, dataset: str, records: Sequence[Record], request: int, retrieved: float) -> list[Record]:
        fields = self.layouts.get(dataset, DatasetLayout()).key
        return [
            record
            for record in records
            if (key := key_of(record, fields)) is None
            or self.is_first(dataset.encode() + key, request, retrieved)
        ]

    def delivery_of(self, result: Result) -> Delivery | None:
        page = result.page + result.part.to_bytes(4)
        if result.request == self.run.root or not self.is_first(page, result.request, result.retrieved):
            return None
        outline, lines = self.db.read(lambda: self.view.contents(result))
        held = decode_outline(outline).held
        bare = [json.loads(line) for at, line in enumerate(decode_lines(lines)) if at not in held]
        records = [record | {"source_url": result.url} for record in bare]
        records = self.fresh(result.dataset, records, result.request, result.retrieved)
        if result.source == OWN:
            # An own page's key starts with the number of the run.
            return (
                self.delivery(page[4:], result.dataset, records, records, result.url, result.retrieved)
                if records
                else None
            )
        notes = json.loads(result.notes or "{}")
        data = bare[0] if notes.get("sole") else notes.get("data", bare)
        return self.delivery(page, result.dataset, records, data, result.url, result.retrieved)

    def delivery(
        self, page: bytes, dataset: str, records: list[Record], data: object, url: str, retrieved: float
    ) -> Delivery:
        page_id = digest(page.hex(), dataset).hex()
        id = digest(page_id, str(self.run.began), str(retrieved)).hex()
        key = self.layouts.get(dataset, DatasetLayout()).key
        began = self.run.times.began
        return Delivery(
            id, page_id, dataset, key, records, data, url, url and origin_of(url), timestamp(retrieved), began
        )

    def send_unmerged_rows(self) -> None:
        """Only the whole run shows which merged rows led to no record."""
        name, last = f"{self.adapter.label} (unmerged rows)", self.position
        if not last or self.cursor(name) == last:
            return
        self.seen.execute("CREATE TABLE unmerged (dataset, line)")
        self.db.read(self.find_unmerged_rows)
        deliveries = self.unmerged_deliveries()
        while batch := list(islice(deliveries, RESULTS_PER_READ)):
            self.send(batch)
        self.save_cursor(name, last)

    def find_unmerged_rows(self) -> None:
        def keep(dataset: str, lines: list[str]) -> None:
            write_scratch(
                self.seen, "INSERT INTO unmerged VALUES (?, ?)", [(dataset, line) for line in lines]
            )

        self.seen.execute("DELETE FROM unmerged")
        run = load_run(self.db, self.run.number)
        Walk(RunView(self.db, run), Tally(), lambda dataset, lines: None, keep).run()

    def unmerged_deliveries(self) -> Iterator[Delivery]:
        rows = ((dataset, json.loads(line)) for dataset, line in self.seen.execute("SELECT * FROM unmerged"))
        for (dataset, url), group in groupby(rows, lambda row: (row[0], row[1]["source_url"])):
            found = [record for _, record in group]
            if records := self.fresh(dataset, found, 0, 0):
                page = digest(json.dumps(found[0]))
                yield self.delivery(page, dataset, records, records, url or "", self.run.began)
