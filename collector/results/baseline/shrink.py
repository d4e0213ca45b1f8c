"""Whether a run has far fewer records or values than an earlier one."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from collector.results.collect import RunResults
from collector.results.columns import NO_VALUES
from collector.results.report import Report
from collector.spider.definition import Spider
from collector.store.runs.run import Run
from collector.text import counted

DEFAULT_MAX_DROP = 0.5
MIN_RECORDS = 5
RARE_SHARE = 0.1
MIN_EXPECTED = 0.9  # values: one record is enough to judge a field that nearly all had
ROUNDING = 0.0001  # of the shares in a report


class DatasetSize(NamedTuple):
    records: int
    filled: Mapping[str, float]  # the share of records with a value, by field


Sizes = dict[str, DatasetSize]


def reported_sizes(report: Report) -> Sizes:
    return {name: DatasetSize(count, report["fields"][name]) for name, count in report["datasets"].items()}


def own_sizes(results: RunResults) -> Sizes:
    """Of the records that this run collected, without those that it holds from earlier ones."""
    sizes = {}
    for name, dataset in results.spool.datasets.items():
        count, filled = 0, dict.fromkeys(dataset.filled, 0)
        for record in dataset.of_run(results.run.number):
            count += 1
            for column, value in record.items():
                if column in filled and value not in NO_VALUES:
                    filled[column] += 1
        sizes[name] = DatasetSize(count, {column: n / (count or 1) for column, n in filled.items()})
    return sizes


def still_declared(sizes: Sizes, earlier: Run, run: Run, spider: Spider) -> Sizes:
    """An earlier run's sizes, without the datasets and fields that the spider has since dropped."""
    open_ended = {page.dataset for page in spider.pages.values() if page.whole_rows}.union(run.layout.tags)
    kept = {}
    for name, layout in run.layout.datasets.items():
        if size := sizes.get(name):
            wanted = set(layout.columns)
            if name in open_ended:  # the site names the fields, so any that the spider did not name counts
                named = earlier.layout.datasets.get(name, layout).columns
                wanted.update(column for column in size.filled if column not in named)
            kept[name] = size._replace(filled={k: v for k, v in size.filled.items() if k in wanted})
    return kept


def drops(before: Sizes, now: Sizes, max_drop: float | None, partial: bool) -> Iterator[str]:
    """Describe each loss. A `partial` run was not meant to get every record, so only its fields count."""
    least = 1 - (DEFAULT_MAX_DROP if max_drop is None else max_drop)
    for name, old in before.items():
        if old.records < MIN_RECORDS:
            continue
        new, where = now[name], f" in {name}" if len(now) > 1 else ""
        if not partial and new.records < round(old.records * least, 6):
            yield f"{counted(new.records, 'record')}{where}, down from {old.records:,}"
        for column, share in old.filled.items() if new.records else ():
            filled = new.filled.get(column, 0)
            if filled + ROUNDING < share * least and not _may_be_chance(share, min(old.records, new.records)):
                yield f"{column} is filled in {filled:.0%} of the records{where}, down from {share:.0%}"


def _may_be_chance(share: float, records: int) -> bool:
    """Two items of 200 are no longer on sale, or the one new record lacks an optional field."""
    expected = share * records
    return expected < MIN_EXPECTED or (share < RARE_SHARE and round(expected) < MIN_RECORDS)
