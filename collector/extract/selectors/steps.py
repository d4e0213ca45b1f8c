"""The steps that follow the find: read, cut and decode give any number of items, the later ones one value."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from turbohtml import Element, Node

from collector.extract.formats.json_data import compile_jmespath, parse_literal
from collector.extract.page import Page
from collector.extract.selectors.finders import Finder
from collector.extract.selectors.items import as_data, as_node, as_string, has_value
from collector.extract.selectors.xml_base import names_of, sourced
from collector.extract.values.markup import RENDERERS
from collector.spider.definition import Selector
from collector.spider.templates.template import as_text

Transform = Callable[[Any, Page], Any]

TEXT_OF_PATH = re.compile(r"(?:normalize-space|string)\((?!\d)((?:[\w./*:-]|\[[^\[\]]*\])*)\)")


def read_attribute(name: str, trim: bool) -> Finder:
    def read(item: Any, page: Page) -> Iterable[str]:
        node = as_node(item, page)
        names = names_of(page)
        in_tree = (names and names.attribute(name)) or name
        value = node.attr(in_tree) if isinstance(node, Element) else None
        if value is None:
            return ()
        value = value.strip() if trim else value
        return [sourced(value, node, page) if names else value]

    return read


def read_markup(type_name: str, trim: bool) -> Finder:
    """`type: html` and `markdown` replace the reading of text, so that later steps work on the result."""
    render = RENDERERS[type_name]

    def read(item: Any, page: Page) -> Any:
        if type(item) is list:
            return [None if part is None else read(part, page) for part in item]
        text = render(item, page)
        return text.strip() if trim else text

    return lambda item, page: [read(item, page)]


def digit_reader(selector: Selector) -> Callable[[Element], str] | None:
    """How an element's text is read, if it is to become a number."""
    if selector.type not in ("number", "integer") or selector.jmespath is not None or selector.map:
        return None
    from collector.extract.values.digits import number_text

    places_the_mark = any("\\" in replacement for _, replacement in selector.replace or ())
    return partial(number_text, cents=not places_the_mark)


def with_element_kept(selector: Selector) -> Selector:
    """A number's `normalize-space(PATH)` as its element, since XPath's text of that would glue digits."""
    call = TEXT_OF_PATH.fullmatch(selector.xpath or "")
    if call is None or selector.regex is not None or not digit_reader(selector):
        return selector
    return replace(selector, xpath=f"({call[1] or '.'})[1]")


def match_regex(source: str, selector: Selector, many: bool) -> Finder:
    # A literal is cut from a script as it is written, so that its strings keep their white space.
    decodes = selector.jmespath is not None
    pattern = re.compile(source, re.MULTILINE)
    across_lines = re.compile(source, re.MULTILINE | re.DOTALL)
    read_digits = digit_reader(selector)

    def pieces(item: Any) -> list[str]:
        found = []
        if decodes and isinstance(item, Node):
            found = _matches(across_lines, as_string(item, trim=False), many)
        if read_digits and isinstance(item, Element):
            item = read_digits(item)
        found = found or _matches(pattern, as_string(item, selector.trim), many)
        return [piece.strip() for piece in found] if selector.trim else found

    def find(item: Any, page: Page) -> Iterable[Any]:
        if type(item) is list:
            return [[piece for part in item if part is not None for piece in pieces(part)]]
        if selector.type == "url":
            return [sourced(piece, item, page) for piece in pieces(item)]
        return pieces(item)

    return find


def decode(expression: str) -> Finder:
    """Raises FormatError for text that holds no literal."""
    search = compile_jmespath(expression)

    def find(item: Any, page: Page) -> Iterator[Any]:
        data = as_data(item, trim=isinstance(item, dict))
        if isinstance(data, str):
            data = parse_literal(data, page.warn) if data.strip() else None
        if data is not None and (found := search(data)) is not None:
            yield found

    return find


def transforms(selector: Selector, field: str) -> list[Transform]:
    """The clean and convert steps that a selector has, in order. Each is applied to every item of a list."""
    chosen = []
    if selector.replace:
        rules = [(re.compile(source), replacement) for source, replacement in selector.replace]
        chosen.append(_over_lists(partial(_replace, rules, selector.trim)))
    if selector.split is not None:
        chosen.append(_over_lists(partial(_split, selector.split), flatten=True))
    if selector.map is not None:
        chosen.append(_over_lists(partial(_look_up, selector.map, field)))
    if selector.type is not None and selector.type not in RENDERERS:
        from collector.extract.values.conversions import convert

        chosen.append(_over_lists(partial(convert, selector, field)))
    return chosen


def _replace(rules: list[tuple[re.Pattern[str], str]], trim: bool, value: Any, page: Page) -> str:
    text = as_text(value)
    for pattern, replacement in rules:
        text = pattern.sub(replacement, text)
    return text.strip() if trim else text


def _split(separator: str, value: Any, page: Page) -> list[str]:
    parts = (part.strip() for part in as_text(value).split(separator or None))
    return [part for part in parts if part]


def _look_up(table: dict[str, Any], field: str, value: Any, page: Page) -> Any:
    text = as_text(value)
    if text not in table and has_value(value):
        page.warn("A value that `map` does not list was kept as it is.", text, field)
    return table.get(text, value)


def _over_lists(transform: Transform, flatten: bool = False) -> Transform:
    def apply(value: Any, page: Page) -> Any:
        if not isinstance(value, list):
            return None if value is None else transform(value, page)
        changed = [apply(item, page) for item in value]
        return [part for parts in changed for part in parts or ()] if flatten else changed

    return apply


def _matches(pattern: re.Pattern[str], text: str, many: bool) -> list[str]:
    """Group 1 or the whole match. Of alternatives with a group each, the one that took part counts."""
    found = []
    for match in pattern.finditer(text):
        groups = match.groups() or (match[0],)
        piece = groups[0] if "|" not in pattern.pattern else next((g for g in groups if g is not None), None)
        if piece is not None and (match[0] or not text):
            found.append(piece)
            if not many:
                break
    return found
