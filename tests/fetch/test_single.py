import pytest
import trio
from local_site import Reply, redirect

from collector.fetch.http.client import Client
from collector.fetch.single import PageLoader
from collector.model import Request


@pytest.fixture
def fetch(spider_with, site):
    async def fetch_all(spider, paths):
        async with Client(spider) as client:
            loader = PageLoader(spider, client, [site.url + "/"])
            return [await loader.get(Request(site.url + path)) for path in paths]

    def fetch(*paths, http=None, **keys):
        spider = spider_with(http={"rate": 0, "backoff": 0.001, **(http or {})}, **keys)
        return trio.run(fetch_all, spider, paths)

    return fetch


def test_redirects_and_retries_end_at_the_page(fetch, site):
    site.pages.update(
        {"/old": redirect("/new"), "/new": [Reply(status=503), "here"], "/down": Reply(status=500)}
    )
    moved, down, missing = fetch("/old", "/down", "/missing")
    assert (moved.url, moved.body, down.status, missing.status) == (site.url + "/new", b"here", 500, 404)
    assert [seen.path for seen in site.log] == [
        "/robots.txt",
        "/old",
        "/new",
        "/new",
        *["/down"] * 3,
        "/missing",
    ]


def test_a_redirect_loop_fails(fetch, site):
    site.pages["/"] = redirect("/")
    assert fetch("/", http={"max_redirects": 2})[0].kind == "redirects"
    assert site.paths == ["/"] * 3


def test_robots_txt_is_obeyed_on_every_hop(fetch, site):
    site.pages.update({"/robots.txt": redirect("/rules"), "/rules": "User-agent: *\nDisallow: /no"})
    site.pages["/"] = redirect("/no")
    assert fetch("/")[0].kind == "robots"
    assert "/no" not in site.paths
    assert fetch("/", http={"robots": "ignore"})[0].status == 404


def test_a_failing_robots_txt_allows_nothing(fetch, site):
    site.pages["/robots.txt"] = Reply(status=503)
    assert (fetch("/")[0].kind, site.paths) == ("robots", [])


def test_another_host_is_guarded_and_gets_no_secret(fetch, site, other_site):
    site.pages["/"] = redirect(other_site.url + "/")
    assert (fetch("/")[0].kind, other_site.log) == ("blocked_address", [])
    assert fetch("/", scope={"private": True}, auth={"bearer": "t"})[0].status == 404
    assert {seen.headers["Authorization"] for seen in other_site.log} == {None}
    assert site.log[-1].headers["Authorization"] == "Bearer t"


def test_the_rate_holds_across_pages(fetch, site):
    fetch("/1", "/2", "/3", "/4", http={"rate": 10})
    assert site.log[-1].at - site.log[0].at > 0.2
