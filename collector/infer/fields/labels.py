"""The label that stands before a value."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from turbohtml import Element, Node, Text

from collector.extract.formats.html import normalize_space, text_of
from collector.infer.class_names import hint_words
from collector.infer.examples import Example, fold

LABEL_TAGS = ("th", "dt", "label")
MAX_LABEL = 40


@dataclass(frozen=True)
class Label:
    text: str
    holder: Element  # what holds both the label and the value
    sure: bool  # it is marked up as a label, or ends in a colon


def label_of(element: Element, example: Example | None = None) -> Label | None:
    """The label of an element's text, or of the example where that is a part of the text."""
    text = text_of(element)
    span = example.span(text) if example else None
    inline = re.search(r"([^\W\d][^:|·•,;\d]*):\D{0,4}$", text[: span[0]]) if span else None
    if inline and len(inline[1]) <= MAX_LABEL:
        return Label(inline[1].strip(), element, sure=True)
    while (before := _before(element)) is None:
        if not isinstance(element.parent, Element) or text_of(element.parent) != text:
            return None
        element = element.parent
    label = text_of(before) if isinstance(before, Element) else normalize_space(before.text)
    if len(label) > MAX_LABEL or not re.search(r"[^\W\d]", label) or not isinstance(element.parent, Element):
        return None
    sure = label.endswith(":") or (isinstance(before, Element) and _is_marked(before))
    return Label(label.rstrip(": "), element.parent, sure)


def is_shared(label: Label, row: Element, rows: Sequence[Element]) -> bool:
    """Whether other rows have the label too. A row's first text counts only if most rows share it."""
    text = fold(label.text)
    opening = fold(row.text)
    if opening.startswith(text) and (row.tag == "tr" or not opening.startswith(f"{text}:")):
        starts = (fold(next(other.stripped_strings, "")).rstrip(":") for other in rows)
        return sum(start == text for start in starts) > max(1, len(rows) / 2)
    return sum(text in fold(other.text) for other in rows) > 1


def _is_marked(label: Element) -> bool:
    return label.tag in LABEL_TAGS or bool(hint_words(label) & {"label", "key"})


def _before(element: Element) -> Node | None:
    siblings = (node for node in element.previous_siblings if isinstance(node, Element | Text))
    return next((node for node in siblings if node.text.strip(" \t\r\n\xa0:")), None)
