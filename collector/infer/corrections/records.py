"""Leaves rows out by a `where`, in any format. It is for those that no selector of rows tells apart."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from collector.infer.examples import Example, as_text
from collector.infer.proposal import Proposal, Steps
from collector.infer.source_page import SourcePage

MAX_PROPOSALS = 6

Proposals = Callable[[Sequence[Example]], Iterator[Proposal]]


def without_values(
    page: SourcePage, proposal: Proposal, unwanted: Sequence[Example], proposals: Proposals
) -> Proposal:
    """Each value is compared with a helper field, since it may be in a part of the row that is not output."""
    fields = dict(proposal.fields)
    tests: list[str] = []
    for example in unwanted:
        others = (one for one in islice(proposals([example]), MAX_PROPOSALS) if one.each == proposal.each)
        places = [*proposal.fields.values(), *(one.fields[example.name] for one in islice(others, 1))]
        for place in places:
            if values := _values_like(page, proposal, place, example):
                name = f"_not{len(tests) + 1}"
                fields[name] = place
                tests.append(f"{name} in {json.dumps(values, ensure_ascii=False)}")
                break
    return (
        replace(proposal, fields=fields, where=f"{{{{ not ({' or '.join(tests)}) }}}}") if tests else proposal
    )


def _values_like(page: SourcePage, proposal: Proposal, place: list[Steps], example: Example) -> list[object]:
    """The values in one place of the rows that are the example or, if none is, that hold it."""
    column = [record["value"] for record in page.records(replace(proposal, fields={"value": place}))]
    found = [value for value in column if example.is_met_by(value, page.url)]
    found = found or [value for value in column if example.span(as_text(value))]
    return list({repr(value): value for value in found}.values())
