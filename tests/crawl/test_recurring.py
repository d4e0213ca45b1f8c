"""The cache, incremental runs, pruning, expectations and diff."""

import json

from local_site import Reply, json_reply, redirect

API = 'seeds: SITE/\nformat: json\neach: "@"\nkey: id\n'


def test_an_incremental_spider_keeps_its_records_when_their_runs_are_pruned(project, site):
    runs = [[{"id": 1, "v": "old"}, {"id": 2, "v": "b"}], [{"id": 3, "v": "c"}], [{"id": 1, "v": "new"}], []]
    site.pages["/"] = [json_reply(records) for records in runs]
    project.spider(API + "incremental: true\nkeep_runs: 1")
    for _ in runs:
        project.run()
    assert project.records() == [{"id": 1, "v": "new"}, {"id": 2, "v": "b"}, {"id": 3, "v": "c"}]
    refused = project.run("export", "spider.yaml", "--run", "2", "-o", "x.json", exits=2)
    assert "are 3, 4" in refused.stderr  # run 3 stays as the baseline of run 4


def test_run_previous_passes_over_a_run_with_failures(project, site):
    site.pages["*"] = [json_reply([{"id": 1}]), Reply(status=404), json_reply([{"id": 1}])]
    project.spider(API.replace("SITE/", '{url: SITE/, query: {since: "{{ run.previous }}"}}'))
    project.run()
    began = project.report["began"].replace(":", "%3A")
    project.run(exits=1)
    project.run()
    assert site.paths == ["/", f"/?since={began}", f"/?since={began}"]


def test_diff_names_what_changed_and_not_what_only_moved(project, site):
    site.pages["/1"] = [
        json_reply([{"id": 1, "v": 1}, {"id": 2, "v": 1}, {"id": 3}]),
        json_reply([{"id": 4}]),
    ]
    site.pages["/2"] = [json_reply([]), json_reply([{"id": 1, "v": 1}, {"id": 2, "v": 5}])]
    project.spider(API.replace("SITE/", "[SITE/1, SITE/2]"))
    project.run()
    assert "compares two runs" in project.run("diff", "spider.yaml", exits=2).stderr
    project.run()
    found = json.loads(project.run("diff", "spider.yaml", "--json").stdout)
    assert [[record["id"] for record in found[name]] for name in ("added", "removed")] == [[4], [3]]
    assert [(change["before"]["v"], change["after"]["v"]) for change in found["changed"]] == [(1, 5)]
    assert "v: 1 -> 5" in project.run("diff", "spider.yaml").stdout


def test_offline_repeats_redirects_skips_and_failures_without_a_request(project, site, other_site):
    site.pages["/"] = "<p>home</p>" + "".join(f"<a href=/{x}>.</a>" for x in ("old", "out", "no", "gone"))
    site.pages |= {"/old": redirect("/new"), "/new": "<p>new</p>", "/out": redirect(other_site.url)}
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /no"
    project.spider('seeds: SITE/\nfollow: {links: a}\nfields: {name: p}\nauth: {bearer: "{{ env.TOKEN }}"}')
    project.run(exits=1, env={"TOKEN": "a-long-token"})
    online = project.json("runs/spider/records.json"), project.failures, project.report["stats"]
    site.log.clear()
    project.run("run", "spider.yaml", "--offline", exits=1)
    assert (project.json("runs/spider/records.json"), project.failures, project.report["stats"]) == online
    assert site.log == []


def test_an_outage_does_not_spoil_the_cache_and_a_bad_page_is_not_kept_for_revisit(project, site):
    site.pages |= {"/good": ["<p>good</p>", Reply(status=503)], "/late": [Reply(status=404), "<p>late</p>"]}
    spider = "seeds: [SITE/good, SITE/late]\nfields: {name: p}\n"
    project.spider(spider)
    project.run(exits=1)
    project.run("run", "spider.yaml", "--set", "limits.max_pages=1", exits=1)
    site.log.clear()
    project.spider(spider + "revisit: never")
    project.run()
    assert (project.records(), site.paths) == ([{"name": "good"}, {"name": "late"}], ["/late"])


def test_without_the_cache_nothing_is_there_for_offline(project, site):
    site.pages["/"] = "<p>x</p>"
    project.spider("seeds: SITE/\nfields: {name: p}\ncache: false")
    project.run()
    project.run("run", "spider.yaml", "--offline", exits=1)
    assert project.failures == {"/": "not_cached"}


def test_each_unmet_expectation_is_named(project, site):
    site.pages |= {"/1": "<p><b>1</b></p><p></p>", "/2": "redesigned"}
    project.spider(
        """
        seeds: [SITE/1, SITE/2]
        each: p
        fields: {price: b}
        expect: {min_records: 3, max_empty: 0.25, filled: {price: 0.75}}
        """
    )
    project.run(exits=1)
    assert project.report["unmet"] == [
        "Expected at least 3 records (expect.min_records), and got 2.",
        "1 of 2 pages had no rows; expect.max_empty allows 25%.",
        "price is filled in 50% of the records; expect.filled asks for 75%.",
    ]


def test_an_incremental_spiders_unordered_file_holds_every_runs_records(project, site):
    site.pages["/"] = [json_reply([{"id": 1}]), json_reply([{"id": 2}])]
    project.spider(API + "incremental: true\noutputs: {path: all.jsonl, ordered: false}")
    project.run()
    project.run()
    lines = (project.folder / "all.jsonl").read_text().splitlines()
    assert [json.loads(line)["id"] for line in lines] == [1, 2]


def test_offline_runs_do_not_wear_the_cache_away(project, site):
    site.pages |= {"/": "<p>home</p><a href=/a>.</a><a href=/no>.</a>", "/a": "<p>a</p>"}
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /no"
    project.spider("seeds: SITE/\nfollow: {links: a}\nfields: {name: p}\nkeep_runs: 1")
    project.run()
    project.run("run", "spider.yaml", "--offline", "--set", "follow.links=a.mistaken")
    project.run("run", "spider.yaml", "--offline")
    assert project.records() == [{"name": "home"}, {"name": "a"}]


def test_a_page_that_is_reused_needs_no_robots_txt(project, site):
    site.pages |= {"/": "<p>home</p>", "/robots.txt": ["", Reply(status=503)]}
    project.spider("seeds: SITE/\nfields: {name: p}\nrevisit: never")
    project.run()
    project.run()
    assert [seen.path for seen in site.log] == ["/robots.txt", "/"]


def test_diff_and_export_warn_of_a_run_that_fell_short(project, site):
    site.pages["/"] = [json_reply([{"id": 1}, {"id": 2}]), json_reply([{"id": 1}])]
    project.spider(API + "expect: {min_records: 2}")
    project.run()
    project.run(exits=1)
    assert "run 2 may be incomplete" in project.run("diff", "spider.yaml").stderr
    assert "expect.min_records" in project.run("export", "spider.yaml", "-o", "-").stderr


def test_offline_keeps_to_the_last_robots_txt_after_an_outage(project, site):
    site.pages["/"] = "<p>home</p><a href=/no>.</a>"
    site.pages["/robots.txt"] = ["User-agent: *\nDisallow: /no", Reply(status=503)]
    project.spider("seeds: SITE/\nfollow: {links: a}\nfields: {name: p}")
    project.run()
    project.run(exits=1)
    project.run("run", "spider.yaml", "--offline")
    assert project.report["stats"]["skipped"] == {"robots": 1}
