"""A spider's seeds as a stream of harvests, in the same order and chunks every time."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

from collector.errors import UsageError
from collector.model import Harvest, Link, Record, Request, Role, RunTimes, Visit
from collector.seeds.files import Remark, Unusable, read_rows, read_urls
from collector.seeds.sowing import CAUSES, Names, Sower
from collector.spider.definition import Range, RequestTemplate, Seed, Spider
from collector.spider.requests import build_request
from collector.spider.seed_rules import ordinal
from collector.spider.templates import TemplateError, UndefinedName, as_text


def seed_harvests(spider: Spider, run: RunTimes, size: int = 1000) -> Iterator[Harvest]:
    """Each harvest has about `size` seeds, all in `.rows` or all in `.links`. Raises UsageError."""
    chunk = Harvest()
    for index, seed in enumerate(spider.seeds):
        if chunk.links if seed.carry_row and not seed.sitemap else chunk.rows:
            yield chunk
            chunk = Harvest()
        source = _Source(spider, index, run)
        source.harvest = chunk
        for _ in source.steps():
            chunk = source.harvest
            if len(chunk.links) + len(chunk.rows) >= size or len(chunk.warnings) >= size:
                yield source.take()
        chunk = source.harvest
    if chunk.links or chunk.rows or chunk.skipped or chunk.warnings:
        yield chunk


def combinations(loops: Sequence[tuple[str, tuple[Any, ...] | Range]]) -> Iterator[Record]:
    """Like itertools.product, which would hold every range in memory."""
    if not loops:
        yield {}
        return
    *outer, (name, values) = loops
    for chosen in combinations(outer):
        for value in _range_values(values) if isinstance(values, Range) else values:
            yield {**chosen, name: value}


def _range_values(values: Range) -> Iterator[int | str]:
    past_end = ordinal(values.stop) + (1 if values.step > 0 else -1)
    numbers = range(ordinal(values.start), past_end, values.step)
    return (
        iter(numbers) if isinstance(values.start, int) else (date.fromordinal(n).isoformat() for n in numbers)
    )


class _Source(Sower):
    """One entry of `seeds`."""

    def __init__(self, spider: Spider, index: int, run: RunTimes) -> None:
        super().__init__(spider, index, run, Role.SEED)
        self._index = index
        self._position = 0
        self._file = self.seed.urls_from or self.seed.rows_from
        self._subject = f"A line of {self._file.name}" if self._file else f"A seed of {self.rule}"

    def steps(self) -> Iterator[None]:
        """Adds one seed to the harvest, or accounts for it, at each step."""
        for chosen in combinations(list(self.seed.combinations.items())):
            names = self.names | chosen
            for line, row, url in _entries(self.seed):
                if isinstance(row, Remark):
                    self.warn(f"{self._subject} {row.reason}.", row.sample)
                    continue
                self._position += 1
                names["row"] = row
                if isinstance(row, Unusable):
                    self.skip("bad_row", self._subject, row.reason, f"line {line}: {row.text}")
                elif refusal := self._attempt(names, chosen, url):
                    shown = f"line {line}: {url or as_text(row)}" if self._file else as_text(chosen)
                    self.skip(refusal[0], self._subject, refusal[1], shown)
                yield
        if not self._position:
            self.warn(f"{self._file.name if self._file else self.rule} has no seeds in it.", None)

    def _attempt(self, names: Names, chosen: Record, url: str | None) -> tuple[str, str] | None:
        """The reason and the cause, if it gives no seed."""
        try:
            reason = (
                self._sitemap(names, chosen) if self.seed.sitemap else self.sow(names, url, self._lineage)
            )
        except TemplateError as error:
            if isinstance(error, UndefinedName) and not self.sown:
                source = f" with {self._file.name}" if self._file else ""
                raise UsageError(
                    f"{self._spider.path.name}: {self.rule} cannot be used{source}: {error}"
                ) from None
            return "template", f"does not suit its templates ({str(error).rstrip('.')})"
        url_template = self.seed.sitemap or self.seed.request.url
        if reason and url_template and url_template.names == {"vars"}:
            raise UsageError(
                f"{self._spider.path.name}: {self.rule} {CAUSES[reason]}. "
                f"Give the vars in {url_template.source} their values with --var NAME=VALUE."
            )
        return (reason, CAUSES[reason]) if reason else None

    def _lineage(self, _: Record) -> str:
        return f"{self.rule}#{self._position}"

    def _sitemap(self, names: Names, chosen: Record) -> str | None:
        request = build_request(RequestTemplate(self.seed.sitemap), names)
        if not isinstance(request, Request):
            return request
        visit = Visit(request, self.seed.page, Role.SITEMAP, seed={"index": self._index, "for": chosen})
        self.harvest.links.append(Link(visit, self.rule))
        return None


def _entries(seed: Seed) -> Iterator[tuple[int, Any, str | None]]:
    """Each line of the seed's file, with its row and the URL that it lists."""
    if seed.urls_from:
        return ((line, {"url": url}, url) for line, url in read_urls(seed.urls_from))
    if seed.rows_from:
        return ((line, row, None) for line, row in read_rows(seed.rows_from))
    return iter([(0, None, None)])
