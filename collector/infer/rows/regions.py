"""Detects boilerplate: menus, footers, adverts and other regions outside the main content."""

import re
from itertools import islice

from turbohtml import Document, Element, Node

from collector.extract.formats.html import text_of
from collector.extract.formats.trees import elements
from collector.infer.class_names import hint_words

ADVERTS = frozenset(
    ["ad", "ads", "advert", "adverts", "advertisement", "advertising", "sponsor", "sponsored", "promoted"]
)
BOILERPLATE_WORDS = """
    nav navbar navigation menu submenu mainmenu dropdown sidebar sphinxsidebar footer breadcrumb breadcrumbs
    pagination paginator pager related recommended recommendations recently upsells similar cookie widget
    contentinfo complementary pages carousel swiper slick facet facets portlet
"""
BOILERPLATE = frozenset(BOILERPLATE_WORDS.split())
BOILERPLATE_TAGS = frozenset({"nav", "aside", "footer", "header", "select"})
MAIN = "main, [role=main]"
OTHER_LIST = re.compile(
    r"you (?:may|might) (?:also|like)|(?:customers|people|readers) (?:also|who)|recently viewed"
    r"|most (?:read|viewed)"
    r"|(?:related|similar|recommended) (?:products|items|posts|articles|stories|jobs|for you)",
    re.IGNORECASE,
)
BADGE = re.compile(r"Sponsored|Promoted|Advertisement|Advert|Ad|Anzeige|Gesponsert|Sponsorisé|Patrocinado")


def advert_badge(row: Element) -> str | None:
    """The word that a row shows, by itself, to say that it is an advert."""
    return next(filter(BADGE.fullmatch, islice(row.stripped_strings, 12)), None) if row.tag != "tr" else None


class Regions:
    def __init__(self, document: Document) -> None:
        self._size = _text_length(document.select_one("body") or document)
        main = document.select_one(MAIN)
        self._holders_of_main = set(main.ancestors) if main else set()
        self._around: dict[Node, frozenset[str]] = {}

    def around(self, element: Element) -> frozenset[str]:
        """The boilerplate markers on an element and its ancestors. Empty for main content."""
        unknown = []
        node: Node | None = element
        while isinstance(node, Element) and node.tag != "body" and node not in self._around:
            unknown.append(node)
            node = node.parent
        marks = self._around.get(node, frozenset()) if node else frozenset()
        for inner in reversed(unknown):
            own = self._marks(inner)
            marks = self._around[inner] = marks | own if own else marks
        return marks

    def _marks(self, element: Element) -> frozenset[str]:
        tag = element.tag
        if tag in BOILERPLATE_TAGS and not (tag in ("header", "footer") and element.closest("article, li")):
            return frozenset({tag})
        words = hint_words(element)
        marks = words & BOILERPLATE | words & ADVERTS
        if element.parent in self._holders_of_main and not element.matches(MAIN):
            marks |= {"outside main"}
        if _is_titled_as_other_list(element):
            marks |= {"related"}
        if marks and (("card" in words and not marks & ADVERTS) or self._holds_most(element)):
            return frozenset()  # "card-footer", or a wrapper such as "content-sidebar"
        return marks

    def _holds_most(self, element: Element) -> bool:
        if _text_length(element) > max(self._size * 0.6, 400) or element.select_one(MAIN):
            return True
        return _text_length(element) > self._size * 0.3 and element.select_one("h1") is not None


def _is_titled_as_other_list(element: Element) -> bool:
    """Whether the heading before a list reads like "Related products"."""
    before = next(elements(element.previous_siblings), None) if element.tag in ("div", "ul", "ol") else None
    if before is None or len(before.text) > 200 or not before.matches("h2, h3, h4, :has(> h2, > h3)"):
        return False
    return bool(OTHER_LIST.match(text_of(before)))


def _text_length(node: Node) -> int:
    unseen = node.select("script, style") if isinstance(node, Element | Document) else []
    return len("".join(node.text.split())) - sum(len("".join(one.text.split())) for one in unseen)
