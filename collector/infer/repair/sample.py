"""A page as it is today, on which selectors are tried with the real extractor."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from collector.extract.context import RowContext
from collector.extract.errors import ExtractionError
from collector.extract.formats.html import text_of
from collector.extract.formats.parsers import Lines, Parsed
from collector.extract.links.rules import CompiledRule
from collector.extract.login_page import is_login_page
from collector.extract.page import Page
from collector.extract.renderings import rendering_of
from collector.extract.selectors.pipeline import Alternatives
from collector.infer.corrections.given import Corrections
from collector.infer.formats.html import WebPage
from collector.infer.propose import DATA_PROPOSERS, Proposer
from collector.infer.repair.known import Column, KnownPage
from collector.infer.source_page import SourcePage
from collector.model import Request, Response, RunTimes, Visit
from collector.spider.definition import Rule, Selectors, Spider
from collector.spider.templates.template import TemplateError

CHALLENGE = re.compile(
    r"verify (?:that )?you(?: a|')re (?:a )?human|are you a (?:human|robot)|not a robot|just a moment"
    r"|checking your browser|access denied|unusual traffic|captcha|attention required",
    re.IGNORECASE,
)
CHALLENGE_LENGTH = 1500  # characters: a longer page only mentions such words


class SamplePage:
    def __init__(
        self, spider: Spider, run: RunTimes, visit: Visit, response: Response, known: KnownPage | None
    ) -> None:
        """Raises ExtractionError if the page is not in its type's format. `known` is its earlier self."""
        self.visit, self.response, self.known, self.url = visit, response, known, response.url
        rendering = rendering_of(response)
        self.views = len(rendering.views) if rendering else 1
        if rendering and self.views > 1:
            response = replace(response, content=rendering.views[0].body)
            self.known = known and known.first_part(self.views)
        self.page = Page(spider, visit, response, run, None)
        self.source = SourcePage(response)
        self.root = self.page.parsed.root
        self.web = None
        if not self.page.type.format.is_binary:
            self.source.text, self.source.format = self.page.decoded.text, self.page.type.format.name
        if self.page.type.format.is_html:
            self.web = WebPage(self.source, Corrections())
            self.root = self.web.parsed.document  # so that inference and extraction see the same elements
            self.page.parsed = Parsed(self.root)

    @cached_property
    def proposer(self) -> Proposer | None:
        name = self.page.type.format.name
        return DATA_PROPOSERS[name](self.source) if name in ("json", "xml") else self.web

    @property
    def obstacle(self) -> str | None:
        """What the site shows in place of the page, if that can be told."""
        if self.web is None:
            return None
        if is_login_page(self.root, self.url, self.visit.request.url, has_data=False):
            return "a login page"
        text = text_of(self.root)
        return "a challenge page" if len(text) < CHALLENGE_LENGTH and CHALLENGE.search(text) else None

    def rows(self, each: Selectors) -> list[Any]:
        if not each:
            return list(self.root) if isinstance(self.root, Lines) else [self.root]
        try:
            items = Alternatives(each, "each", many=True).items(self.root, RowContext(self.page))
        except ExtractionError:
            return []
        return [item for item in items if item is not None]

    def column(self, rows: list[Any], selectors: Selectors) -> Column:
        alternatives = Alternatives(selectors, "")
        return [alternatives.value(row, RowContext(self.page)) for row in rows]

    def links(self, row: Any, rule: Rule) -> list[str]:
        """The URLs that a rule's `links` gives. Its templates are left out, since they need a record."""
        bare = replace(rule, request=type(rule.request)())
        with suppress(ExtractionError, TemplateError):
            found = CompiledRule(bare, 0, in_table=False).requests(row, RowContext(self.page))
            urls = (request.url for _, request in found if isinstance(request, Request))
            return list(dict.fromkeys(filter(rule.filter.allows, urls)))
        return []
