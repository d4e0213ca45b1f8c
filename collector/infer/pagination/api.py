"""Infers an API's pagination: a next link, a cursor, or a page or offset parameter."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from collector.infer.fields.names import words_of
from collector.infer.formats.json_paths import Path, expression, leaves, value_at
from collector.infer.formats.json_rows import JsonLayout
from collector.infer.proposal import Paging, Steps
from collector.model import Request

PAGE = re.compile(r"(current|cur)?(page|pg|p|paged|seite|pagina)(number|num|no|nr|index)?")
OFFSET = re.compile(r"(page|result)?(offset|skip|start|from)(index|at)?")
SIZE = re.compile(r"(page)?(limit|size|perpage|count|rows|take|top|maxresults)")
TOTAL = re.compile(r"total.*|.*count|numfound|nbhits|(num|nb|last)?pages|lastpage")
MORE = re.compile(r"has(more|next).*|more(results|available)?")
CURSOR = re.compile(r"next|after|cursor|continu|pagetoken|scrollid|bookmark|marker|offset")
BACKWARD = re.compile(r"prev|before|start|first|last|self|current|has|total")
PARAMETER = re.compile(r"[\w.$\[\]-]+")
LINK = re.compile(r"https?://|/|\?|[\w./-]+\?\w+=")

Metadata = dict[Path, Any]  # the plain values around the rows


def api_pagings(data: Any, layout: JsonLayout, url: str) -> list[Paging]:
    holder = layout.row[:-1]
    metadata = {path: value for path, value in leaves(data) if holder and path[: len(holder)] != holder}
    more = next((path for path, value in metadata.items() if type(value) is bool and _is(MORE, path)), None)
    until = {"while": _at(more)} if more else {}
    found = [*_cursors(metadata, url), *counters(url, len(layout.rows), metadata), *_last_ids(layout, more)]
    found.sort(key=lambda paging: paging.guessed)
    named = (paging for paging in found if PARAMETER.fullmatch(paging.block["param"]))
    return [*_links(data, metadata), *(Paging(paging.block | until, paging.guessed) for paging in named)]


def body_pagings(request: Request, pagings: list[Paging], rows: int) -> Iterator[Paging]:
    """For an API that is asked by POST: a cursor or a counter in the body."""
    location, body = ("json", request.json) if request.form is None else ("form", dict(request.form))
    if not isinstance(body, dict):
        return
    holders = {"": body, **{f"{key}.": value for key, value in body.items() if isinstance(value, dict)}}
    sent = {prefix + key: value for prefix, holder in holders.items() for key, value in holder.items()}
    sent = {name: value for name, value in sent.items() if PARAMETER.fullmatch(name)}
    for name, value in sent.items():
        path = tuple(name.split("."))
        if re.fullmatch(r"[0-9]{1,9}", str(value)) and (_is(PAGE, path) or _is(OFFSET, path)):
            step = {"step": rows} if _is(OFFSET, path) else {}
            yield Paging({"param": name, "in": location, "start": int(value), **step}, guessed=True)
    named = [name for name in sent if CURSOR.search(_plain(name.rpartition(".")[2]))]
    for paging in (one for one in pagings if "cursor" in one.block):
        own = f"{'variables.' if 'variables.' in holders else ''}{paging.block['param']}"
        yield Paging(paging.block | {"param": next(iter(named), own), "in": location}, guessed=True)


def metadata_beside(data: Any, layout: JsonLayout) -> Metadata:
    """The scalar values in the object that holds the list. The rest of embedded data is unrelated."""
    holder = layout.row[:-1]
    around = leaves(value_at(data, holder[:-1])) if holder else ()
    return {path: value for path, value in around if path[0] != holder[-1] and len(path) < 3}


def _at(path: Path) -> Steps:
    return {"jmespath": expression(path)}


def _plain(name: str | int) -> str:
    return "".join(words_of(str(name)))


def _is(pattern: re.Pattern[str], path: Path) -> bool:
    return bool(pattern.fullmatch(_plain(path[-1])))


def _links(data: Any, metadata: Metadata) -> Iterator[Paging]:
    for path, value in metadata.items():
        if not (isinstance(value, str) and LINK.match(value)):
            continue
        if any("next" in _plain(key) for key in path[-2:]):
            yield Paging({"next": _at(path)})
        elif len(path) > 2 and isinstance(path[-2], int):
            for key in ("rel", "relation"):
                if value_at(data, (*path[:-1], key)) == "next":
                    link = f"{expression(path[:-2])}[?{key}=='next'].{expression(path[-1:])} | [0]"
                    yield Paging({"next": {"jmespath": link}})


def _cursors(metadata: Metadata, url: str) -> Iterator[Paging]:
    requested = [name for name, _ in parse_qsl(urlsplit(url).query, keep_blank_values=True)]
    for path, value in sorted(metadata.items(), key=lambda fact: "next" not in _plain(expression(fact[0]))):
        key, name = str(path[-1]), _plain(path[-1])
        marked = CURSOR.search(name) or (len(path) > 1 and _plain(path[-2]) in ("next", "nextpage"))
        if not marked or BACKWARD.match(name) or type(value) is bool or value == "":
            continue
        if LINK.match(str(value)) or (type(value) is int and "next" not in _plain(expression(path))):
            continue
        own = re.sub(r"^next[_-]?(.)", lambda match: match[1].lower(), key, flags=re.IGNORECASE)
        usual = ["page", "offset"] if type(value) is int else ["cursor", "after", "page_token"]
        known = [param for param in requested if param in (own, key, *usual)]
        guesses = [*(usual[:2] if name in ("next", "endcursor") else [own]), key, *usual]
        for param in known[:1] or dict.fromkeys(guesses):
            yield Paging({"param": param, "cursor": _at(path)}, guessed=not known)


def counters(url: str, rows: int, metadata: Metadata) -> Iterator[Paging]:
    """Page and offset parameters in the URL, then those that the response's metadata suggests."""
    query = [(name, value) for name, value in parse_qsl(urlsplit(url).query) if PARAMETER.fullmatch(name)]
    requested: Metadata = {(name,): int(text) for name, text in query if re.fullmatch(r"[0-9]{1,9}", text)}
    reported = {path: value for path, value in metadata.items() if type(value) is int}
    for source in (requested, reported):
        for path, value in source.items():
            name = str(path[-1])
            guessed = source is reported or not metadata or _plain(name) in ("p", "start", "from")
            if _is(PAGE, path):
                for param in dict.fromkeys([name] if source is requested else ["page", name]):
                    yield Paging({"param": param, "start": value}, guessed)
            elif _is(OFFSET, path):
                sizes = [size for key, size in (requested | reported).items() if _is(SIZE, key)]
                yield Paging({"param": name, "start": value, "step": rows}, guessed or rows not in sizes)
    suggests_more = any(_is(TOTAL, path) or _is(MORE, path) for path in metadata)
    if suggests_more or any(_is(SIZE, key) for key in requested):
        yield Paging({"param": "page", "start": 1}, guessed=True)
        yield Paging({"param": "offset", "start": 0, "step": rows}, guessed=True)


def _last_ids(layout: JsonLayout, more: Path | None) -> Iterator[Paging]:
    if more and layout.each and value_at(layout.rows[-1], ("id",)) is not None:
        for param in ("starting_after", "after"):
            yield Paging({"param": param, "cursor": {"jmespath": f"{layout.each} | [-1].id"}}, guessed=True)
