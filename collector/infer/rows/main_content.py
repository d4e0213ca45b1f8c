"""Finds a page's main list or its details when no example is given, and takes examples from them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import islice

from turbohtml import Element

from collector.extract.formats.html import text_of
from collector.extract.formats.trees import elements
from collector.infer.class_names import hint_words, name_classes
from collector.infer.examples import Example, Fit, fold
from collector.infer.fields.automatic import MAX_FIELDS, as_examples, example_of, part_name, parts_of
from collector.infer.fields.labels import label_of
from collector.infer.fields.names import field_name
from collector.infer.fields.numbers import is_quantity
from collector.infer.fields.prices import PRICE
from collector.infer.parsed_page import ParsedPage
from collector.infer.rows.cells import are_cards, cells_of, header_of
from collector.infer.rows.layout import Layout
from collector.infer.rows.matcher import NO_ROW, RowMatcher, are_columns
from collector.infer.rows.outliers import without_header
from collector.infer.rows.sibling_groups import HEADINGS, SiblingGroup
from collector.infer.rows.similar_parts import same_text
from collector.infer.value_matches import ValueMatch

# The factors of a list's weight.
ROW_WEIGHTS = {"tr": 1.2, "li": 1, "article": 1.5, "div": 1, "a": 0.7, "section": 0.5, "dt": 1, "figure": 1}
ROW_WEIGHTS |= {"h2": 0.8, "h3": 0.8, "h4": 0.8, "p": 0.3, "b": 0.3, "td": 2, "details": 1}
TITLED_WEIGHT = 1.6
CODE_WEIGHT = 0.02  # the lines of a program are a list only where the page has no other
COUNT_POWER = 0.8  # ten cards outweigh a hundred bare links
FULL_TEXT = 120  # characters, beyond which a row weighs no more

MAX_GROUPS = 8
MAX_COLUMNS = 60
MIN_MAIN_ROWS = 8
MAX_MENU = 15
MENU_ITEM = re.compile(
    r"home|about(?: us)?|contact(?: us)?|log ?in|sign (?:in|up)|register|help|faq|blog|shop|cart|search"
    r"|privacy.*|terms.*|startseite|kontakt|impressum|accueil|inicio|contacto",
    re.IGNORECASE,
)
CONTROLS = "input:not([type=hidden]), select, textarea"


def main_layouts(parsed: ParsedPage, *, has_details: bool) -> list[tuple[Layout, list[Example]]]:
    """`has_details`: the page looks like one record, so only a long list counts as its main content."""
    content = (group for group in _groups(parsed) if not _is_menu(parsed, group) and not _is_form(group))
    groups = nlargest(MAX_GROUPS, content, key=lambda group: _weight(parsed, group))
    layouts = [layout for group in groups if (layout := _layout_of(parsed, group))]
    if has_details:
        layouts = [one for one in layouts if len(one.rows) >= MIN_MAIN_ROWS and not _are_pairs(one.rows)]
    layouts = [one for one in layouts if not any(_is_superseded(one, other) for other in layouts)]
    layouts.sort(key=lambda layout: -_weight(parsed, [layout.head, *layout.rows[1:]]))
    return [(layout, [*layout.inside, *layout.beside]) for layout in layouts]


def _is_superseded(layout: Layout, other: Layout) -> bool:
    """Prefer rows to the section that they fill, and a card to the labelled values in it."""
    if _fills(other, layout):
        return len(other.inside) > 1 and not _repeats_labels(other)
    return _fills(layout, other) and _repeats_labels(layout)


def _fills(inner: Layout, outer: Layout) -> bool:
    held = [row for row in inner.rows if outer.head in row.ancestors]
    return len(held) > 1 and sum(len(fold(row.text)) for row in held) > 0.75 * len(fold(outer.head.text))


def _repeats_labels(layout: Layout) -> bool:
    openings = [next(filter(str.strip, row.stripped_strings), "") for row in layout.rows]
    return len(set(openings)) * 2 <= len(openings)


def _layout_of(parsed: ParsedPage, group: list[Element]) -> Layout | None:
    head = _unwrapped(_fullest(group))
    parts = list(islice(parts_of(head, group), MAX_COLUMNS if head.tag == "tr" else MAX_FIELDS))
    if not parts:
        return None
    matcher = RowMatcher(head, [match.element for _, match in parts], parsed.regions)
    rows = matcher.find(parsed.document)
    if len(rows) < 2 or are_columns(rows):
        return None
    followers = _followers(head)
    following = [(part_name(one), ValueMatch(one, Fit.WHOLE)) for one in followers]
    matches = list(as_examples([*parts, *following], parsed.page.locale).items())
    inside, beside = dict(matches[: len(parts)]), dict(matches[len(parts) :])
    siblings = SiblingGroup(head, tuple(followers)) if followers else None
    return Layout(head, inside, beside, {}, siblings, rows=rows, probes=matcher.probes)


def detail_examples(parsed: ParsedPage) -> list[Example]:
    """The page's heading and its labelled values."""
    values = [("title", text_of(heading)) for heading in parsed.document.select("h1")[:1]]
    marked = (one for one in parsed.document.select("[class*=price]") if PRICE.fullmatch(text_of(one)))
    prices = (one for one in marked if not parsed.regions.around(one))
    values += [("price", text_of(one)) for one in islice(prices, 1) if values]
    for cell in parsed.document.select("th + td:last-child:nth-child(2), dt + dd"):
        if (label := label_of(cell)) and not parsed.regions.around(cell) and not cell.select_one(CONTROLS):
            values.append((label.text, text_of(cell)))
    texts = [text for _, text in values[1:]]
    # A price list or a glossary has the markup of details, but is a list.
    alike = len(texts) > 2 and (all(map(is_quantity, texts)) or min(map(len, texts)) > 40)
    if alike or len(values) > MAX_FIELDS * 2 or len({name for name, _ in values}) < len(values) * 0.7:
        del values[1:]
    examples: dict[str, Example] = {}
    for hint, text in values:
        if text:
            example = example_of(field_name(hint, examples), text, parsed.page.locale)
            examples[example.name] = example
    return list(examples.values())


