"""How a page type is reached, from the spider alone: seeds, follow rules and carried values."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from collector.author.page_result import links_of
from collector.model import RunTimes, Visit
from collector.seeds.stream import stream_seeds
from collector.spider.definition import RequestTemplate, Seed, Spider

SEEDS_PER_ENTRY = 1000
NO_SEEDS = Seed(RequestTemplate(), combinations={"nothing": ()})


def leading_seeds(spider: Spider, run: RunTimes) -> Iterator[Visit]:
    """The first seeds of every entry of `seeds`, however many an earlier entry has."""
    entries = {f"seeds[{index}]": index for index in range(len(spider.seeds))}
    taken: Counter[str] = Counter()
    for extracted in stream_seeds(spider, run):
        for link in links_of(extracted):
            yield link.visit
            taken[link.rule] += 1
            if taken[link.rule] == SEEDS_PER_ENTRY:
                done = entries[link.rule] + 1  # blanked, not removed, so that the others keep their names
                yield from leading_seeds(replace(spider, seeds=(NO_SEEDS,) * done + spider.seeds[done:]), run)
                return


def reachable_types(spider: Spider, starts: Iterable[str]) -> list[str]:
    """These page types and all that their rules lead to, nearest first."""
    found = list(dict.fromkeys(starts))
    for name in found:
        found += dict.fromkeys(rule.page for rule in spider.pages[name].follow if rule.page not in found)
    return found


def carried_names(spider: Spider, seeds: Iterable[Visit], page_type: str) -> list[str]:
    """The names that a page of this type can be given by the seeds and rules that lead to it."""
    sources = [(seed.page, tuple(seed.carry)) for seed in spider.seeds]
    sources += [(visit.page_type, tuple(visit.carried)) for visit in seeds]
    for other in spider.pages.values():
        sources += [(rule.page, tuple(other.fields or ())) for rule in other.follow if rule.merge]
        sources += [(rule.page, tuple(rule.carry)) for rule in other.follow]
    leading = (
        names for start, names in dict.fromkeys(sources) if page_type in reachable_types(spider, [start])
    )
    return list(dict.fromkeys(name for names in leading for name in names))
