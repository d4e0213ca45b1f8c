"""What a page says about itself: JSON-LD, microdata and Open Graph."""

from typing import Any

from turbohtml import Document

from collector.extract.errors import FormatError
from collector.extract.formats.json_data import Warn, parse_literal

OPEN_GRAPH = ("og:", "article:", "book:", "music:", "product:", "profile:", "video:")


def read_metadata(document: Document, warn: Warn) -> dict[str, Any]:
    return {
        "jsonld": _json_ld(document, warn),
        "microdata": _microdata(document, warn),
        "opengraph": _open_graph(document),
    }


def _json_ld(document: Document, warn: Warn) -> list[Any]:
    """Every block's items. The members of a `@graph` are listed too, after the block that holds them."""
    items: list[Any] = []
    for script in document.select('script[type*="ld+json" i]'):
        text = script.text.replace("<![CDATA[", "").strip()
        try:
            block = parse_literal(text, warn) if text else []
        except FormatError:
            warn("A JSON-LD block could not be read.", text)
            continue
        items += block if isinstance(block, list) else [block]
    graphs = [item["@graph"] for item in items if isinstance(item, dict) and "@graph" in item]
    return items + [member for graph in graphs for member in (graph if isinstance(graph, list) else [graph])]


def _microdata(document: Document, warn: Warn) -> list[Any]:
    try:
        return [_item(item) for item in document.microdata()]
    except RecursionError as error:
        warn("The page's microdata could not be read.", str(error))
        return []


def _item(item: Any) -> Any:
    """An item shaped like JSON-LD: a property that occurs once is a value, not a list."""
    if isinstance(item, str):
        return " ".join(item.split())
    data = {key: value for key, value in (("@type", item.type), ("@id", item.id)) if value}
    for name, values in item.properties.items():
        data[name] = _item(values[0]) if len(values) == 1 else [_item(value) for value in values]
    return data


def _open_graph(document: Document) -> dict[str, str]:
    """`og:title` is both `title` and `"og:title"`. Of a repeated property the first counts."""
    properties: dict[str, str] = {}
    for meta in document.select("meta[content]"):
        name = (meta.attr("property") or meta.attr("name") or "").strip()
        if name.startswith(OPEN_GRAPH):
            properties.setdefault(name, (meta.attr("content") or "").strip())
    return {name.removeprefix("og:"): value for name, value in properties.items()} | properties
