"""Proposals for plain text and PDFs: lines of one shape, or values that follow labels."""

import re
from collections.abc import Iterator, Sequence

from collector.infer.examples import Example
from collector.infer.fields.cleaning import cleaning_steps
from collector.infer.proposal import Proposal, Steps
from collector.infer.source_page import SourcePage

TOKEN = re.compile(r"\s+|\d+(?:[.,]\d+)*|[^\W\d]+|.")
NUMBER = r"\d+(?:[.,]\d+)*"
LABEL_WORDS = 4

Spans = dict[Example, tuple[int, int]]


class TextPage:
    def __init__(self, page: SourcePage) -> None:
        self.page = page
        records = page.records(Proposal(page.format, None, {"text": [{"regex": r"(?s)\A.*"}]}))
        self.text: str = (records[0]["text"] or "") if records else ""
        self.lines = self.text.splitlines()

    def proposals(self, examples: Sequence[Example]) -> Iterator[Proposal]:
        for line in self.lines:
            if spans := _spans_in(line, examples):
                yield from self._like_lines(line, spans)
                break
        is_whole_line = len(examples) == 1 and any(examples[0].is_met_by(line, "") for line in self.lines)
        if is_whole_line and self.page.format == "text" and not re.search(r":\s*$", self.text, re.MULTILINE):
            yield Proposal("text", {"regex": r"^.*\S"}, {examples[0].name: [{"regex": ".+"}]})
        yield from self._labelled(examples)

    def main_proposals(self) -> Iterator[Proposal]:
        if self.text.strip():
            each = {"split": "\f"} if "\f" in self.text else None
            yield Proposal(self.page.format, each, {"text": [{"regex": r"(?s)\A.*"}]})

    def texts(self) -> Iterator[str]:
        return iter(self.lines)

    def has(self, example: Example) -> bool:
        return any(map(example.span, self.lines))

    def _like_lines(self, line: str, spans: Spans) -> Iterator[Proposal]:
        """The words around the values are kept, unless no other line has them."""
        for keeps_words in (True, False):
            parts = _line_parts(line, spans, keeps_words)
            shape = _regex(parts, None)
            has_structure = keeps_words or any(NUMBER in pattern for _, pattern in parts)
            is_bare = len(spans) == len(parts) and NUMBER not in shape
            if has_structure and not is_bare and len(re.findall(shape, self.text, re.MULTILINE)) > 1:
                fields = {
                    one.name: [{"regex": _regex(parts, one), **_typing(one, line[slice(*span)])}]
                    for one, span in spans.items()
                }
                yield Proposal(self.page.format, {"regex": shape}, fields)

    def _labelled(self, examples: Sequence[Example]) -> Iterator[Proposal]:
        """Each value by the words before it. Where the first label comes again, so does a record."""
        fields: dict[str, list[Steps]] = {}
        labels = {}
        for example in examples:
            number = next((n for n, line in enumerate(self.lines) if example.span(line)), None)
            if number is None:
                return
            line = self.lines[number]
            start, end = example.span(line) or (0, 0)
            labels[number, start] = label = self._label(number, start)
            after = TOKEN.findall(line[end:].rstrip())[:2]
            is_figure = example.numbers or example.is_date
            ending = "" if is_figure else _pattern(after) or " *$"
            regex = f"{label}({_value_pattern(example, line[start:end])}){ending}"
            fields[example.name] = [{"regex": regex, **_typing(example, line[start:end])}]
        first = labels[min(labels)]
        if all(len(re.findall(label, self.text, re.MULTILINE)) > 1 for label in labels.values()):
            yield Proposal(self.page.format, {"regex": rf"(?s){first}.*?(?={first}|\Z)"}, fields)
        yield Proposal(self.page.format, None, fields)

    def _label(self, number: int, start: int) -> str:
        before = self.lines[number][:start]
        if before.strip():
            words = list(re.finditer(r"\S+", before))[-LABEL_WORDS:]
            return _pattern(TOKEN.findall(before[words[0].start() :]))
        above = next((line.strip() for line in reversed(self.lines[:number]) if line.strip()), None)
        return rf"{_pattern(TOKEN.findall(above))} *\n\s*" if above else r"\A\s*"


def _spans_in(line: str, examples: Sequence[Example]) -> Spans | None:
    """Where each value is, if the line has them all. Longer ones go first, since they may hold the others."""
    spans = {}
    for example in sorted(examples, key=lambda one: -len(one.value)):
        if (span := example.span(line)) is None:
            return None
        spans[example] = span
        line = line[: span[0]] + "\0" * (span[1] - span[0]) + line[span[1] :]
    return {example: spans[example] for example in examples}


def _line_parts(line: str, spans: Spans, keeps_words: bool) -> list[tuple[Example | None, str]]:
    parts: list[tuple[Example | None, str]] = []
    position = len(line) - len(line.lstrip())
    for example, (start, end) in sorted(spans.items(), key=lambda item: item[1]):
        parts.append((None, _pattern(TOKEN.findall(line[position:start]), keeps_words)))
        parts.append((example, _value_pattern(example, line[start:end])))
        position = end
    parts.append((None, _pattern(TOKEN.findall(line[position:].rstrip()), keeps_words)))
    return [part for part in parts if part[1]]


def _regex(parts: list[tuple[Example | None, str]], read: Example | None) -> str:
    return "^ *" + "".join(f"({one})" if read and owner is read else one for owner, one in parts) + " *$"


def _value_pattern(example: Example, shown: str) -> str:
    if example.numbers:
        return f"-?{NUMBER}"
    if example.is_date or re.fullmatch(r"[\W\d]+", shown):
        return re.sub(r"\.\+\?", r"\\w+", _pattern(TOKEN.findall(shown), keeps_words=False))
    return r"\S.*?"


def _pattern(tokens: Sequence[str], keeps_words: bool = True) -> str:
    """Any number matches a number, and any run of spaces a space."""

    def general(token: str) -> str:
        if token.isspace():
            return r"[ \t]+" if len(token) == 1 else r"[ \t]{2,}"
        if token[0].isdigit():
            return NUMBER
        return re.escape(token) if keeps_words or not token[0].isalpha() else ".+?"

    return re.sub(r"\.\+\?(?:(?:\[ \\t\]\+)?\.\+\?)+", ".+?", "".join(map(general, tokens)))


def _typing(example: Example, shown: str) -> Steps:
    steps = cleaning_steps(example, shown, [shown]) or {}
    return {key: value for key, value in steps.items() if key != "regex"}
