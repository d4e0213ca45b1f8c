"""Noticing a login page where another page was expected, which would otherwise look like an empty site."""

import re
from typing import Any
from urllib.parse import urlsplit

from turbohtml import Document

from collector.extract.formats.html import text_of
from collector.extract.page import Page
from collector.extract.selectors.items import has_value
from collector.model import Role

PASSWORD = "input[type=password i]"
LOGIN_WORDS = re.compile(
    r"(?<![a-z])(log[ _-]?[io]n|sign[ _-]?[io]n|anmeld|connexion|iniciar.sesi|inloggen|accedi)", re.IGNORECASE
)
LITTLE_TEXT = 300  # characters: a page with a password input and no more than this is there for the input
LOGIN_PAGE = "This is a login page. To read what is behind it, add `login` to the spider, with your account."
LOGGED_OUT = "This is a login page, although `login` succeeded. Give login.expired_if, so that it is renewed."


def is_login_page(root: Any, url: str, asked: str, has_data: bool) -> bool:
    """`asked` is the URL before redirects. A login box beside other content does not make a login page."""
    if not isinstance(root, Document) or not root.select_one(PASSWORD):
        return False
    if any(map(LOGIN_WORDS.search, [urlsplit(url).path, *map(text_of, root.select("title, h1"))])):
        return True
    return (url != asked or not has_data) and len(text_of(root)) <= LITTLE_TEXT


def warn_of_login_page(page: Page) -> None:
    """Warn unless the spider went there on purpose: by a link to it, or to send its form."""
    visit, url = page.visit, page.response.url
    root = page.root
    if not isinstance(root, Document) or not root.select_one(PASSWORD) or "assword" not in page.decoded.text:
        return
    if visit.role is Role.PAGE and LOGIN_WORDS.search(urlsplit(visit.request.url).path):
        return
    passwords = {field.attr("name") for field in root.select(PASSWORD)}
    if any(passwords & set(rule.request.form or ()) for rule in page.type.follow):
        return
    rows = [row if isinstance(row, dict) else row.record for row in page.result.rows]
    has_values = any(has_value(row.get(name)) for row in rows for name in page.type.fields or row)
    if is_login_page(root, url, visit.request.url, has_values or bool(page.result.links)):
        page.warn(LOGGED_OUT if page.spider.login else LOGIN_PAGE, url)
