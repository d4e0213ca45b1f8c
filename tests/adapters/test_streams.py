import json
import socket
from contextlib import closing
from dataclasses import replace

import pytest
from local_site import Reply, json_reply
from output_parts import adapter, delivery

from collector.errors import OutputError
from collector.output import RefusedError


def bulk_answer(*statuses):
    items = [{"index": {"status": status, "error": {"type": "t", "reason": "why"}}} for status in statuses]
    return json_reply({"errors": max(statuses) >= 300, "items": items})


def bulk_documents(seen):
    lines = [json.loads(line) for line in seen.body.splitlines()]
    return {action["index"]["_id"]: source for action, source in zip(lines[::2], lines[1::2], strict=True)}


def posts(site):
    return [seen for seen in site.log if seen.method == "POST"]


@pytest.fixture
def search(site):
    with closing(adapter("elasticsearch", url=f"{site.url}/es/", index="shop")) as output:
        yield output


def test_the_streamer_sends_isoxyas_payload(site):
    site.pages["/in?k=1"] = Reply(status=202)
    url = site.url.replace("//", "//me:pw@") + "/in?k=1"
    with closing(adapter("streamer", url=url, dataset="a b", headers={"X-Key": 5})) as output:
        output.deliver([delivery("p", [{"n": 1}], "a b"), delivery("p", [{"n": 2}], "other")])
    [seen] = site.log
    href = "/site/aHR0cDovL3Nob3AudGVzdDo4MA"
    assert json.loads(seen.body) == {
        "crawl": {"began": "2025-01-02T03:04:05Z", "href": f"{href}/crawl/2025-01-02T03:04:05Z"},
        "data": [{"n": 1}],
        "processor": {"href": "/processor/a%20b", "tag": "a b"},
        "retrieved": "2025-01-02T03:04:06Z",
        "site": {"href": href, "url": "http://shop.test:80"},
        "url": "http://shop.test:80/p",
    }
    assert [seen.headers[name] for name in ("Content-Type", "X-Key", "Authorization")] == [
        *("application/json", "5", "Basic bWU6cHc=")
    ]


def test_a_batch_offered_again_goes_on_where_it_failed(site):
    site.pages["/"] = [Reply(), Reply(status=503), Reply()]
    batch = [delivery(page, [{}]) for page in (1, 2, 3)]
    with closing(adapter("streamer", url=site.url)) as output:
        with pytest.raises(OutputError, match="503"):
            output.deliver(batch)
        output.deliver(batch)
    assert [seen.headers["Idempotency-Key"] for seen in site.log] == [batch[n].id for n in (0, 1, 1, 2)]


@pytest.mark.parametrize(
    ("status", "error"), [(429, OutputError), (500, OutputError), (302, RefusedError), (401, RefusedError)]
)
def test_only_what_may_pass_is_worth_a_retry(site, status, error):
    site.pages["*"] = Reply("hunter2", status=status)
    url = site.url.replace("//", "//me:hunter2@") + "/hunter2?k=hunter2"
    with closing(adapter("streamer", url=url)) as output, pytest.raises(OutputError) as raised:
        output.deliver([delivery(1, [{}])])
    assert type(raised.value) is error
    assert site.url in str(raised.value)
    assert "hunter2" not in str(raised.value)


def test_a_server_that_is_down_is_named():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        output = adapter("streamer", url=f"http://127.0.0.1:{unheard.getsockname()[1]}")
        with closing(output), pytest.raises(OutputError, match=r"Could not reach http://127\.0\.0\.1"):
            output.deliver([delivery(1, [{}])])


def test_loopback_is_not_sent_to_a_proxy(site, other_site, monkeypatch):
    site.pages["/"] = Reply()
    monkeypatch.setenv("http_proxy", other_site.url)
    monkeypatch.setenv("no_proxy", "")
    with closing(adapter("streamer", url=site.url)) as output:
        output.deliver([delivery(1, [{}])])
    assert (len(site.log), other_site.log) == (1, [])


def test_two_streams_to_one_server_have_a_cursor_each():
    assert len({adapter("streamer", url=f"http://127.0.0.1/{path}").label for path in "aab"}) == 2


