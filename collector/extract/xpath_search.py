"""Runs XPath expressions from a row."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from turbohtml import Document, Node, XPath

from collector.extract.css_search import TextNode, compile_css
from collector.extract.errors import SelectorError
from collector.extract.trees import Memo, root_of
from collector.spider.css import standard_xpath

NEXT_SIBLING = re.compile(r"(?:\./)?following-sibling::([a-z][a-z0-9]*|\*)\[1\](/[^|]*)?")


class Xpath:
    def __init__(self, source: str) -> None:
        self._source = source
        expression = standard_xpath(source) or "."
        self._absolute = expression.lstrip("( ").startswith("/") and "|" not in expression
        self._gives_attributes = bool(re.search(r"@[\w*-]+\s*$", expression))
        # The engine lists every later sibling to find the first, which is quadratic over rows.
        shortcut = NEXT_SIBLING.fullmatch(expression)
        self._sibling = compile_css(f"~ {shortcut[1]}") if shortcut else None
        self._evaluate = XPath(f".{shortcut[2] or ''}" if shortcut else expression)

    def select(self, node: Node, memo: Memo) -> Iterable[Any]:
        """Nodes and strings, or the one number, boolean or string that the expression computes."""
        if self._absolute:
            root = root_of(memo.origin(node))
            return memo.once((self, root), lambda: self._results(root))
        if self._sibling:
            sibling = next(iter(self._sibling.elements(node, memo)), None)
            return () if sibling is None else self._results(sibling)
        if isinstance(node, Document) and node.root:  # a path may leave out the root element, or name it
            return self._results(node.root) or self._results(node)
        return self._results(node)

    def _results(self, node: Node) -> list[Any]:
        try:
            result = self._evaluate(node)
        except (ValueError, TypeError, RecursionError, RuntimeError) as error:
            raise SelectorError(f'The XPath "{self._source}" cannot be evaluated.', str(error)) from None
        if isinstance(result, float):
            return [int(result) if result.is_integer() else result] if result - result == 0 else []
        if isinstance(result, bool):
            return [result]
        found = result if isinstance(result, list) else [result]
        if self._gives_attributes:
            return found
        return [TextNode(item) if isinstance(item, str) else item for item in found]


@lru_cache(maxsize=1024)
def compile_xpath(source: str) -> Xpath:
    return Xpath(source)
