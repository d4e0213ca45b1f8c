import json
from types import SimpleNamespace

import pytest

from collector.infer.examples import Example
from collector.infer.parsed_page import ParsedPage
from collector.infer.propose import propose
from collector.infer.source_page import SourcePage, records_of
from collector.infer.value_matches import picked_example
from collector.model import Response


@pytest.fixture
def infer():
    """Propose a spider for a body (text, or data to send as JSON), and run it on that body."""

    def page_of(body, url, headers=()):
        text = body if isinstance(body, str) else json.dumps(body)
        return SourcePage(Response(url, 200, tuple(headers), text.encode(), 0))

    def run(body, at="https://shop.example/list", headers=(), include=(), exclude=(), **values):
        """A value is a text, the path of an element, or a list of them."""
        page = page_of(body, at, headers)
        examples = [
            Example(name, one) if isinstance(one, str) else picked_example(ParsedPage(page), name, one)
            for name, value in values.items()
            for one in (value if isinstance(value, list) else [value])
        ]
        proposal, extracted = propose(page, examples, include=include, exclude=exclude)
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
            locale=proposal.locale,
            doubts={doubt.kind: doubt for doubt in proposal.doubts},
            next=next_of(page.extracted(spider)),
            next_on=lambda other, url: next_of(page_of(other, url).extracted(spider)),
        )

    return run
