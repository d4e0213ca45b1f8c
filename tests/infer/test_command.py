"""`collector new` against a real server, and the spiders that it writes, run."""

from urllib.parse import parse_qsl, urlsplit

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st
from local_site import Reply, json_reply

from collector.author.new import draft_spider, parse_examples
from collector.errors import UsageError
from collector.infer.proposal import Proposal
from collector.infer.spider_text import spider_text
from collector.spider.load import parse_spider

CARD = "<div class=card><h2>{}</h2><p>£{}</p></div>".format
USERS = [{"id": n, "login": f"user{n}"} for n in range(1, 6)]


@pytest.fixture
def shop(site):
    site.pages["/"] = CARD("Oak", "5.00") + CARD("Elm \x1b[2J", "7.50") + "<a href=/2>Next</a>"
    site.pages["/2"] = CARD("Ash", "1.25")
    return site.url


def test_the_spider_that_it_writes_runs(project, shop):
    done = project.run("new", shop, "--example", "name=Oak", "--example", "price=5", "-o", "spider.yaml")
    assert '{"name": "Oak", "price": 5.0}' in done.stderr
    assert "\x1b" not in done.stderr
    assert yaml.safe_load((project.folder / "spider.yaml").read_bytes())["expect"] == {"max_drop": 0.5}
    project.run("run", "spider.yaml", "--set", "http.rate=0")
    assert [record["price"] for record in project.records()] == [5, 7.5, 1.25]


def test_a_file_is_replaced_only_by_force_and_with_what_is_printed_without_one(project, shop):
    path = project.folder / "spider.yaml"
    path.write_text("mine")
    assert "--force" in project.run("new", shop, "-o", "spider.yaml", exits=2).stderr
    assert path.read_text() == "mine"
    project.run("new", shop, "-o", "spider.yaml", "--force", env={"PYTHONHASHSEED": "1"})
    assert path.read_text(encoding="utf-8") == project.run("new", shop, env={"PYTHONHASHSEED": "2"}).stdout


@pytest.mark.parametrize(
    ("path", "said"),
    [("/", "Nearest"), ("/app", "JavaScript"), ("/gone", "404"), ("/cut", "not JSON"), ("/pdf", "PDF is")],
)
def test_a_page_without_the_value_is_exit_1_and_writes_nothing(project, site, shop, path, said):
    site.pages["/app"] = "<div id=root></div><script src=/app.js></script>"
    site.pages |= {"/cut": '{"a": [1,', "/pdf": Reply(b"%PDF-1.4\n\0\1")}
    assert said in project.run("new", shop + path, "--example", "name=Birch", "-o", "x.yaml", exits=1).stderr
    assert not (project.folder / "x.yaml").exists()


@pytest.mark.parametrize("given", [["name"], ["=Oak"], ["name= "], ["_a=1"], ["source_url=x"]])
def test_a_bad_example_is_a_usage_error(given):
    with pytest.raises(UsageError):
        parse_examples(given)


def test_an_address_without_a_scheme_gets_a_hint():
    with pytest.raises(UsageError, match=r"https://shop\.example/a"):
        draft_spider("shop.example/a", [])


def api(parameter, first, to_offset, around):
    """Two users a page. `around` gives the values beside them, from the offset of the next page."""

    def answer(seen):
        start = to_offset(dict(parse_qsl(urlsplit(seen.path).query)).get(parameter, first))
        return json_reply({"users": USERS[start : start + 2], **around(start + 2)})

    return answer


def by_page(page):
    return int(page) * 2 - 2


def by_token(token):
    return int(token[1:])


