"""The entry point of inference: try each proposal for a page, the likeliest first.

A proposal is returned only after the real extractor has run it and one record has all the examples. The
heuristics that rank proposals can thus be wrong without giving a spider that misses the user's values.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

from collector.errors import CollectorError
from collector.extract.errors import FormatError
from collector.formats import FORMATS
from collector.infer.examples import Example
from collector.infer.formats.data_files import JsonPage, LinesPage
from collector.infer.formats.html import WebPage
from collector.infer.formats.xml import XmlPage
from collector.infer.proposal import Paging, Proposal
from collector.infer.source_page import SourcePage, records_of
from collector.model import ExtractResult, Record
from collector.text import shorten

JAVASCRIPT = (
    "The page may be built by JavaScript, which collector does not run. If so, find the request that brings "
    "the data in your browser's network panel, and give `collector new` that URL."
)


class InferenceError(CollectorError):
    """No spider can be proposed for this page and these examples."""

    exit_code = 1


class Proposer(Protocol):
    def proposals(self, examples: Sequence[Example]) -> Iterator[Proposal]:
        """The likeliest first."""

    def main_proposals(self) -> Iterator[Proposal]:
        """For the page's main list, the likeliest first."""

    def texts(self) -> Iterator[str]:
        """Every value in the page, to suggest the nearest when an example is missing."""

    def has(self, example: Example) -> bool: ...


PROPOSERS: dict[str, Callable[[SourcePage], Proposer]] = {
    "html": WebPage,
    "json": JsonPage,
    "jsonl": LinesPage,
    "csv": LinesPage,
    "xml": XmlPage,
}


def propose(page: SourcePage, examples: Sequence[Example]) -> tuple[Proposal, ExtractResult]:
    """A proposal, with what it reads from the page."""
    try:
        proposer = PROPOSERS[page.format](page)
        for proposal in proposer.proposals(examples) if examples else proposer.main_proposals():
            extracted = page.extracted(page.spider(proposal))
            if any(_has_examples(record, examples, page.url) for record in records_of(extracted)):
                proposal, extracted = _without_empty_rows(page, proposal, extracted)
                return replace(proposal, pagings=[*_link_header(page), *proposal.pagings]), extracted
    except FormatError as error:
        raise InferenceError(f"Could not read {page.url}: {error}") from None
    raise InferenceError(_failure_message(page, proposer, examples))


def _has_examples(record: Record, examples: Sequence[Example], url: str) -> bool:
    return all(example.is_met_by(record[example.name], url) for example in examples)


def _without_empty_rows(
    page: SourcePage, proposal: Proposal, extracted: ExtractResult
) -> tuple[Proposal, ExtractResult]:
    """Add a `where` that drops a few all-empty rows. Many of them mean a bad selector, so they stay."""
    records = records_of(extracted)
    full = [record for record in records if any(value not in (None, "", []) for value in record.values())]
    if not len(records) * 0.6 < len(full) < len(records) or not all(map(str.isidentifier, proposal.fields)):
        return proposal, extracted
    tests = (
        f"{name} is number" if steps[0].get("type") == "number" else name
        for name, steps in proposal.fields.items()
    )
    narrowed = replace(proposal, where=f"{{{{ {' or '.join(tests)} }}}}")
    with suppress(CollectorError):  # a field may be named like a keyword of templates
        if records_of(kept := page.extracted(page.spider(narrowed))) == full:
            return narrowed, kept
    return proposal, extracted


def _link_header(page: SourcePage) -> list[Paging]:
    header = page.response.header("link") or ""
    has_next = re.search(r"""rel\s*=\s*(?:"[^"]*\b)?next\b""", header, re.IGNORECASE)
    return [Paging({"link_header": "next"})] if has_next else []


def _failure_message(page: SourcePage, proposer: Proposer, examples: Sequence[Example]) -> str:
    hint = [JAVASCRIPT] if FORMATS[page.format].is_html else []
    if not examples:
        message = f"No list, table or heading was found in {page.url}. Name a value with --example."
        return "\n".join([message, *hint])
    lines = []
    for example in examples:
        if not proposer.has(example):
            lines.append(f'{example.name}: "{shorten(example.value)}" is not in {page.url}.')
            if nearest := example.nearest(proposer.texts()):
                lines.append("  Nearest: " + ", ".join(f'"{shorten(text, 60)}"' for text in nearest))
    if lines:
        return "\n".join([*lines, *hint])
    return "Each value is in the page, but no selectors give them as one record. Take them from one row."
