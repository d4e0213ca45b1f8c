"""PDFs, zip archives, articles, and bodies of another format than their page type says."""

import zipfile
from hashlib import sha256

import pytest
from hypothesis import given
from hypothesis import strategies as st
from workbooks import xlsx, zipped

from collector.demo.documents import STORIES, make_pdf
from collector.demo.pages import TEMPLATES
from collector.errors import SpiderError

PDF = make_pdf(["Le café", "Page two"])
PDF_TEXT = "format: pdf\nfields: {text: ''}"
UNZIP = "format: csv\nunzip: '*.csv'\nfields: {n: n, member: {value: '{{ page.member }}'}}\n"
ARCHIVE = zipped({"b.csv": "n\n2\n3\n", "README": "x", "a.csv": "n\n1\n"})


def test_a_pdf_is_text_with_a_form_feed_between_pages(read):
    assert read(PDF_TEXT, PDF).rows == [{"text": "Le café\n\f\nPage two"}]
    pages = read('format: pdf\neach: {split: "\\f"}\nfields: {word: "^\\\\w+"}', PDF)
    assert (pages.rows, pages.warnings) == ([{"word": "Le"}, {"word": "Page"}], [])


def test_a_pdf_without_text_is_a_warning(read):
    [warning] = read(PDF_TEXT, make_pdf(["", ""])).warnings
    assert "scan" in warning.message


def test_a_damaged_or_encrypted_pdf_fails_in_a_sentence(read):
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>/ID[<00><00>]/Root"
    errors = [read(PDF_TEXT, body).failure.error for body in (PDF[:60], PDF.replace(b"/Root", lock.encode()))]
    assert errors == ["The PDF is damaged or cut short.", "The PDF is encrypted, and needs a password."]


def test_members_are_read_in_name_order(read):
    rows = read(UNZIP, ARCHIVE).rows
    assert [(row["member"], row["n"]) for row in rows] == [("a.csv", "1"), ("b.csv", "2"), ("b.csv", "3")]


def test_an_archive_is_one_page_for_its_digest_and_max_results(read):
    extracted = read(
        "format: csv\nunzip: '*.csv'\nmax_results: 2\nfields: {d: {value: '{{ page.sha256 }}'}}", ARCHIVE
    )
    assert extracted.rows == [{"d": sha256(ARCHIVE).hexdigest()}] * 2
    assert extracted.skipped == {"max_results": 1}


def test_rows_of_two_members_are_merged_apart(read):
    spider = UNZIP + "follow: {url: /same, page: detail, merge: true}\npages: {detail: {fields: {t: h1}}}"
    assert len({row.links[0].visit.lineage for row in read(spider, ARCHIVE).rows}) == 3


