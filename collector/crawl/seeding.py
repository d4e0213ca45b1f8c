"""Storing a run's seeds, a chunk at a time, so that a long list does not delay the first request.

Seeds are the default scope, and come before links for `max_pages` and de-duplication. So until the last is
stored, a page that leads elsewhere is not committed, and the run comes out as if they had all come first.
"""

from collections.abc import Callable, Iterator
from itertools import chain, filterfalse, islice

from collector.model import ExtractResult, RunTimes
from collector.spider.definition import Spider
from collector.store.results.encoder import ResultEncoder
from collector.store.runs.run import Run
from collector.store.store import Store
from collector.store.work import CommitBatch, Outcome, TaskOutcome

FIRST_CHUNKS = 5


def read_seeds(spider: Spider, times: RunTimes) -> Iterator[ExtractResult]:
    """Reads the first chunks now, so that a mistake in them is refused before the state is touched."""
    from collector.seeds.stream import check_seeds, stream_seeds

    chunks = stream_seeds(spider, times)
    first = list(islice(chunks, FIRST_CHUNKS))
    if len(first) == FIRST_CHUNKS:
        check_seeds(spider, times)
    return chain(first, chunks)


def hold_back(batch: CommitBatch) -> CommitBatch:
    """Take out of the batch what must wait for the last seed."""
    held = CommitBatch([each for each in batch.pages if each.hop or _leads_on(each)])
    held.tasks = list(filter(_leads_on, batch.tasks))
    batch.pages = [each for each in batch.pages if not (each.hop or _leads_on(each))]
    batch.tasks = list(filterfalse(_leads_on, batch.tasks))
    return held


def _leads_on(outcome: Outcome | TaskOutcome) -> bool:
    return outcome.encoded_result is not None and outcome.encoded_result.leads_on


class Seeder:
    def __init__(
        self,
        spider: Spider,
        store: Store,
        run: Run,
        chunks: Iterator[ExtractResult],
        on_end: Callable[[], None],
    ) -> None:
        self._store, self.run, self._on_end = store, run, on_end
        self._chunks = enumerate(chunks)
        self._encoder = ResultEncoder(run.number, spider.scope)
        self.is_done = False

    def store_next(self) -> None:
        """Read one chunk, and store it unless an earlier command has."""
        position, chunk = next(self._chunks, (0, None))
        if chunk is None:
            self._store.end_seeding(self.run.number)
            self.is_done = True
            self._on_end()
        elif position >= self.run.seed_chunks:
            self.run = self._store.add_seeds(self.run.number, position, self._encoder.seeds(chunk))
