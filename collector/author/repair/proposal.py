"""The entry point of `repair`. It prints nothing and changes no file."""

import difflib
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from collector.author.explorer import open_explorer
from collector.author.repair.baseline import KnownPages, has_same_seeds
from collector.author.repair.mender import TypeMender, read_sample
from collector.author.repair.rewriting import EditableSpider, full_path, new_value, rewritten
from collector.author.repair.sampling import Sampler
from collector.author.routes import leading_seeds, reachable_types
from collector.errors import SpiderError
from collector.infer.repair.fixes import Fix
from collector.model import RunTimes
from collector.spider.definition import Spider
from collector.spider.load import parse_spider
from collector.spider.yaml.in_place import KeyPath, typed_value
from collector.spider.yaml.writing import flow
from collector.store.runs.run import Run
from collector.text import counted, timestamp

MAX_SEEDS = 2000


@dataclass(frozen=True)
class SelectorChange:
    place: str  # such as "pages.item.fields.price"
    selector: str  # the replacement, as YAML
    given_back: int  # 0 for links whose addresses are all new, and lead to the known pages
    known: int  # on the pages that were sampled
    unit: str  # "record", "link" or "next page"
    others: int  # for `each`: the rows that are no known record, and so are new or wrong


@dataclass(frozen=True)
class UnmendedPlace:
    place: str
    reason: str  # one or more sentences


@dataclass(frozen=True)
class RepairProposal:
    baseline: int  # the run that was compared with
    pages: int  # how many were fetched
    file: EditableSpider  # as it was read
    text: str  # with the changes. `file.write(text)` accepts them
    changes: list[SelectorChange]
    unmended: list[UnmendedPlace]
    unchecked: list[str]  # page types that cannot be sampled

    @property
    def diff(self) -> str:
        name, texts = self.file.path.name, (self.file.text, self.text)
        before, after = (text.lstrip("\ufeff").splitlines() for text in texts)
        return "\n".join(difflib.unified_diff(before, after, name, name, n=2, lineterm=""))


async def propose_repair(
    spider: Spider, baseline: Run, known: KnownPages, **overrides: Mapping[str, str] | None
) -> RepairProposal:
    """`baseline` and `known` are from `read_baseline`. `overrides` are the spider's `vars` and `settings`."""
    file = EditableSpider.read(spider.path)
    run = RunTimes(timestamp(time.time()))
    seeds = list(islice(leading_seeds(spider, run), MAX_SEEDS))
    names = [
        name for name in reachable_types(spider, (seed.page for seed in spider.seeds)) if known.get(name)
    ]
    unchecked = [name for name in names if spider.pages[name].unzip]
    text, changes, unmended = file.text, list[SelectorChange](), list[UnmendedPlace]()
    async with open_explorer(spider, run, seeds) as explorer:
        sampler = Sampler(explorer, run, known, revisits=has_same_seeds(baseline, spider))
        sampler.add(seeds)
        for name in names:
            if name in unchecked or not spider.pages[name].reads_body:
                continue
            mender = TypeMender(spider, name, run, known, sampler)
            await mender.mend()
            spider = mender.spider
            unmended += [UnmendedPlace(_place(name, one.path), one.reason) for one in mender.unmended]
            edited, elsewhere = rewritten(text, spider.pages[name], mender.fixes)
            if mender.fixes and not elsewhere and not _reads_the_same(edited, mender, run, overrides):
                edited, elsewhere = text, mender.fixes
            text = edited
            unmended += _by_hand(file.text, spider, name, elsewhere)
            for fix in (one for one in mender.fixes if one not in elsewhere):
                selector = flow(typed_value(text, full_path(name, fix.path)))
                changes.append(
                    SelectorChange(
                        _place(name, fix.path), selector, fix.given_back, fix.known, fix.unit, fix.others
                    )
                )
    return RepairProposal(baseline.number, sampler.fetched, file, text, changes, unmended, unchecked)


def _reads_the_same(
    text: str, mender: TypeMender, run: RunTimes, overrides: Mapping[str, Mapping[str, str] | None]
) -> bool:
    """Whether the edited file loads, and gives the records and links that the fixes were judged by."""
    try:
        loaded = parse_spider(
            text, mender.spider.path, vars=overrides.get("vars"), settings=overrides.get("settings")
        )
    except SpiderError:
        return False

    def results(spider: Spider) -> list[object]:
        pages = (read_sample(spider, run, one.visit, one.response) for one in mender.samples)
        return [(page.extracted.rows, page.links, page.extracted.next) for page in pages]

    return results(loaded) == results(mender.spider)


def _by_hand(text: str, spider: Spider, name: str, fixes: list[Fix]) -> Iterator[UnmendedPlace]:
    for fix in fixes:
        base = typed_value(text, ("extends",))
        where = "It cannot be changed in this file without other edits"
        if base and typed_value(text, full_path(name, fix.path)) is None:
            where = f"It is in {base}, which this spider extends and others may too, so change it there"
        selector = flow(new_value(text, spider.pages[name], fix))
        count = f"{fix.given_back:,} of {counted(fix.known, f'known {fix.unit}')}"
        yield UnmendedPlace(_place(name, fix.path), f"{where}. This gives back {count}: {selector}")


def _place(page_type: str, path: KeyPath) -> str:
    steps = (f"[{key}]" if isinstance(key, int) else f".{key}" for key in full_path(page_type, path))
    return "".join(steps).lstrip(".") or "seeds"
