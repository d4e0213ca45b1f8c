"""Sites that shut the crawl out, redirect it, or hand out session ids, on both back ends."""

import itertools
import socket
import time
from collections import Counter

import pytest
from catalogue import stop
from local_site import Reply, json_reply, redirect

PAGES = 'seeds: {url: "SITE/p/{{ n }}", for: {n: {from: 1, to: 40}}}\nfields: {t: h1}\nfail_if: .captcha\n'
IMPATIENT = "http: {rate: 0, backoff: 0.0005, retries: 0, per_host: 1, give_up_after: 5}\n"
ITEMS = "seeds: SITE/\nfollow: {links: a, page: item}\npages: {item: {fields: {t: h1}, follow: {links: a}}}\n"


def warnings(project):
    return " ".join(warning["message"] for warning in project.report["warnings"])


def test_an_unchanged_cursor_is_cached_by_its_place(project, site, state):
    pages = [json_reply({"items": [{"n": n}], "c": "T", "more": n < 4}) for n in (1, 2, 3, 4)]
    site.pages |= {"/": pages[0], "/?c=T": pages[1:], "/d": json_reply({"d": 0})}
    project.spider("""
        seeds: SITE/
        format: json
        each: items
        pagination: {param: c, cursor: c, while: more}
        follow: {url: /d, page: detail, merge: true}
        pages: {detail: {format: json, fields: {d: d}}}
    """)
    for options in ((), ("--offline",)):
        project.run("run", "spider.yaml", *state, *options)
        assert project.records() == [{"n": n, "d": 0} for n in (1, 2, 3, 4)]


def test_cursors_that_come_round_while_there_is_more_are_a_warning(project, site):
    for path, n, cursor in (("/", 1, "a"), ("/?c=a", 2, "b"), ("/?c=b", 3, "a")):
        site.pages[path] = json_reply({"items": [{"n": n}], "c": cursor, "more": True})
    project.spider("seeds: SITE/\nformat: json\neach: items\npagination: {param: c, cursor: c, while: more}")
    assert "although its `while` held" in project.run().stderr


@pytest.mark.parametrize(
    ("refusal", "kind"),
    [
        (Reply(status=403), "http_status"),
        ("<p class=captcha>Human?", "rejected"),
        (redirect("/stop"), "rejected"),
    ],
)
def test_a_host_that_refuses_everything_is_left_alone_until_a_replay(project, site, state, refusal, kind):
    site.pages |= {"/p/1": ["<h1>A", refusal], "/stop": "<p class=captcha>Human?", "*": refusal}
    project.spider(PAGES + IMPATIENT)
    project.run("run", "spider.yaml", *state, exits=1)
    assert site.paths.count("/p/1") == 11
    assert "/p/40" not in site.paths
    assert project.failures["/p/40"] == "host_down"
    site.pages |= {"/stop": "<h1>B", "*": "<h1>B"}
    project.run("replay", "spider.yaml", "--kind", kind, *state)
    assert project.report["stats"]["failed_pages"] == 0
    assert len(project.records()) == 40


def test_a_host_is_given_up_where_each_seed_has_its_own_session(project, site):
    site.pages |= {"/p/1": [Reply("<h1>A", headers={"Set-Cookie": "s=1"}), Reply(status=403)]}
    site.pages["*"] = Reply(status=403)
    project.spider(PAGES.replace("for:", "session: own, for:") + IMPATIENT)
    project.run(exits=1)
    assert [seen.headers["Cookie"] for seen in site.log if seen.path == "/p/1"] == [None] * 11
    assert project.failures["/p/40"] == "host_down"


def test_a_post_is_never_sent_again_to_test_its_host(project, site):
    site.pages |= {"/p/1": "<h1>A", "/p/40": "<h1>Z", "*": Reply(status=403)}
    project.spider(PAGES.replace("for:", "form: {q: a}, for:") + IMPATIENT)
    project.run(exits=1)
    assert (len(site.paths), project.records()) == (40, [{"t": "A"}, {"t": "Z"}])


@pytest.mark.parametrize(("first", "status"), [("<h1>A", 403), (Reply(status=403), 403), ("<h1>A", 404)])
def test_a_long_row_of_private_or_missing_pages_stops_nothing(project, site, first, status):
    site.pages |= {"/p/1": first, "/p/40": "<h1>Z", "*": Reply(status=status)}
    project.spider(PAGES + IMPATIENT)
    project.run(exits=1)
    assert project.records()[-1] == {"t": "Z"}
    assert set(project.failures.values()) == {"http_status"}
    assert status == 403 or site.paths.count("/p/1") == 1


