"""Runs CSS selectors. turbohtml does the matching; this adds siblings of the row, :contains() and ::text."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain, pairwise

from turbohtml import CData, Element, Node, Text

from collector.extract.formats.trees import PageCache, elements, next_element, root_of
from collector.spider.css import Branch, Step, parse_css, standard_css

Search = Callable[[Node, PageCache], Iterable[Element]]
MANY_ROWS = 200


class TextNode(str):
    """The content of a text node, as opposed to an attribute's value."""

    __slots__ = ()


class CssSelector:
    """A compiled selector. Matches come lazily, in document order."""

    def __init__(self, source: str) -> None:
        parsed = parse_css(source)
        self._needles = parsed.needles
        self._searches = _searches(parsed.branches)
        self._gives_elements = not any(branch.text or branch.attribute for branch in parsed.branches)
        self._is_inside = all(branch.steps and not _starts_beside(branch.steps) for branch in parsed.branches)
        # The selector for `Node.select`, if that gives the same at the same cost.
        is_standard = self._is_inside and self._gives_elements and not self._needles
        self.native = _native(parsed.branches) if is_standard else None

    def select(self, node: Node, cache: PageCache) -> Iterable[Element | str]:
        """The matching elements, or the strings that ::text and ::attr() read from them."""
        if self._gives_elements:
            return self.elements(node, cache)
        return (value for _, value in self.located(node, cache))

    def elements(self, node: Node, cache: PageCache) -> Iterable[Element]:
        """The matching elements, whatever a pseudo-element would read from them."""
        self._mark(node, cache)
        if len(self._searches) == 1:
            return self._searches[0][1](node, cache)
        found = {element for _, search in self._searches for element in search(node, cache)}
        return sorted(found, key=lambda element: _position(element, cache))

    def located(self, node: Node, cache: PageCache) -> Iterable[tuple[Node, Element | str]]:
        """What `select` gives, each with the node that it came from."""
        self._mark(node, cache)
        found: Iterable[tuple[Node, Element | str]]
        if len(self._searches) == 1:
            branch, search = self._searches[0]
            if not (branch.text or branch.deep):
                return _read(branch, search(node, cache))
            matches = list(search(node, cache))
            found = _read(branch, matches)
            if len(matches) < 2 or (self._is_inside and not _are_nested(matches)):
                return found  # already in order, so the page's nodes need not be numbered
        else:
            found = (pair for branch, search in self._searches for pair in _read(branch, search(node, cache)))
        return sorted(dict.fromkeys(found), key=lambda pair: _position(pair[0], cache))

    def _mark(self, node: Node, cache: PageCache) -> None:
        if self._needles:
            for root in {root_of(node), root_of(cache.origin(node))}:
                if cache.count(("marked", self, root)) == 1:
                    for mark, needle in self._needles:
                        _mark_containers(root, mark, needle)


@lru_cache(maxsize=1024)
def compile_css(source: str) -> CssSelector:
    return CssSelector(source)


def _searches(branches: tuple[Branch, ...]) -> list[tuple[Branch, Search]]:
    alike = len({replace(branch, steps=()) for branch in branches}) == 1
    if alike and all(branch.steps and not _starts_beside(branch.steps) for branch in branches):
        return [(branches[0], _inside(*(branch.steps for branch in branches)))]
    return [(branch, _search(branch.steps)) for branch in branches]


def _native(branches: tuple[Branch, ...]) -> str | None:
    css = ", ".join(standard_css(branch.steps) for branch in branches)
    return None if css == ":scope" or any(_looks_at_other_rows(branch.steps) for branch in branches) else css


def _are_nested(matches: list[Element]) -> bool:
    """In document order, a match that holds any other holds the next."""
    return any(match in following.ancestors for match, following in pairwise(matches))


def _starts_beside(steps: tuple[Step, ...]) -> bool:
    return steps[0][0] in ("+", "~")


def _search(steps: tuple[Step, ...]) -> Search:
    if not steps or steps == (("", ":scope"),):
        return lambda node, _: [node] if isinstance(node, Element) else elements(node)
    if not _starts_beside(steps):
        return _inside(steps)
    combinator, compound = steps[0]
    return (_adjacent if combinator == "+" else _later)(compound, _search(steps[1:]))


