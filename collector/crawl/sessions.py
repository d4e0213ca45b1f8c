"""A claim's session in a run: taking it from the store, logging in, and handing it back for the commit.

Each request of a login is sent in place of a page, which goes back to the queue untried. So a login keeps
to the host's rate, and any worker can take its next step.
"""

from dataclasses import replace

from collector import logs
from collector.crawl.parsers.pool import ParserPool
from collector.fetch.http.bodies import Receiver
from collector.fetch.http.client import Client
from collector.fetch.policy import FetchPolicy
from collector.fetch.sessions import LoginState, Session
from collector.model import Failure, Response
from collector.spider.definition import Spider
from collector.store.sessions.codec import StoredSession
from collector.store.work import Claim, HostFeedback, Outcome, StoredResponse, Verdict
from collector.urls import host_of


class SessionHandler:
    def __init__(self, spider: Spider, client: Client, policy: FetchPolicy, parsers: ParserPool) -> None:
        self._sessions, self._policy, self._login = client.sessions, policy, policy.login
        self._has_token = bool(spider.login and (spider.login.token or spider.login.browser))
        self._logging_in = False  # to the shared session
        if self._login:
            self._login.call = parsers.call

    async def send(
        self, claim: Claim, stored: Response | None, receiver: Receiver | None = None
    ) -> Response | Failure | Outcome:
        """The page's answer, or the claim's outcome if the page must be asked for later."""
        if claim.session and claim.session.from_cache:
            return Outcome(claim, Verdict.RELEASED, restarts_session=True)
        session, login = self._open(claim), self._login
        if login and login.is_needed(session):
            return await self._log_in(claim, session)
        sent_with = session.login
        answer = await self._policy.send(claim, stored, receiver)
        if login and isinstance(answer, Response) and await login.has_expired(claim, answer, sent_with):
            if failure := login.renew(claim, session, sent_with, answer.status):
                answer = failure
            else:
                logs.info("The login has expired", url=claim.request.url)
                request = claim.visit.request
                anew = replace(claim, request=request, hops=0, host=host_of(request.url))
                return Outcome(anew, Verdict.RELEASED, session=self._to_store(claim, session))
        claim.session = self._to_store(claim, session)
        return answer

    def _open(self, claim: Claim) -> Session:
        session, stored = self._sessions.get(claim.visit.session), claim.session or StoredSession()
        if claim.visit.session:
            session.cookies.restore(stored.cookies)
            if stored.login.count != session.login.count:
                session.token = session.storage = None  # another worker has logged in since
            session.login = stored.login
        elif not self._has_token and stored.login.version > session.login.version:
            session.login = stored.login
        return session

    def _to_store(self, claim: Claim, session: Session) -> StoredSession:
        if claim.visit.session:
            return StoredSession(session.cookies.stored(), session.login)
        # A token is never stored, so each process has its own, and the others need only know of a refusal.
        return StoredSession(
            login=LoginState(refusal=session.login.refusal) if self._has_token else session.login
        )

    async def _log_in(self, claim: Claim, session: Session) -> Outcome:
        assert self._login is not None
        outcome, is_shared = Outcome(claim, Verdict.RELEASED), not claim.visit.session
        if is_shared and not self._has_token and not claim.alone:
            # Once the store knows that a login is due, it gives out a claim that is alone.
            session.login = replace(session.login, version=max(session.login.version, 1))
        elif not (is_shared and self._logging_in):
            self._logging_in = self._logging_in or is_shared
            outcome.feedback = HostFeedback(pause=await self._login.step(claim, session))
            self._logging_in = self._logging_in and not is_shared
            outcome.logged_in = session.login.done
            if outcome.logged_in:
                logs.info("Logged in", url=self._login.url)
        outcome.session = self._to_store(claim, session)
        return outcome


def must_ask_again(spider: Spider, claim: Claim, stored: StoredResponse) -> bool:
    """In a session that the site knows of, a page that leads to others may also set what they show."""
    if stored.from_this_run or claim.session is None or claim.session.from_cache:
        return False
    page_type = spider.pages.get(claim.visit.page_type)
    if stored.status >= 300 or claim.visit.request.method != "GET":
        return True
    return page_type is None or bool(page_type.follow or page_type.pagination)
