"""What a page says about itself: JSON-LD, microdata and Open Graph."""

import re
from collections.abc import Callable, Iterator
from html import unescape
from typing import Any

from turbohtml import Document, Element

from collector.extract.errors import FormatError
from collector.extract.formats.html import normalize_space, text_of
from collector.extract.formats.json_data import DECODER, Warn, parse_literal
from collector.extract.formats.nextjs import read_nextjs
from collector.extract.formats.trees import PageCache, elements

OPEN_GRAPH = ("og:", "article:", "book:", "music:", "product:", "profile:", "video:")
ESCAPED_JSON = re.compile(r"""[^"']*?&(?:quot|#0*34|#x0*22);""", re.IGNORECASE)
BETWEEN_VALUES = re.compile(r"[\s,;]*(?=[\[{])")
NEXT_OBJECT = re.compile(r"""}[\s;]*(?={\s*["']@(?:context|type))""")  # after one that is not strict JSON
WRAPPING = re.compile(r"^(?:\s|//(?=\s)|/\*\s*\*/|<!--(?=\s*[\[{]))+")
VALUE_ATTRIBUTES = dict.fromkeys(("audio", "embed", "iframe", "img", "source", "track", "video"), "src")
VALUE_ATTRIBUTES |= dict.fromkeys(("a", "area", "link"), "href")
VALUE_ATTRIBUTES |= {"object": "data", "data": "value", "meter": "value", "time": "datetime"}
MAX_PROPERTIES = 200_000  # with `itemref`, a small page can describe a huge tree

ReadText = Callable[[Element], str]


def read_metadata(
    document: Document,
    warn: Warn,
    *,
    repeats: bool = False,
    read_text: ReadText = text_of,
    nextjs: bool = False,
) -> dict[str, Any]:
    """With `repeats`, an Open Graph property that occurs more than once is a list.

    The data of Next.js can be most of the page, so it is read only if `nextjs` asks for it.
    """
    return {
        "jsonld": _json_ld(document, warn),
        "microdata": _microdata(document, warn, read_text),
        "opengraph": _open_graph(document, repeats),
        **({"nextjs": read_nextjs(document, warn)} if nextjs else {}),
    }


def _json_ld(document: Document, warn: Warn) -> list[Any]:
    """Every block's items. The members of a `@graph` are listed too, after the block that holds them."""
    items: list[Any] = []
    for script in document.select('script[type*="ld+json" i]'):
        text = WRAPPING.sub("", script.text.replace("<![CDATA[", "")).strip()
        for part in _json_values(unescape(text) if ESCAPED_JSON.match(text) else text):
            try:
                block = parse_literal(part, warn)
            except FormatError:
                warn("A JSON-LD block could not be read.", part)
                continue
            items += block if isinstance(block, list) else [block]
    graphs = [item["@graph"] for item in items if isinstance(item, dict) and "@graph" in item]
    return items + [member for graph in graphs for member in (graph if isinstance(graph, list) else [graph])]


def _json_values(text: str) -> Iterator[str]:
    """The values of a block that holds several, one after the other."""
    start = 0
    while start < len(text):
        try:
            end = DECODER.raw_decode(text, start)[1]
        except (ValueError, RecursionError):
            following = NEXT_OBJECT.search(text, start)
            end = following.start() + 1 if following else len(text)
        yield text[start:end]
        gap = BETWEEN_VALUES.match(text, end)
        start = gap.end() if gap else len(text)


def _microdata(document: Document, warn: Warn, read_text: ReadText) -> list[Any]:
    reader = MicrodataReader(document, read_text)
    try:
        return [reader.item(element, ()) for element in document.select("[itemscope]:not([itemprop])")]
    except RecursionError:
        warn("The page's microdata could not be read.", "It is too large, or nested too deeply.")
        return []


class MicrodataReader:
    """Items shaped like JSON-LD: a property that occurs once is a value, not a list."""

    def __init__(self, document: Document, read_text: ReadText) -> None:
        self._document = document
        self._read_text = read_text
        self._cache = PageCache()

    def item(self, scope: Element, outer: tuple[Element, ...]) -> dict[str, Any]:
        path = (*outer, scope)
        values: dict[str, list[Any]] = {}
        for element in self._properties(scope):
            if element not in path:
                value = (
                    self._value(element) if element.attr("itemscope") is None else self.item(element, path)
                )
                for name in dict.fromkeys((element.attr("itemprop") or "").split()):
                    values.setdefault(name, []).append(value)
        about = (("@type", scope.attr("itemtype")), ("@id", scope.attr("itemid")))
        data = {key: value.strip() for key, value in about if value}
        return data | {name: found[0] if len(found) == 1 else found for name, found in values.items()}

    def _properties(self, scope: Element) -> list[Element]:
        """Those inside it and inside what its `itemref` names, but not inside other items."""
        referred = [one for name in (scope.attr("itemref") or "").split() if (one := self._by_id(name))]
        pending = [*referred, *reversed(list(elements(scope)))]
        found: dict[Element, None] = {}
        while pending:
            element = pending.pop()
            if element.attr("itemprop"):
                found[element] = None
                if self._cache.count("properties") > MAX_PROPERTIES:
                    raise RecursionError
            if element.attr("itemscope") is None:
                pending += reversed(list(elements(element)))
        return (
            sorted(found, key=self._cache.positions(self._document).__getitem__) if referred else list(found)
        )

    def _by_id(self, name: str) -> Element | None:
        def index() -> dict[str | None, Element]:
            return {element.attr("id"): element for element in reversed(self._document.select("[id]"))}

        return self._cache.memoize("ids", index).get(name)

    def _value(self, element: Element) -> str:
        """`content` counts on any element, as search engines have it, but a link gives its address."""
        for name in (VALUE_ATTRIBUTES.get(element.tag, "content"), "content"):
            if (value := element.attr(name)) and value.strip():
                return normalize_space(value)
        has_text = element.tag not in VALUE_ATTRIBUTES or element.tag == "time"
        return self._read_text(element) if has_text else ""


def _open_graph(document: Document, repeats: bool) -> dict[str, Any]:
    """`og:title` is both `title` and `"og:title"`."""
    found: dict[str, list[str]] = {}
    for meta in document.select("meta[content]"):
        name = (meta.attr("property") or meta.attr("name") or "").strip()
        if name.startswith(OPEN_GRAPH):
            found.setdefault(name, []).append((meta.attr("content") or "").strip())
    properties = {name: values if repeats and values[1:] else values[0] for name, values in found.items()}
    return {name.removeprefix("og:"): value for name, value in properties.items()} | properties
