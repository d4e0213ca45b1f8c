"""Redirects, robots.txt, retries and sharing, through the whole runtime."""

import itertools
import threading

from local_site import Reply, redirect

WALK = "seeds: SITE/\nfollow: {links: a}\nfields: {name: p}\n"


def test_a_page_reached_through_a_redirect_counts_once_under_its_shallowest_parent(project, site):
    site.pages |= {"/": "<p>home</p><a href=/a>.</a><a href=/b>.</a><a href=/new>.</a>", "/b": "<p>b</p>"}
    site.pages |= {"/a": "<p>a</p><a href=/old>.</a>", "/old": redirect("/new", 301), "/new": "<p>new</p>"}
    project.spider(WALK)
    project.run()
    assert [record["name"] for record in project.records()] == ["home", "a", "b", "new"]
    assert project.report["stats"]["successful_pages"] == 4
    assert project.report["stats"]["skipped"] == {"same_page": 1}


def test_searches_that_redirect_to_one_url_keep_their_own_answers(project, site):
    answers = iter("AB")
    site.pages |= {"/find": redirect("/found", 303), "/found": lambda seen: f"<p>{next(answers)}</p>"}
    project.spider('seeds: {url: SITE/find, for: {q: [a, b]}, form: {q: "{{ q }}"}}\nfields: {name: p}')
    project.run()
    assert sorted(record["name"] for record in project.records()) == ["A", "B"]


def test_a_seed_may_redirect_to_another_host_but_not_to_a_private_one_unasked(project, site, other_site):
    site.pages["/"] = redirect(f"{other_site.url}/")
    other_site.pages |= {"/": "<p>there</p><a href=/more>.</a>", "/more": "<p>more</p>"}
    project.spider(WALK)
    project.run(exits=1)
    assert (project.failures, other_site.log) == ({"/": "blocked_address"}, [])
    project.spider(WALK + "scope: {private: true}")
    project.run()
    assert project.records() == [{"name": "there"}, {"name": "more"}]


def test_robots_txt_is_followed_through_a_redirect_and_a_passing_error(project, site):
    site.pages |= {
        "/robots.txt": redirect("/rules"),
        "/rules": [Reply(status=503), "User-agent: *\nDisallow: /no"],
    }
    site.pages["/"] = "<p>home</p><a href=/no>.</a>"
    project.spider(WALK)
    assert "Every link of follow[0] was skipped" in project.run().stderr
    assert site.paths == ["/rules", "/rules", "/"]
    assert project.report["skipped_examples"] == {"robots": [f"{site.url}/no"]}


def test_ignoring_robots_txt_is_reported(project, site):
    site.pages |= {"/robots.txt": "User-agent: *\nDisallow: /", "/": "<p>home</p>"}
    project.spider(WALK + "http: {robots: ignore}")
    assert "robots.txt was ignored" in project.run().stderr
    assert [seen.path for seen in site.log] == ["/"]


def test_a_failure_says_how_often_it_was_tried_and_where_its_link_is(project, site):
    site.pages |= {"/": "<p>home</p><a href=/down>.</a>", "/down": Reply(status=502)}
    project.spider(WALK)
    project.run(exits=1)
    [failure] = project.json("runs/spider/failures.json")
    assert failure | {"error": ""} == {
        "url": f"{site.url}/down",
        "kind": "http_status",
        "error": "",
        "status": 502,
        "attempts": 3,
        "page": "start",
        "found_on": f"{site.url}/",
        "carried": {},
    }


def test_no_more_than_per_host_are_in_flight(project, site):
    together, lock, active, peaks = threading.Barrier(3), threading.Lock(), set(), []

    def page(seen):
        with lock:
            active.add(seen.path)
            peaks.append(len(active))
        together.wait(30)
        with lock:
            active.remove(seen.path)
        return "<p>x</p>"

    site.pages["*"] = page
    project.spider('seeds: {url: "SITE/{{ n }}", for: {n: {from: 1, to: 12}}}\nhttp: {rate: 0, per_host: 3}')
    project.run()
    assert max(peaks) == 3


