"""A run's baseline: the last good run that was given the same seeds and vars."""

from collections.abc import Sequence

from collector.store.runs.run import Run


def baseline_of(run: Run, runs: Sequence[Run]) -> Run | None:
    """`runs` are oldest first, as `Store.runs` gives them. `Store.report` has the baseline's counts."""
    earlier = (other for other in reversed(runs) if other.number < run.number)
    return next((other for other in earlier if is_good(other) and _same_inputs(other, run)), None)


def is_good(run: Run) -> bool:
    """Whether it can be the baseline of a later run."""
    if run.verdict and run.verdict.published and run.status == "limited":
        return True
    if run.status != "completed":
        return False
    if run.verdict is None:
        return run.seeds_digest is None and run.finished  # format 1 has no verdicts
    return not (run.shrank or run.withheld)


def _same_inputs(earlier: Run, run: Run) -> bool:
    if earlier.seed_files != run.seed_files:
        return False
    if earlier.seeds_digest is None:
        return earlier.fingerprint == run.fingerprint
    return (earlier.seeds_digest, earlier.vars_digest) == (run.seeds_digest, run.vars_digest)