def _groups(parsed: ParsedPage) -> Iterator[list[Element]]:
    """Groups of siblings with one tag, narrowed to their commonest class."""
    siblings: dict[tuple[object, str], list[Element]] = defaultdict(list)
    for element in parsed.document.select("body *"):
        if element.tag in ROW_WEIGHTS or "-" in element.tag:  # a framework's own element
            siblings[element.parent, element.tag].append(element)
    for group in siblings.values():
        group = [one for one in group if not hint_words(one) & NO_ROW - hint_words(group[len(group) // 2])]
        if len(group) < 2:
            continue
        if group[0].tag != "td" or (are_cards(group) and all(one.text.strip() for one in group[:2])):
            names = Counter(name for one in group for name in name_classes(one))
            name, count = names.most_common(1)[0] if names else ("", 0)
            named = [one for one in group if name in name_classes(one)]
            yield from [named] if count * 2 > len(group) else [named, group] if count > 1 else [group]


def _weight(parsed: ParsedPage, rows: Sequence[Element]) -> float:
    """How likely rows are the main list: by their number, amount of text and regularity."""
    sample = rows[:: len(rows) // 8 + 1]
    outlines = [
        tuple(dict.fromkeys(part.tag for part in islice(row.iter_elements(), 12)))[:4] for row in sample
    ]
    regularity = Counter(outlines).most_common(1)[0][1] / len(sample)
    texts = [" ".join(row.text.split()) + " ".join(one.text for one in _followers(row)) for row in sample]
    length = sum(min(len(text), FULL_TEXT) ** 0.5 for text in texts)
    pieces = sum(min(len([*islice(row.stripped_strings, 4), *_followers(row)]), 4) for row in sample)
    titled = TITLED_WEIGHT if rows[0].select_one(f"{', '.join(HEADINGS)}, [class*=title]") else 1
    weight: float = (len(rows) - 1) ** COUNT_POWER * titled * (length / len(sample)) * (pieces / len(sample))
    weight = weight * regularity * ROW_WEIGHTS.get(rows[0].tag, 1)
    return weight * CODE_WEIGHT if rows[0].closest("pre, [class*=highlight]:has(pre)") else weight


def _is_menu(parsed: ParsedPage, rows: Sequence[Element]) -> bool:
    """Whether rows are in a region such as a sidebar, or are links with the usual words of a menu."""
    if parsed.regions.around(rows[len(rows) // 2]):
        return True
    usual = sum(bool(MENU_ITEM.fullmatch(row.text.strip())) for row in rows[:MAX_MENU])
    return len(rows) <= MAX_MENU and usual > 1 and all(row.matches("a, :has(a)") for row in rows)


def _is_form(rows: Sequence[Element]) -> bool:
    """Whether most rows are a control and its label. A card or a table row with a checkbox has more."""

    def is_control(row: Element) -> bool:
        if not row.select_one(CONTROLS):
            return False
        texts = [text for text in row.stripped_strings if re.search(r"\w", text)]
        inside = sum(len(list(one.stripped_strings)) for one in row.select("select, textarea, label, button"))
        return len(texts) - inside <= 1 and not row.select_one("a[href], img")

    sample = rows[:MAX_MENU]
    return sum(map(is_control, sample)) * 2 >= len(sample)


def _fullest(group: list[Element]) -> Element:
    """The row with the most kinds of parts, among those that are laid out like most."""
    rows = without_header(group[-1], group)[:30]
    if group[0].tag == "tr":
        table = rows[0].closest("table")
        top = table.select_one("tr") if table and header_of(table) else None
        body = [row for row in rows if row.select_one("td") and row != top] or rows
        width = Counter(len(cells_of(row)) for row in body).most_common(1)[0][0]
        rows = [row for row in body if len(cells_of(row)) == width]
        return max(rows, key=lambda row: sum(bool(cell.text.strip()) for cell in cells_of(row)))
    kinds = [{(part.tag, name_classes(part)) for part in islice(row.iter_elements(), 60)} for row in rows]
    counts = Counter(kind for own in kinds for kind in own)
    scores = [sum(counts[kind] - len(rows) / 4 for kind in own) for own in kinds]
    return rows[scores.index(max(scores))]


def _unwrapped(row: Element) -> Element:
    """The card inside a wrapper `li` or `div`, if only the card has a semantic class."""
    children = list(elements(row))
    if len(children) != 1 or name_classes(row) or row.tag not in ("li", "div"):
        return row
    card = children[0]
    return card if name_classes(card) and card.tag in ("div", "article") and same_text(row, card) else row


def _followers(head: Element) -> list[Element]:
    if head.tag != "dt" and head.tag not in HEADINGS:
        return []
    following = islice(elements(head.next_siblings), 1)
    return [one for one in following if one.tag not in (*HEADINGS, "dt") and one.text.strip()]


def _are_pairs(rows: Sequence[Element]) -> bool:
    return rows[0].tag == "dt" or [cell.tag for cell in cells_of(rows[0])] == ["th", "td"]
