"""Whether a row has a part like one in the example's row. Looser and quicker than a field's selector."""

from turbohtml import Element

from collector.author.infer.classes import names_of
from collector.author.infer.examples import fold
from collector.author.infer.hooks import identifier

PERMALINK_SIGNS = "¶#§🔗"


def same_text(one: Element, other: Element) -> bool:
    return fold(one.text).rstrip(PERMALINK_SIGNS) == fold(other.text).rstrip(PERMALINK_SIGNS)


def probe_for(row: Element, part: Element) -> str:
    if part == row:
        return ""
    chain = [part]
    while isinstance(parent := chain[0].parent, Element) and parent != row:
        chain.insert(0, parent)
    named = [step for step in chain if names_of(step) and same_text(step, part)]
    if named:
        return ", ".join(f".{identifier(name)}" for name in sorted(names_of(named[-1])))
    blocks = [step for step in chain if step.tag not in ("a", "b", "strong", "span", "em")]
    return identifier((chain if row.tag == "tr" else blocks or chain)[-1].tag)


def has_part(row: Element, probe: str) -> bool:
    return bool(row.select_one(probe) if probe else row.text.strip() or row.attrs)
