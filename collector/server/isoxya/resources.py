"""The stored processors, streamers, sites, lists and crawls.

They are kept in the queue's database, so that a crawl and its job are stored in one transaction. Times are
microseconds since the epoch. No two rows of a table share one, so a time is also a place to page from.
"""

import json
import time
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, fields
from typing import Any, ClassVar, Literal, Protocol, TypeVar

from collector.server.jobs import JobQueue

TABLES = """
CREATE TABLE IF NOT EXISTS isoxya_plugins (
    created INTEGER PRIMARY KEY, href TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, url TEXT NOT NULL,
    tag TEXT NOT NULL, channels INTEGER NOT NULL, UNIQUE (kind, url)
);
CREATE TABLE IF NOT EXISTS isoxya_sites (
    created INTEGER PRIMARY KEY, url TEXT NOT NULL UNIQUE, channels INTEGER NOT NULL,
    rate_limit NUMERIC NOT NULL, posted INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS isoxya_lists (
    created INTEGER PRIMARY KEY, href TEXT NOT NULL UNIQUE, site TEXT NOT NULL, crawl INTEGER
);
CREATE INDEX IF NOT EXISTS isoxya_lists_crawl ON isoxya_lists (crawl);
CREATE TABLE IF NOT EXISTS isoxya_list_pages (list INTEGER NOT NULL, url TEXT NOT NULL, UNIQUE (list, url));
CREATE TABLE IF NOT EXISTS isoxya_crawls (
    created INTEGER PRIMARY KEY, site TEXT NOT NULL, request TEXT NOT NULL, parent INTEGER,
    status TEXT NOT NULL, ended INTEGER, pages INTEGER, pages_done INTEGER
);
CREATE INDEX IF NOT EXISTS isoxya_crawls_site ON isoxya_crawls (site);
CREATE INDEX IF NOT EXISTS isoxya_crawls_parent ON isoxya_crawls (parent);
CREATE INDEX IF NOT EXISTS isoxya_crawls_status ON isoxya_crawls (status)
"""

CrawlStatus = Literal["pending", "completed", "limited", "canceled"]


@dataclass(frozen=True)
class Plugin:
    """A processor or a streamer. Here and below, the fields are the table's columns, in order."""

    table: ClassVar[str] = "isoxya_plugins"
    created: int
    href: str
    kind: str
    url: str
    tag: str
    channels: int


@dataclass(frozen=True)
class Site:
    table: ClassVar[str] = "isoxya_sites"
    created: int
    url: str
    channels: int = 1
    rate_limit: float = 1
    posted: bool = False  # a client named it; otherwise only a crawled page did


@dataclass(frozen=True)
class PageList:
    table: ClassVar[str] = "isoxya_lists"
    created: int
    href: str
    site: str
    crawl: int | None = None  # the one that made it


@dataclass(frozen=True)
class Crawl:
    table: ClassVar[str] = "isoxya_crawls"
    created: int  # its `began`
    site: str
    request: str  # JSON, with its defaults filled in
    parent: int | None = None
    status: CrawlStatus = "pending"
    ended: int | None = None
    pages: int | None = None  # while it is pending, its run has the counts
    pages_done: int | None = None

    @property
    def asked(self) -> dict[str, Any]:
        return dict(json.loads(self.request))

    def uses(self, href: str) -> bool:
        asked = self.asked
        return {"href": href} in (*asked["processors"], *asked["streamers"], asked["list"])


class Resource(Protocol):
    table: ClassVar[str]
    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def created(self) -> int: ...


R = TypeVar("R", bound=Resource)


@dataclass(frozen=True)
class Window:
    """Which page of a collection: the newest, or those next to a time."""

    size: int = -1  # SQLite's "no limit"
    before: int | None = None
    after: int | None = None


def microseconds_now() -> int:
    return time.time_ns() // 1000


class Resources:
    def __init__(self, queue: JobQueue) -> None:
        self.transaction, self._query = queue.transaction, queue.query
        with self.transaction():
            for statement in TABLES.split(";"):
                self._query(statement)

    def next_time(self, kind: type[Resource]) -> int:
        """Later than every row's, even if the clock has been put back."""
        latest = self._query(f"SELECT max(created) FROM {kind.table}")[0][0] or 0
        return max(microseconds_now(), latest + 1)

    def save(self, resource: R) -> R:
        marks = ", ".join("?" for _ in fields(resource))
        self._query(f"INSERT OR REPLACE INTO {resource.table} VALUES ({marks})", *astuple(resource))
        return resource

    def delete(self, resource: Plugin | PageList) -> None:
        with self.transaction():
            self._query(f"DELETE FROM {resource.table} WHERE created = ?", resource.created)
            if isinstance(resource, PageList):
                self._query("DELETE FROM isoxya_list_pages WHERE list = ?", resource.created)

    def find(self, cls: type[R], **equal: object) -> R | None:
        return next(iter(self.page(cls, Window(1), **equal)), None)

    def page(self, cls: type[R], window: Window, **equal: object) -> list[R]:
        """Newest first."""
        tests = {f"{column} = ?": value for column, value in equal.items()}
        bounds = {"created < ?": window.before, "created > ?": window.after}
        tests |= {test: moment for test, moment in bounds.items() if moment is not None}
        order = "DESC" if window.after is None else "ASC"
        sql = f"SELECT * FROM {cls.table} WHERE {' AND '.join(tests) or 1} ORDER BY created {order} LIMIT ?"
        rows = self._query(sql, *tests.values(), window.size)
        return [cls(*row) for row in sorted(rows, reverse=True)]

    def add_urls(self, listed: PageList, urls: Iterable[str]) -> None:
        with self.transaction():
            for url in urls:
                self._query("INSERT OR IGNORE INTO isoxya_list_pages VALUES (?, ?)", listed.created, url)

    def urls(self, listed: PageList) -> Iterator[str]:
        rows = self._query("SELECT url FROM isoxya_list_pages WHERE list = ? ORDER BY rowid", listed.created)
        return (url for (url,) in rows)

    def count_urls(self, listed: PageList) -> int:
        return int(self._query("SELECT count(*) FROM isoxya_list_pages WHERE list = ?", listed.created)[0][0])
