"""Near misses of the steps that look in JSON, in columns and in text."""

import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from turbohtml import Document

from collector.author.misses.probe import Probe, sample, valid_prefixes
from collector.author.misses.similar_names import Word, listing, named_hints, respellings, similar
from collector.extract.documents.articles import PARTS, parts_read
from collector.extract.errors import FormatError
from collector.extract.formats.json_data import parse_literal
from collector.extract.formats.metadata import read_metadata
from collector.extract.formats.parsers import Lines
from collector.extract.selectors.items import as_data, as_string
from collector.infer.formats.json_paths import key_expression
from collector.text import shorten

KEY = re.compile(r"`[^`]*`|'[^']*'|\w+\s*\(|(?P<key>\"[^\"]*\"|[A-Za-z_]\w*)")
SEPARATORS = re.compile(r"`[^`]*`|'[^']*'|\"[^\"]*\"|([.\[|])")
MAX_PATHS = 5000
ITEMS_SEEN = 20


def column_hints(name: str, probe: Probe) -> Iterable[str]:
    rows = (row for item in probe.items for row in (item[:1] if isinstance(item, Lines) else [item]))
    columns = [column for row in rows if isinstance(row, dict) for column in row]
    if name in columns:
        return ["The column is there, and empty in every row."]
    return named_hints(name, columns, "column")


def jmespath_hints(source: str, probe: Probe) -> Iterable[str]:
    values = list(_decoded(probe))
    if not values:
        return [f"The text is neither JSON nor a JavaScript literal: {sample(probe.items)}"]
    return _key_hints(source, probe.among(values))


def metadata_hints(source: str, probe: Probe) -> Iterable[str]:
    if parts_read(source):
        return [f"`article` has {', '.join(PARTS)}, where the page gives them."]
    page = probe.page
    metadata = read_metadata(page.root, page.warn) if isinstance(page.root, Document) else {}
    if not any(metadata.values()):
        return ["The page has no JSON-LD, microdata or Open Graph."]
    return _key_hints(source, probe.among([metadata]))


def regex_hints(source: str, probe: Probe) -> Iterator[str]:
    yield f"The regex does not match the text. It was tried on {sample(probe.items)}."
    if any(re.search(source, as_string(item), re.IGNORECASE | re.MULTILINE) for item in probe.items):
        yield f"Near miss: (?i){source} matches, by ignoring letter case."


def _decoded(probe: Probe) -> Iterator[Any]:
    for item in probe.items:
        data = as_data(item, trim=False)
        with suppress(FormatError):
            yield parse_literal(data, probe.page.warn) if isinstance(data, str) else data


def _key_hints(source: str, probe: Probe) -> Iterator[str]:
    paths = dict(islice(_paths(probe.items), MAX_PATHS))
    keys = dict.fromkeys(paths.values())
    words = [Word(*match.span(), match[0], keys) for match in KEY.finditer(source) if match["key"]]
    if source in paths:
        yield "The key is there, but its value is null or empty."
        return
    last = [words[-1].text, *similar(words[-1].text, keys)] if words else []
    elsewhere = (path for name in last for path, key in paths.items() if key == name)
    yield from probe.near_misses("jmespath", chain(respellings(source, words), elsewhere), _problem)
    prefixes = valid_prefixes(source, SEPARATORS, _problem)
    reached = ((f"under {prefix}", probe.find(jmespath=prefix)) for prefix in prefixes)
    place, found = next((pair for pair in reached if pair[1]), ("here", probe.items))
    objects = (one for value in found for one in (value[:ITEMS_SEEN] if isinstance(value, list) else [value]))
    if there := [key for one in objects if isinstance(one, dict) for key in one]:
        yield f"The keys {place}: {listing(there)}"
    else:
        yield f"There is no object {place}, but {shorten(json.dumps(found[0], ensure_ascii=False), 60)}"


def _paths(values: list[Any]) -> Iterator[tuple[str, str]]:
    """The JMESPath of each key, the shallowest first, and the key as JMESPath spells it."""
    waiting = deque(("", value) for value in values)
    while waiting:
        path, value = waiting.popleft()
        if isinstance(value, list):
            waiting.extend((f"{path}[]", item) for item in value[:ITEMS_SEEN])
        elif isinstance(value, dict):
            for name, item in value.items():
                key = key_expression(name)
                yield (below := f"{path}.{key}" if path else key), key
                waiting.append((below, item))


def _problem(text: str) -> str | None:
    try:
        jmespath.compile(text)
    except JMESPathError as error:
        return str(error)
    return None
