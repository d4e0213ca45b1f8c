"""The formats that a page can have: the one list that the loader, the extractor and `new` consult.

Code asks a format what it is like, and never compares its name, so a new format is an entry here, its parser
and its name in the JSON Schema. A parser is named, not imported, so that loading a spider imports none.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Format:
    name: str
    language: str  # the selector step that a bare string becomes
    parser: str  # "module:function", which takes a page's text, its Content-Type and a `warn` callback
    rows_are_lines: bool = False  # without `each`, each line is a row; otherwise the page is one row
    is_html: bool = False  # it has forms, <base> and <meta charset>, and its links are a browser's
    is_xml: bool = False  # names may have prefixes, and an element's text may be a URL or escaped HTML
    is_text: bool = False  # it has no structure, so its strings are searched for data
    is_binary: bool = False  # its parser takes Response.content, the page type, `max_body` and `warn`
    streamer: str = ""  # "module:function", which gives a large page's rows in batches


_PARSERS = "collector.extract.formats.parsers"
_STREAMS = "collector.extract.formats.row_streams"
HTML = Format("html", "css", f"{_PARSERS}:read_html", is_html=True)
XML = Format("xml", "xpath", f"{_PARSERS}:read_xml", is_xml=True)
JSON = Format("json", "jmespath", f"{_PARSERS}:read_json")
JSONL = Format(
    "jsonl",
    "jmespath",
    f"{_PARSERS}:read_json_lines",
    rows_are_lines=True,
    streamer=f"{_STREAMS}:stream_json_lines",
)
CSV = Format("csv", "column", f"{_PARSERS}:read_csv", rows_are_lines=True, streamer=f"{_STREAMS}:stream_csv")
TEXT = Format("text", "regex", f"{_PARSERS}:read_text", is_text=True)
_DOCUMENTS = "collector.extract.documents"
XLSX = Format(
    "xlsx",
    "column",
    f"{_DOCUMENTS}.workbooks:read_workbook",
    rows_are_lines=True,
    is_binary=True,
    streamer=f"{_STREAMS}:stream_sheet",
)
PDF = Format("pdf", "regex", f"{_DOCUMENTS}.pdf:read_pdf", is_text=True, is_binary=True)
FORMATS = {format.name: format for format in (HTML, XML, JSON, JSONL, CSV, TEXT, XLSX, PDF)}
