import gzip
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from collector.model import Response, Role, RunTimes
from collector.seeds.sitemaps import read_sitemap
from collector.seeds.stream import stream_seeds
from collector.spider.load import parse_spider

SITE = "https://a.example"
RUN = RunTimes("2025-01-02T03:04:05Z")
URLSET = """
<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="urn:image">
  <url>
    <image:image><image:loc>SITE/a.png</image:loc></image:image>
    <loc> SITE/a?x=1&amp;y=2&z=3 </loc><lastmod>2025-01-02</lastmod>
  </url>
  <url><loc><![CDATA[SITE/b?x&y]]></loc></url>
</urlset>
"""
PAGES = ["/a?x=1&y=2&z=3", "/b?x&y"]


def read(body, options="", status=200, encode=str.encode, run=RUN):
    text = f"seeds: {{sitemap: {SITE}/map, {options}}}\nfields: {{t: h1}}\nlimits: {{max_body: 100KB}}"
    spider = parse_spider(text, "shop.yaml")
    [extracted] = stream_seeds(spider, RUN)
    [link] = extracted.links
    assert link.visit.role == Role.SITEMAP
    response = Response(f"{SITE}/map", status, (), encode(body.replace("SITE", SITE)), 0.0)
    return read_sitemap(spider, link.visit, response, run)


def found(extracted, role=Role.PAGE):
    assert extracted.failure is None
    assert {link.visit.role for link in extracted.links} <= {role}
    return [link.visit.request.url.removeprefix(SITE) for link in extracted.links]


@pytest.mark.parametrize(
    "encode",
    [
        str.encode,
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
        lambda text: gzip.compress(gzip.compress(text.encode())),
    ],
)
def test_a_urlset_however_it_is_sent(encode):
    assert found(read(URLSET, encode=encode)) == PAGES


@pytest.mark.parametrize(
    "body",
    [
        "SITE/a\r\n\r\nSITE/b\r\n",
        "<s:urlset xmlns:s='urn:s'><s:url><s:loc>/a</s:loc></s:url>"
        "<s:url><s:loc>SITE/b</s:loc></s:url></s:urlset>",
        "<rss><channel><link>SITE</link>"
        "<item><link>SITE/a</link></item><item><link>/b</link></item></channel></rss>",
        "<feed><entry><link rel='edit' href='/x'/><link href='/a'/></entry>"
        "<entry><link href='/b'/></entry></feed>",
    ],
)
def test_other_forms_of_sitemap(body):
    assert found(read(body)) == ["/a", "/b"]


@pytest.mark.parametrize(
    "body",
    [
        "User-agent: *\nDisallow:\nsitemap : SITE/1.xml # news\nSitemap: /2.xml",
        "<sitemapindex><sitemap><loc>SITE/1.xml</loc></sitemap>"
        "<sitemap><loc>/2.xml</loc></sitemap></sitemapindex>",
    ],
)
def test_an_index_leads_to_sitemaps_which_match_does_not_filter(body):
    assert found(read(body, "match: /news/"), Role.SITEMAP) == ["/1.xml", "/2.xml"]


def test_match_where_and_carry_apply_to_pages():
    assert found(read(URLSET, "exclude: z=3")) == PAGES[1:]
    recent = read(URLSET, """where: "{{ row.lastmod > '2025' }}", carry: {changed: "{{ row.lastmod }}"}""")
    assert (found(recent), recent.skipped) == (PAGES[:1], {"where": 1})
    assert recent.links[0].visit.carried == {"changed": "2025-01-02"}


def test_carry_row_holds_each_entry():
    first, second = read(URLSET, "carry: row").rows
    assert (first.record["lastmod"], first.record["t"], second.record["lastmod"]) == (
        "2025-01-02",
        None,
        None,
    )
    assert "" != first.links[0].visit.lineage != second.links[0].visit.lineage


def test_a_bad_entry_is_skipped_and_named():
    extracted = read("<urlset><url><loc>nowhere</loc></url><url/><url><loc>SITE/a</loc></url></urlset>")
    assert (found(extracted), extracted.skipped) == (["/a"], {"bad_url": 2})
    assert extracted.warnings[0].sample == "nowhere"


@pytest.mark.parametrize(
    ("body", "says"),
    [
        ("<!DOCTYPE html><html><p>Sign in", "Sign in"),
        ("Not found", "Not found"),
        ("", "empty"),
        (URLSET[:-30], "well-formed"),
        ("User-agent: *\nDisallow:", "names no sitemap"),
        ('<!DOCTYPE urlset [<!ENTITY e "SITE/a">]><urlset><url><loc>&e;</loc></url></urlset>', "entities"),
    ],
)
def test_junk_is_a_failure(body, says):
    extracted = read(body)
    assert (extracted.failure.kind, extracted.links) == ("parse", [])
    assert says in extracted.failure.error


def test_an_error_status_a_cut_archive_and_a_huge_one_are_failures():
    assert read(URLSET, status=404).failure.kind == "http_status"
    assert read(URLSET, encode=lambda text: gzip.compress(text.encode())[:-9]).failure.kind == "parse"
    assert read(" " * 1_000_000, encode=lambda text: gzip.compress(text.encode())).failure.kind == "too_large"


