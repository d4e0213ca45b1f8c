"""`collector test --record`: walk from the seeds until each page type has a few samples."""

import time
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from pathlib import Path

from collector.author.explorer import Explorer, open_explorer
from collector.author.frontier import SampleFrontier
from collector.author.page_result import PageResult
from collector.author.routes import leading_seeds, reachable_types
from collector.author.samples import file
from collector.author.samples.file import Sample
from collector.author.samples.privacy import Redactor
from collector.author.samples.results import results_of
from collector.errors import UsageError
from collector.model import Failure, Role, RunTimes
from collector.spider.definition import Spider
from collector.text import timestamp

SAMPLES_PER_TYPE = 3


@dataclass
class Recording:
    path: Path
    fresh: dict[str, list[Sample]]  # for every page type that the seeds can lead to
    kept: dict[str, list[Sample]] = field(default_factory=dict)  # earlier ones, of types with none today
    failures: list[tuple[str, Failure]] = field(default_factory=list)

    @property
    def unsampled(self) -> list[str]:
        return [name for name, samples in self.fresh.items() if not samples]

    def next_type(self, frontier: SampleFrontier) -> str | None:
        """Pages that are not needed themselves are fetched only on the way to a type that has no sample."""
        for name, samples in self.fresh.items():
            if len(samples) < SAMPLES_PER_TYPE and frontier.has(name):
                return name
        return next(filter(None, map(frontier.towards, self.unsampled)), None)


async def record(spider: Spider) -> Recording:
    """Replaces the file, unless no page could be read."""
    path = file.path_for(spider)
    earlier = _earlier_samples(path)
    run = RunTimes(timestamp(time.time()))
    recording = Recording(
        path, {name: [] for name in reachable_types(spider, (s.page for s in spider.seeds))}
    )
    async with open_explorer(spider, run, list(leading_seeds(spider, run))) as explorer:
        await _gather(explorer, run, recording)
    for name in recording.unsampled:
        recording.kept[name] = [sample for sample in earlier if sample.visit.page_type == name]
    if any(recording.fresh.values()):
        file.save(
            path,
            [sample for name, fresh in recording.fresh.items() for sample in fresh or recording.kept[name]],
        )
    return recording


def _earlier_samples(path: Path) -> list[Sample]:
    try:
        return file.load(path) if path.exists() else []
    except file.NewerFormat:
        raise
    except UsageError:
        return []


async def _gather(explorer: Explorer, run: RunTimes, recording: Recording) -> None:
    redactor, frontier = Redactor(explorer.spider), SampleFrontier(explorer.spider, spread=True)
    async with aclosing(explorer.walk(frontier, lambda: recording.next_type(frontier))) as pages:
        async for page in pages:
            redactor.learn_cookies(explorer.client)
            samples = recording.fresh[page.visit.page_type]
            if page.failed and page.extracted.failure:
                recording.failures.append((page.url, page.extracted.failure))
            elif page.visit.role is not Role.SITEMAP and len(samples) < SAMPLES_PER_TYPE:
                sample = await _sample_of(explorer, run, redactor, page)
                if isinstance(sample, Failure):
                    recording.failures.append((page.url, sample))
                else:
                    samples.append(sample)


async def _sample_of(
    explorer: Explorer, run: RunTimes, redactor: Redactor, page: PageResult
) -> Sample | Failure:
    """Results come from the redacted page, since that is all that a later check will have."""
    assert page.response is not None
    sample = Sample(redactor.visit(page.visit), redactor.response(page.response), run, {})
    results = await explorer.parsers.call(results_of, sample)
    if isinstance(results, Failure):
        return results
    if (failure := results["failure"]) and failure["kind"] != "required":
        return Failure(failure["kind"], f"It cannot be read once its secrets are masked. {failure['error']}")
    return replace(sample, results=results)
