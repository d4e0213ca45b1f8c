import json
from dataclasses import replace

import pytest

from collector.model import Request, Role
from collector.store.codec import decode_visit, encode_visit
from collector.urls import digest

SITE = "https://shop.test"
API = "format: json\neach: items\npagination: "
CURSOR = "{param: c, cursor: c}"
SCROLL = "{param: c, cursor: c, while: more}"
LIST = "each: li\nfields: {state: b}\npagination: "


def page(*numbers, **rest):
    return {"items": [{"n": n} for n in numbers], **rest}


def walk(read, bodies, visit=None):
    """The harvest of each page, until the chain or the bodies end."""
    seed_batches, visit = [], visit or read.visit()
    for body in bodies:
        seed_batches.append(read(body, visit))
        if (visit := seed_batches[-1].next) is None:
            break
    return seed_batches


def test_a_next_link_keeps_headers_and_carried_values_but_not_a_forms_body(reader):
    read = reader("pagination: {next: li.next}")
    visit = read.visit(carried={"a": 1}, method="POST", form=(("q", "x"),), headers=(("X-A", "1"),))
    onward = read("<li class=next>off<li class=next><a href='?p=2#top'>", visit).next
    assert onward.request == Request(f"{SITE}/list/?p=2", headers=(("X-A", "1"),))
    assert (onward.carried, onward.role, onward.chain.position) == ({"a": 1}, Role.PAGE, 2)
    assert read("<li class=next>Next").chain_end == "no_next"
    scripted = read("<li class=next><a href='javascript:go()'>")
    assert (scripted.chain_end, scripted.warnings[0].sample) == ("bad_url", "javascript:go()")


def test_a_link_header(read):
    header = '</a,b>; title="rel=next, x"; rel=last, </p?n=2,3>; rel="prefetch NEXT"'
    assert (
        read(API + "{link_header: next}", page(1), headers={"link": header}).next.request.url
        == f"{SITE}/p?n=2,3"
    )
    assert read(API + "{link_header: next}", page(1)).chain_end == "no_next"


@pytest.mark.parametrize(
    ("settings", "asked", "part", "first", "second"),
    [
        ("param: p", {"url": f"{SITE}/?q=a+b"}, "url", f"{SITE}/?q=a+b&p=1", f"{SITE}/?q=a+b&p=2"),
        ("param: p, step: 5", {"url": f"{SITE}/?p=0&q"}, "url", f"{SITE}/?p=0&q", f"{SITE}/?p=5&q"),
        (
            "param: v.p, in: json",
            {"json": {"v": {"q": 1}}},
            "json",
            {"v": {"q": 1, "p": 1}},
            {"v": {"q": 1, "p": 2}},
        ),
        ("param: 0.p, in: json", {"json": [{"p": 3}]}, "json", [{"p": 3}], [{"p": 4}]),
        ("param: p, in: form, start: 0", {}, "form", (("p", "0"),), (("p", "1"),)),
        ("param: X-P, in: header", {}, "headers", (("X-P", "1"),), (("X-P", "2"),)),
        ("param: c, cursor: c", {}, "url", f"{SITE}/list/", f"{SITE}/list/?c=a%2B%0Ab"),
        ("param: c, cursor: c, start: '*', in: header", {}, "headers", (("c", "*"),), (("c", "a+ b"),)),
        ("url: 'p{{ n }}'", {}, "url", f"{SITE}/list/", f"{SITE}/list/p2"),
    ],
)
def test_where_the_counter_or_cursor_goes(reader, settings, asked, part, first, second):
    read = reader(f"{API}{{{settings}}}")
    visit = read.visit(**asked)
    onward = read(page(1, c="a+\nb"), visit).next
    assert (getattr(visit.request, part), getattr(onward.request, part)) == (first, second)


@pytest.mark.parametrize("template", ["page/{{ n }}/", "{{ page.url }}page/{{ n }}/"])
def test_a_numbered_url_starts_from_the_first_page(reader, template):
    seed_batches = walk(reader(f"{API}{{url: '{template}'}}"), [page(1), page(2), page(3)])
    assert [one.next.request.url for one in seed_batches] == [f"{SITE}/list/page/{n}/" for n in (2, 3, 4)]
    onward = seed_batches[-1].next
    assert decode_visit(onward.request.url, onward.role, encode_visit(onward)) == onward


