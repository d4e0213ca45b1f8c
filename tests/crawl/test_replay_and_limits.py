from catalogue import SPIDER, stock
from local_site import Reply

WALK = "seeds: SITE/\nfollow: {links: a}\nfields: {name: p}\n"


def names(project):
    return [record["name"] for record in project.records()]


def page(name, *links):
    return f"<p>{name}</p>" + "".join(f"<a href=/{link}>.</a>" for link in links)


def test_replay_can_be_narrowed_by_kind_and_by_url(project, site):
    site.pages |= {"/": page("home", "a", "b", "cut"), "/cut": Reply("HTTP/1.1 200", raw=True)}
    project.spider(WALK)
    assert "collector replay spider.yaml" in project.run(exits=1).stderr
    site.pages |= {f"/{name}": page(name) for name in ("a", "b", "cut")}
    site.log.clear()
    project.run("replay", "spider.yaml", "--kind", "http_status", "--match", "/(b|cut)$", exits=1)
    assert site.paths == ["/b"]
    assert project.failures == {"/a": "http_status", "/cut": "connection"}
    project.run("replay", "spider.yaml")
    assert names(project) == ["home", "a", "b", "cut"]


def test_replay_of_empty_pages_uses_the_mended_spider_and_fills_in_new_fields(project, site):
    site.pages |= {"/1": "<p>one</p>", "/2": "<div>two</div>"}
    project.spider('seeds: [SITE/1, SITE/2]\neach: p\nfields: {name: ""}')
    project.run()
    project.spider('seeds: [SITE/1, SITE/2]\neach: p, div\nfields: {name: "", new: {value: 1}}')
    project.run("replay", "spider.yaml", "--empty")
    assert project.records() == [{"name": "one", "new": None}, {"name": "two", "new": 1}]
    assert sorted(site.paths) == ["/1", "/2", "/2"]


def test_a_replay_that_fails_keeps_the_rows_it_had(project, site):
    site.pages["/"] = ["<p><b>kept</b></p><p></p>", Reply(status=503)]
    project.spider("seeds: SITE/\neach: p\nfields: {name: {css: b, required: true}}")
    project.run(exits=1)
    project.run("replay", "spider.yaml", "-o", "after.json", exits=1)
    assert (project.records("after.json"), project.failures) == ([{"name": "kept"}], {"/": "http_status"})


def test_a_page_whose_link_a_replay_removed_moves_to_its_other_parent(project, site):
    site.pages |= {"/": page("home", "a", "b"), "/b": page("b", "c"), "/c": page("c", "x"), "/x": page("x")}
    site.pages |= {"/a": ["<a href=/x>.</a><a href=/y>.</a>", page("a")], "/y": page("y")}
    project.spider(WALK.replace("name: p", "name: {css: p, required: true}"))
    project.run(exits=1)
    assert names(project) == ["home", "x", "y", "b", "c"]
    project.run("replay", "spider.yaml")
    assert names(project) == ["home", "a", "b", "c", "x"]


def test_replay_leaves_the_pages_beyond_a_limit_to_resume(project, site):
    site.pages |= {"/": page("home", "a", "b"), "/a": [Reply(status=404), page("a")], "/b": page("b")}
    project.spider(WALK)
    project.run("run", "spider.yaml", "--set", "limits.max_pages=2", exits=1)
    project.run("replay", "spider.yaml")
    assert (names(project), project.report["status"]) == (["home", "a"], "limited")
    project.run("resume", "spider.yaml")
    assert (names(project), project.report["status"]) == (["home", "a", "b"], "completed")


def test_max_time_is_per_command(project, site):
    expected = stock(site, 2)
    project.spider(SPIDER + "limits: {max_time: 1}\nhttp: {rate: 4}")
    assert "limited" in project.run().stderr
    assert project.report["stats"]["pending_pages"] > 0
    project.run("resume", "spider.yaml", "--set", "limits.max_time=10m", "--set", "http.rate=0")
    assert project.records() == expected


def test_a_limited_run_is_finished_so_run_starts_another(project, site):
    stock(site, 2)
    project.spider(SPIDER + "limits: {max_pages: 5}")
    project.run()
    project.run()
    assert (project.report["run"], len(site.paths)) == (2, 10)


def test_a_deeper_limit_reopens_what_was_too_deep(project, site):
    site.pages |= {"/": page("home", "a", "b"), "/a": page("a", "deep"), "*": page("other")}
    project.spider(WALK)
    project.run("run", "spider.yaml", "--set", "limits={max_pages: 2, max_depth: 1}")
    assert project.report["stats"]["skipped"] == {"depth": 1}
    project.run("resume", "spider.yaml")
    assert sorted(site.paths) == ["/", "/a", "/b", "/deep"]


def test_a_replayed_pages_merged_rows_take_their_new_values_all_the_way_down(project, site):
    site.pages["/"] = "".join(f"<li><b>{b}</b><u>{u}</u><a href=/1>.</a>" for b, u in ("aA", "bB", " C"))
    site.pages |= {"/1": page("one", "2"), "/2": page("two", "1")}
    spider = """
        seeds: SITE/
        each: li
        fields: {row: {css: b, required: true}}
        follow: {links: a, page: detail, merge: true}
        pages: {detail: {fields: {name: p}, follow: {links: a}}}
        """
    project.spider(spider)
    project.run(exits=1)
    project.spider(spider.replace("css: b", "css: u"))
    assert "The spider has changed" in project.run("replay", "spider.yaml").stderr
    assert project.records() == [{"row": row, "name": name} for row in "ABC" for name in ("one", "two")]


def test_the_summary_of_a_limited_run_gives_a_command_that_goes_further(project, site):
    site.pages |= {"/": page("home", "a"), "/a": page("a")}
    project.spider(WALK)
    said = project.run("run", "spider.yaml", "--set", "limits.max_pages=1").stderr
    assert "collector resume spider.yaml --set limits.max_pages=10  #" in said


def test_a_run_that_is_limited_before_its_first_record_leaves_earlier_outputs(project, site):
    site.pages |= {"/": page("home", "a"), "/a": page("a")}
    project.spider("seeds: SITE/\nfollow: {links: a, page: item}\npages: {item: {fields: {name: p}}}")
    project.run()
    assert "left as they were" in project.run("run", "spider.yaml", "--set", "limits.max_pages=1").stderr
    assert names(project) == ["a"]
