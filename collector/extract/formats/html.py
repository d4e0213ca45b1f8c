"""The one place where HTML is parsed, and where a node becomes text."""

import re
from collections.abc import Iterator
from html import escape

import turbohtml
from turbohtml import CData, Document, Element, Node, Text

from collector.extract.formats.trees import PageCache
from collector.extract.selectors.css import compile_css
from collector.spider.css import MARK_PREFIX

PARENTS = (Element, Document)
NON_TEXT_TAGS = frozenset({"script", "style"})
BLOCK_NAMES = """
    address article aside blockquote body br button caption center dd details dialog dir div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr legend li main menu nav ol optgroup
    option p pre section select summary table tbody td textarea tfoot th thead title tr ul
"""
BLOCKS = frozenset(BLOCK_NAMES.split())
INVISIBLE = re.compile("[\u200b\u2060\ufeff\u00ad]")  # joiners stay: they are spelling in Persian and emoji
MARKS = re.compile(f' {MARK_PREFIX}[0-9a-f]+=""')
TABLE_PART = re.compile(r"(?:\s|<!--.*?-->)*+<t(?:r|d|h|body|head|foot)[\s>]", re.IGNORECASE | re.DOTALL)
ATTRIBUTES = r"""(?:[^<>"'/]|/(?!>)|"[^"<]*+"|'[^'<]*+')*+"""
XHTML_TOKEN = re.compile(
    rf"""<!--.*?(?:-->|\Z) | <(?P<code>script|style)\b{ATTRIBUTES}>.*?(?:</(?P=code)|\Z)
    | <!\[CDATA\[(?P<data>.*?)(?:]]>|\Z) | <(?P<tag>[a-z][\w:-]*+){ATTRIBUTES}/>""",
    re.VERBOSE | re.DOTALL,
)
VOID_NAMES = "area base br col embed frame hr img input link meta param source track wbr"
VOID_TAGS = frozenset(VOID_NAMES.split())
RAW_TEXT_TAGS = NON_TEXT_TAGS | {"title", "textarea", "iframe", "noembed", "noframes", "template", "select"}
SELF_CLOSED_RAW_TEXT = re.compile(rf"<(?:{'|'.join(sorted(RAW_TEXT_TAGS))})\b{ATTRIBUTES}/>")

DEPTH_CAP = 511  # from here on turbohtml leaves elements empty
AT_DEPTH_CAP = turbohtml.XPath("/*" * DEPTH_CAP)
IS_DEEP = turbohtml.XPath("/*" * 48)  # every step costs, even with no element left


def parse_html(text: str, content_type: str = "") -> Document:
    """The tree that a browser builds. Raises FormatError for a page nested too deeply for any parser."""
    is_xml = "xml" in content_type.partition(";")[0]
    start = text[:500]
    if is_xml or "<?xml" in start or "www.w3.org/1999/xhtml" in start or "DTD XHTML" in start:
        text = _from_xhtml(text, is_xml)
    document = turbohtml.parse(text, positions=False, allow_declarative_shadow_roots=False)
    if IS_DEEP(document) and AT_DEPTH_CAP(document):
        from collector.extract.formats.deep_html import parse_deep_html

        document = parse_deep_html(text)
    for template in document.select("template"):
        template.clear()  # its content is no part of the page
    return document


def parse_fragment(text: str) -> Node:
    """HTML that came inside another format, such as a JSON string. Parts of a table may stand alone in it."""
    if TABLE_PART.match(text):
        text = f"<table>{text}"
    if re.match(r"\s*<(!doctype|html)", text, re.IGNORECASE):
        return parse_html(text)
    document = parse_html(f"<!doctype html><body>{text}")
    return document.select_one("body") or document


def select_elements(node: Node, css: str) -> list[Element]:
    return list(compile_css(css).elements(node, PageCache()))


def normalize_space(text: str) -> str:
    """Text with its white space collapsed and trimmed, and without invisible characters."""
    if text.isprintable() and "  " not in text:  # so its only white space is single spaces
        return text.strip()
    return " ".join((text if text.isascii() else INVISIBLE.sub("", text)).split())


def text_of(node: Node, *, trim: bool = True) -> str:
    """A node's text as a reader sees it: no scripts or styles, and words apart where blocks meet."""
    if not isinstance(node, PARENTS) or not any(node.iter_elements()):
        return normalize_space(node.text) if trim else node.text
    if trim:
        return normalize_space("".join(piece or " " for piece in _pieces(node)))
    return _join_untrimmed(_pieces(node))


def inner_html(node: Node) -> str:
    return MARKS.sub("", node.inner_html)


def _from_xhtml(text: str, is_xml: bool) -> str:
    """With end tags for self-closed elements. In XHTML served as HTML, only for those that would hide it."""
    if not is_xml and not SELF_CLOSED_RAW_TEXT.search(text):
        return text

    def rewrite(token: re.Match[str]) -> str:
        if token["data"] is not None and is_xml:
            return escape(token["data"], quote=False)
        tag = (token["tag"] or "").lower()
        if not tag or tag in VOID_TAGS:
            return token[0]
        if not is_xml:
            following = text.find("<", token.end())
            if tag not in RAW_TEXT_TAGS or text.startswith(f"</{tag}", following):
                return token[0]
        return f"{token[0][:-2]}></{tag}>"

    return XHTML_TOKEN.sub(rewrite, text)


def _pieces(node: Node) -> Iterator[str]:
    """The text nodes in order, with "" at each edge of a block."""
    stack = [(iter(node), False)]
    while stack:
        children, is_block = stack[-1]
        for child in children:
            if isinstance(child, Text | CData):
                yield child.data
            elif isinstance(child, Element) and (tag := child.tag) not in NON_TEXT_TAGS:
                if tag in BLOCKS:
                    yield ""
                stack.append((iter(child), tag in BLOCKS))
                break
        else:
            stack.pop()
            if is_block:
                yield ""


def _join_untrimmed(pieces: Iterator[str]) -> str:
    kept: list[str] = []
    at_edge = False
    for piece in pieces:
        if piece:
            glued = at_edge and kept and not kept[-1][-1].isspace() and not piece[0].isspace()
            kept.append(f" {piece}" if glued else piece)
        at_edge = not piece
    return "".join(kept)
