"""Mends the text of XML that is not well-formed in the ways that feeds are not. Each repair is a warning."""

import re
from collections.abc import Callable
from html import escape
from html.entities import html5
from xml.parsers import expat

from collector.extract.formats.json_data import Warn

PREDEFINED = frozenset({"amp", "lt", "gt", "quot", "apos"})
LITERAL = r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:]]>|\Z)"
REFERENCE = re.compile(rf"{LITERAL}|&([^\s#&;<>\"']+);", re.DOTALL)
DECLARED = re.compile(r"<!ENTITY\s+([^\s%]+)")
CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
NUMERIC_REFERENCES = re.compile(rf"{LITERAL}|((?:&#(?:[0-9]{{1,7}}|[xX][0-9a-fA-F]{{1,6}});)+)", re.DOTALL)
BARE_AMPERSAND = re.compile(rf"{LITERAL}|(&)(?!(?:amp|lt|gt|quot|apos|#[0-9]+|#x[0-9a-fA-F]+);)", re.DOTALL)
TAG = r"""</?[^\W\d][\w.:-]*+(?:\s++[\w.:-]++\s*+=\s*+(?:"[^"]*+"|'[^']*+'))*+\s*+/?>"""
MARKUP = re.compile(rf"{LITERAL}|({TAG}|<(?![!?/]|[^\W\d])|]]>)", re.DOTALL)
VOID_TAG = re.compile(r"<(br|hr|img)(?:\s.*)?(?<!/)>", re.DOTALL | re.IGNORECASE)
# The elements in which feeds put HTML. One that runs into another, or into the next row, was never closed.
PROSE_TAGS = "title|description|summary|content|content:encoded"
PROSE = re.compile(
    rf"""{LITERAL}|(<({PROSE_TAGS})(?:\s[^<>]*+)?(?<!/)>
    (?:[^<]++|<(?!/?(?:{PROSE_TAGS}|item|entry)[\s/>]|!\[CDATA))*+</\2>)""",
    re.DOTALL | re.VERBOSE,
)


def without_entities(text: str, warn: Warn) -> str:
    declared = frozenset(DECLARED.findall(text))
    has_dtd = "<!DOCTYPE" in text[:2000]  # where XHTML and its like define HTML's names

    def replace(reference: re.Match[str]) -> str:
        name = reference[1]
        if not name or name in PREDEFINED:
            return reference[0]
        if name not in declared and f"{name};" in html5:
            if not has_dtd:
                warn(sloppy("HTML's entities were read as their characters"), reference[0])
            return "".join(f"&#{ord(character)};" for character in html5[f"{name};"])
        warn("An XML entity was left as it is written: entities are never resolved.", reference[0])
        return f"&amp;{name};"

    return REFERENCE.sub(replace, text)


def repaired(text: str, warn: Warn) -> str:
    def repair(pattern: re.Pattern[str], mend: Callable[[str], str], done: str, source: str) -> str:
        def replace(found: re.Match[str]) -> str:
            if not found[1] or (mended := mend(found[1])) == found[1]:
                return found[0]
            warn(sloppy(done), source[max(found.start() - 30, 0) : found.end() + 30])
            return mended

        return pattern.sub(replace, source)

    closed = {name.lower() for name in re.findall("(?i)</(br|hr|img)>", text)}
    dropped = "control characters were dropped"
    text = repair(re.compile(f"({CONTROL.pattern})"), _without_controls, dropped, text)
    text = repair(NUMERIC_REFERENCES, _valid_references, "references to no character were mended", text)
    text = repair(BARE_AMPERSAND, escape, "a bare & was read as text", text)
    text = repair(MARKUP, lambda tag: _valid_markup(tag, closed), "stray markup was mended", text)
    return repair(PROSE, _valid_prose, "HTML that is not XML was read as text", text)


def _without_controls(text: str) -> str:
    return CONTROL.sub(lambda found: " " if found[0] in "\v\f" else "", text)


def _valid_references(references: str) -> str:
    """Emoji are often written as the two halves of a surrogate pair."""
    codes = [int(code[1:], 16) if code[0] in "xX" else int(code) for code in re.findall(r"\w+", references)]
    written = "".join(chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes)
    valid = _without_controls(written.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    if valid == written and "X" not in references and max(codes) <= 0x10FFFF:
        return references
    return "".join(f"&#{ord(character)};" for character in valid)


def _valid_markup(markup: str, closed: set[str]) -> str:
    if markup in ("<", "]]>"):
        return escape(markup)
    if (void := VOID_TAG.fullmatch(markup)) and void[1].lower() not in closed:
        markup = f"{markup[:-1]}/>"
    return "<" + markup[1:].replace("<", "&lt;")


def _valid_prose(element: str) -> str:
    """With its HTML escaped, as the feed should have had it, unless that is well-formed."""
    try:
        expat.ParserCreate().Parse(element, True)
    except expat.ExpatError:
        start, end = element.index(">") + 1, element.rindex("<")
        return element[:start] + element[start:end].replace("<", "&lt;") + element[end:]
    return element


def sloppy(repair: str) -> str:
    return f"A page is not well-formed XML, and {repair}."
