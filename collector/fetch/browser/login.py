"""`login.browser`: the login page is filled in and sent in the browser, all as one step of the login."""

import json
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace

from collector.fetch import redirects
from collector.fetch.auth.secrets import PASSWORD, Secrets
from collector.fetch.browser.fetcher import BrowserFetcher
from collector.fetch.browser.messages import PageAction, RowFinder, WebStorage
from collector.fetch.sessions import Session
from collector.formats import HTML
from collector.model import Attempt, Failure, Origin, Request, Response
from collector.spider.definition import Login, Spider

FIELD_NAME = re.compile(r"[\w$:-]+(\[\w*\])*")
MIN_TOKEN = 16


def login_actions(spider: Spider, login: Login, origins: frozenset[str]) -> tuple[PageAction, ...]:
    """Raises TemplateError."""
    actions = [
        PageAction("fill", _field(name), value.render_text({"vars": spider.vars}) or "", origins)
        for name, value in (login.request.form or {}).items()
    ]
    return (*actions, PageAction("click", login.click) if login.click else PageAction("press", "Enter"))


def _field(name: str) -> str:
    """A scripted form often gives its inputs no name, so an id or CSS will do."""
    quoted = json.dumps(name, ensure_ascii=False)
    return (
        f":is(input, textarea, select):is([name={quoted}], [id={quoted}])"
        if FIELD_NAME.fullmatch(name)
        else name
    )


async def fetch_form(
    url: str, max_redirects: int, send: Callable[[Request], Awaitable[Response | Failure]]
) -> Response | Failure:
    request = Request(url)
    for _ in range(max_redirects + 1):
        answer = await send(request)
        if isinstance(answer, Failure) or not redirects.is_redirect(answer):
            return answer
        hop = redirects.next_request(request, answer, frozenset())
        if isinstance(hop, Failure):
            return hop
        request = hop
    return Failure("redirects", f"There were more than {max_redirects} redirects (http.max_redirects).")


async def send_form(
    fetcher: BrowserFetcher,
    login: Login,
    page: Attempt,
    form: Response,
    actions: tuple[PageAction, ...],
    session: Session,
) -> Response | Failure:
    """The page as it is afterwards. The session gets the cookies, and what scripts have stored."""
    success = tuple(one.css for one in login.success.get(HTML.language, ()) if one.css)
    attempt = Attempt(replace(page.visit, browser=""), Request(form.url), origin=Origin(seed_site=True))
    settings = {"actions": actions, "finder": RowFinder(content=success), "wants_storage": True}
    answer, session.storage = await fetcher.send_login(attempt, form, session, settings)
    return answer


def hide_tokens(storage: WebStorage, secrets: Secrets) -> None:
    items = (item for areas in storage.values() for area in areas.values() for item in area.items())
    for name, value in items:
        if len(value) >= MIN_TOKEN and (PASSWORD.search(name) or value.startswith("eyJ")):
            secrets.add(value.strip('"'))
