"""The text of each stored value in format 1. Python names here may change, but the texts may not."""

import json
from collections import Counter

import pytest

from collector.fetch.cookies import Cookie, decode_cookie, encode_cookie
from collector.model import (
    Chain,
    ExtractResult,
    ExtractWarning,
    Failure,
    PageCall,
    Request,
    Response,
    RobotsFile,
    Role,
    SecretTemplate,
    Visit,
)
from collector.spider.definition import DatasetLayout
from collector.store import codec
from collector.store.results.encoder import key_of
from collector.store.results.outlinks import Edge, Outlinks, decode_outlinks
from collector.store.runs.run import Clock, Counts, LastNumbers, ReplayState, Run, RunLayout, RunSettings
from collector.store.runs.table import decode_run, encode_run

URL = "http://a.test/"
HEADERS = (("A", "b"),)
FAILURE = Failure(kind="http_status", error="Gone.", status=410)
REQUEST = Request(
    url=URL,
    method="PUT",
    headers=HEADERS,
    form=(("q", "x"),),
    json={"j": 1},
    multipart=True,
    form_charset="cp1252",
    secrets=(SecretTemplate(location="json", path=("k", 0), source="{{ env.K }}", names={"n": 2}),),
)
RUN_TEXT = (
    '{"number": 1, "began": 2.5, "previous": "then", "policy": {"rate": 0.5, "per_host": 20, '
    '"backoff": 21.5, "obey_robots": true, "max_pages": 22, "max_depth": 23, "offline": false}, '
    '"spider": "abc", "seed_files": "def", "layout": {"datasets": {"d": {"key": ["k"], "columns": ["c"]}}, '
    '"fields": {"p": ["f"]}, "makes_records": true, "tags": ["t"], "incremental": false}, '
    '"status": "limited", "finished": true, '
    '"clean": false, "ended": 3.5, "duration": 4.5, "command_began": 5.5, "last_commit": 6.5, '
    '"seed_chunks": 7, "seeded": true, "replays": 8, "replaying": false, "shelf": 9, "stale_ranks": true, '
    '"has_parked": false, "robots_ignored": true, "request_count": 10, "result_count": 11, '
    '"task_count": 12, "cookie_version": 13, "admitted": 14, "waiting": 15, "done": 16, "failed": 17, '
    '"records": 18}'
)
RUN = Run(
    number=1,
    began=2.5,
    previous="then",
    settings=RunSettings(
        rate=0.5, per_host=20, backoff=21.5, obey_robots=True, max_pages=22, max_depth=23, offline=False
    ),
    fingerprint="abc",
    seed_files="def",
    layout=RunLayout(
        datasets={"d": DatasetLayout(key=("k",), columns=("c",))},
        fields={"p": ["f"]},
        makes_records=True,
        tags=["t"],
        incremental=False,
    ),
    status="limited",
    finished=True,
    clean=False,
    ended=3.5,
    seed_chunks=7,
    seeded=True,
    has_blocked=False,
    robots_ignored=True,
    clock=Clock(duration=4.5, command_began=5.5, last_commit=6.5),
    replay=ReplayState(count=8, active=False, held_until=9, stale_ranks=True),
    last=LastNumbers(request=10, result=11, task=12, cookie_version=13),
    counts=Counts(admitted=14, waiting=15, done=16, failed=17, records=18),
)
SHAPES = {
    "run": (encode_run, decode_run, RUN, RUN_TEXT),
    "plain request": (codec.encode_request, codec.decode_request, Request(url=URL), '["http://a.test/",{}]'),
    "request": (
        codec.encode_request,
        codec.decode_request,
        REQUEST,
        '["http://a.test/",{"method":"PUT","headers":[["A","b"]],"form":[["q","x"]],"multipart":true,'
        '"form_charset":"cp1252","json":{"j":1},"deferred":[["json",["k",0],"{{ env.K }}",{"n":2}]]}]',
    ),
    "failure": (codec.encode_failure, codec.decode_failure, FAILURE, '["http_status","Gone.",410]'),
    "call": (
        codec.encode_call,
        codec.decode_call,
        PageCall(
            url=URL,
            method="GET",
            status=302,
            headers=HEADERS,
            duration=0.5,
            error="tls",
            retrieved=9.5,
            page="p",
            redirect="r",
        ),
        '["http://a.test/","GET",302,[["A","b"]],0.5,"tls",9.5,"p","r"]',
    ),
    "robots": (
        codec.encode_robots,
        codec.decode_robots,
        RobotsFile(url=URL, text="rules", failure=FAILURE, attempts=1, hops=2, fetched_at=3.5),
        '["http://a.test/","rules",["http_status","Gone.",410],1,2,3.5]',
    ),
}


