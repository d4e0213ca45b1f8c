"""`collector new`: fetch a page, infer a spider for it, and verify its pagination."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import trio

from collector.errors import UsageError
from collector.fetch.http.client import Client
from collector.fetch.single import PageLoader
from collector.infer.examples import Example
from collector.infer.proposal import Proposal
from collector.infer.propose import InferenceError, propose
from collector.infer.source_page import SourcePage, records_of
from collector.infer.spider_text import no_template, scalar, spider_text
from collector.model import ExtractWarning, Failure, Record, Request, Response
from collector.spider.load import parse_spider, require_env
from collector.urls import resolve

MAX_GUESSES = 4  # each costs a request

Fetch = Callable[[Request], Awaitable[Response | Failure]]


@dataclass(frozen=True)
class Draft:
    text: str
    records: list[Record]  # from the first page
    warnings: list[ExtractWarning]
    is_list: bool  # else the whole page is one record
    next_url: str | None
    may_go_on: bool  # there are signs of more pages, but no way to them was found


def parse_examples(given: Sequence[str]) -> list[Example]:
    examples: dict[str, Example] = {}
    for item in given:
        name, _, value = item.partition("=")
        example = Example(name.strip(), value)
        if not example.name or not example.folded:
            raise UsageError(
                f'--example "{item}" needs a name and a value, as in --example title="Oak chair".'
            )
        if example.name in examples:
            raise UsageError(
                f'Two examples are named "{example.name}". Give the values of one row, each once.'
            )
        if example.name.startswith("_") or example.name == "source_url":
            raise UsageError(
                f'A field cannot be named "{example.name}" and be written out. Choose another name.'
            )
        examples[example.name] = example
    return list(examples.values())


def draft_spider(
    address: str, examples: Sequence[Example], settings: Mapping[str, str] | None = None
) -> Draft:
    """`settings` are those of `--set`. They are for fetching the page, and are not written."""
    url = resolve(address.strip())
    if url is None:
        meant = (
            f" Did you mean https://{address}?" if re.fullmatch(r"[\w-]+(\.[\w-]+)+(/\S*)?", address) else ""
        )
        raise UsageError(f'"{address}" is not an http or https URL.{meant}')
    return trio.run(_draft, url, examples, settings)


async def _draft(url: str, examples: Sequence[Example], settings: Mapping[str, str] | None) -> Draft:
    bare = parse_spider(f"seeds: [{scalar(no_template(url))}]", Path("new.yaml"), settings=settings)
    require_env(bare, ["http", "auth"])
    async with Client(bare) as client:
        fetch = PageLoader(bare, client, [url]).get
        page = _page(url, await fetch(Request(url)))
        proposal, extracted = propose(page, examples)
        records = records_of(extracted)
        pagination, next_url = await _pagination(page, proposal, records, fetch)
    text = spider_text(url, proposal, pagination, records[0], len(records))
    is_list = proposal.each is not None or len(records) > 1
    may_go_on = pagination is None and bool(proposal.pagings)
    return Draft(text, records, extracted.warnings, is_list, next_url, may_go_on)


def _page(url: str, answer: Response | Failure) -> SourcePage:
    if isinstance(answer, Failure):
        raise InferenceError(f"Could not fetch {url}: {answer.error}")
    if not 200 <= answer.status < 300:
        raise InferenceError(f"Could not fetch {url}: the server answered {answer.status}.")
    return SourcePage(answer)


async def _pagination(
    page: SourcePage, proposal: Proposal, records: list[Record], fetch: Fetch
) -> tuple[dict[str, Any] | None, str | None]:
    """The first paginator that gives a next request. A guessed one must also give new records."""
    guesses = 0
    for place, paging in enumerate(proposal.pagings):
        if paging in proposal.pagings[:place]:
            continue
        spider = page.spider(proposal, paging.block)
        following = page.extracted(spider).next
        if following is None:
            continue
        if not paging.guessed:
            return paging.block, following.request.url
        if (guesses := guesses + 1) > MAX_GUESSES:
            break
        answer = await fetch(following.request)
        if isinstance(answer, Response):
            more = records_of(SourcePage(answer).extracted(spider, following))
            if more and more[0] not in records:
                return paging.block, following.request.url
    return None, None
