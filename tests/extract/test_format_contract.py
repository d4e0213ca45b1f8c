"""What every entry of the format registry must do. A new format adds its sample here."""

import subprocess
import sys
from pkgutil import resolve_name

import pytest

from collector.formats import FORMATS
from collector.spider.schema import load_schema

# A body with the rows Zoë and Bo, its `each`, and a bare selector for the name.
SAMPLES = {
    "html": ("<ul><li><b>Zoë</b><li><b>Bo</b></ul>", "li", "b"),
    "xml": ("<r><i><n>Zoë</n></i><i><n>Bo</n></i></r>", "//i", "n"),
    "json": ('{"items": [{"n": "Zoë"}, {"n": "Bo"}]}', "items", "n"),
    "jsonl": ('{"n": "Zoë"}\n{"n": "Bo"}\n', None, "n"),
    "csv": ("n,age\nZoë,1\nBo,2\n", None, "n"),
    "text": ("n=Zoë\nn=Bo\n", "n=.+", "=(.+)"),
}
ROWS = [{"name": "Zoë"}, {"name": "Bo"}]
# test_workbooks.py and test_documents.py hold the binary ones to the same.
TEXT_FORMATS = {name: format for name, format in FORMATS.items() if not format.is_binary}
every_format = pytest.mark.parametrize("format", TEXT_FORMATS.values(), ids=TEXT_FORMATS)


def sample(format, with_each=True):
    body, each, name = SAMPLES[format.name]
    spider = f"format: {format.name}\nfields: {{name: '{name}'}}\n"
    return spider + (f"each: '{each}'" if each and with_each else ""), body


def test_the_schema_lists_the_same_formats():
    assert set(load_schema("spider")["properties"]["format"]["enum"]) == set(FORMATS)
    assert set(TEXT_FORMATS) == set(SAMPLES)


def test_the_loader_imports_no_parser():
    code = "import sys, collector.spider.load; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not [name for name in modules if name.startswith(("collector.extract", "turbohtml"))]


@every_format
def test_a_bare_selector_is_in_the_formats_language(reader, format):
    assert callable(resolve_name(format.parser))
    [selector] = reader(sample(format)[0]).spider.pages["start"].fields["name"]
    assert getattr(selector, format.language) == SAMPLES[format.name][2]


@every_format
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_rows_are_the_same_however_the_body_was_saved(read, format, encoding, ending):
    spider, body = sample(format)
    extracted = read(spider, body.replace("\n", ending).encode(encoding))
    assert (extracted.rows, extracted.warnings, extracted.failure) == (ROWS, [], None)


@every_format
def test_a_guessed_charset_is_a_warning_that_encoding_ends(read, format):
    spider, body = sample(format)
    guessed, named = (read(text, body.encode("cp1252")) for text in (spider, f"{spider}\nencoding: cp1252"))
    assert guessed.rows == named.rows == ROWS
    assert "`encoding`" in guessed.warnings[0].message
    assert not named.warnings


@every_format
def test_without_each_a_row_is_a_line_or_the_page(read, format):
    assert len(read(*sample(format, with_each=False)).rows) == (2 if format.rows_are_lines else 1)


@every_format
@pytest.mark.parametrize(
    "body", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1", b"\x1f\x8b\x08\0\0\0\0\0\0\3\xcb"]
)
def test_a_binary_file_fails_its_page_in_printable_words(read, format, body):
    extracted = read(sample(format)[0], body)
    assert (extracted.failure.kind, extracted.rows) == ("parse", [])
    assert extracted.failure.error.isprintable()


@every_format
def test_a_body_cut_anywhere_gives_rows_or_a_parse_failure(reader, format):
    spider, body = sample(format)
    read, data = reader(spider), body.encode()
    failures = (read(data[:size]).failure for size in range(len(data)))
    assert {failure.kind for failure in failures if failure} <= {"parse"}
