"""What a class name is worth: whether it names a thing, a state or a look, or was made by a build tool."""

import re
from enum import Enum
from functools import lru_cache
from itertools import product

from turbohtml import Element

from collector.infer.fields.names import words_of

STATE = re.compile(
    r"(?:.*[-_])?(?:odd|even|active|selected|current|featured|highlight(?:ed)?|sticky|hidden|visible|alt)"
    r"(?:[-_](?:row|color).*)?|(?:(?!col).*[-_])?(?:first|last)|(?:is|has|status|format|tag|category)-.*"
    r"|product_(?:cat|tag)-.*|.*--.*|new|sale|on-?sale|hot|open|closed|(?:in|out-?of)-?stock|sold-?out"
    r"|(?:even|odd|alt)row|(?:row|r|bg|line)[012ab]|dark|light|zebra|striped?|[a-z_-]+[-_]\d+",
    re.IGNORECASE,
)
UTILITY = re.compile(
    r"-?(?:[mp][trblxyse]?|[whzg]|gap|gx|gy|space|col|cols|offset|order|min|max|size|top|left|right|bottom"
    r"|inset|leading|tracking|font|fw|fs|lh|bg|d|align|halign|valign|justify|self|items|object|overflow"
    r"|opacity|duration|ring|divide|aspect|line-clamp|pull|position|display|uk|pure-u|row-cols"
    r"|cursor|whitespace|break|shrink|basis|outline|fill|stroke|translate|scale|animate|ease|backdrop|pointer"
    r"|Mui(?:Grid2?|Box|Stack|Paper|Typography|Container))-(?!first|last).+"
    r"|ant-(?:row|col|space|typography).*|chakra-(?:stack|text|heading|link)|text-(?:\w+-)?foreground"
    r"|grow|capitalize|tabular-nums|list-none|no-underline|line-through|select-none|isolate|antialiased"
    r"|text-(?:xs|sm|md|base|lg|\d?xl|left|right|center|start|end|muted|white|black|dark|light|primary"
    r"|secondary|success|danger|warning|info|truncate|nowrap|uppercase|body|decoration.*|\w+-\d+)"
    r"|(?:flex|grid|border|rounded|shadow|float|btn|container|transition|inline|img)(?:-.+)?"
    r"|table(?:-(?:striped|hover|bordered|sm|responsive|condensed))?"
    r"|row|col|span\d+|h[1-6]|block|group|relative|absolute|truncate|clearfix|small|large|bold|italic|lead"
    r"|underline|uppercase|left|right|center|notranslate|docutils|wrapper|inner|.*[:\[/!].*"
)
MODULE = re.compile(r"(_?[A-Za-z][\w-]*?[A-Za-z])(_{1,3})((?=[\w-]*[\dA-Z])[A-Za-z\d][\w-]{4,7})(?:_\d+)?")
GENERATED = re.compile(r"(?:css|sc|jsx|svelte|emotion|jss|astro|ng|tw)-.+|_.*\d.*|.*\d[a-zA-Z]+\d.*")


class ClassKind(Enum):
    NAME = "name"
    MODULE = "module"  # a name with a hash after it
    UTILITY = "utility"
    GENERATED = "generated"
    STATE = "state"


@lru_cache(maxsize=4096)
def class_kind(name: str) -> ClassKind:
    if UTILITY.fullmatch(name):
        return ClassKind.UTILITY
    if module_stem(name):
        return ClassKind.MODULE
    if is_generated(name):
        return ClassKind.GENERATED
    return ClassKind.STATE if STATE.fullmatch(name) and not name.startswith("toctree") else ClassKind.NAME


def module_stem(name: str) -> str | None:
    """The lasting part of a CSS module's class: `Card_title__` of `Card_title__x8Yz1`."""
    match = MODULE.fullmatch(name)
    if not match or re.fullmatch(r"[A-Za-z][a-z]+(?:[-_]?[A-Z]?[a-z]{2,})*(?:[-_]\d+)?", match[3]):
        return None
    return match[1] + match[2]


def is_generated(name: str) -> bool:
    case_changes = re.findall(r"[a-z][A-Z]|[A-Z]{2}[a-z]|\d[a-z]", name)
    is_hash = name.isalnum() and 5 <= len(name) <= 8 and len(case_changes) > 1
    return is_hash or bool(GENERATED.fullmatch(name) or re.fullmatch(r"[a-z]{1,2}\d[a-z\d]{3,6}", name))


def classes_of(element: Element) -> list[str]:
    return (element.attr("class") or "").split()


def name_classes(element: Element) -> frozenset[str]:
    """The classes that say what an element is."""
    return _split_classes(element.attr("class") or "")[0]


def stable_classes(element: Element) -> frozenset[str]:
    """The classes that an element has in common with others of its kind on the page."""
    return _split_classes(element.attr("class") or "")[1]


def similar_classes(one: Element, other: Element) -> bool:
    ours, theirs = stable_classes(one), stable_classes(other)
    return bool(name_classes(one) & name_classes(other)) or len(ours & theirs) * 2 >= len(ours | theirs)


def are_variants(one: Element, other: Element) -> bool:
    """Whether a class of one is a class of the other with a suffix, as `price-big` is."""
    pairs = product(name_classes(one), name_classes(other))
    return any(max(pair).startswith(f"{min(pair)}-") for pair in pairs)


def class_stems(element: Element) -> set[str]:
    """Its names less their last words: "listing" of `listing-premium`."""
    return {re.sub(r"[-_]+[^-_]+$", "", name) for name in name_classes(element)}


def hint_words(element: Element) -> frozenset[str]:
    """The words by which the markup describes an element."""
    identifier = element.attr("id") or ""
    anchor = element.tag not in ("div", "ul", "table", "td") or "section" in name_classes(element)
    return _words(element.attr("class") or "", "" if anchor else identifier, element.attr("role") or "")


@lru_cache(maxsize=4096)
def _split_classes(attribute: str) -> tuple[frozenset[str], frozenset[str]]:
    kinds = {name: class_kind(name) for name in attribute.split()}
    names = frozenset(name for name, kind in kinds.items() if kind in (ClassKind.NAME, ClassKind.MODULE))
    return names, frozenset(name for name, kind in kinds.items() if kind is not ClassKind.STATE)


@lru_cache(maxsize=4096)
def _words(attribute: str, *others: str) -> frozenset[str]:
    about_content = re.compile(r"(?:has|with|no|tag|category|product_cat|product_tag)-")
    names = [name for name in attribute.split() if class_kind(name) is not ClassKind.UTILITY]
    own = [name for name in names if not about_content.match(name)]
    return frozenset(words_of(" ".join([*own, *others])))
