"""Finds numbers in text, and parses them with either decimal separator."""

import re
from collections.abc import Iterable
from decimal import Decimal

DIGITS = r"(?:(?<![\d:])[1-9]\d{0,2}(?:[ \xa0\u202f'’]\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*)"
NUMBER = re.compile(rf"(?:(?<![\w.])[-−])?{DIGITS}")
BARE = re.compile(rf"[-−+]?(?!0\d){DIGITS}")
CODE = re.compile(r"^0\d+$|^[A-Za-z]{1,2}\d+$|\d[A-Za-z]+\d")
DECIMAL_COMMA = re.compile(r"\d,(?:\d{1,2}|\d{4,})$|\.\d{3},|\.\d{3}\.\d{3}$")
DECIMAL_POINT = re.compile(r"\d\.(?:\d{1,2}|\d{4,})$|,\d{3}\.|,\d{3},\d{3}$")
EITHER_WAY = re.compile(r"[-−]?[1-9]\d{0,2}[.,]\d{3}")


def parse_number(token: str, decimal: str) -> Decimal | None:
    """The value of a printed number, given its decimal separator, if it can be read that way."""
    whole, _, fraction = token.replace("−", "-").partition(decimal)
    if not re.fullmatch(r"[-+]?(?:\d+|[1-9]\d{0,2}(?:\D\d{2,3})*\D\d{3})", whole):
        return None
    if fraction and not fraction.isdecimal():
        return None
    digits = re.sub(r"[^\d-]", "", whole)
    return Decimal(f"{digits}.{fraction or 0}")


def possible_values(token: str) -> frozenset[Decimal]:
    return frozenset(value for decimal in ".," if (value := parse_number(token, decimal)) is not None)


def is_quantity(text: str) -> bool:
    """Whether a text holds one number that is neither a code nor a version."""
    tokens = NUMBER.findall(text)
    return len(tokens) == 1 and bool(possible_values(tokens[0])) and not CODE.search(text)


def decimal_separator(texts: Iterable[str]) -> str | None:
    """The decimal separator that most unambiguous numbers in the texts use, if any."""
    tokens = [token for text in texts for token in NUMBER.findall(text)]
    commas = sum(bool(DECIMAL_COMMA.search(token)) for token in tokens)
    points = sum(bool(DECIMAL_POINT.search(token)) for token in tokens)
    return None if commas == points else "," if commas > points else "."
