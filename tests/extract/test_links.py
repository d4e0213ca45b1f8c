import pytest

from collector.model import HeldRow, Request, Submission

SITE = "https://shop.test"


def paths(links):
    return [link.visit.request.url.removeprefix(SITE) for link in links]


def test_links_resolve_once_each_and_the_rest_are_counted(read):
    page = """<base href=/b/><a href="p?y=1&x=2#f"></a><a href="/b/p?x=2&y=1&utm_a=1"></a><a href=//[></a>
        <a href=mailto:a@b.test></a><a name=top></a><a href=print></a><a href="q?key=s&n=1"></a>"""
    extracted = read("follow: {links: a, exclude: print}\nauth: {query: {key: k}}", page)
    assert paths(extracted.links) == ["/b/p?y=1&x=2", "/b/q?n=1"]
    assert extracted.skipped == {"bad_url": 1, "not_http": 1, "null_url": 1, "filtered": 1}
    assert extracted.skipped_by_rule == {"follow[0]": 4}


def test_a_query_is_sent_in_the_pages_charset(read):
    page = "<meta charset=windows-1251><a href='/ж?q=ж'></a>".encode("cp1251")
    assert paths(read("follow: {links: a}", page).links) == ["/%D0%B6?q=%E6"]


def test_links_of_all_rules_are_in_document_order(read):
    spider = """
        each: p
        fields: {id: {attr: id}}
        follow: [{links: a.x}, {links: "a.y::attr(href)"}, {url: "/row/{{ id }}"}]
    """
    page = "<a class=y href=/1></a><p id=2></p><a class=x href=/3></a><p></p><a class=y href=/4></a>"
    extracted = read(spider, page)
    assert (paths(extracted.links), extracted.skipped) == (["/1", "/row/2", "/3", "/4"], {"null_url": 1})
    data = {"b": ["/1", None], "a": "/2"}
    assert paths(read("format: json\nfollow: [{links: a}, {links: b}]", data).links) == ["/1", "/2"]


def test_a_page_that_is_one_row_lends_its_fields_to_requests(read):
    spider = "fields: {id: b}\nfollow: {links: a, query: {from: '{{ id }}'}}"
    assert paths(read(spider, "<b>1</b><a href=/a></a>").links) == ["/a?from=1"]


MERGING = """
    each: p
    fields: {_code: i, name: b, note: u}
    follow: {links: a, page: hop, merge: true}
    pages:
      hop: {follow: {links: a, page: item}}
      item:
        dataset: items
        fields: {price: s, note: u, name: b, ref: {value: "{{ _code }}-{{ name }}"}}
"""


def test_a_merged_row_is_held_and_carried(reader):
    read = reader(MERGING)
    page = "<p><i>c</i><b>A</b><u>old</u><a href='/d?a=1&b=2'></a><p><a href='/d?b=2&a=1'></a><p><b>C</b>"
    first, second, third = read(page, read.visit(carried={"shop": 1})).rows
    assert list(third.record.items()) == [
        ("shop", 1),
        ("name", "C"),
        ("note", None),
        ("price", None),
        ("ref", None),
    ]
    assert third == HeldRow(third.record, "items", ())
    assert paths(first.links) == paths(second.links) == ["/d?a=1&b=2"]
    assert first.links[0].visit.lineage != second.links[0].visit.lineage

    (onward,) = read("<a href=/e></a>", first.links[0].visit).links
    assert onward.visit.lineage == first.links[0].visit.lineage
    (record,) = read("<s>5</s><u>new</u>", onward.visit).rows
    assert list(record.items()) == [
        ("shop", 1),
        ("name", "A"),
        ("note", "new"),
        ("price", "5"),
        ("ref", "c-A"),
    ]


def test_a_rows_lineage_is_the_same_however_its_page_was_reached(reader):
    read = reader(MERGING)

    def lineage(url, **request):
        extracted = read("<p><a href=/d></a>", read.visit(url, **request), url=f"{SITE}/final")
        return extracted.rows[0].links[0].visit.lineage

    assert (
        lineage(f"{SITE}/old") == lineage(f"{SITE}/final") != lineage(f"{SITE}/final", method="POST", json=1)
    )


FORM = """<input form=f name=early value=0><form id=f method=POST action=/s><input type=hidden name=h value=1>
    <button name=go value=a>A</button><input name=q value=old><input name=off disabled>
    <input type=checkbox name=no>
    <input type=radio name=r checked><select name=s><option>x<option selected value=y></select>
    <textarea name=t>a\nb</textarea><input type=image name=map formaction=/m formmethod=get></form>"""


def test_a_form_is_sent_as_a_browser_sends_it(read):
    (link,) = read("follow: {submit: form, form: {q: new, extra: 2}}", FORM).links
    sent = (("early", "0"), ("h", "1"), ("go", "a"), ("q", "new"), ("r", "on"), ("s", "y"), ("t", "a\r\nb"))
    assert link.visit.request == Request(
        f"{SITE}/s", "POST", form=(*sent, ("extra", "2")), submission=Submission(f"{SITE}/list/")
    )


def test_the_clicked_button_has_its_say(read):
    links = read("follow: {submit: form, click: '[name=map]', form: {q: a b}}", FORM).links
    assert paths(links) == ["/m?early=0&h=1&q=a%20b&r=on&s=y&t=a%0D%0Ab&map.x=0&map.y=0"]
    assert read("follow: {submit: form, click: .absent}", FORM).skipped == {"no_button": 1}


@pytest.mark.parametrize(
    ("page", "path"),
    [
        ("<base href=/b/><form><input name=a value=1></form>", "/list/?a=1"),
        ("<table><form action='/s?old=1'><tr><td><input name=a value=1></form></table>", "/s?a=1"),
        ("<form action=/s accept-charset=latin1><input name=a value=é></form>", "/s?a=%E9"),
    ],
)
def test_get_forms(read, page, path):
    assert paths(read("follow: {submit: form}", page).links) == [path]


@pytest.mark.parametrize(
    "page",
    [
        "<div><form><input name=a></div><div><input name=b></form></div><input name=c>",
        "<table><form><tr><td><input name=a><input name=b></tr></form><form><tr><td><input name=c></table>",
        "<form><input type=radio name=a checked><input type=radio name=a value='' checked><input name=b>",
    ],
)
def test_a_form_has_the_controls_that_a_browser_gives_it(read, page):
    assert paths(read("follow: {submit: form}", page).links) == ["/list/?a=&b="]


def test_a_row_is_not_merged_with_its_own_list(read):
    spider = (
        "each: p\nfields: {n: a}\nfollow: {links: a, merge: true, page: d}\npages: {d: {fields: {t: h1}}}"
    )
    extracted = read(spider, "<p><a href=#>Sold out</a>")
    assert (extracted.rows[0].links, extracted.skipped) == ((), {"null_url": 1})


def test_links_can_come_from_a_column_of_a_table(read):
    page = "<table><tr><th>A<th>B<tr><td><a href=/a>a</a><td><a href=/b>b</a>"
    assert paths(read("each: {table: table}\nfollow: {links: {column: B}}", page).links) == ["/b"]


def test_a_key_that_only_some_whole_rows_have_is_null_in_the_others(read):
    spider = "format: json\neach: ''\nwhere: '{{ not gone }}'\nfollow: {url: '/{{ id }}'}"
    extracted = read(spider, [{"id": 1}, {"id": 2, "gone": True}, {"n": 3}])
    assert (extracted.rows, paths(extracted.links)) == ([{"id": 1}, {"n": 3}], ["/1"])
    assert extracted.skipped == {"where": 1, "null_url": 1}
