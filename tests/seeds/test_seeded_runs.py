"""Seeds from files and sitemaps, through the real command."""

import gzip

from local_site import Reply


def test_every_row_of_a_sheet_comes_back_with_its_own_columns_first(project, site):
    site.pages["/sku/1"] = "<h1>in stock</h1>"
    (project.folder / "in.csv").write_text("SKU;Name\r\n1;Oak\r\n2;Elm\r\n1;Oak\r\n", encoding="utf-16")
    project.spider("""
        seeds: {rows_from: in.csv, url: "SITE/sku/{{ row.sku }}", carry: row}
        allow_status: 404
        fields: {state: h1}
        outputs: out.csv
    """)
    project.run()
    lines = (project.folder / "out.csv").read_text(encoding="utf-8-sig").splitlines()
    assert [line.rpartition(",")[0] for line in lines] == [
        "SKU,Name,state",
        "1,Oak,in stock",
        "2,Elm,",
        "1,Oak,in stock",
    ]


def test_sitemaps_are_walked_once_and_a_broken_one_is_a_failure(project, site):
    urlset = f"<urlset><url><loc>{site.url}/oak</loc><lastmod>2025-01-02</lastmod></url></urlset>"
    site.pages |= {
        "/map": "".join(f"Sitemap: /{name}\n" for name in ("map", "a.gz", "b.xml", "c.xml")),
        "/a.gz": Reply(gzip.compress(urlset.encode())),
        "/b.xml": urlset,
        "/c.xml": "<html>Sign in</html>",
        "/oak": "<h1>Oak</h1>",
    }
    project.spider('seeds: {sitemap: SITE/map, carry: {changed: "{{ row.lastmod }}"}}\nfields: {name: h1}')
    project.run(exits=1)
    assert project.records() == [{"changed": "2025-01-02", "name": "Oak"}]
    assert project.failures == {"/c.xml": "parse"}
    assert sorted(site.paths) == ["/a.gz", "/b.xml", "/c.xml", "/map", "/oak"]


def test_a_sitemap_may_be_as_large_as_its_protocol_allows(project, site):
    urlset = f"<urlset><url><loc>{site.url}/oak</loc></url>".ljust(50 * 2**20 - 9) + "</urlset>"
    site.pages |= {
        "/map": urlset,
        "/map.gz": Reply(gzip.compress(urlset.encode(), 1)),
        "/oak": "<h1>Oak</h1>",
    }
    project.spider("seeds: [{sitemap: SITE/map}, {sitemap: SITE/map.gz}]\nfields: {name: h1}")
    project.run()
    assert project.records() == [{"name": "Oak"}]
