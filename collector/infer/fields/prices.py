"""Finds prices, and tells the current one from those that are struck out."""

import re

from turbohtml import Element

from collector.extract.formats.html import text_of
from collector.infer.class_names import hint_words
from collector.infer.rows.similar_parts import chain_to

PRICE = re.compile(r"[$€£¥₹]\s?[\d.,\s]+|[\d.,\s]+(?:[$€£¥₹]|kr|zł|EUR|USD|CHF)")
STRUCK_MARKUP = "del, s, strike, [class*=line-through], [style*=line-through]"
STRUCK_WORDS = frozenset({"old", "was", "strike", "compare", "rrp", "msrp"})
USUAL_WORDS = frozenset({"regular", "original"})  # the price to pay, unless there is another


def is_struck(element: Element, row: Element) -> bool:
    return any(_is_struck_itself(step, row) for step in chain_to(row, element))


def struck_text(element: Element) -> str:
    """What is struck out inside an element."""
    return " ".join(text_of(part) for part in element.select("*") if _is_struck_itself(part, element))


def current_prices(row: Element) -> list[Element]:
    return [price for price in _prices(row) if not is_struck(price, row)]


def _is_struck_itself(element: Element, row: Element) -> bool:
    words = hint_words(element)
    if element.matches(STRUCK_MARKUP) or words & STRUCK_WORDS:
        return True
    return bool(words & USUAL_WORDS) and len({text_of(price) for price in _prices(row)}) > 1


def _prices(row: Element) -> list[Element]:
    """The innermost elements that show a price and no more."""
    found = [part for part in row.select("*") if PRICE.fullmatch(part.text.strip())]
    holders = {part.parent for part in found}
    return [part for part in found if part not in holders]
