"""Opens a text file however an editor or a spreadsheet saved it."""

import codecs
import io
import re
from pathlib import Path
from typing import TextIO

MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
UNMARKED = ((re.compile(rb"[^\0]\0[^\0]\0"), "utf-16-le"), (re.compile(rb"\0[^\0]\0[^\0]"), "utf-16-be"))
FALLBACK = "collector.windows-1252"


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(FALLBACK, _as_windows_1252)


def open_text(path: Path) -> TextIO:
    """UTF-16 or UTF-32 by its first bytes, else UTF-8, where bytes that are not valid are windows-1252.

    Line ends are kept as they are.
    """
    file = path.open("rb")
    head = file.peek(4)
    wide = [codec for mark, codec in MARKS if head.startswith(mark)]
    wide += [codec for pattern, codec in UNMARKED if pattern.match(head)]
    codec, errors = (wide[0], "replace") if wide else ("utf-8-sig", FALLBACK)
    return io.TextIOWrapper(file, codec, errors, newline="")
