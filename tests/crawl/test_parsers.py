import os
import signal
import subprocess
import sys
import time

import trio

from collector.crawl.parsers.pool import SCALE_UP_AFTER, ParserPool
from collector.extract.extractor import extract
from collector.model import Request, Response, RunTimes, Visit
from collector.spider.load import parse_spider


def double(spider, times, number):
    if number == 3:
        os.kill(os.getpid(), signal.SIGKILL)
    return 2 * number if number != 5 else 1 / 0


async def test_a_crash_costs_only_its_own_job(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(os.path.dirname(__file__))
    spider = parse_spider("seeds: http://site.test/", tmp_path / "spider.yaml")
    send, results = trio.open_memory_channel(8)
    async with ParserPool(spider, RunTimes("now")) as parsers:
        for number in range(8):
            parsers.submit(
                lambda result, n=number: send.send_nowait((n, result)), "test_parsers:double", number
            )
        found = dict([await results.receive() for _ in range(8)])
    assert [getattr(found[number], "kind", found[number]) for number in range(8)] == [
        *(0, 2, 4, "crash", 8, "crash", 12, 14)
    ]


def bulk(spider, times):
    return b"x" * 5_000_000


async def test_a_large_result_arrives_whole_through_a_slow_pipe(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(os.path.dirname(__file__))
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    spider = parse_spider("seeds: http://site.test/", tmp_path / "spider.yaml")
    send, results = trio.open_memory_channel(2)
    async with ParserPool(spider, RunTimes("now")) as parsers:
        for _ in range(2):
            parsers.submit(send.send_nowait, "test_parsers:bulk")
        await results.receive()
        time.sleep(0.6)  # the parser's timer goes off while the pipe is full
        with trio.fail_after(20):
            assert await results.receive() == bulk(None, None)


async def test_an_urgent_job_passes_those_not_yet_sent_and_a_crash_follows_the_new_order(
    tmp_path, monkeypatch
):
    monkeypatch.syspath_prepend(os.path.dirname(__file__))
    spider = parse_spider("seeds: http://site.test/", tmp_path / "spider.yaml")
    send, results = trio.open_memory_channel(3)
    async with ParserPool(spider, RunTimes("now")) as parsers:
        for number in (1, 3, 4):
            parsers.submit(send.send_nowait, "test_parsers:double", number, urgent=number == 4)
        found = [await results.receive() for _ in range(3)]
    assert [getattr(result, "kind", result) for result in found] == [8, 2, "crash"]


def nap(spider, times, seconds):
    time.sleep(seconds)
    return os.getpid()


async def test_another_process_helps_one_that_is_stuck(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(os.path.dirname(__file__))
    spider = parse_spider("seeds: http://site.test/", tmp_path / "spider.yaml")
    async with ParserPool(spider, RunTimes("now")) as parsers:
        send, results = trio.open_memory_channel(2)
        parsers.submit(send.send_nowait, "test_parsers:nap", 0)
        first = await results.receive()
        parsers.submit(send.send_nowait, "test_parsers:nap", 600)
        await trio.sleep(2 * SCALE_UP_AFTER)
        parsers.submit(send.send_nowait, "test_parsers:nap", 0)
        helper = await results.receive()
    assert isinstance(helper, int)
    assert helper != first


def test_a_parser_that_spins_in_native_code_is_ended_by_the_system():
    spin = "from collector.posix import die_after_cpu_seconds; die_after_cpu_seconds(0.1); sum(range(10**15))"
    assert subprocess.run([sys.executable, "-c", spin], timeout=60).returncode == -signal.SIGVTALRM


def rows_of(spider, times, visit, response):
    return extract(spider, visit, response, times).rows


async def test_a_body_in_a_file_is_parsed_like_one_in_memory(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(os.path.dirname(__file__))
    spider = parse_spider("seeds: http://site.test/\nfields: {text: p}", tmp_path / "spider.yaml")
    visit, file = Visit(Request("http://site.test/"), "start"), tmp_path / "page.html"
    file.write_bytes(b"<p>here</p>")
    async with ParserPool(spider, RunTimes("now")) as parsers:
        for content in (file, file.read_bytes()):
            result = await parsers.call(rows_of, visit, Response(visit.request.url, 200, (), content, 0))
            assert result == [{"text": "here"}]
