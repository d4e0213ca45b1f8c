import json

from hypothesis import given
from hypothesis import strategies as st

from collector.model import Chain, Request, Response, Role, SecretTemplate, Visit
from collector.store import codec
from collector.urls import canonical, identity

texts = st.text(st.characters(exclude_categories=()), max_size=6).map(
    lambda text: json.loads(json.dumps(text))
)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | texts, lambda inner: st.lists(inner, max_size=3), max_leaves=5
)
records = st.dictionaries(texts, values, max_size=3)
pairs = st.lists(st.tuples(texts, texts), max_size=3).map(tuple)
secrets = st.builds(SecretTemplate, st.just("json"), st.tuples(texts, st.integers()), texts, records)
requests = st.builds(
    Request,
    url=st.just("http://site.test/"),
    method=st.sampled_from(["GET", "POST"]),
    headers=pairs,
    form=st.none() | pairs,
    json=values,
    secrets=st.lists(secrets, max_size=2).map(tuple),
)
chains = st.none() | st.builds(Chain, st.integers(1), st.none() | st.integers(), texts)


@given(st.builds(Visit, requests, texts, st.sampled_from(Role), records, texts, chains))
def test_a_visit_comes_back_as_it_was_with_the_same_identity(visit):
    again = codec.decode_visit(visit.request.url, visit.role, codec.encode_visit(visit))
    assert again == visit
    assert identity(again.request) == identity(visit.request)


@given(texts | st.sampled_from(["start", "item-2", "é"]), st.sampled_from(Role))
def test_a_visit_with_only_a_page_type_comes_back_as_it_was(page_type, role):
    visit = Visit(Request("http://site.test/"), page_type, role)
    assert codec.decode_visit(visit.request.url, role, codec.encode_visit(visit)) == visit


@given(st.lists(records, max_size=4))
def test_records_are_one_line_each(rows):
    assert [json.loads(line) for line in codec.decode_lines(codec.encode_lines(rows))] == rows


@given(pairs, st.binary())
def test_a_response_comes_back_as_it_was(headers, body):
    response = Response("http://site.test/", 200, headers, body, 1.5, 0.25)
    assert codec.unpack_response(response.url, 200, 1.5, codec.pack_response(response)) == response


@given(st.permutations(["a=1", "b=2", "c", "utm_source=x"]))
def test_the_order_of_a_query_and_its_tracking_do_not_matter(parts):
    assert canonical("http://site.test/?" + "&".join(parts)) == "http://site.test/?a=1&b=2&c"


def test_the_order_of_one_names_values_matters():
    assert canonical("http://site.test/?sort=a&sort=b") != canonical("http://site.test/?sort=b&sort=a")
