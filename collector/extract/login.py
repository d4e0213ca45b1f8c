"""Reading the pages of a login.

A login's selectors run on whatever the site answers, HTML or JSON, since an API often turns a visitor away
with a web page.
"""

import re
from dataclasses import replace
from typing import Any, NamedTuple

from turbohtml import Document

from collector.extract.conditions import is_truthy, rejection_reason
from collector.extract.context import RowContext
from collector.extract.errors import ExtractionError
from collector.extract.formats.html import text_of
from collector.extract.links.forms import form_request
from collector.extract.links.refresh import refresh_target
from collector.extract.login_page import PASSWORD
from collector.extract.page import Page
from collector.extract.selectors.items import as_string
from collector.extract.selectors.pipeline import Alternatives
from collector.formats import HTML, JSON, TEXT
from collector.model import Request, Response, RunTimes, Visit
from collector.spider.definition import START, Login, PageType, Selectors, Spider

MESSAGES = "[role=alert], [class*=error i], [id*=error i], [class*=alert i], [class*=invalid i]"
JSON_START = re.compile(rb"(\xef\xbb\xbf)?\s*[\[{]")
MARKUP_START = re.compile(rb"(\xef\xbb\xbf)?\s*<")
NOT_RETRIED = "It was not tried again. Check the values under `login`"


class Rejection(NamedTuple):
    cause: str
    status: int
    said: str  # not yet masked
    cure: str


def read_form(
    spider: Spider, run: RunTimes, response: Response, may_be_in: bool, redirected: bool
) -> Request | Rejection | None:
    """The form as the page fills it in. None if the page has none because the last login still holds."""
    login, page = _open(spider, run, response)
    if not 200 <= response.status < 300:
        return _rejection(page, "Its page could not be fetched.", "Check login.url.")
    form = _login_form(login, page)
    if form is None and may_be_in and (redirected or _found(login.success, page)):
        return None
    if form is None:
        cause = "login.submit finds no form" if login.submit else "Its page has no form with a password input"
        cure = "Check login.url. If a script sends the login, give that request's URL and `json` instead."
        return _rejection(page, cause + (" and the button of login.click." if login.click else "."), cure)
    if form.method != "POST":
        cause = "Its form is sent by GET, which would put the password in a URL."
        return _rejection(page, cause, "If a script sends it, give that request's URL and `json` instead.")
    return form


def read_answer(spider: Spider, run: RunTimes, response: Response) -> str | Rejection | None:
    """The token, if the login selects one."""
    login, page = _open(spider, run, response)
    form = None if login.request.json else _login_form(login, page)
    cure = NOT_RETRIED
    if form and (unknown := set(login.request.form or ()) - (names := dict(form.form or ())).keys()):
        cure += f' (the form has no "{min(unknown)}", but {", ".join(names)})'
    if not 200 <= response.status < 300:
        return _rejection(page, "It was refused.", f"{cure}.")
    if login.success and not _found(login.success, page):
        return _rejection(page, "login.success found nothing.", f"{cure}, and that selector.")
    if not login.token:
        if form and not login.success:
            return _rejection(page, "Its form came back.", f"{cure}, or give login.success.")
        return None
    token = as_string(_found(login.token, page) or "").strip()
    if not re.fullmatch("(?i:bearer +)?[!-~]+", token):
        return _rejection(page, "login.token found no token.", f"{cure}, and that selector.")
    return token


def is_expired(spider: Spider, run: RunTimes, response: Response) -> bool:
    login, page = _open(spider, run, response)
    selectors = Alternatives(login.expired_if.get(page.type.format.language, ()), "expired_if", many=True)
    try:
        return bool(selectors and rejection_reason(selectors, page.parsed.root, page))
    except ExtractionError:
        return False


def refreshes_to(spider: Spider, run: RunTimes, response: Response) -> str | None:
    return refresh_target(_open(spider, run, response)[1])


def _open(spider: Spider, run: RunTimes, response: Response) -> tuple[Login, Page]:
    assert spider.login is not None
    body = response.body
    is_html = MARKUP_START.match(body) or "html" in (response.header("content-type") or "")
    format = JSON if JSON_START.match(body) else HTML if is_html else TEXT
    alone = replace(spider, pages={START: PageType(START, format)})
    return spider.login, Page(alone, Visit(Request(response.url), START), response, run, None)


def _root(page: Page) -> Any:
    try:
        return page.parsed.root
    except ExtractionError:
        return None


def _found(by_language: dict[str, Selectors], page: Page) -> Any:
    selectors = Alternatives(by_language.get(page.type.format.language, ()), "login", many=True)
    try:
        items = selectors.items(_root(page), RowContext(page))
    except ExtractionError:
        return None
    return next((item for item in items if is_truthy(item, page)), None)


def _login_form(login: Login, page: Page) -> Request | None:
    """Of several forms with a password, such as one to register, the one that fits the login's values."""
    if not isinstance(root := _root(page), Document):
        return None
    given = set(login.request.form or ())
    passwords = {field.attr("name") for field in root.select(PASSWORD)}
    forms = Alternatives(login.submit, "submit", many=True).items(root, RowContext(page))
    ranked = []
    for form in forms if login.submit else root.select("form"):
        if isinstance(request := form_request(form, page, login.click, given), Request):
            names = dict(request.form or ()).keys()
            if login.submit or names & passwords or form.select_one(PASSWORD):
                ranked.append(((len(given - names), len(names & passwords), len(names)), request))
    return min(ranked, key=lambda pair: pair[0])[1] if ranked else None


def _rejection(page: Page, cause: str, cure: str) -> Rejection:
    root = _root(page)
    if isinstance(root, Document):
        places = [*root.select(MESSAGES), root.select_one("body") or root]
        said = next(filter(None, map(text_of, places)), "")
    elif isinstance(root, dict | list) and 200 <= page.response.status < 300:
        said = _without_long_words(page.decoded.text)  # a wrong selector must not put the token on show
    else:
        said = page.decoded.text
    return Rejection(cause, page.response.status, " ".join(said[:2000].split()), cure)


def _without_long_words(json_text: str) -> str:
    return re.sub(r'"[^\s"]{8,}"(?!\s*:)', '"***"', json_text[:4000])