def test_ids_go_by_key_or_else_by_page_and_place(site, search):
    site.pages["/es/_bulk"] = bulk_answer(201, 201, 201)
    records = [{"id": 1}, {"id": None}, {"id": None}]
    search.deliver([delivery("a", records, key=("id",))])
    search.deliver([delivery("a", records, key=("id",), run=2)])
    search.deliver([delivery("b", records, key=("id",), run=3)])
    first, again, moved = map(bulk_documents, posts(site))
    assert list(first.values()) == records
    assert first == again
    assert [first[name] for name in first.keys() & moved.keys()] == [{"id": 1}]
    assert posts(site)[0].headers["Content-Type"] == "application/x-ndjson"


def test_only_the_items_that_failed_are_sent_again(site, search):
    site.pages["/es/_bulk"] = [bulk_answer(201, 429, 400), bulk_answer(201, 400)]
    batch = [delivery("a", [{"n": 0}, {"n": 1}, {"n": 2}])]
    with pytest.raises(OutputError, match="429") as raised:
        search.deliver(batch)
    assert not isinstance(raised.value, RefusedError)
    with pytest.raises(RefusedError, match=r"1 record, such as one from http://shop.test/a \(400, t: why"):
        search.deliver(batch)
    assert list(bulk_documents(posts(site)[1]).values()) == [{"n": 1}, {"n": 2}]


@pytest.mark.parametrize("answer", ["<p>Welcome", "[]", '{"errors": true, "items": []}'])
def test_a_200_from_something_else_is_no_delivery(site, search, answer):
    site.pages["/es/_bulk"] = answer
    with pytest.raises(RefusedError, match="did not answer as Elasticsearch"):
        search.deliver([delivery("a", [{}])])


def test_a_record_without_a_key_keeps_its_id_whichever_keyed_ones_come_with_it(search, site):
    site.pages["*"] = bulk_answer(201)
    for records in ([{"sku": 1}, {"sku": None}], [{"sku": None}]):
        search.deliver([replace(delivery("p", records), key=("sku",))])
    first, second = map(bulk_documents, posts(site))
    assert second.items() < first.items()


def test_metadata_names_and_deep_values_are_made_acceptable(site, search):
    site.pages["/es/_bulk"] = bulk_answer(201)
    deep = json.loads('{"a": ' * 600 + "1" + "}" * 600)
    search.deliver([delivery("a", [{"_id": 1, "_source": "wire", "_own": {"_id": 2}, "deep": deep}])])
    [document] = bulk_documents(posts(site)[0]).values()
    rest = document.pop("deep")
    assert document == {"_id_2": 1, "_source_2": "wire", "_own": {"_id": 2}}
    for _ in range(19):
        rest, deep = rest["a"], deep["a"]
    assert json.loads(rest) == deep


def test_a_data_stream_gets_each_runs_records_once(site, search):
    reason = "only write ops with an op_type of create are allowed in data streams"
    site.pages["/es/_bulk"] = [
        json_reply({"errors": True, "items": [{"index": {"status": 400, "error": {"reason": reason}}}]}),
        json_reply({"errors": True, "items": [{"create": {"status": 409}}]}),
    ]
    for run in (1, 1, 2):
        search.deliver([delivery("a", [{"id": 1}], key=("id",), run=run)])
    first, again, later = ([*map(json.loads, seen.body.splitlines())] for seen in posts(site)[1:])
    assert first == again
    assert first[0]["create"]["_id"] != later[0]["create"]["_id"]
    assert first[1] == {"id": 1, "@timestamp": "2025-01-02T03:04:06Z"}


def test_a_new_index_holds_numbers_as_doubles(site, search):
    site.pages["/es/_bulk"] = bulk_answer(201)
    for _ in range(2):
        search.deliver([delivery("a", [{"n": 7}])])
    assert [seen.method for seen in site.log] == ["GET", "PUT", "POST", "POST"]
    assert site.log[1].headers["Content-Type"] == "application/json"
    assert b'"match_mapping_type": "long", "mapping": {"type": "double"' in site.log[1].body


def test_a_fraction_in_an_integer_field_is_warned_of_once(site, search, capsys):
    mappings = {"properties": {"size": {"properties": {"cm": {"type": "long"}}}}}
    site.pages.update(
        {"/es/shop": json_reply({"shop": {"mappings": mappings}}), "/es/_bulk": bulk_answer(201)}
    )
    search.deliver([delivery("a", [{"size": {"cm": cm}} for cm in (7, 7.5, 8.5)])])
    assert capsys.readouterr().err.count("maps size.cm as an integer") == 1
