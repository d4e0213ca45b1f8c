"""The `vars` that feed a credential. They are told by where the spider uses them, not by their names."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from urllib.parse import quote, quote_plus

from collector.spider.definition import Spider
from collector.spider.templates.template import Template

CREDENTIAL = re.compile(
    r"(?:^|[-_.])(?:auth|authorization|bearer|cookie|key|pass|pin|proxy|pwd|session|sig|signature)(?:$|[-_.])"
    r"|api.?key|(?:access|app|auth|license|subscription).?key|credential|passw|secret|token",
    re.IGNORECASE,
)
# Under `auth` and `login`, these say who asks or where, and prove nothing.
PUBLIC = re.compile(r"(.*[-_])?(user([-_]?(name|id))?|e?mail|(client|app)[-_]?id|scope|url)", re.IGNORECASE)
SIGN_IN = frozenset({"auth", "login"})
NOT_SENT = frozenset({"fields", "each", "where", "carry", "vars"})
IN_QUERY = re.compile(r"[?&]([\w.-]+)=[^&{]*(\{\{.*?\}\})")
IN_USERINFO = re.compile(r"://(?:\{\{[^/]*?\}\}|[^/{:@])*:([^/]*)@")
VAR = re.compile(r"""\bvars(?:\.(\w+)|\[["']([^"']+))""")
SHORTEST_ANYWHERE = 8  # a shorter value turns up by chance, so it is masked only as a parameter's value


class SecretVars:
    def __init__(self, spider: Spider) -> None:
        self.names = frozenset(_secret_names(spider, ()) if spider.vars else ())
        values = {str(spider.vars.get(name) or "") for name in self.names} - {""}
        spellings = {text for value in values for text in (value, quote(value, safe=""), quote_plus(value))}
        self._patterns = [
            re.escape(text) if len(text) >= SHORTEST_ANYWHERE else rf"(?<==){re.escape(text)}(?![\w%-])"
            for text in sorted(spellings, key=len, reverse=True)
        ]

    def mask(self, text: str) -> str:
        return re.sub("|".join(self._patterns), "***", text) if self._patterns else text


def _secret_names(part: object, path: tuple[str, ...]) -> Iterator[str]:
    if isinstance(part, Template):
        yield from _secret_names(part.source, path)
    elif is_dataclass(part):
        for field in fields(part):
            if field.name not in NOT_SENT:
                yield from _secret_names(getattr(part, field.name), (*path, field.name))
    elif isinstance(part, Mapping):
        for name, item in part.items():
            yield from _secret_names(item, (*path, str(name)))
    elif isinstance(part, list | tuple):
        for item in part:
            yield from _secret_names(item, path)
    elif isinstance(part, str) and "vars" in part:
        for text in [part] if _is_credential(path) else _credentials_in_url(part):
            yield from (dotted or quoted for dotted, quoted in VAR.findall(text))


def _is_credential(path: tuple[str, ...]) -> bool:
    if path[0] in SIGN_IN:
        return not PUBLIC.fullmatch(path[-1])
    return bool(CREDENTIAL.search(path[-1]))


def _credentials_in_url(url: str) -> list[str]:
    in_query = [value for name, value in IN_QUERY.findall(url) if CREDENTIAL.search(name)]
    return in_query + IN_USERINFO.findall(url)
