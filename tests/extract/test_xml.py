import pytest
from hypothesis import given
from hypothesis import strategies as st

FEED = """<rss xmlns:media="urn:m" xmlns:m2="urn:m" xmlns:dc="urn:dc" xmlns:atom="urn:a"
 xmlns:x="urn:x"><channel>
<atom:link href="self"/><link>home</link>
<item x:id="other" id="own"><media:group><media:title>Deep</media:title></media:group>
  <media:title>Photo</media:title><title>Story</title><dc:creator>Ann</dc:creator><guid>1</guid>
  <media:content x:url="a.jpg"/><loose:guid>2</loose:guid><div>6</div><x:div>3</x:div></item>
<item x:id="only"><m2:title>Second photo</m2:title></item>
</channel></rss>"""


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ("title", ["Story", "Second photo"]),
        (".//title", ["Story", "Second photo"]),
        ("descendant::title", ["Story", "Second photo"]),
        ("'title[1]/text()'", ["Story", "Second photo"]),
        ("'string(.//title)'", ["Story", "Second photo"]),
        ("'media:title'", ["Photo", "Second photo"]),
        ("'.//media:title'", ["Deep", "Second photo"]),
        ("group/title", ["Deep", None]),
        ("'dc:title'", [None, None]),
        ("'unknown:title'", ["Story", "Second photo"]),
        ("'a:b:title'", ["Story", "Second photo"]),
        ("creator", ["Ann", None]),
        ("'dc:creator'", ["Ann", None]),
        ("'dc:*'", ["Ann", None]),
        ("'media:creator'", [None, None]),
        ("'loose:guid'", ["2", None]),
        ("../link", ["home", "home"]),
        ("'//atom:link/@href'", ["self", "self"]),
        ("'//link/@href'", ["self", "self"]),
        ("'../link[@href]/@href'", ["self", "self"]),
        ("{xpath: ../link, attr: href}", ["self", "self"]),
        ("{css: link, from: page, attr: href}", ["self", "self"]),
        ("'@id'", ["own", "only"]),
        ("'.//@id'", ["own", "only"]),
        ("'@x:id'", ["other", "only"]),
        ("{attr: 'x:id'}", ["other", "only"]),
        ("content/@url", ["a.jpg", None]),
        ("'media:content/@x:url'", ["a.jpg", None]),
        ("'div div x:div'", [2, None]),
        ("\"*[local-name()='title']\"", ["Photo", "Second photo"]),
        ("\"*[name()='dc:creator']\"", ["Ann", None]),
        ("{css: title}", ["Story", "Second photo"]),
        ("{css: '> media|title'}", ["Photo", "Second photo"]),
        (r"{css: 'media\:title::text'}", ["Deep", "Second photo"]),
        (r"{css: 'dc\:creator:contains(Ann)'}", ["Ann", None]),
        ("{css: 'dc|title'}", [None, None]),
        (r"{css: 'content[x\:url]::attr(x:url)'}", ["a.jpg", None]),
        ("{before: 'atom|link', attr: href}", ["self", "self"]),
    ],
)
def test_prefixes(read, selector, expected):
    extracted = read(f"format: xml\neach: //item\nfields:\n  x: {selector}", FEED)
    assert ([row["x"] for row in extracted.rows], extracted.warnings) == (expected, [])


def test_a_prefix_for_the_default_namespace_finds_its_elements(field):
    assert field("'a:title'", '<feed xmlns="urn:a" xmlns:a="urn:a"><title>T</title></feed>', "xml") == "T"


BASED = """<feed xml:base="/blog/"><link rel="next" href="page2"/>
<entry xml:base="2024/"><link href="a"/><id>b</id><icon xml:base="//cdn.test/" src="c"/>
<content xml:base="03/">&lt;a href="d">more&lt;/a></content></entry></feed>"""


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("xpath: link/@href", "shop.test/blog/2024/a"),
        ("xpath: link", "shop.test/blog/2024/a"),
        ("xpath: link, attr: href", "shop.test/blog/2024/a"),
        ("css: 'link::attr(href)'", "shop.test/blog/2024/a"),
        ("xpath: string(id)", "shop.test/blog/2024/b"),
        ("xpath: id/text()", "shop.test/blog/2024/b"),
        ("xpath: id, replace: {b: e}", "shop.test/blog/2024/e"),
        ("xpath: icon/@src", "cdn.test/c"),
        ("xpath: ../link/@href", "shop.test/blog/page2"),
        ("""xpath: content, regex: 'href="(.)'""", "shop.test/blog/2024/03/d"),
    ],
)
def test_a_url_starts_from_its_xml_base(read, steps, expected):
    rows = read(f"format: xml\neach: //entry\nfields: {{x: {{{steps}, type: url}}}}", BASED).rows
    assert rows == [{"x": f"https://{expected}"}]


def test_links_and_escaped_html_start_from_their_xml_base(read):
    spider = """
        format: xml
        each: //entry
        fields:
          plain: link/@href
          text: {xpath: content, type: markdown}
          inner: {xpath: content, fields: {url: {css: a, type: url}}}
        follow: {links: //link/@href}
    """
    extracted = read(spider, BASED)
    url = "https://shop.test/blog/2024/03/d"
    assert extracted.rows == [{"plain": "a", "text": f"[more]({url})", "inner": {"url": url}}]
    urls = [link.visit.request.url for link in extracted.links]
    assert urls == ["https://shop.test/blog/page2", "https://shop.test/blog/2024/a"]


