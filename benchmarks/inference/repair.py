"""Scores `collector repair` on the pages in tasks.yaml, after made-up redesigns. See README.md."""

import argparse
import hashlib
import random
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any

import yaml
from turbohtml import Element, Node, Text

from benchmarks.inference.score import URL, true_value
from collector.author.repair.rewriting import rewritten, with_fix
from collector.extract.formats.html import parse_html
from collector.infer.errors import InferenceError
from collector.infer.examples import Example
from collector.infer.propose import propose
from collector.infer.repair.known import KnownPage, KnownRecords
from collector.infer.repair.rows import RowMender
from collector.infer.repair.sample import SamplePage
from collector.infer.source_page import SourcePage, records_of
from collector.infer.spider_text import spider_text
from collector.model import Record, Request, Response, RunTimes, Visit
from collector.spider.definition import START
from collector.spider.load import parse_spider

VOID = frozenset(["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "wbr"])
TABLE_PARTS = ("table", "thead", "tbody", "tfoot", "tr", "th", "td")
CHURN = 0.15  # the share of records that are new, that have gone, and that have another value

Tags = tuple[str, dict[str, str], str, str]  # an element's tag and attributes, and markup inside it
Redesign = Callable[[Element, bool], Tags]  # takes an element, and whether it is a row


def same(element: Element, is_row: bool) -> Tags:
    return element.tag, {name: element.attr(name) or "" for name in element.attrs}, "", ""


def renamed(element: Element, is_row: bool) -> Tags:
    """Every class and id gets another name."""
    tag, attributes, _, _ = same(element, is_row)
    for name in attributes.keys() & {"class", "id"}:
        attributes[name] = " ".join(map(_other_name, attributes[name].split()))
    return tag, attributes, "", ""


def wrapped(element: Element, is_row: bool) -> Tags:
    """The classes are renamed too, since wrappers alone break few selectors."""
    tag, attributes, _, _ = renamed(element, is_row)
    wraps = tag in ("td", "dd", "section", "div", "body") or (is_row and tag not in TABLE_PARTS)
    wrapper = "div" if tag in ("td", "dd", "dt", "section", "div", "body", "li") else "span"
    return (
        (tag, attributes, f"<{wrapper} class=inner>", f"</{wrapper}>") if wraps else (tag, attributes, "", "")
    )


def as_cards(element: Element, is_row: bool) -> Tags:
    if element.tag not in TABLE_PARTS:
        return same(element, is_row)
    place = sum(isinstance(other, Element) for other in element.previous_siblings)
    name = {"tr": "card", "td": f"part-{chr(97 + place % 26)}", "th": "label"}.get(element.tag, "cards")
    return "div", {"class": name}, "", ""


REDESIGNS: dict[str, Redesign] = {
    "no redesign": same,
    "classes renamed": renamed,
    "wrappers added": wrapped,
    "tables turned into cards": as_cards,
}


def _other_name(name: str) -> str:
    digest = hashlib.sha256(name.encode()).digest()
    return "".join("bdfklmnrst"[byte % 10] + "aeiou"[byte // 52] for byte in digest[:3])


def markup(node: Node, redesign: Redesign, rows: set[Element]) -> str:
    if isinstance(node, Text):
        return escape(node.data, quote=False)
    if not isinstance(node, Element) or node.tag in ("script", "style"):
        return ""
    tag, attributes, opening, closing = redesign(node, node in rows)
    start = f"<{tag}" + "".join(f' {name}="{escape(value)}"' for name, value in attributes.items()) + ">"
    inside = "".join(markup(child, redesign, rows) for child in node)
    return start if tag in VOID else f"{start}{opening}{inside}{closing}</{tag}>"


def page_of(html: str) -> SourcePage:
    return SourcePage(Response(URL, 200, (("Content-Type", "text/html; charset=utf-8"),), html.encode(), 0))


def yesterday(records: list[Record]) -> list[Record]:
    """The records as an earlier run might have had them."""
    chance, last = random.Random(0), list(records[0])[-1]
    kept = [record for record in records if chance.random() > CHURN]
    changed = [one | {last: f"was {n}"} if chance.random() < CHURN else one for n, one in enumerate(kept)]
    return changed + [dict.fromkeys(records[0], f"gone {n}") for n in range(round(len(records) * CHURN))]


def is_right(wanted: list[Record], got: list[Record]) -> bool:
    """At least 95% of the records, with every field as it was, and no more records than there were."""
    ours, theirs = (Counter("".join(repr(one).split()) for one in some) for some in (wanted, got))
    return (ours & theirs).total() >= 0.95 * len(wanted) and len(got) <= len(wanted)


def outcome(text: str, wanted: list[Record], page: SourcePage) -> str:
    spider, visit = parse_spider(text, "spider.yaml"), Visit(Request(URL), START)
    was_right = is_right(wanted, records_of(page.extracted(spider)))
    known = KnownPage(visit, URL, yesterday(wanted))
    sample = SamplePage(spider, RunTimes(""), visit, page.response, known)
    page_type = spider.pages[START]
    records = KnownRecords(page_type, [known])
    fixes, unmended = RowMender(page_type, [sample], records).mend()
    if was_right:
        return "not broken, false alarm" if fixes or unmended else "not broken, left alone"
    for fix in fixes:
        page_type = with_fix(page_type, fix, records)
    if unmended:
        return "said that it cannot mend"
    mended = parse_spider(rewritten(text, page_type, fixes)[0], "spider.yaml")
    if is_right(wanted, records_of(page.extracted(mended))):
        return "mended"
    return "wrong proposal" if fixes else "not noticed"


def score(task: dict[str, Any], root: Path, verbose: bool) -> dict[str, str]:
    document = parse_html(SourcePage(Response(URL, 200, (), (root / task["path"]).read_bytes(), 0)).text)
    rows, top = document.select(task["rows"]), document.select("html")[0]
    truth = ({name: true_value(row, xpath) for name, xpath in task["fields"].items()} for row in rows)
    examples = [Example(*item) for item in next(one for one in truth if all(one.values())).items()]
    try:
        proposal, extracted = propose(page_of(markup(top, same, set())), examples)
    except InferenceError:
        return {}
    text, outcomes = spider_text(URL, proposal, None, {}, 0), {}
    for name, redesign in REDESIGNS.items():
        if redesign is not as_cards or rows[0].tag == "tr":
            began = time.process_time()
            outcomes[name] = outcome(text, records_of(extracted), page_of(markup(top, redesign, set(rows))))
            if verbose or outcomes[name] not in ("mended", "not broken, left alone"):
                print(f"  {time.process_time() - began:.1f}s {task['path']}, {name}: {outcomes[name]}")
    return outcomes


def main() -> None:
    tasks = yaml.safe_load(Path(__file__).with_name("tasks.yaml").read_text(encoding="utf-8"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, default=Path("/usr/share"), help="where the packages' files are")
    parser.add_argument("--part", choices=list(tasks), default="held_out")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth page")
    parser.add_argument("--skip", type=int, default=0, metavar="N", help="leave out the first N pages")
    parser.add_argument("-v", "--verbose", action="store_true", help="show the pages that pass too")
    options = parser.parse_args()
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for task in tasks[options.part][options.skip :: options.every]:
        for name, result in score(task, options.root, options.verbose).items():
            counts[name][result] += 1
    for name, results in counts.items():
        print(f"{name}: {', '.join(f'{count} {result}' for result, count in results.most_common())}")


if __name__ == "__main__":
    main()
