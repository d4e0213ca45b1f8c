"""robots.txt, as RFC 9309 reads it."""

import codecs
import re

from collector.model import Failure, Response

MAX_SIZE = 512 * 1024  # the RFC asks for 500 KiB at the least
# ! % & ( ) + , : ; = ? @ [ ]. A rule has to escape a literal * or $, and a browser escapes ' in a query.
ESCAPED_RESERVED = re.compile(r"%(2[15689BC]|3[ABDF]|40|5[BD])", re.IGNORECASE)
TOKEN = re.compile(r"[\w-]+")
NAMED_IN_COMMENT = re.compile(r"compatible; *([\w-]+)", re.IGNORECASE)
AGENT_LINE = re.compile(r"user[- ]?agent\s*[:\s]\s*(.*)", re.IGNORECASE)
RULE_LINE = re.compile(r"(allow|di[as]+l+[ao]w)\s*(?::|\s|$)\s*(.*)", re.IGNORECASE)
DELAY_LINE = re.compile(r"crawl[- ]delay\s*[:\s]\s*([0-9]{0,9}\.?[0-9]+)\s*s?", re.IGNORECASE)


class Robots:
    """What one robots.txt asks of one crawler."""

    def __init__(self, text: str, user_agent: str) -> None:
        rules, delays = _group_for(text.removeprefix("\ufeff"), product_token(user_agent))
        self.delay: float | None = max(delays, default=None)
        self._rules = None
        if any(rule.startswith("disallow") for rule in rules):
            import protego

            self._rules = protego.Protego.parse(_keep_escapes("\n".join(["user-agent: *", *rules])))

    def allows(self, url: str) -> bool:
        return self._rules is None or self._rules.can_fetch(_keep_escapes(url), "*")


def _keep_escapes(text: str) -> str:
    """protego reads `%3F` as `?`, but leaves `%25` alone, so an escape that is escaped again stays apart."""
    return ESCAPED_RESERVED.sub(lambda escape: f"%25{escape[1].upper()}", text)


def product_token(user_agent: str) -> str:
    """A crawler's name in robots.txt: `foo` for `Foo/1.0` and `Mozilla/5.0 (compatible; Foo)`."""
    if named := NAMED_IN_COMMENT.search(user_agent):
        return named[1].lower()
    first = TOKEN.search(user_agent)
    return first[0].lower() if first else ""


def _group_for(text: str, token: str) -> tuple[list[str], list[float]]:
    """The rules and delays of the groups that name the token, else of those for `*`.

    protego would take a group for `foo` to mean `foobot` too, and end a group at a line that is no rule.
    """
    groups: dict[str, tuple[list[str], list[float]]] = {}
    agents: set[str] = set()
    delay_agents: set[str] = set()  # sites write a Crawl-delay for the agents named just above it
    in_rules = after_delay = False
    for line in re.split(r"[\r\n]+", text):
        line = line.partition("#")[0].strip()
        if agent := AGENT_LINE.fullmatch(line):
            names = _names_in(agent[1]) & {token, "*"}
            agents = names if in_rules else agents | names
            delay_agents = names if in_rules or after_delay else delay_agents | names
            in_rules = after_delay = False
            groups = {name: ([], []) for name in names} | groups
        elif rule := RULE_LINE.fullmatch(line):
            in_rules = True
            for name in agents if rule[2] else ():
                groups[name][0].append(f"{'allow' if rule[1].lower() == 'allow' else 'disallow'}: {rule[2]}")
        elif delay := DELAY_LINE.fullmatch(line):
            after_delay = True
            for name in delay_agents:
                groups[name][1].append(float(delay[1]))
    return groups.get(token) or groups.get("*") or ([], [])


def _names_in(value: str) -> set[str]:
    if value.split()[:1] == ["*"]:
        return {"*"}
    name = TOKEN.match(value)
    return {name[0].lower()} if name else set()


def robots_text(response: Response) -> str | Failure:
    """The rules that the last response to a request for robots.txt stands for."""
    status = response.status
    if status >= 500:
        error = f"robots.txt answered with status {status}, so nothing on this host is known to be allowed."
        return Failure("robots", error, status)
    if not 200 <= status < 300:
        return ""
    body = response.body[:MAX_SIZE]
    is_utf16 = body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = body.decode("utf-16" if is_utf16 else "utf-8-sig", "replace")
    if len(response.body) > MAX_SIZE:
        return text[: max(text.rfind("\n"), text.rfind("\r")) + 1]  # half a rule would be another rule
    return text
