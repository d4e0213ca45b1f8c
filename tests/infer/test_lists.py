"""Lists in the markup of common site builders, each among a menu, a sidebar and a footer."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from collector.infer.examples import Example
from collector.infer.propose import propose
from collector.infer.source_page import SourcePage
from collector.model import Response

TREES = [
    ("Oak chair", 49.9),
    ("Elm desk", 1299.0),
    ("Ash stool", 7.5),
    ("Yew shelf", 49.9),
    ("Fir bed", 310.25),
]
NAMES = [(name,) for name, _ in TREES]


def page(content):
    return f"""<!doctype html><title>Oak chair and more</title>
    <header><nav><ul><li><a href=/>Home</a><li><a href=/oak>Oak chair</a>
      <li><a href=/elm>Elm desk</a></ul></nav></header>
    <div class=sidebar><h3>Popular</h3><ul><li><a href=/1>Ash stool</a> <span class=price>$7.50</span>
      <li><a href=/2>Oak chair</a> <span class=price>$49.90</span></ul></div>
    <div id=content><h1>Furniture</h1>{content}</div>
    <footer><h3>About</h3><ul><li><a href=/a>Terms</a><li><a href=/b>Privacy</a></ul>
      <p>Since 1999</p></footer>"""


def each(template, rows=TREES):
    return "\n".join(
        template.format(name=name, price=f"{price:,.2f}", n=n, parity=("odd", "even")[n % 2])
        for n, (name, price) in enumerate(rows, 1)
    )


CARD = "<div class='card {parity}'><h2><a href=/p/{n}>{name}</a></h2><span class=price>${price}</span></div>"
TAILWIND = """<div class="flex flex-col rounded-lg border p-4 hover:shadow-md">
  <img class="h-48 w-full" src=/{n}.png>
  <div class="mt-2 flex justify-between"><p class="text-lg font-bold">{name}</p>
  <p class="text-sm text-gray-500">Wood</p>
  <p class="text-sm font-medium">${price}</p></div></div>"""
LISTS = {
    "cards": each(CARD),
    "bootstrap": "".join(
        "<div class='row g-3'>"
        + each(
            """<div class='col-md-4 mb-3'><div class='card h-100'><div class=card-body>
            <h5 class=card-title>{name}</h5>
            <p class='card-text text-muted'>Solid wood</p>
            <p class='card-text fw-bold'>${price}</p></div></div></div>""",
            part,
        )
        + "</div>"
        for part in (TREES[:3], TREES[3:])
    ),
    "tailwind": f"<div class='grid grid-cols-3 gap-4'>{each(TAILWIND)}</div>",
    "css modules": each(
        """<div class=Tile_root__a8Xk2><div class=Tile_name__9fQz1>{name}</div>
        <div class=Tile_price__Zz01p>${price}</div></div>"""
    ),
    "styled components": "<div class='sc-bdVaJa kXhTrW'>"
    + each(
        "<div class='sc-htpNat bZxQwe'><h3 class=css-1x9kq2>{name}</h3><b class=css-p0z7ra>${price}</b></div>"
    )
    + "</div>",
    "woocommerce": "<ul class='products columns-4'>"
    + each(
        """<li class='product type-product post-{n} status-publish instock product_cat-c{n}'><a href=/p/{n}>
        <h2 class=woocommerce-loop-product__title>{name}</h2>
        <span class=price><span class='woocommerce-Price-amount amount'>
        <bdi><span class=woocommerce-Price-currencySymbol>$</span>{price}</bdi></span></span></a></li>"""
    )
    + "</ul>",
    "sections": f"""<section class=chairs><h2>Chairs</h2><div>{each(CARD, TREES[:2])}</div></section>
        <section class=rest><h2>Others</h2><div><div>{each(CARD, TREES[2:])}</div></div></section>""",
    "adverts": f"""{each(CARD, TREES[:2])}<div class='card sponsored'><h2><a href=/x>Loans</a></h2>
        <span class=price>$1.00</span></div><div class=promo><h2>Join us</h2></div>{each(CARD, TREES[2:])}""",
    "related": f"<div class=results>{each(CARD)}</div>"
    f"<div class=related>{each(CARD, [('Lamp', 1), ('Rug', 2)])}</div>",
    "plain items": "<ul>" + each("<li><a href=/p/{n}>{name}</a> – ${price}") + "</ul>",
    "section items": "<ul class=stock><li class=divider>Chairs"
    + each("<li><span>{name}</span><span>${price}</span>", TREES[:2])
    + "<li><h3>Others</h3>"
    + each("<li><span>{name}</span><span>${price}</span>", TREES[2:])
    + "</ul>",
    "div grid": "<div class=grid><div class='line header'><div>Name</div><div>Price</div></div>"
    + each("<div class=line><div>{name}</div><div>{price}</div></div>")
    + "</div>",
    "bare divs": "<div>" + each("<div><div>{name}</div><div>${price}</div></div>") + "</div>",
    "links": each("<a class=tile href=/p/{n}><strong>{name}</strong><em>${price}</em></a>"),
    "table": "<table><tr><th>Name<th>Price<tr><td colspan=2>Wood"
    + each("<tr class={parity}><td><a href=/p/{n}>{name}</a><td>${price}")
    + "</table>",
    "table with a total": "<table><thead><tr><th>Name<th>Price<tbody>"
    + each("<tr><td>{name}<td>${price}")
    + "<tfoot><tr><td>Total<td>$1,716.55</table>",
    "table without a header": "<table>" + each("<tr><td>{n}<td>{name}<td>${price}") + "</table>",
    "table with a bold header": "<table><tr><td><b>Name</b><td><b>Price</b>"
    + each("<tr><td>{name}<td>${price}")
    + "</table>",
    "table with a plain header": "<table><tr><td>Name<td>Price"
    + each("<tr><td>{name}<td>${price}")
    + "</table>",
    "table with section rows": "<table><tr><th>Name<th>Price<tr><td><b>Chairs</b><td>"
    + each("<tr><td>{name}<td>${price}")
    + "</table>",
    "marked adverts": each(CARD, TREES[:2])
    + "<div class=card><i>Sponsored</i><h2><a href=/x>Loans</a></h2></div>"
    + each(CARD, TREES[2:]),
    "one-off classes": each(
        "<div class=x{n}k9z2><span class=a{n}f3b2>{name}</span><i class=q{n}r7t1>${price}</i></div>"
    ),
    "layout table": "<table><tr>"
    + each("<td><h4>{name}</h4><p>${price}</p>", TREES[:3])
    + "<tr>"
    + each("<td><h4>{name}</h4><p>${price}</p>", TREES[3:])
    + "<td></table>",
    "definitions": "<dl>" + each("<dt>{name}<dd>${price}") + "</dl>",
    "headings": each("<h3>{name}</h3><p>Solid wood.</p><p class=cost>Only ${price} today</p>"),
    "headings in sections": "<h2>Chairs</h2>"
    + each("<h3>{name}</h3><p>Wood</p><p>Price: ${price}</p>", TREES[:2])
    + "<h2>Others</h2><p>More of them</p>"
    + each("<h3>{name}</h3><p>Price: ${price}</p>", TREES[2:]),
    "split table rows": "<table>"
    + each(
        """<tr class=thing><td class=rank>{n}.<td class=title><a href=/p/{n}>{name}</a>
        <tr><td><td class=sub><span class=score>${price}</span> by <a href=/u>ann</a><tr class=spacer>"""
    )
    + "</table>",
    "split divs": each(
        "<div class=what>{name}</div><div class=note>Wood</div><div class=cost>${price}</div>"
    ),
    "lines": "<p>" + each("<b>{name}</b> ${price}<br>") + "</p>",
    "one text": "<ol>" + each("<li>{name} (${price})") + "</ol>",
    "paragraphs": each("<p><strong>{name}</strong><br>Price: ${price}</p>"),
}


@pytest.mark.parametrize("row", [0, 2, 4])
@pytest.mark.parametrize("kind", LISTS)
def test_any_row_gives_all_rows_and_nothing_else(infer, kind, row):
    name, price = TREES[row]
    assert infer(page(LISTS[kind]), name=name, price=f"{price:.2f}").rows == TREES


@pytest.mark.parametrize("kind", LISTS)
def test_one_value_is_enough(infer, kind):
    assert infer(page(LISTS[kind]), name="Oak chair").rows == NAMES


@pytest.mark.parametrize("kind", LISTS)
def test_with_no_example_the_main_list_is_taken(infer, kind):
    found = infer(page(LISTS[kind]))
    assert len(found.rows) == len(TREES)
    assert all(name in str(row) for (name,), row in zip(NAMES, found.rows, strict=True))


@pytest.mark.parametrize(
    ("kind", "rows", "name", "price"),
    [
        ("cards", {"css": ".card"}, {"css": "h2"}, {"css": ".price"}),
        ("woocommerce", {"css": ".product"}, {"css": ".woocommerce-loop-product__title"}, {"css": ".price"}),
        (
            "css modules",
            {"css": "[class*=Tile_root__]"},
            {"css": "[class*=Tile_name__]"},
            {"css": "[class*=Tile_price__]"},
        ),
        ("styled components", {"css": "#content > div > div"}, {"css": "h3"}, {"css": "b"}),
        ("table", {"table": "#content table"}, {"column": "Name"}, {"column": "Price"}),
        ("definitions", {"css": "#content dt"}, {"css": ""}, {"css": "+ dd"}),
        ("headings", {"css": "#content h3", "until": "h3"}, {"css": "h3"}, {"css": ".cost"}),
    ],
)
def test_selectors_are_those_that_a_person_would_write(infer, kind, rows, name, price):
    found = infer(page(LISTS[kind]), name="Elm desk", price="1299")
    assert (found.each, found.fields) == (rows, {"name": name, "price": {**price, "type": "number"}})


def test_fields_get_sensible_names(infer):
    first = {"title": "Oak chair", "price": 49.9, "url": "https://shop.example/p/1"}
    assert infer(page(LISTS["cards"])).records[0] == first
    assert list(infer(page(LISTS["table"])).records[0]) == ["name", "price", "url"]


@pytest.mark.parametrize("kind", ["sections", "headings in sections"])
def test_a_section_heading_can_be_a_field(infer, kind):
    found = infer(page(LISTS[kind]), name="Yew shelf", price="49.90", group="Others")
    assert [row[2] for row in found.rows] == ["Chairs"] * 2 + ["Others"] * 3


def test_a_table_has_its_spans_filled_in_and_its_sections_named(infer):
    html = """<table><tr><th>Land<th>Town<th>People<tr><th colspan=3>North
        <tr><td rowspan=2>Fen<td>Ely<td>20,112
        <tr><td>March<td>22,298<tr><th colspan=3>South<tr><td>Weald<td>Rye<td>4,773</table>"""
    expected = [("Fen", "Ely", 20112), ("Fen", "March", 22298), ("Weald", "Rye", 4773)]
    assert infer(html, land="Fen", town="Ely", people="20112").rows == expected
    assert infer(html, land="Fen", town="March", people="22,298").rows == expected
    assert infer(html, town="Rye", part="South").rows == [
        ("Ely", "North"),
        ("March", "North"),
        ("Rye", "South"),
    ]


def test_tables_are_one_list_if_no_more_than_their_first_header_differs(infer):
    table = "<table class=data><tr><th>{}<th>{}<tr><td>{}<td>1<tr><td>{}<td>2</table>".format
    html = table("Town", "Size", "Ely", "Rye") + table("River", "Length", "Cam", "Ouse")
    for kind in ("Town", "Village"):
        found = infer(html + table(kind, "Size", "Hay", "Wem"), town="Rye")
        assert found.rows == [("Ely",), ("Rye",), ("Hay",), ("Wem",)]


def test_terms_may_share_a_definition(infer):
    html = "<dl><dt>-a<dd>All<dt>-q<dt>--quiet<dd>Hush<dt>-v<dd><p>Talk</p><p>more</p></dl>"
    expected = [("-a", "All"), ("-q", "Hush"), ("--quiet", "Hush"), ("-v", "Talk more")]
    assert infer(html, flag="-a", means="All").rows == expected


def test_replies_are_rows_too(infer):
    post = "<div class=comment><b class=who>{}</b><p class=said>{}</p>{}</div>".format
    html = post("ann", "Hello", post("bo", "Hi", post("cy", "Hey", ""))) + post("di", "Bye", "")
    assert [who for who, _ in infer(html, who="bo", said="Hi").rows] == ["ann", "bo", "cy", "di"]


def test_a_long_list_is_read_whole(infer):
    rows = [(f"Item {n}", n + 0.5) for n in range(3000)]
    assert infer(page(each(CARD, rows)), name="Item 2999", price="2999.5").rows == rows


@pytest.mark.parametrize(
    "html",
    [
        "<ul>{menu}</ul><h1>Trees</h1><ul>{a}{b}</ul><h2>More</h2><ul>{c}</ul><hr><ul>{menu}</ul>",
        "<div id=top><ul>{menu}</ul></div><div id=main><ul>{a}{b}{c}</ul></div><div><ul>{menu}</ul></div>",
    ],
)
def test_a_menu_is_left_out_even_if_nothing_marks_it(infer, html):
    a, b, c = (f"<li><a href=/tree/{n}>{name}</a>" for n, name in enumerate(["Oak", "Elm", "Ash"]))
    html = html.format(menu="<li><a href=/>Home</a><li><a href=/about>About</a>", a=a, b=b, c=c)
    assert infer(html, name="Oak").rows == [("Oak",), ("Elm",), ("Ash",)]


def test_a_lead_story_is_a_row_though_it_is_built_otherwise(infer):
    story = "<li><article class=story><h3 class=story__title>{}</h3><time>today</time></article>".format
    lead = "<article class='story story--lead'><img><h2 class=story__title>Flood</h2><p>Wet</p></article>"
    html = f"<main>{lead}<ul>{story('Vote')}{story('Match')}</ul></main><aside>{story('Old')}</aside>"
    assert infer(html, title="Vote").rows == [("Flood",), ("Vote",), ("Match",)]


def test_a_value_may_be_all_the_paragraphs_under_a_heading(infer):
    html = "<h2>Why?</h2><p>Because.</p><h2>How?</h2><p>First this.</p><p>Then that.</p>"
    expected = [("Why?", "Because."), ("How?", "First this. Then that.")]
    assert infer(html, question="How?", answer="First this. Then that.").rows == expected


def test_a_cell_may_hold_several_fields(infer):
    row = "<tr><td><a class=topic href=/t>{}</a><br>by <a class=user href=/u>{}</a><td>{} / {}".format
    html = (
        f"<table><tr><th>Topic<th>Replies / Views{row('Oak', 'ann', 3, 40)}{row('Elm', 'bo', 0, 7)}</table>"
    )
    found = infer(html, title="Oak", by="ann", replies="3", views="40")
    assert found.rows[1] == ("Elm", "bo", 0, 7)
    assert found.fields["by"] == {"column": "Topic", "css": ".user"}


def test_two_examples_with_one_value_are_two_fields(infer):
    html = "<table><tr><th>Town<th>Winter<th>Summer<tr><td>Ely<td>5<td>5<tr><td>Rye<td>2<td>9</table>"
    assert infer(html, town="Ely", low="5", high="5").rows[1] == ("Rye", 2, 9)


ODD = st.text("a1-_:.[]/\\'{}#é\u0661%(", min_size=1, max_size=6)


@given(row=ODD, part=ODD, holder=ODD)
def test_any_class_or_id_is_escaped(row, part, holder):
    item = f'<div class="{row}"><span>by</span> <span class="{part}">NAME</span></div>'
    html = f'<div id="{holder}">{item.replace("NAME", "Oak")}{item.replace("NAME", "Elm")}</div>'
    _, extracted = propose(
        SourcePage(Response("https://a.example/", 200, (), html.encode(), 0)), [Example("x", "Oak")]
    )
    assert extracted.rows == [{"x": "Oak"}, {"x": "Elm"}]
