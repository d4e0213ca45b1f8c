"""XML in the same nodes as HTML. No entity that a document declares is ever resolved.

The slips that feed readers put up with are repaired, each with a warning. A document that is cut short, or
whose rows' tags do not match, is refused: rows may be missing from it.
"""

import re
from collections import defaultdict
from html import escape
from typing import NamedTuple
from xml.parsers import expat

import turbohtml
from turbohtml import Document

from collector.extract.errors import FormatError
from collector.extract.formats.json_data import Warn
from collector.extract.formats.xml_names import NameTable, XmlNames, local_part
from collector.extract.formats.xml_repairs import repaired, sloppy, without_entities

OPENING = re.compile(r"<(?:\?xml|rss|feed|rdf:RDF|urlset|sitemapindex)[\s>]")
HTML_PAGE = re.compile(r"<(?:!doctype\s+html|html)[\s>]", re.IGNORECASE)
HTML_ROOTS = re.compile("html|head|body|div|h[1-6]|p|title|script|style|meta|br?|center|pre|span", re.I)


class XmlDocument(NamedTuple):
    tree: Document
    names: XmlNames


def parse_xml(text: str, warn: Warn = lambda *_: None) -> XmlDocument:
    text = without_entities(text.lstrip(), warn)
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
        self._pieces: list[str] = []
        self._start_tags: list[tuple[int, str, dict[str, str]]] = []  # those to spell later, by their place
        self._end_tags: list[tuple[int, str]] = []
        self._scopes: list[dict[str, str]] = [{}]
        self._namespaces: dict[str, set[str]] = defaultdict(set, xml=set())
        self._elements: dict[tuple[str, str | None], None] = {}
        self._attributes: dict[tuple[str, str | None], None] = {}

    @property
    def is_complete(self) -> bool:
        return bool(self.root) and len(self._scopes) == 1

    def read(self, text: str) -> None:
        add = self._pieces.append
        self.parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.specified_attributes = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = lambda data: add(escape(data, False))
        parser.Parse(text, True)

    def document(self) -> XmlDocument:
        namespaces, pieces = dict(self._namespaces), self._pieces
        names = XmlNames(NameTable(self._elements, namespaces), NameTable(self._attributes, namespaces))
        tags = {name: names.elements.in_tree(name) for name, _ in self._elements}
        # The tree's parser wants prefixes declared, and the declarations are no part of the data.
        prefixes = [prefix for prefix in namespaces if prefix not in ("xml", "") and ":" not in prefix]
        declarations = {f"xmlns:{prefix}": f"urn:{prefix}" for prefix in prefixes}
        for place, name, written in self._start_tags:
            attributes = _attributes_in_tree(written, names.attributes)
            pieces[place] = _start_tag(tags[name], attributes if place else attributes | declarations)
        for place, name in self._end_tags:
            pieces[place] = f"</{tags[name]}>"
        tree = turbohtml.parse_xml("".join(pieces))
        if tree.root is not None:
            for name in declarations:
                del tree.root.attrs[name]
        return XmlDocument(tree, names)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        scope = self._scopes[-1]
        keys = "".join(attributes) if attributes else ""
        if "xmlns" in keys:
            scope = scope | self._take_declarations(attributes)
        self._scopes.append(scope)
        self._elements[name, self._namespace_of(name) if ":" in name else scope.get("")] = None
        for key in attributes:
            self._attributes[key, self._namespace_of(key) if ":" in key else None] = None
        if ":" in name or ":" in keys or not self.root:
            self.root = self.root or name
            self._start_tags.append((len(self._pieces), name, attributes))
            self._pieces.append("")
        else:
            self._pieces.append(_start_tag(name, attributes) if attributes else f"<{name}>")

    def _end(self, name: str) -> None:
        self._scopes.pop()
        if ":" in name:
            self._end_tags.append((len(self._pieces), name))
        self._pieces.append(f"</{name}>")

    def _take_declarations(self, attributes: dict[str, str]) -> dict[str, str]:
        keys = [key for key in attributes if key.partition(":")[0] == "xmlns"]
        declared = {key.partition(":")[2]: attributes.pop(key) for key in keys}
        for prefix in filter(None, declared):
            self._namespaces[prefix].add(declared[prefix])
        return declared

    def _namespace_of(self, name: str) -> str | None:
        prefix = name.rpartition(":")[0]
        self._namespaces.setdefault(prefix, set())  # feeds also use prefixes that they never declare
        return self._scopes[-1].get(prefix)


def _start_tag(name: str, attributes: dict[str, str]) -> str:
    tag = f"<{name}"
    for key, value in attributes.items():
        tag += f' {key}="{escape(value)}"'
    return tag + ">"


def _attributes_in_tree(written: dict[str, str], table: NameTable) -> dict[str, str]:
    if ":" not in "".join(written):
        return written
    attributes = {table.in_tree(name): value for name, value in written.items()}
    for name, value in written.items():
        attributes.setdefault(local_part(name), value)
    return attributes


def _read_repaired(text: str, warn: Warn, original: expat.ExpatError) -> XmlReader:
    text = repaired(_from_opening(text, warn), warn)
    reader = XmlReader()
    try:
        reader.read(text)
    except expat.ExpatError:
        rest = text.encode()[reader.parser.ErrorByteIndex :].decode(errors="replace")
        # With end tags of its own elements there, the rest is more of the data.
        if not reader.is_complete or f"</{reader.root}>" in rest or re.search(f"<{reader.root}[ />]", rest):
            raise
        warn(sloppy("what follows its end was passed over"), rest)
    if HTML_ROOTS.fullmatch(reader.root) and "www.w3.org/1999/xhtml" not in text[:2000]:
        raise original
    return reader


def _from_opening(text: str, warn: Warn) -> str:
    """Without what a server printed first, such as a PHP warning."""
    opening = OPENING.search(text)
    before = text[: opening.start()] if opening else ""
    if not before or HTML_PAGE.search(before) or not _is_junk(before, text[len(before) :]):
        return text
    warn(sloppy("what stands before its start was passed over"), before)
    return text[len(before) :]


def _is_junk(before: str, rest: str) -> bool:
    """Whether it is neither a prolog nor the start of a document round the rest."""
    reader = XmlReader()
    try:
        reader.read(before + "<end/>")
    except expat.ExpatError as error:
        return bool(error.code != expat.errors.codes[expat.errors.XML_ERROR_NO_ELEMENTS])
    return rest.startswith("<?xml")
