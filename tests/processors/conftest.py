from contextlib import asynccontextmanager

import pytest

from collector.processors.messages import Call
from collector.processors.pool import check_processors, open_processor
from collector.spider.load import parse_spider


@pytest.fixture
def spider_with(tmp_path):
    return lambda entry: parse_spider(
        f"seeds: http://shop.test/\nprocessors: [{entry}]", tmp_path / "spider.yaml"
    )


@pytest.fixture
def opened(spider_with):
    """Opens a processor, and gives a function that sends it a page."""

    @asynccontextmanager
    async def open_entry(entry):
        spider = spider_with(entry)
        check_processors(spider, allow_programs=True)
        async with open_processor(spider, spider.processors[0]) as processor:

            async def send(body="", headers=(), url="http://shop.test/a/b", status=200, error=None):
                body = body.encode() if isinstance(body, str) else body
                return await processor.process(Call(url, "GET", status, tuple(headers), body, 0.25, error))

            yield send

    return open_entry
