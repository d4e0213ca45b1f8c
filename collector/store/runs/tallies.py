"""What each process has added to a run since its row was last saved.

Commits that overlap cannot all rewrite the run's row, so each process counts in a row of its own. Loading a
run adds these up, and saving it under the run's lock deletes them.
"""

import json
from dataclasses import dataclass, field

from collector.store.codec import to_json
from collector.store.runs.run import Counts, HostDelay, LastNumbers, Run


@dataclass
class Tally:
    counts: Counts = field(default_factory=Counts)
    last: LastNumbers = field(default_factory=LastNumbers)
    last_commit: float = 0
    delays: dict[str, HostDelay] = field(default_factory=dict)

    def encode(self) -> str:
        counts, last = self.counts, self.last
        return to_json(
            [
                [counts.admitted, counts.waiting, counts.done, counts.failed, counts.records],
                [last.request, last.result, last.task, last.cookie_version],
                self.last_commit,
                {host: [delay.answers, delay.seconds] for host, delay in self.delays.items()},
            ]
        )

    @classmethod
    def decode(cls, text: str | None) -> "Tally":
        if text is None:
            return cls()
        (admitted, waiting, done, failed, records), numbers, last_commit, delays = json.loads(text)
        request, result, task, cookie_version = numbers
        return cls(
            Counts(admitted=admitted, waiting=waiting, done=done, failed=failed, records=records),
            LastNumbers(request=request, result=result, task=task, cookie_version=cookie_version),
            last_commit,
            {host: HostDelay(answers=answers, seconds=secs) for host, (answers, secs) in delays.items()},
        )

    def add_to(self, run: Run) -> None:
        for name, count in vars(self.counts).items():
            setattr(run.counts, name, getattr(run.counts, name) + count)
        for name, number in vars(self.last).items():
            setattr(run.last, name, max(getattr(run.last, name), number))
        run.clock.last_commit = max(run.clock.last_commit, self.last_commit)
        for host, delay in self.delays.items():
            run.add_delay(host, delay.answers, delay.seconds)

    def swap_with(self, run: Run) -> None:
        self.counts, run.counts = run.counts, self.counts
        self.last, run.last = run.last, self.last
        self.last_commit, run.clock.last_commit = run.clock.last_commit, self.last_commit
        self.delays, run.delays = run.delays, self.delays
