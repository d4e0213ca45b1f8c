"""XML without namespaces, in the same nodes as HTML. No entity that a document declares is ever resolved."""

import re
from html import escape
from html.entities import html5
from xml.parsers import expat

import turbohtml
from turbohtml import Document

from collector.extract.errors import FormatError

PREDEFINED = frozenset({"amp", "lt", "gt", "quot", "apos"})
REFERENCE = re.compile(r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:]]>|\Z)|&([^\s#&;<>\"']+);", re.DOTALL)
DECLARED = re.compile(r"<!ENTITY\s+([^\s%]+)")


def parse_xml(text: str) -> tuple[Document, list[str]]:
    """The tree, and the entity references that were left in it as they are written."""
    unresolved: list[str] = []
    declared = frozenset(DECLARED.findall(text))

    def escape_reference(reference: re.Match[str]) -> str:
        name = reference[1]
        if not name or name in PREDEFINED:
            return reference[0]
        if name not in declared and f"{name};" in html5:  # feeds often use HTML's names
            return "".join(f"&#{ord(character)};" for character in html5[f"{name};"])
        unresolved.append(reference[0])
        return f"&amp;{name};"

    try:
        return turbohtml.parse_xml(
            _without_namespaces(REFERENCE.sub(escape_reference, text.lstrip()))
        ), unresolved
    except (expat.ExpatError, turbohtml.HTMLParseError, ValueError) as error:
        raise FormatError(f"It is not XML: {error}.") from None


def _without_namespaces(text: str) -> str:
    pieces: list[str] = []

    def start(name: str, attributes: dict[str, str]) -> None:
        kept: dict[str, str] = {}
        for key, value in attributes.items():
            if key.partition(":")[0] != "xmlns" and (":" not in key or _local(key) not in attributes):
                kept.setdefault(_local(key), value)
        spelled = "".join(f' {key}="{escape(value)}"' for key, value in kept.items())
        pieces.append(f"<{_local(name)}{spelled}>")

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.specified_attributes = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda name: pieces.append(f"</{_local(name)}>")
    parser.CharacterDataHandler = lambda data: pieces.append(escape(data, quote=False))
    parser.Parse(text, True)
    return "".join(pieces)


def _local(name: str) -> str:
    return name.rpartition(":")[2]
