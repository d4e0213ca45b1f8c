"""The entry point of inference: try each proposal for a page, the likeliest first.

A proposal is returned only after the real extractor has run it and its records have all the examples. The
heuristics that rank proposals can thus be wrong without giving a spider that misses the user's values.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product
from typing import Protocol

from collector.errors import CollectorError
from collector.extract.errors import ExtractionError, FormatError
from collector.infer.checks.columns import column_doubts, is_empty
from collector.infer.corrections.given import Corrections
from collector.infer.corrections.records import without_values
from collector.infer.doubts import Doubt, DoubtKind
from collector.infer.element_paths import ElementPath
from collector.infer.errors import InferenceError, NotFoundError
from collector.infer.examples import Example
from collector.infer.fields.column_types import with_column_types
from collector.infer.formats.data_files import JsonPage, LinesPage
from collector.infer.formats.documents import readings
from collector.infer.formats.html import WebPage
from collector.infer.formats.text import TextPage
from collector.infer.formats.xml import XmlPage
from collector.infer.proposal import Paging, Proposal
from collector.infer.source_page import SourcePage, records_of
from collector.model import ExtractResult, Record
from collector.text import counted, shorten

JAVASCRIPT = "The page seems to be filled in by JavaScript."
AS_SHOWN = "Copy the value as this page shows it."
MAX_COMBINATIONS = 6  # of the values of fields that were given several times


class Proposer(Protocol):
    def proposals(self, examples: Sequence[Example]) -> Iterator[Proposal]:
        """The likeliest first."""

    def main_proposals(self) -> Iterator[Proposal]:
        """For the page's main list, the likeliest first."""

    def texts(self) -> Iterator[str]:
        """Every value in the page, to suggest the nearest when an example is missing."""

    def has(self, example: Example) -> bool: ...


DATA_PROPOSERS: dict[str, Callable[[SourcePage], Proposer]] = {
    "json": JsonPage,
    "jsonl": LinesPage,
    "csv": LinesPage,
    "xml": XmlPage,
    "xlsx": LinesPage,
    "text": TextPage,
    "pdf": TextPage,
}


def propose(
    page: SourcePage,
    examples: Sequence[Example],
    *,
    include: Sequence[str | ElementPath] = (),
    exclude: Sequence[str | ElementPath] = (),
) -> tuple[Proposal, ExtractResult]:
    """A proposal with its doubts, and what it reads from the page.

    One value of each name must be from one row. `include` and `exclude` name rows to take and to leave out.
    """
    examples = [example.in_locale(page.locale) for example in examples]
    try:
        proposer = _proposer(page, Corrections())
        unwanted = Corrections(exclude=exclude).unwanted_values
        for row in _example_rows(examples) if all(map(proposer.has, unwanted)) else ():
            corrections = Corrections([one for one in examples if one not in row], include, exclude)
            corrector = _proposer(page, corrections) if corrections else proposer
            for proposal in corrector.proposals(row) if row else corrector.main_proposals():
                proposal = without_values(page, proposal, unwanted, proposer.proposals)
                extracted = page.extracted(page.spider(proposal))
                if _has_examples(records_of(extracted), row, corrections.examples, page.url):
                    return _finished(page, replace(proposal, locale=page.locale), extracted, typed=bool(row))
    except FormatError as error:
        raise InferenceError(f"Could not read {page.url}: {error}") from None
    raise _failure(page, proposer, examples, Corrections((), include, exclude))


def propose_for_any_format(
    page: SourcePage, examples: Sequence[Example], *, exclude: Sequence[str] = ()
) -> tuple[SourcePage, Proposal, ExtractResult]:
    """`propose` for the sheet, or the file of an archive, that has the examples, or else the most records."""
    found, errors = [], []
    try:
        for part in readings(page):
            try:
                proposal, extracted = propose(part, examples, exclude=exclude)
            except InferenceError as error:
                errors.append(error)
                continue
            pagings = [] if part.reading or not part.url.startswith("http") else proposal.pagings
            found.append((part, replace(proposal, reading=part.reading, pagings=pagings), extracted))
            if examples or not part.reading:
                break
    except ExtractionError as error:
        raise InferenceError(f"Could not read {page.url}: {error.message}") from None
    if not found:
        raise min(errors, key=lambda one: len(one.missing) if isinstance(one, NotFoundError) else 0)
    return max(found, key=lambda one: (one[1].format not in ("text", "pdf"), len(one[2].rows)))


def holds_any(page: SourcePage, examples: Sequence[Example]) -> bool:
    try:
        return any(map(_proposer(page, Corrections()).has, examples))
    except FormatError:
        return False


