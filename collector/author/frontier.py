"""The in-memory frontier of `try` and `test`, which crawl only until they reach a page type."""

from collections import defaultdict, deque
from collections.abc import Iterable

from collector.author.page_result import PageResult
from collector.author.routes import reachable_types
from collector.model import Role, Visit
from collector.spider.definition import Spider
from collector.urls import identity


class SampleFrontier:
    """Visits that were found and not yet fetched, by page type."""

    def __init__(self, spider: Spider, spread: bool) -> None:
        """With `spread`, a page's last and middle links come early, since its first few tend to be alike."""
        self._spider = spider
        self._spread = spread
        self._waiting: defaultdict[str, deque[Visit]] = defaultdict(deque)
        self._seen: set[tuple[bytes, str, str]] = set()

    def add(self, visits: Iterable[Visit], *, first: bool = False) -> None:
        by_type: defaultdict[str, list[Visit]] = defaultdict(list)
        for visit in visits:
            if (key := (identity(visit.request), visit.page_type, visit.session)) not in self._seen:
                self._seen.add(key)
                by_type[visit.page_type].append(visit)
        for name, found in by_type.items():
            if self._spread and len(found) > 3:
                found[1:1] = [found.pop(), found.pop(len(found) // 2)]
            if first:
                self._waiting[name].extendleft(reversed(found))
            else:
                self._waiting[name].extend(found)

    def follow(self, page: PageResult) -> None:
        self.add([page.extracted.next] if page.extracted.next else [])
        self.add((link.visit for link in page.links), first=page.visit.role is Role.SITEMAP)

    def has(self, page_type: str) -> bool:
        return bool(self._waiting[page_type])

    def take(self, page_type: str) -> Visit:
        return self._waiting[page_type].popleft()

    def towards(self, goal: str) -> str | None:
        """The queued page type that is the fewest follow rules away from `goal`."""
        routes = {
            name: reachable_types(self._spider, [name]) for name in self._spider.pages if self.has(name)
        }
        leading = [name for name, route in routes.items() if goal in route]
        return min(leading, key=lambda name: routes[name].index(goal), default=None)
