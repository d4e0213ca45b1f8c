"""The chart of pages over time."""

from itertools import zip_longest

from collector.results.html import wording
from collector.results.html.elements import SafeHtml, element, note, section
from collector.results.report import Timeline

SHORTEST_CHARTED = 30  # seconds


def pages_over_time(timeline: Timeline) -> SafeHtml | None:
    step = timeline["step"]
    counts = list(zip_longest(timeline["pages"], timeline["failed"], fillvalue=0))
    peak = max((read + failed for read, failed in counts), default=0)
    if not peak or len(counts) * step < SHORTEST_CHARTED:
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


def _bar(time: str, read: int, failed: int, peak: int) -> SafeHtml:
    parts = (
        element("i", class_=name, style=f"height:{count / peak:.1%}")
        for name, count in (("failed", failed), ("read", read))
        if count
    )
    return element("span", parts, title=f"From {time}: {read:,} read, {failed:,} failed")
