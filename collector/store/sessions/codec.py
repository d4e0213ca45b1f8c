"""What is stored of sessions and logins. As in codec.py, every key is spelled out."""

import json
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from collector.fetch.sessions import LoginState
from collector.store.codec import decode_request, encode_request, to_json

LOGIN_LIFETIME = 15 * 60  # seconds without a commit, after which a resumed run logs in again


class StoredSession(NamedTuple):
    cookies: tuple[str, ...] = ()  # those of the shared session have a table of their own
    login: LoginState = LoginState()
    from_cache: bool = False  # its pages so far were stored ones, so the site knows nothing of it


@dataclass
class RunSessions:
    has_own: bool = False
    login: LoginState = LoginState()  # noqa: RUF009  (immutable) The shared session's, if cookies hold it.
    accepted: bool = False  # the site has taken the login's values
    refusal: str | None = None

    @property
    def awaits_login(self) -> bool:
        return not self.accepted or (self.login.version > 0 and not self.login.done)

    def reopen(self, idle: float) -> None:
        """A new command may have a new password. A recent login is kept, as queued forms may belong to it."""
        if self.login.renewed_for:  # a replayed page may cause a new login again
            self.login = replace(self.login, version=self.login.version + 1, renewed_for=())
        if self.refusal or idle > LOGIN_LIFETIME:
            self.accepted, self.refusal = False, None
            if (login := self.login).version:
                self.login = replace(login, version=login.version + 1, step="start", attempts=0)


def _login_values(state: LoginState) -> dict[str, Any]:
    return {
        "version": state.version,
        "step": state.step,
        "request": state.request and encode_request(state.request),
        "hops": state.hops,
        "attempts": state.attempts,
        "count": state.count,
        "form_url": state.form_url,
        "renewed_for": state.renewed_for,
    }


def _login_from(values: dict[str, Any] | None) -> LoginState:
    if values is None:
        return LoginState()
    return LoginState(
        version=values["version"],
        step=values["step"],
        request=values["request"] and decode_request(values["request"]),
        hops=values["hops"],
        attempts=values["attempts"],
        count=values["count"],
        form_url=values["form_url"],
        renewed_for=tuple(values["renewed_for"]),
    )


def encode_session(session: StoredSession) -> str:
    login = _login_values(session.login) if session.login.version else None
    return to_json({"cookies": session.cookies, "login": login, "from_cache": session.from_cache})


def decode_session(text: str) -> StoredSession:
    values = json.loads(text)
    return StoredSession(tuple(values["cookies"]), _login_from(values["login"]), values["from_cache"])


def run_sessions_facts(sessions: RunSessions) -> dict[str, Any]:
    """A run's facts about its sessions: none if it has neither a login nor a session of its own."""
    if not (sessions.has_own or sessions.login.version or sessions.accepted or sessions.refusal):
        return {}
    values = {
        "has_own": sessions.has_own,
        "login": _login_values(sessions.login),
        "accepted": sessions.accepted,
        "refusal": sessions.refusal,
    }
    return {"sessions": values}


def run_sessions_from(facts: dict[str, Any]) -> RunSessions:
    if (values := facts.get("sessions")) is None:
        return RunSessions()
    return RunSessions(values["has_own"], _login_from(values["login"]), values["accepted"], values["refusal"])
