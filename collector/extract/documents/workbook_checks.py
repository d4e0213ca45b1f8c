"""Looks through an xlsx or ods file before calamine loads it.

calamine holds a sheet as a full rectangle with a copy of each cell's text, so a file of a few kilobytes could
take gigabytes. It also gives an error value, or a formula that was never calculated, as an empty cell.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

from collector.extract.documents.zips import blocks_of, open_zip
from collector.extract.errors import FormatError, TooLargeError
from collector.extract.formats.json_data import Warn

EXPANSION = 8  # a workbook's XML is about this many times the size of the same rows as CSV
FREE_CELLS = 4_000_000  # a rectangle of this size is loaded however few of its cells are filled
CELLS_PER_VALUE = 20
CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?(?<=\s)r=["']([A-Za-z]{1,7})(\d{1,10})["'][^>]*(?<!/)>""")
SHARED_TEXT = re.compile(rb"""\st=["']s["'][^>]*>\s*<(?:\w+:)?v>(\d{1,10})<""")
ERROR_CELL = re.compile(rb'r="(\w+)"[^<>]* t="e"[^>]*>(?:<f[^>]*>(?:[^<]*</f>)?)?<v>([^<]*)')
BARE_FORMULA = re.compile(rb'r="(\w+)"(?![^>]* t="str")[^<>]*><f[^>]*>(?:[^<]*</f>)?(?:<v ?/>|<v></v>)?</c>')
ODS_TAG = re.compile(rb"<(?:\w+:)?(table|table-row|(?:covered-)?table-cell)([\s/][^>]*)?>")
ODS_REPEATS = re.compile(rb"""-repeated=["'](\d{1,18})""")
ERROR_VALUE = "A cell of a workbook holds an error, and was read as null."
NOT_CALCULATED = (
    "A formula in a workbook has no stored value, and was read as null. "
    "Open the file in a spreadsheet program and save it."
)


def check_package(content: bytes | Path, max_body: int) -> None:
    """Raises TooLargeError for a bomb. All of an ods file's sheets are loaded when it is opened."""
    with open_zip(content, "workbook") as archive:
        parts = [part for part in archive.infolist() if not re.search("media/|Pictures/", part.filename)]
        _check_size(sum(part.file_size for part in parts), max_body)
        for part in parts:
            for _ in blocks_of(archive, part):  # which fails if it is larger than it says
                pass
        names = archive.namelist()
        if "META-INF/manifest.xml" in names and b"encryption-data" in archive.read("META-INF/manifest.xml"):
            raise encrypted()
        if "content.xml" in names:
            _check_ods(archive, max_body)


def check_sheet(content: bytes | Path, sheet: str, max_body: int, warn: Warn) -> None:
    """Raises TooLargeError for a sheet of an xlsx file that is too sparse, or repeats too much text."""
    with open_zip(content, "workbook") as archive:
        if (part := _part_of(archive, sheet)) is None:
            return
        sizes = [len(text) for text in _shared_texts(archive)]
        columns: set[bytes] = set()
        height = filled = size = 0
        for xml in _pieces(archive, part, b"c>"):
            cells = CELL.findall(xml)
            filled += len(cells)
            columns.update(column.upper() for column, _ in cells)
            height = max(height, max((int(row) for _, row in cells), default=0))
            size += sum(sizes[index] for index in map(int, SHARED_TEXT.findall(xml)) if index < len(sizes))
            for place, error in ERROR_CELL.findall(xml) if b't="e"' in xml else ():
                warn(ERROR_VALUE, f"{place.decode()}: {error.decode(errors='replace')}")
            for place in BARE_FORMULA.findall(xml) if b"<f" in xml else ():
                warn(NOT_CALCULATED, place.decode())
    check_area(height, max(map(_column_number, columns), default=0), filled)
    _check_size(size, max_body)


def check_area(height: int, width: int, filled: int) -> None:
    if height * width > FREE_CELLS + CELLS_PER_VALUE * filled:
        raise TooLargeError(
            f"The sheet reaches row {height:,} and column {width:,}, with few cells of its own.",
            "Delete the stray cells far from its table, or save the table as CSV.",
        )


def encrypted() -> FormatError:
    return FormatError("The workbook is encrypted. Open it with its password, and save it without one.", "")


def _check_size(size: int, max_body: int) -> None:
    if size > EXPANSION * max_body:
        message = f"Unpacked, the workbook is more than {EXPANSION} times the limit of {max_body:,} bytes."
        raise TooLargeError(message, "Raise limits.max_body.")


def _check_ods(archive: ZipFile, max_body: int) -> None:
    """Rows and cells say how often they repeat, and every sheet ends with a million empty ones."""
    row = row_repeats = column = height = width = filled = size = area = 0
    for xml in _pieces(archive, "content.xml", b"table-row>"):
        parts = ODS_TAG.split(xml)
        for tag, attributes, text in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            repeated = ODS_REPEATS.search(attributes or b"")
            repeats = int(repeated[1]) if repeated else 1
            if tag == b"table":
                area += height * width
                row = height = width = 0
            elif tag == b"table-row":
                row, row_repeats, column = row + repeats, repeats, 0
            else:
                column += repeats
                if b"value" in (attributes or b""):
                    height, width, filled = row, max(width, column), filled + 1
                    size += len(text) * repeats * row_repeats
        check_area(height, width, filled - area // CELLS_PER_VALUE if area > FREE_CELLS else filled)
    _check_size(size, max_body)


def _pieces(archive: ZipFile, name: str, end: bytes) -> Iterator[bytes]:
    """A part's XML, cut only after `end`."""
    held: list[bytes] = []
    for block in blocks_of(archive, archive.getinfo(name)):
        whole, found, rest = block.rpartition(end)
        if found:
            yield b"".join([*held, whole, found])
            held.clear()
        held.append(rest)
    yield b"".join(held)


def _shared_texts(archive: ZipFile) -> Iterator[bytes]:
    for name in archive.namelist():
        if name.lower() == "xl/sharedstrings.xml":
            for xml in _pieces(archive, name, b"si>"):
                yield from re.split(rb"</(?:\w+:)?si>", xml)[:-1]


def _part_of(archive: ZipFile, sheet: str) -> str | None:
    """The name of a sheet's XML, or None in a file of another kind than xlsx."""
    try:
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    except (KeyError, ElementTree.ParseError):
        return None
    ids = [id for one in sheets if one.get("name") == sheet for key, id in one.items() if key.endswith("}id")]
    targets = [link.get("Target", "").lower() for link in links if link.get("Id") in ids]
    names = [target[1:] if target.startswith("/") else f"xl/{target}" for target in targets]
    return next((name for name in archive.namelist() if name.lower() in names), None)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))
