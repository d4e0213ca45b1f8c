"""The request headers: those for every host, and those with secrets for the spider's own origins."""

from collector.errors import UsageError
from collector.fetch.auth.secrets import basic_token
from collector.fetch.http.compression import ACCEPTED
from collector.fetch.http.messages import BadMessage, Headers, encode_headers
from collector.fetch.settings import RenderedSettings
from collector.spider.definition import Http

DEFAULT_HEADERS: Headers = {
    "user-agent": (b"User-Agent", Http().user_agent.source.encode()),
    "accept": (b"Accept", b"*/*"),
    "accept-encoding": (b"Accept-Encoding", ACCEPTED),
}


def basic_header(user: str, password: str) -> dict[str, str]:
    return {"Authorization": f"Basic {basic_token(user, password)}"}


def bearer_header(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token.strip()}"}


class Credentials:
    def __init__(self, settings: RenderedSettings) -> None:
        http, kind = settings.spider.http, settings.spider.auth.kind
        self.public: Headers = DEFAULT_HEADERS.copy()
        self.private: Headers = DEFAULT_HEADERS.copy()
        declared = [("User-Agent", http.user_agent, "http.user_agent")]
        declared += [(name, template, f"http.headers.{name}") for name, template in http.headers.items()]
        for name, template, setting in declared:
            value = settings.text(template, setting)
            header = _checked({} if value is None else {name: value}, setting)
            self.private.update(header)
            if not template.env_names and name.lower() != "authorization":
                self.public.update(header)
        values = settings.auth()
        if kind == "bearer":
            values = bearer_header(values.get("token", ""))
        elif kind == "basic":
            values = basic_header(values.get("user", ""), values.get("password", ""))
        if kind in ("bearer", "basic", "headers"):
            self.private.update(_checked(values, f"auth.{kind}"))
        self.query = tuple(values.items()) if kind == "query" else ()
        self.user_agent = self.private["user-agent"][1].decode()


def _checked(headers: dict[str, str], setting: str) -> Headers:
    try:
        return encode_headers(headers.items())
    except BadMessage as error:
        raise UsageError(f"{setting}: {error} Correct it in the spider or the environment.") from None
