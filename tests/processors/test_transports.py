import gzip
import json
import os
import sys
from importlib.resources import files

import jsonschema
import pytest
import trio
from hypothesis import given
from hypothesis import strategies as st
from local_site import Reply as Answer
from local_site import json_reply

from collector.errors import UsageError
from collector.processors.messages import ProcessorError, Reply, decode_reply, quoted
from collector.processors.pool import check_processors
from collector.processors.transports.commands import CommandTransport

# Runs each page as Python, then replies with the page and its own process id.
OBEDIENT = """
import base64, json, os, sys, time
print("ready", flush=True)
def reply(page):
    print(json.dumps({"data": [page[:60], os.getpid()]}), flush=True)
for line in sys.stdin:
    page = base64.b64decode(json.loads(line)["body"]).decode()
    after = ""
    exec(page)
    reply(page)
    exec(after)
open("finished", "w")
"""


def schema(name):
    return json.loads(files("collector.schemas").joinpath(f"processor-{name}.schema.json").read_text())


@pytest.fixture
def obedient(tmp_path, opened):
    (tmp_path / "obedient.py").write_text(OBEDIENT)
    return lambda more="": opened(f"{{command: ['{sys.executable}', -S, obedient.py], tag: t, {more}}}")


async def test_an_endpoint_gets_the_isoxya_request(opened, site, monkeypatch):
    monkeypatch.setenv("KEY", "s3cret")
    site.pages["/data"] = json_reply({"data": {"n": 1}, "urls": ["next"], "other": 1})
    async with opened(
        f"{{url: '{site.url}/data', tag: t, config: {{k: 1}}, headers: {{X-Key: '{{{{ env.KEY }}}}'}}}}"
    ) as send:
        headers = [("x-Odd", "1"), ("X-ODD", "2")]
        assert await send(b"\xff\0", headers, "https://shop.test/?q=1") == Reply({"n": 1}, ("next",))
    request = json.loads(site.log[0].body)
    meta = {"config": {"k": 1}, "duration": 0.25, "error": None, "method": "GET", "status": 200}
    assert request == {
        "body": "/wA=",
        "header": {"x-Odd": "1, 2"},
        "meta": meta | {"url": "https://shop.test:443/?q=1"},
    }
    assert site.log[0].headers["X-Key"] == "s3cret"
    jsonschema.validate(request, schema("request"))


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (Answer("no key s3cret", status=500), r'answered 500: "no key \*\*\*"'),
        (Answer("<p>Hello"), "not valid JSON"),
        (Answer("{}", delay=5), "within 0.5 s"),
        (Answer("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{}", raw=True), "gave no answer"),
    ],
)
async def test_a_failing_endpoint_costs_one_call(opened, site, monkeypatch, answer, message):
    monkeypatch.setenv("KEY", "s3cret")
    site.pages["*"] = [answer, Answer(status=204)]
    async with opened(f"{{url: '{site.url}/{{{{ env.KEY }}}}', tag: t, timeout: 0.5}}") as send:
        with pytest.raises(ProcessorError, match=message):
            await send()
        assert await send() == Reply()


async def test_a_command_lives_on_and_is_told_of_the_end(obedient, tmp_path):
    async with obedient() as send:
        replies = [await send(page) for page in ("1", "2" + " " * 3_000_000, "sys.stderr.write('x' * 10**6)")]
    assert len({reply.data[1] for reply in replies}) == 1
    assert (tmp_path / "finished").exists()


async def test_each_channel_has_a_program(obedient):
    answers = {}

    async def call(page):
        answers[page] = (await send(page)).data

    async with obedient("channels: 3") as send, trio.open_nursery() as nursery:
        for page in "123":
            nursery.start_soon(call, page)
    assert all(page == answer[0] for page, answer in answers.items())
    assert len({answer[1] for answer in answers.values()}) == 3


@pytest.mark.parametrize(
    ("page", "message"),
    [
        ("time.sleep(60)", "within 1 s"),
        ("while True: sys.stderr.write('x' * 9999)", "within 1 s"),
        ("while True: sys.stdout.write('x' * 999999)", "64 MB|within 1 s"),
        ("while True: print('{}')", "more than one line"),
        ("sys.exit('out of cheese')", "exited with status 1 .*out of cheese"),
        ("os.kill(os.getpid(), 9)", "ended by a signal"),
        ("print('debugging', flush=True); time.sleep(0.3)", 'not valid JSON: "debugging"'),
        ("print('{}')", "more than one line"),
    ],
)
async def test_a_misbehaving_command_costs_one_call(obedient, monkeypatch, page, message):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    async with obedient("timeout: 1") as send:
        pid = (await send("0")).data[1]
        with pytest.raises(ProcessorError, match=message):
            await send(page)
        assert (await send("1")).data[0] == "1"
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


@pytest.mark.parametrize("after", ["time.sleep(0.2); reply(page)", "sys.exit()", "time.sleep(60)"])
async def test_what_a_command_does_after_its_reply_is_not_laid_on_the_next_page(obedient, after):
    async with obedient("timeout: 1") as send:
        await send(f"after = {after!r}")
        assert [(await send(page)).data[0] for page in "12"] == ["1", "2"]