@pytest.mark.parametrize(("encode", "decode", "value", "text"), SHAPES.values(), ids=SHAPES)
def test_a_value_and_its_text(encode, decode, value, text):
    assert encode(value) == text
    assert decode(text) == value


@pytest.mark.parametrize(
    "flag", ["finished", "clean", "seeded", "replaying", "stale_ranks", "has_parked", "robots_ignored"]
)
def test_each_flag_of_a_run_is_kept_apart_from_the_others(flag):
    facts = json.loads(RUN_TEXT)
    text = json.dumps(facts | {flag: not facts[flag]})
    assert encode_run(decode_run(text)) == text


@pytest.mark.parametrize(
    ("host_only", "secure", "text"),
    [
        (True, False, '["a.test", "/p", "id", "7", true, false, 9.5, 1.5, false]'),
        (False, True, '["a.test", "/p", "id", "7", false, true, 9.5, 1.5, false]'),
    ],
)
def test_a_cookie(host_only, secure, text):
    cookie = Cookie(
        domain="a.test",
        path="/p",
        name="id",
        value="7",
        host_only=host_only,
        secure=secure,
        expires=9.5,
        created=1.5,
    )
    assert (cookie.key, encode_cookie(cookie)) == ('["a.test", "/p", "id"]', text)
    assert decode_cookie(text) == cookie


@pytest.mark.parametrize(
    ("chain", "chain_text"),
    [
        (Chain(position=2, n=50, previous="d"), '[2,50,"d"]'),
        (Chain(position=2, n=50, previous="d", first_url="u", first_base="b"), '[2,50,"d","u","b"]'),
    ],
)
def test_a_visit(chain, chain_text):
    visit = Visit(
        request=Request(url=URL, method="POST"),
        page_type="item",
        role=Role.SEED,
        carried={"c": 1},
        lineage="l",
        chain=chain,
        seed={"index": 0},
    )
    text = (
        '{"type":"item","request":{"method":"POST"},"carried":{"c":1},"lineage":"l",'
        f'"chain":{chain_text},"seed":{{"index":0}}}}'
    )
    assert codec.encode_visit(visit) == text
    assert codec.decode_visit(URL, "seed", text) == visit


@pytest.mark.parametrize(
    ("role", "text", "key_end"),
    [
        (Role.PAGE, "page", "7c5c10f0"),
        (Role.SEED, "seed", "7c5c10f0"),
        (Role.SITEMAP, "sitemap", "d1f3d727"),
        (Role.PROBE, "probe", "904721a8"),
    ],
)
def test_a_role_and_the_key_of_its_request(role, text, key_end):
    visit = codec.decode_visit(URL, text, '{"type":"item"}')
    assert (visit.role, role.value) == (role, text)
    key = key_of(3, Visit(request=REQUEST, page_type="item", role=role))
    assert key.hex() == "00000003badf419d2e0ef3d95d2b9ccec43fe35c" + key_end


def test_a_response():
    response = Response(url=URL, status=200, headers=HEADERS, content=b"x\ny", fetched_at=1.5, duration=0.25)
    stored = b'[[["A","b"]],0.25]\nx\ny'
    assert codec.decompress(codec.pack_response(response)) == stored
    assert codec.unpack_response(URL, 200, 1.5, codec.compress(stored)) == response


def test_notes():
    extracted = ExtractResult(
        empty=True,
        chain_end="end",
        skipped=Counter(scope=1),
        skipped_by_rule=Counter(rule=2),
        warnings=[ExtractWarning(message="m", field="f", sample="s", count=3)],
    )
    text = (
        '{"empty":true,"chain_end":"end","skipped":{"scope":1},"skipped_by_rule":{"rule":2},'
        '"warnings":[["m","f","s",3]],"rows":true}'
    )
    assert codec.encode_notes(extracted, rows=True) == text
    assert text.startswith(codec.EMPTY_NOTES)
    assert codec.encode_notes(ExtractResult()) is None


def test_outlinks():
    assert decode_outlinks('[[[3,"rows",[[4,0,1]]]],[[5,2,0,"u"]],["a","b"]]') == Outlinks(
        held={3: ("rows", [Edge(target=4, step=0, rule="b", spelling=None)])},
        links=[Edge(target=5, step=2, rule="a", spelling="u")],
    )
