"""The selector dialects: a browser's CSS with parsel's additions, and XPath 1.0.

turbohtml matches standard CSS only, so the additions are split off here or rewritten in standard terms.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from hashlib import blake2b

from collector.frozen import frozen

MARK_PREFIX = "data-collector-contains-"
STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
ESCAPE = r"\\[0-9a-fA-F]{1,6}\s?|\\."
TOKEN = re.compile(rf"{STRING}|{ESCAPE}|\s*[>+~,]\s*|\s+|.", re.DOTALL)
ADDITION = re.compile(
    rf""":(?i:contains)\(\s*(?P<needle>{STRING}|[^"'()]+?)\s*\)"""
    rf"""|\[\s*(?P<name>[\w-]+)\s*!=\s*(?P<value>{STRING}|[^\]]*)\s*\]"""
    rf"|{STRING}|{ESCAPE}"
)
NESTING = {"(": 1, "[": 1, ")": -1, "]": -1}
PSEUDO_ELEMENT = re.compile(r"""::(?:(text)|attr\(\s*["']?([^\s"'()]+)["']?\s*\))$""", re.IGNORECASE)
XPATH_STRING = r""""[^"]*"|'[^']*'"""
XPATH_PREFIX = re.compile(rf"({XPATH_STRING})|(?<![\w.-])[^\W\d][\w.-]*:(?=[^\W\d][\w.-]*+(?!\s*\()|\*)")
XPATH_CALL = re.compile(rf"{XPATH_STRING}|([^\W\d][\w.-]*(?::[\w.-]+)?)\s*\(")
HAS_CLASS = re.compile(rf"{XPATH_STRING}|has-class\(((?:\s*(?:{XPATH_STRING})\s*,?)+)\)")
NAME = r"[A-Za-z_][\w-]*+"
PLAIN_PART = rf"""[.#]{NAME}|\[{NAME}(?:[*^$~]?=(?:{NAME}|"[^"\\\0-\x1f]*"|'[^'\\\0-\x1f]*'))?]"""
PLAIN_COMPOUND = re.compile(rf"(?:{NAME})?(?:{PLAIN_PART}){{0,8}}", re.ASCII)
CSS_HINTS = (
    (r"^\s*(?:/|\./|\(/|@)|/(?:text\(|@)|\[@", "For XPath, write {xpath: ...}."),
    ("::", "The pseudo-elements are ::text and ::attr(name), at the end."),
    (r":(eq|first|last|gt|lt)\b(?!-)", "In place of jQuery's positions, use :nth-child() or :nth-of-type()."),
    (r"@[\w-]+$", "To read an attribute, write {css: ..., attr: ...}."),
    (r"""=\s*[^\s"'\]]*[^\w\s"'\]-]""", "Put quotes around the attribute's value."),
    (r"[.#][\w-]+[:/\[]", "Put a backslash before any of : / [ ] that is part of a class or id."),
    ("", 'Write it as a stylesheet would, such as "div.item > a[href]".'),
)

Step = tuple[str, str]  # a combinator ("" for the first step, " " for a descendant) and a compound selector


@frozen
class Branch:
    """One of the comma-separated parts of a selector."""

    steps: tuple[Step, ...]  # none: the row itself
    text: bool = False  # ::text
    attribute: str | None = None  # ::attr()
    deep: bool = False  # the pseudo-element stands alone, so it reads descendants too


@frozen
class ParsedCss:
    branches: tuple[Branch, ...]
    needles: tuple[tuple[str, str], ...]  # the attribute that stands for each :contains(), and its text


@lru_cache(maxsize=1024)
def parse_css(source: str) -> ParsedCss:
    needles: dict[str, str] = {}

    def standardize(match: re.Match[str]) -> str:
        if match["needle"]:
            needle = _unquote(match["needle"])
            mark = MARK_PREFIX + blake2b(ascii(needle).encode(), digest_size=6).hexdigest()
            needles[mark] = needle
            return f"[{mark}]"
        return f":not([{match['name']}={match['value']}])" if match["name"] else match[0]

    branches = tuple(_branch(steps) for steps in _split(ADDITION.sub(standardize, source.strip())))
    return ParsedCss(branches, tuple(needles.items()))


def standard_css(steps: tuple[Step, ...]) -> str:
    """Steps as a browser reads them. A leading combinator starts from the row."""
    text = " ".join(f"{combinator} {compound}".strip() for combinator, compound in steps)
    return f":scope {text}" if steps[0][0] else text


def standard_xpath(source: str) -> str:
    """An expression without namespace prefixes, and with parsel's `has-class()` written out."""

    def expand(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]
        test = "contains(concat(' ', normalize-space(@class), ' '), concat(' ', {}, ' '))"
        return f"({' and '.join(test.format(name) for name in re.findall(XPATH_STRING, match[1]))})"

    return XPATH_PREFIX.sub(lambda match: match[1] or "", HAS_CLASS.sub(expand, source.strip()))


def css_problem(text: str) -> str | None:
    """A sentence on why this is not a CSS selector, if it is not. The empty one is the row itself."""
    if not text.strip():
        return None
    for branch in parse_css(text).branches:
        if _is_plain(branch.steps) if branch.steps else branch.deep:
            continue
        from turbohtml import Element

        try:
            Element("p").matches(standard_css(branch.steps))
        except (ValueError, RecursionError) as error:
            reason = re.sub(r" at position \d+$", "", str(error).rpartition('": ')[2])
            hint = next(hint for pattern, hint in CSS_HINTS if re.search(pattern, text))
            return f'"{text}" is not a CSS selector: {reason}. {hint}'
    return None


def _is_plain(steps: tuple[Step, ...]) -> bool:
    """Only names, classes, ids and attributes. Most are, and then loading need not import turbohtml."""
    return len(steps) <= 8 and all(part and PLAIN_COMPOUND.fullmatch(part) for _, part in steps)


def xpath_problem(text: str) -> str | None:
    """A sentence on why this is not an XPath expression, if it is not."""
    from turbohtml import XPath

    expression = standard_xpath(text) or "."
    cure = "Write it in XPath 1.0, such as .//a[@class='next']/@href."
    try:
        XPath(expression)
    except (ValueError, TypeError, RecursionError) as error:
        return f'"{text}" is not an XPath expression: {str(error).removeprefix("xpath: ")}. {cure}'
    unknown = [name for name in XPATH_CALL.findall(expression) if name and not _is_xpath_function(name)]
    if unknown:
        return f'"{text}" is not an XPath expression: there is no function {unknown[0]}(). {cure}'
    return None


def _is_xpath_function(name: str) -> bool:
    """The engine looks a function up only when it comes to call it."""
    from turbohtml import Element

    try:
        Element("p").xpath(f"{name}()")
    except (ValueError, TypeError) as error:
        return name in ("and", "or", "div", "mod") or "unknown function" not in str(error)
    return True


def _split(source: str) -> Iterator[list[Step]]:
    steps: list[Step] = []
    combinator = compound = ""
    depth = 0
    for token in TOKEN.findall(source):
        symbol = token.strip()
        if depth or symbol not in ("", ">", "+", "~", ","):
            depth += NESTING.get(token, 0)
            compound += token
        elif symbol == ",":
            yield [*steps, (combinator, compound)]
            steps, combinator, compound = [], "", ""
        else:
            if compound or combinator:
                steps.append((combinator, compound))
            combinator, compound = symbol or " ", ""
    yield [*steps, (combinator, compound)]


def _branch(steps: list[Step]) -> Branch:
    if len(steps) > 1 and steps[0] == ("", ":scope"):
        steps = steps[1:]
    combinator, last = steps[-1]
    pseudo = PSEUDO_ELEMENT.search(last)
    if not pseudo:
        return Branch(tuple(steps))
    compound = last[: pseudo.start()]
    deep = compound in ("", "*") and not combinator.strip()
    kept = steps[:-1] if deep else [*steps[:-1], (combinator, compound or "*")]
    return Branch(tuple(kept), text=bool(pseudo[1]), attribute=pseudo[2], deep=deep)


def _unquote(literal: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[0][1:].strip()
        return chr(min(int(code, 16), 0x10FFFF)) if re.fullmatch("[0-9a-fA-F]+", code) else escape[0][1:]

    return re.sub(ESCAPE, character, literal[1:-1] if literal[0] in "\"'" else literal)
