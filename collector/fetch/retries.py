"""Which failures are transient, and the backoff before a retry."""

import random
import re
from datetime import UTC
from email.utils import parsedate_to_datetime

from collector.model import Failure, Response
from collector.spider.definition import Http
from collector.text import counted

MAX_BACKOFF = 300.0
MIN_UNIX_TIME = 10**9  # September 2001. Nobody means a wait of 31 years.
MAX_RETRY_AFTER = 365 * 86400.0  # keeps an absurd header a number that clocks and databases can hold


def is_transient(failure: Failure) -> bool:
    if failure.kind == "http_status":
        return failure.status is not None and (failure.status in (408, 429) or 500 <= failure.status < 600)
    if failure.kind == "browser":
        return failure.status is None  # a crash or a hang, as opposed to a page that lacks something
    return failure.kind in ("connection", "timeout")


def host_pause(response: Response) -> float:
    """The seconds for which an error response pauses its whole host."""
    return (retry_after(response) or 0) if response.status >= 400 else 0


def retry_after(response: Response) -> float | None:
    """The seconds that the server asks for. A date or Unix time is read on its clock, if it shows that."""
    value = next((text.strip() for name, text in response.headers if name.lower() == "retry-after"), None)
    if value is None:
        return None
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        number = float(value)
        if number < MIN_UNIX_TIME:
            return min(number, MAX_RETRY_AFTER)
        until: float | None = number / 1000 if number >= MIN_UNIX_TIME * 1000 else number
    else:
        until = http_date(value)
    if until is None:
        return None
    now = http_date(response.header("date") or "") or response.fetched_at
    return min(max(0.0, until - now), MAX_RETRY_AFTER)


def spoken_wait(seconds: float) -> str:
    """A long wait in its largest fitting unit, such as "3 hours"."""
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * size:
            return counted(round(seconds / size), unit)
    return counted(round(seconds), "second")


def backoff(http: Http, attempts: int) -> float:
    """The wait after that many failed attempts: `http.backoff`, doubled each time, plus up to half again."""
    doubled = http.backoff * 2.0 ** min(max(attempts - 1, 0), 30)
    return min(doubled, max(MAX_BACKOFF, http.backoff)) * random.uniform(1, 1.5)


def http_date(text: str) -> float | None:
    try:
        moment = parsedate_to_datetime(text)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError, IndexError):
        return None
