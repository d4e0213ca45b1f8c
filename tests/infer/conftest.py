import json
from types import SimpleNamespace

import pytest

from collector.infer.examples import Example
from collector.infer.propose import propose
from collector.infer.source_page import SourcePage, records_of
from collector.model import Response


@pytest.fixture
def infer():
    """Propose a spider for a body (text, or data to send as JSON), and run it on that body."""

    def page_of(body, url, headers=()):
        text = body if isinstance(body, str) else json.dumps(body)
        return SourcePage(Response(url, 200, tuple(headers), text.encode(), 0))

    def run(body, at="https://shop.example/list", headers=(), **values):
        page = page_of(body, at, headers)
        proposal, extracted = propose(page, [Example(name, value) for name, value in values.items()])
        paging = proposal.pagings[0].block if proposal.pagings else None
        spider = page.spider(proposal, paging)

        def next_of(extracted):
            return extracted.next and extracted.next.request.url

        return SimpleNamespace(
            each=proposal.each,
            fields={name: steps[0] if len(steps) == 1 else steps for name, steps in proposal.fields.items()},
            records=records_of(extracted),
            rows=[tuple(record.values()) for record in records_of(extracted)],
            paging=paging,
            next=next_of(page.extracted(spider)),
            next_on=lambda other, url: next_of(page_of(other, url).extracted(spider)),
        )

    return run
