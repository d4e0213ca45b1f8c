"""Searches for the simplest CSS selector that matches all the rows and nothing else."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from turbohtml import Document, Element

from collector.extract.formats.html import select_elements, text_of
from collector.extract.formats.trees import elements
from collector.infer.class_names import ClassKind, class_kind, classes_of, name_classes
from collector.infer.rows.cells import cells_of, header_of
from collector.infer.rows.regions import advert_badge
from collector.infer.rows.sibling_groups import HEADINGS
from collector.infer.simple_selectors import (
    SimpleSelector,
    class_css,
    id_selectors,
    nth_selector,
    quoted,
    selectors_of,
    tag_selector,
)

ROW_WORDS = "product item card post result entry job listing article story thread topic event row"
BARE_TAG_COST = 2.9  # on another page, a tag alone would match menus too
MAX_TRIES = 400
MAX_KINDS = 3


def row_selector(
    document: Document,
    model: Element,
    rows: Sequence[Element],
    probes: Sequence[str] = (),
    unwanted: Sequence[str] = (),
) -> str:
    """`model` is one of the rows, `probes` find what rows have in them, and no row has an `unwanted` text."""
    search = _Search(document, set(rows), probes, unwanted, set(rows))
    whole = _covering(search, model, rows)
    kinds: dict[frozenset[str], list[Element]] = defaultdict(list)
    for row in rows:
        kinds[name_classes(row)].append(row)
    if not 1 < len(kinds) <= MAX_KINDS:
        return whole
    # Rows of a few kinds are plainer to name kind by kind than by one selector with conditions.
    parts = [
        _Search(document, set(some), probes, unwanted, set(rows)).best(some[0])[0] for some in kinds.values()
    ]
    by_kind = ", ".join(dict.fromkeys(parts))

    def rank(css: str) -> tuple[int, int]:
        return len(set(select_elements(document, css)) ^ set(rows)), len(re.findall(r"[:>]", css))

    return min(whole, by_kind, key=rank)


def _covering(search: "_Search", model: Element, rows: Sequence[Element]) -> str:
    """The best selector for the model, and further ones for the rows that it misses."""
    css, matched = search.best(model)
    for _ in range(3):
        missed = [row for row in rows if row not in matched]
        if not missed:
            break
        search.wanted = set(missed)
        more, also = search.best(missed[0])
        if not also <= search.allowed or also <= matched:
            break
        css, matched = f"{css}, {more}", matched | also
    return css


class _Search:
    def __init__(
        self,
        document: Document,
        rows: set[Element],
        probes: Sequence[str],
        unwanted: Sequence[str],
        allowed: set[Element],
    ) -> None:
        self.document = document
        self.wanted, self.allowed = rows, allowed
        self.probes, self.unwanted = probes, unwanted

    def best(self, model: Element) -> tuple[str, set[Element]]:
        tried: dict[frozenset[Element], SimpleSelector] = {}
        for selector in sorted(set(_candidates(model)))[:MAX_TRIES]:
            matched = frozenset(select_elements(self.document, selector.css))
            if model in matched:
                tried.setdefault(matched, selector)
                if not self._errors(matched):
                    break
        promising = sorted(tried, key=lambda matched: (len(self.wanted - matched), len(matched)))[:3]
        options = [(selector, matched) for matched, selector in tried.items()]
        options += [self._narrowed(tried[matched], matched, model) for matched in promising]
        selector, matched = min(options, key=lambda option: (self._errors(option[1]), option[0]))
        return selector.css, set(matched)

    def _errors(self, matched: frozenset[Element]) -> int:
        return len(self.wanted - matched) + len(matched - self.allowed) * 2

    def _narrowed(
        self, selector: SimpleSelector, matched: frozenset[Element], model: Element
    ) -> tuple[SimpleSelector, frozenset[Element]]:
        """Add conditions, one at a time, that exclude outliers."""
        for _ in range(3):
            outliers = [
                one for one in select_elements(self.document, selector.css) if one not in self.allowed
            ]
            options = []
            for condition in sorted(set(self._conditions(model, outliers))) if outliers else ():
                narrowed = selector.then("", condition)
                kept = frozenset(select_elements(self.document, narrowed.css))
                options.append((self._errors(kept), narrowed, kept))
                if not options[-1][0]:
                    break
            if not options or min(options)[0] >= self._errors(matched):
                break
            _, selector, matched = min(options)
        return selector, matched

    def _conditions(self, model: Element, outliers: list[Element]) -> Iterator[SimpleSelector]:
        sample = outliers[:: len(outliers) // 20 + 1]
        for name, _ in Counter(name for other in sample for name in classes_of(other)).most_common(8):
            yield SimpleSelector(1.5 if class_kind(name) is ClassKind.NAME else 3, f":not({class_css(name)})")
        badges = {badge for other in sample if (badge := advert_badge(other)) and len(badge) > 6}
        yield from (SimpleSelector(1.4, f":not(:contains({quoted(badge)}))") for badge in badges)
        if self.unwanted:
            yield SimpleSelector(4, "".join(f":not(:contains({quoted(text)}))" for text in self.unwanted))
        for probe in self.probes:
            yield from (SimpleSelector(2, f":has({part})") for part in probe.split(", ") if part)
        for child in islice(elements(model), 4):
            for cost, css in selectors_of(child, most=2):
                yield SimpleSelector(1.5 + cost, f":has(> {css})")
        yield from (*_exclusions(sample[0]), *_exclusions(sample[-1]))
        if model.tag == "tr":
            yield SimpleSelector(1.8, ":has(td)")
            yield SimpleSelector(3, ":not(:has([colspan]))")
            yield SimpleSelector(5, f":has(> :nth-child({len(cells_of(model))}))")
            yield SimpleSelector(6, f":has(> :nth-child({len(cells_of(model))}):last-child)")
        openings = {next(other.stripped_strings, "") for other in sample}
        if len(openings) < 3:  # such as "Total", or the name of the first column
            for text in openings:
                if 2 < len(text) < 20:
                    yield SimpleSelector(6.5, f":not(:contains({quoted(text)}))")
        yield SimpleSelector(6.2, ":not(:first-child)")


def _exclusions(outlier: Element) -> Iterator[SimpleSelector]:
    """Conditions that exclude an element by its descendants or its ancestors."""
    for part in islice(outlier.iter_elements(), 6):
        for cost, css in selectors_of(part, most=1):
            yield SimpleSelector(2 + cost, f":not(:has({css}))")
    for ancestor in islice(elements(outlier.ancestors), 6):
        for cost, css in [*id_selectors(ancestor), *selectors_of(ancestor, most=1)]:
            yield SimpleSelector(2.5 + cost, f":not({css} *)")


def _candidates(model: Element) -> Iterator[SimpleSelector]:
    own = [*selectors_of(model, ROW_WORDS), *id_selectors(model)]
    if model.tag == "table":
        cell = "th" if model.select_one("th") else "td"
        for name in filter(None, header_of(model)[:3]):
            own.append(SimpleSelector(4.5, f"table:has({cell}:contains({quoted(name)}))"))
    if model.matches("tbody > tr"):
        own.insert(0, SimpleSelector(2.2, "tbody tr"))
    tag = tag_selector(model)
    for cost, css in own:
        yield SimpleSelector(cost + BARE_TAG_COST if css in (tag.css, "tbody tr") else cost, css)
    between = ""
    for distance, ancestor in enumerate(islice(elements(model.ancestors), 8)):
        for anchor in _anchors(ancestor):
            for selector in own[:4] if tag in own[:4] else [*own[:3], tag]:
                near = SimpleSelector(anchor.cost + distance / 5, anchor.css)
                yield near.then(" ", selector)
                child = SimpleSelector(selector.cost + 0.1 + distance / 2, selector.css)
                yield near.then(f" > {between}", child)
        between = f"{tag_selector(ancestor).css} > {between}"
    yield from _by_neighbour(model, tag)
    yield _by_position(model, tag)


def _anchors(ancestor: Element) -> list[SimpleSelector]:
    tag = tag_selector(ancestor)
    landmark = ancestor.tag in ("main", "article")
    named = [selector for selector in selectors_of(ancestor, most=2) if selector != tag]
    return [*id_selectors(ancestor), *named, SimpleSelector(tag.cost + (0.7 if landmark else 2), tag.css)]


def _by_neighbour(model: Element, tag: SimpleSelector) -> Iterator[SimpleSelector]:
    """By the heading that stands before the list."""
    down = ""
    for holder in islice(elements([model, *model.ancestors]), 4):
        down = tag_selector(holder).css + (f" > {down}" if down else "")
        title = next(elements(holder.previous_siblings), None)
        if title and title.tag in HEADINGS:
            yield SimpleSelector(5, f"{title.tag} + {down}")
            yield SimpleSelector(6, f"{title.tag}:contains({quoted(text_of(title)[:40])}) + {down}")


def _by_position(model: Element, tag: SimpleSelector) -> SimpleSelector:
    """The last resort: the path from the nearest ancestor with an id."""
    steps = [nth_selector(model).css if model.tag == "table" else tag.css]
    for ancestor in elements(model.ancestors):
        if (ids := id_selectors(ancestor)) or ancestor.tag == "body":
            return SimpleSelector(20, " > ".join([ids[0].css if ids else "body", *steps]))
        steps.insert(0, (tag_selector if ancestor.matches(":only-of-type") else nth_selector)(ancestor).css)
    return tag
