"""The built-in `spellchecker`: the misspelled words of a page's title, headings and paragraphs."""

import re
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from turbohtml import Element, Node, Text

from collector.extract.formats.html import NON_TEXT_TAGS, normalize_space
from collector.processors.builtins.dictionaries import find_dictionaries
from collector.processors.builtins.hunspell import Hunspell, Misspelling
from collector.processors.builtins.requests import Request, html_document

PROSE = frozenset({"title", "h1", "h2", "h3", "h4", "h5", "h6", "p"})
RUN_OF_TEXT = re.compile(r"[^\s\x00-\x1f\x7f-\x9f\ud800-\udfff]{1,1000}")  # hunspell's lines end at 8 KB

get_hunspell = cache(Hunspell)


def process(request: Request) -> dict[str, Any]:
    document = html_document(request)
    if document is None:
        return {"data": [], "urls": []}
    config = request["meta"].get("config") or {}
    checkers = [get_hunspell(path) for path in find_dictionaries(config, Path.cwd())]
    checked = ((paragraph, list(_results(paragraph, checkers))) for paragraph in _paragraphs(document))
    data = [{"paragraph": text, "results": results} for text, results in checked if results]
    return {"data": data, "urls": []}


def _paragraphs(document: Node) -> Iterator[str]:
    stack = [(document, False)]
    while stack:
        node, in_prose = stack.pop()
        tag = node.tag if isinstance(node, Element) else None
        if isinstance(node, Text):
            if in_prose:
                yield normalize_space(node.data)
        elif tag not in NON_TEXT_TAGS:
            stack.extend((child, in_prose or tag in PROSE) for child in reversed(list(node)))


def _results(paragraph: str, checkers: Sequence[Hunspell]) -> Iterator[dict[str, Any]]:
    first, *others = checkers  # the first decides where words begin and end, as in `hunspell -d first,others`
    for run in RUN_OF_TEXT.finditer(paragraph):
        for mistake in first.check(run[0]).mistakes:
            # Suggestions for a long page can take minutes. This heartbeat restarts the timeout.
            print(end=" ", file=sys.stderr, flush=True)
            if not any(other.check(mistake.word).known for other in others):
                yield _result(mistake, run.start(), others)


def _result(mistake: Misspelling, start: int, others: Sequence[Hunspell]) -> dict[str, Any]:
    misspellings = [mistake, *(each for other in others for each in other.check(mistake.word).mistakes)]
    suggestions = [word for each in misspellings if each.word == mistake.word for word in each.suggestions]
    return {
        "correct": False,
        "offset": start + mistake.index + 1,
        "status": "miss" if suggestions else "none",
        **({"suggestions": list(dict.fromkeys(suggestions))} if suggestions else {}),
        "word": mistake.word,
    }
