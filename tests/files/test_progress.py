import os
import time
from unittest.mock import Mock

from collector.crawl.parsers.jobs import BatchFile, report_progress
from collector.crawl.parsers.pool import ParserPool
from collector.model import ExtractResult, Request, Response, RunTimes, Visit
from collector.spider.load import parse_spider
from collector.store.results.encoder import ResultEncoder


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


def test_the_time_limit_is_renewed_for_many_batches_together(tmp_path, monkeypatch):
    monkeypatch.setattr("collector.crawl.parsers.jobs.progress_listeners", [renewed := Mock()])
    url, scope = "http://a.test/", parse_spider("seeds: http://a.test/", tmp_path / "s.yaml").scope
    visit, response = Visit(Request(url), "start"), Response(url, 200, (), b"", 0)
    batches = BatchFile(tmp_path, ResultEncoder(1, scope), visit, b"", response)
    for _ in range(70):
        batches.sink.take(ExtractResult())
    assert renewed.call_count == 2