def test_a_host_that_hangs_does_not_starve_another(project, site, other_site):
    finished, pages = threading.Event(), itertools.count(1)
    site.pages["*"] = lambda seen: "<p>slow</p>" if finished.wait(30) else Reply(status=404)

    def chain(seen):
        if (number := next(pages)) == 20:
            finished.set()
        return f"<p>quick</p>{f'<a href=/{number}>.</a>' * (number < 20)}"

    other_site.pages["*"] = chain
    project.spider(
        f'seeds: [{{url: "SITE/{{{{ n }}}}", for: {{n: {{from: 1, to: 40}}}}}}, "{other_site.url}/"]\n'
        "follow: {links: a}\nfields: {name: p}\nhttp: {rate: 0, concurrency: 4, per_host: 4}"
    )
    project.run()
    assert project.report["stats"]["records"] == 60


def test_rows_share_one_fetch_through_a_redirect_with_the_cache_off(project, site):
    site.pages["/"] = "".join(f"<li><b>{n}</b><a href=/old>.</a>" for n in range(30))
    site.pages |= {"/old": redirect("/new"), "/new": "<h1>Shared</h1>"}
    project.spider(
        """
        seeds: SITE/
        cache: false
        each: li
        fields: {n: b}
        follow: {links: a, page: detail, merge: true}
        pages: {detail: {fields: {title: h1}}}
        limits: {max_pages: 2}
        """
    )
    project.run()
    assert project.records() == [{"n": str(n), "title": "Shared"} for n in range(30)]
    assert (site.paths, project.report["status"]) == (["/", "/old", "/new"], "completed")


def test_a_busy_robots_txt_is_asked_again_and_then_allows_like_any_4xx(project, site):
    site.pages |= {"/robots.txt": Reply(status=429), "/": "<p>home</p>"}
    project.spider(WALK)
    project.run()
    assert [seen.path for seen in site.log] == ["/robots.txt"] * 3 + ["/"]


def test_replay_of_a_disallowed_seed_reads_robots_txt_again(project, site):
    site.pages |= {"/robots.txt": ["User-agent: *\nDisallow: /", ""], "/": "<p>home</p>"}
    project.spider(WALK)
    project.run(exits=1)
    project.run("replay", "spider.yaml")


def test_a_long_wait_is_announced_by_each_command_that_meets_it(project, site):
    site.pages["/robots.txt"] = "User-agent: *\nCrawl-delay: 3600"
    project.spider(WALK)
    for command, words in (("run", "robots.txt asks for a pause"), ("resume", "Pausing")):
        with project.start(command, "spider.yaml") as crawl:
            assert any(words in line for line in crawl.stderr)
            crawl.terminate()
            crawl.communicate()


def test_one_at_a_time_a_forms_redirect_is_followed_before_the_next_form_is_sent(project, site):
    site.pages["/find"] = lambda seen: redirect("/found", 303, **{"Set-Cookie": seen.body.decode()})
    site.pages["/found"] = lambda seen: f"<p>{seen.headers['Cookie']}</p>"
    project.spider(
        """
        seeds: {url: SITE/find, for: {q: {from: 1, to: 9}}, form: {q: "{{ q }}"}}
        fields: {name: p}
        http: {rate: 0, per_host: 1}
        """
    )
    project.run()
    assert project.records() == [{"name": f"q={q}"} for q in range(1, 10)]


def test_a_refusal_says_when_auth_was_kept_from_the_origin(project, site, other_site):
    site.pages["/"], other_site.pages["/"] = redirect(f"{other_site.url}/"), Reply(status=401)
    project.spider(WALK + "auth: {bearer: a-long-token}\nscope: {private: true}")
    assert "auth.origins" in project.run(exits=1).stderr
