"""Tells what a body plainly is, so that a page that fails can name the `format` that would read it."""

import io
import re
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from collector.extract.errors import FormatError
from collector.formats import CSV, HTML, JSON, JSONL, PDF, XLSX, XML, Format

ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
OFFICE_MAGIC = b"\xd0\xcf\x11\xe0"  # xls, and any Office file that has a password
PDF_MAGIC = b"%PDF-"
DOCUMENT_MAGIC = (*ZIP_MAGIC, OFFICE_MAGIC, PDF_MAGIC)
WORKBOOK_PARTS = frozenset({"xl/workbook.xml", "xl/workbook.bin", "META-INF/manifest.xml"})
CONTROL = re.compile("[\x00-\x08\x0e-\x1a]")


class BodyKind(NamedTuple):
    noun: str
    format: Format | None


WORKBOOK = BodyKind("a workbook", XLSX)
ARCHIVE = BodyKind("a zip archive", None)
TEXT_KINDS = (
    (
        r"(?is)(?:<[?!][^>]*>\s*)*<(?:!doctype html|html|head|body|div|h1|p|table|meta|script)[\s>]",
        "HTML",
        HTML,
    ),
    (r"<[?\w]", "XML", XML),
    (r"\{.*\}\s*\n\{", "JSON lines", JSONL),
    (r'\{\s*["}]|\[\s*[\[{\]]', "JSON", JSON),
    (r"[^\n<{,;\t]*[,;\t].*\n.*[,;\t]", "CSV", CSV),
)


def open_content(content: bytes | Path) -> BinaryIO:
    return io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")


def opening(content: bytes | Path, size: int = 1024) -> bytes:
    if isinstance(content, bytes):
        return content[:size]
    with content.open("rb") as file:
        return file.read(size)


def binary_kind(content: bytes | Path) -> BodyKind | None:
    start = opening(content)
    if start.startswith(ZIP_MAGIC):
        import zipfile

        with suppress(zipfile.BadZipFile, ValueError, NotImplementedError), open_content(content) as file:
            if WORKBOOK_PARTS.intersection(zipfile.ZipFile(file).namelist()):
                return WORKBOOK
        return ARCHIVE
    if start.startswith(OFFICE_MAGIC):
        return WORKBOOK
    return BodyKind("a PDF", PDF) if start.startswith(PDF_MAGIC) else None


def is_readable(text: str) -> bool:
    """Whether the start of a body can be quoted in a message."""
    return not CONTROL.search(text, 0, 512) and text.count("\ufffd", 0, 512) < 5


def wrong_binary(kind: BodyKind, expected: str) -> FormatError:
    cure = f"`format: {kind.format.name}`" if kind.format else '`unzip: "*"`, or a glob of the files to read'
    return FormatError(f"It is a binary file ({kind.noun}), not {expected}. Give its page type {cure}.", "")


def format_hint(text: str, expected: Format | None) -> str:
    """A sentence that names the text's own format, if that is not the expected one."""
    noun, format = _text_kind(text)
    return (
        f" If it is meant to be {noun}, use `format: {format.name}`." if format and format != expected else ""
    )


def refuse_data(text: str, content_type: str, name: str) -> None:
    """Any text parses as HTML, so this is asked only of a page in which nothing was found."""
    noun, format = _text_kind(text)
    is_called_csv = "csv" in content_type or name.partition("?")[0].lower().endswith((".csv", ".tsv"))
    if format and (format in (JSON, JSONL) or (format == CSV and is_called_csv)):
        raise FormatError(f"It is {noun}, not HTML. Give its page type `format: {format.name}`.")


def _text_kind(text: str) -> BodyKind:
    start = text[:4000].lstrip()
    kinds = (BodyKind(noun, format) for pattern, noun, format in TEXT_KINDS if re.match(pattern, start))
    return next(kinds, BodyKind("text", None))
