import json
from email import message_from_bytes

import pytest
from local_site import Reply

from collector.errors import UsageError


async def test_the_url_and_headers_go_out_as_given(client_with, site):
    site.pages["*"] = Reply(headers={"x-CaSe": "1"})
    http = {"user_agent": "bot/{{ vars.v }}", "headers": {"X-A": "all", "X-B": "all"}}
    async with client_with(http, vars={"v": 2}) as client:
        url = site.url + "/a%2fb|c;d?z=%7e&a[]=1+2&"
        answer = await client.get(url, headers=(("x-b", "own"), ("Content-Length", "7")))
    seen = site.log[0]
    assert (answer.url, site.url + seen.path) == (url, url)
    assert ("x-CaSe", "1") in answer.headers
    assert (seen.headers["User-Agent"], client.user_agent) == ("bot/2", "bot/2")
    assert (seen.headers["X-A"], seen.headers.get_all("X-B")) == ("all", ["own"])


async def test_bodies(client_with, site):
    url, form = site.url + "/", (("a b", "é&Ж"), ("a b", ""))
    async with client_with() as client:
        await client.get(url, method="POST", form=form)
        await client.get(url, method="POST", form=form, form_charset="cp1252")
        await client.get(url, method="PUT", json={"a": ["é" * 500_000, None]})
        await client.get(url, method="POST", form=(('x"', "é\r\n--"),), multipart=True)
        await client.get(url, method="POST")
    utf8, latin, as_json, multipart, empty = site.log
    assert (utf8.body, latin.body) == (b"a+b=%C3%A9%26%D0%96&a+b=", b"a+b=%E9%26%26%231046%3B&a+b=")
    assert json.loads(as_json.body) == {"a": ["é" * 500_000, None]}
    assert as_json.headers["Content-Type"] == "application/json"
    head = f"Content-Type: {multipart.headers['Content-Type']}\r\n\r\n".encode()
    (part,) = message_from_bytes(head + multipart.body).get_payload()
    assert part.get_param("name", header="Content-Disposition") == "x%22"
    assert part.get_payload(decode=True) == "é\r\n--".encode()
    assert empty.headers["Content-Length"] == "0"


async def test_a_user_in_the_url_becomes_basic_auth(client_with, site):
    async with client_with() as client:
        await client.get(site.url.replace("//", "//me:p%40ss@") + "/", send_secrets=False)
    assert site.log[0].headers["Authorization"] == "Basic bWU6cEBzcw=="
    assert "@" not in site.log[0].headers["Host"]


async def test_a_header_cannot_start_another(direct_client, site):
    async with direct_client() as client:
        failure = await client.get(site.url + "/", headers=(("X", "a\r\nY: b"),))
    assert (failure.kind, site.log) == ("rejected", [])


def test_a_bad_header_setting_is_refused_without_showing_it(direct_client, monkeypatch):
    monkeypatch.setenv("KEY", "first\nsecond")
    with pytest.raises(UsageError, match=r"http\.headers\.X-Key") as caught:
        direct_client(http={"headers": {"X-Key": "{{ env.KEY }}"}})
    assert "second" not in str(caught.value)


async def test_a_stored_response_is_revalidated(client_with, site):
    validators = {"ETag": '"1"', "Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}
    site.pages["/"] = [
        Reply("page", headers={**validators, "Content-Type": "text/csv", "X-Age": "old"}),
        Reply(status=304, headers={"X-Age": "new"}),
        "changed",
    ]
    async with client_with() as client:
        first = await client.get(site.url + "/")
        second = await client.get(site.url + "/", stored=first)
        third = await client.get(site.url + "/", stored=second)
        await client.get(site.url + "/", stored=second, method="POST")
    assert (second.status, second.body, third.body) == (200, b"page", b"changed")
    assert (second.header("x-age"), second.header("content-type")) == ("new", "text/csv")
    assert second.fetched_at > first.fetched_at
    assert [seen.headers["If-None-Match"] for seen in site.log] == [None, '"1"', '"1"', None]
    assert site.log[1].headers["If-Modified-Since"] == validators["Last-Modified"]
