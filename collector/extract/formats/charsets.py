"""Bytes to text. The order: the spider's word, a BOM, the header, the page's own, UTF-8, windows-1252."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from collector.formats import FORMATS
from collector.spider.encodings import UTF8, codec_for

BOMS = (
    (codecs.BOM_UTF8, UTF8),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
HEADER_CHARSET = re.compile(r""";\s*charset\s*=\s*["']?([^\s"';,]+)""", re.IGNORECASE)
OTHER_THAN_UTF8 = re.compile(rb"""charset(?!=["']?utf-8["'\s/>;])""")
XML_DECLARATION = re.compile(rb"""\s*<\?xml[^>]*?\sencoding\s*=\s*["']([\w.:-]+)["']""")
UNMARKED_UTF16 = re.compile(rb"((?:[\t\n\r -~]\0){3})|(?:\0[\t\n\r -~]){3}")


class Decoded(NamedTuple):
    text: str
    charset: str  # as the web names it
    damaged: bool  # some bytes were not of that charset, and became U+FFFD


def decode(
    body: bytes, *, content_type: str | None = None, encoding: str | None = None, format: str = "text"
) -> str:
    return decode_fully(body, content_type=content_type, encoding=encoding, format=format).text


def decode_fully(
    body: bytes, *, content_type: str | None = None, encoding: str | None = None, format: str = "text"
) -> Decoded:
    for label in _declared(body, content_type, encoding, format):
        if label and (codec := codec_for(label)):
            return _decode_as(body, codec, label)
    try:
        return Decoded(body.decode(), UTF8, False)
    except UnicodeDecodeError:
        return _decode_as(body, codec_for("windows-1252") or "cp1252", "windows-1252")


def _declared(
    body: bytes, content_type: str | None, encoding: str | None, format: str
) -> Iterator[str | None]:
    marked = next((name for bom, name in BOMS if body.startswith(bom)), None)
    if encoding and not (marked and marked.startswith(f"{encoding.lower()}-")):  # "utf-16" names no order
        yield encoding
    yield marked
    if content_type and (header := HEADER_CHARSET.search(content_type)):
        yield header[1]
    if wide := UNMARKED_UTF16.match(body):
        yield "utf-16-le" if wide[1] else "utf-16-be"
    if FORMATS[format].is_html:
        yield _meta_charset(body)
    if (FORMATS[format].is_html or FORMATS[format].is_xml) and (declaration := XML_DECLARATION.match(body)):
        label = declaration[1].decode().lower()
        yield UTF8 if label.startswith(("utf-16", "utf-32")) else label  # it has just been read as ASCII


def _meta_charset(body: bytes) -> str | None:
    """The charset of the <meta> that a browser would obey, however far down it is."""
    lowered = body.lower()
    if b"charset" not in lowered:
        return None
    if not OTHER_THAN_UTF8.search(lowered):
        with suppress(UnicodeDecodeError):
            body.decode()
            return UTF8
    import turbohtml

    document = turbohtml.parse(body, positions=False)
    is_fallback = document.encoding_confidence != "certain" and document.encoding in ("UTF-8", "windows-1252")
    return None if is_fallback else document.encoding


def _decode_as(body: bytes, codec: str, label: str) -> Decoded:
    text = body.decode(codec, "replace").removeprefix("\ufeff")
    damaged = "\ufffd" in text and (codec != UTF8 or text.count("\ufffd") > body.count("\ufffd".encode()))
    return Decoded(text, UTF8 if codec == UTF8 else label.lower(), damaged)


def encoder_for(charset: str) -> str:
    """The Python codec in which a page of this charset sends its forms and queries."""
    wider = {
        "iso8859-1": "cp1252",
        "ascii": "cp1252",
        "shift_jis": "cp932",
        "gb2312": "gbk",
        "euc_kr": "cp949",
    }
    try:
        name = codecs.lookup(charset.replace("windows-874", "cp874")).name
    except (LookupError, ValueError):
        return UTF8
    return UTF8 if name.startswith("utf") else wider.get(name, name)
