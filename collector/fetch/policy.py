"""The fetch policy: robots.txt, the login, redirects, retries, secrets, private addresses and failures.

Each of these is decided here and nowhere else, so that `try`, `new` and `test` show what `run` will do.
The policy keeps no state and never waits. Its callers keep the Attempt and the rate limit: a run in the store
(crawl/page_handler.py), the other commands in memory (fetch/single.py).
"""

import math
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from collector.fetch import redirects, retries
from collector.fetch.auth.secrets import secret_parameters
from collector.fetch.fetcher import HostDirectory
from collector.fetch.http.bodies import Receiver
from collector.fetch.http.client import Client
from collector.fetch.local import FileFetcher
from collector.fetch.robots import Robots, robots_text
from collector.fetch.sessions import Session
from collector.model import Attempt, Failure, Origin, Request, Response, RobotsFile, Role, Visit
from collector.spider.definition import Spider, UrlFilter
from collector.spider.regexes import filter_allows
from collector.spider.scope import names_host, site_of, within_domains
from collector.urls import LOCAL_ORIGIN, absolute, origin_of

if TYPE_CHECKING:
    from collector.fetch.auth.login import LoginFlow
    from collector.fetch.browser.fetcher import BrowserFetcher

ROBOTS_REDIRECTS = 5  # past this many, RFC 9309 lets the file count as absent
DISALLOWED = "robots.txt disallows this URL. If the site is your own, set http.robots to `ignore`."
NO_AUTH = " `auth` was not sent to this origin. If it should be, list the origin in auth.origins."
NO_TOKEN = " The login's token was not sent to this origin. If it should be, list the origin in auth.origins."

_parse_robots = lru_cache(maxsize=1024)(Robots)


@dataclass(frozen=True, slots=True)
class Skip(Failure):
    """A link that is not followed. It is counted under `reason`, and is not listed as a failure."""

    reason: str = ""
    target: str | None = None  # of a redirect out of scope


