"""Whether a row has a part like one in the example's row. Looser and quicker than a field's selector."""

from turbohtml import Element

from collector.infer.class_names import name_classes
from collector.infer.examples import fold
from collector.infer.simple_selectors import identifier

ANY_HEADING = "h1, h2, h3, h4, h5, h6"
PERMALINK_SIGNS = "¶#§🔗"


def same_text(one: Element, other: Element) -> bool:
    return fold(one.text).rstrip(PERMALINK_SIGNS) == fold(other.text).rstrip(PERMALINK_SIGNS)


def probe_for(row: Element, part: Element) -> str:
    if part == row:
        return ""
    chain = [part]
    while isinstance(parent := chain[0].parent, Element) and parent != row:
        chain.insert(0, parent)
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