@pytest.mark.parametrize(
    ("settings", "bodies", "rows", "reason"),
    [
        ("{param: p}", [page(1), page()], [1], "empty_page"),
        ("{param: p}", [page(1), page(2), page(2)], [1, 2], "repeated_page"),
        ("{param: p, while: more}", [page(1, more=True), page(2, more=False)], [1, 2], "while"),
        ("{param: p, max_pages: 2}", [page(1), page(2), page(3)], [1, 2], "max_pages"),
        ("{param: p}\nwhere: '{{ n > 2 }}'", [page(1), page(2), page(3), page()], [3], "empty_page"),
        ("{param: c, cursor: c}", [page(1, c=0), page(c="b"), page(2, c="")], [1, 2], "no_cursor"),
        ("{param: c, cursor: c}", [page(1, c="a"), page(1, c="b")], [1], "repeated_page"),
        ("{next: u}", [page(1, u="/2"), page(1, u=None)], [1], "no_next"),
        (
            "{param: p}\nfields: {n: n, at: {value: '{{ page.url }}'}}",
            [page(1), page(1)],
            [1],
            "repeated_page",
        ),
    ],
)
def test_why_chains_end(reader, settings, bodies, rows, reason):
    seed_batches = walk(reader(API + settings), bodies)
    assert [row["n"] for extracted in seed_batches for row in extracted.rows] == rows
    assert [extracted.chain_end for extracted in seed_batches] == [None] * (len(seed_batches) - 1) + [reason]
    assert bool(seed_batches[-1].warnings) == (reason == "max_pages")


@pytest.mark.parametrize("length", [2, 3, 7])
def test_a_chain_that_wraps_round_ends(reader, length):
    last = walk(reader(API + "{param: p}"), [page(n % length) for n in range(40)])[-1]
    assert last.chain_end == "repeated_page"
    assert "circle" in last.warnings[0].message


def test_the_first_page_is_not_doubled_when_it_comes_again_past_the_end(reader):
    seed_batches = walk(reader(API + "{param: p}"), [page(1, 2), page(3, 4), page(5), page(1, 2), page(1, 2)])
    assert [row["n"] for extracted in seed_batches for row in extracted.rows] == [1, 2, 3, 4, 5]
    assert "first page again" in seed_batches[-1].warnings[0].message


def test_a_404_ends_a_counter_only_after_its_first_page(reader):
    read = reader(API + "{param: p}")
    assert read("", status=404).failure.status == 404
    ended = read("", read(page(1)).next, status=404)
    assert (ended.failure, ended.chain_end) == (None, "not_found")


def test_a_counter_ends_where_a_one_row_page_has_no_values(reader):
    seed_batches = walk(
        reader("fields: {t: {css: h1, required: true}}\npagination: {param: p}"), ["<h1>a", "<p>none"]
    )
    assert (seed_batches[1].rows, seed_batches[1].failure, seed_batches[1].chain_end) == (
        [],
        None,
        "empty_page",
    )


def test_a_form_is_sent_again_with_each_pages_state(reader):
    read = reader("""
        each: p
        fields: {t: ""}
        pagination: {submit: form, form: {__EVENTTARGET: "page{{ n }}"}, while: a.more}
    """)
    form = (
        "<p>{0}</p><form method=post><input type=hidden name=s value={0}><input type=submit name=find></form>"
    )
    seed_batches = walk(
        read, [form.format(1) + "<a class=more>", form.format(2) + "<a class=more>", form.format(3)]
    )
    assert [extracted.next.request.form for extracted in seed_batches[:2]] == [
        (("s", "1"), ("__EVENTTARGET", "page2")),
        (("s", "2"), ("__EVENTTARGET", "page3")),
    ]
    assert seed_batches[2].chain_end == "while"


def test_a_disabled_next_link_is_passed_over(read):
    assert read("pagination: {next: a}", "<a href=#>Next</a>").chain_end == "no_next"
    assert read("pagination: {next: a}", "<a href=#></a><a href=2></a>").next.request.url.endswith("/list/2")


def test_a_next_that_is_an_object_is_pointed_out(read):
    extracted = read("format: json\npagination: {next: next}", {"next": {"href": "/2"}})
    assert (extracted.next, extracted.warnings[0].sample) == (None, '{"href": "/2"}')


def numbers(results):
    return [row["n"] for result in results for row in result.rows]


def said(results):
    return " ".join(f"{each.message} {each.sample}" for result in results for each in result.warnings)


