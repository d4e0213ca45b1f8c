"""Reads back what a good run found on each of its pages."""

import json
from collections import Counter, defaultdict, deque

from collector.errors import UsageError
from collector.extract.selectors.items import has_value
from collector.infer.repair.known import KnownPage
from collector.model import Role
from collector.results.baseline.lookup import is_good
from collector.spider.definition import Spider
from collector.store.codec import decode_lines, decode_visit
from collector.store.results.encoder import OWN, LinkKind
from collector.store.results.outlinks import Edge, decode_outlinks
from collector.store.results.views import RunView, StoredPage
from collector.store.runs.run import Run
from collector.store.schema import DONE
from collector.store.store import Store

MAX_PAGES = 1000  # for each rule and each entry of `seeds`
MAX_RECORDS = 50_000  # of each page type
COMPARED_RUNS = 3

KnownPages = dict[str, list[KnownPage]]  # by page type, nearest to the seeds first


def read_baseline(store: Store, spider: Spider) -> tuple[Run, KnownPages]:
    """The latest good run, or one just before it in which more of the selectors found something.

    A small run does not count as shrunk, so it may be a good run although a selector broke in it.
    """
    runs = store.runs()[::-1]
    limited = [run for run in runs if run.status == "limited" and not (run.shrank or run.withheld)]
    good = [run for run in runs if is_good(run)] or limited
    good = [run for run in good if has_same_seeds(run, spider)] or good
    read = []
    for run in good[:COMPARED_RUNS]:
        read.append((run, store.db.read(_GraphReader(RunView(store.db, run)).read)))
        if run.verdict and run.verdict.published:
            break
    best = max(read, key=lambda pair: _working_selectors(pair[1], spider), default=None)
    if best is None or not _working_selectors(best[1], spider):
        raise UsageError(
            f"{spider.name} has no good run, so there are no known values to look for. "
            "`collector try` shows what its selectors find, and `collector new` writes new ones."
        )
    return best


def has_same_seeds(run: Run, spider: Spider) -> bool:
    if run.seeds_digest is None:
        return run.fingerprint == spider.fingerprint
    return (run.seeds_digest, run.vars_digest) == (spider.seeds_digest, spider.vars_digest)


def _working_selectors(known: KnownPages, spider: Spider) -> int:
    working: set[tuple[str, str]] = set()
    for name, page_type in spider.pages.items():
        for page in known.get(name, ()):
            filled = {key for record in page.records for key, value in record.items() if has_value(value)}
            filled = filled if page_type.whole_rows else filled & set(page_type.fields or ())
            paged = ["pagination"] if page.next_url and page_type.pagination else []
            rules = [rule.name for rule in page_type.follow if rule.name in page.links]
            working.update((name, place) for place in (*filled, *rules, *paged))
    return len(working)


class _GraphReader:
    """Walks a run's stored links from its seeds, breadth first."""

    def __init__(self, view: RunView) -> None:
        self._view = view
        self._known: KnownPages = defaultdict(list)
        self._waiting: deque[tuple[KnownPage | None, Edge]] = deque()
        self._taken: Counter[str] = Counter()
        self._records: Counter[str] = Counter()

    def read(self) -> KnownPages:
        root, seen = self._view.run.root, set()
        for result in self._view.seed_results():
            self._queue(None, self._view.contents(result)[0])
        while self._waiting:
            batch = [self._waiting.popleft() for _ in range(min(200, len(self._waiting)))]
            pages = self._view.pages([root + edge.target for _, edge in batch])
            for parent, edge in batch:
                page = pages[root + edge.target]
                if parent and edge.step == LinkKind.NEXT:
                    parent.next_url = page.url
                elif parent:
                    parent.links.setdefault(edge.rule, []).append(page.url)
                if page.id not in seen and page.state == DONE:
                    seen.add(page.id)
                    self._add(page)
        return self._known

    def _add(self, page: StoredPage) -> None:
        visit = decode_visit(page.url, page.role, page.visit)
        known = KnownPage(visit, page.url, [])
        for result in (one for one in page.results if one.source == OWN):
            outlinks, lines = self._view.contents(result)
            known.url = result.url
            for line in decode_lines(lines)[: MAX_RECORDS - self._records[visit.page_type]]:
                items = json.loads(line).items()
                known.records.append({key: one for key, one in items if visit.carried.get(key, ...) != one})
                self._records[visit.page_type] += 1
            self._queue(known, outlinks)
        if visit.role in (Role.SEED, Role.PAGE):
            self._known[visit.page_type].append(known)

    def _queue(self, parent: KnownPage | None, outlinks: str | None) -> None:
        for edge in decode_outlinks(outlinks).edges():
            self._taken[edge.rule] += 1
            if self._taken[edge.rule] <= MAX_PAGES:
                self._waiting.append((parent, edge))