def _proposer(page: SourcePage, corrections: Corrections) -> Proposer:
    return WebPage(page, corrections) if page.format == "html" else DATA_PROPOSERS[page.format](page)


def _example_rows(examples: Sequence[Example]) -> Iterator[Sequence[Example]]:
    """The ways to take one value of each name, beginning with the first of each."""
    by_name: dict[str, list[Example]] = defaultdict(list)
    for example in examples:
        by_name[example.name].append(example)
    return islice(product(*by_name.values()), MAX_COMBINATIONS)


def _has_examples(
    records: list[Record], row: Sequence[Example], further: Sequence[Example], url: str
) -> bool:
    def has(some: Sequence[Example]) -> bool:
        return any(all(one.is_met_by(record[one.name], url) for one in some) for record in records)

    return has(row) and all(has([example]) for example in further)


def _finished(
    page: SourcePage, proposal: Proposal, extracted: ExtractResult, *, typed: bool
) -> tuple[Proposal, ExtractResult]:
    """`typed`: examples have settled the fields' types. JSON and workbooks have types of their own."""
    if not typed and page.format not in ("json", "jsonl", "xlsx", "text", "pdf"):
        proposal = with_column_types(proposal, records_of(extracted))
        extracted = page.extracted(page.spider(proposal))
    proposal, extracted = _without_empty_rows(page, proposal, extracted)
    records = records_of(extracted)
    doubts = [*proposal.doubts, *column_doubts(records)]
    if proposal.each is None and len(records) == 1:
        message = "The values are not one row of a list, so the whole page is read as one record."
        doubts.insert(0, Doubt(DoubtKind.NOT_A_LIST, message))
    return replace(
        proposal, pagings=[*_link_header(page), *proposal.pagings], doubts=tuple(doubts)
    ), extracted


def _without_empty_rows(
    page: SourcePage, proposal: Proposal, extracted: ExtractResult
) -> tuple[Proposal, ExtractResult]:
    """Add a `where` that drops a few all-empty rows. Many of them mean a bad selector, so they stay."""
    records = records_of(extracted)
    full = [record for record in records if not all(map(is_empty, record.values()))]
    has_few = len(records) * 0.6 < len(full) < len(records)
    if proposal.where or not has_few or not all(map(str.isidentifier, proposal.fields)):
        return proposal, extracted
    tests = (
        f"{name} is number" if steps[0].get("type") == "number" else name
        for name, steps in proposal.fields.items()
    )
    narrowed = replace(proposal, where=f"{{{{ {' or '.join(tests)} }}}}")
    with suppress(CollectorError):  # a field may be named like a keyword of templates
        if records_of(kept := page.extracted(page.spider(narrowed))) == full:
            message = f"Left out: {counted(len(records) - len(full), 'row')} with none of the fields."
            return replace(narrowed, doubts=(*proposal.doubts, Doubt(DoubtKind.EMPTY_VALUES, message))), kept
    return proposal, extracted


def _link_header(page: SourcePage) -> list[Paging]:
    header = page.response.header("link") or ""
    has_next = re.search(r"""rel\s*=\s*(?:"[^"]*\b)?next\b""", header, re.IGNORECASE)
    return [Paging({"link_header": "next"})] if has_next else []


def _failure(
    page: SourcePage, proposer: Proposer, examples: Sequence[Example], corrections: Corrections
) -> InferenceError:
    missing = [example for example in [*examples, *corrections.unwanted_values] if not proposer.has(example)]
    if not missing and (corrections or len({example.name for example in examples}) < len(examples)):
        return InferenceError(
            "Each value is in the page, but no one list has all the wanted rows and none of the others. "
            "Give one value of each field from the same row, and no unwanted value that this row holds."
        )
    if not missing and examples:
        return InferenceError(
            "Each value is in the page, but no selectors give them as one record. Take them from one row."
        )
    lines = (
        []
        if missing
        else [f"No list, table or heading was found in {page.url}. Name a value with --example."]
    )
    for example in missing:
        lines.append(f'{example.name}: "{shorten(example.value)}" is not in {page.url}.')
        if nearest := example.nearest(proposer.texts()):
            lines.append("  Nearest: " + ", ".join(f'"{shorten(text, 60)}"' for text in nearest))
    # Scripts seldom bring one value of a row whose other values the page holds.
    is_partly_there = len(missing) < len(examples) or not set(missing) <= set(examples)
    scripted = isinstance(proposer, WebPage) and not is_partly_there and proposer.is_scripted(missing)
    lines += [JAVASCRIPT] if scripted else [AS_SHOWN] if missing else []
    return NotFoundError("\n".join(lines), missing, scripted=scripted)
