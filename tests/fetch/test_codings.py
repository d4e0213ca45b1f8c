import gzip
import tracemalloc
import zlib

import brotli
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from local_site import Reply

from collector.fetch.fetcher import FetchError
from collector.fetch.http.compression import codings_in, decode

TEXT = b"".join(b"<p>line %d</p>" % number for number in range(3000))
CODINGS = {
    "gzip": ("gzip", gzip.compress),
    "members": ("X-Gzip", lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:])),
    "deflate": ("deflate", zlib.compress),
    "raw deflate": ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    "brotli": ("br", lambda data: brotli.compress(data, quality=2)),
    "frames": ("zstd", lambda data: zstandard.compress(data[:9]) + zstandard.compress(data[9:])),
    "stacked": ("gzip, identity, zstd", lambda data: zstandard.compress(gzip.compress(data))),
}


def refusal(body, header, limit=10**6):
    with pytest.raises(FetchError) as caught:
        decode(body, codings_in(header), limit)
    return caught.value.failure.kind


async def test_every_coding_is_undone(client_with, site):
    async with client_with(limits={"max_body": len(TEXT)}) as client:
        for header, compress in CODINGS.values():
            site.pages["/"] = Reply(compress(TEXT), headers={"Content-Encoding": header})
            assert (await client.get(site.url + "/")).body == TEXT


@pytest.mark.parametrize("name", CODINGS)
@given(data=st.binary(), repeat=st.sampled_from([1, 30_000]))
def test_any_body_comes_back(name, data, repeat):
    header, compress = CODINGS[name]
    body = data[:50] * repeat
    assert decode(compress(body), codings_in(header), 10**7) == body


@pytest.mark.parametrize("name", CODINGS)
def test_a_cut_or_false_body_is_never_a_page(name):
    header, compress = CODINGS[name]
    whole = compress(TEXT)
    bodies = [whole[:1], whole[: len(whole) // 2], whole[:-1], b"<html>not compressed at all</html>"]
    assert {refusal(body, header) for body in bodies} == {"connection"}


@pytest.mark.parametrize("name", CODINGS)
def test_a_bomb_is_refused_in_bounded_memory(name):
    header, compress = CODINGS[name]
    bomb = compress(bytes(50_000_000))
    tracemalloc.start()
    try:
        assert refusal(bomb, header) == "too_large"
        assert tracemalloc.get_traced_memory()[1] < 25_000_000
    finally:
        tracemalloc.stop()


def test_labels_that_are_no_coding_are_ignored_and_unknown_codings_are_not():
    assert codings_in("UTF-8, none, text/html") == []
    assert refusal(b"x", "compress") == "connection"


def test_padding_after_gzip_is_ignored():
    assert decode(gzip.compress(b"ok") + b"\r\n", ["gzip"], 9) == b"ok"


async def test_the_size_limit_holds_with_or_without_a_length(client_with, site):
    site.pages["/fits"] = "x" * 10
    site.pages["/long"] = site.pages["/robots.txt"] = "x" * 11
    site.pages["/unsaid"] = Reply(b"HTTP/1.0 200 OK\r\n\r\n" + b"x" * 11, raw=True)
    async with client_with(limits={"max_body": 10}) as client:
        assert [(await client.get(site.url + path)).kind for path in ("/long", "/unsaid")] == [
            "too_large"
        ] * 2
        assert [(await client.get(site.url + path)).status for path in ("/fits", "/robots.txt")] == [200] * 2
