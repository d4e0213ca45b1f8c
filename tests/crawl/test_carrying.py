"""What a seed or a record hands on to the pages that it leads to."""

import json

from local_site import json_reply

from collector.spider.load import parse_spider

NAMES = """
    seeds: {rows_from: names.csv, url: SITE/, for: {year: [2024]}}
    follow: {links: a, page: search}
    pages:
      search: {follow: {url: "/find/{{ row.name }}", page: result}}
      result:
        fields:
          hit: h1
          asked: {value: "{{ row.name }} {{ year }}"}
          year: h2
          again: {value: "{{ year }}"}
        pagination: {next: a}
"""


def test_a_seeds_names_are_known_on_later_pages_unless_a_field_has_the_name(project, site):
    (project.folder / "names.csv").write_text("name\nash\nelm\n")
    site.pages |= {"/": "<a href=/search>.</a>", "/search": "", "/more": "<h1>More</h1>"}
    site.pages |= {"/find/ash": "<h1>Ash</h1><h2>1999</h2><a href=/more>.</a>", "/find/elm": "<h1>Elm</h1>"}
    project.spider(NAMES)
    project.run()
    assert project.records() == [
        {"hit": "Ash", "asked": "ash 2024", "year": "1999", "again": "1999"},
        {"hit": "More", "asked": "ash 2024", "year": None, "again": None},
        {"hit": "Elm", "asked": "elm 2024", "year": None, "again": None},
    ]
    assert site.paths.count("/search") == 1
    for address, asked in (([], "ash 2024"), ([f"{site.url}/more"], None)):
        tried = project.run("try", "spider.yaml", *address, "--page", "result", "--json")
        assert json.loads(tried.stdout)["records"][0]["asked"] == asked
    project.run("test", "spider.yaml", "--record")
    project.run("test", "spider.yaml")


def test_pages_stay_shared_where_no_later_template_needs_a_seeds_name(tmp_path):
    def seed(text):
        text = "seeds: {url: 'http://a.test/{{ id }}', for: {id: [1, 2]}}\n" + text
        return parse_spider(text, tmp_path / "spider.yaml").seeds[0]

    assert seed("fields: {t: h1}\nfollow: {links: a}").shares_pages
    assert seed("fields: {id: h1}\nfollow: {url: '/{{ id }}'}").shares_pages
    assert seed("format: json\neach: a\nfollow: {url: '/{{ id }}', page: b}\npages: {b: {}}").shares_pages
    assert not seed("fields: {t: {value: '{{ id }}'}}").shares_pages


def test_a_rule_carries_values_from_each_record_which_is_still_written(project, site):
    site.pages |= {"/": json_reply([{"id": 7, "to": "/a"}, {"id": 8, "to": "/a"}]), "/a": "<h1>Ash</h1>"}
    project.spider("""
        seeds: [SITE/]
        format: json
        each: "@"
        dataset: orders
        follow: {links: to, page: line, carry: {order: "{{ id }}", _twice: "{{ id * 2 }}"}}
        pages: {line: {fields: {name: h1, twice: {value: "{{ _twice }}"}}}}
        outputs: [out.json]
    """)
    project.run()
    assert [order["id"] for order in project.records("out.orders.json")] == [7, 8]
    assert project.records("out.json") == [{"order": n, "name": "Ash", "twice": 2 * n} for n in (7, 8)]
    assert site.paths == ["/", "/a"]


def test_carrying_round_a_circle_of_links_ends(project, site):
    site.pages |= {"/a": "<h1>A</h1><a href=/b>.</a>", "/b": "<h1>B</h1><a href=/a>.</a>"}
    project.spider("seeds: [SITE/a]\nfields: {t: h1}\nfollow: {links: a, carry: {parent: '{{ t }}'}}")
    project.run()
    assert [(record.get("parent"), record["t"]) for record in project.records()] == [
        (None, "A"),
        ("A", "B"),
        ("B", "A"),
    ]
