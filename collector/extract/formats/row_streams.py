"""The rows of a large CSV, JSONL or workbook, a batch at a time. They are those that its parser gives."""

import io
from collections.abc import Iterator
from itertools import groupby, islice
from pathlib import Path

from collector.extract.documents.sniffing import (
    DOCUMENT_MAGIC,
    binary_kind,
    open_content,
    opening,
    wrong_binary,
)
from collector.extract.formats import parsers
from collector.extract.formats.charsets import decode
from collector.extract.formats.json_data import parse_json_lines
from collector.extract.formats.parsers import Lines, Parsed
from collector.extract.page import Page
from collector.spider.encodings import UTF8, codec_for, unicode_charset

BATCH_BYTES = 1 << 18
SHEET_BATCH = 2000
Content = bytes | Path


def stream_csv(page: Page, content: Content) -> Iterator[Parsed]:
    _find_charset(page, content)
    blocks_read, texts = 0, []

    def lines() -> Iterator[str]:
        nonlocal blocks_read
        for block in _text_blocks(page, content):
            blocks_read += 1
            texts.append(block)
            yield from io.StringIO(block, newline="")

    reader, mark = parsers.open_csv(lines(), page.decoded.text), None
    if reader.delimiter == ";" and page.type.fields:
        marks: set[str] = set()
        for block in _text_blocks(page, content):
            marks |= parsers.decimal_marks(block, but=marks)
            yield Parsed(Lines((), ""))  # no rows yet, but it shows progress
        mark = marks.pop() if len(marks) == 1 else ""
    first = None
    for _, batch in groupby(reader, lambda _: blocks_read):
        rows = Lines(batch, "")
        rows.text = "".join(texts)  # which may run ahead of its rows
        texts.clear()
        first = first or rows[0]
        parsers.warn_of_odd_rows(rows, page.warn)
        yield Parsed(rows, mark)
    parsers.warn_of_layout(reader, first, page.warn)


def stream_json_lines(page: Page, content: Content) -> Iterator[Parsed]:
    _find_charset(page, content)
    number = 1
    for block in _text_blocks(page, content):
        yield Parsed(Lines(parse_json_lines(block, page.warn, number), block))
        number += block.count("\n") or block.count("\r")


def stream_sheet(page: Page, content: Content) -> Iterator[Parsed]:
    from collector.extract.documents.workbooks import as_lines, open_sheet

    page.decoded = decode(opening(content))
    reader = open_sheet(content, page.type.sheet, page.spider.limits.max_body, page.warn)
    rows = iter(reader)
    while batch := as_lines(islice(rows, SHEET_BATCH), page.type):
        yield Parsed(batch)
    page.result.skipped += reader.left_out


def _find_charset(page: Page, content: Content) -> None:
    """Gives the page, as its text, the sample that its charset was found from."""
    url = page.response.url
    if opening(content, 8).startswith(DOCUMENT_MAGIC) and (kind := binary_kind(content)):
        raise wrong_binary(kind, page.type.format.name.upper())
    sample = _sample(content)
    page.decoded = decode(sample, content_type=page.content_type, encoding=page.type.encoding, url=url)
    if page.decoded.warning:
        page.warn(page.decoded.warning, url)


def _text_blocks(page: Page, content: Content) -> Iterator[str]:
    """Whole lines. A browser's codecs cannot stream, so lines are split as Latin-1, which keeps each byte."""
    charset = page.decoded.charset
    is_wide = charset.startswith(("utf-16", "utf-32"))
    splits_as = "latin-1" if not is_wide else f"{charset}-le" if charset in ("utf-16", "utf-32") else charset
    with io.TextIOWrapper(open_content(content), splits_as, "replace", newline="") as file:
        while block := "".join(file.readlines(BATCH_BYTES)):
            yield block if is_wide else block.encode("latin-1").decode(codec_for(charset) or UTF8, "replace")


def _sample(content: Content) -> bytes:
    """The body's start, and the first lines after that which are not UTF-8, however far down they are."""
    with open_content(content) as file:
        start = file.read(BATCH_BYTES)
        if (unicode_charset(start) or "").startswith(("utf-16", "utf-32")):
            return start
        block = start = start + file.readline(BATCH_BYTES)
        while block:
            try:
                block.decode()
            except UnicodeDecodeError as error:
                if error.reason != "unexpected end of data":  # a very long line may be cut in a character
                    return start if block is start else start + block
            block = (file.read(BATCH_BYTES) + file.readline(BATCH_BYTES)).lstrip(bytes(range(0x80, 0xC0)))
    return start.decode(errors="ignore").encode()
