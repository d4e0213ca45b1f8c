"""With no example: the page's main list, or its details, and values from it that can serve as examples."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import islice

from turbohtml import Element, Text

from collector.author.infer.classes import Kind, class_kind, classes_of, module_stem, names_of
from collector.author.infer.examples import Example, Fit
from collector.author.infer.kin import Kin, are_columns, cells_of, header_of
from collector.author.infer.labels import label_of
from collector.author.infer.layouts import Layout
from collector.author.infer.names import field_name, words_of
from collector.author.infer.numbers import BARE, NUMBER, is_quantity
from collector.author.infer.runs import HEADINGS, Run
from collector.author.infer.scene import Scene
from collector.author.infer.sightings import Sighting
from collector.extract.html import UNSEEN, text_of
from collector.extract.trees import elements

ROW_WEIGHTS = {"tr": 1.2, "li": 1, "article": 1.5, "div": 1, "a": 0.7, "section": 0.5, "dt": 1, "figure": 1}
ROW_WEIGHTS |= {"h2": 0.8, "h3": 0.8, "h4": 0.8, "p": 0.3, "details": 1}
TAG_NAMES = dict.fromkeys(HEADINGS, "title") | {"time": "date", "dt": "term", "dd": "definition"}
USUAL_NAMES = "price title name author date rating location company summary description category salary"
PRICE = re.compile(r"[$€£¥₹]\s?[\d.,\s]+|[\d.,\s]+(?:[$€£¥₹]|kr|zł|EUR|USD|CHF)")
NO_VALUE = UNSEEN | {"button", "select", "svg", "noscript", "label"}
MOST_FIELDS = 12

Part = tuple[str, Sighting]  # a name for a field, and where it is


def main_layouts(scene: Scene, *, has_details: bool) -> Iterator[tuple[Layout, list[Example]]]:
    """`has_details`: the page reads as one record, so only a substantial list is taken for its subject."""
    found = []
    for group in nlargest(8, _groups(scene), key=lambda group: _weight(scene, group)):
        head = _fullest(group)
        run = _run(head)
        parts = list(islice(_parts(head, group), MOST_FIELDS))
        beside = [(_name(one), Sighting(one, Fit.WHOLE)) for one in run.followers] if run else []
        if not parts:
            continue
        kin = Kin(head, [sighting.element for _, sighting in parts], scene.regions)
        rows = kin.find(scene.document)
        if (
            len(rows) > 1
            and not are_columns(rows)
            and not (has_details and (len(rows) < 8 or _are_pairs(rows)))
        ):
            own = _as_examples([*parts, *beside])
            inside = dict(islice(own.items(), len(parts)))
            layout = Layout(
                head, inside, dict(islice(own.items(), len(parts), None)), {}, run, (), rows, kin.probes
            )
            found.append((_weight(scene, rows), layout, list(own)))
    yield from ((layout, examples) for _, layout, examples in sorted(found, key=lambda entry: -entry[0]))


def detail_examples(scene: Scene) -> list[Example]:
    """The page's heading and its labelled values."""
    values = [("title", text_of(heading)) for heading in scene.document.select("h1")[:1]]
    prices = (one for one in scene.document.select("[class*=price]") if PRICE.fullmatch(text_of(one)))
    values += [("price", text_of(one)) for one in islice(prices, 1) if values]
    for cell in scene.document.select("th + td:last-child:nth-child(2), dt + dd"):
        if (label := label_of(cell)) and not scene.regions.around(cell):
            values.append((label.text, text_of(cell)))
    if len(values) > MOST_FIELDS * 2 or len({name for name, _ in values}) < len(values) * 0.7:
        del values[1:]
    examples: dict[str, Example] = {}
    for hint, text in values:
        if text:
            example = _example(field_name(hint, examples), text)
            examples[example.name] = example
    return list(examples.values())


def _groups(scene: Scene) -> Iterator[list[Element]]:
    """Siblings with one tag. Those with the commonest class stand for them all."""
    siblings: dict[tuple[object, str], list[Element]] = defaultdict(list)
    for element in scene.document.select(f"body :is({', '.join(ROW_WEIGHTS)})"):
        siblings[element.parent, element.tag].append(element)
    for group in siblings.values():
        if len(group) > 1:
            name, count = (
                Counter(name for one in group for name in names_of(one)).most_common(1) or [("", 0)]
            )[0]
            yield [one for one in group if name in names_of(one)] if count * 2 > len(group) else group