def feed(title, before="", after=""):
    items = f"<item><title>{title}</title></item><item><title>Last</title></item>"
    return f'{before}<?xml version="1.0"?><rss><channel>{items}</channel></rss>{after}'


@pytest.mark.parametrize(
    ("body", "title"),
    [
        (feed("Salt & pepper"), "Salt & pepper"),
        (feed("?a=1&copy=2&#x"), "?a=1&copy=2&#x"),
        (feed("AT&T &amp; <![CDATA[R&D &amp;]]>"), "AT&T & R&D &amp;"),
        (feed("Caf&eacute;"), "Café"),
        (feed("a\bb\vc\0"), "ab c"),
        (feed("a&#8;b&#x1F;&#233;"), "abé"),
        (feed("&#55357;&#56832;"), "😀"),
        (feed("1 < 2, <3 ]]>"), "1 < 2, <3 ]]>"),
        (feed('a<br>b<img src="x?a&b" alt="<">'), "a b"),
        (feed("A", before="<br />\n<b>Warning</b>: oops in <b>feed.php</b><br />\n"), "A"),
        (feed("A", before="Notice: oops\n"), "A"),
        (feed("A", before="<!-- cached -->"), "A"),
        (feed("É", after="<script>a < b && c</script>"), "É"),
        (feed("A", after="0.02 seconds"), "A"),
        (feed("A", after="\0\0"), "A"),
    ],
)
def test_a_sloppy_feed_is_read_with_a_warning(read, body, title):
    extracted = read("format: xml\neach: //item\nfields: {t: title}", body)
    assert extracted.rows == [{"t": title}, {"t": "Last"}]
    assert "not well-formed" in extracted.warnings[0].message


@pytest.mark.parametrize(
    "body",
    [
        feed("A & B")[:-30],
        feed("A") + feed("B"),
        feed("A</title></item></channel></rss><item><title>"),
        "<item>1</item><item>2</item>",
        "<h1>Error</h1><p>Try later</p>",
        "<html><body>Q&A<br></body></html>",
        "Service unavailable",
    ],
)
def test_xml_that_may_lack_rows_is_refused(read, body):
    assert read("format: xml\neach: //item\nfields: {t: ''}", body).failure.kind == "parse"


@given(
    st.lists(st.sampled_from(["&", "&#", "0;", "&#xD83D;", "<", "]]>", "\b", "<a:b:c/>", "<:a/>", "é", ";"]))
)
def test_no_sloppiness_raises_or_loses_a_row_in_silence(read, pieces):
    extracted = read("format: xml\neach: //item\nfields: {t: title}", feed("".join(pieces)))
    assert extracted.failure.kind == "parse" if extracted.failure else len(extracted.rows) == 2


XHTML = '<html xmlns="http://www.w3.org/1999/xhtml"><head>{}</head><body><p>One</p>{}<p>Two</p></body></html>'


@pytest.mark.parametrize("content_type", ["application/xhtml+xml", "text/html"])
@pytest.mark.parametrize(
    "markup",
    ['<script src="a/b.js"/>', "<title />", "<textarea/>", "<iframe src='x'/>", "<style/>", "<select/>"],
)
def test_a_self_closed_element_does_not_hide_an_xhtml_page(read, content_type, markup):
    body = XHTML.format('<script>a = "<script/>"</script>', markup)
    rows = read("each: body > p\nfields: {t: ''}", body, headers={"Content-Type": content_type}).rows
    assert rows == [{"t": "One"}, {"t": "Two"}]


def test_only_xhtml_served_as_xml_closes_other_elements(read):
    body = XHTML.format("", "<div/><p>a<br/><![CDATA[<b>]]></p>")
    spider = "fields: {div: div, p: {css: p, all: true}}"
    as_xml = read(spider, body, headers={"Content-Type": "application/xhtml+xml"})
    assert as_xml.rows == [{"div": "", "p": ["One", "a <b>", "Two"]}]
    assert read(spider, body).rows[0]["div"].endswith("Two")


def test_local_name_has_no_prefix_where_names_clash(read):
    spider = "format: xml\neach: //r/*\nfields: {name: local-name(), first: 'local-name(../*[1])'}"
    rows = read(spider, '<r xmlns:m="urn:m"><m:title/><title/></r>').rows
    assert [(row["name"], row["first"]) for row in rows] == [("title", "title")] * 2


def test_a_name_with_two_colons(field):
    assert field("//c", "<r><a:b:c>1</a:b:c></r>", "xml") == "1"


@pytest.mark.parametrize("html", ["<p>one<p>two", "a <b>c", "<a href=x>y</a>", "<P>x</p>", "x</div>"])
def test_loose_html_in_a_description_costs_no_row(read, html):
    items = "".join(f"<item><description>{text}</description></item>" for text in (html, "<b>b</b>"))
    extracted = read("format: xml\neach: //item\nfields: {x: description}", f"<rss>{items}</rss>")
    assert [row["x"] for row in extracted.rows] == [html, "b"]
    assert "not well-formed" in extracted.warnings[0].message


def test_a_description_that_is_never_closed_swallows_no_row(read):
    feed = "<rss><item><description>a</item><item><description>b</description></item></rss>"
    assert read("format: xml\neach: //item\nfields: {x: description}", feed).failure.kind == "parse"
