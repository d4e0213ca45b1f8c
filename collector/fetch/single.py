"""A page or a few, fetched as politely as in a run but without a store. For the authoring commands."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import trio

from collector.fetch.http.client import Client
from collector.fetch.redirects import is_redirect, next_request
from collector.fetch.retries import backoff, may_pass, retry_after
from collector.fetch.robots import Robots, robots_text
from collector.fetch.secrets import secret_parameters
from collector.model import Failure, Request, Response
from collector.scope import names_host
from collector.spider.definition import Spider
from collector.urls import hostname_of, origin_of

LONGEST_WAIT = 60.0  # somebody is at the terminal: a longer Retry-After is not waited out
ROBOTS_REDIRECTS = 5

# Given a redirect and where it leads: the answer to end with, or None to follow it.
Stop = Callable[[Response, str], Response | Failure | None]


@dataclass
class _Site:
    robots: Robots | Failure | None = None
    last_request: float | None = None


_SITES: WeakKeyDictionary[Client, dict[str, _Site]] = WeakKeyDictionary()  # by origin


async def fetch_page(
    client: Client,
    spider: Spider,
    request: Request,
    *,
    trusted_origins: Collection[str],
    named_hosts: Collection[str],
    stop_at: Stop | None = None,
) -> Response | Failure:
    """The response at the end of the redirects, whatever its status, once the retries are spent.

    Origins are spelled as `urls.origin_of` spells them, and hosts as `urls.hostname_of` does.
    Calls with one client share what they learn of robots.txt, and keep to the rate together.
    """
    fetch, http = _Fetch(client, spider, trusted_origins, named_hosts), spider.http
    return await fetch.follow(request, http.max_redirects, obey_robots=http.obey_robots, stop_at=stop_at)


@dataclass
class _Fetch:
    client: Client
    spider: Spider
    trusted_origins: Collection[str]
    named_hosts: Collection[str]

    async def follow(
        self, request: Request, max_redirects: int, *, obey_robots: bool, stop_at: Stop | None = None
    ) -> Response | Failure:
        for _ in range(max_redirects + 1):
            if obey_robots and (refusal := await self._robots_refusal(request.url)):
                return refusal
            response = await self._send_with_retries(request)
            if isinstance(response, Failure) or not is_redirect(response):
                return response
            following = next_request(request, response, secret_parameters(self.spider))
            if isinstance(following, Failure):
                return following
            if stop_at and (ending := stop_at(response, following.url)):
                return ending
            request = following
        return Failure(
            "redirects", f"The page redirects more than {max_redirects} times (http.max_redirects)."
        )

    async def _robots_refusal(self, url: str) -> Failure | None:
        site = self._site(url)
        if site.robots is None:
            site.robots = await self._read_robots(origin_of(url))
        if isinstance(site.robots, Failure):
            return site.robots
        if site.robots.allows(url):
            return None
        return Failure(
            "robots", "robots.txt disallows this URL. On a site of your own, set http.robots: ignore."
        )

    async def _read_robots(self, origin: str) -> Robots | Failure:
        answer = await self.follow(Request(f"{origin}/robots.txt"), ROBOTS_REDIRECTS, obey_robots=False)
        if isinstance(answer, Failure) and answer.kind != "redirects":
            return answer
        text = robots_text(answer) if isinstance(answer, Response) else ""  # endless redirects: there is none
        return text if isinstance(text, Failure) else Robots(text, self.client.user_agent)

    async def _send_with_retries(self, request: Request) -> Response | Failure:
        for attempts in range(1, self.spider.http.retries + 1):
            answer = await self._send(request)
            asked = (retry_after(answer) if isinstance(answer, Response) else None) or 0.0
            if not may_pass(answer) or asked > LONGEST_WAIT:
                return answer
            await trio.sleep(max(asked, backoff(self.spider.http, attempts)))
        return await self._send(request)

    async def _send(self, request: Request) -> Response | Failure:
        await self._wait_for_turn(self._site(request.url))
        send_secrets = origin_of(request.url) in self.trusted_origins
        return await self.client.send(
            request, send_secrets=send_secrets, allow_private=self._is_named(request.url)
        )

    async def _wait_for_turn(self, site: _Site) -> None:
        rate = self.spider.http.rate
        delay = site.robots.delay if isinstance(site.robots, Robots) else None
        gap = max(1 / rate if rate else 0.0, delay or 0.0)
        now = trio.current_time()
        site.last_request = now if site.last_request is None else max(now, site.last_request + gap)
        await trio.sleep_until(site.last_request)

    def _is_named(self, url: str) -> bool:
        scope = self.spider.scope
        return scope.private or names_host(scope, url) or hostname_of(url) in self.named_hosts

    def _site(self, url: str) -> _Site:
        return _SITES.setdefault(self.client, {}).setdefault(origin_of(url), _Site())
