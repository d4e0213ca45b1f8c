import hashlib

import pytest

from collector.extract.selector_log import SelectorLog

PAGE = """
<h1 id=top class="big  title"> Tea <small>and</small>&nbsp;cake </h1>
<div class=note>one<br>two<p>three</p>fo<b>ur</b><script>no()</script><style>i{}</style>&shy;s&#8203;</div>
<ul><li data-n=" 1 ">red 10<li>green<li data-n=3>blue 30 or 31</ul>
<a>none</a><a href="../a b">link</a><span class=blank></span>
<template><h2>hidden</h2></template>
<script>init()</script><script>var shop = {name: 'A  B', // ours
  tags: ['x', 'y',]}; start();</script>
<i data-json='{"id": 7}'></i>
"""


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ("h1", "Tea and cake"),
        ("{css: h1, trim: false}", " Tea and\xa0cake "),
        (".note", "one two three fours"),
        ("{css: ul, trim: false}", "red 10 green blue 30 or 31"),
        ("h2", None),
        (".blank", ""),
        ("[.blank, h2, li]", "red 10"),
        ("[h2, {css: h3, default: 0}]", 0),
        ("[{css: h3, default: 0}, small]", "and"),
        ("{css: h1, attr: class}", "big  title"),
        ("{css: a, attr: href}", "../a b"),
        ("{css: a, attr: href, type: url}", "https://shop.test/a%20b"),
        ("{css: a + a, type: url}", "https://shop.test/a%20b"),
        ("'li::attr(data-n)'", "1"),
        ("{css: 'h1::text', all: true}", ["Tea", "cake"]),
        ("{css: 'h1 ::text', all: true}", ["Tea", "and", "cake"]),
        ("{css: 'small::text, h1::attr(id)', all: true}", ["top", "and"]),
        ("'li:contains(\"green\") + li'", "blue 30 or 31"),
        ("{css: 'ul:has(li:contains(red)) li:not(:contains(\"0\"))', all: true}", ["green"]),
        ("{css: 'h1:contains(and)', type: html}", "Tea <small>and</small>&nbsp;cake"),
        ("{css: 'li[data-n!=\"3\"]', join: '|'}", "red 10|green"),
        ("{css: h2, all: true}", []),
        ("{css: h2, all: true, join: ','}", None),
        ("{xpath: 'count(//li)'}", 3),
        ("{xpath: '//h1[has-class(\"big\")]/text()'}", "Tea"),
        ("{xpath: 'body/h1/@id'}", "top"),
        (r"{css: li, regex: 'e (\d+)'}", "30"),
        (r"{css: li, regex: '\d+', all: true, type: integer}", [10, 30, 31]),
        (r"{css: li, replace: {'(\w+) (\d+)': '\2:\1'}, split: ':'}", ["10", "red"]),
        ("{css: li, split: ' ', all: true, join: '+'}", "red+10+green+blue+30+or+31"),
        ("{css: small, map: {and: '5'}, type: integer}", 5),
        ("{css: script, regex: 'var shop = (.*);', jmespath: name}", "A  B"),
        ("{css: script, jmespath: tags}", ["x", "y"]),
        ("{css: i, attr: data-json, jmespath: id}", 7),
        ("{css: h1, fields: {_a: small, b: {value: '{{ _a }}!'}}}", {"b": "and!"}),
        ("{css: 'li[data-n]', all: true, fields: {n: {attr: data-n}}}", [{"n": "1"}, {"n": "3"}]),
        ("{css: h2, fields: {n: {css: b, required: true}}}", None),
        ("{css: a + a, type: markdown}", "[link](https://shop.test/a%20b)"),
        ("{value: [1, two]}", [1, "two"]),
        ("{value: '{{ page.sha256 }}'}", hashlib.sha256(PAGE.encode()).hexdigest()),
        ("{value: \"{{ page.headers['X-Absent'] }}\"}", None),
        ("{value: '{{ page.fetched_at }}', type: date}", "2023-11-14"),
    ],
)
def test_steps_on_html(field, selector, expected):
    assert field(selector, PAGE) == expected


DATA = {
    "id": 10**30,
    "ok": False,
    "name": " A ",
    "tags": ["a1", None, "b2"],
    "people": [{"n": "x"}, {"n": "y"}],
    "body": "<p>Hi <b>you</b></p>",
    "packed": '{"k": [1]}',
}


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ("id", 10**30),
        ("[absent, ok, id]", False),
        ("name", " A "),
        ("tags", ["a1", None, "b2"]),
        ("{jmespath: tags, join: ','}", "a1,b2"),
        ("{jmespath: tags, type: integer}", [1, None, 2]),
        ("{jmespath: tags, regex: '[a-z]'}", ["a", "b"]),
        ("{jmespath: ok, all: true}", [False]),
        ("{jmespath: ok, map: {false: sold}}", "sold"),
        ("{jmespath: id, type: text}", str(10**30)),
        ("{jmespath: people, all: true, fields: {name: n}}", [{"name": "x"}, {"name": "y"}]),
        ("{jmespath: body, css: b}", "you"),
        ("{jmespath: body, type: markdown}", "Hi **you**"),
        ("{jmespath: packed, fields: {k: 'k[0]'}}", {"k": 1}),
        ("{jmespath: tags, fields: {first: '[0]'}}", {"first": "a1"}),
        ("{jmespath: '[tags]', all: true, fields: {last: '[-1]'}}", [{"last": "b2"}]),
        ("length(absent)", None),
    ],
)
def test_steps_on_json(field, selector, expected):
    assert field(selector, DATA, "json") == expected