def _weight(scene: Scene, rows: Sequence[Element]) -> float:
    """Many rows weigh more, and so do rows that say more and are built alike."""
    sample = rows[:: len(rows) // 8 + 1]
    outlines = [
        tuple(dict.fromkeys(part.tag for part in islice(row.iter_elements(), 12)))[:4] for row in sample
    ]
    regularity = Counter(outlines).most_common(1)[0][1] / len(sample)
    texts = [" ".join(row.text.split()) + " ".join(one.text for one in _followers(row)) for row in sample]
    said = sum(min(len(text), 120) ** 0.5 * (0.3 if len(text) > 2000 else 1) for text in texts) / len(sample)
    pieces = sum(
        min(len(list(islice(row.stripped_strings, 4))) + len(_followers(row)), 4) for row in sample
    ) / len(sample)
    aside = scene.regions.around(rows[0]) or rows[0].closest("pre, form:has(textarea)")
    return float(
        (len(rows) - 1) ** 0.8
        * said
        * pieces
        * regularity
        * ROW_WEIGHTS[rows[0].tag]
        * (0.02 if aside else 1)
    )


def _fullest(group: list[Element]) -> Element:
    """The row with the most kinds of parts, among those that are laid out like most."""
    rows = group[:30]
    if group[0].tag == "tr":
        body = [row for row in rows if row.select_one("td")] or rows
        width = Counter(len(cells_of(row)) for row in body).most_common(1)[0][0]
        rows = [row for row in body if len(cells_of(row)) == width]
        return max(rows, key=lambda row: sum(bool(cell.text.strip()) for cell in cells_of(row)))
    kinds = [{(part.tag, names_of(part)) for part in islice(row.iter_elements(), 60)} for row in rows]
    counts = Counter(kind for own in kinds for kind in own)
    scores = [sum(counts[kind] - len(rows) / 4 for kind in own) for own in kinds]
    return rows[scores.index(max(scores))]


def _followers(head: Element) -> list[Element]:
    if head.tag != "dt" and head.tag not in HEADINGS:
        return []
    following = islice(elements(head.next_siblings), 1)
    return [one for one in following if one.tag not in (*HEADINGS, "dt") and one.text.strip()]


def _run(head: Element) -> Run | None:
    return Run(head, tuple(followers)) if (followers := _followers(head)) else None


def _are_pairs(rows: Sequence[Element]) -> bool:
    return rows[0].tag == "dt" or [cell.tag for cell in cells_of(rows[0])] == ["th", "td"]


def _parts(head: Element, group: Sequence[Element]) -> Iterator[Part]:
    if head.tag == "tr":
        header = header_of(head.closest("table") or head)
        cells = cells_of(head)
        names = (
            header
            if len(header) == len(cells)
            else [_name(cell, f"column {n + 1}") for n, cell in enumerate(cells)]
        )
        holders = [(name, cell) for name, cell in zip(names, cells, strict=True) if text_of(cell)]
    else:
        others = [row.text for row in group[:12]]
        varying = (
            one
            for one in _text_holders(head)
            if len(others) < 3 or not all(one.text.strip() in text for text in others)
        )
        holders = [(_name(one), one) for one in _first_of_each_kind(varying)]
    yield from ((name, Sighting(holder, Fit.WHOLE)) for name, holder in holders)
    link = (
        head
        if head.matches("a[href]")
        else head.select_one(":is(h1, h2, h3, h4) a[href]") or head.select_one("a[href]:not([href^='#'])")
    )
    if link:
        yield "url", Sighting(link, Fit.WHOLE, "href", is_url=True)
    if image := head.select_one("img[src], img[data-src]"):
        yield (
            "image",
            Sighting(image, Fit.WHOLE, "data-src" if image.attr("data-src") else "src", is_url=True),
        )


def _text_holders(element: Element) -> Iterator[Element]:
    """The outermost elements that have text of their own."""
    if element.tag in NO_VALUE or element.tag == "dt" and element.parent and element.parent.tag != "dl":
        return
    own = any(isinstance(node, Text) and re.search(r"\w", node.data) for node in element)
    if own or (element.tag in HEADINGS and element.text.strip()):
        if not text_of(element).endswith(":"):
            yield element
        if not element.select_one("p, div, h1, h2, h3, h4, [class*=price]"):
            return
    for child in elements(element):
        yield from _text_holders(child)


def _first_of_each_kind(holders: Iterator[Element]) -> list[Element]:
    kept: dict[object, Element] = {}
    for holder in islice(holders, 60):
        repeated = holder.tag == "a" and holder.parent is not None
        kept.setdefault((holder.parent, names_of(holder)) if repeated else holder, holder)
    return list(kept.values())


def _name(element: Element, otherwise: str | None = None) -> str:
    text = text_of(element)
    if (label := label_of(element)) and label.sure and element.parent and element.tag != "dd":
        return label.text
    near = [element, *(one for one in islice(elements(element.ancestors), 1) if text_of(one) == text)]
    for one in near:
        if given := one.attr("itemprop") or TAG_NAMES.get(one.tag):
            return given
        for name in classes_of(one):
            if class_kind(name) in (Kind.NAME, Kind.MODULE) and (
                words := words_of(module_stem(name) or name)
            ):
                return next((word for word in reversed(words) if word in USUAL_NAMES.split()), words[-1])
    if PRICE.fullmatch(text):
        return "price"
    return otherwise or ("title" if element.tag == "a" else "description" if len(text) > 60 else "text")


def _as_examples(parts: Sequence[Part]) -> dict[Example, Sighting]:
    examples: dict[Example, Sighting] = {}
    for hint, sighting in parts:
        element = sighting.element
        text = element.attr(sighting.attribute) if sighting.attribute else text_of(element)
        examples[_example(field_name(hint, {one.name for one in examples}), text or "?")] = sighting
    return examples


def _example(name: str, text: str) -> Example:
    if (PRICE.fullmatch(text) or BARE.fullmatch(text)) and is_quantity(text):
        return Example(name, NUMBER.findall(text)[0])
    return Example(name, text, typed=False)
