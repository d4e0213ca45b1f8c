"""Builds a field's steps: the element in the row, the text or attribute to read, and its cleaning."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from turbohtml import Element

from collector.extract.formats.html import normalize_space, select_elements, text_of
from collector.extract.formats.trees import elements
from collector.infer.class_names import name_classes, similar_classes, stable_classes
from collector.infer.examples import ELLIPSIS, Example, Fit, fold
from collector.infer.fields.alternatives import fallback, sale_price, unlinked
from collector.infer.fields.cleaning import cleaning_steps
from collector.infer.fields.labels import is_shared, label_of
from collector.infer.fields.matcher import icon_of
from collector.infer.fields.names import resembles
from collector.infer.fields.prices import PRICE, struck_text
from collector.infer.fields.selectors import FieldCandidate, FieldSearch, net_score
from collector.infer.proposal import Proposal, Steps
from collector.infer.rows.similar_parts import same_text
from collector.infer.simple_selectors import identifier
from collector.infer.source_page import SourcePage
from collector.infer.value_matches import URL_WITHIN, ValueMatch, own_texts

CELLS = ("td", "th", "dd")
OUTER_WEIGHT = 0.05  # enough to outweigh any difference in cost, but not a wrong value in a tenth of the rows
MAX_PLAIN_COST = 1.8  # a selector that costs no more is as good as a label


@dataclass(frozen=True)
class RowSample:
    """The example's row, some of the others, and how the spider selects them."""

    page: SourcePage
    each: Steps | None
    row: Element
    rows: Sequence[Element]
    labelled: bool = True  # whether `label` can be tried on the rows


def field_for(sample: RowSample, example: Example, match: ValueMatch) -> list[Steps] | None:
    """A field's selector and its fallbacks, or None if no selector gives the example."""
    searches = [FieldSearch(sample.row, target, sample.rows, example) for target in _targets(sample, match)]
    found = [choice for search in searches if (choice := search.best())]
    if not found:
        return None
    choice = max(found, key=lambda choice: net_score(choice) + _outer_bonus(choice, found[0]))
    if match.attribute is None:
        if labelled := _by_label(sample, example, match, choice):
            return [labelled]
        if titled := _by_whole_title(sample, example, choice):
            return titled
        if listed := _as_list(sample, example, choice):
            return [listed]
    own = next(search for search in searches if search.target == choice.target)
    sale = None if match.attribute else sale_price(own, choice)
    steps = _value_steps(example, match, _without_sales(choice, sample, sale))
    if steps is None:
        return None
    if steps.keys() & {"xpath", "css"}:
        return [steps]
    other = next(filter(None, (fallback(search, choice) for search in searches)), None)
    alternatives = [{"css": one.css, **steps} for one in (sale, choice, other) if one]
    bare = None if steps or other else unlinked(own, choice)
    return [*alternatives, bare] if bare else alternatives


def _without_sales(choice: FieldCandidate, sample: RowSample, sale: FieldCandidate | None) -> FieldCandidate:
    """The choice with what is really read in each row: the sale price where there is one."""
    if sale is None:
        return choice
    pairs = zip(sample.rows, choice.picks, strict=True)
    return replace(choice, picks=[next(iter(select_elements(row, sale.css)), pick) for row, pick in pairs])


def _targets(sample: RowSample, match: ValueMatch) -> list[Element]:
    """The matched element, and its ancestors that have the same text."""
    targets = [match.element]
    if match.attribute is None:
        for holder in elements(match.element.ancestors):
            if sample.row in targets or holder == sample.row.parent or not same_text(holder, match.element):
                break
            targets.append(holder)
    return targets[:5]


def _outer_bonus(outer: FieldCandidate, inner: FieldCandidate) -> float:
    """Positive if the outer element's extra text in other rows continues the value, else negative."""
    pairs = zip(outer.picks, inner.picks, strict=True)
    differing = [(ours, theirs) for ours, theirs in pairs if ours and theirs and not same_text(ours, theirs)]
    votes = [1 if _continues_value(*pair) else -1 for pair in differing]
    return OUTER_WEIGHT * sum(votes) / len(votes) if votes else 0


def _continues_value(outer: Element, inner: Element) -> bool:
    """Whether what else an element holds is more of the value in `inner`, and not a badge beside it."""
    plain = not stable_classes(inner)
    if outer.tag == "dt" or (plain and inner.tag == "p"):
        return True
    continued = plain and len(outer.select(f"{identifier(inner.tag)}:not(sup *)")) > 1
    return outer.tag in CELLS and (continued or any(own_texts(outer)))


def _value_steps(example: Example, match: ValueMatch, choice: FieldCandidate) -> Steps | None:
    picks = [pick for pick in choice.picks if pick]
    if name := match.attribute:
        column = [normalize_space(pick.attr(name) or "") for pick in picks]
        own = normalize_space(choice.target.attr(name) or "")
        cut = {"regex": URL_WITHIN[name]} if name in URL_WITHIN else {}
        steps = {**cut, "type": "url"} if match.is_url else cleaning_steps(example, own, column)
        return None if steps is None else {"attr": name, **steps}
    if match.fit is Fit.PART and (steps := _by_own_text(example, choice, picks)):
        return steps
    is_price = example.numbers or PRICE.fullmatch(example.value)
    struck = {text_of(pick): text for pick in picks if is_price and (text := struck_text(pick))}
    return cleaning_steps(example, text_of(choice.target), [text_of(pick) for pick in picks], struck)