def test_css_looks_inside_the_row_or_from_it(read):
    spider = """
        each: div.row
        fields: {inner: div, child: "> b", next: "+ p", later: "~ h4 i",
          either: "+ p, > b", own: "::attr(id)"}
    """
    page = "<div class=row id=a><div><b>deep</b></div><b>1</b></div><p>p</p>"
    page += "<div class=row></div><h4></h4><h4><i>z"
    assert read(spider, page).rows == [
        {"inner": "deep", "child": "1", "next": "p", "later": "z", "either": "1", "own": "a"},
        {"inner": None, "child": None, "next": None, "later": "z", "either": None, "own": None},
    ]


def test_rows_without_a_wrapper_see_their_elements_and_what_stands_before(read):
    spider = """
        each: {css: h3, until: h2}
        fields:
          all: ""
          id: {attr: id}
          first: h3 + p
          items: {xpath: .//p, all: true}
          year: {before: h2}
          anchor: {before: "h2::attr(id)"}
          title: {xpath: //h1}
    """
    page = "<h1>T</h1><h2 id=y>2001</h2><h3 id=a>A</h3>bare<p>1</p><h3>B</h3><h2>2002</h2><p>none"
    shared = {"year": "2001", "anchor": "y", "title": "T"}
    assert read(spider, page).rows == [
        {"all": "A bare 1", "id": "a", "first": "1", "items": ["1"], **shared},
        {"all": "B", "id": None, "first": None, "items": [], **shared},
    ]


def test_before_is_neither_the_row_nor_what_holds_it(read):
    page = "<div>first</div><div>outer<div class=r>a</div><div class=r>b</div></div>"
    assert read("each: .r\nfields: {x: {before: div}}", page).rows == [{"x": "first"}, {"x": "a"}]


def test_indexed_searches_agree_with_direct_ones_on_many_rows(read):
    spider = """
        each: li
        fields: {even: "li:nth-child(2n) b", next: {xpath: "following-sibling::li[1]/b"},
          top: {css: h1, from: page}}
    """
    rows = read(spider, "<h1>T</h1><ul>" + "".join(f"<li><b>{n}</b>" for n in range(1, 501))).rows
    assert rows == [
        {"even": None if n % 2 else str(n), "next": str(n + 1) if n < 500 else None, "top": "T"}
        for n in range(1, 501)
    ]


@pytest.mark.parametrize(
    "markup",
    [
        "<table><tr><th>Net weight<td>2 kg<th>Other<td>x</table>",
        "<table><tr><td><b>NET WEIGHT:</b><td>2 kg</table>",
        "<table><tr><td>Net weight<td>:<td>2 kg</table>",
        "<dl><div><dt>Net&nbsp;weight :<dd>2 kg</div></dl>",
        "<p><b>Net weight:</b> 2 <i>kg</i><br><b>Other:</b> x",
        "<p><strong>Net weight</strong>: 2 kg <strong>Other</strong>: x",
        "<p><b>Net weight:</b><br>2 kg<br>more",
        "<ul><li>Other: x<li>Net weight: 2 <b>kg</b></ul>",
        "<div><span>Net weight</span> <span>2 kg</span></div>",
        "<div><div><b>Net weight</b></div><div>2 kg</div></div>",
        "<p><span>Net weight</span> rose</p><table><tr><th>Net weight<td>2 kg</table>",
    ],
)
def test_label(field, markup):
    assert field("{label: net weight}", markup) == "2 kg"


@pytest.mark.parametrize(
    "markup",
    [
        "<table><tr><th>Size<th>Colour<tr><td>1<td>2</table>",
        "<p><b>Size:</b> <b>Colour:</b> red",
        "<p><b>Size:</b><br><b>Colour:</b> red",
        "<p><b>Size:</b></p><p><b>Colour:</b> red</p>",
        "<dl><dt>Size<dd><dt>Colour<dd>red</dl>",
        "<dl><dt>Size<dt>Colour<dd>red</dl>",
    ],
)
def test_a_label_without_a_value_does_not_take_its_neighbours(field, markup):
    assert not field("{label: Size}", markup)


def test_pairs(field):
    page = """<p><b>Outside:</b> no</p><div><dl><dt>By:<dd>Ann<dd>Bo</dl>
        <table><tr><td>Size<td><b>S:</b> 1</table>
        <p>A <b>bold</b> claim.</p><ul><li><b>Year</b>: 1999<li>Colour: red</ul></div>"""
    expected = {"By": "Ann", "By_2": "Bo", "Size": "S: 1", "Year": "1999", "Colour": "red"}
    assert field("{pairs: div}", page) == expected


