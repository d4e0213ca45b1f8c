"""Turns a Claim into an Outcome: at most one request, answered by the network or the cache, then parsed.

Each claim gets exactly one outcome. A redirect or a retry is an outcome too, not a loop, so that every hop is
rate limited and a killed run resumes between two of them. The decisions are those of fetch/policy.py.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from collector import logs
from collector.crawl.files.downloader import Downloader
from collector.crawl.files.scratch import Scratch
from collector.crawl.parsers.fetches import FetchJob, PageRead
from collector.crawl.parsers.pool import ParserPool
from collector.crawl.processor_calls import attach_processor_input
from collector.crawl.sessions import SessionHandler, must_ask_again
from collector.extract.renderings import at_rendered_url, was_cut_short
from collector.fetch.fetcher import HostDirectory
from collector.fetch.http.bodies import SpillingReceiver
from collector.fetch.http.client import Client
from collector.fetch.policy import FetchPolicy, Skip
from collector.fetch.retries import backoff, host_pause, spoken_wait
from collector.model import Attempt, Failure, Request, Response, RobotsFile, Role
from collector.spider.definition import Spider
from collector.store.codec import pack_response, unpack_response, unpack_variant
from collector.store.health import MAX_RECHECKS, is_refusal
from collector.store.work import Claim, HostFeedback, Outcome, ParseResult, StoredResponse, Verdict
from collector.text import timestamp
from collector.urls import hostname_of, without_parameters, without_session_id

READ_PAGE = "collector.crawl.parsers.jobs:read_page"
NOT_CACHED = Failure("not_cached", "No response is stored for this page. Run without --offline to fetch it.")
MASKED = "The server repeated a secret in its answer, and it was replaced by ***."
WITHHELD = "Values that use env were left out of a request: its origin is not a seed's or in auth.origins."
ANSWERED = HostFeedback(throttled=False)
THROTTLED = (429, 503)
GONE = (404, 410)
PERMANENT = (301, 308)
MIN_LOGGED_PAUSE = 5
MIN_EXPLAINED_PAUSE = 600


class PageHandler:
    def __init__(
        self,
        spider: Spider,
        run: int,
        client: Client,
        parsers: ParserPool,
        on_outcome: Callable[[Outcome], None],
        pause_host: Callable[[str, float], None],
        scratch: Scratch,
        hosts: HostDirectory,
    ) -> None:
        self._scratch, self._downloader = scratch, Downloader(spider, scratch)
        self._spider, self._run, self._client, self._parsers = spider, run, client, parsers
        self._on_outcome, self._pause_host = on_outcome, pause_host
        self._policy = FetchPolicy(spider, client, hosts=hosts)
        if self._policy.browser:
            self._policy.browser.screenshots = scratch.directory / "screenshots"
        self._masked = 0
        self._sessions = SessionHandler(spider, client, self._policy, parsers)

    def needs_network(self, claim: Claim) -> bool:
        """Also takes from the claim a stored response that varies by a header which has changed."""
        if not claim.host:  # a local file is read afresh, offline too, and is not cached
            return True
        if claim.stored and not self._matches_variant(claim, claim.stored):
            claim.stored = None
        if claim.offline or claim.host_down or self._can_reuse(claim):
            return False
        robots = claim.origin.robots
        return (robots is not None and robots.pending) or not self._policy.check_robots(claim)

    async def fetch(self, claim: Claim) -> None:
        """Handle a claim that needs the network."""
        if claim.recheck:
            await self._recheck(claim, claim.recheck)
            return
        if (robots := claim.origin.robots) and robots.pending:
            self._on_outcome(await self._fetch_robots(claim, robots))
            return
        logs.debug(
            "Requesting", method=claim.request.method, url=claim.request.url, attempt=claim.attempts + 1
        )
        send = self._sessions.send if self._spider.login or claim.visit.session else self._policy.send
        if claim.download:
            self._on_download(*await self._downloader.fetch(claim, claim.download, send))
            return
        receiver = None
        if self._streams(claim):
            receiver = SpillingReceiver(
                partial(self._scratch.folder_for, claim), self._spider.limits.max_body
            )
        answer = await send(claim, self._to_revalidate(claim), receiver)
        if isinstance(answer, Outcome):
            self._on_outcome(answer)
            return
        masked, self._masked = self._client.masked > self._masked, self._client.masked
        self.on_answer(claim, answer, masked)

    def on_answer(self, claim: Claim, answer: Response | Failure, masked: bool) -> None:
        if isinstance(answer, Failure):
            self._finish(Outcome(claim, Verdict.FAILED, failure=answer), None)
        else:
            outcome = Outcome(claim, Verdict.DONE, feedback=self._apply_backoff(claim, answer))
            self._on_response(outcome, answer, self._warnings(claim, masked))

    def is_plain_get(self, claim: Claim) -> bool:
        """Whether another process could send it, and sending it twice would do no harm."""
        visit, robots = claim.visit, claim.origin.robots
        if not claim.host or claim.recheck or (robots and robots.pending):
            return False
        is_page = visit.role in (Role.PAGE, Role.SEED) and not (visit.download or self._streams(claim))
        return is_page and visit.request.method == "GET" and not visit.session

    def fetch_job(self, claim: Claim, send_by: float) -> FetchJob:
        url, jar = claim.request.url, self._client.cookies
        logs.debug("Requesting", method="GET", url=url, attempt=claim.attempts + 1)
        return FetchJob(
            visit=claim.visit,
            hop=claim.request if claim.hops else None,
            send_by=send_by,
            send_secrets=self._policy.sends_secrets(claim),
            allow_private=self._policy.allows_private(claim),
            cookies=jar.of_host(hostname_of(url)) if jar else [],
            stored=self._to_revalidate(claim),
            run=self._run,
            pack=self._keeps(claim),
            warnings=self._warnings(claim, masked=False),
        )

    def on_read_elsewhere(self, claim: Claim, parsed: PageRead) -> None:
        response = Response(claim.request.url, 200, (), b"", parsed.fetched_at)
        self._on_parsed(Outcome(claim, Verdict.DONE, feedback=ANSWERED), response, parsed.result)

    def _to_revalidate(self, claim: Claim) -> Response | None:
        stored = claim.stored
        is_usable = self._spider.cache and stored and stored.good and stored.status == 200
        return _unpack(claim, stored) if stored and is_usable else None

    def _warnings(self, claim: Claim, masked: bool) -> list[str]:
        warnings = [MASKED] if masked else []
        if claim.request.secrets and not self._policy.sends_secrets(claim):
            warnings.append(WITHHELD)
        return warnings

    def _keeps(self, claim: Claim) -> bool:
        return claim.needs_network and bool(claim.host) and (self._spider.cache or bool(claim.visit.lineage))

    def _streams(self, claim: Claim) -> bool:
        """Whether a large body goes through a file, and its rows in batches."""
        page_type = self._spider.pages.get(claim.visit.page_type)
        return bool(page_type and page_type.format.streamer) and claim.visit.role in (Role.PAGE, Role.SEED)

    def _on_download(self, outcome: Outcome, response: Response | None) -> None:
        claim, self._masked = outcome.claim, self._client.masked
        if response:
            outcome.feedback = self._apply_backoff(claim, response)
        if outcome.verdict is Verdict.RELEASED:
            outcome.session = outcome.session or claim.session
            self._on_outcome(outcome)
        elif response and (hop := self._policy.redirect(claim, response)):
            self._on_redirect(Outcome(claim, Verdict.DONE, feedback=outcome.feedback), response, hop)
        else:
            self._finish(outcome, response)

    def resolve(self, claim: Claim) -> None:
        """Handle a claim that needs no network. robots.txt limits requests, not the reuse of a response."""
        blocked = None if self._can_reuse(claim) else self._policy.check_robots(claim, offline=claim.offline)
        if isinstance(blocked, Skip):
            self._on_outcome(self._skip_disallowed(claim, blocked))
        elif claim.host_down and not self._can_reuse(claim):
            self._finish(Outcome(claim, Verdict.FAILED, failure=claim.host_down), None)
        elif not blocked and claim.download:
            self._finish(self._downloader.resolve(claim, claim.download), None)
        elif not blocked and claim.stored:
            self._on_response(Outcome(claim, Verdict.DONE), _unpack(claim, claim.stored), [])
        else:
            self._finish(Outcome(claim, Verdict.FAILED, failure=blocked or NOT_CACHED), None)

    def _skip_disallowed(self, claim: Claim, skip: Skip) -> Outcome:
        """A link with a session id stands for the one without, which robots.txt may well allow."""
        request = claim.request
        plain = without_session_id(without_parameters(request.url, self._spider.scope.ignore_params))
        if plain != request.url and not claim.hops and claim.visit.chain is None:
            return Outcome(claim, Verdict.REDIRECTED, hop=replace(request, url=plain))
        return Outcome(claim, Verdict.SKIPPED, skip=skip.reason)

    async def _recheck(self, claim: Claim, attempt: Attempt) -> None:
        """Send a GET that worked earlier in place of the page, which goes back to the queue untried."""
        answer = await self._policy.send(attempt)
        self._masked = self._client.masked
        outcome = Outcome(claim, Verdict.RELEASED, rechecked=True)
        done = partial(self._on_rechecked, outcome)
        if isinstance(answer, Failure):
            done(answer)
            return
        outcome.feedback = self._apply_backoff(claim, answer)
        if isinstance(hop := self._policy.redirect(attempt, answer), Request):
            outcome.redirects_to = hop.url
        if hop or (self._spider.login and answer.status == 401):  # the next page will log in again
            done(ParseResult(None, None))
        else:  # only the page type can tell a challenge page from a good one
            self._parsers.submit(done, READ_PAGE, self._run, attempt.visit, None, answer, False, [])

    def _on_rechecked(self, outcome: Outcome, result: ParseResult | Failure) -> None:
        claim = outcome.claim
        outcome.failure = result if isinstance(result, Failure) else result.failure
        if outcome.redirects_to or (outcome.failure and is_refusal(outcome.failure)):
            tries = claim.failed_rechecks + 1
            delay = backoff(self._spider.http, tries) if tries < MAX_RECHECKS else 0
            announce_pause(claim.host, delay, "Every page fails, so pausing before the host is tried again")
            outcome.feedback = outcome.feedback._replace(recheck_delay=delay)
        self._on_outcome(outcome)

    def _matches_variant(self, claim: Claim, stored: StoredResponse) -> bool:
        headers, variant = unpack_variant(stored.packed)
        return variant is None or variant == self._client.variant(headers, self._policy.sends_secrets(claim))

    def _can_reuse(self, claim: Claim) -> bool:
        if claim.download:
            return self._downloader.is_settled(claim, claim.download)
        stored = claim.stored
        if stored and claim.visit.session and must_ask_again(self._spider, claim, stored):
            return False
        if stored is None or claim.attempts:
            return False
        if stored.from_this_run:
            # A redirect may be a test for a cookie, and answer differently the second time.
            return (claim.follower and claim.hops < 3) or (stored.good and stored.status < 300)
        if stored.reusable and not claim.refetch:
            return True
        page_type = self._spider.pages.get(claim.visit.page_type)
        if not page_type or page_type.revisit is None or claim.visit.role is Role.SITEMAP:
            return False
        fresh = time.time() - stored.fetched_at < page_type.revisit
        trusted = stored.good and not stored.empty and not stored.withheld
        return self._spider.cache and trusted and fresh and not claim.refetch

    async def _fetch_robots(self, claim: Claim, file: RobotsFile) -> Outcome:
        """Request robots.txt in place of the page, which goes back to the queue untried."""
        logs.debug("Requesting", method="GET", url=file.url, attempt=file.attempts + 1)
        file, pause = await self._policy.fetch_robots(claim, file)
        self._masked = self._client.masked
        delay = self._policy.crawl_delay(file)
        announce_pause(claim.host, pause)
        announce_pause(claim.host, delay or 0, "robots.txt asks for a pause between requests")
        return Outcome(claim, Verdict.RELEASED, robots=file, feedback=HostFeedback(pause, crawl_delay=delay))

    def _apply_backoff(self, claim: Claim, response: Response) -> HostFeedback:
        """Pause the host on 429, 503 or Retry-After."""
        pause, throttled = host_pause(response), response.status in THROTTLED
        if pause or throttled:
            announce_pause(claim.host, pause, "Pausing as the server asks")
            self._pause_host(claim.host, max(pause, 0.05))
        return HostFeedback(pause, throttled)

    def _on_response(self, outcome: Outcome, response: Response, warnings: list[str]) -> None:
        claim, visit = outcome.claim, outcome.claim.visit
        keep, hop = self._keeps(claim), self._policy.redirect(claim, response)
        if hop is None:
            reply = partial(self._on_parsed, outcome, response)
            arguments = (self._run, visit, claim.request if claim.hops else None, response, keep, warnings)
            folder = self._scratch.folder_for(claim) if self._streams(claim) else None
            # The next page cannot be requested until this one is parsed, so pagination goes first.
            self._parsers.submit(reply, READ_PAGE, *arguments, folder, urgent=visit.chain is not None)
            return
        if keep:
            good, packed = response.status in PERMANENT, pack_response(replace(response, content=b""))
            outcome.response = StoredResponse(good, response.status, response.fetched_at, packed)
        self._on_redirect(outcome, response, hop)

    def _on_redirect(self, outcome: Outcome, response: Response, hop: Request | Failure) -> None:
        claim = outcome.claim
        if isinstance(hop, Request):
            outcome.verdict, outcome.hop = Verdict.REDIRECTED, hop
            if claim.needs_network and claim.visit.request.method != "GET" and not claim.visit.session:
                self._pause_host(claim.host, 0)  # the session may hold this form's answer only until the next
        elif isinstance(hop, Skip):
            outcome.verdict, outcome.skip = Verdict.SKIPPED, hop.reason
            outcome.redirects_to = hop.target
        else:
            outcome.failure = hop
        self._finish(outcome, response)

    def _on_parsed(self, outcome: Outcome, response: Response, result: ParseResult | Failure) -> None:
        if isinstance(result, Failure):
            packed = (
                pack_response(response)
                if outcome.claim.needs_network and outcome.claim.host and self._spider.cache
                else None
            )
            result = ParseResult(None, replace(result, status=response.status), packed=packed)
        if result.refresh:
            if result.packed:  # like a temporary redirect, it is kept for --offline but not for `revisit`
                outcome.response = _to_store(False, response, result.packed)
            self._on_redirect(
                outcome, response, self._policy.refresh(outcome.claim, response, result.refresh)
            )
            return
        outcome.encoded_result, outcome.failure = result.encoded_result, result.failure
        outcome.reused_empty = result.empty
        if result.packed:
            good = result.failure is None and response.status < 300
            if outcome.claim.visit.browser and was_cut_short(response):
                good = False
            outcome.response = _to_store(good, response, result.packed, result.empty)
            outcome.keeps_good_response = result.encoded_result is None and response.status not in GONE
        self._finish(outcome, response, result.retry)

    def _finish(self, outcome: Outcome, response: Response | None, retry_if: bool = False) -> None:
        claim, failure, sent = outcome.claim, outcome.failure, outcome.claim.needs_network
        outcome.session = claim.session
        if failure is None:
            event = "Fetched" if sent else "Reused"
            logs.info(event, url=claim.request.url, status=response and response.status)
        elif sent and (delay := self._policy.retry_delay(claim, failure, retry_if)) is not None:
            outcome.verdict, outcome.delay = Verdict.RETRY, delay
            outcome.failure = outcome.response = None
            logs.info("Will retry", url=claim.request.url, error=failure.error)
        elif final := self._policy.final_failure(claim, failure):
            outcome.verdict, outcome.failure = Verdict.FAILED, final
            logs.info("Failed", url=claim.visit.request.url, kind=final.kind, error=final.error)
        else:
            outcome.verdict, outcome.failure = Verdict.DONE, None
        answer = response or failure
        if self._spider.processors and answer and outcome.verdict is not Verdict.RETRY:
            attach_processor_input(self._spider, outcome, answer)
        self._on_outcome(outcome)


def announce_pause(host: str, seconds: float, why: str = "Pausing before the next request") -> None:
    """Log a long pause, which would otherwise look like a hang."""
    if seconds >= MIN_EXPLAINED_PAUSE:
        until = timestamp(time.time() + seconds)
        advice = "To go on later instead, press Ctrl-C and then use `collector resume`."
        logs.warning(
            f"{why}, for {spoken_wait(seconds)}. {advice}", host=host, seconds=round(seconds), until=until
        )
    elif seconds >= MIN_LOGGED_PAUSE:
        logs.warning(why, host=host, seconds=round(seconds))


def _unpack(claim: Claim, stored: StoredResponse) -> Response:
    response = unpack_response(claim.request.url, stored.status, stored.fetched_at, stored.packed)
    if claim.visit.browser:
        return at_rendered_url(response)
    return replace(response, content=stored.file) if stored.file else response


def _to_store(good: bool, response: Response, packed: bytes, empty: bool = False) -> StoredResponse:
    file = response.content if isinstance(response.content, Path) else None
    return StoredResponse(
        good, response.status, response.fetched_at, packed, empty=empty, in_parts=file is not None, file=file
    )
