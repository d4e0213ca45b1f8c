"""Keeping the password of a `https://user:password@host/` URL out of all that is shown.

Requests, links and the stored state keep it, since the server needs it. It is taken out on the way to a
record, a report or a log.
"""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

USERINFO = re.compile(r'://([^\s/?#":]*):([^\s/?#"]*)@')


def mask_passwords(message: str) -> str:
    """A message with `***` for the password of each URL in it."""
    return USERINFO.sub(r"://\1:***@", message) if "@" in message else message


def map_text(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of JSON data with `change` applied to each string value."""
    # A page's data may be nested more deeply than Python recurses. Tuples are only ever collector's own.
    root = [value]
    waiting: list[Any] = [root]
    while waiting:
        parent = waiting.pop()
        for place, item in parent.items() if isinstance(parent, dict) else enumerate(parent):
            if isinstance(item, str):
                parent[place] = change(item)
            elif isinstance(item, tuple):
                parent[place] = tuple(map_text(list(item), change))
            elif isinstance(item, dict | list):
                parent[place] = item.copy()
                waiting.append(parent[place])
    return root[0]


class PasswordFilter:
    """Takes the user and password of the URLs that were requested out of data.

    A link that is resolved against such a URL inherits both. Any other password is the site's own text, as
    in a manual's connection string, and stays.
    """

    def __init__(self) -> None:
        self._known: set[tuple[str, str]] = set()

    def requested(self, url: str) -> str:
        """Note the URL's password, if it has one, and give the URL without it."""
        if "@" not in url or not (match := USERINFO.match(url, url.find(":"))):
            return url
        self._known.add((unquote(match[1]), unquote(match[2])))
        return self.text(url)

    def text(self, text: str) -> str:
        return USERINFO.sub(self._without_known, text) if self._known else text

    def lines(self, lines: list[str]) -> list[str]:
        return [self.text(line) for line in lines] if self._known else lines

    def data(self, value: Any) -> Any:
        return map_text(value, self.text) if self._known else value

    def _without_known(self, match: re.Match[str]) -> str:
        return "://" if (unquote(match[1]), unquote(match[2])) in self._known else match[0]
