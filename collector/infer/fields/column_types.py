"""Gives a type to the fields that no example was given for, where their values are numbers or dates."""

import re
from collections.abc import Sequence
from dataclasses import replace

from collector.infer.fields.cleaning import number_type
from collector.infer.fields.dates import DATE, count_dates, date_of, locales_for
from collector.infer.fields.numbers import BARE, decimal_separator, is_quantity
from collector.infer.fields.prices import PRICE
from collector.infer.proposal import Proposal, Steps
from collector.model import Record

CLOCK = re.compile(r"\d:\d\d")
MAX_DIGITS = 15  # a longer number is an identifier
MAX_WORDS_BESIDE_DATE = 2  # a weekday or "Posted on", and no more


def with_column_types(proposal: Proposal, records: Sequence[Record]) -> Proposal:
    fields = dict(proposal.fields)
    for name, alternatives in proposal.fields.items():
        column = [record[name] for record in records if record[name] not in (None, "")]
        is_text = column and all(isinstance(value, str) for value in column)
        if is_text and not any("type" in steps for steps in alternatives):
            typed = _as_dates(column, proposal.locale) or _as_numbers(column, proposal.locale)
            fields[name] = [steps | typed for steps in alternatives]
    return replace(proposal, fields=fields)


def _as_numbers(column: Sequence[str], page_locale: str | None) -> Steps:
    def is_number(text: str) -> bool:
        is_plain = BARE.fullmatch(text.rstrip("% ")) or PRICE.fullmatch(text)
        return bool(is_plain) and is_quantity(text) and len(text) <= MAX_DIGITS and text[0] != "+"

    return number_type(decimal_separator(column), page_locale) if all(map(is_number, column)) else {}


def _as_dates(column: Sequence[str], page_locale: str | None) -> Steps:
    """No type if the dates could be day-first or month-first, and the page does not say which."""
    rests = (re.sub(r"(?<=\d)\s?[AaPp]\.?[Mm]\b", "", DATE.sub("", text)) for text in column)
    if any(len(re.findall(r"[^\W\d]{2,}", rest)) > MAX_WORDS_BESIDE_DATE for rest in rests):
        return {}
    fitting = [locale for locale in locales_for(page_locale) if count_dates(column, locale) == len(column)]
    readings = {tuple(date_of(text, locale) for text in column) for locale in fitting}
    if not fitting or (fitting[0] != page_locale and len(readings) > 1):
        return {}
    own = {} if fitting[0] == page_locale else {"locale": fitting[0]}
    return {"type": "datetime" if any(map(CLOCK.search, column)) else "date", **own}
