"""Finds prices, and tells the one to pay from those that it replaces."""

import re
from decimal import Decimal

from turbohtml import Element

from collector.extract.formats.html import text_of
from collector.infer.class_names import hint_words
from collector.infer.fields.numbers import NUMBER, possible_values
from collector.infer.rows.similar_parts import chain_to

CURRENCY = (
    r"(?:[A-Z]{0,2}[$¢-¥₠-₿￥円元원฿]|USD|EUR|GBP|CHF|SEK|NOK|DKK|PLN|CZK|HUF|CAD|AUD|INR|RON|TL|RM"
    r"|(?:[Kk]r|zł|Kč|Ft|Fr|R[sp]|[Ll]ei|руб|грн|лв)\.?)"
)
AMOUNT = r"\d[\d.,'’\s]*[-–]?"
PRICE = re.compile(rf"(?:{CURRENCY}\s*{AMOUNT}(?:{CURRENCY})?|{AMOUNT}\s*{CURRENCY})\s*\*?")
STRUCK_MARKUP = "del, s, strike, [class*=line-through], [style*=line-through]"
OLD_WORDS = frozenset(
    [
        "old",
        "oldprice",
        "priceold",
        "was",
        "wasprice",
        "before",
        "previous",
        "former",
        "compare",
        "rrp",
        "msrp",
        "uvp",
        "listprice",
        "strike",
        "striked",
        "strikeout",
        "strikethrough",
        "crossed",
        "regular",
        "original",
    ]
)
SALE_WORDS = frozenset(
    [
        "special",
        "specialprice",
        "sale",
        "saleprice",
        "new",
        "newprice",
        "now",
        "final",
        "current",
        "reduced",
        "discounted",
        "promo",
    ]
)
SAVING_WORDS = frozenset({"save", "saving", "savings", "off", "badge", "shipping", "unit"})


def is_struck(element: Element, row: Element) -> bool:
    """Whether a value is struck out, or is a price that another in its row replaces."""
    chain = chain_to(row, element)
    if any(step.matches(STRUCK_MARKUP) for step in chain):
        return True
    if is_marked_old(element, row):
        # Some shops mark a row's only price as the old or the regular one.
        others = (one for one in _prices(row) if text_of(one) not in text_of(element))
        return any(not is_marked_old(one, row) for one in others)
    return _is_undercut(element, row)


def is_marked_old(element: Element, row: Element) -> bool:
    return any(step.matches(STRUCK_MARKUP) or hint_words(step) & OLD_WORDS for step in chain_to(row, element))


def struck_text(element: Element) -> str:
    """What is struck out inside an element."""
    return " ".join(text_of(part) for part in element.select("*") if is_struck(part, element))


def current_prices(row: Element) -> list[Element]:
    """The prices to pay. Where one is marked as the sale price, the others are savings or extras."""
    current = [price for price in _prices(row) if not is_struck(price, row)]
    return [price for price in current if _is_marked_sale(price, row)] or current


def _is_undercut(element: Element, row: Element) -> bool:
    """Whether a lower price close by is marked as the sale price, and this one is not."""
    if not PRICE.fullmatch(element.text.strip()) or _is_marked_sale(element, row):
        return False
    box = [row, *chain_to(row, element)][-3:][0]
    lower = (one for one in _prices(box) if _amount(one) < _amount(element))
    return any(_is_marked_sale(one, row) for one in lower)


def _is_marked_sale(price: Element, row: Element) -> bool:
    own = [step for step in chain_to(row, price) if len(NUMBER.findall(step.text)) < 3][-2:]
    words = {word for step in own for word in hint_words(step)}
    is_marked = bool(words & SALE_WORDS) or any(step.tag == "ins" for step in own)
    return is_marked and not words & SAVING_WORDS


def _amount(price: Element) -> Decimal:
    return max(possible_values(NUMBER.findall(price.text)[0]), default=Decimal(0))


def _prices(row: Element) -> list[Element]:
    """The innermost elements that show a price and no more."""
    found = [part for part in row.select("*") if PRICE.fullmatch(part.text.strip())]
    holders = {part.parent for part in found}
    return [part for part in found if part not in holders]
