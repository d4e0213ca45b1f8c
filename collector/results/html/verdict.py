"""The top of the report: how the run went, in a sentence, in figures and over time."""

from collections.abc import Callable, Iterator
from itertools import zip_longest

from collector.results.html import wording
from collector.results.html.elements import Content, SafeHtml, element, note, section
from collector.results.report import Report, Timeline
from collector.text import counted

Command = Callable[..., str]


def verdict(report: Report) -> tuple[str, str]:
    """A few words, and their tone: good, mixed or bad."""
    failed = report["stats"]["failed_pages"]
    verdicts = [
        (report["error"], "Could not finish", "bad"),
        (report["status"] == "running", "Running", "mixed"),
        (report["status"] == "interrupted", "Interrupted", "mixed"),
        (failed, f"Finished with {counted(failed, 'failed page')}", "bad"),
        (not report["ok"], "Finished, but not as expected", "bad"),
        (report["status"] == "limited", "Stopped at a limit", "mixed"),
        (report["warnings"], "Completed with warnings", "mixed"),
    ]
    return next(((words, tone) for applies, words, tone in verdicts if applies), ("Completed", "good"))


def heading(report: Report) -> SafeHtml:
    moments = dict.fromkeys(wording.moment(time) for time in (report["began"], report["ended"]) if time)
    times = f"Run {report['run']} · {' to '.join(moments)}"
    return element("header", element("h1", report["spider"]), note(times))


def summary(report: Report, command: Command) -> SafeHtml:
    words, tone = verdict(report)
    stats = report["stats"]
    records, pages = counted(stats["records"], "record"), counted(stats["successful_pages"], "page")
    outputs: list[Content] = [[" ", element("code", place)] for place in report["outputs"]]
    problems = [element("li", sentence) for sentence in (report["error"], *report["unmet"]) if sentence]
    return element(
        "section",
        element("h2", words),
        element("p", f"Collected {records} from {pages} in {wording.duration(report['duration'])}."),
        element("ul", problems) if problems else None,
        _what_remains(report, command),
        element("p", "Written to", outputs) if outputs else None,
        class_=f"verdict {tone}",
    )


def figures(report: Report) -> SafeHtml:
    stats = report["stats"]
    tiles = [
        _tile("Records", f"{stats['records']:,}"),
        _tile("Pages read", f"{stats['successful_pages']:,}"),
        _tile("Pages failed", f"{stats['failed_pages']:,}", "bad" if stats["failed_pages"] else None),
        _tile("Pages a second", wording.rate(report["speed"])),
    ]
    unusual = {
        "Pages to go": stats["pending_pages"],
        "Pages without rows": stats["empty_pages"],
        "Records held for replay": stats["held_records"],
        "Duplicates dropped": stats["duplicate_records"],
    }
    tiles += (_tile(label, f"{count:,}") for label, count in unusual.items() if count)
    return element("dl", tiles, class_="figures")


def pages_over_time(timeline: Timeline) -> SafeHtml | None:
    step = timeline["step"]
    counts = list(zip_longest(timeline["pages"], timeline["failed"], fillvalue=0))
    peak = max((read + failed for read, failed in counts), default=0)
    if not peak:
        return None
    bars = (_bar(wording.duration(index * step), *count, peak) for index, count in enumerate(counts))
    scale = f"Pages in each {wording.duration(step)}, at most {peak:,}"
    keys = [element("span", "read", class_="key read"), element("span", "failed", class_="key failed")]
    ends = [element("span", wording.duration(seconds)) for seconds in (0, len(counts) * step)]
    return section(
        "Pages over time",
        note(scale, keys if any(timeline["failed"]) else None),
        element("div", bars, class_="chart", role="img", aria_label=scale),
        element("div", ends, class_="axis"),
        name="timeline",
    )


def _what_remains(report: Report, command: Command) -> Iterator[SafeHtml]:
    pending = counted(report["stats"]["pending_pages"], "page")
    progress = (
        f"{wording.percent(report['progress'])} of the pages found so far are done, with {pending} to go."
    )
    if report["error"]:
        yield element("p", "Nothing is lost. Once the cause is mended, carry on with:")
    elif report["status"] == "limited":
        yield element("p", f"{progress} Raise the limit, then carry on with:")
    elif report["status"] == "interrupted":
        yield element("p", f"{progress} Carry on with:")
    elif report["status"] == "running":
        yield element("p", f"{progress} If the run has stopped, carry on with:")
    else:
        return
    yield element("pre", command("resume"))


def _tile(label: str, figure: str, tone: str | None = None) -> SafeHtml:
    return element("div", element("dt", label), element("dd", figure), class_=tone)


def _bar(time: str, read: int, failed: int, peak: int) -> SafeHtml:
    parts = (
        element("i", class_=name, style=f"height:{count / peak:.1%}")
        for name, count in (("failed", failed), ("read", read))
        if count
    )
    return element("span", parts, title=f"From {time}: {read:,} read, {failed:,} failed")
