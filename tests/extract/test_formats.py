import pytest
from hypothesis import given
from hypothesis import strategies as st

from collector.extract.formats.charsets import decode

WORD = "Ёж"
META = '<meta charset="koi8-r">'


@pytest.mark.parametrize(
    ("body", "options"),
    [
        (WORD.encode("cp1251"), {"encoding": "cp1251", "content_type": "text/html; charset=utf-8"}),
        (WORD.encode("cp855"), {"encoding": "cp855"}),
        (b"\xfe\xff" + WORD.encode("utf-16-be"), {"encoding": "utf-16"}),
        (WORD.encode("utf-16"), {"content_type": "text/html; charset=cp1251"}),
        (WORD.encode("utf-32"), {}),
        ((META + WORD).encode("cp1251"), {"content_type": 'text/html;Charset="cp1251"'}),
        ((META + WORD).encode("koi8-r"), {"content_type": "text/html; charset=unheard-of"}),
        (("<p>x</p>" * 900 + META + WORD).encode("koi8-r"), {}),
        (f'<meta httpequiv="ContentType" content="text/html; charset=koi8-r">{WORD}'.encode("koi8-r"), {}),
        (f"<!-- {META} -->{WORD}".encode(), {}),
        (f"<?xml version='1.0' encoding='koi8-r'?>{WORD}".encode("koi8-r"), {"format": "xml"}),
        (f"<?xml version='1.0' encoding='utf-16'?>{WORD}".encode(), {"format": "xml"}),
        (f"name\n{WORD}".encode("utf-16-le"), {"format": "csv"}),
        ((META + WORD).encode(), {"format": "json"}),
    ],
)
def test_the_order_of_charsets(body, options):
    text = decode(body, **{"format": "html", **options}).text
    assert text.endswith(WORD)
    assert "\ufeff" not in text


def test_latin_1_and_unlabelled_bytes_are_windows_1252():
    labelled = decode(b"\x80", content_type="text/plain; charset=ISO-8859-1")
    assert decode(b"\x80").text == labelled.text == "€"


@pytest.mark.parametrize(
    ("text", "codec", "host"),
    [
        ("It costs £5", "cp1252", "shop.example.com"),
        ("It costs £5", "cp1252", "127.0.0.1:8000"),
        ("It costs £5", "cp1252", "shop.example.eu"),
        ("Zażółć gęślą jaźń", "cp1250", "sklep.example.pl:8000"),
        ("Поезда отправляются каждый час", "cp1251", "shop.test"),
        ("日本語のテキストです", "shift_jis", "shop.test"),
    ],
)
def test_an_undeclared_charset_is_guessed_with_a_warning(read, text, codec, host):
    extracted = read("fields: {x: p}", f"<p>{text}".encode(codec), url=f"http://{host}/")
    assert extracted.rows == [{"x": text}]
    assert "`encoding`" in extracted.warnings[0].message
    assert not read(f"encoding: {codec}\nfields: {{x: p}}", f"<p>{text}".encode(codec)).warnings


def test_a_western_language_outweighs_the_domain():
    page = '<html lang="en"><p>São Paulo, £5'
    assert decode(page.encode("cp1252"), format="html", url="https://example.jp/").text == page


@pytest.mark.parametrize("body", ["", "plain", "Zoë"])
def test_undeclared_utf_8_is_no_warning(body):
    assert decode(body.encode()) == (body, "utf-8", None)


def test_bytes_outside_the_charset_are_a_warning(read):
    extracted = read("fields: {x: p}", b"<p>\xe9", headers={"Content-Type": "text/html; charset=utf-8"})
    assert "encoding" in extracted.warnings[0].message


