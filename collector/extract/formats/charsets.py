"""A body as text, in the charset that the spider, the header or the body declares, else in a guessed one."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import turbohtml

from collector.formats import FORMATS, Format
from collector.spider.encodings import UTF8, codec_for, guess_charset, unicode_charset

HEADER_CHARSET = re.compile(r""";\s*charset\s*=\s*["']?([^\s"';,]+)""", re.IGNORECASE)
NEXT_CONTENT_TYPE = re.compile(r",\s*(?=[\w*-]+/[\w*.+-]+\s*(?:[;,]|$))")
MISSPELLED_PRAGMA = re.compile(rb"""http[-_ ]?equiv=(["']?)content[-_ ]?type""", re.IGNORECASE)
OTHER_THAN_UTF8 = re.compile(rb"""charset(?!=["']?utf-8["'\s/>;])""")
OPENS_IN_UTF8 = re.compile(
    rb"""\s*+(?:<!doctype[^<>]*+>\s*+)?(?:<(?:html|head)(?:\s++[\w:-]++(?:="[^"<>]*+")?)*+\s*+>\s*+)*+"""
    rb"""<meta charset=(["']?)utf-8\1(?:>| />|(?<!8)/>)""",
    re.IGNORECASE,
)
XML_DECLARATION = re.compile(rb"""\s*<\?xml[^>]*?\sencoding\s*=\s*["']([\w.:-]+)["']""")


class Decoded(NamedTuple):
    text: str
    charset: str  # as the web names it
    warning: str | None  # why the text may be wrong


def decode(
    body: bytes,
    *,
    content_type: str | None = None,
    encoding: str | None = None,
    format: str = "text",
    url: str = "",
) -> Decoded:
    """The country in the `url`'s domain helps a guess."""
    labels = _declared(body, content_type, encoding, FORMATS[format])
    declared = next(filter(codec_for, filter(None, labels)), None)
    label = declared or guess_charset(body, url)
    codec = codec_for(label) or UTF8
    charset = UTF8 if codec == UTF8 else label.lower()
    text = body.decode(codec, "replace").removeprefix("\ufeff")
    warning = None
    if not declared and codec != UTF8:
        warning = f"A page declares no charset, so {charset} was guessed. If that is wrong, set `encoding`."
    elif "\ufffd" in text and (codec != UTF8 or text.count("\ufffd") > body.count("\ufffd".encode())):
        warning = f"Some bytes are not {charset} and became U+FFFD. Set `encoding` if it is the wrong one."
    return Decoded(text, charset, warning)


def last_content_type(header: str) -> str:
    """Of several the last counts. As in a browser, it inherits the charset of the same type before it."""
    if "," not in header:
        return header
    last = ""
    for value in NEXT_CONTENT_TYPE.split(header):
        is_repeat = value.partition(";")[0].strip().lower() == last.partition(";")[0].strip().lower()
        if not value.startswith("*/*") and (not is_repeat or HEADER_CHARSET.search(value)):
            last = value
    return last


def _declared(
    body: bytes, content_type: str | None, encoding: str | None, format: Format
) -> Iterator[str | None]:
    marked = unicode_charset(body)
    if encoding and not (marked and marked.startswith(f"{encoding.lower()}-")):  # "utf-16" names no order
        yield encoding
    yield marked
    if content_type and (header := HEADER_CHARSET.search(last_content_type(content_type))):
        yield header[1]
    if format.is_html:
        yield _meta_charset(body)
    if (format.is_html or format.is_xml) and (declaration := XML_DECLARATION.match(body)):
        label = declaration[1].decode().lower()
        yield UTF8 if label.startswith(("utf-16", "utf-32")) else label  # it has just been read as ASCII


def _meta_charset(body: bytes) -> str | None:
    """The charset of the <meta> that a browser would obey, however far down it is."""
    if OPENS_IN_UTF8.match(body, 0, 1024):
        return UTF8
    lowered = body.lower()
    if b"charset" not in lowered:
        return None
    if not OTHER_THAN_UTF8.search(lowered):  # the usual page, which need not be parsed twice
        with suppress(UnicodeDecodeError):
            body.decode()
            return UTF8
    document = turbohtml.parse(MISSPELLED_PRAGMA.sub(rb"http-equiv=\1content-type", body), positions=False)
    is_default = document.encoding_confidence != "certain" and document.encoding in ("UTF-8", "windows-1252")
    return None if is_default else document.encoding
