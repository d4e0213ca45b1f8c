"""What can be done about a failure. A replay is advised only where asking again may answer otherwise."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from collector.model import Failure

if TYPE_CHECKING:
    from collector.results.report import Report

# A refusal or a rate limit may be lifted, and a login renewed. Any other 4xx is about the request itself.
PASSING_STATUSES = frozenset({401, 403, 407, 408, 409, 423, 425, 429})


class Remedy(NamedTuple):
    command: tuple[str, ...]
    advice: str


MEND_REQUEST = Remedy(
    ("run", "--reuse"), "once a wrong URL is mended; allow_status accepts a page that is gone"
)
MEND_SELECTORS = Remedy(("run", "--reuse"), "once the spider is mended; `collector try` shows what it finds")
REMEDIES = {
    "http_status": MEND_REQUEST,
    "redirects": Remedy(("run", "--reuse"), "once the URL, or http.max_redirects, is changed"),
    "robots": Remedy(("run", "--reuse"), "once the seeds leave out what robots.txt disallows"),
    "blocked_address": Remedy(("run", "--reuse"), "once scope.domains names the host, if it is yours"),
    "too_large": Remedy(("run", "--reuse"), "once the limit that it names is raised"),
    "parse": MEND_SELECTORS,
    "required": MEND_SELECTORS,
}


def may_pass(failure: Failure) -> bool:
    """Whether the same request, with the spider as it is, may succeed later."""
    status = failure.status or 0
    if failure.kind == "http_status":
        return status >= 500 or status in PASSING_STATUSES
    if failure.kind == "robots":
        return status != 0  # robots.txt itself answered with an error
    return failure.kind not in REMEDIES


def replayable(report: "Report") -> dict[str, int]:
    """The failures that a replay may mend, by kind. The first release's reports do not tell them apart."""
    return report.get("replayable", report["failure_kinds"])


def other_remedies(report: "Report") -> Iterator[Remedy]:
    """For the failures that a replay would only repeat."""
    kinds = (
        kind for kind, count in report["failure_kinds"].items() if count > replayable(report).get(kind, 0)
    )
    yield from dict.fromkeys(REMEDIES[kind] for kind in kinds if kind in REMEDIES)
