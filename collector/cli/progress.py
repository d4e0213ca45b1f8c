"""Progress on stderr: a live bar on a terminal, and a plain line now and then elsewhere."""

import sys
import time
from typing import TYPE_CHECKING

from collector import logs
from collector.store.runs.run import Run
from collector.text import counted

if TYPE_CHECKING:
    from rich.progress import Progress

BAR_EVERY = 0.2
LINE_EVERY = 10


def describe(run: Run) -> str:
    if not run.has_begun:
        return f"{counted(run.counts.admitted + run.counts.waiting, 'seed')} read"
    failed = f", {run.counts.failed:,} failed" if run.counts.failed else ""
    pages = f"{run.counts.requested:,} of {counted(run.counts.admitted, 'page')}"
    more = "" if run.seeded else ", still reading seeds"
    return f"{pages}, {counted(run.counts.records, 'record')}{failed}{more}"


class ProgressDisplay:
    def __init__(self) -> None:
        self.live = sys.stderr.isatty() and not (logs.Settings.as_json or logs.Settings.quiet)
        self.every = BAR_EVERY if self.live else LINE_EVERY
        self.shown_at = time.monotonic()
        self.bar: Progress | None = None

    def close(self) -> None:
        if self.bar:
            self.bar.stop()

    def show(self, run: Run) -> None:
        if time.monotonic() - self.shown_at < self.every:
            return
        self.shown_at = time.monotonic()
        if not self.live:
            logs.say(describe(run))
            return
        self.bar = self.bar or new_bar()
        total = run.counts.admitted if run.seeded else None
        [task] = self.bar.task_ids
        self.bar.update(task, description=describe(run), completed=run.counts.requested, total=total)


def new_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), BarColumn(bar_width=24), TimeElapsedColumn(), TextColumn("{task.description}")
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task("")
    bar.start()
    return bar
