import json

import pytest
from local_site import Reply, json_reply, redirect

SHOP = """
    seeds: [SITE/]
    pagination: {next: a.next}
    follow: {links: a.item, page: item}
    pages: {item: {fields: {name: h1}}}
"""


def tried(project, *arguments, **options):
    return json.loads(project.run("try", "spider.yaml", "--json", *arguments, **options).stdout)


def test_one_page_is_read_and_nothing_is_stored(project, site):
    site.pages["/"] = (
        "<a class=item href=/a>.</a><a class=item href=//far.example/>.</a><a class=next href=/2>.</a>"
    )
    project.spider(SHOP)
    result = project.run("try", "spider.yaml", "--json")
    assert json.loads(result.stdout) == {"records": [], "links": [f"{site.url}/a"], "next": f"{site.url}/2"}
    assert "Skipped 1 (scope)" in result.stderr
    assert site.paths == ["/"]
    assert [path.name for path in project.folder.iterdir()] == ["spider.yaml"]


def test_records_are_a_table_in_which_scraped_text_stays_text(project, site):
    site.pages["/"] = "<p><b>[red]Oak\x1b[2J :smile:</b><i>x</i><p><b>Elm</b><i>7</i>"
    project.spider("seeds: [SITE/]\neach: p\nfields: {name: b, n: {css: i, type: integer}}")
    result = project.run("try", "spider.yaml")
    rows = [line.split() for line in result.stdout.splitlines()]
    assert rows[-2:] == [["[red]Oak\\x1b[2J", ":smile:", "null"], ["Elm", "7"]]
    assert "Warning for n: " in result.stderr


def test_a_page_type_is_found_by_walking_from_the_seeds(project, site):
    site.pages |= {
        "/robots.txt": "User-agent: *\nDisallow: /closed",
        "/": "<a class=next href=/2>.</a>",
        "/2": "<a class=item href=/closed>.</a><a class=item href=/a>.</a><a class=item href=/b>.</a>",
        "/a": redirect("/oak"),
        "/oak": "<h1>Oak</h1>",
    }
    project.spider(SHOP)
    assert tried(project, "--page", "item")["records"] == [{"name": "Oak", "source_url": f"{site.url}/oak"}]
    assert site.paths == ["/", "/2", "/a", "/oak"]


def test_a_walk_that_finds_no_such_page_says_so(project, site):
    site.pages["/"] = "<p>Closed"
    project.spider(SHOP)
    assert 'No page of type "item"' in project.run("try", "spider.yaml", "--page", "item", exits=1).stderr


def test_a_later_seed_is_found_behind_a_huge_one(project, site):
    site.pages["/last"] = "<h1>Last</h1>"
    project.spider("""
        seeds:
          - {url: "SITE/{{ n }}", for: {n: {from: 1, to: 900000000}}}
          - {url: SITE/last, page: other}
        pages: {other: {fields: {name: h1}}}
    """)
    assert tried(project, "--page", "other")["records"][0]["name"] == "Last"


def test_the_first_seed_keeps_its_body_auth_and_carried_values(project, site, other_site):
    site.pages["/api"] = other_site.pages["/api"] = json_reply({"id": 1})
    project.spider("""
        seeds: [{url: SITE/api, json: {q: oak}, carry: {topic: trees}}]
        auth: {bearer: "{{ env.TOKEN }}"}
        format: json
        fields: {id: id, label: {value: "{{ topic }}-{{ id }}"}}
    """)
    env = {"TOKEN": "a-long-token"}
    assert tried(project, env=env)["records"][0]["label"] == "trees-1"
    assert json.loads(site.log[-1].body) == {"q": "oak"}
    assert site.log[-1].headers["Authorization"] == "Bearer a-long-token"
    assert tried(project, f"{other_site.url}/api", env=env)["records"][0]["topic"] is None
    assert "Authorization" not in other_site.log[-1].headers
    assert "TOKEN" in project.run("try", "spider.yaml", exits=2).stderr


