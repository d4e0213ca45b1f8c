"""Runs XPath expressions from a row."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from turbohtml import Document, Node, XPath

from collector.extract.errors import SelectorError
from collector.extract.formats.trees import PageCache, root_of
from collector.extract.selectors.css import TextNode
from collector.spider.css import standard_xpath

AXIS_STEP = re.compile(
    r"""(?:\./)?(?P<direction>following|preceding)(?P<siblings>-sibling)?::
    (?P<test>(?:[\w.-]+|\*)(?:\[(?:@|contains\()[^][()]*\)?\])?)(?P<nearest>\[1\])?(?P<rest>/(?:(?!\.\.|::)[\w/@*.-]|\(\))*)?""",
    re.VERBOSE,
)

# A plain path that starts upwards, as `../title` does, finds the same from each of a parent's rows.
UPWARDS = re.compile(r"(?:\./)?(?:\.\.|parent::|ancestor::)(?:[\w:/@.-]|(?<=[:/@])\*|\(\)|\[[^][]*\])*+")


class AxisStep:
    """A first step such as `following-sibling::p[1]`, by index: the engine lists the axis for each row."""

    def __init__(self, step: re.Match[str]) -> None:
        self._forward = step["direction"] == "following"
        self._among_siblings = bool(step["siblings"])
        self._limit = 1 if step["nearest"] else None
        self._candidates = XPath(step["test"] if step["siblings"] else f".//{step['test']}")

    def nodes(self, node: Node, cache: PageCache) -> Iterator[Node]:
        node = cache.origin(node)
        root = root_of(node)
        container = (node.parent or root) if self._among_siblings else root
        candidates: Any = cache.memoize((self, container), lambda: self._candidates(container))
        positions = cache.positions(root)
        search = bisect_right if self._forward else bisect_left
        unknown = len(positions) if self._forward else 0
        split = search(candidates, positions.get(node, unknown), key=positions.__getitem__)
        order = range(split, len(candidates)) if self._forward else reversed(range(split))
        found = (candidates[index] for index in order)
        apart = (other for other in found if node not in other.ancestors and other not in node.ancestors)
        return islice(apart, self._limit)


class XPathSelector:
    def __init__(self, source: str, sourced: bool) -> None:
        """With `sourced`, each attribute and text comes as a string whose `getparent()` is its element."""
        self._source = source
        self._sourced = sourced
        expression = standard_xpath(source) or "."
        self._absolute = expression.lstrip("( ").startswith("/") and "|" not in expression
        self._upwards = bool(UPWARDS.fullmatch(expression))
        self._gives_attributes = bool(re.search(r"@[\w*-]+\s*$", expression))
        step = AXIS_STEP.fullmatch(expression)
        if step and not step["nearest"] and not (step["siblings"] and step["direction"] == "following"):
            step = None
        self._step = step and AxisStep(step)
        self._evaluate = XPath(f".{step['rest'] or ''}" if step else expression, smart_strings=sourced)

    def select(self, node: Node, cache: PageCache) -> Iterable[Any]:
        """Nodes and strings, or the one number, boolean or string that the expression computes."""
        if self._absolute:
            root = root_of(cache.origin(node))
            return cache.memoize((self, root), lambda: self._results(root))
        if self._upwards and node.parent is not None:
            return cache.memoize((self, node.parent), lambda: self._results(node))
        if self._step:
            return (found for start in self._step.nodes(node, cache) for found in self._results(start))
        if isinstance(node, Document) and node.root:  # a path may leave out the root element, or name it
            return self._results(node.root) or self._results(node)
        return self._results(node)

    def _results(self, node: Node) -> list[Any]:
        try:
            result = self._evaluate(node)
        except (ValueError, TypeError, RecursionError, RuntimeError) as error:
            raise SelectorError(f'The XPath "{self._source}" cannot be evaluated.', str(error)) from None
        if isinstance(result, float):
            return [int(result) if result.is_integer() else result] if math.isfinite(result) else []
        if isinstance(result, bool):
            return [result]
        found = result if isinstance(result, list) else [result]
        if self._gives_attributes or self._sourced:
            return found
        return [TextNode(item) if isinstance(item, str) else item for item in found]


@lru_cache(maxsize=1024)
def compile_xpath(source: str, sourced: bool = False) -> XPathSelector:
    return XPathSelector(source, sourced)
