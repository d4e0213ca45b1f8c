"""The rows of a large CSV, JSONL or workbook, a batch at a time. They are those that its parser gives."""

import gzip
import io
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

from collector.extract.documents.sniffing import (
    DOCUMENT_MAGIC,
    binary_kind,
    open_content,
    opening,
    wrong_binary,
)
from collector.extract.formats import parsers
from collector.extract.formats.archives import GZIP_MAGIC, MAX_LAYERS, blocks_within, damaged_gzip
from collector.extract.formats.charsets import decode
from collector.extract.formats.json_data import parse_json_lines
from collector.extract.formats.parsers import Lines, Parsed
from collector.extract.page import Page
from collector.spider.encodings import UTF8, codec_for, unicode_charset

BATCH_BYTES = 1 << 18
SHEET_BATCH = 2000
Content = bytes | Path


def gunzip_to(folder: Path, content: Content, limit: int) -> Content:
    """A file with what a gzipped body holds, or any other body as it is."""
    for layer in range(MAX_LAYERS):
        if not opening(content, 3).startswith(GZIP_MAGIC):
            break
        unpacked = folder / f"unpacked-{layer}"
        with open_content(content) as file, gzip.GzipFile(fileobj=file) as source, unpacked.open("wb") as out:
            try:
                out.writelines(blocks_within(source, limit))
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                raise damaged_gzip(error) from None
        content = unpacked
    return content


def stream_csv(page: Page, content: Content) -> Iterator[Parsed]:
    with _open_text(page, content) as file:
        reader = parsers.open_csv(file, page.decoded.text)
        mark = None
        if reader.delimiter == ";" and page.type.fields:
            marks: set[str] = set()
            with _open_text(page, content) as again:
                while lines := again.readlines(BATCH_BYTES):
                    marks |= parsers.decimal_marks("".join(lines), but=marks)
                    yield Parsed(Lines((), ""))  # no rows yet, but it shows progress
            mark = marks.pop() if len(marks) == 1 else ""
        rows, first, start = Lines((), ""), None, 0
        for row in reader:
            first = first or row
            rows.append(row)
            if file.buffer.tell() - start > BATCH_BYTES:
                parsers.warn_of_odd_rows(rows, page.warn)
                yield Parsed(rows, mark)
                rows, start = Lines((), ""), file.buffer.tell()
        parsers.warn_of_layout(reader, first, page.warn)
        parsers.warn_of_odd_rows(rows, page.warn)
        yield Parsed(rows, mark)


def stream_json_lines(page: Page, content: Content) -> Iterator[Parsed]:
    with _open_text(page, content) as file:
        number = 1
        while lines := file.readlines(BATCH_BYTES):
            yield Parsed(Lines(parse_json_lines("".join(lines), page.warn, number), ""))
            number += len(lines)


def stream_sheet(page: Page, content: Content) -> Iterator[Parsed]:
    from collector.extract.documents.workbooks import open_sheet

    page.decoded = decode(opening(content))
    rows = iter(open_sheet(content, page.type.sheet, page.spider.limits.max_body, page.warn))
    while batch := Lines(islice(rows, SHEET_BATCH), ""):
        yield Parsed(batch)


def _open_text(page: Page, content: Content) -> TextIO:
    """Also gives the page, as its text, the sample that its charset was found from."""
    format, url = page.type.format, page.response.url
    if opening(content, 8).startswith(DOCUMENT_MAGIC) and (kind := binary_kind(content)):
        raise wrong_binary(kind, format.name.upper())
    if "decoded" not in vars(page):
        page.decoded = decode(
            _sample(content), content_type=page.content_type, encoding=page.type.encoding, url=url
        )
        if page.decoded.warning:
            page.warn(page.decoded.warning, url)
    codec = codec_for(page.decoded.charset) or UTF8
    return io.TextIOWrapper(open_content(content), codec, "replace", newline="")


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
