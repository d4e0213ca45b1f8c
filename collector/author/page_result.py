"""One page's result, as `try` shows it and `test` keeps it. `read_page` runs in a supervised process."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from collector.extract.extractor import extract
from collector.model import ExtractResult, HeldRow, Link, Record, Response, Role, RunTimes, Visit
from collector.seeds.sitemaps import read_sitemap
from collector.spider.definition import Spider
from collector.spider.scope import site_of, within_scope


@dataclass(frozen=True)
class PageResult:
    visit: Visit
    response: Response | None  # None if the fetch failed
    extracted: ExtractResult

    @property
    def url(self) -> str:
        return self.response.url if self.response else self.visit.request.url

    @property
    def failed(self) -> bool:
        """A missing required field does not count, since the page was still parsed."""
        return self.extracted.failure is not None and self.extracted.failure.kind != "required"

    @property
    def records(self) -> list[Record]:
        """A merged row is as it would be written if its links led to no record."""
        return [row.record if isinstance(row, HeldRow) else row for row in self.extracted.rows]

    @property
    def links(self) -> list[Link]:
        return links_of(self.extracted)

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


def links_of(extracted: ExtractResult) -> list[Link]:
    """In the order in which a run follows them."""
    from_rows = [
        link for row in extracted.rows if isinstance(row, HeldRow) for link in row.links if not link.slot
    ]
    return from_rows + extracted.links


def read_page(
    spider: Spider, run: RunTimes, visit: Visit, response: Response, sites: Collection[str] | None
) -> ExtractResult:
    """Extract a page and drop its out-of-scope links. `sites` are those of the seeds, if known."""
    extracted = (read_sitemap if visit.role is Role.SITEMAP else extract)(spider, visit, response, run)

    def in_scope(onward: Visit) -> bool:
        url = onward.request.url
        on_seed_site = sites is None or bool(spider.scope.domains) or site_of(url) in sites
        if onward.role is Role.SITEMAP or (on_seed_site and within_scope(spider.scope, url)):
            return True
        extracted.skipped["scope"] += 1
        return False

    extracted.links = [link for link in extracted.links if in_scope(link.visit)]
    for index, row in enumerate(extracted.rows):
        if isinstance(row, HeldRow):
            links = tuple(link for link in row.links if link.slot or in_scope(link.visit))
            extracted.rows[index] = replace(row, links=links)
    if extracted.next and not in_scope(extracted.next):
        extracted.next, extracted.chain_end = None, "scope"
    return extracted
