"""Comparing a time that a site states, often vaguely, with one of the run's."""

import re
from datetime import UTC, datetime, timedelta, timezone
from email.utils import parsedate_to_datetime
from typing import Any

from collector.spider.templates.values import TemplateError

LAST_ZONE = timezone(timedelta(hours=-12))  # where a day ends last
DATE_ALONE = re.compile(r"(\d{4})(?:-?(\d\d)(?:-?(\d\d))?)?")
WITHOUT_SECONDS = re.compile(r"[T ]\d\d:\d\d(?![:\d])")


def read_moment(text: str) -> datetime | None:
    """An ISO 8601 time, or one as feeds and HTTP write it."""
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        try:
            return parse(text)
        except (ValueError, OverflowError):
            continue
    return None


def maybe_after(stated: Any, moment: Any) -> bool:
    """False only if `stated` is before `moment` in whichever time zone it was written."""
    if stated is None or moment is None:
        return True
    limit = read_moment(str(moment))
    if limit is None:
        raise TemplateError('"maybe_after" needs a time such as run.previous or 2025-01-31.')
    latest = _latest_meaning(str(stated).strip())
    return latest is None or latest >= limit.replace(tzinfo=limit.tzinfo or UTC)


def _latest_meaning(text: str) -> datetime | None:
    try:
        if parts := DATE_ALONE.fullmatch(text):
            year, month, day = int(parts[1]), int(parts[2] or 12), int(parts[3] or 1)
            return datetime(year, month, day, tzinfo=LAST_ZONE) + timedelta(days=1 if parts[3] else 31)
        if (time := read_moment(text)) is None:
            return None
        if (time.hour, time.minute, time.second) == (0, 0, 0):  # how many sites write a date
            time += timedelta(days=1)
        elif WITHOUT_SECONDS.search(text):
            time += timedelta(minutes=1)
        return time.replace(tzinfo=time.tzinfo or LAST_ZONE)
    except (ValueError, OverflowError):
        return None
