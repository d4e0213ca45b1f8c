import json
import pickle
import textwrap
from dataclasses import replace
from pathlib import Path

import pytest

from collector.extract.extractor import extract
from collector.extract.pagination.requests import open_chain
from collector.model import Request, Response, RunTimes, Visit
from collector.spider.load import parse_spider

URL = "https://shop.test/list/"


class Reader:
    """A spider without its seeds, given responses by hand."""

    def __init__(self, text):
        self.spider = parse_spider(f"seeds: [{URL}]\n{textwrap.dedent(text)}", Path("/spiders/test.yaml"))

    def visit(self, url=URL, page="start", carried=None, **request):
        return open_chain(self.spider, Visit(Request(url, **request), page, carried=carried or {}))

    def __call__(self, body, visit=None, *, status=200, headers=(), url=None, misses=None):
        visit = visit or self.visit()
        if not isinstance(body, bytes):
            body = (body if isinstance(body, str) else json.dumps(body)).encode()
        response = Response(visit.request.url, status, tuple(dict(headers).items()), body, 1_700_000_000)
        response = replace(response, url=url or response.url)
        extracted = extract(self.spider, visit, response, RunTimes("2025-01-01T00:00:00Z"), misses=misses)
        json.dumps(
            [getattr(row, "record", row) for row in extracted.rows], allow_nan=False, ensure_ascii=False
        ).encode()
        assert b"collector.extract" not in pickle.dumps(extracted), "only plain data leaves a worker"
        return extracted


@pytest.fixture(scope="session")
def reader():
    return Reader


@pytest.fixture(scope="session")
def read():
    return lambda spider, body, **response: Reader(spider)(body, **response)


@pytest.fixture(scope="session")
def field(read):
    """The value of one field, which must come without a warning."""

    def value(selector, body, format="html"):
        extracted = read(f"format: {format}\nfields:\n  x: {selector}", body)
        assert (extracted.failure, extracted.warnings) == (None, [])
        return extracted.rows[0]["x"]

    return value
