"""Judging a run that has ended: whether it shrank, is withheld, and may move `run.previous`.

The verdict depends only on what is stored and on the spider, so a run that is killed while it writes its
outputs is judged the same way again.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain

from collector.model import Record
from collector.results.baseline.lookup import baseline_of
from collector.results.baseline.shrink import (
    DatasetSize,
    Sizes,
    drops,
    own_sizes,
    reported_sizes,
    still_declared,
)
from collector.results.baseline.watermark import greatest
from collector.results.collect import RunResults, add_history
from collector.results.report import Report
from collector.results.spool import Spool
from collector.spider.definition import Expect, Spider
from collector.store.runs.history import load_watermark
from collector.store.runs.run import Run, RunVerdict
from collector.store.store import Ending, Store
from collector.text import counted

DROPS_SHOWN = 4
CUT_CHAINS = {
    "max_pages": "pagination.max_pages cut a chain of pages",
    "error_page": "a chain of pages ended on an error",
    "more_expected": "a chain of pages ended although `while` held or its button was still there",
}
OTHER_VARS = (
    "This run builds on earlier runs that had other vars. If those were for another job, "
    "give each job a folder of its own with --dir."
)


@dataclass
class Judge:
    store: Store
    spider: Spider
    results: RunResults
    report: Report
    command: Callable[..., str]

    def __post_init__(self) -> None:
        self._run = self.results.run
        self._replaces = self._run.history.full and self._run.layout.incremental
        self._baseline = baseline_of(self._run, self.store.runs())
        self._before: Report | None = self.store.report(self._baseline.number) if self._baseline else None
        self._warnings: list[str] = []

    def decide(self, crawled: bool) -> Ending:
        """Put the verdict in the report. Without a new crawl, what was withheld stays so, and the reverse."""
        run, report = self._run, self.report
        if self._baseline and self._before:
            report["baseline"] = {"run": self._baseline.number, "records": self._before["stats"]["records"]}
        if run.status not in ("completed", "limited"):
            return Ending(run.verdict)
        gaps = list(self._gaps())
        if run.verdict and run.verdict.published:
            verdict, whole = RunVerdict(published=True), True
        else:
            verdict = self._compare(gaps, crawled)
            whole = not gaps and not verdict.withheld
            if not whole:
                self._explain_unmoved(gaps)
        ending = Ending(verdict, whole)
        if whole:
            self._move_watermark(ending)
        if self._mixes_vars():
            self._warnings.append(OTHER_VARS)
        report["shrank"], report["withheld"] = verdict.shrank, verdict.withheld
        report["ok"] = report["ok"] and not report["unmet"] and not verdict.withheld
        report["warnings"][:0] = map(warning, self._warnings)
        return ending

    def _compare(self, gaps: list[str], crawled: bool) -> RunVerdict:
        run, report, max_drop = self._run, self.report, self.spider.expect.max_drop
        lost = list(self._drops())
        shrank, before = bool(lost), self._before
        if self._replaces and (shrank or gaps):
            withheld = True
        elif before is None:
            withheld = False
        elif shrank:
            withheld = max_drop is not None or bool(report["unmet"]) or _failures(report) > _failures(before)
        else:
            withheld = _newly_unmet(self.spider.expect, report, before)
        if not crawled:
            withheld = run.withheld
        if shrank:
            self._warn_of_drops(lost, withheld)
        if withheld:
            why = f", as --full needs a whole run and {gaps[0]}" if self._replaces and gaps else ""
            self._warnings.append(
                f"This run is withheld{why}: outputs that were already there are as they were. If its "
                f"records are right, accept them with `{self.command('publish')}`."
            )
        return RunVerdict(shrank, withheld)

    def _drops(self) -> Iterator[str]:
        run, spider = self._run, self.spider
        if self._replaces:
            earlier, before = self._baseline or run, self._held_sizes()
        elif self._baseline and self._before:
            earlier, before = self._baseline, reported_sizes(self._before)
        else:
            return iter(())
        takes_only_news = (run.layout.incremental or spider.reads_previous) and not run.history.full
        now = own_sizes(self.results) if run.layout.incremental else reported_sizes(self.report)
        before = still_declared(before, earlier, run, spider)
        return drops(before, now, spider.expect.max_drop, run.status == "limited" or takes_only_news)

    def _held_sizes(self) -> Sizes:
        """Of the records that a full run would replace."""
        run, db = self._run, self.store.db

        def measure() -> Sizes:
            with closing(Spool(run.layout.datasets)) as spool:
                add_history(db, spool, run.history.first_run, run.number)
                spool.flush()
                return {
                    name: DatasetSize(len(each), {k: n / (len(each) or 1) for k, n in each.filled.items()})
                    for name, each in spool.datasets.items()
                }

        return db.read(measure)

    def _warn_of_drops(self, lost: list[str], withheld: bool) -> None:
        baseline, max_drop = self._baseline, self.spider.expect.max_drop
        against = f"run {baseline.number}" if baseline and not self._replaces else "the records held"
        more = f"; and {len(lost) - DROPS_SHOWN} more" if len(lost) > DROPS_SHOWN else ""
        text = f"This run shrank against {against}: {'; '.join(lost[:DROPS_SHOWN])}{more}."
        if max_drop is not None:
            self.report["unmet"].append(f"The run lost more than expect.max_drop allows ({max_drop:.0%}).")
        text += " The site may have changed, or be turning the spider away."
        if baseline:
            export = self.command("export", "--run", str(baseline.number))
            text += f" `{export}` {'writes the earlier records' if withheld else 'restores the outputs'}."
            text += f" After a redesign, `{self.command('repair')}` finds new selectors."
        if not withheld and max_drop is None:
            text += " Set expect.max_drop to keep such a run out of the outputs."
        elif max_drop is None:
            text += " expect.max_drop sets how much a run may lose."
        self._warnings.append(text)

    def _gaps(self) -> Iterator[str]:
        """Why the run may have missed records."""
        report, stats = self.report, self.report["stats"]
        if self._run.status == "limited":
            yield "a limit stopped it"
        if failures := _failures(report):
            yield f"it had {counted(failures, 'failure')}"
        if report["unmet"]:
            yield "it did not meet `expect`"
        if stats["skipped"].get("template"):
            yield "a seed was lost to a template that failed"
        if stats["skipped"].get("max_results"):
            yield "max_results cut a page"
        if stats["skipped"].get("short_step"):
            yield "pagination.step passed over rows"
        yield from (text for reason, text in CUT_CHAINS.items() if reason in stats["pagination_ended"])
        if self._run.settings.offline:
            yield "it was offline"

    def _explain_unmoved(self, gaps: list[str]) -> None:
        read = {"run.previous": self.spider.reads_previous, "run.watermark": self.spider.watermark}
        if names := [name for name, is_read in read.items() if is_read]:
            why = ", and ".join(gaps) or "it is withheld"
            self._warnings.append(
                f"This run did not move {' or '.join(names)}, because {why}. The next run starts from "
                f"the same point, unless you run `{self.command('publish')}`."
            )

    def _move_watermark(self, ending: Ending) -> None:
        if self.spider.watermark is None:
            return
        run, field, db = self._run, self.spider.watermark.field, self.store.db
        old = None if run.history.full else db.read(lambda: load_watermark(db, run, field))
        records = chain.from_iterable(d.of_run(run.number) for d in self.results.spool.datasets.values())
        until = run.ended or self.results.now
        new = greatest((record.get(field) for record in records), until)
        if new is None and self.results.found:
            self._warnings.append(
                f"This run did not move run.watermark, because no record's {field} is a number or an ISO "
                "time before the run's end. Check the field, or give it `type: datetime`."
            )
        if (mark := greatest((old, new), until)) is not None:
            ending.watermark = (field, mark)

    def _mixes_vars(self) -> bool:
        run = self._run
        builds_on_history = (run.layout.incremental or self.spider.reads_previous) and not run.history.full
        return builds_on_history and any(other != run.vars_digest for other in run.history.vars_digests)


def warning(message: str) -> Record:
    return {"message": message, "field": None, "sample": None, "count": 1, "url": None}


def shrink_warning(store: Store, run: Run) -> str | None:
    """What the run's report says of its shrinking, if it shrank."""
    report: Report | None = store.report(run.number) if run.shrank else None
    messages = (str(each["message"]) for each in report["warnings"]) if report else ()
    return next((text for text in messages if text.startswith("This run shrank")), None)


def _failures(report: Report) -> int:
    return sum(report["failure_kinds"].values())


def _newly_unmet(expect: Expect, report: Report, before: Report) -> bool:
    """Whether the run misses an expectation that its baseline meets, even one that was added since."""

    def misses(report: Report, name: str) -> bool:
        return any(f"expect.{name}" in sentence for sentence in report["unmet"])

    def is_filled(report: Report, wanted: str, least: float) -> bool:
        shares = [
            share
            for dataset, columns in report["fields"].items()
            for column, share in columns.items()
            if wanted in (column, f"{dataset}.{column}")
        ]
        return min(shares, default=0) >= least

    stats = before["stats"]
    if misses(report, "min_records") and stats["records"] >= (expect.min_records or 1):
        return True
    few_were_empty = stats["empty_pages"] <= (expect.max_empty or 0) * stats["successful_pages"]
    if misses(report, "max_empty") and few_were_empty and not misses(before, "max_empty"):
        return True
    return misses(report, "filled") and any(
        is_filled(before, wanted, least) and not is_filled(report, wanted, least)
        for wanted, least in expect.filled.items()
    )
