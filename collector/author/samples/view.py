"""What `collector test` says: a line for each sample on stdout, and the summary on stderr."""

import os
from collections.abc import Collection, Sequence

import click

from collector import logs
from collector.author.routes import reachable_types
from collector.author.samples.file import Sample
from collector.author.samples.recording import Recording
from collector.spider.definition import Spider
from collector.text import counted, printable


def show_recording(spider: Spider, recording: Recording) -> bool:
    """Whether every page type has new samples."""
    fresh = [sample for samples in recording.fresh.values() for sample in samples]
    for sample in fresh:
        _show("recorded", sample, [_contents(spider, sample)])
    for url, failure in recording.failures:
        logs.say(f"Not recorded: {url} failed ({failure.kind}). {failure.error}", "warning")
    path = os.path.relpath(recording.path)
    if not fresh:
        logs.say(f"No page could be read, so {path} was not written.", "error")
        return False
    for name in recording.unsampled:
        outcome = "Its earlier samples were kept" if recording.kept[name] else "It has no samples"
        logs.say(f'No page of type "{name}" could be reached and read. {outcome}.', "warning")
    logs.say(
        f"Recorded {counted(len(fresh), 'sample')} in {path}. Look over the results there, then commit it."
    )
    return not recording.unsampled


def show_check(spider: Spider, checked: Sequence[tuple[Sample, list[str]]], record_command: str) -> bool:
    """Whether every sample gave its recorded results."""
    for sample, differences in checked:
        _show("DIFFERS" if differences else "ok", sample, differences)
    _warn_of_untested(spider, {sample.visit.page_type for sample, _ in checked})
    samples = counted(len(checked), "sample")
    if failed := sum(bool(differences) for _, differences in checked):
        advice = f"If that is as you meant, record again: {record_command}"
        logs.say(f"The results differ on {failed} of {samples}. {advice}", "error")
    else:
        logs.say(f"The results are as recorded on {samples}.")
    return not failed


def _show(status: str, sample: Sample, details: Sequence[str]) -> None:
    lines = [
        f"{status:8} {sample.visit.page_type}  {sample.response.url}",
        *(f"{'':9}{line}" for line in details),
    ]
    click.echo(printable("\n".join(lines)))


def _contents(spider: Spider, sample: Sample) -> str:
    """A summary of a sample's results, so that a wrong one is noticed when it is recorded."""
    results, page_type = sample.results, spider.pages[sample.visit.page_type]
    records = results["records"]
    names = dict.fromkeys(name for record in records for name in record)
    unfilled = [name for name in names if all(record.get(name) in (None, "", []) for record in records)]
    parts = [
        page_type.has_rows and counted(len(records), "record"),
        page_type.follow and counted(len(results["links"]), "link"),
        page_type.pagination and ("a next page" if results["next"] else "no next page"),
        unfilled and f"no value for {', '.join(unfilled)}",
        results["failure"] and results["failure"]["error"],
    ]
    return "; ".join(part for part in parts if isinstance(part, str)) or "nothing to read"


def _warn_of_untested(spider: Spider, sampled: Collection[str]) -> None:
    for name in reachable_types(spider, (seed.page for seed in spider.seeds)):
        if name not in sampled:
            logs.say(f'The page type "{name}" has no samples, so it was not tested.', "warning")