def _by_own_text(example: Example, choice: FieldCandidate, picks: list[Element]) -> Steps | None:
    """For a value that is bare text beside elements: `<h3>Oak <small>new</small></h3>`."""
    texts = own_texts(choice.target)
    place = next((n for n, text in enumerate(texts) if example.fit(text) in (Fit.WHOLE, Fit.NUMBER)), None)
    if place is None:
        return None
    column = [(own[place] if place < len(own := own_texts(pick)) else "") for pick in picks]
    rests = [text_of(pick).replace(text, "") for pick, text in zip(picks, column, strict=True)]
    fixed_rest = text_of(choice.target).replace(texts[place], "").strip()
    steps = cleaning_steps(example, texts[place], column)
    if steps is None or (len(picks) > 1 and all(fixed_rest in rest for rest in rests)):
        return None  # the same words stand beside it in each row, so a regex does it, whatever the markup
    if not choice.css:
        return {"xpath": f"text()[normalize-space()][{place + 1}]", **steps}
    return {"css": f"{choice.css}::text", **steps} if place == 0 else None


def _by_label(sample: RowSample, example: Example, match: ValueMatch, choice: FieldCandidate) -> Steps | None:
    label = label_of(match.element, example)
    if not sample.labelled or label is None:
        return None
    in_pair = sample.each is None and label.holder.matches(":has(> :first-child:nth-last-child(2))")
    if not (label.sure or resembles(example.name, label.text) or (in_pair and choice.cost > 3)):
        return None
    if sample.row != label.holder and sample.row not in label.holder.ancestors:
        return None
    if choice.score * len(sample.rows) > 1 and not is_shared(label, sample.row, sample.rows):
        return None
    plain = choice.cost <= MAX_PLAIN_COST and choice.css != choice.target.tag
    if plain and choice.score == 1 and match.fit is not Fit.PART:
        return None
    records = sample.page.records(Proposal("html", sample.each, {"value": [{"label": label.text}]}))
    column = [record["value"] for record in records if record["value"]]
    fitting = [text for text in column if example.fit(text) is not None]
    too_few = len(column) < min(2, len(records)) and choice.score * len(sample.rows) > 1
    is_badge = len(column) * 2 < choice.score * len(records)  # such as "Sticky:" before a few titles
    if not fitting or too_few or is_badge:
        return None
    steps = cleaning_steps(example, min(fitting, key=len), column[:200])
    if steps is None or ("regex" in steps and match.fit is not Fit.PART):
        return None  # the value has an element of its own, which is more reliable than a regex
    return {"label": label.text, **steps}


def _by_whole_title(sample: RowSample, example: Example, choice: FieldCandidate) -> list[Steps] | None:
    """Read the `title` attribute where the page truncates the text."""

    def holder(element: Element) -> Element | None:
        stem = fold(ELLIPSIS.sub("", text_of(element)))
        near = [element, *element.select("[title]"), *islice(element.ancestors, 1)]
        titled = (one for one in elements(near) if fold(one.attr("title") or "").startswith(stem))
        return next(titled, None) if stem else None

    for row, pick in [(sample.row, choice.target), *zip(sample.rows, choice.picks, strict=True)]:
        if pick and ELLIPSIS.search(text_of(pick)) and (titled := holder(pick)):
            whole = FieldSearch(row, titled, sample.rows, example).best()
            if whole:
                everywhere = all(one and one.attr("title") for one in whole.picks)
                return [{"css": whole.css, "attr": "title"}, *([] if everywhere else [{"css": choice.css}])]
    return None


def _as_list(sample: RowSample, example: Example, choice: FieldCandidate) -> Steps | None:
    """Select all of a row's tags or authors when the example is one of them."""
    target = choice.target
    is_whole_text = example.fit(text_of(target)) is Fit.WHOLE and not example.numbers
    if not is_whole_text or target.tag in CELLS or not choice.css:
        return None
    siblings = [other for other in elements(target.parent or ()) if other.tag == target.tag]
    if not all(similar_classes(target, other) and icon_of(target) == icon_of(other) for other in siblings):
        return None
    if not example.name.endswith("s") and (target == siblings[0] or not name_classes(target)):
        return None
    search = FieldSearch(sample.row, siblings[0], sample.rows, example)
    for css in search.covering(siblings):
        counts = {sum(1 for _ in search.find(row, css)) for row in sample.rows}
        plural = example.name.endswith("s") and resembles(f"{example.name} {example.name[:-1]}", css)
        if (len(siblings) > 1 and len(counts - {0}) > 2) or (plural and max(counts) > 1):
            return {"css": css, "all": True}
    return None
