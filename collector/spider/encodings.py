"""Charsets by name, and the charset of bytes. Pages, spider files and seed files all come here.

What is declared always wins. Anything else is turbohtml's guess, which is taken as it is.
"""

import codecs
import io
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import BinaryIO, NamedTuple, TextIO

UTF8 = "utf-8"
NOT_CHARSETS = frozenset({"idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape", "utf-7"})
PYTHON_NAMES = {"windows-874": "cp874", "iso-8859-8-i": "iso8859-8", "x-mac-cyrillic": "mac-cyrillic"}
# The Python codecs that come closest to what a browser means by these names.
SUPERSETS = {"iso8859-1": "cp1252", "ascii": "cp1252"}
SUPERSETS |= {"shift_jis": "cp932", "gb2312": "gbk", "euc_kr": "cp949"}
# Unicode text declares itself by a BOM or, as XML and JSON define, by the zeros in its first characters.
SIGNATURE = re.compile(
    rb"""(?P<utf_8>\xef\xbb\xbf) | (?P<utf_32_le>\xff\xfe\0\0) | (?P<utf_32_be>\0\0\xfe\xff)
    | (?P<utf_16_le>\xff\xfe|(?:[\t-\xff]\0){2}) | (?P<utf_16_be>\xfe\xff|(?:\0[\t-\xff]){2})""",
    re.VERBOSE,
)
COUNTRY_CODE = re.compile(r"https?://[^/]*\.([a-z]{2}|xn--[a-z0-9-]+)(?::\d+)?/")
WORLDWIDE_TLDS = frozenset({"ai", "cc", "co", "eu", "fm", "gg", "io", "ly", "me", "nu", "to", "tv", "ws"})
WESTERN_PAGE = re.compile(
    rb"""<html[^>]*lang=["']?(?:en|de|fr|es|pt|it|nl|sv|da|n[bo]|fi)\b""", re.IGNORECASE
)
DEFAULT_TLD = "uk"  # without a country as a hint, "£5" in English text is taken for windows-1250
# A file has no `encoding` key to correct a guess, and a few Western symbols can pass for Cyrillic.
FILE_CHARSETS = frozenset({UTF8, "windows-1252"})
# The detector obeys a <meta> in the first 1024 bytes, even one in a JSON string or a CSV cell.
PAST_META = b" " * 1024
NOT_UTF8 = re.compile("[\udc80-\udcff]")
UTF8_BEYOND_ASCII = re.compile("[^\0-\x7f\udc80-\udcff]")


class Garbling(NamedTuple):
    """The first line of a file that may have been read in the wrong charset."""

    line: int
    cause: str

    @property
    def message(self) -> str:
        return f"may be garbled: {self.cause}. Save the file as UTF-8, and check its accents"


@lru_cache(maxsize=256)
def codec_for(label: str) -> str | None:
    """The codec for a charset's name: a browser's if there is one, so latin-1 is windows-1252."""
    label = label.strip().lower()
    if label in (UTF8, "utf8"):
        return UTF8
    import turbohtml.detect  # noqa: F401  (registers the "whatwg-" codecs)

    for name in (f"whatwg-{label}", label):
        with suppress(LookupError, ValueError):
            b"a".decode(name, "replace")  # refuses codecs that are not for text
            return None if codecs.lookup(name).name in NOT_CHARSETS else name
    return None


def python_codec(charset: str) -> str:
    """Python's own codec, since a browser's can neither encode nor stream. UTF-16 and UTF-32 give UTF-8."""
    try:
        name = codecs.lookup(PYTHON_NAMES.get(charset.lower(), charset)).name
    except (LookupError, ValueError):
        return UTF8
    return UTF8 if name.startswith("utf") else SUPERSETS.get(name, name)


def unicode_charset(data: bytes) -> str | None:
    """UTF-8, UTF-16 or UTF-32 with its byte order, if the first bytes show it."""
    match = SIGNATURE.match(data)
    return str(match.lastgroup).replace("_", "-") if match else None


def guess_charset(data: bytes, url: str) -> str:
    if data.isascii():  # the detector would call it windows-1252
        return UTF8
    country = COUNTRY_CODE.match(url)
    is_local = country and country[1] not in WORLDWIDE_TLDS and not WESTERN_PAGE.search(data, 0, 1024)
    return _detector(country[1] if country and is_local else DEFAULT_TLD)(PAST_META + data) or UTF8


@lru_cache(maxsize=256)
def _detector(tld: str) -> Callable[[bytes], str | None]:
    from turbohtml.detect import Detection, detect

    options = Detection(tld=tld)
    return lambda data: detect(data, options).encoding


def open_text(file: BinaryIO) -> tuple[TextIO, Garbling | None]:
    """A seekable file as text, with any BOM and its line ends kept, and where it may be misread."""
    codec, is_plausible = unicode_charset(file.read(4)), True
    not_utf8 = _first_line_with(NOT_UTF8, file) if codec in (None, UTF8) else None
    if codec is None:
        codec, is_plausible = _guess_codec(file) if not_utf8 else (UTF8, True)
    garbling = None
    if codec == UTF8 and not_utf8:
        garbling = Garbling(not_utf8, "it is not UTF-8, as the rest is")
    elif codec == "cp1252" and (line := _first_line_with(UTF8_BEYOND_ASCII, file)):
        garbling = Garbling(
            line, "it looks like UTF-8, but other text is not, so all was read as Windows-1252"
        )
    elif not is_plausible and not_utf8:
        garbling = Garbling(not_utf8, "it is not UTF-8, and Windows-1252 is a guess")
    file.seek(0)
    return io.TextIOWrapper(file, codec, "replace", newline=""), garbling


def _guess_codec(file: BinaryIO) -> tuple[str, bool]:
    """The codec of a file that is not all UTF-8, and whether its text is plausible in that."""
    from turbohtml.detect import Detection, EncodingDetector

    file.seek(0)
    detector = EncodingDetector(Detection(tld=DEFAULT_TLD, allowed=FILE_CHARSETS))
    detector.feed(PAST_META)
    while block := file.read(1 << 16):
        detector.feed(block)
    guess = detector.close()
    return python_codec(guess.encoding or UTF8), guess.confidence > 0


def _first_line_with(characters: re.Pattern[str], file: BinaryIO) -> int | None:
    """The file is read as UTF-8, with each byte that does not fit as a lone surrogate."""
    file.seek(0)
    text, line = io.TextIOWrapper(file, UTF8, "surrogateescape"), 1
    try:
        while block := text.read(1 << 16):
            if not block.isascii() and (found := characters.search(block)):
                return line + block.count("\n", 0, found.start())
            line += block.count("\n")
        return None
    finally:
        text.detach()