@pytest.mark.parametrize("robots", ["obey", "ignore"])
def test_a_host_that_never_answers_is_given_up_unless_the_spider_says_never(project, robots):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        project.spider(PAGES.replace("SITE", f"http://127.0.0.1:{unused.getsockname()[1]}") + IMPATIENT)
        for limit, kinds in ((5, {"connection", "host_down"}), (0, {"connection"})):
            settings = ("--set", f"http.robots={robots}", "--set", f"http.give_up_after={limit}")
            project.run("run", "spider.yaml", *settings, exits=1)
            assert set(project.failures.values()) == kinds


def test_a_hosts_failures_are_remembered_across_a_kill(project, site):
    site.pages |= {
        "/p/1": ["<h1>A", *[Reply(status=403)] * 6, Reply(status=403, delay=60)],
        "*": Reply(status=403),
    }
    project.spider(PAGES + IMPATIENT)
    process = project.start()
    while site.paths.count("/p/1") < 8 and process.poll() is None:
        time.sleep(0.01)
    stop(process)
    site.pages["/p/1"] = Reply(status=403)
    site.log.clear()
    project.run(exits=1)
    assert site.paths == ["/p/1"] * 4


def test_a_pause_that_held_the_run_up_is_in_the_summary(project, site, state):
    site.pages["/"] = [Reply(status=429, headers={"Retry-After": "2"}), "<h1>A"]
    project.spider("seeds: SITE/\nfields: {t: h1}")
    assert "held the run up" in project.run("run", "spider.yaml", *state).stderr
    site.pages["/"] = [Reply(status=503), "<h1>A"]
    assert "held the run up" not in project.run("run", "spider.yaml", *state).stderr


@pytest.mark.parametrize(
    ("target", "moved", "words"),
    [
        ("/login?to=%2F{n}", 5, "5 of the 8 links of follow[0] redirected to one page, SITE/login."),
        (
            "http://127.0.0.2:9/{n}",
            6,
            "6 of the 8 links of follow[0] redirected out of scope, to http://127.0.0.2:9",
        ),
        ("/item?id={n}", 8, None),
        ("/login", 4, None),
    ],
)
def test_links_that_mostly_redirect_to_one_place_are_a_warning(project, site, target, moved, words):
    site.pages |= {"/": "".join(f"<a href=/{n}>.</a>" for n in range(8)), "*": "<h1>A"}
    site.pages |= {f"/{n}": redirect(target.format(n=n)) for n in range(moved)}
    project.spider(ITEMS)
    project.run()
    assert words.replace("SITE", site.url) in warnings(project) if words else not warnings(project)


def test_session_ids_and_ignored_parameters_do_not_make_a_page_new(project, site, state):
    ids = itertools.count()
    links = (
        "<h1>A</h1><a href='/a?PHPSESSID={0}'>.</a><a href='/a;jsessionid={0}?back={0}'>.</a><a href=/a>.</a>"
    )
    site.pages["*"] = lambda seen: links.format(next(ids))
    project.spider(ITEMS + "scope: {ignore_params: back}")
    project.run("run", "spider.yaml", *state)
    assert (site.paths, project.records()) == (["/", "/a?PHPSESSID=0"], [{"t": "A"}])


def test_each_seed_keeps_the_pages_of_its_own_session(project, site, state):
    for name in "ab":
        site.pages[f"/{name}"] = f"<a href='/found?PHPSESSID={name}'>.</a><a href='/help?PHPSESSID=x'>.</a>"
    site.pages["*"] = lambda seen: f"<h1>{seen.path[-1]}"
    project.spider(ITEMS.replace("SITE/", "[SITE/a, SITE/b]"))
    project.run("run", "spider.yaml", *state)
    assert Counter(record["t"] for record in project.records()) == {"a": 1, "b": 1, "x": 1}


@pytest.mark.parametrize(("robots", "scope"), [("Disallow: /*PHPSESSID", "{}"), ("", "{exclude: PHPSESSID}")])
def test_a_link_that_is_ruled_out_for_its_session_id_does_not_hide_the_plain_one(
    project, site, robots, scope
):
    site.pages |= {"/": "<a href='/a?PHPSESSID=1'>.</a><a href=/a>.</a>", "/a": "<h1>A"}
    site.pages["/robots.txt"] = f"User-agent: *\n{robots}"
    project.spider(ITEMS + f"scope: {scope}")
    project.run()
    assert (site.paths, project.records()) == (["/", "/a"], [{"t": "A"}])


def test_an_ignored_parameter_still_tells_seeds_and_a_chains_pages_apart(project, site):
    site.pages |= {f"/?q={q}&p={p}": f"<li>{q}{p}" for q in "ab" for p in (1, 2)}
    project.spider("""
        seeds: [SITE/?q=a, SITE/?q=b]
        scope: {ignore_params: [p, q]}
        each: li
        fields: {t: ""}
        pagination: {param: p}
    """)
    project.run()
    assert [record["t"] for record in project.records()] == ["a1", "a2", "b1", "b2"]
