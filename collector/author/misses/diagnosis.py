"""Runs a selector that found nothing one step at a time, to find the step that fails."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from turbohtml import Document, Node

from collector.author.misses import data, markup
from collector.author.misses.probe import Probe, sample
from collector.extract.extractor import extract
from collector.extract.members import member_pages
from collector.extract.page import Page
from collector.extract.scripted import is_scripted
from collector.extract.selector_log import SelectorLog, SelectorUse
from collector.extract.selectors.items import as_data, has_value
from collector.extract.selectors.tables import TableRow
from collector.extract.view_pages import view_pages
from collector.model import Response, RunTimes, Visit
from collector.spider.definition import Selector, Spider
from collector.text import counted

ROWS_PROBED = 200

# In the order in which the steps run.
HINTS: dict[str, Callable[[str, Probe], Iterable[str]]] = {
    "column": data.column_hints,
    "css": markup.css_hints,
    "xpath": markup.xpath_hints,
    "before": markup.before_hints,
    "label": markup.label_hints,
    "pairs": markup.pairs_hints,
    "table": markup.table_hints,
    "metadata": data.metadata_hints,
    "attr": markup.attribute_hints,
    "regex": data.regex_hints,
    "jmespath": data.jmespath_hints,
}


@dataclass(frozen=True)
class Miss:
    summary: str
    hints: list[str]


def explain_misses(spider: Spider, run: RunTimes, visit: Visit, response: Response) -> list[Miss]:
    """Each selector that found nothing in any row of a page that did not fail."""
    misses = SelectorLog()
    extract(spider, visit, response, run, misses=misses)
    page = Page(spider, visit, response, run, None)
    unmatched = [use for use in misses.unmatched if any(row is not None for row in use.rows)]
    if not unmatched:
        return []
    if page.type.unzip:
        page = next(member_pages(page))
    elif page.type.browser:
        page = next(view_pages(page))
    root = page.parsed.root
    explained = [Miss(_summary(use), list(_hints(use, page))) for use in unmatched]
    if (
        page.type.format.is_html
        and not page.type.browser
        and isinstance(root, Document)
        and is_scripted(root)
    ):
        explained.append(Miss("The page seems to be built by JavaScript.", _script_hints(root)))
    return explained


def _script_hints(document: Document) -> list[str]:
    hints = [
        "Add `browser: true` to its page type, to have its scripts run.",
        "Or, far faster: find the request that brings the data in a browser's network panel, and read that.",
    ]
    if script := document.select_one('script[type="application/json"][id]'):
        hints.insert(0, f'It has data in a script. Try {{css: "#{script.attr("id")}", jmespath: "@"}}.')
    return hints


def _summary(use: SelectorUse) -> str:
    spelled = " or ".join(map(_as_yaml, use.selectors))
    rows = f" in any of {counted(len(use.rows), 'row')}" if len(use.rows) > 1 else ""
    if any(selector.default is not None for selector in use.selectors):
        rows += ", so its default was used"
    if use.place.startswith("pagination."):
        rows += ", which is right only on a last page"
    return f"{use.place}: {spelled} found nothing{rows}."


def _as_yaml(selector: Selector) -> str:
    steps = {"value": selector.value.source} if selector.value else {}
    steps |= {step: getattr(selector, step) for step in HINTS if getattr(selector, step) is not None}
    pairs = (
        f"{step}: {value if value and isinstance(value, str) else json.dumps(value)}"
        for step, value in steps.items()
    )
    return f"{{{', '.join(pairs)}}}" if steps else '""'


def _hints(use: SelectorUse, page: Page) -> Iterator[str]:
    for selector in use.selectors:
        if selector.value is None:
            rows = Probe(page, [page.root] if selector.from_page else use.rows[:ROWS_PROBED])
            yield from _step_hints(selector, rows)


def _step_hints(selector: Selector, rows: Probe) -> Iterable[str]:
    reached, steps = rows, {}
    for step in _steps_in_order(selector, rows):
        steps[step] = getattr(selector, step)
        if not (found := rows.find(**steps)):
            return HINTS[step](steps[step], reached)
        reached = rows.among(found)
    if not any(has_value(as_data(item)) for item in reached.items):
        attributes = [name for item in reached.items[:1] for name in getattr(item, "attrs", ())]
        advice = f" To read an attribute, add `attr`: it has {', '.join(attributes)}." if attributes else ""
        return [f"It matches, but what it matches is empty.{advice}"]
    return [f"It finds {sample(reached.items)}, of which its later steps (such as `type`) leave nothing."]


def _steps_in_order(selector: Selector, rows: Probe) -> list[str]:
    """On a JSON row, `jmespath` runs first."""
    steps = [step for step in HINTS if getattr(selector, step) is not None]
    is_json = not isinstance(rows.items[0], Node | TableRow | str) and not {"column", "metadata"} & {*steps}
    return sorted(steps, key=lambda step: step != "jmespath") if is_json else steps
