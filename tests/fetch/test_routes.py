"""How a request gets there: TLS, proxies and the address guard."""

import ssl

import pytest
import trustme
from local_site import LocalSite

from collector.errors import UsageError
from collector.fetch.addresses import is_public
from collector.fetch.http.proxies import Proxies


@pytest.fixture
def secure_site(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1", "good.test").configure_cert(context)
    with LocalSite(tls=context) as server:
        server.pages["/"] = "secure" * 100_000
        yield server


def at(server, host):
    return server.url.replace("127.0.0.1", host) + "/"


async def test_a_certificate_from_the_bundle_is_good_for_its_names_only(client_with, secure_site, names):
    names.update({"good.test": ["127.0.0.1"], "other.test": ["127.0.0.1"]})
    async with client_with({"ca_bundle": "ca.pem"}) as client:
        for host in ("127.0.0.1", "good.test", "good.test"):
            answer = await client.get(at(secure_site, host), method="POST", json="x" * 1_000_000)
            assert answer.body == b"secure" * 100_000
        failure = await client.get(at(secure_site, "other.test"))
    assert failure.kind == "tls"
    assert "mismatch" in failure.error


async def test_an_unknown_authority_is_a_tls_failure(client_with, secure_site):
    async with client_with() as client:
        failure = await client.get(secure_site.url + "/")
    assert (failure.kind, secure_site.log) == ("tls", [])
    assert "http.ca_bundle" in failure.error


async def test_ssl_cert_file_is_honoured(direct_client, secure_site, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    async with direct_client() as client:
        assert (await client.get(secure_site.url + "/")).status == 200


@pytest.mark.parametrize(
    ("http", "says"),
    [
        ({"ca_bundle": "{{ 'missing.pem' }}"}, "cannot read"),
        ({"ca_bundle": "empty.pem"}, "holds no certificate"),
        ({"proxy": "{{ 'ftp://me:hidden@127.0.0.1' }}"}, "not a proxy URL"),
        ({"proxy": "{{ 'http://me:hidden@127.0.0.1:port' }}"}, "not a proxy URL"),
    ],
)
def test_unusable_settings_are_refused_at_once(direct_client, tmp_path, http, says):
    (tmp_path / "empty.pem").write_text("nothing")
    with pytest.raises(UsageError, match=says) as caught:
        direct_client(http=http)
    assert "hidden" not in str(caught.value)


async def test_the_environment_names_the_proxy(direct_client, proxy, site, other_site, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", proxy.url.replace("http://", "me:pw@"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.2")
    async with direct_client() as client:
        assert [(await client.get(server.url + "/")).status for server in (site, other_site)] == [404, 404]
    (head,) = proxy.heads
    assert head.startswith(f"GET {site.url}/ ".encode())
    assert b"Proxy-Authorization: Basic bWU6cHc=" in head


@pytest.mark.parametrize(
    ("entry", "host", "exempt"),
    [
        ("*", "a.test", True),
        ("b.test, .A.test", "www.a.test", True),
        ("a.test", "aa.test", False),
        ("a.test:80", "a.test", True),
        ("a.test:81", "a.test", False),
        ("127.0.0.0/24", "127.0.0.9", True),
        ("127.0.0.0/24", "127.0.1.9", False),
        ("[::1]", "::1", True),
    ],
)
def test_no_proxy(monkeypatch, entry, host, exempt):
    monkeypatch.setenv("all_proxy", "http://proxy.test")
    monkeypatch.setenv("no_proxy", entry)
    assert (Proxies(None).choose("http", host, 80) is None) == exempt
    assert Proxies("http://set.test").choose("http", host, 80).host == "set.test"


async def test_a_dead_proxy_is_named_as_the_cause(direct_client, closed_port, site):
    async with direct_client(http={"proxy": f"http://127.0.0.1:{closed_port}"}) as client:
        failure = await client.get(site.url + "/")
    assert failure.error.startswith("Could not connect to the proxy")
    assert failure.error.endswith("connection refused.")


def test_only_addresses_of_the_open_internet_are_public():
    private = """127.0.0.9 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 :: ::1
        fe80::1 fd00::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:7f00:1::"""
    assert [address for address in private.split() if is_public(address)] == []
    assert all(map(is_public, ["11.0.0.1", "2600::1", "::ffff:11.0.0.1", "64:ff9b::11.0.0.1"]))


@pytest.mark.parametrize("host", ["127.0.0.1", "inside.test"])
async def test_an_unnamed_host_may_not_be_private_even_over_a_kept_connection(client_with, site, names, host):
    names["inside.test"] = ["127.0.0.1"]
    async with client_with() as client:
        assert (await client.get(at(site, host))).status == 404
        failure = await client.get(at(site, host), allow_private=False)
    assert (failure.kind, len(site.log)) == ("blocked_address", 1)


async def test_the_address_that_was_checked_is_the_one_connected_to(direct_client, site, names, monkeypatch):
    def approve_then_rebind(address):
        names["moving.test"] = []
        return True

    names["moving.test"] = ["127.0.0.1"]
    monkeypatch.setattr("collector.fetch.addresses.is_public", approve_then_rebind)
    async with direct_client() as client:
        assert (await client.get(at(site, "moving.test"), allow_private=False)).status == 404
    assert site.log[0].headers["Host"].startswith("moving.test:")


async def test_a_name_that_only_the_proxy_knows_is_left_to_it(direct_client, proxy, site, names):
    async with direct_client(http={"proxy": proxy.url}) as client:
        assert (await client.get(at(site, "far.test"), allow_private=False)).status == 404


async def test_a_dead_address_gives_way_to_the_next(direct_client, closed_port, names):
    class SamePort(LocalSite):
        def server_bind(self):
            self.server_address = ("127.0.0.2", closed_port)
            super().server_bind()

    names["two.test"] = ["127.0.0.1", "127.0.0.2"]
    with SamePort("127.0.0.2"):
        async with direct_client() as client:
            assert (await client.get(f"http://two.test:{closed_port}/")).status == 404