@pytest.mark.parametrize(
    ("glob", "members"),
    [
        ("*.csv", ["../up.csv", "d/IN.CSV", "top.csv"]),
        ("**/*.csv", ["../up.csv", "d/IN.CSV", "top.csv"]),
        ("d/*", ["d/IN.CSV"]),
        ("in.csv", ["d/IN.CSV"]),
    ],
)
def test_a_glob_matches_in_any_folder_and_case(read, glob, members, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["top.csv", "d/", "d/IN.CSV", "../up.csv", "__MACOSX/._top.csv"]
    extracted = read(UNZIP.replace("*.csv", glob), zipped(dict.fromkeys(names, "n\n1\n")))
    assert [row["member"] for row in extracted.rows] == members
    assert not [*tmp_path.iterdir(), *tmp_path.parent.glob("up.csv")]


def test_members_may_be_documents(read):
    assert read(f"unzip: '*'\n{PDF_TEXT}", zipped({"a.pdf": PDF})).rows == [{"text": "Le café\n\f\nPage two"}]
    assert read("unzip: '*'\nformat: xlsx", zipped({"a.xlsx": xlsx([["n"], [1]])})).rows == [{"n": 1}]


def with_flag(archive, offset, value):
    """Sets a byte of the first member's entry in the archive's directory."""
    place = archive.index(b"PK\x01\x02") + offset
    return archive[:place] + bytes([value]) + archive[place + 1 :]


@pytest.mark.parametrize(
    ("body", "kind", "says"),
    [
        (zipped({"a.txt": "x"}), "parse", "It holds: a.txt"),
        (ARCHIVE[:-30], "parse", "damaged"),
        (with_flag(ARCHIVE, 8, 1), "parse", "encrypted"),
        (zipped({"a.csv": "n"}, zipfile.ZIP_BZIP2), "parse", "bzip2"),
        (zipped({"a.csv": "n\n1", "b\x1b.csv": PDF}), "parse", "In b\\x1b.csv: It is a binary file (a PDF)"),
        (b"<html>Sign in", "parse", "Sign in"),
        (xlsx([]), "parse", "`format: xlsx`"),
        (zipped(dict.fromkeys(["a.csv", "b.csv"], "n" * 600_000)), "too_large", "limits.max_body"),
        (with_flag(zipped({"a.csv": "n" * 2_000_000}), 26, 0), "parse", "damaged"),  # it lies about its size
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_archive_fails_its_page_whole(read, body, kind, says):
    extracted = read(UNZIP + "limits: {max_body: 1MB}", body)
    assert (extracted.failure.kind, extracted.rows) == (kind, [])
    assert says in extracted.failure.error


@pytest.mark.parametrize(("spider", "body"), [(UNZIP, ARCHIVE), (PDF_TEXT, PDF)], ids=["zip", "pdf"])
@given(place=st.integers(0, 900), junk=st.binary(max_size=8), lost=st.integers(0, 8))
def test_damage_anywhere_gives_rows_or_a_failure(read, spider, body, place, junk, lost):
    extracted = read(spider, body[:place] + junk + body[place + lost :])
    assert extracted.rows or extracted.failure.error.isprintable()


BODIES = {
    "xlsx": xlsx([["n"], [1]]),
    "pdf": PDF,
    "json": b'{"n": 1}',
    "html": b"<!doctype html><p>Hello",
    "csv": b"n,m\n1,2\n",
    "xml": b"<?xml version='1.0'?><r/>",
}


@pytest.mark.parametrize(
    ("actual", "declared"),
    [
        *((actual, other) for actual in ("xlsx", "pdf") for other in [*BODIES, "text"] if other != actual),
        *(("html", other) for other in ("json", "jsonl", "csv", "xml", "pdf", "xlsx")),
        *(("json", other) for other in ("csv", "xml", "pdf", "xlsx")),
        *((actual, "json") for actual in ("csv", "xml")),
    ],
)
def test_a_body_of_another_format_names_the_format_to_use(read, actual, declared):
    failure = read(f"format: {declared}\nfields: {{x: ''}}", BODIES[actual]).failure
    assert (failure.kind, f"`format: {actual}`" in failure.error) == ("parse", True), failure.error


@pytest.mark.parametrize(("format", "content_type"), [("json", "text/plain"), ("csv", "text/csv")])
def test_data_that_is_read_as_html_fails_unless_something_is_found(read, format, content_type):
    response = {"body": BODIES[format], "headers": {"Content-Type": content_type}}
    assert f"`format: {format}`" in read("fields: {x: h1}", **response).failure.error
    assert read("fields: {x: {regex: '1'}}", **response).rows == [{"x": "1"}]


def test_a_type_that_only_follows_links_passes_over_documents(read):
    for body in (PDF, ARCHIVE, b"\xd0\xcf\x11\xe0" + b"x" * 600):
        assert read("follow: {links: a}", body).failure is None


@pytest.mark.parametrize("spider", ["sheet: 1", "format: xlsx\nsheet: 0", "format: pdf\nencoding: utf-8"])
def test_a_key_that_does_not_fit_the_format_is_a_mistake(reader, spider):
    with pytest.raises(SpiderError, match=r"sheet|encoding"):
        reader(spider)


@pytest.mark.parametrize("name", STORIES)
def test_an_article_is_found_without_a_selector(read, name):
    story, parts = STORIES[name], ("title", "author", "date", "text", "markdown")
    fields = ", ".join(f"{part}: {{metadata: article.{part}}}" for part in parts)
    [row] = read(
        f"fields: {{{fields}}}", TEMPLATES.get_template("story.html").render(name=name, story=story)
    ).rows
    assert (row["title"], row["author"], row["date"]) == story[:3]
    assert row["text"].removeprefix(story.title).strip().splitlines() == list(story.paragraphs)
    assert "\n\n".join(story.paragraphs) in row["markdown"]


def test_an_article_that_is_not_there_is_null(read):
    spider = "fields: {text: {metadata: article.text}, day: {metadata: article.date}}"
    extracted = read(spider, "<html><body><script>go()</script></body></html>")
    assert (extracted.rows, len(extracted.warnings)) == ([{"text": None, "day": None}], 1)
    assert (
        read(spider, "<html><body><p>Hello</p><footer>© 2019</footer></body></html>").rows[0]["day"] is None
    )
