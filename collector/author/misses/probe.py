"""Tries other selectors on the input of the step that failed."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from turbohtml import Element, Node

from collector.author.misses.similar_names import MAX_SUGGESTIONS, MAX_TRIES
from collector.extract.context import RowContext
from collector.extract.errors import ExtractionError
from collector.extract.page import Page
from collector.extract.selectors.items import as_html_node, as_node, as_string
from collector.extract.selectors.pipeline import Pipeline
from collector.spider.definition import Selector
from collector.text import shorten

Validator = Callable[[str], str | None]  # gives a selector's syntax error, if it has one


@dataclass(frozen=True)
class Probe:
    page: Page
    items: list[Any]  # the rows, or what the earlier steps found in them

    def find(self, **steps: Any) -> list[Any]:
        pipeline = Pipeline(Selector(**steps), "", many=True)
        found: list[Any] = []
        for item in self.items:
            with suppress(ExtractionError):
                found += pipeline.items(item, RowContext(self.page))
        return found

    def among(self, items: list[Any]) -> "Probe":
        return replace(self, items=items)

    def whole_page(self) -> "Probe":
        return self.among([self.page.root])

    def nodes(self, unescape: bool = True) -> list[Node]:
        """With `unescape`, an XML element that holds escaped HTML stands for that HTML."""
        nodes = ((as_html_node if unescape else as_node)(item, self.page) for item in self.items)
        return [node for node in nodes if node is not None]

    def elements(self, unescape: bool = True) -> list[Element]:
        return [element for node in self.nodes(unescape) for element in node.select("*")]

    def near_misses(self, step: str, candidates: Iterable[str], problem: Validator) -> Iterator[str]:
        """A sentence for each of the first candidates that are valid and find something."""
        valid = (text for text in dict.fromkeys(islice(candidates, MAX_TRIES)) if not problem(text))
        results = ((text, self.find(**{step: text})) for text in valid)
        sentences = (f"Near miss: {text} finds {sample(found)}" for text, found in results if found)
        return islice(sentences, MAX_SUGGESTIONS)


def valid_prefixes(source: str, separators: re.Pattern[str], problem: Validator) -> Iterator[str]:
    """The selector up to each separator, the longest first."""
    prefixes = [source[: match.start()] for match in separators.finditer(source) if match[1]]
    return (text for text in reversed(prefixes) if text.strip(" .(") and not problem(text))


def sample(found: list[Any]) -> str:
    """How many there are, and the first that has text."""
    text = next(filter(None, (shorten(as_string(item), 60) for item in found[:20])), "")
    if not text:
        return f"{len(found):,}, without text"
    return f'"{text}"' if len(found) == 1 else f'{len(found):,}, such as "{text}"'
