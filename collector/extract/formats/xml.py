"""XML in the same nodes as HTML. No entity that a document declares is ever resolved.

The slips that feed readers put up with are repaired, each with a warning. A document that is cut short, or
whose tags do not match, is refused: rows may be missing from it.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from html import escape
from html.entities import html5
from typing import NamedTuple
from xml.parsers import expat

import turbohtml
from turbohtml import Document

from collector.extract.errors import FormatError
from collector.extract.formats.json_data import Warn
from collector.extract.formats.xml_names import NameTable, XmlNames, local_part

PREDEFINED = frozenset({"amp", "lt", "gt", "quot", "apos"})
LITERAL = r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:]]>|\Z)"
REFERENCE = re.compile(rf"{LITERAL}|&([^\s#&;<>\"']+);", re.DOTALL)
DECLARED = re.compile(r"<!ENTITY\s+([^\s%]+)")

OPENING = re.compile(r"<(?:\?xml|rss|feed|rdf:RDF|urlset|sitemapindex)[\s>]")
HTML_PAGE = re.compile(r"<(?:!doctype\s+html|html)[\s>]", re.IGNORECASE)
HTML_ROOTS = re.compile("html|head|body|div|h[1-6]|p|title|script|style|meta|br?|center|pre|span", re.I)
CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
NUMERIC_REFERENCES = re.compile(rf"{LITERAL}|((?:&#(?:[0-9]{{1,7}}|[xX][0-9a-fA-F]{{1,6}});)+)", re.DOTALL)
BARE_AMPERSAND = re.compile(rf"{LITERAL}|(&)(?!(?:amp|lt|gt|quot|apos|#[0-9]+|#x[0-9a-fA-F]+);)", re.DOTALL)
TAG = r"""</?[^\W\d][\w.:-]*+(?:\s++[\w.:-]++\s*+=\s*+(?:"[^"]*+"|'[^']*+'))*+\s*+/?>"""
MARKUP = re.compile(rf"{LITERAL}|({TAG}|<(?![!?/]|[^\W\d])|]]>)", re.DOTALL)
VOID_TAG = re.compile(r"<(br|hr|img)(?:\s.*)?(?<!/)>", re.DOTALL | re.IGNORECASE)


class XmlDocument(NamedTuple):
    tree: Document
    names: XmlNames


class StartTag(NamedTuple):
    name: str
    attributes: dict[str, str]


def parse_xml(text: str, warn: Warn = lambda *_: None) -> XmlDocument:
    text = _without_entities(text.lstrip(), warn)
    try:
        try:
            reader = XmlReader()
            reader.read(text)
        except expat.ExpatError as error:
            reader = _read_repaired(text, warn, error)
        return reader.document()
    except (expat.ExpatError, turbohtml.HTMLParseError, ValueError) as error:
        raise FormatError(f"It is not XML: {error}.") from None


class XmlReader:
    """Collects a document's tags and text: how a prefixed name is spelled depends on all the others."""

    def __init__(self) -> None:
        self.root = ""
        self._pieces: list[StartTag | tuple[str] | str] = []  # a tuple of one name is an end tag
        self._scopes: list[dict[str, str]] = [{}]
        self._namespaces: dict[str, set[str]] = defaultdict(set, xml=set())
        self._elements: dict[tuple[str, str | None], None] = {}
        self._attributes: dict[tuple[str, str | None], None] = {}

    @property
    def is_complete(self) -> bool:
        return bool(self.root) and len(self._scopes) == 1

    def read(self, text: str) -> None:
        self.parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.specified_attributes = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = lambda data: self._pieces.append(escape(data, quote=False))
        parser.Parse(text, True)

    def document(self) -> XmlDocument:
        namespaces = dict(self._namespaces)
        names = XmlNames(NameTable(self._elements, namespaces), NameTable(self._attributes, namespaces))
        tags = {name: names.elements.in_tree(name) for name, _ in self._elements}
        # The tree's parser wants prefixes declared, and the declarations are no part of the data.
        declarations = {f"xmlns:{prefix}": f"urn:{prefix}" for prefix in namespaces if prefix != "xml"}
        spelled: list[str] = []
        for piece in self._pieces:
            if isinstance(piece, StartTag):
                attributes = _attributes_in_tree(piece.attributes, names.attributes)
                spelled.append(
                    _start_tag(tags[piece.name], attributes if spelled else attributes | declarations)
                )
            else:
                spelled.append(piece if isinstance(piece, str) else f"</{tags[piece[0]]}>")
        tree = turbohtml.parse_xml("".join(spelled))
        if tree.root is not None:
            for name in declarations:
                del tree.root.attrs[name]
        return XmlDocument(tree, names)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        scope = self._scopes[-1]
        for key in [key for key in attributes if key.partition(":")[0] == "xmlns"] if attributes else ():
            prefix, namespace = key.partition(":")[2], attributes.pop(key)
            scope = scope | {prefix: namespace}
            if prefix:
                self._namespaces[prefix].add(namespace)
        self._scopes.append(scope)
        self._elements[name, self._namespace_of(name) if ":" in name else scope.get("")] = None
        for key in attributes:
            self._attributes[key, self._namespace_of(key) if ":" in key else None] = None
        is_plain = self.root and ":" not in name + "".join(attributes)
        self._pieces.append(_start_tag(name, attributes) if is_plain else StartTag(name, attributes))
        self.root = self.root or name

    def _end(self, name: str) -> None:
        self._scopes.pop()
        self._pieces.append((name,) if ":" in name else f"</{name}>")

    def _namespace_of(self, name: str) -> str | None:
        prefix = name.rpartition(":")[0]
        self._namespaces.setdefault(prefix, set())  # feeds also use prefixes that they never declare
        return self._scopes[-1].get(prefix)


def _start_tag(name: str, attributes: dict[str, str]) -> str:
    if not attributes:
        return f"<{name}>"
    return "<" + " ".join([name, *(f'{key}="{escape(value)}"' for key, value in attributes.items())]) + ">"


def _attributes_in_tree(written: dict[str, str], table: NameTable) -> dict[str, str]:
    if not written:
        return written
    attributes = {table.in_tree(name): value for name, value in written.items()}
    for name, value in written.items():
        attributes.setdefault(local_part(name), value)
    return attributes


def _without_entities(text: str, warn: Warn) -> str:
    declared = frozenset(DECLARED.findall(text))
    has_dtd = "<!DOCTYPE" in text[:2000]  # where XHTML and its like define HTML's names

    def replace(reference: re.Match[str]) -> str:
        name = reference[1]
        if not name or name in PREDEFINED:
            return reference[0]
        if name not in declared and f"{name};" in html5:
            if not has_dtd:
                warn(_sloppy("HTML's entities were read as their characters"), reference[0])
            return "".join(f"&#{ord(character)};" for character in html5[f"{name};"])
        warn("An XML entity was left as it is written: entities are never resolved.", reference[0])
        return f"&amp;{name};"

    return REFERENCE.sub(replace, text)


def _read_repaired(text: str, warn: Warn, original: expat.ExpatError) -> XmlReader:
    text = _repaired(_from_opening(text, warn), warn)
    reader = XmlReader()
    try:
        reader.read(text)
    except expat.ExpatError:
        rest = text.encode()[reader.parser.ErrorByteIndex :].decode(errors="replace")
        # With end tags of its own elements there, the rest is more of the data.
        if not reader.is_complete or f"</{reader.root}>" in rest or re.search(f"<{reader.root}[ />]", rest):
            raise
        warn(_sloppy("what follows its end was passed over"), rest)
    if HTML_ROOTS.fullmatch(reader.root) and "www.w3.org/1999/xhtml" not in text[:2000]:
        raise original
    return reader


def _from_opening(text: str, warn: Warn) -> str:
    """Without what a server printed first, such as a PHP warning."""
    opening = OPENING.search(text)
    before = text[: opening.start()] if opening else ""
    if not before or HTML_PAGE.search(before) or not _is_junk(before, text[len(before) :]):
        return text
    warn(_sloppy("what stands before its start was passed over"), before)
    return text[len(before) :]


def _is_junk(before: str, rest: str) -> bool:
    """Whether it is neither a prolog nor the start of a document round the rest."""
    reader = XmlReader()
    try:
        reader.read(before + "<end/>")
    except expat.ExpatError as error:
        return bool(error.code != expat.errors.codes[expat.errors.XML_ERROR_NO_ELEMENTS])
    return rest.startswith("<?xml")


def _repaired(text: str, warn: Warn) -> str:
    def repair(pattern: re.Pattern[str], mend: Callable[[str], str], done: str, source: str) -> str:
        def replace(found: re.Match[str]) -> str:
            if not found[1] or (mended := mend(found[1])) == found[1]:
                return found[0]
            warn(_sloppy(done), source[max(found.start() - 30, 0) : found.end() + 30])
            return mended

        return pattern.sub(replace, source)

    closed = {name.lower() for name in re.findall("(?i)</(br|hr|img)>", text)}
    dropped = "control characters were dropped"
    text = repair(re.compile(f"({CONTROL.pattern})"), _without_controls, dropped, text)
    text = repair(NUMERIC_REFERENCES, _valid_references, "references to no character were mended", text)
    text = repair(BARE_AMPERSAND, escape, "a bare & was read as text", text)
    return repair(MARKUP, lambda tag: _valid_markup(tag, closed), "stray markup was mended", text)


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


def _sloppy(repair: str) -> str:
    return f"A page is not well-formed XML, and {repair}."
