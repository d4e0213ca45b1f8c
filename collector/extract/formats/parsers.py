"""The parsers that `collector.formats` names. A page that is not what its type says raises FormatError."""

import io
import re
from collections import Counter
from collections.abc import Container, Iterable
from typing import Any, NamedTuple

from collector.extract.errors import FormatError
from collector.extract.formats.csv_rows import CsvReader, CsvRow
from collector.extract.formats.html import parse_html
from collector.extract.formats.json_data import Warn, parse_json, parse_json_lines
from collector.extract.formats.xml_names import XmlNames

MAGIC = ("%PDF-", "PK\x03\x04", "‰PNG", "\ufffdPNG", "GIF87a", "GIF89a", "ÿØÿ", "\x1f‹", "\x1f\ufffd")
CONTROL = re.compile("[\x00-\x08]")
MARKUP = re.compile(r"\s*<(?:[!?]|(?:html|head|body|div|h1|p|title|script|table|meta)[\s>])", re.IGNORECASE)
JSON_DATA = re.compile(r'\s*(?:\{\s*["}]|\[\s*[\[{\]])')


class Lines(list[Any]):
    """The rows of a CSV or JSONL page, with the text that they were read from."""

    def __init__(self, rows: Iterable[Any], text: str) -> None:
        super().__init__(rows)
        self.text = text


class Parsed(NamedTuple):
    root: Any
    decimal_mark: str | None = None  # what a CSV file's own numbers show it to be; "" if they leave it open
    xml_names: XmlNames | None = None
    left_out: Counter[str] | None = None  # rows that were not taken for data, by reason


def read_html(text: str, content_type: str, warn: Warn) -> Parsed:
    _refuse_binary(text, "HTML")
    if "json" in content_type and JSON_DATA.match(text):
        raise FormatError("It is JSON, not HTML. Give its page type `format: json`.")
    return Parsed(parse_html(text, content_type))


def read_xml(text: str, content_type: str, warn: Warn) -> Parsed:
    from collector.extract.formats.xml import parse_xml

    document, names = parse_xml(text, warn)
    if document.root and document.root.tag.lower() == "html" and "www.w3.org/1999/xhtml" not in text[:2000]:
        raise FormatError("It is HTML, not XML.")
    return Parsed(document, xml_names=names)


def read_json(text: str, content_type: str, warn: Warn) -> Parsed:
    return Parsed(parse_json(text, warn))


def read_json_lines(text: str, content_type: str, warn: Warn) -> Parsed:
    return Parsed(Lines(parse_json_lines(text, warn), text))


def read_csv(text: str, content_type: str, warn: Warn) -> Parsed:
    reader = open_csv(io.StringIO(text, newline=""), text)
    rows = Lines(reader, text)
    warn_of_layout(reader, next(iter(rows), None), warn)
    warn_of_odd_rows(rows, warn)
    if reader.delimiter != ";":
        return Parsed(rows)
    marks = decimal_marks(text)
    return Parsed(rows, marks.pop() if len(marks) == 1 else "")


def open_csv(lines: Iterable[str], start: str) -> CsvReader:
    _refuse_binary(start, "CSV")
    if MARKUP.match(start) or JSON_DATA.match(start):
        raise FormatError(f"It is {'markup' if MARKUP.match(start) else 'JSON'}, not CSV.")
    return CsvReader(lines)


def warn_of_layout(reader: CsvReader, first: CsvRow | None, warn: Warn) -> None:
    """Call it once all the rows have been read."""
    for title in reader.titles:
        if len(title) > 1:
            warn("A line above the CSV header was taken for a title.", reader.delimiter.join(title))
    for _ in range(reader.ragged_count):
        message = "A CSV row has more or fewer cells than the header. Extra cells are named column_N."
        warn(message, f"line {reader.first_ragged_line}")
    if first is not None and not reader.has_header:
        message = "A CSV file has no header, so its first row is data and its columns are named column_N."
        warn(message, reader.delimiter.join(first.untrimmed))


def warn_of_odd_rows(rows: Iterable[CsvRow], warn: Warn) -> None:
    for row in rows:
        if row.looks_like:
            message = f"A CSV row looks like {row.looks_like}, and was read as a row. `where` can drop it."
            warn(message, next(filter(None, row.values())))


def read_text(text: str, content_type: str, warn: Warn) -> Parsed:
    _refuse_binary(text, "text")
    return Parsed(text.replace("\r\n", "\n").replace("\r", "\n"))


def is_binary(text: str) -> bool:
    return text.startswith(MAGIC) or ("\0" in text[:512] and len(CONTROL.findall(text, 0, 512)) > 4)


def _refuse_binary(text: str, expected: str) -> None:
    if is_binary(text):
        raise FormatError(f"It is a binary file, not {expected}.")


def decimal_marks(text: str, but: Container[str] = ()) -> set[str]:
    """The marks that a semicolon file's cells use where they cannot be thousands separators."""
    cell = (
        r"(?:^|;)[^\w;\n]*(?:\d+{0}(?:\d\d?|\d{{4,}})|0{0}\d+|[\d{1} ]+[{1} ]\d{{3}}{0}\d+)[^\d;\n]*(?:;|$)"
    )
    pairs = (pair for pair in ((",", "."), (".", ",")) if pair[0] not in but)
    return {mark for mark, other in pairs if re.search(cell.format(re.escape(mark), other), text, re.M)}
