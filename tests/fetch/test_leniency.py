"""What servers get away with in a browser, directly and through each kind of proxy."""

import ssl
from socketserver import StreamRequestHandler

import pytest
import trustme
from fetch.servers import CLOSE, Proxy, Server, relay
from local_site import LocalSite, Reply

from collector.fetch.retries import retry_after
from collector.fetch.robots import Robots
from collector.model import Response

MOVED = b"HTTP/1.1 302 Found\r\nLocation: /b\r\n"
OK = b"HTTP/1.1 200 OK\r\nCache Control: private\r\nContent-Length: 2\r\n\r\nok"


@pytest.mark.parametrize(
    "script",
    [
        [MOVED + b"Content-Length: 50\r\n\r\ncut", CLOSE],
        [MOVED + b"Content-Length: 50\r\n\r\nstalled"],
        [MOVED + b"Transfer-Encoding: chunked\r\n\r\nnot a chunk"],
    ],
)
async def test_a_redirect_needs_no_body_and_a_header_may_be_sloppy(client_with, scripted, script):
    scripted.script = [script, [OK]]
    async with client_with() as client:
        assert (await client.get(scripted.url + "/")).header("location") == "/b"
        assert (await client.get(scripted.url + "/b")).body == b"ok"


@pytest.mark.parametrize("label", ["Shift_JIS", "koi8-r", '"UTF-8"', "charset=gb2312", "latin1", "ascii"])
async def test_a_charset_is_no_content_coding(direct_client, site, label):
    site.pages["/"] = Reply("ok", headers={"Content-Encoding": label})
    async with direct_client() as client:
        assert (await client.get(site.url + "/")).body == b"ok"


@pytest.mark.parametrize(
    ("value", "seconds"), [("1700000090", 90), ("1700000090500", 90.5), ("1600000000", 0), ("86400", 86400)]
)
def test_retry_after_may_be_a_unix_time(value, seconds):
    assert retry_after(Response("", 429, (("Retry-After", value),), b"", 1_700_000_000)) == seconds


@pytest.mark.parametrize(
    ("rule", "path", "allowed"),
    [
        ("/*%3F", "/?page=2", True),
        ("/*%3F", "/a%3fb", False),
        ("/*%3F", "/a%253Fb", True),
        ("/*?", "/a%3Fb", True),
        ("/*&x=", "/?a=%26x%3D", True),
        ("/%7Ea", "/~a", False),
        ("/a%2A", "/a*", False),
    ],
)
def test_robots_tells_a_reserved_character_from_its_escape(rule, path, allowed):
    assert Robots(f"User-agent: *\nDisallow: {rule}", "x").allows(f"http://a.test{path}") == allowed


@pytest.fixture
def tls(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1", "far.test", key_type=trustme.KeyType.RSA).configure_cert(context)
    return context


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("version", ["TLSv1", "TLSv1_2"])
async def test_an_old_server_needs_legacy_tls(direct_client, tls, version):
    tls.set_ciphers("AES128-SHA:@SECLEVEL=0")
    tls.minimum_version = tls.maximum_version = ssl.TLSVersion[version]
    with LocalSite(tls=tls) as old:
        async with direct_client(http={"ca_bundle": "ca.pem"}) as client:
            assert "http.legacy_tls" in (await client.get(old.url + "/")).error
        async with direct_client(http={"ca_bundle": "ca.pem", "legacy_tls": True}) as client:
            assert (await client.get(old.url + "/")).status == 404
        async with direct_client(http={"legacy_tls": True}) as client:
            assert "not trusted" in (await client.get(old.url + "/")).error


class Socks(StreamRequestHandler):
    """Wants the password "p w", and takes every name for 127.0.0.1."""

    def handle(self):
        assert self.request.recv(99) == b"\5\1\2"
        self.wfile.write(b"\5\2")
        self.wfile.write(b"\1\0" if self.request.recv(99) == b"\1\2me\3p w" else b"\1\1")
        asked = self.request.recv(99)
        assert asked[:-2] == b"\5\1\0\3\x08far.test"
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        relay(self.request, int.from_bytes(asked[-2:]))


@pytest.mark.parametrize("secure", [False, True])
@pytest.mark.parametrize("scheme", ["https", "socks5"])
async def test_each_kind_of_proxy_carries_http_and_https(direct_client, tls, names, scheme, secure):
    with Server(Socks if scheme == "socks5" else Proxy, tls if scheme == "https" else None) as proxy:
        http = {"proxy": proxy.url.replace("http://", f"{scheme}://me:p%20w@"), "ca_bundle": "ca.pem"}
        with LocalSite(tls=tls if secure else None) as site:
            site.pages["/"] = "far" * 100_000
            async with direct_client(http=http) as client:
                for _ in range(2):
                    assert (
                        await client.get(site.url.replace("127.0.0.1", "far.test") + "/")
                    ).body == b"far" * 100_000


async def test_a_proxy_that_refuses_is_named(direct_client, scripted, site):
    scripted.script = [[b"HTTP/1.1 407 Who\r\nContent-Length: 0\r\n\r\n"]]
    async with direct_client(http={"proxy": scripted.url}) as client:
        failure = await client.get(site.url.replace("http:", "https:") + "/")
    assert failure.error.startswith("The request was refused by the proxy")
    assert "407" in failure.error
