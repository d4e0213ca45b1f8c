import json
import os
import socket

import pytest
from fetch.servers import Proxy, Scripted, Server

from collector.fetch.http.client import Client
from collector.model import Request
from collector.spider.load import parse_spider


@pytest.fixture(autouse=True)
def no_proxy_variables(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def proxy():
    with Server(Proxy) as server:
        yield server


@pytest.fixture
def scripted():
    with Server(Scripted) as server:
        yield server


@pytest.fixture
def closed_port():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield unheard.getsockname()[1]


@pytest.fixture
def names(monkeypatch):
    """The only host names that resolve, each to a list of addresses."""
    known = {"127.0.0.1": ["127.0.0.1"], "127.0.0.2": ["127.0.0.2"]}

    def getaddrinfo(host, port, *_, **__):
        host = host.decode() if isinstance(host, bytes) else host
        if host not in known:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, port or 0)) for address in known[host]]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return known


@pytest.fixture
def spider_with(tmp_path):
    def build(**keys):
        return parse_spider(json.dumps({"seeds": ["http://127.0.0.1/"], **keys}), tmp_path / "spider.yaml")

    return build


class TrustingClient(Client):
    async def get(self, url, *, send_secrets=True, allow_private=True, stored=None, **request):
        return await self.send(
            Request(url, **request), send_secrets=send_secrets, allow_private=allow_private, stored=stored
        )


@pytest.fixture
def direct_client(spider_with):
    return lambda **keys: TrustingClient(spider_with(**keys))


@pytest.fixture(params=["direct", "proxied"])
def client_with(request, direct_client):
    """Runs a test directly and through a proxy."""
    route = {"proxy": request.getfixturevalue("proxy").url} if request.param == "proxied" else {}
    return lambda http=None, **keys: direct_client(http={**route, **(http or {})}, **keys)
