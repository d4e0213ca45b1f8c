"""Judges a paginator by the page that it leads to: that must give new rows of the same kind."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from collector.infer.checks.columns import is_empty, shape_of, usual_shape
from collector.infer.doubts import Doubt, DoubtKind
from collector.infer.proposal import Proposal
from collector.model import Record

LAST_COMPOUND = re.compile(r"[ >]([\w.-]+)$")


def second_page_doubt(
    first: Sequence[Record], second: Sequence[Record], url: str, *, is_guess: bool
) -> Doubt | None:
    """A doubt of the kind PAGER means that the paginator does not work."""
    if not any(not is_empty(value) for record in second for value in record.values()):
        return Doubt(DoubtKind.PAGER, "The next page gives no record.", samples=(url,))
    # A guessed parameter that only shifts the list by a row or two is not its pager.
    if sum(record in first for record in second) >= len(second) * (0.5 if is_guess else 1):
        return Doubt(DoubtKind.PAGER, "The next page repeats the first.", samples=(url,))
    for name in first[0]:
        ours, theirs = ([record.get(name) for record in some] for some in (first, second))
        if all(map(is_empty, theirs)) and not any(map(is_empty, ours)):
            return Doubt(DoubtKind.SECOND_PAGE, f"{name} is empty in every record of the next page.", name)
        if (shape := usual_shape(ours)) and all(shape_of(value) not in ("", shape) for value in theirs):
            message = f"{name} has values of another kind on the next page."
            return Doubt(DoubtKind.SECOND_PAGE, message, name, (str(theirs[0]),))
    return None


def for_fragments(proposal: Proposal) -> Iterator[Proposal]:
    """The proposal, and then one that also reads a page which is only rows, as "load more" brings."""
    yield proposal
    each = proposal.each or {}
    if list(each) == ["css"] and (row := LAST_COMPOUND.search(each["css"])):
        yield replace(proposal, each={"css": f"{each['css']}, body > {row[1]}"})
