"""The rows of seed files, streamed. Each comes with its line, for messages."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from collector.errors import UsageError
from collector.extract.documents.sniffing import WORKBOOK, binary_kind
from collector.extract.errors import FormatError
from collector.extract.formats.columns import Header, NamedCells
from collector.frozen import frozen
from collector.seeds.json_stream import json_lines, json_values
from collector.seeds.url_lists import MARGINS, column_urls, find_url_column, listed_urls
from collector.spider.definition import Limits
from collector.spider.encodings import open_text
from collector.text import printable

if TYPE_CHECKING:
    from collector.extract.formats.csv_rows import CsvReader, CsvRow

SAMPLE_ROWS = 1000
NO_HEADER = "stands first but reads as data, so it is a seed and the columns are numbered"
BINARY = (b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11")  # zip, gzip and Office files


@frozen
class InvalidLine:
    """A line that is not JSON."""

    text: str


@frozen
class LineWarning:
    """Something odd about a line, which costs no seed."""

    reason: str  # a clause
    sample: str


@frozen
class SheetWarning:
    message: str  # a sentence
    sample: str


Numbered = Iterator[tuple[int, Any]]


class JsonRow(NamedCells[Any]):
    """A key that other rows of the file have, and this one lacks, is null."""

    __slots__ = ()

    def __missing__(self, name: str) -> Any:
        wanted = self.header.find(name) if isinstance(name, str) else None
        if wanted is None:
            raise KeyError(name)
        return next((value for key, value in self.items() if self.header.find(key) == wanted), None)


def read_urls(path: Path) -> Numbered:
    return _read(path, lambda file: _urls(file, path.suffix.lower()))


def read_rows(path: Path, sheet: str | int | None = None, max_body: int = Limits.max_body) -> Numbered:
    with _reading(path):
        if sheet is not None or binary_kind(path) == WORKBOOK:
            yield from _sheet_rows(path, sheet, max_body)
        else:
            yield from _read(path, lambda file: _rows(file, path.suffix.lower()))


def _sheet_rows(path: Path, sheet: str | int | None, max_body: int) -> Numbered:
    from collector.extract.documents.workbooks import open_sheet

    warnings: list[tuple[int, SheetWarning]] = []

    def warn(message: str, sample: str) -> None:
        warnings.append((0, SheetWarning(message, sample)))

    for row in open_sheet(path, sheet, max_body, warn):
        yield row.line, row
    yield from warnings


def _read(path: Path, parse: Callable[[TextIO], Numbered]) -> Numbered:
    with _reading(path), path.open("rb") as binary:
        if binary.read(4).startswith(BINARY):
            raise FormatError("It is an archive or a damaged workbook. Give the list itself, unpacked.")
        binary.seek(0)
        file, garbling = open_text(binary)
        with file:
            if garbling:
                yield garbling.line, LineWarning(garbling.message, f"line {garbling.line}")
            yield from parse(file)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"Cannot read the seed file {path}: {error.strerror}. Check its path.") from None
    except FormatError as error:
        detail = f" {printable(error.sample)}" if error.sample else ""
        raise UsageError(f"Cannot read the seed file {path}. {error}{detail}") from None


def _urls(file: TextIO, suffix: str) -> Numbered:
    sample = list(islice(file, SAMPLE_ROWS))
    column = find_url_column(sample, suffix)
    if column is None:
        yield from listed_urls(chain(sample, file))
        return
    reason = f"has several columns, and only column {column.position + 1} was read. rows_from reads them all"
    yield 0, LineWarning(reason, next(line for line in sample if "://" in line))
    yield from column_urls(chain(sample, file), column)


def _rows(file: TextIO, suffix: str) -> Numbered:
    """CSV, a JSON array or JSON lines, by how the file starts."""
    opening = file.read(4096).lstrip(MARGINS)[:1]
    file.seek(0)
    if suffix not in (".json", ".jsonl", ".ndjson") and opening != "{":
        return _csv_rows(file)
    return _json_rows(json_lines(file) if opening != "[" and suffix != ".json" else json_values(file))


def _csv_rows(file: TextIO) -> Numbered:
    from collector.extract.formats.csv_rows import CsvReader

    reader = CsvReader(file)
    for cells in reader.titles:
        yield (
            0,
            LineWarning("stands above the header, and was taken for a title", reader.delimiter.join(cells)),
        )
    if not reader.has_header:
        yield 0, LineWarning(NO_HEADER, reader.delimiter.join(reader.header.names))
    ragged = 0
    for row in reader:
        if reader.ragged_count > ragged:
            ragged = reader.ragged_count
            yield _row_warning("has more or fewer cells than the header", row, reader)
        if row.looks_like:
            yield _row_warning(
                f"looks like {row.looks_like}, and was read as a seed. `where` can drop it", row, reader
            )
        yield row.line, row


def _row_warning(reason: str, row: "CsvRow", reader: "CsvReader") -> tuple[int, LineWarning]:
    return row.line, LineWarning(reason, f"line {row.line}: {reader.delimiter.join(row.untrimmed)}")


def _json_rows(values: Numbered) -> Numbered:
    sample = list(islice(values, SAMPLE_ROWS))
    header = Header([*dict.fromkeys(key for _, row in sample if isinstance(row, dict) for key in row)])
    for line, value in chain(sample, values):
        if isinstance(value, ValueError):
            yield line, InvalidLine(str(value))
        elif isinstance(value, dict):
            row = JsonRow(value)
            row.header = header
            yield line, row
        else:
            yield line, value