def test_a_sitemap_seed_gives_its_first_page(project, site):
    site.pages |= {
        "/index.xml": f"<sitemapindex><sitemap><loc>{site.url}/map.xml</loc></sitemap></sitemapindex>",
        "/map.xml": f"<urlset><url><loc>{site.url}/a</loc></url><url><loc>{site.url}/b</loc></url></urlset>",
        "/a": "<h1>A</h1>",
    }
    project.spider("seeds: [{sitemap: SITE/index.xml}, SITE/later]\nfields: {name: h1}")
    assert tried(project)["records"][0]["name"] == "A"


def test_merged_rows_are_shown_with_their_links(project, site):
    site.pages["/"] = "<p><a href=/a>Oak</a><p><a href=/b>Elm</a>"
    project.spider("""
        seeds: [SITE/]
        each: p
        fields: {name: a}
        follow: {links: a, page: item, merge: true}
        pages: {item: {fields: {price: b}}}
    """)
    shown = project.run("try", "spider.yaml").stdout
    assert "2 rows to merge" in shown
    assert "Elm" in shown
    assert f"item  {site.url}/b" in shown
    assert "price" not in shown


def test_a_page_number_in_the_url_is_kept(project, site):
    site.pages["/?p=3"] = "<p>Oak"
    project.spider("seeds: [SITE/]\neach: p\nfields: {name: ''}\npagination: {param: p, start: 1}")
    assert tried(project, f"{site.url}/?p=3")["next"] == f"{site.url}/?p=4"


def test_a_saved_file_needs_no_network_and_no_secret(project, site):
    (project.folder / "saved.html").write_text("<h1>Café</h1><p class=price_color>5</p>", encoding="utf-16")
    project.spider("""
        seeds: [SITE/]
        auth: {bearer: "{{ env.UNSET_TOKEN }}"}
        fields: {name: h1, cost: .price-color}
    """)
    result = project.run("try", "spider.yaml", "saved.html")
    assert "Café" in result.stdout
    assert 'Near miss: .price_color finds "5"' in result.stderr
    assert site.log == []


def test_a_missing_required_field_is_explained_and_is_no_failure(project, site):
    site.pages["/"] = "<h2>Oak</h2>"
    project.spider("seeds: [SITE/]\nfields: {name: {css: h1, required: true}}")
    assert "Near miss: h2" in project.run("try", "spider.yaml").stderr


@pytest.mark.parametrize(
    ("page", "words"), [(Reply(status=404), "404"), ("<p>" + "a" * 60 + "!", "limits.extract_timeout")]
)
def test_a_page_that_cannot_be_read_is_exit_1(project, site, page, words):
    site.pages["/"] = page
    project.spider("seeds: [SITE/]\nfields: {x: {css: p, regex: '^(a+)+$'}}\nlimits: {extract_timeout: 2}")
    assert words in project.run("try", "spider.yaml", exits=1).stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--page", "itme"], 'Did you mean "item"?'),
        (["shop.example/a"], "There is no file"),
        (["."], "Cannot read"),
        (["ftp://shop.example/"], "not an http or https URL"),
    ],
)
def test_bad_usage_is_named(project, arguments, words):
    project.spider(SHOP)
    assert words in project.run("try", "spider.yaml", *arguments, exits=2).stderr


def test_scope_is_checked_at_every_hop(project, site):
    site.pages.update({"/": "<a class=item href=/out>.</a><a class=item href=/b>.</a>", "/b": "<h1>B</h1>"})
    site.pages.update({"/out": redirect("/private"), "/private": redirect("/a"), "/a": "<h1>A</h1>"})
    project.spider(SHOP + "    scope: {exclude: private}")
    assert tried(project, "--page", "item")["records"][0]["name"] == "B"
    assert "out of scope" in project.run("try", "spider.yaml", f"{site.url}/out", exits=1).stderr
    assert "/private" not in site.paths


def test_an_allowed_redirect_is_not_followed_and_processors_are_said_to_be_left_out(project, site):
    site.pages["/"] = redirect("/login")
    project.spider("seeds: SITE/\nfields: {t: h1}\nallow_status: [301, 302]\nprocessors: {use: crawler-html}")
    assert "Processors are not called" in project.run("try", "spider.yaml").stderr
    assert site.paths == ["/"]
