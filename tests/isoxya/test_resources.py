import json
import re

from hypothesis import given
from hypothesis import strategies as st

from collector.server.api.openapi import document
from collector.server.isoxya.hrefs import format_time, parse_time
from collector.server.isoxya.routes import ROUTES
from collector.server.isoxya.spiders import is_local, literal
from collector.spider.templates.template import Template


def test_resources_paging_and_refusals(api, site):
    http = api.http
    made = api.create("/site", url="http://LOCALHOST/x?y", channels=None, unknown=1)
    href = "/site/aHR0cDovL2xvY2FsaG9zdDo4MA"
    assert made == {"href": href, "url": "http://localhost:80", "channels": 1, "rate_limit": 1}
    assert api.get(f"{href}==") == made
    assert api.create("/processor", url=f"{api.plugins.url}/data", tag="new")["href"] == api.processor

    lists = [api.create(f"{href}/list") for _ in range(5)][::-1]
    assert lists[0] == {"href": lists[0]["href"], "site": made, "pages": 0, "crawl": None}
    pages = [http.get(f"{href}/list?_lim=2")]
    while "next" in pages[-1].links:
        pages.append(http.get(pages[-1].links["next"]["url"]))
    assert [page.json() for page in pages] == [lists[:2], lists[2:4], lists[4:], []]
    assert api.get(pages[2].links["prev"]["url"]) == lists[2:4]
    assert api.get(pages[3].links["first"]["url"]) == lists[:2]

    listed = lists[0]["href"]
    urls = ["a", "/a#top", "http://localhost:80/a", "b", "https://localhost/c", "http://[", "mailto:a"]
    assert http.post(f"{listed}/list_page", json={"urls": urls}).status_code == 204
    assert api.get(listed)["pages"] == 2

    own = api.create("/site", url=site.url)["href"]
    crawl = {"processors": [{"href": api.processor}], "streamers": []}
    deep = json.loads("[" * 60 + "]" * 60)
    for status, path, body in [
        (400, "/site", {"url": "ftp://localhost"}),
        (400, "/site", {"url": site.url, "channels": 0}),
        (400, "/streamer", {"url": site.url, "tag": "\ud800"}),
        (400, f"{own}/crawl", crawl | {"processors": []}),
        (400, f"{own}/crawl", crawl | {"agent": "a\n"}),
        (400, f"{own}/crawl", crawl | {"list": {"href": listed}}),
        (400, f"{own}/crawl", crawl | {"processor_config": {"a/{{ b }}": deep}}),
        (404, f"{own}/crawl", crawl | {"streamers": [{"href": api.processor}]}),
        (404, "/site/%FF/crawl", crawl),
    ]:
        answer = http.post(path, content=json.dumps(body))
        assert (answer.status_code, list(answer.json())) == (status, ["msg"]), body
    assert api.get(f"{own}/crawl?") == []
    assert [http.get(f"/streamer?{query}").status_code for query in ("_lim=257", "_next=x")] == [400, 400]
    assert [http.delete(listed).status_code for _ in range(2)] == [204, 404]


def test_the_openapi_document_has_every_route():
    served = {(route.path, method.lower()) for route in ROUTES for method in route.methods - {"HEAD"}}
    paths = {
        path: item for path, item in document()["paths"].items() if re.match("/(proc|str|site|list)", path)
    }
    assert served == {
        (path, method) for path, item in paths.items() for method in item.keys() - {"parameters"}
    }
    assert len(served) == 21  # and GET /


@given(st.lists(st.sampled_from(["{{", "}}", "{%", "{#", "env.HOME", "\\", '"']) | st.text()).map("".join))
def test_a_clients_text_is_never_a_template(text):
    assert Template(literal({"a": [text]})).render({}) == {"a": [text]}


@given(st.integers(0, 2**57))
def test_a_time_is_read_back_to_the_microsecond(moment):
    assert parse_time(format_time(moment)) == moment


def test_only_the_name_makes_a_site_local():
    hosts = ["127.0.0.1", "[::1]", "localhost", "wiki", "a.internal", "example.com", "8.8.8.8"]
    assert [host for host in hosts if not is_local(f"http://{host}:80")] == hosts[-2:]
