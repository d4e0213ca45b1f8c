"""A scraped value stays within one name, which Windows accepts."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from collector.errors import SpiderError
from collector.model import Request
from collector.spider.load import load_spider
from collector.spider.paths import download_path
from collector.spider.templates.template import Template

DEVICES = {"CON", "PRN", "AUX", "NUL", *(f"{kind}{n}" for kind in ("COM", "LPT") for n in "123456789¹²³")}
PIECES = [
    "..",
    ".",
    "/",
    "\\",
    "~",
    " ",
    "C:",
    "nul",
    "CON",
    "com1",
    "\0",
    "\x01out\x01",
    "é" * 150,
    "\ud800",
]
values = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=5).map("".join)


def path_for(template, url="http://a.test/x.pdf", **names):
    return download_path(Template(template), {"vars": {"out": "/data/in"}, **names}, Request(url), "")


def assert_portable(name):
    assert name
    assert not name.endswith((".", " "))
    assert len(name.encode()) <= 255
    assert not re.search(r'[\x00-\x1f<>:"/\\|?*]', name)
    assert name.partition(".")[0].strip().upper() not in DEVICES


@settings(max_examples=300)
@given(
    st.sampled_from(
        ["{{ a }}", "d/{{ a }}", "{{ a }}/{{ b }}.pdf", "d/{{ a }}{{ b }}/x", "{{ a ~ b }}/", "d/.{{ a }}"]
    ),
    values,
    values,
)
def test_values_add_no_folder_and_make_portable_names(template, a, b):
    path = path_for(template, a=a, b=b)
    assert path.count("/") == template.count("/")
    assert not path.startswith("~")
    for name in path.split("/"):
        assert_portable(name)


@given(st.binary(max_size=300) | values.map(lambda text: text.encode(errors="replace")))
def test_any_url_gives_a_portable_name(segment):
    folder, name = path_for("d/", "http://a.test/" + "".join(f"%{byte:02X}" for byte in segment)).split("/")
    assert folder == "d"
    assert_portable(name)


def test_names():
    assert path_for("{{ vars.out }}/{{ a }}.pdf", a="May 1/2") == "/data/in/May 1_2.pdf"
    assert path_for("d/{{ a }}.pdf", a=None) is None
    assert re.fullmatch(r"d/a b-\w{10}\.tar\.gz", path_for("d/", "http://a.test/x/a%20b.tar.gz?v=1"))
    assert path_for("d/", "http://a.test/x.pdf?v=1") != path_for("d/", "http://a.test/x.pdf?v=2")
    first, second = (path_for("{{ a }}.pdf", a="x" * 300 + end) for end in "12")
    assert first != second
    assert first.endswith(".pdf")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("fields: {a: {css: a, download: true}}", "where to save"),
        ("fields: {a: {css: a, download: d/, type: number}}", "as a URL"),
        ("fields: {a: {css: a, download: d/, join: x}}", "cannot be used with"),
        ("fields: {a: {css: a, download: '{{ b }}'}, b: b}", "not read yet"),
        ("follow: {links: {css: a, download: d/}}", "only in a field"),
    ],
)
def test_mistakes(tmp_path, text, said):
    (tmp_path / "s.yaml").write_text(f"seeds: [http://a.test/]\n{text}\n")
    with pytest.raises(SpiderError, match=said):
        load_spider(tmp_path / "s.yaml")
