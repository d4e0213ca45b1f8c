"""The files, databases and buckets that a spider names."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, NamedTuple

from collector.confinement import Access, Confinement, Place
from collector.results.notices.sending import names_a_file
from collector.results.outputs.destinations import place_of
from collector.spider.definition import Spider
from collector.spider.templates.template import Template, as_text

LOOKUP = re.compile(r"\{\{\s*(vars|env)\.(\w+)\s*\}\}")
COMPUTED = re.compile(r"(\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\})+", re.DOTALL)
GLOB_CHARACTER = re.compile(r"\?|\[[^]]*\]")


class NamedPlace(NamedTuple):
    key: str  # the spider's key that names it
    place: Place


def named_places(spider: Spider, *, any_vars: bool = False) -> Iterator[NamedPlace]:
    """What a template has yet to work out is a `*`. With `any_vars`, so is each var."""

    def value(lookup: re.Match[str]) -> str:
        values: Mapping[str, Any] = os.environ if lookup[1] == "env" else {} if any_vars else spider.vars
        return as_text(values[lookup[2]]) if values.get(lookup[2]) is not None else "*"

    def spelled(source: object) -> str:
        return COMPUTED.sub("*", LOOKUP.sub(value, str(source)))

    def file(key: str, access: Access, path: object) -> NamedPlace:
        return NamedPlace(key, Place(access, str(path).removeprefix(f"{spider.path.parent}{os.sep}")))

    yield from (file(key, "read", path) for key, path in _seed_files(spider))
    if spider.http.ca_bundle and (bundle := spelled(spider.http.ca_bundle.source)):
        yield file("ca_bundle", "read", spider.http.ca_folder / os.path.expanduser(bundle))
    for output in spider.outputs:
        entry = output.source
        entry = {k: spelled(v) for k, v in entry.items()} if isinstance(entry, dict) else spelled(entry)
        if entry and (place := place_of(entry)):
            yield NamedPlace("outputs", place)
    for url in filter(names_a_file, (spelled(recipient.url.source) for recipient in spider.notify)):
        yield NamedPlace("notify", Place("connect", url))
    for template in _downloads((spider.seeds, spider.pages)):
        name = spelled(template.source)
        yield file("download", "write", f"{name}*" if name.endswith("/") else name)


def _seed_files(spider: Spider) -> Iterator[tuple[str, Path]]:
    for seed in spider.seeds:
        for key, path in (("urls_from", seed.urls_from), ("rows_from", seed.rows_from)):
            if path:
                yield key, path
        if seed.files:
            yield "files", seed.files[0] / GLOB_CHARACTER.sub("*", seed.files[1])


def _downloads(part: object) -> Iterator[Template]:
    if is_dataclass(part) and not isinstance(part, Template):
        for field in fields(part):
            value = getattr(part, field.name)
            is_download = field.name == "download" and isinstance(value, Template)
            yield from [value] if is_download else _downloads(value)
    elif isinstance(part, dict | tuple):
        for item in part.values() if isinstance(part, dict) else part:
            yield from _downloads(item)


def grants_of(spider: Spider, confinement: Confinement) -> frozenset[Place]:
    named = (*named_places(spider), *named_places(spider, any_vars=True))
    return frozenset(filter(None, (confinement.as_grant(place) for _, place in named)))


def refused_places(spider: Spider, confinement: Confinement) -> Iterator[tuple[str, str]]:
    """Each key that names a place out of bounds, with the reason. A glob is followed only within bounds."""
    refused = [(key, why) for key, place in named_places(spider) if (why := confinement.objection(place))]
    yield from refused
    for seed in () if refused else spider.seeds:
        objections = (confinement.objection(Place("read", str(path))) for path in seed.local_files())
        if any(objections):  # the file is not named, since it may lie behind a link
            yield "files", "the glob finds a spider file, or one in runs/ or outside the served folder"
