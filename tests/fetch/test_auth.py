import itertools
import json
from urllib.parse import parse_qs, quote_plus

import pytest
import trio
from local_site import Reply, json_reply, redirect

from collector.fetch.auth.secrets import Secrets, secret_parameters
from collector.model import SecretTemplate

SECRET = 's3cr/et"va+lue'


@pytest.fixture(autouse=True)
def secret_in_environment(monkeypatch):
    monkeypatch.setenv("KEY", SECRET)
    monkeypatch.setenv("WHO", "alexandra")


@pytest.mark.parametrize(
    ("keys", "sent"),
    [
        ({"auth": {"bearer": "{{ env.KEY }}"}}, f"Authorization: Bearer {SECRET}"),
        ({"auth": {"basic": {"user": "me", "password": "pw"}}}, "Authorization: Basic bWU6cHc="),
        ({"auth": {"headers": {"X-Key": "plain"}}}, "X-Key: plain"),
        ({"auth": {"query": {"key": "{{ env.KEY }}"}}}, f"/?a=1&key={quote_plus(SECRET)}"),
        ({"http": {"headers": {"X-Key": "{{ env.KEY }}"}}}, f"X-Key: {SECRET}"),
        ({"http": {"headers": {"Authorization": "plain"}}}, "Authorization: plain"),
    ],
)
async def test_secrets_go_to_trusted_origins_only(client_with, site, keys, sent):
    async with client_with(**keys) as client:
        answers = [
            await client.get(site.url + "/?a=1", send_secrets=send_secrets) for send_secrets in (True, False)
        ]
    assert [sent in f"{seen.path}\n{seen.headers}" for seen in site.log] == [True, False]
    assert {answer.url for answer in answers} == {site.url + "/?a=1"}


async def test_secret_values_are_filled_for_trusted_origins_only(direct_client, site):
    secrets = (SecretTemplate("form", ("password",), "{{ env.KEY }}", {}),)
    async with direct_client() as client:
        for send_secrets in (True, False):
            await client.get(
                site.url + "/", send_secrets=send_secrets, method="POST", form=(), secrets=secrets
            )
    assert [parse_qs(seen.body.decode()) for seen in site.log] == [{"password": [SECRET]}, {}]


async def test_echoed_secrets_are_masked_and_user_names_are_not(direct_client, site):
    in_json = json.dumps(SECRET)
    echoes = ["alexandra", SECRET, quote_plus(SECRET), in_json, in_json.replace("/", "\\/")]
    site.pages["/echo"] = lambda seen: " ".join([*echoes, seen.headers["Authorization"]])
    site.pages["/hop"] = redirect(f"/next?key={quote_plus(SECRET)}")
    auth = {"basic": {"user": "{{ env.WHO }}", "password": "{{ env.KEY }}"}}
    async with direct_client(auth=auth) as client:
        echo, hop, _ = [await client.get(site.url + path) for path in ("/echo", "/hop", "/clean")]
    assert echo.body == b'alexandra *** *** "***" "***" Basic ***'
    assert (hop.header("location"), client.masked) == ("/next?key=***", 2)


async def test_values_that_no_server_gets_are_left_in_pages(direct_client, site):
    site.pages["/"] = "alexandra short"
    async with direct_client(outputs=["{{ env.WHO }}.csv"], auth={"bearer": "short"}) as client:
        assert (await client.get(site.url + "/")).body == b"alexandra short"


async def test_a_cookie_that_holds_a_secret_works_but_is_not_stored(direct_client, site):
    site.pages["/"] = Reply(headers={"Set-Cookie": "session=long-token"})
    async with direct_client(auth={"bearer": "long-token"}) as client:
        for send_secrets in (True, True, False):
            await client.get(site.url + "/", send_secrets=send_secrets)
            client.cookies.load(changes := client.cookies.take_changes())
            assert not any(text for _, text in changes)
    assert [seen.headers["Cookie"] for seen in site.log] == [None, "session=long-token", None]


def test_messages_lose_every_variable_that_the_spider_reads(spider_with, monkeypatch):
    monkeypatch.setenv("PIN", "12")
    monkeypatch.setenv("DATABASE", "postgresql://me:p%40ssword@db.test/x")
    spider = spider_with(
        auth={"query": {"k": "{{ env.KEY }}", "pin": "{{ env.PIN }}"}}, outputs="{{ env.DATABASE }}"
    )
    message = f"{quote_plus(SECRET)} and p@ssword, pin=12 at 127.0.0.12"
    assert Secrets(spider).mask(message) == "*** and ***, pin=*** at 127.0.0.12"
    assert secret_parameters(spider) == {"k", "pin"}