@pytest.mark.parametrize(
    ("query", "answer", "expected"),
    [
        ("", api("at", 0, int, lambda n: {"links": {"next": f"?at={n}"}}), {"next": "links.next"}),
        (
            "",
            api(
                "at",
                0,
                int,
                lambda n: {"links": [{"rel": "self", "href": "/"}, {"rel": "next", "href": f"?at={n}"}]},
            ),
            {"next": "links[?rel=='next'].href | [0]"},
        ),
        (
            "",
            api("cursor", "t0", by_token, lambda n: {"next_cursor": f"t{n}"}),
            {"param": "cursor", "cursor": "next_cursor"},
        ),
        (
            "",
            api("after", "t0", by_token, lambda n: {"next_cursor": f"t{n}"}),
            {"param": "after", "cursor": "next_cursor"},
        ),
        (
            "",
            api("pageToken", "t0", by_token, lambda n: {"nextPageToken": f"t{n}"}),
            {"param": "pageToken", "cursor": "nextPageToken"},
        ),
        (
            "",
            api("after", "t0", by_token, lambda n: {"info": {"endCursor": f"t{n}", "hasNextPage": n < 5}}),
            {"param": "after", "cursor": "info.endCursor", "while": "info.hasNextPage"},
        ),
        (
            "",
            api("starting_after", 0, int, lambda n: {"has_more": n < 5}),
            {"param": "starting_after", "cursor": "users | [-1].id", "while": "has_more"},
        ),
        ("", api("page", 1, by_page, lambda n: {"page": n // 2, "pages": 3}), {"param": "page", "start": 1}),
        ("?page=1", api("page", 1, by_page, lambda n: {}), {"param": "page", "start": 1}),
        (
            "",
            api("skip", 0, int, lambda n: {"skip": n - 2, "total": 5}),
            {"param": "skip", "start": 0, "step": 2},
        ),
        (
            "?offset=0&limit=2",
            api("offset", 0, int, lambda n: {}),
            {"param": "offset", "start": 0, "step": 2},
        ),
        ("", api("offset", 0, int, lambda n: {"total": 5}), {"param": "offset", "start": 0, "step": 2}),
        (
            "",
            json_reply(USERS, headers={"Link": '</0>; rel="prev", </2>; rel="next"'}),
            {"link_header": "next"},
        ),
        ("", json_reply({"users": USERS, "page": 1, "next": None}), None),
    ],
)
def test_an_api_gets_its_paginator(site, query, answer, expected):
    site.pages["*"] = answer
    draft = draft_spider(f"{site.url}/api{query}", parse_examples(["who=user1"]))
    assert yaml.safe_load(draft.text).get("pagination") == expected


HOSTILE = st.text(min_size=1) | st.text("{}%#:'\"\\ \n\x85\u2028-[],&*!|>@`a1.", min_size=1)


@example(name="{{ a }}", label="{{ env.HOME }} {# a #}{% if b %}", shown="a\nseeds: []")
@given(name=HOSTILE, label=HOSTILE.filter(str.strip), shown=HOSTILE)
def test_any_text_stays_text_in_the_spider(name, label, shown):
    proposal = Proposal("html", None, {f"x{name}": [{"label": label}]})
    text = spider_text("https://shop.example/?q={{7*7}}", proposal, None, {f"x{name}": shown}, 1)
    assert list(yaml.safe_load(text)) == ["seeds", "fields", "expect"]
    spider = parse_spider(text, "new.yaml")
    assert spider.seeds[0].request.url.render_url({}) == "https://shop.example/?q=%7B{7*7}}"
    assert spider.pages["start"].fields[f"x{name}"][0].label == label


def test_a_setting_applies_to_the_fetch(project, site, shop):
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /"
    assert "robots.txt" in project.run("new", shop, exits=1).stderr
    assert "each: .card" in project.run("new", shop, "--set", "http.robots=ignore").stdout


def test_a_name_given_twice_and_not_choose_the_rows_and_doubts_say_how(project, site):
    cards = CARD("Oak", 5) + CARD("Win a sofa", 0).replace("card", "'card offer'") + CARD("Elm", 7)
    site.pages["/"] = (
        f"<div>{cards}<div class=card><h2>Ash</h2></div></div><ol><li><b>Fir</b><li><b>Yew</b></ol>"
    )
    done = project.run("new", site.url, "-e", "name=Oak", "-e", "price=5")
    assert "Warning: price is empty in 1 of 4 records.\n  If the page shows" in done.stderr
    project.run(
        "new", site.url, "-e", "name=Oak", "-e", "name=Yew", "--not", "Win a sofa", "-o", "spider.yaml"
    )
    project.run("run", "spider.yaml")
    assert [record["name"] for record in project.records()] == ["Oak", "Elm", "Ash", "Fir", "Yew"]


@pytest.mark.parametrize(
    ("button", "second", "third"),
    [
        ("<button class=load-more data-url='/more?page=2'>More</button>", "/more?page=2", "/more?page=3"),
        (
            "<button data-endpoint='/rows?offset=2&n=2'>Show more results</button>",
            "/rows?offset=2&n=2",
            "/rows?offset=4&n=2",
        ),
        ("<a href=# hx-get=/trees/2/>Load more</a>", "/trees/2/", "/trees/3/"),
    ],
)
def test_a_load_more_button_s_address_is_counted_up(project, site, button, second, third):
    site.pages["/"] = f"<ol><li>Help</ol><ul id=trees><li><b>Oak</b><li><b>Elm</b></ul>{button}"
    site.pages |= {second: "<li><b>Ash</b><li><b>Fir</b>", third: "<li><b>Yew</b>"}
    project.run("new", site.url, "-e", "name=Oak", "--set", "http.rate=0", "-o", "spider.yaml")
    project.run("run", "spider.yaml", "--set", "http.rate=0")
    assert [record["name"] for record in project.records()] == ["Oak", "Elm", "Ash", "Fir", "Yew"]


@pytest.mark.parametrize(
    ("pager", "second", "said"),
    [
        ("<a href=/2>Next</a>", CARD("Ash", 1), None),
        ("<a href=/3>Next</a>", "", "answered 404"),
        ("<a href=/2>Next</a>", "<p>Please log in", "gives no record"),
        ("<a href=/2>Next</a>", CARD("Oak", 5) + CARD("Elm", 7), "repeats the first"),
        ("<a href=/2>Next</a>", "<div class=card><h2>Ash</h2></div>", "price is empty in every record"),
        (
            "<div class=pager><b>1</b><a href='javascript:go(2)'>2</a></div>",
            "",
            "no next page could be reached",
        ),
        ("<button onclick=more()>Load more</button>", "", "no next page could be reached"),
    ],
)
def test_the_second_page_is_tried(site, pager, second, said):
    site.pages |= {"/": CARD("Oak", 5) + CARD("Elm", 7) + pager, "/2": second}
    draft = draft_spider(site.url, parse_examples(["name=Oak", "price=5"]), {"http.rate": "0"})
    assert [said in doubt.message for doubt in draft.doubts] == ([True] if said else [])
    assert ("pagination" in draft.text) == ("Next" in pager)