async def test_patience_lasts_while_there_is_progress(tmp_path):
    script = "read line; for n in 1 2 3 4 5 6; do sleep 0.2; printf ' ' >&2; done; echo {}"
    transport = CommandTransport(["sh", "-c", script], tmp_path, 1, quoted, heartbeat=True)
    assert await transport.exchange(b"{}") == Reply()
    await transport.aclose()


async def test_a_cancelled_call_leaves_no_reply_behind(obedient):
    async with obedient() as send:
        await send("0")
        with trio.move_on_after(0.1):
            await send("time.sleep(0.3)")
        assert (await send("1")).data[0] == "1"


async def test_a_function_may_print_and_raise(opened, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import os, sys\nprint('loading')\nseen = []\n"
        "def handle(request):\n"
        "    print('{}'); os.system('echo {}; cat'); seen.append(request)\n"
        "    return {'data': [len(seen), 200 // request['meta']['status']]}\n"
    )
    async with opened("{python: 'mine:handle', tag: t}") as send:
        assert (await send()).data == [1, 1]
        with pytest.raises(ProcessorError, match=r"ZeroDivisionError.*mine\.py:6"):
            await send(status=0)
        assert (await send()).data == [3, 1]


@pytest.mark.parametrize(
    "line",
    [
        b"",
        b"[]",
        b'{"data": NaN}',
        b'{"data": 1e999}',
        b'{"data": "\xff"}',
        b'{"data": %b%b}' % (b"[" * 200, b"]" * 200),
    ],
)
def test_nonsense_is_refused(line):
    with pytest.raises(ProcessorError):
        decode_reply(line, quoted)


@given(
    st.dictionaries(
        st.sampled_from(["data", "urls", "title"]), st.sampled_from([None, 0, "a", [], ["a"], [1], {}])
    )
)
def test_the_schema_and_the_reader_agree(reply):
    if jsonschema.Draft202012Validator(schema("reply")).is_valid(reply):
        assert decode_reply(json.dumps(reply).encode(), quoted).data == reply.get("data")
    else:
        with pytest.raises(ProcessorError):
            decode_reply(json.dumps(reply).encode(), quoted)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("{command: [no-such-program], tag: t}", "neither on the PATH"),
        ("{command: sh plain.py, tag: t}", r"\[sh, plain\.py\]"),
        ("{command: [./plain.py], tag: t}", "chmod"),
        ("{command: [sh, gone.sh], tag: t}", r"gone\.sh.* is not there"),
        ("{python: 'gone:f', tag: t}", "No module named 'gone'"),
        ("{python: 'plain:g', tag: t}", "no attribute 'g'"),
        ("{python: 'plain:f', tag: t}", "not a function"),
        ("{use: crawler-html, config: {validat: true}}", "validate"),
    ],
)
def test_what_cannot_run_is_refused_before_the_crawl(spider_with, tmp_path, entry, message):
    (tmp_path / "plain.py").write_text("f = 1")
    with pytest.raises(UsageError, match=message):
        check_processors(spider_with(entry), allow_programs=True)


def test_nothing_is_run_without_permission(spider_with, tmp_path):
    (tmp_path / "mine.py").write_text("open('ran', 'w')")
    spider = spider_with("{python: 'mine:f', tag: t}, {use: crawler-html}")
    with pytest.raises(UsageError, match=r"mine:f.*--allow-programs"):
        check_processors(spider, allow_programs=False)
    check_processors(spider, allow_programs=False, only=["crawler-html"])
    with pytest.raises(UsageError, match="t, crawler-html"):
        check_processors(spider, allow_programs=False, only=["other"])
    assert not (tmp_path / "ran").exists()


async def test_a_reply_of_unknown_keys_gives_nothing_and_one_warning(opened, site, monkeypatch):
    warnings = []
    monkeypatch.setattr("collector.logs.warning", lambda message, **details: warnings.append(details))
    site.pages["/"] = json_reply({"ok": True, "error": None})
    async with opened(f"{{url: '{site.url}', tag: t}}") as send:
        assert [(reply.data, reply.urls) for reply in (await send(), await send())] == [(None, ())] * 2
    assert [(each["tag"], "ok" in each["reply"]) for each in warnings] == [("t", True)]


async def test_an_endpoint_may_compress_its_reply_within_the_limit(opened, site, monkeypatch):
    monkeypatch.setattr("collector.processors.transports.endpoints.MAX_REPLY", 1000)
    bodies = (b'{"data": 1}', b" " * 2000 + b"{}")
    site.pages["/"] = [Answer(gzip.compress(body), headers={"Content-Encoding": "gzip"}) for body in bodies]
    async with opened(f"{{url: '{site.url}', tag: t}}") as send:
        assert await send() == Reply(1)
        with pytest.raises(ProcessorError, match="unpacks to over"):
            await send()


async def test_an_async_function_keeps_its_event_loop(opened, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import asyncio\nloops = set()\n"
        "async def handle(request):\n"
        "    await asyncio.sleep(0); loops.add(asyncio.get_running_loop())\n"
        "    return {'data': len(loops)}\n"
    )
    async with opened("{python: 'mine:handle', tag: t}") as send:
        assert [await send(), await send()] == [Reply(1)] * 2
