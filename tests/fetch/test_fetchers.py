"""The contract of a Fetcher. A new one is added to the `fetcher_with` fixture."""

import re
from contextlib import asynccontextmanager

import pytest
from chromium import require_browser
from local_site import Reply, redirect

from collector.fetch.http.client import Client
from collector.fetch.single import PageLoader
from collector.model import Request


@pytest.fixture(params=["direct", "proxied", "browser"])
def fetcher_with(request, spider_with):
    """Makes each kind of fetcher from a spider's keys."""
    route = {"proxy": request.getfixturevalue("proxy").url} if request.param == "proxied" else {}
    in_browser = request.param == "browser" and bool(require_browser())

    @asynccontextmanager
    async def open_fetcher(http=None, **keys):
        spider = spider_with(http={**route, **(http or {})}, browser=in_browser, **keys)
        async with Client(spider) as client:
            yield PageLoader(spider, client, []).policy.browser if in_browser else client

    return open_fetcher


def text_of(response):
    """A browser wraps a page in the elements that it lacks."""
    return re.sub(rb"</?(html|head|body)>", b"", response.body)


async def send(fetcher, url, send_secrets=True, allow_private=True, **more):
    return await fetcher.send(Request(url), send_secrets=send_secrets, allow_private=allow_private, **more)


@pytest.mark.parametrize("reply", [Reply("here"), Reply("busy", status=503), redirect("/next")])
async def test_any_status_is_a_response_with_no_retry_and_no_redirect(fetcher_with, site, reply):
    site.pages["/"] = reply
    async with fetcher_with() as fetcher:
        response = await send(fetcher, site.url + "/")
    assert (response.url, response.status, text_of(response)) == (
        site.url + "/",
        reply.status,
        reply.body.encode(),
    )
    assert site.paths == ["/"]


@pytest.mark.parametrize(
    ("reply", "keys", "kind"),
    [
        (Reply("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\ncut", raw=True), {}, "connection"),
        (Reply(delay=5), {"http": {"timeout": 0.1}}, "timeout"),
        (Reply("x" * 2000), {"limits": {"max_body": 1000}}, "too_large"),
    ],
)
async def test_no_whole_answer_is_a_failure(fetcher_with, site, reply, keys, kind):
    site.pages["/"] = reply
    async with fetcher_with(**keys) as fetcher:
        assert (await send(fetcher, site.url + "/")).kind == kind


async def test_a_private_address_needs_permission(fetcher_with, site):
    async with fetcher_with() as fetcher:
        assert (await send(fetcher, site.url + "/", allow_private=False)).kind == "blocked_address"
    assert site.log == []


async def test_secrets_need_permission_and_are_masked_when_echoed(fetcher_with, site):
    site.pages["/"] = lambda seen: str(seen.headers["Authorization"])
    async with fetcher_with(auth={"bearer": "a-long-token"}) as fetcher:
        bodies = [
            text_of(await send(fetcher, site.url + "/", send_secrets=allowed)) for allowed in (True, False)
        ]
    assert bodies == [b"Bearer ***", b"None"]


async def test_a_stored_response_that_still_holds_is_returned(fetcher_with, site):
    """It is a file: a browser draws a web page anew, since its scripts may fetch something else."""
    site.pages["/"] = [Reply("old", headers={"ETag": '"1"', "Content-Type": "text/plain"}), Reply(status=304)]
    async with fetcher_with() as fetcher:
        again = await send(fetcher, site.url + "/", stored=await send(fetcher, site.url + "/"))
    assert (again.status, again.body) == (200, b"old")
