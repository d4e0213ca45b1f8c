"""collector diff, on SQLite and PostgreSQL."""

import json

from local_site import Reply, json_reply

SHOP = """
seeds: SITE/1
pagination: {next: a.next}
follow: {links: li a, page: item}
pages: {item: {key: name, fields: {name: h1, change: p}}}
outputs: shop.csv
"""


def listing(names, following=None):
    links = "".join(f"<li><a href=/{name}>.</a>" for name in names)
    return f"<ul>{links}</ul>" + (f"<a class=next href=/{following}>.</a>" if following else "")


def stock(project):
    project.site.pages |= {f"/{name}": f"<h1>{name}</h1><p>1</p>" for name in "abcde"}
    project.site.pages |= {"/1": listing("ab", 2), "/2": listing("cd")}
    project.spider(SHOP)


def names(project, *options):
    found = json.loads(project.run("diff", "spider.yaml", "--json", *options).stdout)
    return {kind: "".join(each.get("after", each)["name"] for each in found[kind]) for kind in found}


def test_a_record_is_unknown_if_its_page_failed_or_was_not_reached(project, site, state):
    stock(project)
    project.run("run", "spider.yaml", *state)
    site.pages |= {"/2": Reply(status=503), "/1": listing("abe", 2), "/a": "<h1>a</h1><p>2</p>"}
    project.run("run", "spider.yaml", *state, exits=1)
    assert names(project, *state) == {"added": "e", "removed": "", "changed": "a", "unknown": "cd"}
    site.pages |= {"/2": listing("c"), "/b": Reply(status=503)}
    project.run("run", "spider.yaml", *state, exits=1)
    assert names(project, "--from", "1", *state) == {
        "added": "e",
        "removed": "d",
        "changed": "a",
        "unknown": "b",
    }
    assert "kept: 1, 2." in project.run("diff", "spider.yaml", "--from", "3", *state, exits=2).stderr


def test_a_link_that_was_always_broken_hides_no_removal(project, site):
    site.pages["/"] = [f"<h1>home</h1>{listing(each)}" for each in ("abx", "ax")]
    site.pages |= {"/a": "<h1>a</h1>", "/b": "<h1>b</h1>"}
    project.spider("seeds: SITE/\nfollow: {links: a}\nkey: name\nfields: {name: h1}")
    project.run(exits=1)
    project.run(exits=1)
    assert names(project) == {"added": "", "removed": "b", "changed": "", "unknown": ""}


def test_what_a_limit_left_is_unknown_and_is_no_change(project, site):
    stock(project)
    project.run()
    project.run("run", "spider.yaml", "--set", "limits.max_pages=2")
    said = project.run("diff", "spider.yaml", "--exit-code").stdout
    assert "0 added, 0 removed, 0 changed, 3 unknown." in said


def test_a_failed_page_is_told_although_its_cursor_differs(project, site):
    site.pages["/"] = [json_reply({"items": [{"name": "a"}], "next": cursor}) for cursor in "xy"]
    site.pages |= {"/?c=x": json_reply({"items": [{"name": "b"}]}), "/?c=y": Reply(status=500)}
    project.spider("seeds: SITE/\nformat: json\neach: items\nkey: name\npagination: {param: c, cursor: next}")
    project.run()
    project.run(exits=1)
    assert names(project) == {"added": "", "removed": "", "changed": "", "unknown": "b"}


def test_changes_are_written_as_records_and_never_over_the_spiders_own(project, site):
    stock(project)
    project.run()
    site.pages |= {"/2": listing("ce"), "/a": "<h1>a</h1><p>2</p>"}
    project.run()
    project.run("diff", "spider.yaml", "--exit-code", "-o", "changes.csv", exits=1)
    rows = (project.folder / "changes.csv").read_text(encoding="utf-8").replace(site.url, "").splitlines()
    assert rows == ["change,name,change_2,source_url", "added,e,1,/e", "removed,d,1,/d", "changed,a,2,/a"]
    assert "own records" in project.run("diff", "spider.yaml", "-o", "./shop.csv", exits=2).stderr
    project.run()
    project.run("diff", "spider.yaml", "--exit-code", "-o", "changes.csv")
    assert len((project.folder / "changes.csv").read_text(encoding="utf-8").splitlines()) == 1


def test_a_withheld_run_is_warned_of_and_then_passed_over(project, site):
    site.pages["/"] = [json_reply([{"name": name} for name in each]) for each in ("abcdef", "a", "abcdeg")]
    project.spider('seeds: SITE/\nformat: json\neach: "@"\nkey: name\nexpect: {max_drop: 0.5}')
    project.run()
    project.run(exits=1)
    assert "run 2 shrank against run 1" in project.run("diff", "spider.yaml").stderr
    project.run()
    assert names(project) == {"added": "g", "removed": "f", "changed": "", "unknown": ""}
