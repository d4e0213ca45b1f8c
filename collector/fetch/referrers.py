"""`Origin` and `Referer` of a form, by a browser's default policy, strict-origin-when-cross-origin."""

from dataclasses import replace

from collector.model import Pairs, Request, Submission
from collector.urls import WEB_SCHEMES, origin_of

MAX_REFERRER = 4096  # a longer one is cut down to its origin


def source_headers(request: Request, submission: Submission) -> Pairs:
    """The headers that say where a form comes from."""
    referrer = _referrer(submission.referrer, request.url)
    headers = [("Referer", referrer)] if referrer else []
    if request.method not in ("GET", "HEAD"):
        headers.append(("Origin", origin_of(referrer) if referrer and not submission.null_origin else "null"))
    return tuple(headers)


def after_redirect(submission: Submission, url: str, next_url: str) -> Submission:
    """What one hop was not told stays hidden, and another origin's redirect cannot speak for the page."""
    null_origin = submission.null_origin or origin_of(url) != origin_of(next_url)
    return replace(submission, referrer=_referrer(submission.referrer, url), null_origin=null_origin)


def _referrer(page_url: str, url: str) -> str:
    if not page_url.startswith(WEB_SCHEMES) or (page_url.startswith("https:") and url.startswith("http:")):
        return ""
    origin = origin_of(page_url)
    whole = f"{origin}/{page_url.split('/', 3)[3]}"  # without a user and password
    return whole if origin == origin_of(url) and len(whole) <= MAX_REFERRER else f"{origin}/"
