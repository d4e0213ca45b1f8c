"""What a claim may do: by robots.txt, by the scope, and with what is already stored."""

import time
from dataclasses import replace
from functools import lru_cache

from collector.fetch import redirects, retries
from collector.fetch.robots import Robots, robots_text
from collector.fetch.secrets import secret_parameters
from collector.model import Failure, Request, Response, RobotsFile, Role
from collector.scope import names_host, site_of
from collector.spider.definition import Spider
from collector.store.work import Claim, HostFeedback, Outcome, Verdict
from collector.urls import origin_of

ROBOTS_REDIRECTS = 5  # past this many, RFC 9309 lets the file count as absent
DISALLOWED = Failure(
    "robots", "robots.txt disallows this URL. If the site is your own, set http.robots to `ignore`."
)

rules_of = lru_cache(maxsize=1024)(Robots)


class Access:
    def __init__(self, spider: Spider, user_agent: str) -> None:
        self.spider = spider
        self.user_agent = user_agent

    def sends(self, claim: Claim) -> bool:
        if claim.offline or self.can_reuse(claim):
            return False
        return (claim.origin.robots is not None and claim.origin.robots.pending) or not self.refusal(claim)

    def refusal(self, claim: Claim) -> Failure | None:
        """robots.txt is about requests, so it has no say in a page that is reused."""
        if claim.origin.robots is None or (claim.stored and self.can_reuse(claim)):
            return None
        if claim.origin.robots.text and not rules_of(claim.origin.robots.text, self.user_agent).allows(
            claim.request.url
        ):
            return DISALLOWED
        return None if claim.offline else claim.origin.robots.failure

    def can_reuse(self, claim: Claim) -> bool:
        stored = claim.stored
        if stored is None or claim.attempts:
            return False
        if stored.from_this_run:
            # A redirect may be a test for a cookie, and answer differently the second time.
            return (claim.follower and claim.hops < 3) or (stored.good and stored.status < 300)
        page_type = self.spider.pages.get(claim.visit.page_type)
        if not page_type or page_type.revisit is None or claim.visit.role is Role.SITEMAP:
            return False
        fresh = time.time() - stored.fetched_at < page_type.revisit
        return self.spider.cache and stored.good and fresh and not claim.refetch

    def may_send_secrets(self, claim: Claim, url: str) -> bool:
        """Whether secrets may go to this URL, which is the claim's own or that of its robots.txt."""
        if self.spider.auth.origins:
            return origin_of(url) in self.spider.auth.origins
        return claim.origin.seed_origin and (
            url is claim.request.url or origin_of(url) == origin_of(claim.request.url)
        )

    def allows_private(self, claim: Claim, url: str) -> bool:
        """Whether this URL's host may have a private address."""
        if claim.origin.seed_site and (
            url is claim.request.url or site_of(url) == site_of(claim.request.url)
        ):
            return True
        return self.spider.scope.private or names_host(self.spider.scope, url)

    def robots_outcome(self, claim: Claim, file: RobotsFile, answer: Response | Failure) -> Outcome:
        """The claim's turn went to robots.txt, so it goes back to the queue untried."""
        outcome = Outcome(claim, Verdict.RELEASED)
        if isinstance(answer, Response) and redirects.is_redirect(answer):
            hop = redirects.next_request(Request(file.url), answer, secret_parameters(self.spider))
            if isinstance(hop, Request) and file.hops < ROBOTS_REDIRECTS:
                outcome.robots = replace(file, url=hop.url, hops=file.hops + 1)
                return outcome
        found = robots_text(answer) if isinstance(answer, Response) else answer
        outcome.robots = replace(file, attempts=file.attempts + 1)
        retrying = retries.may_pass(answer) and file.attempts < self.spider.http.retries
        if isinstance(answer, Response) and (retrying or answer.status == 429):
            outcome.feedback = HostFeedback(retries.retry_after(answer) or 0)
        if retrying:
            outcome.feedback = HostFeedback(
                max(outcome.feedback.pause, retries.backoff(self.spider.http, file.attempts + 1))
            )
        elif isinstance(found, str):
            outcome.robots = replace(file, text=found)
            outcome.feedback = outcome.feedback._replace(crawl_delay=rules_of(found, self.user_agent).delay)
        else:
            outcome.robots = replace(outcome.robots, failure=found)
        return outcome
