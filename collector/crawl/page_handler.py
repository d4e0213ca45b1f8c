"""From a claim to its outcome: one request, and what is to be made of the answer."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from collector import logs
from collector.crawl.access import DISALLOWED, Access
from collector.crawl.parsers.pool import ParserPool
from collector.crawl.processor_calls import address_processors
from collector.fetch import redirects, retries
from collector.fetch.http.client import Client
from collector.fetch.secrets import secret_parameters
from collector.model import Failure, Request, Response, Role
from collector.spider.definition import Spider
from collector.store.codec import pack_response, unpack_response
from collector.store.work import Claim, HostFeedback, Outcome, ParseResult, StoredResponse, Verdict

READ_PAGE = "collector.crawl.parsers.jobs:read_page"
NOT_CACHED = Failure("not_cached", "No response is stored for this page. Run without --offline to fetch it.")
MASKED = "The server repeated a secret in its answer, and it was replaced by ***."
WITHHELD = "Values that use env were left out of a request: its origin is not a seed's or in auth.origins."
NO_AUTH = " `auth` was not sent to this origin. If it should be, list the origin in auth.origins."
STRAINED = (429, 503)
GONE = (404, 410)
PERMANENT = (301, 308)
PAUSE_WORTH_SAYING = 5


class PageHandler:
    def __init__(
        self,
        spider: Spider,
        run: int,
        client: Client,
        readers: ParserPool,
        hand_over: Callable[[Outcome], None],
        hold_host: Callable[[str, float], None],
    ) -> None:
        self.spider, self.run, self.client, self.readers = spider, run, client, readers
        self.hand_over, self.hold_host = hand_over, hold_host
        self.access = Access(spider, client.user_agent)
        self.masked = 0

    async def send(self, claim: Claim) -> None:
        robots = claim.origin.robots if claim.origin.robots and claim.origin.robots.pending else None
        request = Request(robots.url) if robots else claim.request
        usable = (
            not robots
            and self.spider.cache
            and claim.stored
            and claim.stored.good
            and claim.stored.status == 200
        )
        logs.debug("Requesting", method=request.method, url=request.url, attempt=claim.attempts + 1)
        send_secrets = self.access.may_send_secrets(claim, request.url)
        answer = await self.client.send(
            request,
            send_secrets=send_secrets,
            allow_private=self.access.allows_private(claim, request.url),
            stored=stored_response(claim) if usable else None,
        )
        masked, self.masked = self.client.masked > self.masked, self.client.masked
        if robots:
            outcome = self.access.robots_outcome(claim, robots, answer)
            announce_pause(claim.host, outcome.feedback.pause)
            announce_pause(
                claim.host, outcome.feedback.crawl_delay or 0, "robots.txt asks for a pause between requests"
            )
            self.hand_over(outcome)
        elif isinstance(answer, Failure):
            self.conclude(Outcome(claim, Verdict.FAILED, failure=answer), None)
        else:
            warnings = (MASKED,) * masked + (WITHHELD,) * (bool(request.secrets) and not send_secrets)
            self.receive(self.apply_backoff(claim, answer), answer, warnings)

    def resolve(self, claim: Claim) -> None:
        """Settle a claim that needs no network."""
        refusal = self.access.refusal(claim)
        if refusal is DISALLOWED and claim.visit.role not in (Role.SEED, Role.SITEMAP):
            self.hand_over(Outcome(claim, Verdict.SKIPPED, skip="robots"))
        elif not refusal and (response := stored_response(claim)):
            self.receive(Outcome(claim, Verdict.DONE), response, ())
        else:
            self.conclude(Outcome(claim, Verdict.FAILED, failure=refusal or NOT_CACHED), None)

    def apply_backoff(self, claim: Claim, response: Response) -> Outcome:
        """An outcome that so far holds only what the answer says of its host."""
        pause = (retries.retry_after(response) or 0) if response.status >= 400 else 0
        throttled = response.status in STRAINED
        announce_pause(claim.host, pause, "Pausing as the server asks")
        if pause or throttled:
            self.hold_host(claim.host, max(pause, 0.05))
        return Outcome(claim, Verdict.DONE, feedback=HostFeedback(pause, throttled))

    def receive(self, outcome: Outcome, response: Response, warnings: tuple[str, ...]) -> None:
        claim, visit = outcome.claim, outcome.claim.visit
        keeps = claim.needs_network and (self.spider.cache or bool(visit.lineage))
        if redirects.is_redirect(response) and not self.allows_status(claim, response.status):
            if keeps:
                packed = pack_response(replace(response, body=b""))
                outcome.response = StoredResponse(
                    response.status in PERMANENT, response.status, response.fetched_at, packed
                )
            self.conclude(self.redirected(outcome, response), response)
        else:
            hop = claim.request if claim.hops else None
            reply = partial(self.have_read, outcome, response)
            arguments = (self.run, visit, hop, response, keeps, warnings)
            # The rest of a chain waits for this page, so it is read while its neighbours still keep us busy.
            self.readers.submit(reply, READ_PAGE, *arguments, urgent=visit.chain is not None)

    def allows_status(self, claim: Claim, status: int) -> bool:
        page_type = self.spider.pages.get(claim.visit.page_type)
        return (
            claim.visit.role in (Role.PAGE, Role.SEED)
            and page_type is not None
            and status in page_type.allow_status
        )

    def redirected(self, outcome: Outcome, response: Response) -> Outcome:
        claim, most = outcome.claim, self.spider.http.max_redirects
        hop = redirects.next_request(claim.request, response, secret_parameters(self.spider))
        if isinstance(hop, Failure):
            outcome.failure = hop
        elif claim.hops >= most:
            error = f"There were more than {most} redirects (http.max_redirects); the last was to {hop.url}."
            outcome.failure = Failure("redirects", error, response.status)
        elif redirects.may_redirect(self.spider.scope, claim.visit.role, hop.url):
            outcome.verdict, outcome.hop = Verdict.REDIRECTED, hop
            if claim.needs_network and claim.visit.request.method != "GET":
                self.hold_host(claim.host, 0)  # the session may hold this form's answer only until the next
        elif claim.visit.role is Role.PAGE:
            outcome.verdict, outcome.skip = Verdict.SKIPPED, "scope"
        else:
            outcome.failure = redirects.out_of_scope(hop.url, response)
        return outcome

    def have_read(self, outcome: Outcome, response: Response, result: ParseResult | Failure) -> None:
        if isinstance(result, Failure):
            packed = pack_response(response) if outcome.claim.needs_network and self.spider.cache else None
            result = ParseResult(None, replace(result, status=response.status), packed=packed)
        outcome.encoded_result, outcome.failure = result.encoded_result, result.failure
        if result.packed:
            good = result.failure is None and response.status < 300
            outcome.response = StoredResponse(good, response.status, response.fetched_at, result.packed)
            outcome.keeps_good_response = result.encoded_result is None and response.status not in GONE
        self.conclude(outcome, response, result.retry)

    def conclude(self, outcome: Outcome, response: Response | None, retry: bool = False) -> None:
        claim, failure = outcome.claim, outcome.failure
        if failure and failure.kind == "too_large" and claim.visit.role is Role.PROBE:
            outcome.verdict, outcome.failure = (
                Verdict.DONE,
                None,
            )  # the link works, which is all that was asked
        elif (
            failure
            and claim.needs_network
            and claim.attempts < self.spider.http.retries
            and (retry or retries.is_passing(failure))
        ):
            outcome.verdict, outcome.failure, outcome.response = Verdict.RETRY, None, None
            outcome.delay = retries.backoff(self.spider.http, claim.attempts + 1)
            logs.info("Will retry", url=claim.request.url, error=failure.error)
        elif failure:
            where = f" It had been redirected to {claim.request.url}." * (
                claim.hops > 0 and failure.kind != "redirects"
            )
            error = failure.error + where + NO_AUTH * self.lacked_auth(claim, failure)
            outcome.verdict, outcome.failure = Verdict.FAILED, replace(failure, error=error)
            logs.info("Failed", url=claim.visit.request.url, kind=failure.kind, error=outcome.failure.error)
        else:
            logs.info(
                "Fetched" if claim.needs_network else "Reused",
                url=claim.request.url,
                status=response and response.status,
            )
        if (
            self.spider.processors
            and outcome.verdict is not Verdict.RETRY
            and (answer := response or failure)
        ):
            address_processors(self.spider, outcome, answer)
        self.hand_over(outcome)

    def lacked_auth(self, claim: Claim, failure: Failure) -> bool:
        refused = failure.status in (401, 403) and claim.visit.role is not Role.PROBE
        return (
            refused
            and bool(self.spider.auth.kind)
            and not self.access.may_send_secrets(claim, claim.request.url)
        )


def announce_pause(host: str, seconds: float, why: str = "Pausing before the next request") -> None:
    """A long silence would look like a hang."""
    if seconds >= PAUSE_WORTH_SAYING:
        logs.warning(why, host=host, seconds=round(seconds))


def stored_response(claim: Claim) -> Response | None:
    if claim.stored is None:
        return None
    return unpack_response(
        claim.request.url, claim.stored.status, claim.stored.fetched_at, claim.stored.packed
    )