@pytest.mark.parametrize("settings", [CURSOR, "{param: p, while: more}", "{next: c, while: more}"])
def test_empty_pages_are_passed_while_there_is_more_up_to_a_limit(reader, settings):
    empty = [page(c=f"t{n}", more=True) for n in range(120)]
    results = walk(reader(API + settings), [page(1, c="a", more=True), *empty[:99], page(2)])
    assert (numbers(results), said(results)) == ([1, 2], "")
    assert not any(result.empty for result in results)
    results = walk(reader(API + settings), empty)
    assert (len(results), results[-1].chain_end) == (
        100,
        "more_expected" if "while" in settings else "empty_pages",
    )
    assert "100 pages in a row" in said(results)


@pytest.mark.parametrize(("sizes", "count"), [((8, 8, 1), 1), ((4, 1), 1), ((9, 8, 7), 0), ((10, 4), 0)])
def test_rows_count_as_passed_over_only_where_the_site_caps_its_pages(reader, sizes, count):
    bodies = [page(*range(10 * at, 10 * at + size)) for at, size in enumerate((*sizes, 0))]
    results = walk(reader(API + "{param: offset, start: 0, step: 10}"), bodies)
    assert sum(result.skipped["short_step"] for result in results) == count


def test_an_unchanged_cursor_is_sent_again_only_while_there_is_more(reader):
    bodies = [page(n, c="T", more=n < 4) for n in (1, 2, 3, 4)]
    results = walk(reader(API + SCROLL), bodies)
    assert (numbers(results), said(results)) == ([1, 2, 3, 4], "")
    onward = results[2].next
    assert onward.chain.by_position
    assert decode_visit(onward.request.url, onward.role, encode_visit(onward)) == onward
    results = walk(reader(API + CURSOR), bodies)
    assert (numbers(results), results[-1].chain_end, said(results)) == ([1, 2], "repeated_request", "")


@pytest.mark.parametrize(
    ("settings", "bodies", "reason", "words"),
    [
        (SCROLL, [page(1, more=True)], "more_expected", "no cursor"),
        (SCROLL, [page(1, c="T", more=True)] * 2, "more_expected", "repeated"),
        ("{param: c, cursor: c, while: items}", [page(1)], "no_cursor", "no cursor"),
        ("{next: u, while: more}", [page(1, u="/list/", more=True)], "more_expected", "read already"),
        ("{param: p}", [page(1), {"error": "token expired"}], "error_page", "token expired"),
        (SCROLL, [{"errors": [{"path": ["x" * 200], "message": "Too costly"}]}], "error_page", "Too costly"),
    ],
)
def test_an_end_that_may_have_cost_rows_is_a_warning(reader, settings, bodies, reason, words):
    results = walk(reader(API + settings), bodies)
    assert results[-1].chain_end == reason
    assert words in said(results)


@pytest.mark.parametrize("error", [None, False, 0, "", "0", [], {}, {"code": 0, "message": ""}])
def test_an_error_key_that_says_nothing_is_no_warning(reader, error):
    results = walk(reader(API + "{param: p}"), [page(1, errors=["one row is odd"]), page(error=error)])
    assert (results[-1].chain_end, said(results)) == ("empty_page", "")


def test_a_404_is_a_warning_only_if_more_was_promised(reader):
    for settings, reason in (("{param: p}", "not_found"), ("{param: p, while: more}", "more_expected")):
        read = reader(API + settings)
        ended = read({"error": "Nothing here"}, read(page(1, more=True)).next, status=404)
        assert (ended.chain_end, bool(ended.warnings)) == (reason, reason == "more_expected")


def test_pages_whose_chosen_fields_are_equal_are_kept(reader):
    bodies = [f"<li data-id={n}><b>paid</b></li><a href=/{n + 1}>" for n in range(4)]
    for settings in ("{param: p}", "{next: a}"):
        assert sum(len(result.rows) for result in walk(reader(LIST + settings), bodies)) == 4


@pytest.mark.parametrize(
    "row",
    [
        "<li><b>a</b><input type=hidden value={n}><script>seen({n})</script><!-- {n} -->",
        "<li><b>a</b><a href='/item?id=1&PHPSESSID={n}'></a>",
        "".join(f"<li><b>{name}</b><a href='/{name}?from={{n}}'></a>" for name in "abcde"),
    ],
)
def test_a_last_page_that_comes_again_with_new_tokens_still_ends_a_counter(reader, row):
    results = walk(reader(LIST + "{param: p}"), [f"<h1>Page {n}</h1>" + row.format(n=n) for n in range(5)])
    assert (len(results), results[-1].rows, results[-1].skipped) == (2, [], {"repeated_page": 1})