@pytest.mark.parametrize(
    ("format", "body", "says"),
    [
        ("json", "<html>Sign in", "Sign in"),
        ("json", '{"a": [1,', "line 1"),
        ("json", "", "empty"),
        ("json", "{}\n{}", "jsonl"),
        ("json", "[" * 100_000, "deeply"),
        ("jsonl", "{}\n{oops}\n", "line 2"),
        ("xml", "<a><b></a>", "mismatched"),
        ("xml", "<html>Sign in</html>", "HTML"),
        ("csv", "<!DOCTYPE html><p>Sign in", "Sign in"),
        ("csv", '{"error": "no"}', "JSON"),
        ("csv", b"PK\x03\x04\x00", "binary"),
        ("html", b"%PDF-1.7\x1b[2J", "`format: pdf`"),
        ("json", b"oops\x1b[2J", "oops\\x1b"),
        ("html", "<div>" * 3000, "nested"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_page_that_is_not_what_its_type_says_fails(read, format, body, says):
    extracted = read(f"format: {format}\nfields: {{x: ''}}", body)
    assert (extracted.failure.kind, extracted.rows) == ("parse", [])
    assert says in extracted.failure.error


def test_a_file_is_no_failure_where_no_row_is_read_from_it(read):
    assert read("follow: {links: a}", b"%PDF-1.7").failure is None
    assert read("fields: {status: {value: '{{ page.status }}'}}", b"%PDF-1.7").rows == [{"status": 200}]


def test_rows_that_never_close_are_all_read(read):
    page = "<div class=r><b>x</b>" * 700 + "</body></html><table><tr><td>end</table>"
    rows = read("each: .r\nfields: {b: '> b', end: {css: tbody td, from: page}}", page).rows
    assert rows == [{"b": "x", "end": "end"}] * 700


def test_json_rows_are_kept_whole_as_plain_data(read):
    body = ')]}\',\n[{"_id": 1, "n": NaN, "s": "\\ud83d", "source_url": "x"}, null, 5]'
    extracted = read("format: json\neach: '@'", body)
    assert extracted.rows == [{"_id": 1, "n": None, "s": "\ufffd", "source_url_2": "x"}, {"value": 5}]
    assert (len(extracted.warnings), extracted.skipped) == (3, {"null_row": 1})


def test_json_lines(read):
    body = '{"a": [{"n": "x\u2028"}]}\r\n\n{"a": [{"n": 2}, {"n": 3}]}'
    assert len(read("format: jsonl", body).rows) == 2
    assert read("format: jsonl\neach: a", body).rows == [{"n": "x\u2028"}, {"n": 2}, {"n": 3}]


def test_a_feed_is_read_by_its_plain_names(read):
    spider = """
        format: xml
        each: channel/item
        fields:
          by: dc:creator
          day: {xpath: pubDate, type: date}
          image: content/@url
          html: {xpath: description, type: html}
          bold: {xpath: description, fields: {text: {css: b}}}
        follow: {links: //item/link}
    """
    feed = """\n<?xml version="1.0"?><rss xmlns="urn:a" xmlns:dc="urn:b"><channel><item>
        <link> page.html </link><media:content url="i"/>
        <dc:creator>Zo&euml;</dc:creator><pubDate>Mon, 04 Mar 2024 10:00:00 GMT</pubDate>
        <description><![CDATA[<b>A&amp;B</b>]]></description></item></channel></rss>"""
    extracted = read(spider, feed)
    expected = {
        "by": "Zoë",
        "day": "2024-03-04",
        "image": "i",
        "html": "<b>A&amp;B</b>",
        "bold": {"text": "A&B"},
    }
    assert extracted.rows == [expected]
    assert extracted.links[0].visit.request.url == "https://shop.test/list/page.html"


def test_no_entity_is_resolved(read, tmp_path):
    (tmp_path / "note").write_text("private")
    entities = f'<!ENTITY a "inner"><!ENTITY b "&a;&a;"><!ENTITY c SYSTEM "{(tmp_path / "note").as_uri()}">'
    extracted = read(
        "format: xml\nfields: {x: '', y: '@k'}", f'<!DOCTYPE r [{entities}]><r k="&a;">&b; &c;</r>'
    )
    assert extracted.rows == [{"x": "&b; &c;", "y": "&a;"}]
    assert "entity" in extracted.warnings[0].message


def test_text_rows_come_from_a_regex_or_a_separator(read):
    fields = "\nfields: {name: '^\\w+', n: {regex: '=(.*)', type: integer}}"
    for each in ("'^.+=.+$'", '{split: "\\n"}'):
        rows = read(f"format: text\neach: {each}{fields}", "a=1\r\nb=2\r\n").rows
        assert rows == [{"name": "a", "n": 1}, {"name": "b", "n": 2}]


PIECES = [
    "<table>",
    "<tr>",
    "<td colspan=0 rowspan=0>",
    "<th>",
    "<dt>",
    "<dd>",
    "<b>",
    "k:",
    "<br>",
    "<form>",
    "\0",
]
PIECES += [
    "<input name=\ud800>",
    "<a href=//[>",
    "<base href=x:>",
    "</p>",
    "<svg>",
    "{",
    '"',
    ",",
    "\n",
    "[1]",
    "&#0;",
]


@pytest.mark.parametrize("format", ["html", "xml", "json", "jsonl", "csv", "text"])
def test_nothing_in_a_page_raises(reader, format):
    read = reader(f"""
        format: {format}
        each: [{{table: table}}, {{css: b, until: dt}}, {{regex: .+}}]
        fields: {{a: {{label: k}}, b: {{pairs: "*"}}, c: {{before: b, type: markdown}},
          d: {{jmespath: "[0]"}}}}
        follow: [{{links: {{css: a}}}}, {{submit: {{css: form}}}}]
        pagination: {{param: p}}
    """)

    @given(st.lists(st.sampled_from(PIECES), max_size=25))
    def check(pieces):
        failure = read("".join(pieces).encode(errors="surrogatepass")).failure
        assert failure is None or failure.kind == "parse"

    check()


@pytest.mark.parametrize(
    "header",
    [
        "text/html; charset=utf-8, text/html; charset=koi8-r",
        "text/html; charset=koi8-r, text/html",
        "text/plain; charset=utf-8,text/html;charset=koi8-r, */*",
    ],
)
def test_the_last_content_type_counts(header):
    assert decode(WORD.encode("koi8-r"), content_type=header) == (WORD, "koi8-r", None)
