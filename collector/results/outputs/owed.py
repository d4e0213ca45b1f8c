"""Outputs that earlier runs could not write.

They are written oldest first, and a later run waits its turn, so that old records never overwrite newer ones.
"""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field

from collector.output import Adapter
from collector.results.baseline.verdict import Judge
from collector.results.collect import collect_results
from collector.results.outputs.writer import OutputWriter, output_name
from collector.results.report import build_report
from collector.spider.definition import Spider
from collector.store.runs.run import Run
from collector.store.store import Store

WAIT_FOR_OUTPUT = 3600  # after this many seconds, a failed output no longer holds up the next run


def is_overdue(store: Store, run: Run) -> bool:
    """Whether the run lacks only an output, and has done so for too long to hold up the next one."""
    if run.owed is None or run.ended is None:
        return False
    return store.db.read(store.db.now) - run.ended > WAIT_FOR_OUTPUT


def outputs_need_other_vars(spider: Spider, run: Run) -> bool:
    """Whether the spider's outputs would now name other places than they did for the run."""
    differ = run.vars_digest not in (None, spider.vars_digest)
    return differ and any("vars" in output.names for output in spider.outputs)


@dataclass
class OwedOutputs:
    store: Store
    spider: Spider
    command: Callable[..., str]
    say: Callable[[str], None]
    errors: dict[int, str | None] = field(default_factory=dict)  # for each run that was tried
    blocked: dict[str, int] = field(default_factory=dict)  # outputs that still fail, with the first such run

    @property
    def error(self) -> str | None:
        if errors := [f"Run {run} still owes an output. {text}" for run, text in self.errors.items() if text]:
            return "\n".join([*errors, f"To give up on it, use `{self.command('run', '--restart')}`."])
        return None

    def write(self, before: int, adapters_for: Callable[[Run], list[Adapter]]) -> None:
        """Try once what the runs before this number owe."""
        for run in self.store.runs():
            if run.number >= before or run.owed is None or run.number in self.errors:
                continue
            if outputs_need_other_vars(self.spider, run):
                self.errors[run.number] = "It had other vars. Run the spider with those."
            else:
                adapters = [each for each in adapters_for(run) if output_name(each) not in run.owed]
                self.errors[run.number] = self._write_run(run, adapters)

    def _write_run(self, run: Run, adapters: list[Adapter]) -> str | None:
        with (
            collect_results(self.store, run.number) as results,
            closing(OutputWriter(self.spider, self.store, run, adapters, live=True)) as writer,
        ):
            report = build_report(self.spider, results)
            ending = Judge(self.store, self.spider, results, report, self.command).decide(crawled=False)
            writer.blocked = self.blocked
            written = writer.write_all(results, report, ending.verdict)
        if report["error"]:
            for name in set(map(output_name, adapters)).difference(written):
                self.blocked.setdefault(name, run.number)
            ending.owed = [*(run.owed or ()), *written]
            report["status"], report["ended"] = "interrupted", None
        for place in report["outputs"]:
            self.say(f"Wrote {place}, which run {run.number} still owed.")
        self.store.finish(run.number, report, ending)
        return report["error"]
