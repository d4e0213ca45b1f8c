"""Regexes that may backtrack without end: a time limit on those that filter URLs, and naming the others."""

import re
from collections.abc import Iterator
from dataclasses import is_dataclass

from collector import posix
from collector.errors import UsageError
from collector.spider.definition import Selector, Spider, UrlFilter
from collector.text import shorten

SECONDS_PER_URL = 1


class SlowRegexError(UsageError):
    """A regex of the spider took too long on a URL."""


def search_url(pattern: str, url: str, name: str) -> bool:
    """`name` says where the pattern was written. Raises SlowRegexError."""
    try:
        with posix.cpu_time_limit(SECONDS_PER_URL):
            return re.search(pattern, url) is not None
    except TimeoutError:
        raise SlowRegexError(
            f"The regex '{shorten(pattern)}' of {name} took more than {SECONDS_PER_URL} s on "
            f"{shorten(url.rpartition('@')[2], 120)}, since it backtracks. Write it without a repeat "
            r"inside a repeat: '[\w-]+' rather than '(\w+-?)+'."
        ) from None


def filter_allows(url_filter: UrlFilter, url: str, owner: str) -> bool:
    """UrlFilter.allows with a time limit, for where no parser process can be killed instead."""
    match, exclude = url_filter.match, url_filter.exclude
    if match and not any(search_url(pattern, url, f"{owner}.match") for pattern in match):
        return False
    return not any(search_url(pattern, url, f"{owner}.exclude") for pattern in exclude)


def slow_page_advice(spider: Spider) -> str:
    """What to do about a page that ran out of time."""
    suspects = list(dict.fromkeys(_regexes((spider.scope, spider.pages))))
    if not suspects:
        return "Raise limits.extract_timeout."
    suspects.sort(key=lambda suspect: not re.search(r"\)[*+{]", suspect))  # repeated groups first
    listed = ", ".join(suspects[:3]) + (", …" if len(suspects) > 3 else "")
    return f"Look for a regex that backtracks ({listed}), or raise limits.extract_timeout."


def _regexes(part: object) -> Iterator[str]:
    """Each regex in a part of a spider, after its key."""
    if isinstance(part, UrlFilter):
        yield from (f"match: {shorten(pattern)}" for pattern in part.match)
        yield from (f"exclude: {shorten(pattern)}" for pattern in part.exclude)
    if isinstance(part, Selector):
        if part.regex:
            yield f"regex: {shorten(part.regex)}"
        if part.xpath and "re:" in part.xpath:
            yield f"xpath: {shorten(part.xpath)}"
        yield from (f"replace: {shorten(pattern)}" for pattern, _ in part.replace)
    if is_dataclass(part):
        part = getattr(part, "__dict__", {})
    if isinstance(part, dict | tuple):
        for inner in part.values() if isinstance(part, dict) else part:
            yield from _regexes(inner)
