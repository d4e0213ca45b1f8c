"""One page's result, as `try` shows it and `test` keeps it. `read_page` runs in a supervised process."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from collector.extract.extractor import extract
from collector.model import Harvest, HeldRow, Link, Record, Response, Role, RunTimes, Visit
from collector.scope import site_of, within_scope
from collector.seeds.sitemaps import read_sitemap
from collector.spider.definition import Spider


@dataclass(frozen=True)
class Reading:
    visit: Visit
    response: Response | None  # None if the fetch failed
    harvest: Harvest

    @property
    def url(self) -> str:
        return self.response.url if self.response else self.visit.request.url

    @property
    def failed(self) -> bool:
        """A page that only lacks a required field has been read."""
        return self.harvest.failure is not None and self.harvest.failure.kind != "required"

    @property
    def records(self) -> list[Record]:
        """A merged row is as it would be written if its links led to no record."""
        return [row.record if isinstance(row, HeldRow) else row for row in self.harvest.rows]

    @property
    def links(self) -> list[Link]:
        return links_of(self.harvest)

    def own_records(self, spider: Spider) -> list[Record]:
        """The records without the fields that only a later page can fill."""
        page_type = spider.pages[self.visit.page_type]
        if not page_type.merges:
            return self.records
        later = {name for other in spider.pages.values() for name in other.fields or ()}
        later -= {*(page_type.fields or ()), *self.visit.carried}
        return [
            {name: value for name, value in record.items() if value is not None or name not in later}
            for record in self.records
        ]


def links_of(harvest: Harvest) -> list[Link]:
    """In the order in which a run follows them."""
    return [*(link for row in harvest.rows if isinstance(row, HeldRow) for link in row.links), *harvest.links]


def read_page(
    spider: Spider, run: RunTimes, visit: Visit, response: Response, sites: Collection[str] | None
) -> Harvest:
    """The harvest, with its links out of scope skipped. `sites` are the seeds', if they are known."""
    harvest = (read_sitemap if visit.role is Role.SITEMAP else extract)(spider, visit, response, run)

    def admits(onward: Visit) -> bool:
        url = onward.request.url
        at_home = sites is None or bool(spider.scope.domains) or site_of(url) in sites
        if onward.role is Role.SITEMAP or (at_home and within_scope(spider.scope, url)):
            return True
        harvest.skipped["scope"] += 1
        return False

    harvest.links = [link for link in harvest.links if admits(link.visit)]
    harvest.rows = [
        replace(row, links=tuple(link for link in row.links if admits(link.visit)))
        if isinstance(row, HeldRow)
        else row
        for row in harvest.rows
    ]
    if harvest.next and not admits(harvest.next):
        harvest.next, harvest.chain_end = None, "scope"
    return harvest
