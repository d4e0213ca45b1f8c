"""The ways to read one body: each sheet of a workbook, each file of an archive, a table or plain text."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import PurePosixPath

from collector.extract.documents.sniffing import ARCHIVE, WORKBOOK, binary_kind
from collector.infer.source_page import SourcePage
from collector.spider.definition import Limits

MAX_PARTS = 40
DELIMITED = re.compile(r"[/.](?:csv|tsv|tab-separated-values)\b", re.IGNORECASE)


def readings(page: SourcePage) -> Iterator[SourcePage]:
    """The likeliest first. Raises FormatError for a damaged file."""
    kind = binary_kind(page.body)
    if kind == ARCHIVE and "unzip" not in page.reading:
        for member in _members(page):
            yield from readings(member)
    elif kind == WORKBOOK:
        from collector.extract.documents.workbooks import shown_sheets

        for name in shown_sheets(page.body, Limits.max_body)[:MAX_PARTS]:
            yield page.read_as("xlsx", sheet=name)
    elif kind and kind.format:
        yield page.read_as(kind.format.name)
    elif page.format == "csv":
        yield from [page] if _is_delimited(page) else []
        yield page.read_as("text")
    else:
        yield page


def _members(archive: SourcePage) -> Iterator[SourcePage]:
    """A file's namesakes, such as those of other months, are read with it."""
    from collector.extract.documents.zips import read_members

    for name, content in islice(read_members(archive.body, "*", Limits.max_body, b"".join), MAX_PARTS):
        suffix = PurePosixPath(name).suffix
        hint = (("Content-Type", f"application/{suffix[1:]}"),) if suffix[1:].isalnum() else ()
        member = SourcePage(replace(archive.response, content=content, headers=hint), archive.request)
        member.reading = {"unzip": re.sub(r"\d+|[\[\]?*]", "*", name)}
        yield member


def _is_delimited(page: SourcePage) -> bool:
    """Whether it is named as such, or most of its lines have the same number of one delimiter."""
    if DELIMITED.search(f"{page.response.header('content-type')} {page.url}"):
        return True
    lines = [re.sub(r'"[^"]*"', "", line) for line in page.text[:50_000].splitlines() if line.strip()]
    counts = Counter((mark, line.count(mark)) for line in lines for mark in ",;\t|" if mark in line)
    return max(counts.values(), default=0) > max(1, len(lines) * 0.6)
