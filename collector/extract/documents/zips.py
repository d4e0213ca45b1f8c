"""The members of a zip archive. A member's name is never used as a path."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path

from collector.extract.documents.sniffing import ARCHIVE, ZIP_MAGIC, binary_kind, open_content, opening
from collector.extract.errors import FormatError, TooLargeError
from collector.extract.formats.archives import Keep

DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError, NotImplementedError)
# zipfile unpacks bzip2 without a bound, so a member that lies about its size could fill the memory.
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA)
BLOCK = 1 << 14


@contextmanager
def open_zip(content: bytes | Path, noun: str) -> Iterator[zipfile.ZipFile]:
    try:
        with open_content(content) as file, zipfile.ZipFile(file) as archive:
            yield archive
    except DAMAGE:
        raise FormatError(f"The {noun} is damaged or cut short.", "") from None


def blocks_of(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """No more than the size that the archive declares for it."""
    if member.flag_bits & 1:
        raise FormatError("The archive is encrypted. Unpack it yourself, and read it with `files`.", "")
    if member.compress_type not in METHODS:
        cure = "Unpack it with another program, and read the files with `files`."
        raise FormatError(f"It is packed with an unusual method, such as Deflate64 or bzip2. {cure}", "")
    with archive.open(member) as file:
        while block := file.read(BLOCK):
            yield block


def read_members(
    content: bytes | Path, pattern: str, limit: int, keep: Keep
) -> Iterator[tuple[str, bytes | Path]]:
    """The name and bytes of each member that matches the glob, in name order."""
    if not opening(content).startswith(ZIP_MAGIC):
        raise FormatError("It is not a zip archive, and its page type has `unzip`.")
    with open_zip(content, "archive") as archive:
        files = sorted(filter(_is_file, archive.infolist()), key=lambda member: member.filename)
        wanted = [member for member in files if _matches(member.filename, pattern)]
        if not wanted:
            message = f'No file in the archive matches `unzip: "{pattern}"`.'
            if binary_kind(content) != ARCHIVE:
                raise FormatError(f"{message} It is a workbook: use `format: xlsx` without `unzip`.", "")
            names = ", ".join(member.filename for member in files[:50])
            raise FormatError(message, f"It holds: {names}" if names else "It is empty.")
        if sum(member.file_size for member in wanted) > limit:
            raise TooLargeError(f"Unpacked, it is larger than {limit:,} bytes.", "Raise limits.max_body.")
        for member in wanted:
            yield member.filename, keep(blocks_of(archive, member))


def _is_file(member: zipfile.ZipInfo) -> bool:
    """macOS adds a `._name` of its own for each file, and a `.DS_Store`."""
    name = member.filename.rpartition("/")[2]
    return bool(name) and not name.startswith(("._", ".DS_Store"))


def _matches(name: str, pattern: str) -> bool:
    """In any letter case, and in any folder."""
    name, pattern = name.replace("\\", "/").lower(), pattern.lower().replace("**/", "*/")
    return name == pattern or fnmatchcase(f"/{name}", pattern) or fnmatchcase(f"/{name}", f"*/{pattern}")
