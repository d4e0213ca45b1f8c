"""A spider's seeds as a stream of chunks, so that they are never all in memory.

The order and the chunks are the same every time, since a resumed run skips the chunks that it has stored.
"""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Any

from collector.errors import UsageError
from collector.model import ExtractResult, Link, Record, Request, Role, RunTimes, Visit
from collector.seeds.builder import CAUSES, Names, SeedBuilder
from collector.seeds.files import InvalidLine, LineWarning, SheetWarning, read_rows, read_urls
from collector.spider.build.seeds import ordinal
from collector.spider.definition import Range, RequestTemplate, Seed, Spider
from collector.spider.requests import build_request
from collector.spider.templates.template import TemplateError, UndefinedName, as_text

STEPS_CHECKED = 20


def stream_seeds(spider: Spider, run: RunTimes, size: int = 1000) -> Iterator[ExtractResult]:
    """Each chunk has about `size` seeds, all in `.rows` or all in `.links`. Raises UsageError."""
    chunk = ExtractResult()
    for index, seed in enumerate(spider.seeds):
        if chunk.links if (seed.carry_row or seed.download) and not seed.sitemap else chunk.rows:
            yield chunk
            chunk = ExtractResult()
        source = _SeedSource(spider, index, run)
        source.extracted = chunk
        for _ in source.steps():
            if len(chunk.links) + len(chunk.rows) >= size or len(chunk.warnings) >= size:
                yield chunk
                source.extracted = chunk = ExtractResult()
    if chunk.links or chunk.rows or chunk.skipped or chunk.warnings:
        yield chunk


def check_seeds(spider: Spider, run: RunTimes) -> None:
    """Raises the UsageError that the start of any later entry would. A pipe can be read only once."""
    for index, seed in enumerate(spider.seeds):
        file = seed.urls_from or seed.rows_from
        if index and (file is None or file.is_file()):
            deque(islice(_SeedSource(spider, index, run).steps(), STEPS_CHECKED), maxlen=0)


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
    if isinstance(values.start, int):
        return iter(numbers)
    return (date.fromordinal(day).isoformat() for day in numbers)


class _SeedSource(SeedBuilder):
    """One entry of `seeds`."""

    def __init__(self, spider: Spider, index: int, run: RunTimes) -> None:
        self._file = spider.seeds[index].urls_from or spider.seeds[index].rows_from
        subject = f"A line of {self._file.name}" if self._file else f"A seed of seeds[{index}]"
        super().__init__(spider, index, run, Role.SEED, subject)
        self._index = index
        self._position = 0

    def steps(self) -> Iterator[None]:
        """Adds one seed to `extracted`, or counts it as skipped, at each step."""
        for chosen in combinations(list(self.seed.combinations.items())):
            names = self.names | chosen
            for line, row, url in _entries(self.seed, self._spider.limits.max_body):
                if isinstance(row, SheetWarning):
                    self.warn(row.message, f"{self._file and self._file.name}, {row.sample}")
                    continue
                if isinstance(row, LineWarning):
                    self.warn(f"{self._subject} {row.reason}.", row.sample)
                    continue
                self._position += 1
                names["row"] = row
                if isinstance(row, InvalidLine):
                    self.skip("bad_row", f"line {line}: {row.text}")
                elif skipped := self._try_add(names, chosen, url):
                    reason, detail = skipped
                    shown = f"line {line}: {url or as_text(row)}" if self._file else as_text(chosen)
                    self.skip(reason, shown, detail)
                yield
        if not self._position:
            self.warn(f"{self._file.name if self._file else self.rule} has no seeds in it.", None)

    def _try_add(self, names: Names, chosen: Record, url: str | None) -> tuple[str, str] | None:
        """If it gives no seed, the reason and any detail. What would spoil every seed is a UsageError."""
        seed = self.seed
        try:
            reason = self._sitemap(names, chosen) if seed.sitemap else self.add(names, url, self._lineage)
        except TemplateError as error:
            if isinstance(error, UndefinedName) and not self.added:
                source = f" with {self._file.name}" if self._file else ""
                raise self._usage_error(f"cannot be used{source}: {error}") from None
            return "template", str(error)
        if reason and (template := seed.sitemap or seed.request.url) and template.names == {"vars"}:
            cure = f"Give the vars in {template.source} their values with --var NAME=VALUE."
            raise self._usage_error(f"{CAUSES[reason]}. {cure}")
        return (reason, "") if reason else None

    def _usage_error(self, message: str) -> UsageError:
        return UsageError(f"{self._spider.path.name}: {self.rule} {message}")

    def _lineage(self, _: Record) -> str:
        return f"{self.rule}#{self._position}"

    def _sitemap(self, names: Names, chosen: Record) -> str | None:
        headers = {name: item for name, item in self.seed.request.headers.items() if "row" not in item.names}
        request = build_request(RequestTemplate(self.seed.sitemap, headers=headers), names)
        if not isinstance(request, Request):
            return request
        visit = Visit(request, self.seed.page, Role.SITEMAP, seed={"index": self._index, "for": chosen})
        self.extracted.links.append(Link(visit, self.rule))
        return None


def _entries(seed: Seed, max_body: int) -> Iterator[tuple[int, Any, str | None]]:
    """Each line of the seed's file, with its row and the URL that it lists."""
    if seed.urls_from:
        urls = read_urls(seed.urls_from)
        return ((line, url if isinstance(url, LineWarning) else {"url": url}, url) for line, url in urls)
    if seed.rows_from:
        return ((line, row, None) for line, row in read_rows(seed.rows_from, seed.sheet, max_body))
    if seed.files:
        folder = seed.files[0]
        return ((0, _file_row(path, folder), path.as_uri()) for path in seed.local_files())
    return iter([(0, None, None)])


def _file_row(path: Path, folder: Path) -> Record:
    shown = path.relative_to(folder) if path.is_relative_to(folder) else path
    text = os.fsencode(shown.as_posix()).decode(errors="replace")  # a name need not be UTF-8
    return {"name": text.rpartition("/")[2], "path": text}
