"""The top of the report: how the run went, in a sentence and in figures."""

from collections.abc import Callable, Iterator, Mapping

from collector.model import Record
from collector.results.html import wording
from collector.results.html.elements import Content, SafeHtml, element, note
from collector.results.report import Report
from collector.text import counted

Command = Callable[..., str]


def verdict(report: Report) -> tuple[str, str]:
    """A few words, and their tone: good, mixed or bad."""
    failed = report["stats"]["failed_pages"]
    verdicts = [
        (report["error"], "Could not finish", "bad"),
        (report["status"] == "running", "Running", "mixed"),
        (report["status"] == "interrupted", "Interrupted", "mixed"),
        (report["withheld"], "Withheld: the outputs were not replaced", "bad"),
        (report["shrank"], "Finished, with much less than before", "mixed" if report["ok"] else "bad"),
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


def is_about_the_run(warning: Record) -> bool:
    """Such a warning explains the verdict, and stands with it."""
    return bool(warning["message"].startswith(("This run shrank", "This run is withheld")))


def summary(report: Report, command: Command, links: Mapping[str, str]) -> SafeHtml:
    """`links` has the relative URL of each output that is a file."""
    words, tone = verdict(report)
    stats = report["stats"]
    records, pages = counted(stats["records"], "record"), counted(stats["successful_pages"], "page")
    outputs: list[Content] = [
        [", " if index else " ", _output(place, links.get(place))]
        for index, place in enumerate(report["outputs"])
    ]
    reasons = [
        element("p", with_code(each["message"])) for each in report["warnings"] if is_about_the_run(each)
    ]
    problems = [element("li", sentence) for sentence in (report["error"], *report["unmet"]) if sentence]
    return element(
        "section",
        element("h2", words),
        element("p", f"Collected {records} from {pages} in {wording.duration(report['duration'])}."),
        element("ul", problems) if problems else None,
        reasons,
        _what_remains(report, command),
        element("p", "Written to", outputs) if outputs else None,
        class_=f"verdict {tone}",
    )


def with_code(message: str) -> Content:
    """What a message puts between backticks is set as code."""
    return [element("code", part) if index % 2 else part for index, part in enumerate(message.split("`"))]


def _output(place: str, href: str | None) -> SafeHtml:
    return element("a", place, href=href) if href else element("code", place)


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
        "Rows waiting for a linked page": stats["held_records"],
        "Duplicates dropped": stats["duplicate_records"],
    }
    tiles += (_tile(label, f"{count:,}") for label, count in unusual.items() if count)
    return element("dl", tiles, class_="figures")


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
