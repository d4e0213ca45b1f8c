"""Applies corrections to an HTML list. One row stands for its kind: the others like it come or go with it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from turbohtml import Element

from collector.extract.formats.html import normalize_space, text_of
from collector.extract.formats.trees import elements
from collector.infer.class_names import classes_of
from collector.infer.corrections.given import Corrections
from collector.infer.element_paths import ElementPath
from collector.infer.examples import Example, Fit
from collector.infer.parsed_page import ParsedPage
from collector.infer.proposal import Proposal, Steps
from collector.infer.rows.layout import Layout
from collector.infer.rows.lists import css_proposal
from collector.infer.rows.matcher import RowMatcher
from collector.infer.value_matches import ValueMatch, find_matches

POSITIONAL = re.compile(r".*(?:odd|even|first|last|alt\b|\d).*", re.IGNORECASE)  # such a class marks no kind
MAX_MATCHES = 200


@dataclass(frozen=True)
class CorrectedLayout:
    layout: Layout
    models: list[Layout]  # one for each further example, with its row as the head
    included: set[Element]
    excluded: set[Element]


def corrected(parsed: ParsedPage, layout: Layout, corrections: Corrections) -> CorrectedLayout | None:
    """None if a row to bring in cannot be in one list with these, or one to leave out is an example's."""
    rows, models, included = layout.rows, [], {layout.head}
    for wanted in [*corrections.examples, *corrections.include]:
        model = _model(parsed, replace(layout, rows=rows), wanted)
        if model is None:
            return None
        rows = parsed.in_order([*rows, *model.rows])
        included.add(model.head)
        models += [model] if isinstance(wanted, Example) else []
    excluded: set[Element] = set()
    texts = []
    for unwanted in corrections.exclude:
        found = _rows_holding(_matches(parsed, unwanted), layout, rows)
        if isinstance(unwanted, ElementPath):  # it may be the card around a row that is only its title
            picked = parsed.element_at(unwanted)
            found = found or {row: ValueMatch(row, Fit.WHOLE) for row in rows if picked in row.ancestors}
        if not included.isdisjoint(found):
            return None
        texts += [_telling_text(unwanted, match, row) for row, match in found.items()]
        excluded.update(*(_of_its_kind(row, rows, included) for row in found))
    kept = [row for row in rows if row not in excluded]
    unwanted_texts = tuple(dict.fromkeys(filter(None, texts)))
    return CorrectedLayout(replace(layout, rows=kept, unwanted=unwanted_texts), models, included, excluded)


def with_alternatives(parsed: ParsedPage, proposal: Proposal, models: Sequence[Layout]) -> Iterator[Proposal]:
    """The proposal, then with the selectors of the further examples after its own, then before them."""
    yield proposal
    further: dict[str, list[Steps]] = {}
    for model in models if "css" in (proposal.each or {}) else ():
        own = css_proposal(parsed, model, list(model.inside))
        for name, alternatives in own.fields.items() if own else ():
            known = [*proposal.fields[name], *further.get(name, [])]
            further.setdefault(name, []).extend(steps for steps in alternatives if steps not in known)
    if any(further.values()):
        fields = proposal.fields.items()
        yield replace(proposal, fields={name: [*own, *further.get(name, [])] for name, own in fields})
        yield replace(proposal, fields={name: [*further.get(name, []), *own] for name, own in fields})


def _matches(parsed: ParsedPage, given: Example | str | ElementPath) -> list[ValueMatch]:
    if isinstance(given, ElementPath):
        return [ValueMatch(parsed.element_at(given), Fit.WHOLE)]
    example = Example("value", given) if isinstance(given, str) else given
    return find_matches(parsed, [example])[0].all[:MAX_MATCHES]


def _rows_holding(
    matches: list[ValueMatch], layout: Layout, rows: list[Element]
) -> dict[Element, ValueMatch]:
    """The rows that have the value whole or, if none has, as a part of a text."""
    heads = set(rows)
    owners = {one: row for row in rows for one in layout.group.members(row, heads)} if layout.group else {}
    owners |= {row: row for row in rows}
    whole: dict[Element, ValueMatch] = {}
    partial: dict[Element, ValueMatch] = {}
    for match in matches:
        holder = next(
            (one for one in elements([match.element, *match.element.ancestors]) if one in owners), None
        )
        if holder:
            (partial if match.fit is Fit.PART else whole).setdefault(owners[holder], match)
    return whole or partial


def _model(parsed: ParsedPage, layout: Layout, wanted: Example | str | ElementPath) -> Layout | None:
    """The row that holds a value, with the rows like it."""
    matches = _matches(parsed, wanted)
    best = [match for match in matches if match.penalty == matches[0].penalty]
    example = wanted if isinstance(wanted, Example) else Example("value", "?")
    for row, match in _rows_holding(best, layout, layout.rows).items():
        inside = {example: match} if row in (match.element, *match.element.ancestors) else {}
        return Layout(row, inside, {}, {}, rows=layout.rows, probes=layout.probes)
    holders = {holder for row in layout.rows for holder in row.ancestors}
    for match in best:
        upwards = elements([match.element, *match.element.ancestors])
        outside = list(takewhile(lambda one: one not in holders, upwards))
        found = [_list_at(parsed, head, example, match) for head in outside]
        found = [one for one in found if holders.isdisjoint(one.rows)]
        if found:
            return max(reversed(found), key=lambda one: (_is_like(one.head, layout.head), len(one.rows)))
    return None


def _is_like(head: Element, other: Element) -> bool:
    return head.tag == other.tag and (head.tag in ("tr", "li") or classes_of(head) == classes_of(other))


def _list_at(parsed: ParsedPage, head: Element, example: Example, match: ValueMatch) -> Layout:
    matcher = RowMatcher(head, [match.element], parsed.regions)
    rows = [row for row in matcher.find(parsed.document) if row.parent == head.parent]
    return Layout(head, {example: match}, {}, {}, rows=rows, probes=matcher.probes)


def _of_its_kind(row: Element, rows: list[Element], included: set[Element]) -> list[Element]:
    """The rows that share what sets this one apart from the wanted rows: a class, or else its list."""
    wanted = {name for one in included for name in classes_of(one)}
    marks = {name for name in classes_of(row) if name not in wanted and not POSITIONAL.fullmatch(name)}
    if marks:
        return [other for other in rows if marks <= set(classes_of(other))]
    siblings = [other for other in rows if other.parent == row.parent]
    return siblings if included.isdisjoint(siblings) and not _is_grid_line(row, included) else [row]


def _is_grid_line(row: Element, included: set[Element]) -> bool:
    """Whether a row's parent is just one line of a grid, straight beside the others with no heading."""
    lines = (one.parent for one in included)
    around = list(elements(row.parent.parent or ())) if row.parent else []
    return any(line in around for line in lines) and len({(one.tag, one.attr("id")) for one in around}) == 1


def _telling_text(unwanted: str | ElementPath, match: ValueMatch, row: Element) -> str:
    """A text by which a selector can leave a row out, as the page spells it."""
    text = text_of(match.element)
    span = Example("value", unwanted).span(text) if isinstance(unwanted, str) else None
    return (
        text[span[0] : span[1]]
        if span
        else max(map(normalize_space, row.stripped_strings), key=len, default="")[:60]
    )
