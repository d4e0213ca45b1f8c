"""The start and find steps of a selector. Each takes an item and gives the items that it finds from there."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import takewhile
from typing import Any

from turbohtml import Document, Element, Node

from collector.extract.errors import SelectorError
from collector.extract.formats.columns import Header, NamedCells
from collector.extract.formats.csv_rows import CsvRow
from collector.extract.formats.html import text_of
from collector.extract.formats.json_data import compile_jmespath
from collector.extract.formats.parsers import Lines
from collector.extract.formats.trees import PageCache, root_of
from collector.extract.page import Page
from collector.extract.selectors.css import TextNode, compile_css
from collector.extract.selectors.items import NodeMapping, as_data, as_html_node, as_node
from collector.extract.selectors.labels import labelled, pairs_in
from collector.extract.selectors.tables import SECTION, TableRow, table_rows, tables_in
from collector.extract.selectors.xml_queries import css_for, css_in_xml, xpath_in_xml
from collector.extract.selectors.xpath import compile_xpath
from collector.spider.definition import Selector

Finder = Callable[[Any, Page], Iterable[Any]]
Select = Callable[[Node, PageCache], Iterable[Any]]


def find_column(name: str, selector: Selector) -> Finder:
    def find(item: Any, page: Page) -> Iterable[Any]:
        if isinstance(item, Lines):
            return [cell for row in item for cell in find(row, page)]
        if not isinstance(item, dict):
            return ()
        header = item.header if isinstance(item, NamedCells) else Header(list(item))
        column = name if name in item else header.find(name)
        if column is None:
            may_be_extra = isinstance(item, CsvRow) and name.startswith("column_")
            if isinstance(item, NamedCells) and name != SECTION and not may_be_extra:
                known = ", ".join(header.names)
                raise SelectorError(f'There is no column "{name}".', f"The columns: {known}")
            return ()
        if isinstance(item, CsvRow) and not selector.trim:
            return [dict(zip(item, item.untrimmed, strict=False)).get(column, "")]
        return _present(item[column])

    return find


def find_css(source: str, selector: Selector) -> Finder:
    find = _in_html_or_xml(
        as_html_node, compile_css(source).select, partial(css_in_xml, source, selector.attr)
    )
    return _without_blank_text(find) if "::" in source and selector.trim else find


def find_xpath(source: str, selector: Selector) -> Finder:
    find = _in_html_or_xml(
        as_node, compile_xpath(source).select, partial(xpath_in_xml, source, selector.attr)
    )
    return _without_blank_text(find) if "text()" in source and selector.trim else find


def find_before(source: str, selector: Selector) -> Finder:
    def find(item: Any, page: Page) -> Iterator[Any]:
        if (node := as_node(item, page)) is None:
            return
        cache, css = page.cache, css_for(source, page)
        node = cache.origin(node)
        root = root_of(node)
        positions = cache.positions(root)
        matches = cache.memoize(("before", css, root), lambda: list(css.located(root, cache)))
        enclosing = set(node.ancestors)
        end = bisect_left(matches, positions.get(node, -1), key=lambda match: positions[match[0]])
        for index in reversed(range(end)):
            if matches[index][0] not in enclosing:
                yield matches[index][1]

    return _without_blank_text(find)


def find_label(label: str, selector: Selector) -> Finder:
    return _in_markup(as_html_node, lambda node, cache: labelled(node, label, cache))


def find_pairs(source: str, selector: Selector) -> Finder:
    def find(item: Any, page: Page) -> Iterable[Any]:
        found = list(filter(None, (pairs_in(node, page.cache) for node in _containers(source, item, page))))
        if selector.all:
            return map(NodeMapping, found)
        merged = NodeMapping()
        for pairs in found:
            merged.update({name: value for name, value in pairs.items() if name not in merged})
        return [merged] if merged else ()

    return find


def find_table(source: str, selector: Selector) -> Finder:
    def find(item: Any, page: Page) -> Iterator[TableRow]:
        nodes = (one.root if isinstance(one, Document) else one for one in _containers(source, item, page))
        tables = (table for node in nodes if isinstance(node, Element) for table in tables_in(node))
        for table in dict.fromkeys(tables):
            yield from table_rows(table)

    return find


def find_until(source: str, selector: Selector) -> Finder:
    """Follows `css`, whose next match ends a row too, so rows never overlap."""

    def find(item: Any, page: Page) -> Iterable[Any]:
        if not isinstance(item, Element) or (parent := item.parent) is None:
            return ()
        cache, root = page.cache, root_of(item)
        ends = [css_for(css, page) for css in (source, selector.css) if css]
        stops = cache.memoize(
            (find, root), lambda: {end for css in ends for end in css.elements(root, cache)}
        )
        if selector.css and selector.css.lstrip().startswith(">"):
            stops = cache.memoize((find, parent), lambda: stops | set(ends[-1].elements(parent, cache)))
        return [cache.group([item, *takewhile(lambda node: node not in stops, item.next_siblings)])]

    return find


def find_metadata(expression: str, selector: Selector) -> Finder:
    from collector.extract.documents.articles import parts_read, read_article
    from collector.extract.formats.metadata import read_metadata
    from collector.extract.values.digits import number_text

    search = compile_jmespath(expression)
    read_text = number_text if selector.type in ("number", "integer") else text_of
    nextjs = "nextjs" in expression
    read = partial(read_metadata, repeats=selector.all, read_text=read_text, nextjs=nextjs)
    key = ("metadata", selector.all, read_text, nextjs)
    parts = parts_read(expression)

    def find(item: Any, page: Page) -> Iterable[Any]:
        if not isinstance(page.root, Document):
            return ()
        data = page.cache.memoize(key, lambda: read(page.root, page.warn))
        if parts:
            known = page.cache.memoize("article", dict[str, Any])
            if missing := tuple(part for part in parts if part not in known):
                known.update(read_article(page.decoded.text, missing, page.warn))
            data = {**data, "article": known}
        return _present(search(data))

    return find


def find_jmespath(expression: str) -> Finder:
    """On JSON. The lines of a page are searched as one list, and if that finds nothing, one by one."""
    search = compile_jmespath(expression)

    def find(item: Any, page: Page) -> Iterable[Any]:
        found = search(as_data(item))
        if found is None and isinstance(item, Lines):
            return [value for line in item for value in find(line, page)]
        return _present(found)

    return find


# In the order in which they run.
FINDERS: dict[str, Callable[[str, Selector], Finder]] = {
    "column": find_column,
    "css": find_css,
    "xpath": find_xpath,
    "before": find_before,
    "label": find_label,
    "pairs": find_pairs,
    "table": find_table,
    "until": find_until,
    "metadata": find_metadata,
}


def finders_of(selector: Selector) -> list[Finder]:
    sources = ((getattr(selector, key), make) for key, make in FINDERS.items())
    return [make(source, selector) for source, make in sources if source is not None]


def _in_markup(to_node: Callable[[Any, Page], Node | None], select: Select) -> Finder:
    return lambda item, page: () if (node := to_node(item, page)) is None else select(node, page.cache)


def _in_html_or_xml(
    to_node: Callable[[Any, Page], Node | None], select: Select, in_xml: Callable[[Node, Page], Iterable[Any]]
) -> Finder:
    def find(item: Any, page: Page) -> Iterable[Any]:
        if (node := to_node(item, page)) is None:
            return ()
        return in_xml(node, page) if page.type.format.is_xml else select(node, page.cache)

    return find


def _present(value: Any) -> list[Any]:
    return [] if value is None else [value]


def _containers(source: str, item: Any, page: Page) -> Iterable[Node]:
    if (node := as_html_node(item, page)) is None:
        return ()
    return css_for(source, page).elements(node, page.cache) if source.strip() else [node]


def _without_blank_text(find: Finder) -> Finder:
    """The white space between tags is a text node too, but never the one that is meant."""
    return lambda item, page: (
        found for found in find(item, page) if not isinstance(found, TextNode) or found.strip()
    )
