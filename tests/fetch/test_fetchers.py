"""The contract of a Fetcher. A new one is added to the `fetcher_with` fixture."""

import pytest
from local_site import Reply, redirect

from collector.model import Request


@pytest.fixture
def fetcher_with(client_with):
    """Makes each kind of fetcher from a spider's keys: the HTTP client, direct and through a proxy."""
    return client_with


async def send(fetcher, url, send_secrets=True, allow_private=True, **more):
    return await fetcher.send(Request(url), send_secrets=send_secrets, allow_private=allow_private, **more)


@pytest.mark.parametrize("reply", [Reply("here"), Reply("busy", status=503), redirect("/next")])
async def test_any_status_is_a_response_with_no_retry_and_no_redirect(fetcher_with, site, reply):
    site.pages["/"] = reply
    async with fetcher_with() as fetcher:
        response = await send(fetcher, site.url + "/")
    assert (response.url, response.status, response.body) == (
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
            (await send(fetcher, site.url + "/", send_secrets=allowed)).body for allowed in (True, False)
        ]
    assert bodies == [b"Bearer ***", b"None"]


async def test_a_stored_response_that_still_holds_is_returned(fetcher_with, site):
    site.pages["/"] = [Reply("old", headers={"ETag": '"1"'}), Reply(status=304)]
    async with fetcher_with() as fetcher:
        again = await send(fetcher, site.url + "/", stored=await send(fetcher, site.url + "/"))
    assert (again.status, again.body) == (200, b"old")
