"""The pages that an earlier run read and a later one could not. Nothing is known of their records."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from collector.model import Record, Role
from collector.passwords import PasswordFilter
from collector.spider.definition import Spider
from collector.store.backends.database import Database, Row
from collector.store.codec import decode_failure, decode_visit
from collector.store.frontier import UNREACHED
from collector.store.results.encoder import PAGE_KEY_SIZE
from collector.store.results.views import SCAN
from collector.store.runs.run import Run
from collector.store.schema import DONE, SKIPPED
from collector.urls import canonical

GONE = (404, 410)
IN_RUN = f"requests.id > ? AND requests.id <= ? AND rank < {UNREACHED}"
UNFINISHED = f"""(state NOT IN ({DONE}, {SKIPPED}) OR (state = {SKIPPED} AND skip IN ('robots', 'depth'))
                  OR EXISTS (SELECT 1 FROM tasks WHERE request = requests.id))"""


class UnfinishedPage(NamedTuple):
    key: bytes
    page_type: str
    role: Role
    is_dead_end: bool  # it was skipped or is not there, so it hides no links unless it once had some


class UnreadPages:
    """A page is unread if it failed or is pending, or if it was not asked for and such a page may lead to it.

    Requests differ between runs where they hold a cursor or a time, so "may lead to" goes by page types.
    """

    def __init__(self, db: Database, spider: Spider, before: Run, after: Run) -> None:
        self._everything = not after.seeded
        self._urls: set[str] = set()
        if unfinished := list(_unfinished_pages(db, after)):
            self._urls.update(_unread_urls(db, spider, before, after, unfinished))

    def __bool__(self) -> bool:
        return self._everything or bool(self._urls)

    def held(self, record: Record) -> bool:
        """Whether the earlier run found this record on one of them."""
        return self._everything or canonical(record.get("source_url") or "") in self._urls


def _page_key(key: bytes) -> bytes:
    """What a request's key has in common with the same page's in another run."""
    return key[4:PAGE_KEY_SIZE]


def _scan(db: Database, run: Run, sql: str) -> Iterator[Row]:
    for start in range(run.root, run.root + run.last.request, SCAN):
        yield from db.query(sql, start, start + SCAN)


def _unfinished_pages(db: Database, run: Run) -> Iterator[UnfinishedPage]:
    sql = f"SELECT key, url, role, visit, state, failure FROM requests WHERE {IN_RUN} AND {UNFINISHED}"
    for key, url, role, stored, state, failure in _scan(db, run, sql):
        visit = decode_visit(url, role, stored)
        is_dead_end = state == SKIPPED or bool(failure and decode_failure(failure).status in GONE)
        yield UnfinishedPage(_page_key(key), visit.page_type, visit.role, is_dead_end)


def _unread_urls(
    db: Database, spider: Spider, before: Run, after: Run, unfinished: list[UnfinishedPage]
) -> Iterator[str]:
    sql = f"SELECT key FROM requests WHERE {IN_RUN}"
    asked = {_page_key(key) for (key,) in _scan(db, after, sql)}
    with_results = f"{sql} AND EXISTS (SELECT 1 FROM results WHERE request = requests.id)"
    read_before = {_page_key(key) for (key,) in _scan(db, before, with_results)}
    hidden_types: set[str] = set()
    for page in unfinished:
        is_new = page.key not in read_before
        if page.role in (Role.PROBE, Role.DOWNLOAD) or (is_new and page.is_dead_end):
            continue
        if page.role is Role.SITEMAP or (page.role is Role.SEED and is_new):
            hidden_types.add(page.page_type)
        hidden_types |= _types_after(spider, page.page_type)
    keys, passwords = {page.key for page in unfinished}, PasswordFilter()
    sql = f"""SELECT key, requests.url, role, visit, results.url FROM requests
              JOIN results ON results.request = requests.id WHERE {IN_RUN} AND part = 0"""
    for key, url, role, visit, final_url in _scan(db, before, sql):
        page_key = _page_key(key)
        if page_key in keys or (
            page_key not in asked and decode_visit(url, role, visit).page_type in hidden_types
        ):
            yield canonical(passwords.requested(final_url))


def _types_after(spider: Spider, start: str) -> set[str]:
    """The page types that a page of this type can lead to, in one step or more."""
    found: set[str] = set()
    waiting = [start]
    while waiting:
        new = set(_next_types(spider, waiting.pop())) - found
        found |= new
        waiting += new
    return found


def _next_types(spider: Spider, name: str) -> Iterable[str]:
    if (page_type := spider.pages.get(name)) is None:
        return spider.pages
    itself = [name] if page_type.pagination or spider.processors else []
    return itself + [rule.page for rule in page_type.follow]
