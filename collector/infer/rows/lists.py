"""From a layout to a proposal: how to select the rows, and each field in them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from turbohtml import Element

from collector.extract.formats.html import select_elements, text_of
from collector.extract.formats.trees import elements
from collector.infer.examples import Example
from collector.infer.fields.builder import RowSample, field_for
from collector.infer.fields.cleaning import cleaning_steps
from collector.infer.parsed_page import ParsedPage
from collector.infer.proposal import Proposal, Steps
from collector.infer.rows.layout import Layout
from collector.infer.rows.selectors import row_selector
from collector.infer.rows.sibling_groups import SiblingGroup, closing_headings, text_after
from collector.infer.rows.tables import table_proposal
from collector.infer.simple_selectors import selectors_of
from collector.infer.value_matches import ValueMatch

SAMPLE = 120


def list_proposals(parsed: ParsedPage, layout: Layout, examples: Sequence[Example]) -> Iterator[Proposal]:
    if table := table_proposal(parsed, layout, examples):
        yield table
    if proposal := css_proposal(parsed, layout, examples):
        yield proposal


def css_proposal(parsed: ParsedPage, layout: Layout, examples: Sequence[Example]) -> Proposal | None:
    css = row_selector(parsed.document, layout.head, layout.rows, layout.probes, layout.unwanted)
    rows = layout.rows[:: len(layout.rows) // SAMPLE + 1]
    sample = RowSample(parsed.page, {"css": css}, layout.head, rows)
    own = layout.inside | layout.beside
    if layout.group and (not layout.group.is_fixed or any(one.group for one in own.values())):
        sample, own = _grouped(parsed, layout, layout.group, sample)
    fields = {}
    for example in examples:
        if example in layout.trailing:
            steps = _trailing(example, layout.head, rows)
        elif example in layout.above:
            steps = _above(parsed, example, layout.above[example].element, layout)
        elif own[example].group:
            steps = [{"css": f"> :not({layout.head.tag})", "all": True, "join": " "}]
        else:
            steps = field_for(sample, example, own[example])
        if not steps:
            return None
        fields[example.name] = steps
    return Proposal("html", sample.each, fields)


def _grouped(
    parsed: ParsedPage, layout: Layout, group: SiblingGroup, sample: RowSample
) -> tuple[RowSample, dict[Example, ValueMatch]]:
    """The rows as `until` builds them (copies of sibling groups), and the matches in the example's copy."""
    heads, css = set(layout.rows), (sample.each or {})["css"]
    ends = {other.tag for head in sample.rows for other in group.ending(head, heads) if other not in heads}
    next_head = layout.head.tag if closing_headings(layout.head) else css
    until = ", ".join([*sorted(ends - {layout.head.tag}), next_head])
    members = list(group.members(layout.head, heads))
    row = parsed.memo.group(list(members))
    originals = (part for member in members for part in (member, *member.iter_elements()))
    copies = dict(zip(originals, row.iter_elements(), strict=True))
    rows = [
        row if head == layout.head else parsed.memo.group(list(group.members(head, heads)))
        for head in sample.rows
    ]
    own = {
        example: replace(match, element=copies.get(match.element, row))
        for example, match in (layout.inside | layout.beside).items()
    }
    return RowSample(parsed.page, {"css": css, "until": until}, row, rows), own


def _trailing(example: Example, head: Element, rows: Sequence[Element]) -> list[Steps] | None:
    steps = cleaning_steps(example, text_after(head), [text_after(row) for row in rows])
    return None if steps is None else [{"xpath": "following-sibling::text()[normalize-space()][1]", **steps}]


def _above(parsed: ParsedPage, example: Example, title: Element, layout: Layout) -> list[Steps] | None:
    """The heading of the row's section, by the selector that finds the most headings and nothing in a row."""
    own = [selector.css for selector in selectors_of(title, example.name)]
    holders = [css for holder in elements([title.parent or title]) for _, css in selectors_of(holder)]
    rows = set(layout.rows)
    options = {}
    for css in [*own, *(f"{holder} > {css}" for holder in holders for css in own), f"{title.tag}[colspan]"]:
        titles = select_elements(parsed.document, css)
        nearest = [other for other in titles if parsed.precedes(other, layout.head)][-1:] == [title]
        if nearest and all(other not in rows and rows.isdisjoint(other.ancestors) for other in titles):
            options[css] = titles
    if not options:
        return None
    css = max(options, key=lambda css: sum(parsed.precedes(other, layout.rows[-1]) for other in options[css]))
    steps = cleaning_steps(example, text_of(title), [text_of(other) for other in options[css][:SAMPLE]])
    return None if steps is None else [{"before": css, **steps}]
