"""Which element is the example's row. Each candidate is a layout, and the best explains the page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile
from math import log2

from turbohtml import Document, Element, Text

from collector.author.infer.cells import are_cards, cells_of, header_of
from collector.author.infer.classes import names_of, traits_of
from collector.author.infer.examples import Example, Fit, fold
from collector.author.infer.hooks import identifier
from collector.author.infer.kin import Kin, are_columns
from collector.author.infer.labels import label_of
from collector.author.infer.names import resembles
from collector.author.infer.parts import has_part, probe_for
from collector.author.infer.runs import HEADINGS, Run, run_from, text_after
from collector.author.infer.scene import Scene
from collector.author.infer.sightings import Sighting, Sightings
from collector.extract.html import BLOCKS
from collector.extract.trees import elements

MOST_HEADS = 24
DOUBT_WEIGHT = 4  # a value that is only a part of a text needs a list 2**4 times as long to win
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
    ranked = []
    for layout in _candidates(scene, seen):
        head = layout.head
        kin = Kin(head, [sighting.element for sighting in layout.inside.values()], scene.regions)
        layout.rows = [row for row in kin.find(scene.document) if not layout.run or layout.run.starts_at(row)]
        layout.probes = kin.probes
        if _is_list(layout, scene.document):
            rank = (
                bool(scene.regions.around(head)),
                -_merit(layout),
                bool(layout.above),
                len(list(head.ancestors)),
            )
            ranked.append((rank, layout))
    layouts = [layout for _, layout in sorted(ranked, key=lambda pair: pair[0])]
    return [layout for layout in layouts if not any(_is_section_of(layout, inner) for inner in layouts)]


def _is_section_of(outer: Layout, inner: Layout) -> bool:
    """Whether the supposed row holds a list whose one item has all the examples."""
    if (
        inner.head.tag not in ROW_TAGS
        or inner.above
        or inner.doubt > outer.doubt
        or outer.head.tag in ROW_TAGS
    ):
        return False
    return outer.head in inner.head.ancestors and sum(outer.head in row.ancestors for row in inner.rows) > 1


def _merit(layout: Layout) -> float:
    """Each point is worth twice as many rows."""
    head = layout.head
    size = len(layout.rows) * (1 + 3 * _completeness(layout)) / 4
    doubt = layout.doubt + _is_prose(head) + _overlap(layout)
    return log2(size) + _fitness(head) - 0.2 * bool(layout.run or layout.above) - DOUBT_WEIGHT * doubt


def _fitness(head: Element) -> float:
    """Among nested elements that repeat together, the row is the one that looks most like one."""
    if head.tag in ("tr", "dt"):
        return 0.7
    if names_of(head) and head.select_one(":scope * + *, :scope > * + *"):
        return 0.6
    return 0.5 if head.tag in ROW_TAGS else 0.3 if names_of(head) and head.tag in BLOCKS else 0


def _completeness(layout: Layout) -> float:
    """The share of rows that have every part."""
    heads, run = set(layout.rows), layout.run
    beside = [
        probe_for(follower, one.element) or identifier(follower.tag)
        for one in layout.beside.values()
        for follower in (run.followers if run else ())
        if follower == one.element or follower in one.element.ancestors
    ]

    def is_complete(row: Element) -> bool:
        followers = list(run.members(row, heads))[1:] if run else []
        return all(has_part(row, probe) for probe in layout.probes) and all(
            any(other.matches(probe) or other.select_one(probe) for other in followers) for probe in beside
        )

    sample = layout.rows[:: len(layout.rows) // 100 + 1]
    return sum(map(is_complete, sample)) / len(sample)


def _is_prose(head: Element) -> bool:
    """Whether the supposed row is a few words of a sentence."""
    words = (node.data.split() for node in islice(head.parent or (), 20) if isinstance(node, Text))
    return head.tag not in BLOCKS and any(sum(map(str.isalpha, some)) > 3 for some in words)


def _overlap(layout: Layout) -> bool:
    """Whether one example was found inside the text of another."""
    texts = [one for one in layout.inside.values() if one.attribute is None]
    return any(
        one.fit is Fit.WHOLE and one.element in other.element.ancestors for one in texts for other in texts
    )


def _candidates(scene: Scene, seen: Sequence[Sightings]) -> list[Layout]:
    """Layouts that account for every example: the surest one for each place in the page."""
    best: dict[tuple[object, ...], tuple[tuple[bool, float, int, bool], Layout]] = {}
    for head in _heads(seen):
        if layout := _layout_at(scene, head, seen):
            place = (
                bool(layout.above),
                *((step.tag, traits_of(step)) for step in elements([head, *head.ancestors])),
            )
            rank = (
                bool(scene.regions.around(head)),
                layout.doubt,
                layout.run.reach if layout.run else 0,
                not _leads(layout),
            )
            if place not in best or rank < best[place][0]:
                best[place] = rank, layout
    return [layout for _, layout in sorted(best.values(), key=lambda pair: pair[0])[:MOST_HEADS]]


def _leads(layout: Layout) -> bool:
    """Whether a row begins with an example, as with its own name and not a mention of another row."""
    start = fold(next(layout.head.stripped_strings, ""))
    return any(start == example.folded for example in layout.inside)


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
    inside: dict[Example, Sighting] = {}
    for one in sorted(seen, key=lambda one: bool(one.example.numbers)):
        if sighting := one.inside(head):
            texts = (
                other.element
                for other in inside.values()
                if other.fit is not Fit.PART and not other.attribute
            )
            taken = not sighting.attribute and sighting.element in texts
            inside[one.example] = one.another(head, sighting) if taken else sighting
    rest = [one for one in seen if one.example not in inside]
    if head.tag in ("td", "th") and (rest or not are_cards(list(elements(head.parent or ())))):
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
        title = sighting.element.closest(
            f"{', '.join(HEADINGS)}, caption, legend, [colspan], [rowspan], [class*=title]"
        )
        if title and title not in head.ancestors and sighting.attribute is None:
            section = (title.closest("tr, table, header") or title).parent
            if section and section in head.ancestors and scene.precedes(title, head):
                return sighting
    return None


def _is_list(layout: Layout, document: Document) -> bool:
    own = layout.inside | layout.beside
    headed = (
        layout.head.tag == "tr" and header_of(layout.head.closest("table") or layout.head) and not layout.run
    )
    if len(layout.rows) < (1 if headed and not layout.above else 2) or (
        len(own) == 1 and are_columns(layout.rows)
    ):
        return False
    if _is_in_inner_row(layout) or (layout.above and not _is_under_headings(layout)):
        return False
    if any(sighting.element.closest("h1") for sighting in own.values()) and len(document.select("h1")) == 1:
        return False
    return len(own) > 1 or not _is_labelled_value(layout, *next(iter(own.items())))


def _is_in_inner_row(layout: Layout) -> bool:
    """Where rows nest, as replies do, the example's row is the innermost."""
    rows = set(layout.rows)
    return any(
        not rows.isdisjoint(takewhile(lambda holder: holder != layout.head, sighting.element.ancestors))
        for sighting in layout.inside.values()
        if sighting.element != layout.head
    )


