"""An example value as the user typed it, and how well a text in the page matches it."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from difflib import SequenceMatcher
from enum import IntEnum
from functools import cached_property
from heapq import nlargest
from html import unescape
from typing import Any

from collector.infer.element_paths import ElementPath
from collector.infer.fields.dates import DATE, ISO_DATE, date_of, may_mean
from collector.infer.fields.numbers import BARE, NUMBER, possible_values
from collector.urls import absolute

LOOK_ALIKES = ("'‘’ʼ", '"“”„', "-‐‑–—−")
INVISIBLE = re.compile("[\\s\u00ad\u200b-\u200f\ufeff]+")
VARIANT = re.compile(f"[{''.join(group[1:] for group in LOOK_ALIKES)}]")
PLAIN = {char: group[0] for group in LOOK_ALIKES for char in group}
ELLIPSIS = re.compile(r"\s*(?:\.\.\.|…)$")
TAG = re.compile(r"<[^<>]*>")
URL_LIKE = re.compile(r"(?:https?:)?/\S*|\S+\.[a-z]{2,5}(?:[?#]\S*)?|[?#]\S+|\S+/\S*", re.IGNORECASE)


def fold(text: str) -> str:
    """Normalise for comparison: letter case, white space, and variants of quotes and dashes."""
    if text.isascii():
        return "".join(text.lower().split())
    text = VARIANT.sub(lambda match: PLAIN[match[0]], unicodedata.normalize("NFKC", text))
    return INVISIBLE.sub("", text).casefold()


class Fit(IntEnum):
    """The lower, the better."""

    WHOLE = 0
    NUMBER = 1  # the text's only number or date
    PART = 2


class Example:
    def __init__(
        self,
        name: str,
        value: str,
        *,
        typed: bool = True,
        path: ElementPath | None = None,
        locale: str | None = None,
    ) -> None:
        """`typed`: a bare number or an ISO date stands for its value, however the page prints it.

        With a `path`, the value is looked for in that element only. `locale` is the page's.
        """
        self.name, self.typed, self.path, self.locale = name, typed, path, locale
        self.value = value.strip()
        self.folded = fold(value)
        bare = typed and BARE.fullmatch(self.value)
        self.numbers = possible_values(self.value) if bare else frozenset()
        self.is_date = typed and bool(ISO_DATE.fullmatch(self.value) and date_of(self.value, None))
        self.stem = fold(ELLIPSIS.sub("", self.value)) or self.folded
        self.may_be_url = bool(URL_LIKE.fullmatch(self.value)) and not self.numbers

    def in_locale(self, locale: str | None) -> "Example":
        return Example(self.name, self.value, typed=self.typed, path=self.path, locale=locale)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        chars = [char for char in self.value if not INVISIBLE.match(char)]
        groups = {char: f"[{re.escape(group)}]" for group in LOOK_ALIKES for char in group}
        body = r"\s*".join(groups.get(char) or re.escape(char) for char in chars)
        return re.compile(_edge(chars[0], "(?<!{})") + body + _edge(chars[-1], "(?!{})"), re.IGNORECASE)

    @cached_property
    def _digits(self) -> list[str]:
        return [re.sub(r"\D", "", f"{number.normalize():f}").strip("0") or "0" for number in self.numbers]

    def may_be_in(self, text: str) -> bool:
        """A quick filter, with false positives but no false negatives."""
        if self.numbers:
            joined = fold(text).replace(",", "").replace(".", "").replace("'", "")
            return any(digits in joined for digits in self._digits)
        if self.is_date:
            return self.value[2:4] in text and self.value[8:].lstrip("0") in text
        return self.stem in fold(text)

    def fit(self, text: str) -> Fit | None:
        folded = fold(text)
        if folded == self.folded or (self.stem != self.folded and folded.startswith(self.stem)):
            return Fit.WHOLE
        if not self.span(text):
            return None
        if self.is_date:
            return Fit.NUMBER if may_mean(text, self.value, self.locale) else Fit.PART
        return Fit.NUMBER if self.numbers and len(NUMBER.findall(text)) == 1 else Fit.PART

    def span(self, text: str) -> tuple[int, int] | None:
        """Where the value stands in a text."""
        if self.is_date:
            dates = (one for one in DATE.finditer(text) if may_mean(one[0], self.value, self.locale))
            return next((one.span() for one in dates), None)
        if not self.numbers:
            match = self._pattern.search(text)
            return match.span() if match else None
        matches = [match for match in NUMBER.finditer(text) if possible_values(match[0]) & self.numbers]
        as_typed = [match for match in matches if match[0] == self.value]
        return (as_typed or matches)[0].span() if matches else None

    def is_text_of_markup(self, text: str) -> bool:
        """Whether a string in data is HTML that shows just this value."""
        if not ("<" in text or "&" in text) or fold(text) == self.folded:
            return False
        return self.fit(unescape(TAG.sub("", text))) is Fit.WHOLE

    def is_url(self, reference: str, base: str) -> bool:
        """Whether a link and the value resolve to the same URL."""
        if not self.may_be_url or not reference.strip():
            return False
        url = absolute(reference, base)
        with_scheme = f"{base.partition(':')[0]}://{self.value}"
        return url is not None and url in (absolute(self.value, base), absolute(with_scheme))

    def is_met_by(self, value: Any, base: str) -> bool:
        """Whether an extracted value is the one that was asked for."""
        if isinstance(value, list):
            return any(self.is_met_by(item, base) for item in value)
        if type(value) in (int, float) and Decimal(str(value)) in self.numbers:
            return True
        text = as_text(value)
        return self.fit(text) is Fit.WHOLE or self.is_url(text, base)

    def nearest(self, texts: Iterable[str], count: int = 3) -> list[str]:
        """The texts that come closest to the value."""
        matcher = SequenceMatcher(b=self.value.casefold()[:200], autojunk=False)

        def similarity(text: str, exact: bool = True) -> float:
            matcher.set_seq1(text.casefold()[:200])
            return matcher.ratio() if exact else matcher.quick_ratio()

        distinct = dict.fromkeys(filter(None, texts))
        shortlist = nlargest(300, distinct, key=lambda text: similarity(text, exact=False))
        return nlargest(count, shortlist, key=similarity)


def as_text(value: Any) -> str:
    """A JSON value as it is printed."""
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _edge(char: str, guard: str) -> str:
    """A word boundary for a regex, in the scripts that put spaces between words."""
    if char.isdigit():
        return guard.format(r"\d")
    return guard.format(r"[^\W\d_]") if char.isalpha() and char < "\u0e00" else ""
