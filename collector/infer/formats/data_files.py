"""Proposals for pages that are data: JSON, JSON lines and CSV."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from collector.formats import FORMATS
from collector.infer.examples import Example, as_text
from collector.infer.formats.json_paths import leaves
from collector.infer.formats.json_rows import JsonLayout, hits_of, json_layouts, main_json_layout
from collector.infer.pagination.api import api_pagings, counters
from collector.infer.proposal import Proposal, Steps
from collector.infer.source_page import SourcePage


class JsonPage:
    def __init__(self, page: SourcePage) -> None:
        self.page = page
        self.data = self._read()

    def _read(self) -> Any:
        records = self.page.records(Proposal("json", None, {"all": [{"jmespath": "@"}]}))
        return records[0]["all"] if records else None

    def proposals(self, examples: Sequence[Example]) -> Iterator[Proposal]:
        return map(self._proposal, json_layouts(self.data, examples, self.page.url))

    def main_proposals(self) -> Iterator[Proposal]:
        return map(self._proposal, filter(None, [main_json_layout(self.data)]))

    def texts(self) -> Iterator[str]:
        return (as_text(value) for _, value in leaves(self.data))

    def has(self, example: Example) -> bool:
        return bool(hits_of(example, self.data, self.page.url))

    def _proposal(self, layout: JsonLayout) -> Proposal:
        fields = {name: [steps] for name, steps in layout.fields.items()}
        if layout.each is None:
            return Proposal("json", None, fields)
        pagings = api_pagings(self.data, layout, self.page.url)
        return Proposal("json", {"jmespath": layout.each}, fields, pagings)


class LinesPage(JsonPage):
    """CSV and JSON lines, whose rows are the lines."""

    def _read(self) -> Any:
        return self.page.records(Proposal(self.page.format, None, {}))

    def proposals(self, examples: Sequence[Example]) -> Iterator[Proposal]:
        found = json_layouts(self.data, examples, self.page.url)
        return (self._proposal(layout) for layout in found if len(layout.row) == 1)

    def _proposal(self, layout: JsonLayout) -> Proposal:
        fields = {name: [self._for_format(steps)] for name, steps in layout.fields.items()}
        return Proposal(self.page.format, None, fields, list(counters(self.page.url, len(layout.rows), {})))

    def _for_format(self, steps: Steps) -> Steps:
        if FORMATS[self.page.format].language != "column":
            return steps
        key = steps["jmespath"]
        rest = {name: value for name, value in steps.items() if name != "jmespath"}
        return {"column": json.loads(key) if key.startswith('"') else key, **rest}
