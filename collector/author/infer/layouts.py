"""Which element is the example's row. Each candidate is a layout, and the best explains the page."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from turbohtml import Document, Element

from collector.author.infer.classes import names_of, traits_of
from collector.author.infer.examples import Example
from collector.author.infer.kin import Kin, are_columns, cells_of, header_of
from collector.author.infer.labels import label_of
from collector.author.infer.names import resembles
from collector.author.infer.runs import HEADINGS, Run, run_from, text_after
from collector.author.infer.scene import Scene
from collector.author.infer.sightings import Sighting, Sightings
from collector.extract.trees import elements

MOST_HEADS = 24
MOST_PAIRS = 25  # more labelled values than this are a list, such as a glossary
ROW_TAGS = ("li", "tr", "article", "dt")


@dataclass
class Layout:
    head: Element  # the example's row, or the first of the siblings that make it up
    inside: dict[Example, Sighting]
    beside: dict[Example, Sighting]  # in the siblings that follow
    above: dict[Example, Sighting]  # in a heading before the row
    run: Run | None = None
    trailing: tuple[Example, ...] = ()  # in the bare text after the head
    rows: list[Element] = field(default_factory=list)
    probes: list[str] = field(default_factory=list)

    @property
    def doubt(self) -> float:
        return sum(sighting.doubt for sighting in (self.inside | self.beside | self.above).values())


def list_layouts(scene: Scene, seen: Sequence[Sightings]) -> list[Layout]:
    """The layouts in which the examples are one row of several, the best first."""
    document, regions = scene.document, scene.regions
    layouts = []
    for layout in _candidates(scene, seen):
        kin = Kin(layout.head, [sighting.element for sighting in layout.inside.values()], regions)
        layout.rows = [row for row in kin.find(document) if not layout.run or layout.run.starts_at(row)]
        layout.probes = kin.probes
        if _is_list(layout, document):
            layouts.append(layout)

    def rank(layout: Layout) -> tuple[bool, float, int, bool, bool, int]:
        head = layout.head
        usual = head.tag in ROW_TAGS or bool(names_of(head))
        aside = bool(regions.around(head))
        return (
            aside,
            layout.doubt,
            -len(layout.rows),
            bool(layout.above),
            not usual,
            len(list(head.ancestors)),
        )

    return sorted(layouts, key=rank)


def _candidates(scene: Scene, seen: Sequence[Sightings]) -> list[Layout]:
    """Layouts that account for every example: the surest one for each place in the page."""
    best: dict[tuple[object, ...], tuple[tuple[bool, float, int], Layout]] = {}
    for head in _heads(seen):
        if layout := _layout_at(scene, head, seen):
            place = (
                bool(layout.above),
                *((step.tag, traits_of(step)) for step in elements([head, *head.ancestors])),
            )
            rank = (bool(scene.regions.around(head)), layout.doubt, layout.run.reach if layout.run else 0)
            if place not in best or rank < best[place][0]:
                best[place] = rank, layout
    return [layout for _, layout in sorted(best.values(), key=lambda pair: pair[0])[:MOST_HEADS]]


def _heads(seen: Sequence[Sightings]) -> Iterator[Element]:
    """What holds the rarest example, and the siblings before that which hold another."""
    rarest = min(seen, key=lambda one: len(one.all))
    tried: set[Element] = set()
    sightings = [*rarest.all[:2000], *(sighting for other in seen for sighting in other.all[:20])]
    for sighting in sightings:
        for holder in elements([sighting.element, *sighting.element.ancestors]):
            if holder in tried or holder.tag in ("body", "head", "html"):
                break
            tried.add(holder)
            yield holder
            if not all(other.inside(holder) for other in seen):
                earlier = islice(elements(holder.previous_siblings), 4)
                yield from (head for head in earlier if any(other.inside(head) for other in seen))


def _layout_at(scene: Scene, head: Element, seen: Sequence[Sightings]) -> Layout | None:
    inside = {one.example: sighting for one in seen if (sighting := one.inside(head))}
    rest = [one for one in seen if one.example not in inside]
    if head.tag in ("td", "th") and (rest or not head.select_one("* > * + *")):
        return None
    run, beside = run_from(head, rest)
    trailing = tuple(one.example for one in rest if inside and one.example.fit(text_after(head)) is not None)
    above = {}
    for one in rest:
        if one.example not in beside and one.example not in trailing:
            if not (sighting := _heading_before(scene, head, one)):
                return None
            above[one.example] = sighting
    return Layout(head, inside, beside, above, run, trailing) if inside else None


def _heading_before(scene: Scene, head: Element, one: Sightings) -> Sighting | None:
    for sighting in one.all[:5]:
        title = sighting.element.closest(f"{', '.join(HEADINGS)}, caption, legend, [colspan], [class*=title]")
        if title and title not in head.ancestors and sighting.attribute is None:
            section = (title.closest("tr, table, header") or title).parent
            if section in head.ancestors and scene.precedes(title, head):
                return sighting
    return None


def _is_list(layout: Layout, document: Document) -> bool:
    own = layout.inside | layout.beside
    if len(layout.rows) < 2 or (len(own) == 1 and are_columns(layout.rows)):
        return False
    if layout.above and not _is_under_headings(layout):
        return False
    if any(sighting.element.closest("h1") for sighting in own.values()) and len(document.select("h1")) == 1:
        return False
    return len(own) > 1 or not _is_labelled_value(layout, *next(iter(own.items())))


def _is_under_headings(layout: Layout) -> bool:
    """Whether the rows are most of what their sections hold, and not a few details of a card."""
    head = layout.head
    if head.tag not in ROW_TAGS and not (names_of(head) and head.select_one("*")):
        return False
    if len(layout.inside | layout.beside) > 1:
        return True
    title = next(iter(layout.above.values())).element
    section = next(ancestor for ancestor in head.ancestors if ancestor in title.ancestors)
    sizes = Counter(section in row.ancestors for row in layout.rows for _ in range(min(len(row.text), 200)))
    return not title.closest("h1") and sizes[True] > 0.6 * len(" ".join(section.text.split()))


def _is_labelled_value(layout: Layout, example: Example, sighting: Sighting) -> bool:
    """Whether the one value is a detail of the page, and the supposed rows are its other details."""
    label = label_of(sighting.element, example)
    head = layout.head
    if label is None or not (label.holder == head or head in label.holder.ancestors or head.tag == "dd"):
        return False
    table = head.closest("table") if head.tag == "tr" else None
    if table and (header_of(table) or len(cells_of(head)) > 2):
        return False
    repeated = sum(label.text in row.text for row in layout.rows[:20]) > 1
    return not repeated and (
        resembles(example.name, label.text) or (label.sure and len(layout.rows) <= MOST_PAIRS)
    )
