import pytest

from collector.model import Request, Role
from collector.store.codec import decode_visit, encode_visit

SITE = "https://shop.test"
API = "format: json\neach: items\npagination: "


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
        ("{next: u}", [page(1, u="/2"), page(1, u=None)], [1, 1], "no_next"),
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