def _is_under_headings(layout: Layout) -> bool:
    """Whether the rows are most of what their sections hold, and not a few details of a card."""
    head = layout.head
    if head.tag not in ROW_TAGS and not layout.run and not (names_of(head) and head.select_one("*")):
        return False
    rows = set(layout.rows)
    before = [next(elements(row.previous_siblings), None) for row in layout.rows[:50]]
    if not layout.run and not any(other is None or other in rows for other in before):
        return False  # each has a heading of its own, which is then a part of the row
    if len(layout.inside | layout.beside) > 1:
        return True
    title = next(iter(layout.above.values())).element
    section = next(ancestor for ancestor in head.ancestors if ancestor in title.ancestors)
    size = sum(len(fold(row.text)) for row in layout.rows if section in row.ancestors)
    return not title.closest("h1") and (head.tag == "tr" or size > 0.6 * len(fold(section.text)))


def _is_labelled_value(layout: Layout, example: Example, sighting: Sighting) -> bool:
    """Whether the one value is a detail of the page, and the supposed rows are its other details."""
    label = label_of(sighting.element, example)
    head = layout.head
    if label is None or not (label.holder == head or head in label.holder.ancestors or head.tag == "dd"):
        return False
    table = head.closest("table") if head.tag == "tr" else None
    if table and (header_of(table) or len(cells_of(head)) > 2):
        return False
    pairs = sum(row.parent == head.parent for row in layout.rows)
    repeated = sum(label.text in row.text for row in layout.rows[:20]) > 0.6 * len(layout.rows[:20])
    return not repeated and (resembles(example.name, label.text) or (label.sure and pairs <= MOST_PAIRS))
