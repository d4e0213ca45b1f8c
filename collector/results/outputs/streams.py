"""Sending results to a streaming output, in the order of their ids, which is nearly that of their commits.

The cursor in the store moves only after a delivery, so a kill can repeat one but cannot lose one.
"""

import random
import threading
from collections.abc import Sequence
from contextlib import suppress

from collector import logs
from collector.errors import OutputError
from collector.output import Delivery, RefusedError, StreamAdapter
from collector.results.outputs.deliveries import RECORDS_PER_DELIVERY, Deliveries
from collector.spider.definition import Http
from collector.store.backends.database import Database
from collector.store.results.views import RunView
from collector.store.runs.run import Run
from collector.store.sharing import settled_results

RESULTS_PER_READ = 100
POLL = 0.1
LONGEST_WAIT = 30
EXTRA_TRIES = 3


class StreamSender:
    """It reads the run from the start even when resuming, and sends what lies past its cursor."""

    def __init__(self, db: Database, run: Run, adapter: StreamAdapter, http: Http, resumes: bool) -> None:
        self.db, self.adapter, self.http = db, adapter, http
        self.view, self.deliveries = RunView(db, run), Deliveries(db, run)
        self.resumes = resumes and not adapter.rewinds
        self.position = self.settled = 0
        self.unsent: list[Delivery] = []
        self.sent_until = self._cursor(adapter.label)
        self.crawl_ended = threading.Event()
        self.thread = threading.Thread(target=self._follow, daemon=True)

    def _cursor(self, name: str) -> int:
        return self.db.read(lambda: self.view.cursor(name)) if self.resumes else 0

    def _save_cursor(self, name: str, position: int) -> None:
        if self.resumes:
            self.db.write(lambda: self.view.save_cursor(name, position))

    def _follow(self) -> None:
        """While the crawl runs. What goes wrong here is met again, and reported, by `finish`."""
        with suppress(Exception):  # an adapter from another package can raise anything
            while not self.crawl_ended.wait(POLL):
                self._catch_up()

    def finish(self) -> None:
        self.crawl_ended.set()
        if self.thread.is_alive():
            self.thread.join()
        self._catch_up()
        self._send_unmerged_rows()

    def close(self) -> None:
        self.crawl_ended.set()
        if self.thread.is_alive():
            self.thread.join(1)
        if not self.thread.is_alive():
            self.adapter.close()
            self.deliveries.close()
            self.db.close()

    def _catch_up(self) -> None:
        self.settled = settled_results(self.db, self.view.run, self.settled)
        while self.unsent or self._read_more():
            self._send_unsent()
            if self.position > self.sent_until:
                self._save_cursor(self.adapter.label, self.position)

    def _read_more(self) -> bool:
        """Move on through the results, and say whether there were any."""
        if self.position >= self.settled:
            return False
        results = self.db.read(lambda: self.view.results_after(self.position, RESULTS_PER_READ))
        results = [result for result in results if result.id <= self.settled]
        for result in results:
            delivery = self.deliveries.of_result(result)
            self.position = result.id
            if delivery and result.id > self.sent_until:
                self.unsent.append(delivery)
            if is_full(self.unsent):
                break
        return bool(results)

    def _send_unmerged_rows(self) -> None:
        name = f"{self.adapter.label} (unmerged rows)"
        if not self.position or self._cursor(name) == self.position:
            return
        for delivery in self.deliveries.of_unmerged_rows():
            self.unsent.append(delivery)
            if is_full(self.unsent):
                self._send_unsent()
        self._send_unsent()
        self._save_cursor(name, self.position)

    def _send_unsent(self) -> None:
        """An outage is waited out for as long as the crawl runs, and then for a few more tries."""
        wait, tries_left = max(self.http.backoff, 0.05), self.http.retries + EXTRA_TRIES
        while self.unsent:
            try:
                self.adapter.deliver(self.unsent)
                self.unsent = []
            except RefusedError:
                raise
            except OutputError as error:
                has_ended = self.crawl_ended.is_set()
                if has_ended and (threading.current_thread() is self.thread or not tries_left):
                    raise
                if has_ended:
                    tries_left -= 1
                logs.warning("An output failed; will retry", output=self.adapter.label, error=str(error))
                (threading.Event() if has_ended else self.crawl_ended).wait(wait * random.uniform(1, 1.5))
                wait = min(2 * wait, LONGEST_WAIT)


def is_full(batch: Sequence[Delivery]) -> bool:
    return len(batch) >= RESULTS_PER_READ or sum(len(each.records) for each in batch) >= RECORDS_PER_DELIVERY