@given(st.integers(0, len(URLSET)), st.binary(max_size=4))
def test_any_damage_gives_pages_or_a_failure(position, noise):
    extracted = read(URLSET, encode=lambda text: text.encode()[:position] + noise + text.encode()[position:])
    assert extracted.failure or extracted.links or extracted.skipped


def test_a_seeds_headers_go_to_its_sitemaps_and_its_pages():
    [nested] = read("Sitemap: SITE/1.xml", "headers: {Accept-Language: de}").links
    [page] = read("SITE/a", "headers: {Accept-Language: de}").links
    assert nested.visit.request.headers == page.visit.request.headers == (("Accept-Language", "de"),)


def lastmods(body):
    return [
        (row.record["loc"].removeprefix(SITE), row.record["lastmod"]) for row in read(body, "carry: row").rows
    ]


def test_every_loc_of_an_entry_is_read():
    shared = "<url><loc>SITE/a</loc><loc>SITE/b</loc><lastmod>2024</lastmod></url>"
    own = "<url><loc>SITE/c</loc><lastmod>2025</lastmod><loc>SITE/d</loc><lastmod>2026</lastmod></url>"
    assert lastmods(f"<urlset>{shared}{own}<loc>SITE/e</loc></urlset>") == [
        *[("/a", "2024"), ("/b", "2024"), ("/c", "2025"), ("/d", "2026"), ("/e", None)]
    ]
    for root in ("sitemapindex", "urlset"):
        index = f"<{root}><sitemap><loc>/1</loc><loc>/2</loc></sitemap></{root}>"
        assert found(read(index), Role.SITEMAP) == ["/1", "/2"]


@pytest.mark.parametrize(
    ("root", "date"),
    [
        ("rss", "<pubDate>Mon, 01 Dec 2025 12:00:00 +0200</pubDate>"),
        ("rss", "<pubDate>1 Dec 25 05:00 EST</pubDate>"),
        (
            "rss",
            "<pubDate>Sat, 01 Nov 2025 00:00:00 GMT</pubDate><a:updated>2025-12-01T10:00:00Z</a:updated>",
        ),
        ("rdf:RDF", "<dc:date>2025-12-01T10:00:00Z</dc:date>"),
        ("feed", "<published>2025-12-01T10:00:00Z</published>"),
    ],
)
def test_a_feeds_date_is_lastmod(root, date):
    entry = "entry" if root == "feed" else "item"
    body = f"<{root}><{entry}><link>SITE/a</link>{date}</{entry}></{root}>"
    assert lastmods(body) == [("/a", "2025-12-01T10:00:00Z")]


# The last run began at 03:00 UTC on 2 January, when it was still the 1st in America.
KEPT = [
    "2025-01-01",
    "2025-01-01T22:30:00-05:00",
    "2025-01-01T16:00:00",
    "2025-01",
    "2025-01-02T03:00Z",
    "soon",
    "",
]
DROPPED = ["2024-12-31", "2025-01-02T11:00:00+09:00", "2024-11", "Wed, 01 Jan 2025 10:00:00 GMT"]
DATED = "".join(
    f"<url><loc>SITE/{n}</loc><lastmod>{at}</lastmod></url>" for n, at in enumerate(KEPT + DROPPED)
)
LATER_RUN = RunTimes("2025-01-03T03:00:00Z", "2025-01-02T03:00:00Z")


def test_the_documented_recipe_misses_no_change():
    manual = (Path(__file__).parents[2] / "docs/spiders.md").read_text(encoding="utf-8")
    [recipe] = re.findall(r"^ +(where: .*lastmod.*)", manual, re.MULTILINE)
    assert len(found(read(f"<urlset>{DATED}</urlset>", recipe))) == len(KEPT + DROPPED)
    later = read(f"<urlset>{DATED}</urlset>", recipe, run=LATER_RUN)
    assert (found(later), later.warnings) == ([f"/{n}" for n in range(len(KEPT))], [])


def test_comparing_lastmod_as_text_warns_of_what_it_may_miss():
    where = 'where: "{{ row.lastmod >= run.previous[:10] }}"'
    warning = read(f"<urlset>{DATED}</urlset>", where, run=LATER_RUN).warnings[0]
    assert "maybe_after" in warning.message
    assert warning.sample == f"2025-01-01 {SITE}/0"


@pytest.mark.parametrize(
    "body",
    [
        f"Notice: undefined index in map.php\n{URLSET}",
        f"<br />\n<b>Warning</b>: headers already sent{URLSET}",
        f"<!-- cached -->{URLSET}",
        f"{URLSET}<script src='/stats.js'></script>",
        URLSET.replace("</lastmod>", "</lastmod><image:title>\b1 < 2 &#0;</image:title>"),
    ],
)
def test_sloppy_xml_is_read_with_a_warning(body):
    extracted = read(body)
    assert found(extracted) == PAGES
    assert "not well-formed" in extracted.warnings[0].message
