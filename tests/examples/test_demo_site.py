import subprocess
import sys

import httpx
import pytest
from parsel import Selector

from collector.demo.server import DemoSite


@pytest.fixture
def client():
    with DemoSite() as demo, httpx.Client(base_url=demo.url, trust_env=False) as client:
        yield client


def test_every_link_works_but_one_in_the_guides(client):
    statuses, waiting = {}, ["/"]
    while waiting:
        if (path := waiting.pop()) not in statuses:
            response = client.get(path)
            statuses[path] = response.status_code
            waiting += Selector(response.text, type="html").xpath("//@href").getall()
    assert {path: status for path, status in statuses.items() if status != 200} == {"/guides/pruning": 404}
    assert sum(path.startswith("/shop/") for path in statuses) == 27


def test_an_unchanged_page_is_not_sent_again(client):
    headers = {"If-None-Match": client.get("/shop/").headers["ETag"]}
    assert client.get("/shop/", headers=headers).status_code == 304
    assert client.get("/shop/?page=2", headers=headers).status_code == 200


@pytest.mark.parametrize("path", ["/shop/?page=0", "/shop/?page=4", "/shop/?page=x", "/shop/oak", "/x"])
def test_what_is_not_there_is_a_404(client, path):
    assert client.get(path).status_code == 404


def test_the_search_needs_its_hidden_token(client):
    assert client.post("/search/results", data={"q": "rose"}).status_code == 403


def test_a_port_in_use_is_named(client):
    command = [sys.executable, "-m", "collector.demo", "--port", str(client.base_url.port)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 2
    assert "Try another --port" in result.stderr
