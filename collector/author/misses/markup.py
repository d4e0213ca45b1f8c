"""Near misses of the steps that look in HTML and XML."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from turbohtml import Element, Node

from collector.author.misses.probe import Probe, sample, valid_prefixes
from collector.author.misses.similar_names import Word, listing, named_hints, respellings, similar
from collector.extract.formats.trees import elements
from collector.extract.selectors.labels import pairs_in
from collector.spider.css import PSEUDO_ELEMENT, STRING, css_problem, xpath_problem

CSS_NAME = re.compile(
    rf"\[\s*(?P<attribute>[\w-]+)|=\s*[\"']?(?P<value>[^\]\"']+)[\"']?|{STRING}"
    r"|::?(?:not|is|has|where)\(|::?[\w-]+(?:\([^)]*\))?"
    r"|(?P<mark>[.#](?:[\w-]|\\.)+)|(?P<tag>[a-zA-Z][\w-]*)"
)
XPATH_NAME = re.compile(
    r"[\"'](?P<value>[^\"']*)[\"']|@(?P<attribute>[\w:-]+)|[\w:-]+\s*\(|[\w-]+\s*::|\b(?:and|or)\b"
    r"|(?P<tag>[a-zA-Z_][\w.-]*(?::[\w.-]+)?)"
)
# What may be cut off the end of a selector to leave a shorter one.
CSS_SEPARATORS = re.compile(rf"{STRING}|\\.|(\s*[>+~]\s*|\s+|(?<=[\w\])])[.#:\[])")
XPATH_SEPARATORS = re.compile(rf"{STRING}|(/+|\[)")
CSS_LOOSENINGS = (
    (r"\s*>\s*", " "),  # not a child, but deeper
    (r"(?<![\w.#-])(?=[a-z][\w-]{2,})", "."),  # a class without its dot
    (r"(?<![\w.#:-])[a-z]\w*(?=[.#])", ""),  # the class is on another tag
    (r"^.*[\s>](?=\w*[.#][\w.#:-]+$)", ""),  # it has other ancestors
)
MATCHES_SEEN = 200


def css_hints(source: str, probe: Probe) -> Iterator[str]:
    read = PSEUDO_ELEMENT.search(source)
    if read and read[2] and (found := probe.find(css=source[: read.start()] or "*")):
        yield from attribute_hints(read[2], probe.among(found))
        return
    words = _words(CSS_NAME, source, probe.elements() + _elements_beside(source, probe))
    loosened = (re.sub(pattern, replacement, source).strip() for pattern, replacement in CSS_LOOSENINGS)
    near = list(probe.near_misses("css", chain(respellings(source, words), loosened), css_problem))
    prefixes = valid_prefixes(source, CSS_SEPARATORS, css_problem)
    yield from _outside_hints("css", source, probe)
    yield from near or _nearest("css", prefixes, words, probe)


def xpath_hints(source: str, probe: Probe) -> Iterator[str]:
    words = _words(XPATH_NAME, source, probe.elements(unescape=False))
    deeper = re.sub(rf"{STRING}|(?<=[\w\]*])/(?![/@])", lambda m: "//" if m[0] == "/" else m[0], source)
    candidates = chain(respellings(source, words), [deeper, f".//{source.lstrip('./')}"])
    near = list(probe.near_misses("xpath", candidates, xpath_problem))
    prefixes = valid_prefixes(source, XPATH_SEPARATORS, xpath_problem)
    yield from _outside_hints("xpath", source, probe)
    yield from near or _nearest("xpath", prefixes, words, probe)


def before_hints(source: str, probe: Probe) -> Iterable[str]:
    if found := probe.whole_page().find(css=source):
        return [f"It finds {sample(found)} in the page, but nothing before the rows."]
    return css_hints(source, probe.whole_page())


def label_hints(label: str, probe: Probe) -> Iterator[str]:
    yield from _outside_hints("label", label, probe)
    labels = [name for node in probe.nodes() for name in pairs_in(node, probe.page.cache)]
    yield from named_hints(label, labels, "label")


def pairs_hints(source: str, probe: Probe) -> Iterable[str]:
    if probe.find(css=source) if source else True:
        return ["It is there, but holds no labels with values (th and td, dt and dd, <b>Label:</b> value)."]
    return css_hints(source, probe)


def table_hints(source: str, probe: Probe) -> Iterator[str]:
    if probe.find(css=source) if source else True:
        yield "It is there, but is no <table> with rows under its header."
    else:
        yield from css_hints(source, probe)
    tables = [_describe(element) for element in probe.elements() if element.tag == "table"]
    yield f"The tables here: {listing(tables)}" if tables else "There is no <table> here."


def attribute_hints(name: str, probe: Probe) -> Iterator[str]:
    if holders := [element for element in probe.elements() if element.attr(name) is not None]:
        yield f"An element inside has {name}: add {_describe(holders[0])} to the selector."
    found = elements(probe.nodes(unescape=False))
    yield from named_hints(name, [attribute for element in found for attribute in element.attrs], "attribute")


def _outside_hints(step: str, source: str, probe: Probe) -> Iterator[str]:
    rows = list(elements(probe.nodes()))
    if not rows or not isinstance(probe.page.root, Node):
        return
    found = probe.whole_page().find(**{step: source})
    if any(isinstance(item, Element) and item.html == rows[0].html for item in found[:MATCHES_SEEN]):
        yield 'It matches the row itself, and a selector looks inside its row. For the row, write "".'
    elif found:
        yield f"Outside the row it finds {sample(found)}. Add `from: page`, or use `before` for a heading."


def _elements_beside(source: str, probe: Probe) -> list[Element]:
    """Where a selector that begins with + or ~ looks."""
    if not source.lstrip().startswith(("+", "~")):
        return []
    siblings = probe.find(css="+ *")
    return siblings + probe.among(siblings).elements()


def _nearest(step: str, prefixes: Iterable[str], words: list[Word], probe: Probe) -> Iterator[str]:
    """When there is no near miss: the longest prefix that matches, and the elements there."""
    for word in words:
        if word.text not in word.known and (alike := similar(word.text, word.known)):
            yield f"There is no {word.text} here, but there is {listing(alike)}."
    for prefix in prefixes:
        if found := probe.find(**{step: prefix}):
            yield f"Its start, {prefix}, finds {sample(found)}."
            probe = probe.among(found)
            break
    if inside := probe.elements(unescape=step == "css"):
        body = [one for one in inside if not one.closest("head") and one.tag not in ("html", "body")]
        marked_first = sorted(body or inside, key=lambda element: not _marks(element))
        yield f"Inside are: {listing(map(_describe, marked_first))}"


def _words(names: re.Pattern[str], source: str, inside: list[Element]) -> list[Word]:
    values = (element.attr(name) or "" for element in inside for name in element.attrs)
    known = {
        "tag": dict.fromkeys(element.tag for element in inside),
        "mark": dict.fromkeys(mark for element in inside for mark in _marks(element)),
        "attribute": dict.fromkeys(name for element in inside for name in element.attrs),
        "value": dict.fromkeys(value for value in values if len(value) < 80),
    }
    matches = ((match, match.lastgroup) for match in names.finditer(source))
    return [Word(*match.span(kind), match[kind], known[kind]) for match, kind in matches if kind]


def _marks(element: Element) -> list[str]:
    """Its id and classes, as CSS spells them."""
    names = [("#", name) for name in (element.attr("id") or "").split()[:1]]
    names += [(".", name) for name in (element.attr("class") or "").split()]
    return [sign + re.sub(r"[^\w-]", r"\\\g<0>", name) for sign, name in names]


def _describe(element: Element) -> str:
    marks = _marks(element)
    return element.tag + "".join([mark for mark in marks if mark[0] == "."][:2] or marks)
