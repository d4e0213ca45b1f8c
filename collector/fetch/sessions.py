"""A session is what a site knows a visitor by: a cookie jar and a login. Every fetcher is handed one.

A run has one shared session, and one more for each seed with `session: own`.
"""

from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from collector.fetch.cookies import CookieJar
from collector.model import Request

SHARED = ""


@dataclass(frozen=True, slots=True)
class LoginState:
    """How far a login has got. It is stored, so it holds none of the login's values and no token."""

    version: int = 0  # grows with every change, so that the newer of two states is known
    step: Literal["start", "form", "send", "answer", "done"] = "start"
    request: Request | None = None  # the step's, without the login's values
    hops: int = 0
    attempts: int = 0
    count: int = 0  # logins that have succeeded
    form_url: str = ""  # where login.url led
    renewed_for: tuple[str, ...] = ()  # the last pages that caused a new login
    refusal: str | None = None

    @property
    def done(self) -> bool:
        return self.step == "done"


@dataclass(slots=True)
class Session:
    cookies: CookieJar = field(default_factory=CookieJar)
    login: LoginState = LoginState()
    token: str | None = None
    token_origins: frozenset[str] = frozenset()
    # What a login in the browser left in web storage, by origin. Like a token, it is never stored.
    storage: dict[str, dict[str, dict[str, str]]] | None = None


class Sessions:
    """The sessions in use. Only the last `size` own ones stay in memory: a run has the rest in its store."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.shared = Session()
        self._own: OrderedDict[str, Session] = OrderedDict()

    def __iter__(self) -> Iterator[Session]:
        return iter([self.shared, *self._own.values()])

    def get(self, name: str) -> Session:
        if name == SHARED:
            return self.shared
        self._own[name] = session = self._own.pop(name, None) or Session()
        if len(self._own) > self.size:
            self._own.popitem(last=False)
        return session
