"""Turns the URLs and rows of one entry of `seeds` into visits, and accounts for those that give none."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from typing import Any

from collector.extract.merging import RowHolder, helper_names, without
from collector.extract.pagination.requests import open_chain
from collector.model import (
    ExtractResult,
    ExtractWarning,
    HeldRow,
    Link,
    Record,
    Request,
    Role,
    RunTimes,
    Visit,
)
from collector.spider.definition import FILE, RequestTemplate, Spider, UrlFilter
from collector.spider.paths import download_path
from collector.spider.regexes import filter_allows
from collector.spider.requests import build_request
from collector.spider.templates.template import Template
from collector.text import shorten
from collector.urls import digest, identity, resolve, route_of

CAUSES = {
    "bad_url": "is not an http or https URL",
    "null_url": "has no value for its URL",
    "bad_row": "is not JSON",
    "null_path": "has a null value in its download's path",
    "template": "made a template fail",
}
RENAMED = ExtractWarning(
    "A seed row's source_url was renamed source_url_2: every record ends with its page's URL."
)
# Percent-encoded: NUL, escape, a no-break space, a soft hyphen, a zero-width space, a BOM,
# a combining accent, and a space at either end of a value.
UNSEEN = re.compile("%(?:00|1B|C2%A0|C2%AD|E2%80%8B|EF%BB%BF|CC%[89AB][0-9A-F])|[/=]%20|%20(?:$|[/?&])")
HOLDS_UNSEEN = (
    "put a stray space, an invisible character or an accent that is stored apart from its letter in a URL. "
    "It was sent as it is: if the site does not find it, type it again."
)

Names = Mapping[str, Any]


class SeedBuilder:
    def __init__(self, spider: Spider, index: int, run: RunTimes, role: Role, subject: str) -> None:
        """`subject` opens its warnings, as in "A line of shops.csv"."""
        self.seed = seed = spider.seeds[index]
        self.rule = f"seeds[{index}]"
        self.names = {"vars": spider.vars, "run": asdict(run)}
        self.extracted = ExtractResult()
        self.added = 0
        self._spider = spider
        self._role = role
        self._subject = subject
        self._holder = RowHolder(spider, [seed.page]) if seed.carry_row else None
        self._paginates = spider.pages[seed.page].pagination is not None and not seed.files
        self._in_browser = spider.pages[seed.page].browser is not None and not seed.files
        self._filters = seed.filter != UrlFilter()
        self._reads_file = bool(seed.urls_from or seed.rows_from)
        self._is_bare = seed.request == RequestTemplate()

    def add(self, names: Names, url: str | None, lineage: Callable[[Record], str]) -> str | None:
        """Add a seed to `extracted`, or give the reason why its URL cannot be used. Raises TemplateError.

        `url` is one that was listed, as opposed to the entry's own.
        """
        seed = self.seed
        if seed.where and not seed.where.render(names):
            self.extracted.skipped["where"] += 1
            return None
        request = self._request(names, url)
        if (
            self._filters
            and isinstance(request, Request)
            and not filter_allows(seed.filter, request.url, self.rule)
        ):
            self.extracted.skipped["filtered"] += 1
            return None
        carried = self._carried(names) if seed.carry or seed.carry_row else {}
        if seed.download:
            return self._add_download(seed.download, request, names, carried)
        links = []
        if isinstance(request, Request):
            later = {name: names[name] for name in sorted(seed.later_names)} if seed.later_names else None
            own = carried if seed.shares_pages else {**(later or {}), **carried}
            visit = Visit(
                request, seed.page, self._role, carried, lineage(own) if own else "", seed_names=later
            )
            if seed.session == "own":
                visit = replace(visit, session=self._session_name(request, names))
            if self._in_browser:
                visit = open_chain(self._spider, visit, self._fragment(names, url))
            elif self._paginates:
                visit = open_chain(self._spider, visit)
            links.append(Link(visit, self.rule))
            self.added += 1
            if self._reads_file and "%" in request.url and UNSEEN.search(request.url):
                self.warn(f"{self._subject} {HOLDS_UNSEEN}", request.url)
        if self._holder:  # even without a link, since no row vanishes
            self.extracted.rows.append(self._holder.hold(carried, links))
        else:
            self.extracted.links += links
        return request if isinstance(request, str) else None

    def _fragment(self, names: Names, url: str | None) -> str:
        template = self.seed.request.url
        return route_of(url or (template and template.render_url(names)) or "")

    def _add_download(
        self, template: Template, request: Request | str, names: Names, carried: Record
    ) -> str | None:
        path, links = None, []
        if isinstance(request, Request):
            session = self._session_name(request, names) if self.seed.session == "own" else ""
            if path := download_path(template, {**carried, **names}, request, session):
                role = Role.SEED if self._role is Role.SEED else Role.DOWNLOAD
                visit = Visit(request, self.seed.page, role, session=session, download=path)
                links.append(Link(visit, self.rule, (FILE,)))
                self.added += 1
        if links or self.seed.carry_row:
            record = without(carried | {FILE: path}, helper_names(self._spider))
            self.extracted.rows.append(
                HeldRow(record, self._spider.pages[self.seed.page].dataset, tuple(links))
            )
        return request if isinstance(request, str) else None if links else "null_path"

    def _session_name(self, request: Request, names: Names) -> str:
        """By content and not by place, since the cache must still fit once a file's rows have moved."""
        values = json.dumps({name: value for name, value in names.items() if name != "run"}, default=str)
        return digest(self.rule, identity(request).hex(), values).hex()

    def skip(self, reason: str, sample: str, detail: str = "") -> None:
        self.extracted.skipped[reason] += 1
        self.warn(f"{self._subject} {CAUSES[reason]}, and was skipped.", f"{shorten(sample, 100)} {detail}")

    def warn(self, message: str, sample: str | None) -> None:
        self.extracted.warnings.append(ExtractWarning(message, sample=sample and shorten(sample, 200)))

    def _request(self, names: Names, url: str | None) -> Request | str:
        if url is None:
            return build_request(self.seed.request, names)
        if self.seed.files:
            return Request(url)
        # A browser would drop a tab, and so glue a spreadsheet's second column to the URL.
        resolved = None if "\t" in url or " http" in url else resolve(url)
        if resolved is None:
            return "bad_url"
        return Request(resolved) if self._is_bare else build_request(self.seed.request, names, url=resolved)

    def _carried(self, names: Names) -> Record:
        if not self.seed.carry_row:
            return {name: template.render(names) for name, template in self.seed.carry.items()}
        row = names["row"]
        if not isinstance(row, dict):
            return {"value": row}
        if "source_url" not in row:
            return dict(row)
        self.extracted.warnings.append(RENAMED)
        return {"source_url_2" if name == "source_url" else name: value for name, value in row.items()}
