"""Finds the rules whose links mostly redirect to one page, such as a sign-in form, or out of scope."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from urllib.parse import parse_qsl, unquote, urlencode

from collector.store.codec import decode_request, decode_visit
from collector.store.results.views import StoredPage
from collector.store.schema import DONE, FAILED
from collector.urls import origin_of, without_session_id

MIN_LINKS = 5
MAX_PLACES = 1000
RETURN_PARAMETER = re.compile(r"next|back|continue|state|nonce|.*(return|redirect).*", re.IGNORECASE)


class RedirectCounter:
    def __init__(self) -> None:
        self._links: Counter[str] = Counter()
        self._pages: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._outside: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, page: StoredPage, rule: str) -> None:
        """Count a link, if it was asked for."""
        if page.follower or not (page.hop or page.state in (DONE, FAILED)):
            return
        self._links[rule] += 1
        # Forms often redirect to one URL that shows each its own answer.
        if page.hop is None or decode_visit(page.url, page.role, page.visit).request.method != "GET":
            return
        target = decode_request(page.hop).url
        if page.skip == "scope":
            self._outside[rule][origin_of(target)] += 1
            return
        places = self._pages[rule]
        places[_without_way_back(target, page.url)] += 1
        if len(places) > MAX_PLACES:  # a place that takes most links stays among the commonest
            self._pages[rule] = Counter(dict(places.most_common(MAX_PLACES // 10)))

    def add_direct(self, rules: list[str]) -> None:
        """Count links that were asked for, and did not redirect."""
        self._links.update(rules)

    def warnings(self) -> Iterator[str]:
        for rule, links in self._links.items():
            least, name = max(MIN_LINKS, links // 2 + 1), rule or "the processors"
            for place, count in self._pages[rule].most_common(1):
                if count >= least:
                    yield (
                        f"{count:,} of the {links:,} links of {name} redirected to one page, {place}. "
                        "The site may want a login, or those pages may be gone."
                    )
            outside = self._outside[rule]
            if (count := outside.total()) >= least:
                places = ", ".join(place for place, _ in outside.most_common(3))
                yield (
                    f"{count:,} of the {links:,} links of {name} redirected out of scope, to {places}, "
                    "and were skipped. If those pages are wanted, widen `scope`."
                )


def _without_way_back(target: str, asked: str) -> str:
    """A sign-in page is told where to return to, and so has another URL for each link."""
    path, _, query = without_session_id(target).partition("?")
    came_from = unquote(asked.removeprefix(origin_of(asked)))
    kept = [
        (name, value)
        for name, value in parse_qsl(query, keep_blank_values=True)
        if not RETURN_PARAMETER.fullmatch(name) and came_from not in unquote(value)
    ]
    return f"{path}?{urlencode(kept)}" if kept else path
