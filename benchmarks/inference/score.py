"""Scores `collector new` on the pages in tasks.yaml. See README.md."""

import argparse
import re
import sys
import time
from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import Any

import yaml
from turbohtml import Element

from collector.extract.formats.html import parse_html, text_of
from collector.infer.errors import InferenceError
from collector.infer.examples import Example
from collector.infer.propose import propose
from collector.infer.source_page import SourcePage, records_of
from collector.model import Response
from collector.urls import absolute

URL = "https://docs.example/manual/page.html"
PERMALINK = re.compile("[¶\uf0c1]")  # shown only under the pointer, so nobody types it
PLACES = {"first": 0.0, "third": 1 / 3, "last": 1.0}


class Verdict(StrEnum):
    RIGHT = "right"
    DOUBTED = "right with a warning"
    WARNED = "wrong with a warning"
    SILENT = "wrong with no warning"


def true_value(row: Element, xpath: str) -> str:
    found = next(row.xpath_iter(xpath), "")
    if isinstance(found, Element):
        return PERMALINK.sub("", text_of(found)).strip()
    return (absolute(str(found), URL) or "") if found else ""


def comparable(value: Any) -> str:
    text = "".join(PERMALINK.sub("", "" if value is None else str(value)).split())
    return str(float(text)) if re.fullmatch(r"[1-9]\d*(\.\d+)?", text) else text


def score(task: dict[str, Any], root: Path, place: float) -> tuple[Verdict, str]:
    page = SourcePage(
        Response(URL, 200, (("Content-Type", "text/html"),), (root / task["path"]).read_bytes(), 0)
    )
    rows = parse_html(page.text).select(task["rows"])
    truth = [{name: true_value(row, xpath) for name, xpath in task["fields"].items()} for row in rows]
    full = [record for record in truth if all(record.values())]
    examples = [Example(name, value) for name, value in full[round(place * (len(full) - 1))].items()]
    try:
        proposal, extracted = propose(page, examples)
    except InferenceError as error:
        return Verdict.WARNED, str(error)
    wanted = Counter(tuple(map(comparable, record.values())) for record in truth)
    got = Counter(tuple(map(comparable, record.values())) for record in records_of(extracted))
    right = (wanted & got).total()
    outliers = max(0, (got - wanted).total() - _damaged(wanted - got, got - wanted))
    summary = f"{right}/{len(truth)} rows, {outliers} others; {proposal.each} {proposal.fields}"
    if right >= 0.95 * len(truth) and not outliers:
        return Verdict.DOUBTED if proposal.doubts else Verdict.RIGHT, summary
    return Verdict.WARNED if proposal.doubts else Verdict.SILENT, summary


def _damaged(missed: Counter[tuple[str, ...]], extra: Counter[tuple[str, ...]]) -> int:
    """How many wrong records are true rows with a wrong field. They count once, as missed."""
    columns = range(len(next(iter(missed), ())))
    overlaps = (
        Counter(row[n] for row in missed.elements()) & Counter(row[n] for row in extra.elements())
        for n in columns
    )
    return max((overlap.total() for overlap in overlaps), default=0)


def main() -> None:
    tasks = yaml.safe_load(Path(__file__).with_name("tasks.yaml").read_text(encoding="utf-8"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, default=Path("/usr/share"), help="where the packages' files are")
    parser.add_argument("--part", choices=list(tasks), action="append")
    parser.add_argument("--row", choices=list(PLACES), action="append", help="which row is the example")
    parser.add_argument("--packages", action="store_true", help="list the Debian packages and stop")
    parser.add_argument("-v", "--verbose", action="store_true", help="show the tasks that pass too")
    options = parser.parse_args()
    chosen = {part: tasks[part] for part in options.part or tasks}
    if options.packages:
        print(*sorted({task["package"] for part in chosen.values() for task in part}))
        return
    for task in (task for part in chosen.values() for task in part):
        if not (options.root / task["path"]).exists():
            sys.exit(f"{options.root / task['path']} is missing. Install {task['package']}.")
    for part, listed in chosen.items():
        for row in options.row or PLACES:
            verdicts: Counter[Verdict] = Counter()
            for task in listed:
                began = time.perf_counter()
                verdict, summary = score(task, options.root, PLACES[row])
                verdicts[verdict] += 1
                if options.verbose or verdict in (Verdict.WARNED, Verdict.SILENT):
                    print(f"  {verdict.name:7} {time.perf_counter() - began:.1f}s {task['path']} {summary}")
            counts = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in Verdict)
            print(f"{part}, example from the {row} row: {counts}")


if __name__ == "__main__":
    main()
