import os
import time

from collector.crawl.parsers.jobs import report_progress
from collector.crawl.parsers.pool import ParserPool
from collector.model import RunTimes
from collector.spider.load import parse_spider


def slow_job(spider, times):
    for _ in range(30):
        time.sleep(0.1)
        report_progress()
    return "done"


async def test_a_page_that_makes_progress_outlasts_extract_timeout(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(os.path.dirname(__file__))
    spider = parse_spider("seeds: http://a.test/\nlimits: {extract_timeout: 2}", tmp_path / "s.yaml")
    async with ParserPool(spider, RunTimes("")) as parsers:
        assert await parsers.call(slow_job) == "done"
