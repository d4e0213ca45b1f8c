import pytest
from hypothesis import given
from hypothesis import strategies as st
from local_site import Reply

from collector.fetch.cookies import MAX_PER_DOMAIN, CookieJar


def sent(jar, host="www.shop.co.uk", path="/a/b", secure=False):
    return [f"{c.name}={c.value}" for c in jar.matching(host, path, secure=secure, send_secrets=True)]


async def test_cookies_come_back_and_outlive_the_client(client_with, site, other_site):
    site.pages["/in"] = Reply(headers={"Set-Cookie": "a=é; Path=/", "set-cookie": "b=2"})
    async with client_with() as client:
        await client.get(site.url + "/in")
    async with client_with() as resumed:
        resumed.cookies.load(client.cookies.take_changes())
        await resumed.get(site.url + "/")
        await resumed.get(site.url + "/", headers=(("Cookie", "b=own"),))
        await resumed.get(other_site.url + "/")
    assert [seen.headers["Cookie"] for seen in site.log + other_site.log] == [
        None,
        "a=é; b=2",
        "b=own; a=é",
        None,
    ]
    assert client.cookies.take_changes() == resumed.cookies.take_changes() == []


@pytest.mark.parametrize(
    ("attributes", "place", "expected"),
    [
        ("", {}, True),
        ("", {"host": "deep.www.shop.co.uk"}, False),
        ("", {"path": "/ab"}, False),
        ("Path=/", {"path": "/ab"}, True),
        ("Domain=.Shop.co.uk", {"host": "api.shop.co.uk"}, True),
        ("Domain=shop.co.uk", {"host": "myshop.co.uk"}, False),
        ("Domain=co.uk", {}, False),
        ("Domain=other.test", {"host": "other.test"}, False),
        ("Secure", {}, False),
        ("Secure", {"secure": True}, True),
        ("Max-Age=0", {}, False),
        ("Expires=Thu, 01-Jan-1970 00:00:00 GMT", {}, False),
        ("Expires=Thu, 01 Jan 1970 00:00:00 GMT; Max-Age=60", {}, True),
        ("Expires=soon", {}, True),
    ],
)
def test_where_a_cookie_goes(attributes, place, expected):
    jar = CookieJar()
    jar.accept(f"k=v; {attributes}", "www.shop.co.uk", "/a/page")
    assert sent(jar, **place) == ["k=v"] * expected


@pytest.mark.parametrize(
    ("setter", "domain", "receiver", "shared"),
    [
        ("ann.github.io", "github.io", "bob.github.io", False),
        ("github.io", "github.io", "bob.github.io", False),
        ("github.io", "github.io", "github.io", True),
        ("ann.github.io", "ann.github.io", "www.ann.github.io", True),
        ("www.gov.si", "gov.si", "e-uprava.gov.si", True),
        ("ann.s3.amazonaws.com", "amazonaws.com", "bob.s3.amazonaws.com", False),
        ("127.0.0.1", "0.1", "127.1.0.1", False),
        ("127.0.0.1", "127.0.0.1", "127.0.0.1", True),
        ("localhost", "localhost", "localhost", True),
    ],
)
def test_cookies_are_shared_within_a_registrable_domain_only(setter, domain, receiver, shared):
    jar = CookieJar()
    jar.accept(f"k=v; Domain={domain}", setter, "/")
    assert sent(jar, receiver) == (["k=v"] if shared else [])


def test_an_unchanged_cookie_is_no_change_and_a_domain_has_a_limit():
    jar = CookieJar()
    for number in range(MAX_PER_DOMAIN + 1):
        jar.accept(f"c{number}=1", "a.test", "/")
    jar.take_changes()
    jar.accept("c5=1", "a.test", "/")
    assert jar.take_changes() == []
    assert sent(jar, "a.test") == [f"c{number}=1" for number in range(1, MAX_PER_DOMAIN + 1)]


PARTS = st.sampled_from(["a=1", "a=2", "b=", "Max-Age=0", "Path=/a", "Domain=shop.co.uk"]) | st.text(
    max_size=5
)


@given(st.lists(st.lists(PARTS, max_size=3).map("; ".join)))
def test_the_changes_rebuild_the_jar(headers):
    jar, copy = CookieJar(), CookieJar()
    for header in headers:
        jar.accept(header, "www.shop.co.uk", "/")
        copy.load(jar.take_changes())
    assert sent(copy) == sent(jar)
