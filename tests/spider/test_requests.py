from urllib.parse import parse_qsl

import pytest
from hypothesis import given
from hypothesis import strategies as st

from collector.model import Request
from collector.spider.definition import RequestTemplate, UrlFilter
from collector.spider.requests import build_request, fill_secrets, with_query
from collector.spider.templates.template import Template, TemplateError
from collector.urls import identity

URL = "https://a.example/s"


def template(url=URL, method=None, json=None, **tables):
    tables = {key: {name: Template(item) for name, item in table.items()} for key, table in tables.items()}
    return RequestTemplate(url and Template(url), method, json=json and Template(json), **tables)


def test_query_joins_the_urls_own_and_leaves_out_null():
    query = {"q": "{{ q }}", "since": "{{ since }}", "tag": ["a", 1], "new": True}
    request = build_request(template(f"{URL}?wsdl&x=%7e", query=query), {"q": "a&b c", "since": None})
    assert request == Request(f"{URL}?wsdl&x=%7e&q=a%26b%20c&tag=a&tag=1&new=true")


def test_a_parameter_is_replaced_in_its_place():
    assert with_query(f"{URL}?page=1&q=a+b&page=9", [("page", "2")]) == f"{URL}?page=2&q=a+b"


@given(st.lists(st.tuples(st.text(min_size=1), st.text()), min_size=1))
def test_parameters_arrive_as_they_were_given(pairs):
    query = with_query(URL, pairs).partition("?")[2]
    assert sorted(parse_qsl(query, keep_blank_values=True)) == sorted(pairs)


@pytest.mark.parametrize(
    ("value", "reason"),
    [(None, "null_url"), (" ", "null_url"), ("mailto:a", "bad_url"), ("http://[", "bad_url")],
)
def test_a_request_without_a_url_gives_the_reason(value, reason):
    assert build_request(template("{{ link }}"), {"link": value}, base=URL) == reason


def test_a_body_makes_post_the_default():
    assert build_request(template(form={"a": 1}), {}) == Request(URL, "POST", form=(("a", "1"),))
    assert build_request(template(json={"a": "{{ n }}"}), {"n": 1}) == Request(URL, "POST", json={"a": 1})
    assert build_request(template(method="PUT", json=[1]), {}).method == "PUT"


def test_scraped_text_cannot_add_a_header():
    request = build_request(
        template(headers={"X-A": "{{ a }}", "X-B": "{{ b }}"}), {"a": "1\r\nX: 2\0", "b": None}
    )
    assert request.headers == (("X-A", "1 X: 2"),)


def test_values_are_laid_over_a_submitted_form():
    values = template(None, form={"q": "oak"})
    posted = Request(URL, "POST", form=(("q", ""), ("state", "1")))
    assert build_request(values, {}, onto=posted).form == (("q", "oak"), ("state", "1"))
    assert build_request(values, {}, onto=Request(f"{URL}?q=&s=1")) == Request(f"{URL}?q=oak&s=1")


def test_secrets_are_filled_in_only_at_send_time(monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "hush")
    secret = "{{ env.SHOP_KEY }}:{{ row.id }}"
    names = {"row": {"id": "{{ 7 }}", "other": 1}}
    as_json = build_request(template(headers={"X-Key": secret}, json={"a": [0, secret], "b": 1}), names)
    as_form = build_request(template(form={"user": "ann", "key": secret}), names)
    assert "hush" not in repr((as_json, as_form))
    assert fill_secrets(as_json) == Request(
        URL, "POST", (("X-Key", "hush:{{ 7 }}"),), json={"a": [0, "hush:{{ 7 }}"], "b": 1}
    )
    assert fill_secrets(as_form).form == (("user", "ann"), ("key", "hush:{{ 7 }}"))
    assert "hush" not in repr(as_json)


def test_identity_follows_what_a_secret_template_reads_and_no_more():
    secret = template(headers={"X-Key": "{{ env.SHOP_KEY }}{{ page.url }}"})
    pages = [{"url": "a", "fetched_at": 1}, {"url": "a", "fetched_at": 2}, {"url": "b", "fetched_at": 1}]
    first, later, other = (identity(build_request(secret, {"page": page})) for page in pages)
    assert first == later != other


def test_a_secret_never_goes_into_the_url_of_a_get_form():
    with pytest.raises(TemplateError, match="GET"):
        build_request(template(None, form={"key": "{{ env.SHOP_KEY }}"}), {}, onto=Request(URL))


def test_a_filter_needs_one_match_and_no_exclusion():
    allows = UrlFilter(("/p/", "/q/"), ("print$",)).allows
    assert [allows(path) for path in ("/p/1", "/q/1", "/r/1", "/p/print")] == [True, True, False, False]
    assert UrlFilter().allows("/r/1")
