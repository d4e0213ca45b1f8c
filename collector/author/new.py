"""`collector new`: fetch a page, infer a spider for it, and verify its pagination."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import trio

from collector.author.next_page import try_paginators
from collector.errors import UsageError
from collector.extract.formats.html import parse_html
from collector.extract.login_page import is_login_page
from collector.fetch.http.client import Client
from collector.fetch.single import PageLoader
from collector.infer.doubts import Doubt
from collector.infer.errors import InferenceError
from collector.infer.examples import Example, fold
from collector.infer.propose import propose
from collector.infer.source_page import SourcePage, records_of
from collector.infer.spider_text import no_template, spider_text
from collector.model import ExtractWarning, Failure, Record, Request, Response
from collector.spider.load import parse_spider, require_env
from collector.spider.yaml.writing import scalar
from collector.urls import resolve


@dataclass(frozen=True)
class Draft:
    text: str
    records: list[Record]  # from the first page
    warnings: list[ExtractWarning]
    doubts: list[Doubt]
    next_url: str | None


def parse_examples(given: Sequence[str]) -> list[Example]:
    examples: dict[tuple[str, str], Example] = {}
    for item in given:
        name, _, value = item.partition("=")
        example = Example(name.strip(), value)
        if not example.name or not example.folded:
            raise UsageError(
                f'--example "{item}" needs a name and a value, as in --example title="Oak chair".'
            )
        if example.name.startswith("_") or example.name == "source_url":
            raise UsageError(
                f'A field cannot be named "{example.name}" and be written out. Choose another name.'
            )
        examples[example.name, example.value] = example
    return list(examples.values())


def draft_spider(
    address: str,
    examples: Sequence[Example],
    settings: Mapping[str, str] | None = None,
    unwanted: Sequence[str] = (),
) -> Draft:
    """`settings` are those of `--set`. They are for fetching the page, and are not written."""
    if not all(map(fold, unwanted)):
        raise UsageError('--not needs a value of a row to leave out, as in --not "Sponsored".')
    url = resolve(address.strip())
    if url is None:
        meant = (
            f" Did you mean https://{address}?" if re.fullmatch(r"[\w-]+(\.[\w-]+)+(/\S*)?", address) else ""
        )
        raise UsageError(f'"{address}" is not an http or https URL.{meant}')
    return trio.run(_draft, url, examples, settings, unwanted)


async def _draft(
    url: str, examples: Sequence[Example], settings: Mapping[str, str] | None, unwanted: Sequence[str]
) -> Draft:
    bare = parse_spider(f"seeds: [{scalar(no_template(url))}]", Path("new.yaml"), settings=settings)
    require_env(bare, ["http", "auth"])
    async with Client(bare) as client:
        fetch = PageLoader(bare, client, [url]).get
        page = _page(url, await fetch(Request(url)))
        proposal, extracted = propose(page, examples, exclude=unwanted)
        records = records_of(extracted)
        paged = await try_paginators(page, proposal, records, fetch)
    text = spider_text(url, paged.proposal, paged.block, records[0], len(records))
    doubts = [*proposal.doubts, *filter(None, [paged.doubt])]
    return Draft(text, records, extracted.warnings, doubts, paged.next_url)


def _page(url: str, answer: Response | Failure) -> SourcePage:
    if isinstance(answer, Failure):
        raise InferenceError(f"Could not fetch {url}: {answer.error}")
    if not 200 <= answer.status < 300:
        raise InferenceError(f"Could not fetch {url}: the server answered {answer.status}.")
    if b"assword" in answer.body:
        root = parse_html(answer.body.decode(errors="replace"))
        if is_login_page(root, answer.url, url, has_data=False):
            raise InferenceError(
                f"{answer.url} is a login page. To read what is behind it, write a spider with `login` "
                "and your own account."
            )
    return SourcePage(answer)
