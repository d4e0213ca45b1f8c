"""Redirects, retries and robots.txt."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from local_site import redirect

from collector.fetch.redirects import is_redirect, next_request
from collector.fetch.retries import backoff, is_transient, retry_after
from collector.fetch.robots import MAX_SIZE, Robots, robots_text
from collector.model import Failure, Request, Response, SecretTemplate
from collector.spider.definition import Http

URL = "http://a.test/dir/page"


def response(status=200, body=b"", **headers):
    pairs = tuple((name.replace("_", "-"), value) for name, value in headers.items())
    return Response(URL, status, pairs, body, fetched_at=60)


def follow(request, status=302, location="/next"):
    return next_request(request, response(status, Location=location), frozenset({"key"}))


def test_a_redirect_needs_its_status_and_a_location():
    assert is_redirect(response(308, location="/"))
    assert not any(
        map(is_redirect, [response(302), response(201, Location="/"), response(304, Location="/")])
    )


@pytest.mark.parametrize(
    ("method", "status", "then"),
    [
        ("POST", 301, "GET"),
        ("POST", 307, "POST"),
        ("PUT", 302, "PUT"),
        ("PUT", 303, "GET"),
        ("HEAD", 303, "HEAD"),
    ],
)
def test_method_and_body_change_as_in_a_browser(method, status, then):
    secrets = (SecretTemplate("form", ("p",), "{{ env.P }}", {}),)
    request = follow(Request(URL, method, (("Content-Type", "x"),), (("a", "1"),), secrets=secrets), status)
    assert request.method == then
    assert [bool(part) for part in (request.form, request.headers, request.secrets)] == [then != "GET"] * 3


def test_credentials_stay_with_their_origin():
    request = Request(URL, headers=(("authorization", "a"), ("Cookie", "c"), ("X", "x")))
    assert follow(request, location="up?key=1&b=2#top") == Request(
        "http://a.test/dir/up?b=2", "GET", request.headers
    )
    assert follow(request, location="https://a.test/").headers == (("X", "x"),)


@pytest.mark.parametrize("location", ["file:///tmp/x", "http://[", "javascript:go()"])
def test_a_location_off_the_web_is_a_failure(location):
    assert follow(Request(URL), location=location).kind == "redirects"


@pytest.mark.parametrize(("raw", "path"), [(b"/caf\xe9 x", "/caf%E9%20x"), ("/café".encode(), "/caf%C3%A9")])
async def test_location_bytes_go_back_as_they_came(client_with, site, raw, path):
    site.pages["/"] = redirect(raw.decode("latin-1"))
    async with client_with() as client:
        answer = await client.get(site.url + "/")
    assert next_request(Request(answer.url), answer, frozenset()).url == site.url + path


def test_what_is_retried():
    statuses = [status for status in range(100, 1000) if is_transient(Failure("http_status", "", status))]
    assert statuses == [408, 429, *range(500, 600)]
    assert [is_transient(Failure(kind, "")) for kind in ("timeout", "connection", "tls")] == [
        True,
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({}, None),
        ({"Retry_After": "120"}, 120),
        ({"Retry_After": "Thu, 01 Jan 1970 00:01:30 GMT"}, 30),
        ({"Retry_After": "Thu, 01 Jan 1970 00:01:30 GMT", "Date": "Thu, 01 Jan 1970 00:01:20 GMT"}, 10),
        ({"Retry_After": "Thu Jan  1 00:00:01 1970"}, 0),
        ({"Retry_After": "-1"}, None),
        ({"Retry_After": "inf"}, None),
    ],
)
def test_retry_after(headers, seconds):
    assert retry_after(response(429, **headers)) == seconds


def test_backoff_doubles_with_jitter_up_to_a_limit():
    waits = {backoff(Http(backoff=1), 3) for _ in range(20)}
    assert len(waits) > 1
    assert 4 <= min(waits) <= max(waits) <= 6
    assert backoff(Http(), 5000) <= 450


@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        ("", True),
        ("User-agent: *\nDisallow: /dir", False),
        ("User-agent: *\nDisallow: /\nAllow: /*/page$", True),
        ("User-agent: *\nDisallow: /\nUser-agent: Fetcher/2\nDisallow:", True),
        ("User-agent: fetch\nDisallow: /", True),
        ("User-agent: mozilla\nDisallow: /", True),
        ("User-agent: fetcher\nCrawl-delay: 1\nUser-agent: other\nDisallow: /", False),
        ("User-agent: fetcher\nDisallow: /x\nUser-agent: fetcher\nDisallow: /dir # both count", False),
        ("Disallow: /", True),
    ],
)
def test_the_group_of_the_product_token_decides(text, allowed):
    for agent in ("Fetcher/1.0 (+http://a.test)", "Mozilla/5.0 (compatible; Fetcher/1.0)"):
        assert Robots(text, agent).allows(URL) == allowed


def test_each_agent_has_its_own_crawl_delay():
    text = (
        "User-agent: *\nCrawl-delay: 0.5\nUser-agent: slow\nCrawl-delay: 9\nUser-agent: odd\nCrawl-delay: nan"
    )
    assert [Robots(text, agent).delay for agent in ("any", "slow", "odd")] == [0.5, 9, None]


def test_what_a_status_means_for_robots_txt():
    assert robots_text(response(200, b"\xef\xbb\xbfrules")) == robots_text(
        response(200, "rules".encode("utf-16"))
    )
    assert robots_text(response(403, b"Disallow: /")) == robots_text(response(429)) == ""
    assert robots_text(response(503)).kind == "robots"
    assert robots_text(response(200, b"whole\n" + b"x" * MAX_SIZE)) == "whole\n"


@given(
    st.lists(st.sampled_from(["User-agent:", "Disallow:", "Crawl-delay:", "*", "\n"]) | st.text(max_size=4))
)
def test_any_robots_txt_allows_itself(parts):
    assert Robots("".join(parts), "bot").allows("http://a.test/robots.txt")
