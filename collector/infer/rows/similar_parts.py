"""Probes: loose, quick selectors that test whether a row has a part like one in the example's row."""

from itertools import takewhile

from turbohtml import Element

from collector.extract.formats.trees import elements
from collector.infer.class_names import name_classes
from collector.infer.examples import fold
from collector.infer.simple_selectors import identifier

ANY_HEADING = "h1, h2, h3, h4, h5, h6"
PERMALINK_SIGNS = "¶#§🔗"


def same_text(one: Element, other: Element) -> bool:
    return fold(one.text).rstrip(PERMALINK_SIGNS) == fold(other.text).rstrip(PERMALINK_SIGNS)


def chain_to(row: Element, element: Element) -> list[Element]:
    """The path down to an element from the row's child, or from the row's sibling."""
    upwards = elements([element, *element.ancestors])
    return list(takewhile(lambda step: step not in (row, row.parent), upwards))[::-1]


def probe_for(row: Element, part: Element) -> str:
    if part == row:
        return ""
    chain = chain_to(row, part)
    same = [step for step in chain if same_text(step, part)]
    names = [[f".{identifier(name)}" for name in sorted(name_classes(step))] for step in reversed(same)]
    own = [[css for css in some if len(row.select(css)) == 1] for some in names]
    headings = [ANY_HEADING] if any(step.matches(ANY_HEADING) for step in same) else []
    if probes := next(filter(None, [*own, *names]), []) + headings:
        return ", ".join(probes)
    blocks = [step for step in chain if step.tag not in ("a", "b", "strong", "span", "em")]
    return identifier((chain if row.tag == "tr" else blocks or chain)[-1].tag)


def has_part(row: Element, probe: str) -> bool:
    return bool(row.select_one(probe) if probe else row.text.strip() or row.attrs)
