import gzip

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


def read(body, options="", status=200, encode=str.encode):
    text = f"seeds: {{sitemap: {SITE}/map, {options}}}\nfields: {{t: h1}}\nlimits: {{max_body: 100KB}}"
    spider = parse_spider(text, "shop.yaml")
    [extracted] = stream_seeds(spider, RUN)
    [link] = extracted.links
    assert link.visit.role == Role.SITEMAP
    response = Response(f"{SITE}/map", status, (), encode(body.replace("SITE", SITE)), 0.0)
    return read_sitemap(spider, link.visit, response, RUN)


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