@pytest.mark.parametrize(
    "row",
    ["<li data-id={n}><b>{day}</b>", "<li><b>{day}</b> of week {n}", "<li><a href=/{n}><b>{day}</b></a>"],
)
def test_long_pages_whose_chosen_fields_are_equal_are_kept(reader, row):
    bodies = ["".join(row.format(n=n, day=day) for day in range(7)) for n in range(3)]
    assert sum(len(result.rows) for result in walk(reader(LIST + "{param: p}"), bodies)) == 21


@pytest.mark.parametrize(("key", "size", "pages"), [("", 7, 3), ("key: n", 1, 3), ("key: n", 2, 1)])
def test_json_rows_repeat_as_they_were_sent_or_by_several_keys(reader, key, size, pages):
    read = reader(f"format: json\neach: '@'\nfields: {{n: n}}\npagination: {{param: p}}\n{key}")
    bodies = [json.dumps([{"n": n, "week": week} for n in range(size)]) for week in range(3)]
    assert sum(len(result.rows) for result in walk(read, bodies)) == size * pages


def test_a_counter_does_not_go_on_for_ever_on_equal_values(reader):
    results = walk(reader(LIST + "{param: p}"), [f"<li><b>a</b> at {n}" for n in range(150)])
    assert (len(results), results[-1].chain_end) == (101, "repeated_pages")


def test_a_next_chain_goes_on_past_repeated_pages_up_to_a_limit(reader):
    def chain(*rows):
        return walk(reader(API + "{next: u}"), [page(n, u=f"/{at}") for at, n in enumerate(rows)])

    results = chain(*[1] * 20, 2, 1)
    assert (numbers(results), said(results)) == ([1, 2, 1], "")
    results = chain(*[1] * 30)
    assert (numbers(results), len(results), results[-1].chain_end) == ([1], 21, "repeated_pages")
    assert "20 pages in a row" in said(results)


def test_pages_that_differ_only_in_links_that_are_ruled_out_are_no_repeats(reader):
    read = reader("follow: {links: li a, match: report}\npagination: {next: a.next}")
    body = "<li><a href=/report></a><a href=/news/{0}></a></li><a class=next href=/{0}>"
    assert all(result.next for result in walk(read, [body.format(n) for n in range(30)]))


def test_a_chain_stored_in_format_1_still_sees_its_last_page_repeat(reader):
    read = reader(LIST + "{param: p}")
    visit = read("<li><b>a</b>").next
    stored = digest(json.dumps([["a"]])).hex()
    visit = replace(visit, chain=replace(visit.chain, previous=f"{stored}:{digest('', stored).hex()}:"))
    assert read("<li><b>a</b>", visit).chain_end == "repeated_page"
    assert read("<li><b>b</b>", visit).next.chain.position == 3


@pytest.mark.parametrize(
    ("sizes", "warns"), [((2, 2, 1), True), ((5, 5, 1), False), ((2,), False), ((5, 3, 4), False)]
)
def test_pages_shorter_than_the_step_are_a_warning(reader, sizes, warns):
    bodies = [page(*range(10 * at, 10 * at + size)) for at, size in enumerate((*sizes, 0))]
    words = said(walk(reader(API + "{param: offset, start: 0, step: 5}"), bodies))
    assert "step: 2" in words if warns else not words


@pytest.mark.parametrize(
    ("own", "link", "is_trap"),
    [
        ("/a" * 8 + "/", "a/", True),
        ("/a/b" * 8 + "/x.html", "a/b/x.html", True),
        ("/", "?q=" + "x" * 9000, True),
        ("/a" * 7 + "/", "a/", False),
        ("/0" * 12 + "/", "1/", False),
        ("/0" * 12 + "/1", "0", False),
        ("/tiles/", "/map" + "/0" * 12, False),
        ("/", "https://share.test/?q=" + "x" * 9000, False),
    ],
)
def test_traps(read, own, link, is_trap):
    result = read("follow: {links: a}", f"<a href='{link}'>", url=SITE + own)
    assert (bool(result.warnings), result.skipped["trap"], len(result.links)) == (
        is_trap,
        is_trap,
        not is_trap,
    )
