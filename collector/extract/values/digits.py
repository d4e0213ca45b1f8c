"""An element's text for reading a number, in which the digits of separate elements are kept apart.

`$19<sup>99</sup>` and `<del>30</del><ins>25</ins>` have the texts $1999 and 3025, which the page never shows.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from turbohtml import CData, Element, Node, Text

from collector.extract.formats.html import BLOCKS, INVISIBLE, NON_TEXT_TAGS, normalize_space, text_of
from collector.extract.values.numbers import APART
from collector.extract.values.scales import CURRENCY

HIDDEN = (
    '[hidden], [style*="display:none" i], [style*="display: none" i], [style*="visibility:hidden" i], '
    '[style*="visibility: hidden" i], .sortkey, .sort-key'
)
NOTE = "a, .reference, [class*=note i]"  # in or round a <sup>
CENTS = "sup, [class*=cents i], [class*=fraction i], [class*=decimal i]"
SET_APART = "sup, sub, del, s, strike, ins"
DIGITS_THAT_JOIN = re.compile(r"\d[\s.,'’]?\d")
GROUPING_SPACES = ("\xa0", "\u202f", "\u2009")
WHOLE_AMOUNT = re.compile(r"\D*\d+(?:[\s.,'’]\d{3})*")


class TextRun(NamedTuple):
    text: str
    parent: Element | None  # None: the edge of a block


def number_text(node: Node, *, cents: bool = True) -> str:
    """With `cents`, two raised digits after an amount of money become its decimals."""
    text = text_of(node)
    if not isinstance(node, Element) or not any(node.iter_elements()) or not DIGITS_THAT_JOIN.search(text):
        return text
    cents = cents and bool(re.search(CURRENCY, text))
    kept: list[TextRun] = []
    gap: list[TextRun] = []
    for run in _runs(node):
        if not run.text.strip():
            gap.append(run)
        elif kept:
            _append(kept, gap, run, cents)
            gap = []
        else:
            kept, gap = [run], []
    return normalize_space("".join(run.text for run in kept))


def _append(kept: list[TextRun], gap: list[TextRun], run: TextRun, cents: bool) -> None:
    last = kept[-1]
    left, right = last.text.rstrip(), run.text.lstrip()
    space = last.text[len(left) :] + "".join(blank.text for blank in gap) + run.text[: -len(right)]
    meets = left[-1].isdecimal() and bool(re.match(r"\d{3}(?!\d)" if space else r"\d", right))
    ends_sentence = not space and right[0].isdecimal() and left[-1] in ".,"
    if (meets or ends_sentence) and _is_aside(run, last):
        return
    if meets and _is_aside(last, run):
        kept[-1] = run
        return
    if meets and not _is_one_number(last, gap, run, space):
        amount = "".join(earlier.text for earlier in kept[-8:])
        is_raised = _is_within(run, CENTS, last) and not space and re.fullmatch(r"\d\d\D*", right)
        if cents and is_raised and WHOLE_AMOUNT.fullmatch(amount):
            gap = [TextRun("," if re.search(r"\d\.\d", amount) else ".", None)]
        else:
            gap = [*gap, TextRun(APART, None)]
    kept += [*gap, run]


def _is_one_number(last: TextRun, gap: list[TextRun], run: TextRun, space: str) -> bool:
    """Whether nothing but a comment, or a space that groups thousands, stands between two runs."""
    if any(blank.parent is None for blank in gap):
        return False
    if last.parent == run.parent and (not gap or (len(gap) == 1 and gap[0].text == space != "")):
        return True
    is_set_apart = _is_within(last, SET_APART, run) or _is_within(run, SET_APART, last)
    return space in GROUPING_SPACES and not is_set_apart


def _is_aside(run: TextRun, other: TextRun) -> bool:
    """Whether it is hidden, or is the mark of a note."""
    return _is_within(run, HIDDEN, other) or (_is_within(run, "sup", other) and _is_within(run, NOTE, other))


def _is_within(run: TextRun, css: str, other: TextRun) -> bool:
    """Whether it stands in a matching element that the other run is outside of."""
    if run.parent is None or other.parent is None:
        return False
    found = run.parent.closest(css)
    return found is not None and found != other.parent and found not in other.parent.ancestors


def _runs(top: Element) -> Iterator[TextRun]:
    """The text nodes in order. An element without any, such as an icon, is an empty run."""
    stack = [(top, iter(top))]
    while stack:
        parent, children = stack[-1]
        for child in children:
            if isinstance(child, Text | CData):
                yield TextRun(INVISIBLE.sub("", child.data), parent)
            elif isinstance(child, Element) and child.tag not in NON_TEXT_TAGS and child.tag != "wbr":
                if child.tag in BLOCKS:
                    yield TextRun(" ", None)
                elif not child.text:
                    yield TextRun("", child)
                stack.append((child, iter(child)))
                break
        else:
            if stack.pop()[0].tag in BLOCKS:
                yield TextRun(" ", None)
