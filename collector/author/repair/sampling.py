"""Fetches a few pages of a type, by preference those that the baseline read too."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from collector.author.explorer import Explorer
from collector.author.page_result import PageResult
from collector.author.repair.baseline import KnownPages
from collector.extract.errors import ExtractionError
from collector.infer.repair.known import KnownPage
from collector.infer.repair.sample import SamplePage
from collector.model import Role, RunTimes, Visit
from collector.spider.definition import Spider
from collector.urls import canonical, identity, identity_in_chain

LIST_PAGES, OTHER_PAGES = 3, 5
MAX_MISSES = 4  # failed pages among those known, and again among the others
STILL_READABLE = ("required", "parse")


class Sampler:
    def __init__(self, explorer: Explorer, run: RunTimes, known: KnownPages, *, revisits: bool) -> None:
        """`revisits`: the baseline had the same seeds, so its pages may be asked for directly."""
        self._explorer, self._run, self._known, self._revisits = explorer, run, known, revisits
        self._found: defaultdict[str, list[Visit]] = defaultdict(list)
        self._loaded: dict[tuple[bytes, str], PageResult] = {}
        self._by_request = {
            (name, identity(page.visit.request)): page for name in known for page in reversed(known[name])
        }
        self._by_url = {(name, canonical(page.url)): page for name in known for page in reversed(known[name])}

    @property
    def fetched(self) -> int:
        return len(self._loaded)

    def add(self, visits: Iterable[Visit]) -> None:
        """Offer pages that the seeds or today's links lead to."""
        for visit in visits:
            if visit.role is Role.SEED or (visit.role is Role.PAGE and self.is_in_scope(visit.request.url)):
                self._found[visit.page_type].append(visit)

    def is_in_scope(self, url: str) -> bool:
        return self._explorer.is_in_scope(url)

    async def load(self, visit: Visit) -> PageResult:
        key = (identity_in_chain(visit.request, visit.chain), visit.session)
        if key not in self._loaded:
            self._loaded[key] = await self._explorer.load(visit)
        return self._loaded[key]

    async def samples(self, spider: Spider, name: str) -> tuple[list[SamplePage], str | None]:
        """The pages that could be read, and why the first of the others could not."""
        page_type, known = spider.pages[name], self._known.get(name, [])
        is_list = bool(page_type.each or page_type.pagination)
        most = LIST_PAGES if is_list else OTHER_PAGES
        familiar = [visit for visit in self._found[name] if self._earlier(visit)]
        stored = [page.visit for page in known] if self._revisits else []
        stored = [visit for visit in stored if visit.role is Role.SEED or self.is_in_scope(visit.request.url)]
        groups = [familiar + stored, self._found[name]]
        samples: dict[bytes, SamplePage] = {}
        tried, problem = set(), None
        for group in groups if is_list else [_spread(familiar, most) + _spread(stored, most), groups[1]]:
            misses = 0
            for visit in group:
                key = identity(visit.request)
                if key in tried or len(samples) == most or misses == MAX_MISSES:
                    continue
                tried.add(key)
                if isinstance(sample := await self.sample(spider, visit), SamplePage):
                    samples[key] = sample
                else:
                    misses, problem = misses + 1, problem or sample
        return list(samples.values()), problem

    async def sample(self, spider: Spider, visit: Visit) -> SamplePage | str:
        """The page, or a sentence on why it is of no use."""
        page = await self.load(visit)
        failure = page.extracted.failure
        if failure and failure.kind not in STILL_READABLE:
            return f"{page.url} failed. {failure.error}"
        if page.response is None or page.response.status >= 300:
            return f"{page.url} is gone."
        known = self._earlier(visit) or self._by_url.get((visit.page_type, canonical(page.url)))
        try:
            sample = SamplePage(spider, self._run, visit, page.response, known)
        except ExtractionError as error:
            return f"{page.url} cannot be read. {error.message}"
        return f"{page.url} is {obstacle}." if (obstacle := sample.obstacle) else sample

    def _earlier(self, visit: Visit) -> KnownPage | None:
        return self._by_request.get((visit.page_type, identity(visit.request)))


def _spread(visits: Sequence[Visit], most: int) -> list[Visit]:
    """Some from all over the list come first, since neighbours tend to be alike."""
    return [*visits[:: max(1, len(visits) // most)], *visits]
