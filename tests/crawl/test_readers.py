import os
import signal
import time

import trio

from collector.crawl.readers import Readers
from collector.model import RunTimes
from collector.spider.load import parse_spider


def double(spider, times, number):
    if number == 3:
        os.kill(os.getpid(), signal.SIGKILL)
    return 2 * number if number != 5 else 1 / 0


async def test_a_crash_costs_only_its_own_job(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(os.path.dirname(__file__))
    spider = parse_spider("seeds: http://site.test/", tmp_path / "spider.yaml")
    send, results = trio.open_memory_channel(8)
    async with Readers(spider, RunTimes("now")) as readers:
        for number in range(8):
            readers.submit(
                lambda result, n=number: send.send_nowait((n, result)), "test_readers:double", number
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
    async with Readers(spider, RunTimes("now")) as readers:
        for _ in range(2):
            readers.submit(send.send_nowait, "test_readers:bulk")
        await results.receive()
        time.sleep(0.6)  # the reader's timer goes off while the pipe is full
        with trio.fail_after(20):
            assert await results.receive() == bulk(None, None)
