"""Fuzzy matching of names, and selectors with their misspelled names corrected."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice, product
from typing import NamedTuple

from collector.text import shorten

MIN_SIMILARITY = 0.66
MAX_SUGGESTIONS = 3
MAX_TRIES = 60
MAX_LISTED = 12
PUNCTUATION = re.compile(r"[\W_]+")


class Word(NamedTuple):
    """A name in a selector, and the names of its kind that the page has."""

    start: int
    end: int
    text: str
    known: Collection[str]


def similar(name: str, known: Iterable[str]) -> list[str]:
    """The most similar names first, ignoring letter case and punctuation. A substring is similar."""
    wanted = _folded(name)
    matcher = SequenceMatcher(b=wanted, autojunk=False)

    def similarity(other: str) -> float:
        folded = _folded(other)
        matcher.set_seq1(folded)
        is_part = min(len(wanted), len(folded)) > 2 and (wanted in folded or folded in wanted)
        if is_part or (wanted[:1] == folded[:1] == "h" and wanted[1:].isdigit() and folded[1:].isdigit()):
            return max(MIN_SIMILARITY, matcher.ratio())
        return matcher.ratio() if matcher.quick_ratio() >= MIN_SIMILARITY else 0

    scores = {other: similarity(other) for other in known if other != name and _folded(other)}
    alike = (other for other, score in scores.items() if score >= MIN_SIMILARITY)
    return sorted(alike, key=lambda other: -scores[other])[:MAX_SUGGESTIONS]


def respellings(source: str, words: Sequence[Word]) -> Iterator[str]:
    """The selector with all its unknown names replaced by similar ones, or else with any one replaced."""
    unknown = [word for word in words if word.text not in word.known]
    for group in [unknown] if unknown else [[word] for word in words]:
        for choice in islice(product(*(similar(word.text, word.known) for word in group)), MAX_TRIES):
            text = source
            for word, name in reversed(list(zip(group, choice, strict=True))):
                text = text[: word.start] + name + text[word.end :]
            yield text


def listing(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    rest = f" and {len(distinct) - MAX_LISTED:,} more" if len(distinct) > MAX_LISTED else ""
    return ", ".join(shorten(name, 40) for name in distinct[:MAX_LISTED]) + rest


def named_hints(name: str, known: Sequence[str], noun: str) -> Iterator[str]:
    """For a step that takes one name, such as a label or a column."""
    yield from (f"Near miss: the {noun} {shorten(other)}" for other in similar(name, known))
    yield f"The {noun}s here: {listing(known)}" if known else f"There are no {noun}s here."


def _folded(name: str) -> str:
    return PUNCTUATION.sub("", name[:100]).casefold()
