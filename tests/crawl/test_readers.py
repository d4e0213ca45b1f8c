import os
import signal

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
