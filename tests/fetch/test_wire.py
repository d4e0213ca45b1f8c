import pytest
import trio
from fetch.servers import CLOSE
from hypothesis import given
from hypothesis import strategies as st
from local_site import Reply

from collector.fetch.http import pool
from collector.fetch.http.parser import BadResponse, ResponseReader

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
WHOLE = {
    "length": [OK],
    "in pieces": [OK[:3], 0.01, OK[3:-3], 0.01, OK[-3:]],
    "chunked": [CHUNKED + b"1;x=y\r\no\r\n", 0.01, b"1\r\nk\r\n0\r\nTrailer: 1\r\n\r\n"],
    "until close": [b"HTTP/1.0 200 OK\r\n\r\no", 0.01, b"k", CLOSE],
    "early hints": [b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\nLink: </a>\r\n\r\n" + OK],
    "bare line feeds": [b"HTTP/1.1 200 OK\nContent-Length: 2\n\nok"],
    "no reason": [b"HTTP/1.1 200\r\nContent-Length: 2\r\n\r\nok"],
    "length twice": [b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nContent-Length: 2\r\n\r\nok"],
    "folded header": [b"HTTP/1.1 200 OK\r\nX: a\r\n b\r\nContent-Length: 2\r\n\r\nok"],
    "length and chunks": [CHUNKED[:-2] + b"Content-Length: 9\r\n\r\n2\r\nok\r\n0\r\n\r\n"],
    "offers an upgrade": [OK.replace(b"OK\r\n", b"OK\r\nUpgrade: h2\r\nConnection: Upgrade\r\n")],
}
BROKEN = {
    "no answer": [CLOSE],
    "junk": [b"SSH-2.0-OpenSSH\r\n\r\n", CLOSE],
    "cut head": [OK[:20], CLOSE],
    "cut body": [OK[:-1], CLOSE],
    "cut chunks": [CHUNKED + b"2\r\nok\r\n", CLOSE],
    "a part, unasked": [OK.replace(b"200 OK", b"206 Part\r\nContent-Range: bytes 0-1/9")],
    "bad chunk": [CHUNKED + b"zz\r\nok\r\n0\r\n\r\n"],
    "two lengths": [b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nContent-Length: 1\r\n\r\nok"],
    "negative length": [b"HTTP/1.1 200 OK\r\nContent-Length: -2\r\n\r\nok"],
    "endless header": [b"HTTP/1.1 200 OK\r\nX: " + b"x" * 600_000],
    "endless trailer": [CHUNKED + b"0\r\nX: " + b"x" * 600_000],
    "another protocol": [b"HTTP/1.1 101 Go\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n"],
}


@pytest.mark.parametrize("name", WHOLE)
async def test_every_framing_is_read_and_leaves_the_next_response_alone(client_with, scripted, name):
    scripted.script = [WHOLE[name], [OK]]
    async with client_with() as client:
        answers = [await client.get(scripted.url + "/") for _ in range(2)]
    assert [(answer.status, answer.body) for answer in answers] == [(200, b"ok")] * 2
    assert answers[0].header("trailer") is answers[0].header("link") is None


@pytest.mark.parametrize("name", BROKEN)
async def test_a_broken_answer_is_a_connection_failure(client_with, scripted, name):
    scripted.script = [BROKEN[name], [OK]]
    async with client_with() as client:
        failure = await client.get(scripted.url + "/")
        assert (await client.get(scripted.url + "/")).body == b"ok"
    assert failure.kind == "connection"
    assert failure.error.endswith(".")


@pytest.mark.parametrize("framing", [b"Content-Length: 2", b"Transfer-Encoding: identity"])
async def test_sloppy_header_lines_are_passed_over(direct_client, scripted, framing):
    head = b"\r\nHTTP/2 200\r\nno colon\r\nX : a\x01b\r\nContent-Length: 2, 2\r\n%b\r\n\r\n" % framing
    scripted.script = [[head + b"ok"]]
    async with direct_client() as client:
        answer = await client.get(scripted.url + "/")
    assert (answer.header("x"), answer.body) == ("a b", b"ok")


@pytest.mark.parametrize(("method", "status"), [("HEAD", 200), ("GET", 204), ("GET", 304)])
async def test_a_response_without_a_body_keeps_its_connection(client_with, scripted, method, status):
    length = 0 if status == 204 else 10**12
    head = b"HTTP/1.1 %d X\r\nContent-Length: %d\r\n\r\n" % (status, length)
    scripted.script = [[head], [OK]]
    async with client_with() as client:
        assert (await client.get(scripted.url + "/", method=method)).body == b""
        assert (await client.get(scripted.url + "/")).body == b"ok"
    assert scripted.connections == 1


@pytest.mark.parametrize("script", [[[OK, CLOSE], [OK]], [[OK], [CLOSE], [OK]]], ids=["idle", "as we send"])
async def test_a_kept_connection_that_the_server_closed_is_no_failure(client_with, scripted, script):
    scripted.script = list(script)
    async with client_with() as client:
        await client.get(scripted.url + "/")
        await trio.sleep(0.02)
        assert (await client.get(scripted.url + "/")).body == b"ok"


async def test_a_redirect_stands_though_its_body_does_not_decompress(client_with, scripted):
    scripted.script = [[OK.replace(b"200 OK", b"301 Moved\r\nLocation: /new\r\nContent-Encoding: gzip")]]
    async with client_with() as client:
        assert (await client.get(scripted.url + "/")).header("location") == "/new"


async def test_an_unasked_response_is_never_taken_for_the_next_page(direct_client, scripted):
    scripted.script = [[OK + OK.replace(b"ok", b"no")], [OK]]
    async with direct_client() as client:
        assert [(await client.get(scripted.url + "/")).body for _ in range(2)] == [b"ok", b"ok"]


async def test_the_deadline_covers_a_dripping_body(client_with, scripted):
    scripted.script = [[b"HTTP/1.1 200 OK\r\n\r\n", *[b"x", 0.02] * 500], [OK]]
    async with client_with({"timeout": 0.5}) as client:
        assert (await client.get(scripted.url + "/")).kind == "timeout"
        assert (await client.get(scripted.url + "/")).body == b"ok"


async def test_a_cancelled_request_does_not_leave_its_answer_to_the_next(client_with, site):
    site.pages.update({"/slow": Reply("slow", delay=0.2), "/fast": "fast"})
    async with client_with() as client:
        with trio.move_on_after(0.05):
            await client.get(site.url + "/slow")
        assert (await client.get(site.url + "/fast")).body == b"fast"


async def test_failures_to_connect_name_their_cause(direct_client, closed_port, names):
    async with direct_client() as client:
        refused = await client.get(f"http://127.0.0.1:{closed_port}/")
        unknown = await client.get("http://nowhere.test/")
    assert refused.error == f"Could not connect to 127.0.0.1:{closed_port}: connection refused."
    assert (unknown.kind, unknown.error[:37]) == ("connection", "No address was found for nowhere.test")


async def test_idle_connections_are_bounded(direct_client, scripted, names, monkeypatch):
    monkeypatch.setattr(pool, "SPARE_IDLE", 1)
    names.update({f"{letter}.test": ["127.0.0.1"] for letter in "abc"})
    scripted.script = [[OK]] * 6
    async with direct_client(http={"concurrency": 1}) as client:
        for letter in "abccba":
            await client.get(scripted.url.replace("127.0.0.1", f"{letter}.test") + "/")
    assert scripted.connections == 4


def read(pieces):
    reader = ResponseReader()
    for piece in filter(None, pieces):
        reader.feed(piece)
    if not reader.complete:
        reader.feed(b"")
    return reader.status, reader.headers, b"".join(reader.chunks)


@given(st.sampled_from(list(WHOLE.values())), st.lists(st.integers(0, 120)))
def test_a_response_reads_the_same_however_it_is_split(steps, cuts):
    data = b"".join(step for step in steps if isinstance(step, bytes))
    edges = [0, *sorted(cuts), len(data)]
    assert read(data[edges[i] : edges[i + 1]] for i in range(len(edges) - 1)) == read([data])


@given(st.sampled_from(list(WHOLE.values())), st.integers(0, 80), st.binary(max_size=6))
def test_damaged_bytes_give_a_response_or_a_refusal(steps, place, damage):
    data = b"".join(step for step in steps if isinstance(step, bytes))
    try:
        status = read([data[:place] + damage + data[place + 1 :]])[0]
    except BadResponse:
        return
    assert 200 <= status <= 999