def _inside(*branches: tuple[Step, ...]) -> Search:
    css = ", ".join(map(standard_css, branches))

    def direct(node: Node, _: PageCache) -> Iterator[Element]:
        first = node.select_one(css)  # most fields want no more
        if first is not None:
            yield first
            yield from node.select(css)[1:]

    def indexed(node: Node, cache: PageCache) -> Iterable[Element]:
        if cache.count(indexed) < MANY_ROWS:
            return direct(node, cache)
        root = root_of(node)
        return cache.memoize((css, root), lambda: _by_ancestor(root.select(css))).get(node, ())

    if css == ":scope":
        return _search(())
    return indexed if ":scope" not in css and any(map(_looks_at_other_rows, branches)) else direct


def _looks_at_other_rows(steps: tuple[Step, ...]) -> bool:
    """Whether matching inside one row can cost a walk over all of them."""
    outer = "".join(compound for _, compound in steps[:-1])
    return ":nth-" in outer or ":has(" in outer or any(combinator == "~" for combinator, _ in steps)


def _by_ancestor(matches: list[Element]) -> dict[Node, list[Element]]:
    index: dict[Node, list[Element]] = defaultdict(list)
    for match in matches:
        for ancestor in match.ancestors:
            index[ancestor].append(match)
    return index


def _adjacent(compound: str, rest: Search) -> Search:
    def search(node: Node, cache: PageCache) -> Iterable[Element]:
        sibling = next_element(cache.origin(node))
        if sibling is None or (parent := sibling.parent) is None:
            return ()
        if ":nth-" in compound:  # counting siblings for each row would be quadratic
            fits = sibling in cache.memoize(
                (search, parent), lambda: set(parent.select(f":scope > {compound}"))
            )
        else:
            fits = sibling.matches(compound)
        return rest(sibling, cache) if fits else ()

    return search


def _later(compound: str, rest: Search) -> Search:
    def link_siblings(parent: Node, cache: PageCache) -> dict[Node, Element | None]:
        """For each child, the next one that leads to a match."""
        matching = set(parent.select(f":scope > {compound}"))
        links: dict[Node, Element | None] = {}
        upcoming = None
        for child in reversed(list(elements(parent))):
            links[child] = upcoming
            if child in matching and any(rest(child, cache)):
                upcoming = child
        return links

    def search(node: Node, cache: PageCache) -> Iterator[Element]:
        node = cache.origin(node)
        if (parent := node.parent) is None:
            return
        links = cache.memoize((search, parent), lambda: link_siblings(parent, cache))
        seen: set[Element] = set()
        while (sibling := links.get(node)) is not None:
            for match in rest(sibling, cache):
                if match not in seen:
                    seen.add(match)
                    yield match
            node = sibling

    return search


def _read(branch: Branch, matches: Iterable[Element]) -> Iterator[tuple[Node, Element | str]]:
    for match in matches:
        if branch.text:
            for node in match.descendants if branch.deep else match:
                if isinstance(node, Text | CData) and (node.parent == match or not _in_code(node)):
                    yield node, TextNode(node.data)
        elif branch.attribute:
            for element in chain([match], match.iter_elements() if branch.deep else ()):
                if (value := element.attr(branch.attribute)) is not None:
                    yield element, value
        else:
            yield match, match


def _in_code(node: Node) -> bool:
    return isinstance(node.parent, Element) and node.parent.tag in ("script", "style")


def _position(node: Node, cache: PageCache) -> int:
    return cache.positions(root_of(node)).get(node, -1)


def _mark_containers(root: Node, mark: str, needle: str) -> None:
    """Set the attribute that stands for :contains() on each element whose text holds the needle."""
    pending = [root] if isinstance(root, Element) else list(elements(root))
    while pending:
        element = pending.pop()
        text = element.text
        if needle in text or (" " in needle and needle in " ".join(text.split())):
            element.attrs[mark] = ""
            pending.extend(elements(element))
