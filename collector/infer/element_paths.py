"""Names an element by its place in the page, for a caller that points at values instead of typing them.

A path counts siblings by tag, so it also holds in a copy of the page without its scripts and styles.
"""

from dataclasses import dataclass

from turbohtml import Element

from collector.extract.formats.trees import elements
from collector.infer.simple_selectors import nth_selector


@dataclass(frozen=True)
class ElementPath:
    css: str  # any selector: its first match is meant
    attribute: str | None = None  # the value is in this attribute, and not in the text


def path_of(element: Element) -> ElementPath:
    steps = [nth_selector(step).css for step in elements([element, *element.ancestors])]
    return ElementPath(" > ".join(reversed(steps)))
