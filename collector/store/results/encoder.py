"""Encoding a result for the store. This is pure, so parser processes do it and the commit stays short."""

from dataclasses import replace
from enum import IntEnum
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from collector.model import ExtractResult, HeldRow, Link, Record, Role, Slot, Visit
from collector.spider.definition import START, Scope, UrlFilter
from collector.spider.regexes import filter_allows
from collector.spider.scope import site_of, within_domains, within_scope
from collector.store.codec import encode_lines, encode_notes, encode_visit, to_json
from collector.urls import digest, host_of, identity_in_chain, without_parameters, without_session_id

ROWS_PER_PART = 5000
PAGE_KEY_SIZE = 24  # the part of a request's key that all the requests for one page share
PAGE_ROLES = (Role.PAGE, Role.SEED)
OWN = 0  # the source of the spider's own records; processors count from 1


class LinkKind(IntEnum):
    """How a page leads to another. The values are stored with outlinks."""

    LINK = 0
    NEXT = 1
    SEED = 2
    DOWNLOAD = 3  # part of its row, so it adds no depth


def rank_after(rank: int, step: int) -> int:
    """Twice the depth, plus one by pagination. A page stands under the parent that gives it the lowest."""
    if step == LinkKind.LINK:
        return (rank | 1) + 1
    return 0 if step == LinkKind.SEED else rank | 1


class NewRequest(NamedTuple):
    """A request to add to the run, unless it is there."""

    key: bytes
    url: str
    host: str
    role: str
    visit: str
    site: str | None  # to be looked up among the seeds' hosts, if the scope depends on them
    outside: bool
    may_follow: bool  # other rows may lead to the same page
    step: int
    rule: str
    inside_if_seeded: str | None = None  # a probe is needless if its site is a seed's
    # Its key without `scope.ignore_params`, and without a session id as well. None if it has neither.
    plain_keys: tuple[bytes, bytes] | None = None
    session: str = ""
    slot: Slot = ()


class RecordChunk(NamedTuple):
    records: bytes
    size: int
    held: list[tuple[int, str, list[NewRequest]]]  # the held rows: position, dataset and links


class EncodedResult(NamedTuple):
    source: int
    page: bytes  # two results with one of these are the same page, reached through a redirect
    url: str
    retrieved: float
    dataset: str
    parts: list[RecordChunk]
    links: list[NewRequest]
    notes: str | None
    batches: Path | None = None  # a file with the rest of a large page's rows, as further results

    @property
    def requests(self) -> list[NewRequest]:
        return [request for part in self.parts for *_, links in part.held for request in links] + self.links

    @property
    def leads_on(self) -> bool:
        return bool(self.links or self.parts[0].held or self.batches)


@lru_cache(maxsize=64)
def type_key(page_type: str) -> bytes:
    return digest(page_type)[:4]


def key_of(run: int, visit: Visit) -> bytes:
    kind = visit.page_type
    if visit.role not in PAGE_ROLES:
        kind = f"{visit.role}\0{kind}{to_json(visit.seed) if visit.role is Role.SITEMAP else ''}"
    if visit.download:
        kind = f"{Role.DOWNLOAD}\0{visit.download}"
    request = identity_in_chain(visit.request, visit.chain)
    if visit.session:
        request = digest(request.hex(), visit.session)
    if visit.browser:
        request = digest(request.hex(), visit.browser)
    page = run.to_bytes(4) + request + type_key(kind)
    return page + digest(visit.lineage)[:12] if visit.lineage else page


def page_key_range(key: bytes) -> tuple[bytes, bytes]:
    """The range of keys that holds every request for a page."""
    return key[:PAGE_KEY_SIZE], key[:PAGE_KEY_SIZE] + b"\xff" * 13


class ResultEncoder:
    def __init__(self, run: int, scope: Scope) -> None:
        self.run = run
        self.scope = scope

    def request(self, link: Link, step: LinkKind, checked: bool = True) -> NewRequest:
        visit, url = link.visit, link.visit.request.url
        site, outside, role = None, False, visit.role
        if checked and role is Role.PAGE:
            site, outside = None if self.scope.domains else site_of(url), not within_scope(self.scope, url)
        elif checked and role is Role.SITEMAP:
            site, outside = None if self.scope.domains else site_of(url), not within_domains(self.scope, url)
        elif role is Role.DOWNLOAD:  # `match` describes pages, and files are often on another host
            allowed = filter_allows(UrlFilter(exclude=self.scope.filter.exclude), url, "scope")
            outside = not (allowed and within_domains(self.scope, url))
            step = LinkKind.DOWNLOAD if step is LinkKind.LINK else step
        return NewRequest(
            key_of(self.run, visit),
            url,
            host_of(url),
            str(role),
            encode_visit(visit),
            site,
            outside,
            bool(visit.lineage),
            int(step),
            link.rule,
            None,
            self._plain_keys(visit),
            visit.session,
            link.slot,
        )

    def _plain_keys(self, visit: Visit) -> tuple[bytes, bytes] | None:
        trimmed = without_parameters(visit.request.url, self.scope.ignore_params)
        plain = without_session_id(trimmed)
        if plain == visit.request.url or visit.download:
            return None
        first, second = (replace(visit, request=replace(visit.request, url=url)) for url in (trimmed, plain))
        return key_of(self.run, first), key_of(self.run, second)

    def _next_page(self, visit: Visit, following: Visit) -> NewRequest:
        """A parameter that is all that tells a page from the one before cannot be ignored."""
        request = self.request(Link(following), LinkKind.NEXT)
        if request.plain_keys:
            own, _ = self._plain_keys(visit) or (key_of(self.run, visit), None)
            if request.plain_keys[0] == own:
                return request._replace(plain_keys=None)
        return request

    def probe(self, visit: Visit) -> NewRequest | None:
        """A check of a link that may be out of scope."""
        url = visit.request.url
        outside = not within_scope(self.scope, url)
        if self.scope.domains and not outside:
            return None
        probe = self.request(Link(Visit(visit.request, START, Role.PROBE)), LinkKind.LINK, checked=False)
        return probe._replace(inside_if_seeded=None if outside else site_of(url))

    def _chunks(self, rows: list[Record | HeldRow], step: LinkKind, checked: bool) -> list[RecordChunk]:
        parts = []
        for start in range(0, len(rows) or 1, ROWS_PER_PART):
            records, held = [], []
            for position, row in enumerate(rows[start : start + ROWS_PER_PART]):
                if isinstance(row, HeldRow):
                    links = [self.request(link, step, checked) for link in row.links]
                    held.append((position, row.dataset, links))
                records.append(row.record if isinstance(row, HeldRow) else row)
            parts.append(RecordChunk(encode_lines(records), len(records), held))
        return parts

    def seeds(self, extracted: ExtractResult) -> EncodedResult:
        links = [self.request(link, LinkKind.SEED, checked=False) for link in extracted.links]
        parts = self._chunks(extracted.rows, LinkKind.SEED, checked=False)
        return EncodedResult(OWN, b"", "", 0, extracted.dataset, parts, links, encode_notes(extracted))

    def page(
        self, extracted: ExtractResult, visit: Visit, page: bytes, url: str, retrieved: float, **notes: Any
    ) -> EncodedResult:
        step = LinkKind.SEED if visit.role is Role.SITEMAP else LinkKind.LINK
        links = [self.request(link, step) for link in extracted.links]
        if extracted.next:
            links.append(self._next_page(visit, extracted.next))
        parts = self._chunks(extracted.rows, step, checked=True)
        return EncodedResult(
            OWN, page, url, retrieved, extracted.dataset, parts, links, encode_notes(extracted, **notes)
        )
