"""Opens a sheet of an xlsx, xls or ods file."""

from collections.abc import Iterable
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from collector.extract.documents.sheet_rows import SheetReader, SheetRow
from collector.extract.documents.sniffing import (
    WORKBOOK,
    ZIP_MAGIC,
    binary_kind,
    open_content,
    opening,
    wrong_binary,
)
from collector.extract.documents.workbook_checks import check_package, check_sheet, encrypted
from collector.extract.documents.zips import open_zip
from collector.extract.errors import FormatError
from collector.extract.formats.columns import fold
from collector.extract.formats.json_data import Warn
from collector.extract.formats.parsers import Lines, Parsed
from collector.spider.definition import PageType
from collector.spider.templates.template import as_text

COVER = "A workbook's first sheet was read, and may be only a cover. Set `sheet` to the one that you want."
ENCRYPTED_PACKAGE = "EncryptedPackage".encode("utf-16-le")


def read_workbook(content: bytes | Path, page_type: PageType, max_body: int, warn: Warn) -> Parsed:
    reader = open_sheet(content, page_type.sheet, max_body, warn)
    return Parsed(as_lines(reader, page_type), left_out=reader.left_out)


def as_lines(sheet_rows: Iterable[SheetRow], page_type: PageType) -> Lines:
    """They have a text only if a selector could search it."""
    rows = Lines(sheet_rows, "")
    if page_type.each or page_type.fail_if or page_type.retry_if or page_type.follow or page_type.pagination:
        cells = (("" if cell is None else as_text(cell) for cell in row.values()) for row in rows)
        rows.text = "\n".join(map("\t".join, cells))
    return rows


def open_sheet(content: bytes | Path, sheet: str | int | None, max_body: int, warn: Warn) -> SheetReader:
    """Raises FormatError."""
    kind, is_zip = binary_kind(content), opening(content).startswith(ZIP_MAGIC)
    if kind != WORKBOOK:
        if is_zip:
            with open_zip(content, "workbook"):  # one that is cut short has lost its list of parts
                pass
        raise wrong_binary(kind, "a workbook") if kind else FormatError("It is not a workbook.")
    if is_zip:
        check_package(content, max_body)
    try:
        with open_content(content) as file, CalamineWorkbook.from_filelike(file) as workbook:
            name = _choose_sheet(workbook, sheet)
            if is_zip:
                check_sheet(content, name, max_body, warn)
            loaded = workbook.get_sheet_by_name(name)
            others = [other for other in _sheet_names(workbook)[1] if other != name]
    except BaseException as error:  # a panic of its Rust code is no Exception
        if not isinstance(error, CalamineError | OSError) and type(error).__name__ != "PanicException":
            raise
        if isinstance(error, PasswordError) or ENCRYPTED_PACKAGE in opening(content, max_body):
            raise encrypted() from None
        raise FormatError("The workbook is damaged, or is another kind of Office file.", "") from None
    if sheet is None and others and (loaded.height < 2 or (loaded.width < 2 and loaded.height < 10)):
        warn(COVER, f"The others: {', '.join(others)}")
    return SheetReader(loaded, warn)


def shown_sheets(content: bytes | Path, max_body: int) -> list[str]:
    """Raises FormatError."""
    open_sheet(content, 1, max_body, lambda *_: None)  # says what is wrong with a file that cannot be read
    with open_content(content) as file, CalamineWorkbook.from_filelike(file) as workbook:
        return _sheet_names(workbook)[1]


def _sheet_names(workbook: CalamineWorkbook) -> tuple[list[str], list[str]]:
    """All of them, and those that a spreadsheet program shows."""
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    return names, [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible] or names


def _choose_sheet(workbook: CalamineWorkbook, wanted: str | int | None) -> str:
    """Sheets are counted as a spreadsheet program shows them: a hidden one is found only by its name."""
    names, shown = _sheet_names(workbook)
    text = str(wanted or 1)
    by_name = [name for name in names if name == text] or [name for name in names if fold(name) == fold(text)]
    by_number = [name for number, name in enumerate(shown, 1) if str(number) == text]
    for name in by_name + by_number if isinstance(wanted, str) else by_number + by_name:
        return name
    raise FormatError(f'The workbook has no sheet "{text}".', f"Its sheets: {', '.join(names)}")