class FetchPolicy:
    def __init__(
        self,
        spider: Spider,
        client: Client,
        scope_sites: set[str] | None = None,
        hosts: HostDirectory | None = None,
    ) -> None:
        """`scope_sites` is the default scope. A run has it in the store, which checks a hop on commit."""
        self._spider, self._client, self.scope_sites = spider, client, scope_sites
        self.browser: BrowserFetcher | None = None
        if hosts and spider.uses_browser:
            from collector.fetch.browser import fetcher

            self.browser = fetcher.BrowserFetcher(spider, client, self, hosts)
        self._files = FileFetcher(spider)
        self.login: LoginFlow | None = None
        if spider.login:
            from collector.fetch.auth import login

            self.login = login.LoginFlow(spider, spider.login, client, self._send_login, self.browser)

    async def send(
        self, attempt: Attempt, stored: Response | None = None, receiver: Receiver | None = None
    ) -> Response | Failure:
        """Send the request with its page type's fetcher. Sitemaps, probes and downloads are plain HTTP."""
        if attempt.request.url.startswith(LOCAL_ORIGIN):
            return await self._files.send_for(attempt)
        if self.browser and self._needs_browser(attempt.visit):
            return await self.browser.send_for(attempt, stored)
        send = self._client.send
        if receiver:
            send = partial(self._client.send, receiver=receiver)
        elif attempt.visit.role is Role.SITEMAP:
            from collector.seeds.sitemap_formats import max_sitemap_size

            send = partial(self._client.send, max_body=max_sitemap_size(self._spider.limits))
        return await send(
            attempt.request,
            send_secrets=self.sends_secrets(attempt),
            allow_private=self.allows_private(attempt),
            stored=stored,
            session=self._client.sessions.get(attempt.visit.session),
        )

    def _needs_browser(self, visit: Visit) -> bool:
        page_type = self._spider.pages.get(visit.page_type)
        is_page = visit.role in (Role.PAGE, Role.SEED) and not visit.download
        return is_page and page_type is not None and page_type.browser is not None

    async def _send_login(self, page: Attempt, request: Request, session: Session) -> Response | Failure:
        """The spider names the login's origins, so as for a seed, scope and the address guard let them be."""
        origin = origin_of(request.url)
        is_named = self.login is not None and origin in self.login.origins
        is_seed_site = page.origin.seed_site and site_of(origin) == site_of(page.request.url)
        is_seed_origin = page.origin.seed_origin and origin == origin_of(page.request.url)
        own = Attempt(page.visit, request, origin=Origin(is_named or is_seed_site, is_seed_origin))
        return await self._client.send(
            request,
            send_secrets=self.sends_secrets(own),
            allow_private=self.allows_private(own),
            session=session,
            mask=False,
        )

    def sends_secrets(self, attempt: Attempt) -> bool:
        origins = self._spider.auth.origins
        return origin_of(attempt.request.url) in origins if origins else attempt.origin.seed_origin

    def allows_private(self, attempt: Attempt) -> bool:
        scope = self._spider.scope
        if scope.public_only:
            return False
        return attempt.origin.seed_site or scope.private or names_host(scope, attempt.request.url)

    async def fetch_robots(
        self, attempt: Attempt, file: RobotsFile, max_pause: float = math.inf
    ) -> tuple[RobotsFile, float]:
        """Send the next request for a pending robots.txt. Returns its new state, and the host's pause."""
        request, page_url, known = Request(file.url), attempt.request.url, attempt.origin
        origin = known._replace(
            seed_site=known.seed_site and site_of(file.url) == site_of(page_url),
            seed_origin=known.seed_origin and origin_of(file.url) == origin_of(page_url),
        )
        own = Attempt(attempt.visit, request, file.hops, file.attempts, origin)
        answer = await self._client.send(
            request, send_secrets=self.sends_secrets(own), allow_private=self.allows_private(own)
        )
        if isinstance(answer, Failure):
            failure, pause = answer, 0.0
        else:
            failure, pause = Failure("http_status", "", answer.status), retries.host_pause(answer)
            if redirects.is_redirect(answer) and file.hops < ROBOTS_REDIRECTS:
                hop = redirects.next_request(request, answer, secret_parameters(self._spider))
                if isinstance(hop, Request):
                    return replace(file, url=hop.url, hops=file.hops + 1), 0
        if pause <= max_pause and (delay := self.retry_delay(own, failure)) is not None:
            return replace(file, attempts=file.attempts + 1), max(pause, delay)
        pause = pause if answer.status == 429 else 0
        rules = answer if isinstance(answer, Failure) else robots_text(answer)
        if isinstance(rules, Failure):
            return replace(file, attempts=file.attempts + 1, failure=rules), pause
        return replace(file, text=rules), pause

    def crawl_delay(self, file: RobotsFile | None) -> float | None:
        return _parse_robots(file.text, self._client.user_agent).delay if file and file.text else None

    def check_robots(self, attempt: Attempt, *, offline: bool = False) -> Failure | None:
        """A disallowed link is skipped, a seed fails. Offline, an unreadable robots.txt stops nothing."""
        file, agent = attempt.origin.robots, self._client.user_agent
        if file and file.text and not _parse_robots(file.text, agent).allows(attempt.request.url):
            is_link = attempt.visit.role in (Role.PAGE, Role.PROBE, Role.DOWNLOAD)
            return Skip("robots", DISALLOWED, reason="robots") if is_link else Failure("robots", DISALLOWED)
        return file.failure if file and not offline else None

    def redirect(self, attempt: Attempt, response: Response) -> Request | Failure | None:
        """The next hop, or why there is none. None if the response is the page itself."""
        if not redirects.is_redirect(response):
            return None
        role = attempt.visit.role
        page_type = self._spider.pages.get(attempt.visit.page_type)
        if role in (Role.PAGE, Role.SEED) and page_type and response.status in page_type.allow_status:
            return None
        return self._hop(attempt, response)

    def refresh(self, attempt: Attempt, response: Response, url: str) -> Request | Failure:
        """The hop that a page's immediate `Refresh` stands for, which is a GET as after a 303."""
        hop = self._hop(attempt, replace(response, status=303, headers=(("Location", url),)))
        return replace(hop, status=response.status) if isinstance(hop, Failure) else hop

    def _hop(self, attempt: Attempt, response: Response) -> Request | Failure:
        role, limit = attempt.visit.role, self._spider.http.max_redirects
        hop = redirects.next_request(attempt.request, response, secret_parameters(self._spider))
        if isinstance(hop, Failure):
            is_link = role in (Role.PAGE, Role.PROBE)
            if is_link and absolute(redirects.location(response), attempt.request.url):
                return Skip("redirects", hop.error, reason="not_http")
            return hop
        if attempt.hops >= limit:
            error = f"There were more than {limit} redirects (http.max_redirects); the last was to {hop.url}."
        elif self.in_scope(role, hop.url):
            return hop
        elif role is Role.PAGE:
            return Skip("redirects", "The link redirects out of scope.", reason="scope", target=hop.url)
        else:
            error = f"It redirects to {hop.url}, which is out of scope. Widen `scope` to follow it."
        return Failure("redirects", error, response.status)

    def in_scope(self, role: Role, url: str) -> bool:
        """A seed need not fit `scope.match`, so neither need the page it has moved to."""
        scope = self._spider.scope
        if role is Role.PAGE:
            at_home = self.scope_sites is None or bool(scope.domains) or site_of(url) in self.scope_sites
            return at_home and within_domains(scope, url) and filter_allows(scope.filter, url, "scope")
        exclusions = UrlFilter(exclude=scope.filter.exclude)
        excluded = role in (Role.SEED, Role.DOWNLOAD) and not filter_allows(exclusions, url, "scope")
        return role is Role.PROBE or (within_domains(scope, url) and not excluded)

    def retry_delay(self, attempt: Attempt, failure: Failure, retry_if: bool = False) -> float | None:
        """The wait before a retry, or None if there is none. All hops of a page share `http.retries`."""
        if attempt.attempts < self._spider.http.retries and (retry_if or retries.is_transient(failure)):
            return retries.backoff(self._spider.http, attempt.attempts + 1)
        return None

    def final_failure(self, attempt: Attempt, failure: Failure) -> Failure | None:
        """The failure to report when no retry follows, with its likely cause."""
        is_probe, error = attempt.visit.role is Role.PROBE, failure.error
        if is_probe and failure.kind == "too_large":
            return None  # the link works, which is all that a probe asks
        if attempt.hops and failure.kind != "redirects":
            error += f" It had been redirected to {attempt.request.url}."
        is_denied = failure.status in (401, 403) and not is_probe
        if is_denied and self._spider.auth.kind and not self.sends_secrets(attempt):
            error += NO_AUTH
        elif is_denied and self.login and self.login.withholds_token(attempt.request.url):
            error += NO_TOKEN
        return replace(failure, error=error)
