"""Reads a fetched sitemap into visits. Pure: it does no I/O."""

import json
from dataclasses import replace
from functools import partial

from collector.extract.errors import FormatError, TooLargeError
from collector.extract.formats.archives import gunzip
from collector.extract.formats.charsets import decode
from collector.model import ExtractResult, Failure, FailureKind, Link, Record, Response, Role, RunTimes, Visit
from collector.seeds.builder import Names, SeedBuilder
from collector.seeds.sitemap_formats import Entry, max_sitemap_size, parse_sitemap
from collector.spider.definition import Seed, Spider
from collector.spider.templates.template import TemplateError
from collector.spider.templates.times import maybe_after
from collector.text import shorten
from collector.urls import digest, resolve

COMPARED = {("row", "lastmod"), ("run", "previous")}
MISSED_CHANGE = (
    "`where` dropped a sitemap entry that may have changed since the last run, as its lastmod may be in "
    "another time zone. Write: row.lastmod is maybe_after(run.previous)"
)


def read_sitemap(spider: Spider, visit: Visit, response: Response, run: RunTimes) -> ExtractResult:
    """Its pages get Role.PAGE, and the sitemaps that it names Role.SITEMAP. Raises SlowRegexError."""
    origin = visit.seed or {}
    index = origin.get("index", len(spider.seeds))
    if index >= len(spider.seeds) or spider.seeds[index].sitemap is None:
        return _failed("parse", "The spider no longer has the seed that named this sitemap.")
    status, body, max_body = response.status, response.body, max_sitemap_size(spider.limits)
    if not 200 <= status < 300:
        return _failed("http_status", f"The server answered {status} for the sitemap.", status)
    try:
        body = gunzip(body, max_body)
    except FormatError as error:
        kind: FailureKind = "too_large" if isinstance(error, TooLargeError) else "parse"
        return _failed(kind, f"The sitemap cannot be read. {error.message} {error.sample}", status)
    text = decode(body, content_type=response.header("content-type"), format="xml", url=response.url).text
    builder = SeedBuilder(spider, index, run, Role.PAGE, "An entry of a sitemap")
    try:
        parsed = parse_sitemap(text, builder.warn)
    except FormatError as error:
        began = f'It begins "{shorten(text)}".' if text.strip() else "It is empty."
        return _failed("parse", f"The sitemap cannot be read. {error} {began}", status)

    for reference in parsed.sitemaps:
        if reference and (url := resolve(reference, response.url)):
            nested = replace(visit, request=replace(visit.request, url=url))
            builder.extracted.links.append(Link(nested, builder.rule))
        else:
            builder.skip("bad_url", reference)
    for entry in parsed.pages:
        _add_entry(builder, builder.names | origin["for"] | {"row": entry}, entry, origin, response.url)
    return builder.extracted


def _add_entry(builder: SeedBuilder, names: Names, entry: Entry, origin: Record, base: str) -> None:
    listed = entry["loc"] or ""
    url = (resolve(listed, base) or listed) if listed.startswith("/") else listed
    dropped = builder.extracted.skipped["where"]
    try:
        if reason := builder.add(names, url, partial(_lineage, origin, url)):
            builder.skip(reason, listed)
    except TemplateError as error:
        builder.skip("template", listed, str(error))
    if builder.extracted.skipped["where"] > dropped and _may_miss_change(builder.seed, names, entry):
        builder.warn(MISSED_CHANGE, f"{entry['lastmod']} {listed}")


def _may_miss_change(seed: Seed, names: Names, entry: Entry) -> bool:
    """Whether `where` compares lastmod with the last run as text, and this entry may be newer."""
    if not seed.where or "maybe_after" in str(seed.where.source) or not seed.where.reads >= COMPARED:
        return False
    previous = names["run"]["previous"]
    return bool(previous and entry["lastmod"]) and maybe_after(entry["lastmod"], previous)


def _lineage(origin: Record, url: str, carried: Record) -> str:
    """By content, so that a page that two sitemaps list alike is read once."""
    return digest(json.dumps([origin, url, carried], sort_keys=True)).hex()


def _failed(kind: FailureKind, error: str, status: int | None = None) -> ExtractResult:
    return ExtractResult(failure=Failure(kind, error, status))