def test_pairs_as_rows_and_as_data(read, field):
    page = "<dl><dt>A<dd> 1 </dl><dl><dt>A<dd>2</dl>"
    assert read("each: {pairs: dl}", page).rows == [{"A": "1"}, {"A": "2"}]
    assert field("{pairs: dl, jmespath: A}", page) == "1"


def test_metadata(read):
    spider = """
        fields:
          names: {metadata: "jsonld[?name].name"}
          price: {metadata: "microdata[0].offers.price", type: number}
          title: {metadata: opengraph.title}
    """
    page = """<meta property=og:title content=T><script type=application/ld+json>broken</script>
        <script type=application/ld+json>[{"name": "a",}, {"@graph": [{"name": "b"}]}]</script>
        <div itemscope><p itemprop=offers itemscope><b itemprop=price>$3.50</b></div>"""
    extracted = read(spider, page)
    assert extracted.rows == [{"names": ["a", "b"], "price": 3.5, "title": "T"}]
    assert [warning.sample for warning in extracted.warnings] == ["broken"]


@pytest.mark.parametrize(
    ("selector", "kept", "sample"),
    [
        ("{type: integer}", None, "a"),
        ("{type: boolean, default: false}", False, "a"),
        ("{map: {c: 1}}", "a", "a"),
        ("{regex: '.+', jmespath: k}", None, "a"),
        ("{value: '{{ 1 / 0 }}'}", None, "zero"),
    ],
)
def test_what_goes_wrong_in_a_field_is_a_counted_warning(read, selector, kept, sample):
    extracted = read(f"each: p\nfields: {{x: {selector}}}", "<p>a<p>b")
    (warning,) = extracted.warnings
    assert extracted.rows[0] == {"x": kept}
    assert (warning.field, warning.count) == ("x", 2)
    assert sample in warning.sample


def test_misses_name_the_selectors_that_found_nothing(read):
    misses = SelectorLog()
    spider = "each: p\nfields: {a: b, c: u}\nfollow: {links: a}\npagination: {next: .more}\nfail_if: .error"
    read(spider, "<p><b>1</b><p>2", misses=misses)
    assert [search.place for search in misses.unmatched] == ["fields.c", "follow[0].links", "pagination.next"]
    assert [row.text for row in misses.unmatched[0].rows] == ["1", "2"]


@pytest.mark.parametrize(
    "markup",
    [
        "<p>Price: <b>5</b></p>",
        "<p>Price：5</p>",
        "<p><b>Price</b> 5 <b>Size</b> L</p>",
        "<table><tr><td>Size: L<br>Price: 5</table>",
        "<p><b>Price:</b> 5 | <b>Size:</b> L</p>",
        "<li><span>Price &rlm; : &lrm;</span> <span>5</span>",
        "<ul><li><a href=/p>Price</a><li>About</ul><div><span>Price</span><span>5</span></div>",
    ],
)
def test_labels_as_shops_write_them(field, markup):
    assert field("{label: Price}", markup) == "5"


def test_a_label_takes_neither_the_next_item_nor_half_a_time(field):
    assert field("{label: Price}", "<ul><li>New<li><b>Price:</b><li>Free returns</ul>") == ""
    assert field("{label: Opens}", "<p><b>Opens:</b> <span>10</span>:30</p>") == "10:30"


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("x = {a: [!0, !1, void 0, undefined, '!0']}", [True, False, None, None, "!0"]),
        (r"x = {a: 'it\'s \x41 \ud83d\ude00'}", "it's A 😀"),
        (r"x = JSON.parse('{\"a\": \"it\'s\"}')", "it's"),
        (r"x = JSON.parse('\x7B\x22a\x22:1\x7D')", 1),
        ("// see [1]\nwindow['x'] = {a: 1}", 1),
    ],
)
def test_javascripts_spellings_of_data(field, script, expected):
    assert field("{css: script, jmespath: a}", f"<script>{script}</script>") == expected


@pytest.mark.parametrize("part", ["<tbody><tr><td>a", "<!-- row --> <tr><td>a", "<td>a"])
def test_part_of_a_table_inside_json(field, part):
    assert field("{jmespath: html, css: td}", {"html": part}, "json") == "a"


def test_a_path_upwards_finds_what_belongs_to_each_rows_parent(read):
    spider = "format: xml\neach: //i\nfields: {t: ../t, g: 'ancestor::g[1]/@n', same: '../t=.'}"
    page = "<r><g n='1'><t>a</t><i>a</i><i>b</i></g><g n='2'><t>b</t><i>b</i></g></r>"
    assert [tuple(row.values()) for row in read(spider, page).rows] == [
        ("a", "1", True),
        ("a", "1", False),
        ("b", "2", True),
    ]