@pytest.fixture
def oauth(other_site):
    numbers = itertools.count(1)
    other_site.pages["/token"] = lambda seen: json_reply({"access_token": f"token-no-{next(numbers)}"})
    values = {"client_id": "me", "client_secret": "{{ env.KEY }}", "scope": "read"}
    return {"oauth2": {"token_url": other_site.url + "/token", **values}}


async def all_at_once(client, url):
    answers = []

    async def get():
        answers.append(await client.get(url))

    async with trio.open_nursery() as nursery:
        for _ in range(5):
            nursery.start_soon(get)
    return answers


async def test_requests_share_a_token_and_its_refresh(client_with, site, other_site, oauth):
    def page(seen):
        return (
            seen.headers["Authorization"] if seen.headers["Authorization"][-1] == "2" else Reply(status=401)
        )

    site.pages["/"] = page
    async with client_with(auth=oauth) as client:
        answers = await all_at_once(client, site.url + "/")
    assert [answer.body for answer in answers] == [b"Bearer ***"] * 5
    assert len(other_site.log) == 2
    assert parse_qs(other_site.log[0].body.decode()) == {
        "grant_type": ["client_credentials"],
        "scope": ["read"],
        "client_id": ["me"],
        "client_secret": [SECRET],
    }


async def test_a_401_is_refreshed_once_and_never_for_other_origins(direct_client, site, other_site, oauth):
    site.pages["/"] = Reply(status=401)
    async with direct_client(auth=oauth) as client:
        assert [(await client.get(site.url + "/", send_secrets=t)).status for t in (True, False)] == [
            401,
            401,
        ]
    assert [seen.headers["Authorization"] for seen in site.log] == [
        "Bearer token-no-1",
        "Bearer token-no-2",
        None,
    ]


async def test_an_expired_token_is_replaced_and_basic_credentials_are_tried(
    direct_client, site, other_site, oauth
):
    granted = json_reply({"access_token": "t", "expires_in": "0"})
    other_site.pages["/token"] = lambda seen: granted if seen.headers["Authorization"] else Reply(status=401)
    async with direct_client(auth=oauth) as client:
        assert [(await client.get(site.url + "/")).status for _ in range(2)] == [404, 404]
    assert [bool(seen.headers["Authorization"]) for seen in other_site.log] == [False, True, True]


@pytest.mark.parametrize(
    ("reply", "kind", "says"),
    [
        (json_reply({"error": "invalid_client", "got": SECRET}, status=403), "http_status", "invalid_client"),
        (Reply(status=503), "http_status", "503"),
        (Reply("<html>"), "parse", "access_token"),
    ],
)
async def test_without_a_token_nothing_is_sent(direct_client, site, other_site, oauth, reply, kind, says):
    other_site.pages["/token"] = reply
    async with direct_client(auth=oauth) as client:
        (failure,) = set(await all_at_once(client, site.url + "/"))
    assert (failure.kind, site.log, len(other_site.log)) == (kind, [], 1)
    assert says in failure.error
    assert "s3cr" not in failure.error


async def test_a_refresh_token_is_traded_and_rotated(direct_client, site, monkeypatch, capsys):
    monkeypatch.setenv("REFRESH", "refresh-token-0")
    site.pages["/token"] = [
        json_reply(
            {"access_token": f"access-token-{n}", "refresh_token": f"refresh-token-{n}", "expires_in": 0}
        )
        for n in (1, 2)
    ]
    site.pages["/"] = "https://api.test refresh-token-1"
    oauth2 = {"token_url": f"{site.url}/token", "client_id": "me", "refresh_token": "{{ env.REFRESH }}"}
    async with direct_client(
        auth={"oauth2": oauth2 | {"params": {"audience": "https://api.test"}}}
    ) as client:
        assert [(await client.get(site.url + "/")).body for _ in range(2)] == [b"https://api.test ***"] * 2
    form = (
        "grant_type=refresh_token&refresh_token=refresh-token-{}&audience=https%3A%2F%2Fapi.test&client_id=me"
    )
    assert [seen.body.decode() for seen in site.log[::2]] == [form.format(0), form.format(1)]
    assert site.log[-1].headers["Authorization"] == "Bearer access-token-2"
    assert capsys.readouterr().err.count("new refresh token") == 1
