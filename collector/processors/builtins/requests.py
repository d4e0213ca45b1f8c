"""Reading a processor request, as the built-ins do."""

from base64 import b64decode
from typing import Any

from turbohtml import Document

from collector.extract.formats.charsets import decode
from collector.extract.formats.html import parse_html

Request = dict[str, Any]

HTML_TYPES = ("text/html", "application/xhtml+xml")
SNIFF_LENGTH = 1024


def header(request: Request, name: str) -> str:
    """A header, named in lower case. Empty if there is none."""
    return ", ".join(value for key, value in request["header"].items() if key.lower() == name)


def html_document(request: Request) -> Document | None:
    """None for any other kind of page, even one that the server calls HTML."""
    content_type = header(request, "content-type").strip()
    if content_type and not content_type.lower().startswith(HTML_TYPES):
        return None
    body, url = b64decode(request["body"]), request["meta"]["url"]
    text = decode(body, content_type=content_type, format="html", url=url).text
    start = text[:SNIFF_LENGTH]
    if not start.lstrip().startswith("<") and ("\0" in start or start.startswith("%PDF-")):
        return None
    return parse_html(text)
