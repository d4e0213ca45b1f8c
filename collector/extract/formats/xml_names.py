"""The prefixed names of an XML document, and selectors rewritten for them.

In the tree a name loses its prefix, unless the document also uses its local part with another prefix or none.
So `dc:creator` is usually `creator` there, and `media:title` beside `title` stays `media:title`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import Literal

from collector.spider.css import STRING, XPATH_STRING

NAME = r"[^\W\d][\w.-]*+"
QUALIFIED = rf"{NAME}(?::(?:{NAME}|\*))*+"
XPATH_NAME = re.compile(
    rf"""(?P<function>local-name|name)\(\s*\.?\s*\)\s*=\s*(?P<quote>["'])(?P<compared>[\w.:-]+)(?P=quote)
    | {XPATH_STRING} | \${NAME}
    | (?:(?P<axis>//\s*|@\s*|(?<![\w.-]){NAME}\s*::\s*)|(?<![\w.-]))(?P<name>{QUALIFIED})(?!\s*(?:\(|::))""",
    re.VERBOSE,
)
# The tree's own local-name() keeps a prefix. A comparison with a name is left to XPATH_NAME.
LOCAL_NAME = re.compile(rf"""{XPATH_STRING}|local-name\((?P<node>[^()]*)\)(?!\s*=\s*["'])""")
GOES_ON = re.compile(r"\s*(?:\[(?!\d)|/(?!/?(?:text|node)\())")
CSS_NAME = re.compile(
    rf"""{STRING} | (?P<opening>\[\s*|::attr\(\s*)(?P<attribute>[\w-]+(?:\\?:|\|)[\w-]+)
    | \[(?:{STRING}|[^]])*] | :(?!is|not|has|where)[\w-]+\([^)]*\) | (?<!\\)[.\#:](?:[\w-]|\\.)+
    | (?:(?P<prefix>[\w-]+|\*)(?:\\:|\|))?(?P<local>(?:[\w-]|\\\.)+)""",
    re.VERBOSE,
)
OPERATORS = frozenset({"and", "or", "div", "mod"})
ENDS_OPERAND = re.compile(r"""[\w.)\]"'*]\s*$""")


class NameTable:
    """The names of a document's elements, or those of its attributes."""

    def __init__(self, written: Iterable[tuple[str, str | None]], namespaces: dict[str, set[str]]) -> None:
        """Takes each name as it is written, with its namespace, and the namespaces of each prefix."""
        self._namespaces = namespaces
        self._uses: dict[str, dict[str, set[str | None]]] = defaultdict(dict)
        for name, namespace in written:
            self._uses[local_part(name)].setdefault(name, set()).add(namespace)

    def in_tree(self, name: str) -> str:
        local = local_part(name)
        return name if len(self._uses[local]) > 1 else local

    def matches(self, name: str) -> list[str]:
        """The names in the tree that a selector's name may mean. A plain one comes first."""
        prefix, _, local = name.rpartition(":")
        if prefix not in self._namespaces:
            return list(dict.fromkeys([local, *map(self.in_tree, self._uses.get(local, ()))]))
        spellings = self._uses.values() if local == "*" else [self._uses.get(local, {})]
        return [
            self.in_tree(written)
            for uses in spellings
            for written, namespaces in uses.items()
            if written.rpartition(":")[0] == prefix or namespaces <= self._namespaces[prefix]
        ]

    def is_prefixed(self, name: str) -> bool:
        return name.rpartition(":")[0] in self._namespaces


class XmlNames:
    """Rewrites a selector as a list of selectors, of which the first that finds something counts."""

    def __init__(self, elements: NameTable, attributes: NameTable) -> None:
        self.elements = elements
        self.attributes = attributes
        self.base_attribute = self.attribute("xml:base")

    def attribute(self, name: str) -> str | None:
        """An attribute's name in the tree. A prefixed one also has its local name, if that was free."""
        return next(iter(self.attributes.matches(name)), None)

    def xpaths(self, source: str, reads_attribute: bool = False) -> list[str]:
        """A plain name is the plain element; then any that has no plain sibling; then any at all.

        The last is for `link/@href` where only `atom:link` has one. Empty text is no reason to look further.
        """

        source = LOCAL_NAME.sub(_without_prefix, source)

        def widest(found: re.Match[str]) -> str:
            goes_on = reads_attribute or GOES_ON.match(source, found.end())
            return self._xpath(found, "any" if goes_on else "siblings")

        rewrites = (partial(self._xpath, reach="plain"), partial(self._xpath, reach="siblings"), widest)
        return list(dict.fromkeys(XPATH_NAME.sub(rewrite, source) for rewrite in rewrites))

    def css_selectors(self, source: str) -> list[str]:
        passes = (CSS_NAME.sub(partial(self._css, loose=loose), source) for loose in (False, True))
        return list(dict.fromkeys(passes))

    def _xpath(self, found: re.Match[str], reach: Literal["plain", "siblings", "any"]) -> str:
        if compared := found["compared"]:
            if found["function"] == "name" and not self.elements.is_prefixed(compared):
                return found[0]
            return f"({_any_name(self.elements.matches(compared) + self.attributes.matches(compared))})"
        name, axis = found["name"], found["axis"] or ""
        if not name or (
            name in OPERATORS and not axis and ENDS_OPERAND.search(found.string, 0, found.start())
        ):
            return found[0]
        table = self.attributes if axis.startswith(("@", "attribute")) else self.elements
        names = table.matches(name)
        if table.is_prefixed(name):
            return axis + (names[0] if len(names) == 1 and ":" not in names[0] else f"*[{_any_name(names)}]")
        plain, *prefixed = names
        among_children = not axis or axis.startswith("child")
        if not prefixed or table is self.attributes or (reach == "plain" and not among_children):
            return axis + plain
        if reach == "any":
            return f"{axis}*[{_any_name(names)}]"
        return f"{axis}*[self::{plain} or (({_any_name(prefixed)}) and not(../{plain}))]"

    def _css(self, found: re.Match[str], loose: bool) -> str:
        if found["attribute"]:
            written = re.sub(r"\\:|\|", ":", found["attribute"])
            name = self.attribute(written) or written
            return found["opening"] + (_css_name(name) if found["opening"].startswith("[") else name)
        if not found["local"]:
            return found[0]
        name = ":".join(filter(None, (found["prefix"], found["local"].replace("\\", ""))))
        names = self.elements.matches(name)
        if not (loose or found["prefix"] == "*" or self.elements.is_prefixed(name)):
            names = names[:1]
        if len(names) == 1:
            return _css_name(names[0])
        return f":is({', '.join(map(_css_name, names))})" if names else ":not(*)"


def local_part(name: str) -> str:
    return name.rpartition(":")[2]


def _without_prefix(call: re.Match[str]) -> str:
    if call["node"] is None:
        return call[0]
    name = f"name({call['node']})"
    return f"substring({name}, string-length(substring-before({name}, ':')) + contains({name}, ':') + 1)"


def _any_name(names: list[str]) -> str:
    return " or ".join(f"name()='{name}'" for name in names) or "false()"


def _css_name(name: str) -> str:
    return re.sub("[:.]", r"\\\g<0>", name)
