import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from collector.author.misses import explain_misses
from collector.model import Request, Response, RunTimes, Visit
from collector.spider.css import css_problem
from collector.spider.load import parse_spider

URL = "https://a.example/"
HTML = """
<meta property="og:title" content="Trees"><h2 id=heading>Trees</h2>
<table id=rates><tr><th>Zone</th><th>Unit cost</th></tr><tr><td>North</td><td>4</td></tr></table>
<div class=card data-sku=7><h3><a href=/oak>Oak</a></h3><span class=price_color>£5</span>
  <img src=oak.png><dl><dt>Weight (kg)</dt><dd>3</dd></dl></div>
<script type=application/json id=state>{"shop": {"name": "Wood"}}</script>
"""
JSON = '{"data": {"results": [{"id": 1, "user": {"login": "x1"}, "first-name": "A", "note": null}]}}'
XML = "<rss><channel><item><title>A</title><pubDate>today</pubDate></item></channel></rss>"


def explained(spider_text, body):
    spider = parse_spider(f"seeds: [{URL}]\n{spider_text}", Path("spider.yaml"))
    response = Response(URL, 200, (), body.encode(), 0)
    misses = explain_misses(spider, RunTimes("2026-01-01T00:00:00Z"), Visit(Request(URL), "start"), response)
    return "\n".join(line for miss in misses for line in (miss.summary, *miss.hints))


@pytest.mark.parametrize(
    ("selector", "hint"),
    [
        (".price-color", 'Near miss: .price_color finds "£5"'),
        (".price", "Near miss: .price_color"),
        ("'#price_color'", "Near miss: .price_color"),
        ("price_color", "Near miss: .price_color"),
        ("spam.price::text", "Near miss: span.price_color::text"),
        ("h3.price_color", "Near miss: .price_color"),
        ("dl .price_color", "Near miss: .price_color"),
        ("img::attr(data-src)", "Near miss: the attribute src"),
        ("'+ #stat'", "Near miss: + #state"),
        ("h4 a", 'Near miss: h3 a finds "Oak"'),
        ("'> a'", "Near miss: a finds"),
        ("'a[herf]'", "Near miss: a[href]"),
        ("'a[href=\"/oaks\"]'", 'Near miss: a[href="/oak"]'),
        ("h3 a.title", 'Its start, h3 a, finds "Oak"'),
        ("h3 b", "Inside are: a"),
        (".zzz", "Inside are: span.price_color"),
        ("'#heading'", 'Outside the row it finds "Trees". Add `from: page`'),
        (".card", "It matches the row itself"),
        ("img", "To read an attribute, add `attr`: it has src"),
        ("{css: img, attr: data-src}", "Near miss: the attribute src"),
        ("{css: h3, attr: href}", "An element inside has href: add a"),
        ("{label: Weight}", "Near miss: the label Weight (kg)"),
        ("{xpath: './/span[@class=\"price\"]'}", 'Near miss: .//span[@class="price_color"]'),
        ("{xpath: a}", "Near miss: .//a"),
        ("{css: h3, regex: oak}", "(?i)oak matches"),
        ("{css: h3, type: number}", 'It finds "Oak", of which its later steps'),
        ("{before: h1}", "Near miss: h2"),
        ("{before: dl}", "nothing before the rows"),
        ("{pairs: h3}", "holds no labels"),
        ("{metadata: opengraph.titel}", 'Near miss: opengraph.title finds "Trees"'),
        ("{metadata: 'jsonld[0].name'}", "The keys here: jsonld, microdata, opengraph"),
        ("{from: page, css: '#state', jmespath: name}", 'Near miss: shop.name finds "Wood"'),
        ("{css: h3, jmespath: name}", "neither JSON nor a JavaScript literal"),
        ("{css: .zzz, default: 0}", "so its default was used"),
    ],
)
def test_a_field_in_html(selector, hint):
    assert hint in explained(f"each: .card\nfields:\n  x: {selector}", HTML)


@pytest.mark.parametrize(
    ("spider", "body", "hint"),
    [
        ("each: .cards\nfields: {x: h3}", HTML, "each: {css: .cards} found nothing.\nNear miss: .card"),
        ("each: table > tr\nfields: {x: td}", HTML, "Near miss: table tr finds 2"),
        ("each: {table: '#prices'}", HTML, "The tables here: table#rates"),
        ("each: {table: '#rates'}\nfields: {x: Cost}", HTML, "Near miss: the column Unit cost"),
        ("follow: {links: h2 a}", HTML, "follow[0].links: {css: h2 a} found nothing.\nNear miss: h3 a"),
        ("pagination: {next: a.next}", HTML, "right only on a last page"),
        ("format: json\neach: results", JSON, "Near miss: data.results"),
        ("format: json\neach: data.items", JSON, "The keys under data: results"),
        ("format: json\neach: data.results\nfields: {x: user.logon}", JSON, "Near miss: user.login"),
        ("format: json\neach: data.results\nfields: {x: first_name}", JSON, 'Near miss: "first-name"'),
        ("format: json\neach: data.results\nfields: {x: note}", JSON, "its value is null or empty"),
        ("format: json\nfields: {x: data.results.id}", JSON, "Near miss: data.results[].id"),
        ("format: xml\neach: //item\nfields: {x: pubdate}", XML, 'Near miss: pubDate finds "today"'),
        ("format: xml\neach: /rss/item\nfields: {x: title}", XML, "Near miss: /rss//item"),
        (
            "format: xml\neach: //i\nfields: {x: m:titel}",
            "<i><title/><m:title>B</m:title></i>",
            "miss: m:title",
        ),
        ("format: csv\nfields: {x: prize}", "name,price\nOak,5\n", "Near miss: the column price"),
        ("format: text\nfields: {x: {regex: Elm}}", "Oak", 'It was tried on "Oak"'),
        ("fields: {x: h1}", "<div id=root></div><script src=app.js></script>", "built by JavaScript"),
    ],
)
def test_other_places_and_formats(spider, body, hint):
    assert hint in explained(spider, body)


def test_what_is_found_in_any_row_or_by_any_alternative_is_no_miss():
    assert explained("each: p\nfields: {x: b, y: [u, i]}\nfail_if: .error", "<p><b>1</b><p><i>2</i>") == ""


def test_a_page_with_its_own_text_is_not_blamed_on_javascript():
    assert "JavaScript" not in explained("fields: {x: h1}", f"<p>{'Text. ' * 30}<script src=a.js></script>")


PIECES = ["div", "h3", ".card", ".pric", "#x", " ", ">", "+", ",", "[href]", '[a="b c"]', ":not(b)", "::text"]


@given(st.lists(st.sampled_from([*PIECES, ":contains('a b')", r".a\:b", "*"]), min_size=1, max_size=6))
def test_any_valid_css_is_explained_or_found(pieces):
    css = "".join(pieces)
    if not css_problem(css):
        text = explained(f"each: .card\nfields:\n  x: {json.dumps(css)}", HTML)
        assert text == "" or text.startswith("fields.x: ")
