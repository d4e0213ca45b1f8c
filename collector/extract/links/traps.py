"""Links that would lead on for ever, such as a relative one on a site that answers every path."""

from collections import Counter

from collector.extract.page import Page
from collector.spider.scope import site_of, within_scope

MAX_URL_LENGTH = 8 * 1024
MAX_SEGMENT_REPEATS = 8
TRAP_WARNING = (
    f"A link was skipped as a trap: it is over 8 kB, or has one part of its path over {MAX_SEGMENT_REPEATS} "
    "times. Rule such links out with `exclude`."
)


def is_trap(url: str, page: Page) -> bool:
    """A link that the scope rules out is none: it would not be followed anyway."""
    if len(url) <= MAX_URL_LENGTH and not (url.count("/") > MAX_SEGMENT_REPEATS and _grows(url, page)):
        return False
    scope = page.spider.scope
    return within_scope(scope, url) and (bool(scope.domains) or site_of(url) == site_of(page.response.url))


def _grows(url: str, page: Page) -> bool:
    own, linked = (each.partition("?")[0].split("/")[2:] for each in (page.response.url, url))
    if len(linked) <= len(own) or linked[: len(own) - 1] != own[:-1]:
        return False
    counts = Counter(linked)
    return any(counts[added] > MAX_SEGMENT_REPEATS for added in counts - Counter(own))
