"""Each shortcut for the usual case agrees with the general way."""

import io

import ada_url
import turbohtml
from hypothesis import given, settings
from hypothesis import strategies as st
from turbohtml import Element, Text

from collector.extract.formats.charsets import decode
from collector.extract.formats.html import parse_html
from collector.extract.formats.trees import PageCache
from collector.extract.selectors.css import compile_css
from collector.spider.css import css_problem, parse_css, standard_css
from collector.spider.encodings import open_text
from collector.urls import absolute

many = settings(max_examples=300)


def joined(*pieces, max_size=8):
    return st.lists(st.sampled_from(pieces), max_size=max_size).map("".join)


@many
@given(
    joined("a", "h1", "-", "1", ".b", ".", "#c", " ", ">", "+", ",", "[d]", "[d=", "[d*=", "'e f'", '"', "]")
)
def test_a_selector_that_loads_can_be_matched(css):
    if css.strip() and css_problem(css) is None:
        for branch in parse_css(css).branches:
            Element("p").matches(standard_css(branch.steps))


@given(st.text(st.characters(codec="utf-8", min_codepoint=1)))
def test_a_file_in_utf8_is_read_as_that(text):
    file, garbling = open_text(io.BytesIO(text.encode()))
    assert (file.read(), garbling) == (text, None)


@many
@given(
    joined("http://a.example", "https://B.example:443", "http://0x7f.1", "//c.example", "http:", max_size=1),
    joined("/", "/", "/a", ".", "..", "%2E", "%", "?", "#", "'", "\\", "^", " ", "é", "@", ":", "=&"),
    st.sampled_from([None, "https://u:p@d.example:8/e/f?g#h", "file:///C:/e", "mailto:a", "no URL"]),
)
def test_a_reference_resolves_as_the_standard_says(origin, rest, base):
    try:
        expected = ada_url.join_url(base, origin + rest) if base else ada_url.normalize_url(origin + rest)
    except ValueError:
        expected = None
    assert absolute(origin + rest, base) == expected


@many
@given(
    joined("<!DOCTYPE html>", '<html lang="en">', "<head>", " ", "<!--", "<title>", '<html a="', max_size=3),
    st.sampled_from(['<meta charset="utf-8">', "<META charset=UTF-8 />", "<meta charset=utf-8/>", ""]),
)
def test_the_charset_is_the_one_that_a_browser_obeys(opening, meta):
    body = f'{opening}{meta}"></title>--><meta charset="koi8-r">é'.encode()
    assert decode(body, format="html").charset == turbohtml.parse(body).encoding.lower()


@many
@given(
    joined("<div>", "</div>", '<p id=" a ">', "<p>", "</p>", "<b>", "</b>", " one ", "2", max_size=14),
    st.sampled_from(["p", "div p", "div > *, b", "div::text", "div ::text", "div ::attr(id)"]),
    st.sampled_from(["", ", attr: id", ", trim: false", ", type: text"]),
)
def test_a_field_is_the_first_of_all_its_matches(read, html, css, more):
    one, every = f"{{css: '{css}'{more}}}", f"{{css: '{css}'{more}, all: true}}"
    [record] = read(f"fields: {{one: {one}, every: {every}}}", f"<body>{html}").rows
    assert record["one"] == next(iter(record["every"]), None)


@many
@given(joined("<div>", "</div>", "<b>", "</b>", "a", "b", "c", max_size=14))
def test_texts_come_in_document_order(html):
    document = parse_html(html)
    texts = [
        node.data for node in document.descendants if isinstance(node, Text) and node.parent.tag == "div"
    ]
    assert list(compile_css("div::text").select(document, PageCache())) == texts
